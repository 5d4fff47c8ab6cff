// A generator yields results, which are spread into an array.
// overlap: 2
import { pause } from '../lib/pause.js';

/** @task */
function square(n: number): number {
  pause(150);
  return n * n;
}

function* squares(count: number): Generator<number> {
  for (let n = 0; n < count; n++) yield square(n);
}

console.log([...squares(6)]);
