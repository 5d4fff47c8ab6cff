// Updates in inner loops and callees, with no tag, land in the order of the program.
// overlap: 2
import { pause } from '../lib/pause.js';

let calls = 0;
let sum = 0.1;
let big = 1n;
let best = Infinity;
let worst: number | undefined;
let trail = '';
const stats = { nodes: 0, leaves: '5' as unknown as number, deepest: 0, label: 'tree' };
const bins = new Uint8Array(8);
const weights = new Float64Array(4);
const tally = [0, 0, 0];
const seen = new Set<unknown>([3]);
const counts = new Map<string, number>();
const byName: Record<string, number> = {};
const found: object[] = [];

function search(depth: number, seed: number): number {
  stats.nodes++;
  stats.deepest = Math.max(stats.deepest, seed % 97);
  if (depth > 0) return search(depth - 1, seed * 3 + 1) + search(depth - 1, seed + 5);
  const score = Math.sin(seed);
  sum += score / 3;
  bins[seed % 8]++;
  tally[seed % 3] += 2;
  counts.set(`k${seed % 5}`, (counts.get(`k${seed % 5}`) ?? 0) + 1);
  const name = 'edcba'[seed % 5];
  byName[name] = (byName[name] || 0) + 1;
  if (score < best) best = score;
  if (score > worst!) worst = score;
  return score;
}

/** @task */
function explore(n: number): object {
  calls++;
  pause(12 - n);
  sum += 0;
  const result = { label: stats.label, score: search(9, n) };
  [1, 2].forEach((x) => seen.add((n * x) % 5));
  seen.delete(n % 3);
  stats.leaves++;
  big += BigInt(n) << 70n;
  trail += n;
  found.push(result);
  if (n === 4) throw new RangeError(`stopped at ${n}`);
  return result;
}

for (let n = 0; n < 7; n++) {
  try {
    console.log(explore(n) === found[n], calls, sum, best, seen);
  } catch (error) {
    console.log(String(error), calls, found.length);
  }
}
console.log(big, worst, trail, stats, bins, tally, counts, byName);

// These calls add to the same elements, so the order of every addition counts.
/** @task */
function weigh(n: number): void {
  pause(3);
  for (let i = 0; i < 50; i++) weights[i % 4] += 1 / (n + i + 3);
}
for (let n = 0; n < 8; n++) weigh(n);
console.log(weights);

// Many integers are added to a total that is none.
let mixed = 2 ** 44 + 0.1;
/** @task */
function addOnes(n: number): void {
  pause(3);
  for (let i = 0; i < 400; i++) mixed += 2 ** 30 + n;
}
for (let n = 0; n < 6; n++) addOnes(n);
console.log(mixed.toFixed(4));

// Calls that are small enough for frames.
function tabulate(count: number): void {
  const squares = new Float64Array(count);
  const odd: number[] = [];
  let total = 0;
  /** @task */
  function square(i: number): number {
    squares[i] = i * i;
    if (i % 500 === 1) odd.push(i);
    total += 1 / (i + 1);
    return i + 1;
  }
  let check = 0;
  for (let i = 0; i < count; i++) check += square(i) * total + squares[i];
  console.log(check, total, odd);
}
tabulate(3000);

const titles: string[] = [];
/** @task */
async function fetchTitle(n: number): Promise<number> {
  await Promise.resolve();
  for (let i = 0; i < 2; i++) {
    pause(2);
    titles[2 * n + i] = `title ${n}`;
  }
  return n;
}
for (let n = 0; n < 4; n++) console.log(await fetchTitle(n), titles);
