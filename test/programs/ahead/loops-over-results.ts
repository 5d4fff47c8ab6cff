// A loop or a switch over a result, with no calls in it, holds up no later call.
// overlap: 2
import { pause } from '../lib/pause.js';

/** @task */
function parts(n: number): number[] {
  pause(15);
  return [n, n + 1, (n * 7) % 5];
}

/** @task */
function weigh(n: number): number {
  pause(5);
  return n * 3;
}

const counts = new Map<number, number>();
let total = 0;
for (let n = 0; n < 6; n++) {
  for (const part of parts(n)) counts.set(part, (counts.get(part) ?? 0) + 1);
  inner: for (const part of parts(n + 10)) {
    if (part > 13) break inner;
    total += part;
  }
  for (const key in parts(n)) total += Number(key);
  switch (weigh(n)) {
    case 3:
      total *= 2;
      break;
    default:
      console.log('other', n);
  }
}
console.log(counts, weigh(total), weigh(counts.size));

try {
  for (let n = 0; n < 6; n++) {
    for (const part of parts(n)) {
      if (part === 5) throw new Error(`found in ${n}`);
      console.log(n, part);
    }
  }
} catch (error) {
  console.log((error as Error).message);
}
