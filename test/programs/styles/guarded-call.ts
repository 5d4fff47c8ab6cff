// A short task decides whether a long one is called, and the long ones come to overlap.
// overlap: 2
import { pause } from '../lib/pause.js';

/** @task */
const isWanted = (n: number): boolean => n % 3 !== 2;

/** @task */
function build(n: number): number {
  pause(200);
  return n * n;
}

for (let n = 0; n < 9; n++) if (isWanted(n)) console.log(n, build(n));
