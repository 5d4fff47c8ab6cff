// Calls that fill a memo table run together, and leave it as the sequential run does.
// overlap: 2
import { pause } from '../lib/pause.js';

function memoise<T>(compute: (key: number) => T): (key: number) => T {
  const known = new Map<number, T>();
  return (key) => {
    if (!known.has(key)) known.set(key, compute(key));
    return known.get(key)!;
  };
}
const cube = memoise((n) => n ** 3);
const noisy = memoise((n) => (console.log('computes', n), n + 1));
const boxed = memoise((n) => ({ n }));

const steps = new Map<number, number>();
function collatz(n: number): number {
  const known = steps.get(n);
  if (known !== undefined) return known;
  if (n === 1) return 0;
  const count = 1 + collatz(n % 2 ? 3 * n + 1 : n / 2);
  steps.set(n, count);
  return count;
}

// The key leaves an argument out, so the first call decides.
const firsts: Record<string, number> = {};
const first = (key: string, value: number): number => (firsts[key] ??= value);

/** @task */
function score(n: number): number {
  pause(10);
  console.log('steps', collatz(n + 2));
  return cube(n % 3) + collatz(n + 5);
}

/** @task */
function tell(n: number): [number, { n: number }] {
  pause(5);
  return [noisy(n % 2), boxed(n % 3)];
}

/** @task */
function claim(n: number): void {
  pause(5);
  console.log(first(`k${n % 3}`, n));
}

/** @task */
function sizeAfter(n: number): number {
  return collatz(n) + steps.size;
}

for (let n = 0; n < 12; n++) {
  if (n === 5) steps.delete(8);
  if (n === 7) steps.set(16, 100);
  if (n === 9) steps.clear();
  console.log(score(n), steps.size);
}
console.log([...steps].join(' '), cube(2));
for (let n = 0; n < 6; n++) {
  const [value, box] = tell(n);
  console.log(value, box === boxed(n % 3));
}
for (let n = 0; n < 7; n++) claim(n);
console.log(firsts, sizeAfter(25), sizeAfter(15));
