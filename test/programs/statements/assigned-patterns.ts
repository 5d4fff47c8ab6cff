// Work whose result is taken apart by an assignment.
// overlap: 2
import { pause } from '../lib/pause.js';

function range(n: number): any {
  pause(20);
  return n === 3 ? undefined : n === 4 ? null : { low: n, high: n * n };
}
const source = { range };
let low = 0;
let top = 0;

// @task
for (let n = 0; n < 6; n++) {
  try {
    ({ low, high: top } = range(n));
  } catch (error) {
    console.log(String(error));
  }
  console.log(low, top);
}

// @task
for (let n = 2; n < 5; n++) {
  try {
    ({ high: top } = await Promise.resolve(source.range(n)));
  } catch (error) {
    console.log(String(error));
  }
}
console.log(low, top);
