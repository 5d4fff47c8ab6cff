#!/usr/bin/env node
// move.mjs: takes in the round's errors, and draws each particle to its own best place and to the swarm's.
import { readFileSync, rmSync } from 'node:fs';
import { load, random, RANGES, save } from './swarm.mjs';

const [INERTIA, PULL] = [0.5, 1.5];

const swarm = load();
swarm.particles.forEach((particle, i) => {
  const found = { place: [...particle.place], error: Number(readFileSync(`error.${i + 1}`, 'utf8')) };
  rmSync(`error.${i + 1}`);
  for (const owner of [particle, swarm])
    if (found.error < (owner.best?.error ?? Infinity)) owner.best = found;
});
for (const { place, velocity, best } of swarm.particles) {
  RANGES.forEach(([low, high], axis) => {
    const towards = (goal) => PULL * random(swarm) * (goal.place[axis] - place[axis]);
    velocity[axis] = INERTIA * velocity[axis] + towards(best) + towards(swarm.best);
    place[axis] = Math.min(high, Math.max(low, place[axis] + velocity[axis]));
  });
}
swarm.round++;
save(swarm);

const [length, damping, error] = [...swarm.best.place, swarm.best.error].map((value) => value.toFixed(4));
console.log(`round ${swarm.round}: length ${length} m, damping ${damping} /s, error ${error} rad`);
