import { count, nap } from './nap.js';

/** @task */
function price(order: { id: number; lines: { item: string; cost: number }[] }): { id: number; sum: number } {
  nap();
  return { id: order.id, sum: order.lines.reduce((sum, { cost }) => sum + cost, 0) };
}

let total = 0;
for (let id = 0; id < count; id++)
  total += price({ id, lines: [1, 2, 3, 4].map((n) => ({ item: `item ${n}`, cost: id % n })) }).sum;
console.log(total);
