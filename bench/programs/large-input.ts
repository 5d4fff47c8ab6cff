// Many calls that each read a little of one large input. Arguments: `typed` or `plain`, megabytes, calls.
import { report } from './report.js';

const [megabytes, calls] = process.argv.slice(3).map(Number);
const length = (megabytes * 1e6) / 8;

/** @task @in table */
function probe(table: Float64Array | number[], seed: number): number {
  let sum = 0;
  for (let i = 0; i < 60_000; i++) sum += Math.sin(table[(seed * 10_000 + i) % table.length]);
  return sum;
}

function makeTable(): Float64Array | number[] {
  // oxlint-disable-next-line unicorn/no-new-array -- Growing it would leave garbage, which counts as a copy.
  const table = process.argv[2] === 'typed' ? new Float64Array(length) : new Array<number>(length).fill(0.5);
  for (let i = 0; i < length; i++) table[i] = (i % 1000) + 0.5;
  return table;
}

const table = makeTable();
const start = performance.now();
let sum = 0;
for (let seed = 0; seed < calls; seed++) sum += probe(table, seed);
report('callsMs', performance.now() - start);
console.log(sum);
