// A CommonJS helper keeps state on `module`. The calls that do not touch it still run on workers.
// overlap: 2
import { pause } from '../../lib/pause.js';
import { describe, twice } from './helper.cjs';

/** @task */
function work(n: number): string | number {
  pause(20);
  return n === 6 ? describe(n) : twice(n);
}

console.log([1, 2, 3, 4, 5, 6].map(work));

// It replaces `Math.random`, so it is loaded last.
(await import('./rounds.cjs')).default();
