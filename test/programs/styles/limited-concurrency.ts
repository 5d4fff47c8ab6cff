// overlap: 2
// Calls are handed to a limiter, in the manner of p-limit, from a function that returns before they are made.
import { pause } from '../lib/pause.js';

function limiter(most: number) {
  const waiting: (() => void)[] = [];
  let active = 0;
  return async <Value>(start: () => Value | Promise<Value>): Promise<Value> => {
    if (active++ >= most) await new Promise<void>((resolve) => waiting.push(resolve));
    try {
      return await start();
    } finally {
      active--;
      waiting.shift()?.();
    }
  };
}

/** @task */
function square(n: number): number {
  pause(60);
  console.log('squaring', n);
  if (n === 5) throw new Error('five');
  return n * n;
}

const limit = limiter(1);

function squareAll(numbers: number[]) {
  return Promise.allSettled(numbers.map((n) => limit(() => square(n))));
}

const outcomes = await squareAll([1, 2, 3, 4, 5, 6, 7, 8]);
console.log(outcomes.map((outcome) => (outcome.status === 'fulfilled' ? outcome.value : 'failed')));
