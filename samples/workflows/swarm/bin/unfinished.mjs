#!/usr/bin/env node
// unfinished.mjs ROUNDS TOLERANCE: prints something while the search should go on.
import { load } from './swarm.mjs';

const [rounds, tolerance] = process.argv.slice(2).map(Number);
const { round, best } = load();
if (round < rounds && (best?.error ?? Infinity) > tolerance) console.log('go on');
