// Tags that speak of a whole round, barriers between pieces, and one marked loop inside another.
// overlap: 2
import { appendFileSync, readFileSync } from 'node:fs';
import { pause } from '../lib/pause.js';

async function work(n: number): Promise<number> {
  pause(20);
  return (await n) + 1;
}
let total = 0;
const order: number[] = [];

// @task @retries 1
for (const n of [1, 2, 3]) {
  const r = await work(n);
  if (r === 3) continue;
  total += r;
}
// @task @timeout 50s
console.log(await work(total));
// @task
const { length } = String(await work(99));

// @task @limit 2
for (const n of [1, 2, 3, 4]) order.push(await work(n));

// @task
for (const n of [1, 2, 3]) {
  const r = await work(n);
  // @barrier
  appendFileSync('log', `${r} `);
  order.push(await work(r + length));
}

// @task
for (const outer of [1, 2]) {
  const base = await work(outer);
  // @task
  for (const inner of [10, 20]) order.push(base + (await work(inner)));
}
console.log(total, order, readFileSync('log', 'utf8'));
