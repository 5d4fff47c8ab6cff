// `@local` names a memoised function, whose table would otherwise be a memo table.
// overlap: 2
import { pause } from '../lib/pause.js';

function memoise(compute: (n: number) => number[]): typeof compute {
  const known = new Map<number, number[]>();
  return (n) => {
    if (!known.has(n)) known.set(n, compute(n));
    return known.get(n)!;
  };
}

const powers = memoise((n) => [n, n ** 2, n ** 3]);

/** @task @local powers */
function sum(n: number): number {
  pause(20);
  return powers(n % 3).reduce((a, b) => a + b, n);
}

console.log([1, 2, 3, 4, 5, 6].map(sum));
