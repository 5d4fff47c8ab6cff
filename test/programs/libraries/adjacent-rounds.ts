// Rounds that are one piece each, between some of which the program changes a package.
// overlap: 2
import { Decimal } from 'decimal.js';
import { pause } from '../lib/pause.js';

function third(n: number): string {
  pause(10);
  if (n === 4) Decimal.set({ precision: 9 });
  return new Decimal(n).div(3).toString();
}

function thirds(list: number[]): string[] {
  // @task
  return list.map((n) => third(n));
}

console.log(thirds([1, 2, 4, 5, 7, 8]));
Decimal.set({ precision: 3 });
console.log(thirds([1, 2, 5]));
const get = (): number => (Decimal.set({ precision: 6 }), 7);
console.log(thirds(Object.defineProperty([1, 2, 0, 8], 2, { get })));

const steps = [1, 2, 5, 7];
// @task
const printed = steps.map((n, index) => {
  const twice = 2 * n;
  const text = third(twice);
  if (index === 1) Decimal.set({ precision: 4 });
  return text;
});
console.log(printed);
