import { count, nap } from './nap.js';

const counts = new Map<number, number>();
let visits = 0;

/** @task */
function visit(n: number): void {
  for (let i = 0; i < 4; i++) {
    if (i === 0) nap();
    visits++;
    counts.set((n + i) % 7, (counts.get((n + i) % 7) ?? 0) + 1);
  }
}

for (let n = 0; n < count; n++) visit(n);
console.log(visits, counts);
