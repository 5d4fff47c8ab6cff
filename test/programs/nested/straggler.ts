// One piece of a tree is far longer than the others. It is split while it runs, after it has printed.
// overlap: 2
import { pause } from '../lib/pause.js';

/** @task */
function walk(id: number, depth: number): number {
  console.log(' '.repeat(depth), id);
  if (depth === 4) {
    // The first inner calls are short, and give their lines all at once.
    if (id > 24_100) pause(40);
    return id;
  }
  const width = depth === 0 ? 20 : depth > 1 || id === 3 ? 3 : 0;
  let sum = 0;
  for (let i = 0; i < width; i++) sum += walk(20 * id + i, depth + 1);
  return sum;
}

console.log(walk(0, 0));
