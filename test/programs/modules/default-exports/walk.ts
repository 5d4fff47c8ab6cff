import { pause } from '../../lib/pause.js';
import distance from './distance.js';
import primes from './primes.js';
import settings from './settings.js';
import twice from './twice.js';

export function walk(steps: number): number {
  pause(20);
  return twice(distance(primes[steps % 3], 4)) + distance(steps, settings.offset);
}
