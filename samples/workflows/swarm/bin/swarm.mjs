import { readFileSync, writeFileSync } from 'node:fs';

/** Of the length in metres, and of the damping per second. */
export const RANGES = [
  [0.2, 2],
  [0, 1],
];

export const load = () => JSON.parse(readFileSync('swarm.json', 'utf8'));
export const save = (swarm) => writeFileSync('swarm.json', `${JSON.stringify(swarm, null, 2)}\n`);

/** The generator's state is kept with the swarm, so that every run draws the same numbers. */
export function random(swarm) {
  swarm.seed = (swarm.seed * 48271) % 2147483647;
  return swarm.seed / 2147483647;
}
