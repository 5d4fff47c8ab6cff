// A test's stub of one function of node:fs is in place while tasks use others, and until the process ends.
import fs from 'node:fs';
import { pause } from '../lib/pause.js';

/** @task @out file */
function save(file: string, text: string) {
  pause(30);
  fs.writeFileSync(file, text);
  return text.length;
}

let reads = 0;
Object.assign(fs, { readFileSync: () => `stubbed ${++reads} times` });
for (let i = 0; i < 4; i++) console.log(save(`part-${i}.txt`, 'x'.repeat(i)));
console.log(reads);
