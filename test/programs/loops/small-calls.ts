// overlap: 2
// Small calls travel in batches, and each must still seem to be made in its turn.
import { pause } from '../lib/pause.js';

let offset = 0;

/** @task */
function mix(a: number, b: number): number {
  return (Math.imul(a, 31) + b + offset) % 1009;
}

/** @task */
function echo(value: unknown): unknown {
  return value;
}

/** @task */
function record(n: number) {
  return { n, squares: [n * n], bytes: Uint8Array.of(n), tag: Symbol.for('tag') };
}

/** @task */
function sometimes(n: number): number | number[] {
  return n === 700 ? [n] : n;
}

/** @task */
function describe(value: number | number[]): string {
  return JSON.stringify(value);
}

/** @task */
function chatty(n: number): number {
  if (n % 400 === 399) console.log('chatty', n);
  return n;
}

/** @task */
function picky(n: number): number {
  if (n % 300 === 299) throw new RangeError(`not ${n}`);
  return n;
}

/** @task */
function search(n: number): boolean {
  while (n > 3000);
  return n === 3000;
}

/** @task */
function rest(ms: number): number {
  pause(ms);
  return ms;
}

console.log([60, 61, 62].map((ms) => rest(ms)));

let row = Array.from({ length: 64 }, (_, i) => i);
for (let layer = 0; layer < 20; layer++) {
  const next: number[] = [];
  for (let i = 0; i < 64; i++) next.push(mix(row[(i + 63) % 64], row[(i + 1) % 64]));
  row = next;
}
console.log(row.join());

function tree(from: number, to: number): number {
  const middle = (from + to) >> 1;
  return from === to ? from : mix(tree(from, middle), tree(middle + 1, to));
}
console.log(tree(0, 1500));

const scalars = [0, -0, NaN, 0.1, -1, 2 ** 40, 7n, '', 'é😀', 'x'.repeat(2000), null, undefined, true];
let same = 0;
for (let i = 0; i < 900; i++) {
  const value = scalars[i % scalars.length];
  if (Object.is(echo(echo(value)), value)) same++;
}
console.log(same);

const records = [];
for (let n = 0; n < 600; n++) records.push(record(n));
records[500].squares.push(1);
console.log(records.slice(499, 502));

const texts = [];
for (let n = 0; n < 900; n++) texts.push(describe(sometimes(n)));
console.log(texts.slice(698, 703));

let sum = 0;
for (let n = 0; n < 1300; n++) {
  sum += chatty(n);
  if (n % 400 === 0) console.log('main', n, sum);
}

for (let n = 0; n < 1000; n++) {
  try {
    sum += picky(n);
    if (n % 250 === 249) throw new Error('the caller gives up');
    sum += mix(n, 1);
  } catch (error) {
    console.log(n, sum, (error as Error).message);
  }
}

// The scout cannot foresee this change of a variable that the task reads.
const knobs = new Proxy({ value: 0 }, { set: (_, __, value: number) => Boolean((offset = value)) });
for (let n = 0; n < 900; n++) {
  if (n === 500) knobs.value = 5;
  const value = mix(n, 2);
  if (value % 97 === 0) sum += mix(value, 3);
  sum += value;
}
console.log(sum);

let found = 0;
// @speculate
for (; ; found++) if (search(found)) break;
console.log(found);
