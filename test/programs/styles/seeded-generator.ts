// Arguments come from a seeded closure, which cannot travel, and the program times itself after making it.
// overlap: 2
import { pause } from '../lib/pause.js';

function generator(state: number): () => number {
  return () => (state = (state * 48271) % 2147483647);
}

/** @task */
function trial(seed: number): number {
  pause(150);
  return seed % 1000;
}

const next = generator(7);
const started = performance.now();
let total = 0;
for (let i = 0; i < 6; i++) total += trial(next());
console.log(total, next(), performance.now() - started >= 145);
