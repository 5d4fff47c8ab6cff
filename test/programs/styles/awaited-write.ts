// Each result goes straight into an awaited write.
// overlap: 2
import { writeFile } from 'node:fs/promises';
import { pause } from '../lib/pause.js';

/** @task */
function render(n: number): string {
  pause(150);
  return `<p>${n}</p>`;
}

for (let n = 0; n < 6; n++) await writeFile(`${n}.html`, render(n));
