// The caller goes on after an async task's first await, and changes or looks at what the task used before it.
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';

/** @task */
async function early(options: { n: number }): Promise<number> {
  const { n } = options;
  await sleep(5);
  return n;
}

/** @task */
async function copy(n: number): Promise<string> {
  const text = readFileSync('in.txt', 'utf8');
  writeFileSync(`started-${n}`, '');
  await sleep(5);
  return text;
}

const order: number[] = [];
/** @task @inout order */
async function enter(n: number): Promise<void> {
  order.push(n);
  await sleep(30 - 10 * n);
}

/** @task */
async function leaveClosure(n: number): Promise<() => number> {
  console.log('first line', n);
  console.log('second line', n);
  await sleep(5);
  return () => n;
}

const options = { n: 0 };
const pending: Promise<unknown>[] = [];
for (let n = 0; n < 3; n++) {
  options.n = n;
  writeFileSync('in.txt', `version ${n}`);
  pending.push(early(options), copy(n));
  console.log(existsSync(`started-${n}`));
}
console.log(await Promise.all(pending));

await Promise.all([0, 1, 2].map(async (n) => await enter(n)));
console.log(order);
for (const n of [0, 1]) console.log((await leaveClosure(n))());
