// Tasks that cannot be split, and so spread their inner calls while they run in place.
// overlap: 2
import { pause } from '../lib/pause.js';

/** @task */
function trial(seed: number): number {
  pause(10);
  return (seed * 7919) % 101;
}

/** @task */
async function study(first: number): Promise<number> {
  await null;
  let sum = 0;
  for (let seed = first; seed < first + 8; seed++) sum += trial(seed);
  return sum;
}

/** @task */
async function descend(id: number, depth: number): Promise<number> {
  if (depth === 0) return trial(id);
  const below = await Promise.all([0, 1, 2].map((i) => descend(3 * id + i, depth - 1)));
  return below.reduce((a, b) => a + b);
}

/** @task */
function timed(first: number): number[] {
  const start = performance.now();
  const scores = [0, 1, 2, 3, 4, 5].map((i) => trial(first + i));
  return performance.now() >= start ? scores : [];
}

/** @task */
function evolve(generations: number): number[] {
  let population = [1, 2, 3, 4];
  for (let i = 0; i < generations; i++) {
    const best = Math.max(...population.map(trial));
    population = population.map((seed) => seed + best);
  }
  return population;
}

console.log(await study(5));
// @barrier
console.log(await descend(1, 2));
// @barrier
console.log(timed(3));
// @barrier
console.log(evolve(3), evolve(1));
// @barrier
// @task
for (const first of [10, 20]) console.log([0, 1, 2, 3].map((i) => trial(first + i)));
