#!/usr/bin/env node
// evaluate.mjs PARTICLE RECORD: simulates the particle's pendulum, and writes how far it strays from the record.
import { readFileSync, writeFileSync } from 'node:fs';
import { load } from './swarm.mjs';

const GRAVITY = 9.81;
const STEPS = 2000;

const [particle, record] = process.argv.slice(2);
const [length, damping] = load().particles[Number(particle) - 1].place;
const rows = readFileSync(record, 'utf8').trim().split('\n').slice(1);
const points = rows.map((row) => row.split(',').map(Number));

let [[time, angle], speed, squares] = [points[0], 0, 0];
for (const [until, measured] of points.slice(1)) {
  const step = (until - time) / STEPS;
  for (let i = 0; i < STEPS; i++) {
    speed -= ((GRAVITY / length) * Math.sin(angle) + damping * speed) * step;
    angle += speed * step;
  }
  time = until;
  squares += (angle - measured) ** 2;
}
writeFileSync(`error.${particle}`, `${Math.sqrt(squares / (points.length - 1))}\n`);
