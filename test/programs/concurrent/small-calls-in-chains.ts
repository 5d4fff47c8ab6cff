// Small async calls travel in frames, and settle in the same rounds of microtasks as they do in place.
import { setImmediate } from 'node:timers/promises';

/** @task */
function square(n: number): number {
  return n * n;
}

/** @task */
async function after(rounds: number, n: number): Promise<number> {
  for (let round = 0; round < rounds; round++) await null;
  return n;
}

/** @task */
async function read(box: { n: number }, waits: boolean): Promise<number> {
  if (waits) await null;
  return box.n;
}

/** @task */
async function leaves(n: number): Promise<number> {
  if (n === 450) void Promise.resolve().then(() => console.log('left behind'));
  return n;
}

const digest = (values: number[]): number => values.reduce((sum, value) => (31 * sum + value) % 1_000_003, 0);

const order: number[] = [];
const calls: Promise<unknown>[] = [];
for (let n = 0; n < 600; n++) calls.push(after(n % 5, n).then((value) => order.push(value)));
await Promise.all(calls);
console.log(digest(order));

let ticks = 0;
let isOver = false;
const clock = (async () => {
  for (; !isOver; await null) ticks++;
})();
const times: number[] = [];
for (let n = 0; n < 500; n++) times.push((await after(n % 3, n)) + ticks);
isOver = true;
await clock;
console.log(digest(times));

const box = { n: 0 };
const reads: Promise<number>[] = [];
for (let n = 0; n < 500; n++) {
  reads.push(read(box, n > 400));
  box.n++;
}
console.log(digest(await Promise.all(reads)));

for (let n = 0; n < 500; n++) {
  const pending = leaves(n);
  if (n === 450) console.log('called');
  await pending;
}

async function chain(first: number, turns: number): Promise<number> {
  let sum = 0;
  for (let part = 0; part < 6; part++) {
    for (let turn = 0; turn < turns; turn++) await setImmediate();
    for (let n = 0; n < 100; n++) sum += square(first + 100 * part + n);
  }
  return sum;
}
console.log(await Promise.all([chain(0, 3), chain(1000, 1), chain(2000, 2)]));
