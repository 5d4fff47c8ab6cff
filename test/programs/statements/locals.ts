// What a call puts in a `@local` variable is there for the rest of that call.
import { pause } from '../lib/pause.js';

function work(n: number): number {
  pause(3);
  return n * n + 1;
}
const seen: unknown[] = [];

const scratch = new Float64Array(2);
function fill(n: number): void {
  for (let i = 0; i < scratch.length; i++) scratch[i] = work(n + i);
}
let total = 0;
// @task @local scratch
function readByUpdate(n: number): void {
  fill(n);
  total += scratch[1];
}
for (let n = 0; n < 4; n++) readByUpdate(n);

const pad = [0];
// @task @local pad
for (let n = 0; n < 4; n++) {
  pad[0] = work(n);
  seen.push(n);
  seen.push(work(pad[0]));
}

function setByProgram(): void {
  const own = [0];
  // @task @local own
  for (let n = 0; n < 4; n++) {
    own[0] = n;
    seen.push(n);
    seen.push(work(own[0]));
  }
}
setByProgram();

const sum = [0];
function add(n: number): number {
  return (sum[0] = (n === 0 ? 0 : sum[0]) + work(n));
}
// @task @local sum
for (let round = 0; round < 3; round++) for (const n of [0, 1, 2, round]) seen.push(add(n));

const cell = [0];
function* acrossYield(): Generator<number> {
  // @task @local cell
  for (let n = 0; n < 4; n++) {
    cell[0] = work(n);
    yield n;
    seen.push(work(cell[0]));
  }
}
seen.push([...acrossYield()]);

const cache = new Map<number, number>();
function cached(n: number): number {
  if (!cache.has(n)) cache.set(n, work(n));
  return cache.get(n)!;
}
// @task @local cache
for (let n = 0; n < 4; n++) seen.push(cached(n % 2));
console.log(total, seen.join());
