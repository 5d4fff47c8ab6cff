// Calls of a few milliseconds use a method that they never name, and the program replaces it half-way.
import { pause } from '../lib/pause.js';

/** @task */
function show(n: number): string {
  pause(3);
  return `${[n, n]} ${JSON.stringify([new Set([n])])}`;
}

const patch = new Function('owner', 'key', 'text', 'owner[key] = () => text');
for (let n = 0; n < 120; n++) {
  if (n === 60) patch(Set.prototype, 'toJSON', 'a set');
  if (n === 90) patch(Array.prototype, 'toString', 'a list');
  console.log(show(n));
}
