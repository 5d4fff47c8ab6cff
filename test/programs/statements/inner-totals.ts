// Rounds whose inner loops count and collect stay whole, and a look at the totals holds up no other round.
// overlap: 2
import { pause } from '../lib/pause.js';

const add = (a: number, b: number): number => a + b;
const times = (a: number, b: number): number => a * b;

function orders(length: number): (typeof add)[][] {
  pause(5);
  return length === 0 ? [[]] : orders(length - 1).flatMap((rest) => [add, times].map((f) => [f, ...rest]));
}

let hits = 0;
const found: number[] = [];

// @task
for (const target of [9, 10, 20, 24, 25]) {
  const all = orders(3);
  for (const order of all) {
    let value = 1;
    for (const [index, operate] of order.entries()) value = operate(value, index + 2);
    if (value < target) continue;
    hits++;
    found.push(value);
  }
  console.log(target, hits, found.length);
}
console.log(found);
