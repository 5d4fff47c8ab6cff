// Calls are wrapped in closures, kept in lists, and made later.
// overlap: 2
import { pause } from '../lib/pause.js';

/** @task */
function cube(n: number): number {
  pause(150);
  return n ** 3;
}

const mapped = [1, 2, 3].map((n) => () => cube(n));
const pushed: (() => number)[] = [];
for (let n = 4; n < 7; n++) pushed.push(() => cube(n));

console.log(mapped.map((job) => job()));
for (const job of pushed) console.log(job());
