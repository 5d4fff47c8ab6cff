#!/usr/bin/env node
// scatter.mjs COUNT: starts a swarm at random places.
import { random, RANGES, save } from './swarm.mjs';

const swarm = { seed: 123456789, round: 0, particles: [] };
for (let i = 0; i < Number(process.argv[2]); i++) {
  const place = RANGES.map(([low, high]) => low + (high - low) * random(swarm));
  swarm.particles.push({ place, velocity: [0, 0] });
}
save(swarm);
