// `Promise.all` awaits the calls at once, but a caller that the compiler cannot see goes on and changes their input.
import { pause } from '../lib/pause.js';

const settings = { scale: 1 };
const order: string[] = [];

/** @task */
async function scaled(of: typeof settings, n: number): Promise<number> {
  pause(20);
  await null;
  return of.scale * n;
}

async function drive(): Promise<void> {
  order.push((await Promise.all([1, 2, 3].map((n) => scaled(settings, n)))).join());
}

const start = new Function('hooks', 'return hooks.run()') as (hooks: unknown) => Promise<void>;
await drive();
for (const scale of [10, 100]) {
  const running = start({ run: drive });
  settings.scale = scale;
  for (let tick = 0; tick < 8; tick++) order.push(await `tick ${tick}`);
  await running;
}
console.log(order);
