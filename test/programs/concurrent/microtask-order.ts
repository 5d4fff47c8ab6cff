// overlap: 2
// Calls that await no I/O settle in the same round of microtasks as they do sequentially.
import { pause } from '../lib/pause.js';

async function helper(n: number): Promise<number> {
  await Promise.resolve();
  return n;
}

/** @task */
async function hop(hops: number): Promise<number> {
  console.log('start', hops);
  pause(60);
  for (let i = 0; i < hops; i++) await Promise.resolve();
  console.log('end', hops);
  if (hops === 2) throw new Error('two');
  return hops;
}

/** @task */
async function delegate(n: number): Promise<number> {
  pause(60);
  return helper(n);
}

/** @task */
async function chatter(n: number): Promise<void> {
  for (let i = 0; i < 3; i++) console.log('chatter', n, await helper(i));
}

/** @task */
async function tick(n: number): Promise<number> {
  await new Promise((done) => process.nextTick(done));
  return n;
}

/** @task */
async function yieldTurn(n: number): Promise<number> {
  await new Promise((done) => setImmediate(done));
  return n;
}

async function clock(): Promise<void> {
  for (let round = 0; round < 9; round++) console.log('round', await Promise.resolve(round));
}

const report = (value: unknown): void => console.log('settled', String(value));
const all: Promise<unknown>[] = [clock()];
for (const hops of [5, 0, 3, 1, 2]) all.push(hop(hops).then(report, report));
for (const n of [10, 11]) all.push(delegate(n).then(report));
for (const n of [20, 21]) all.push(chatter(n).then(report));
for (const n of [30, 31]) all.push(tick(n).then(report));
for (const n of [40, 41]) all.push(yieldTurn(n).then(report));
setImmediate(() => console.log('immediate'));
await Promise.all(all);
