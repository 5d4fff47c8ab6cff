// The program says half-way that its output is a terminal, which gives the console colours.
import { pause } from '../lib/pause.js';

/** @task */
function show(n: number): void {
  pause(20);
  console.log(n, { n });
}

for (let n = 0; n < 6; n++) {
  if (n === 3) process.stdout.isTTY = true;
  show(n);
}
