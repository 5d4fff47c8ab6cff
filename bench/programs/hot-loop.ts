// Loops of the main program over arrays that tasks also use. Argument: `typed`, `plain` or `calling`.
import { report } from './report.js';

const length = 100_000;
const passes = 2000;

/** @task @out part */
function fill(part: Float64Array, seed: number): void {
  for (let i = 0; i < part.length; i++) part[i] = Math.sin(seed + i);
}

/** @task */
function total(values: Float64Array | number[], seed: number): number {
  let sum = seed;
  for (let i = 0; i < values.length; i++) sum += Math.sqrt(Math.abs(values[i]));
  return sum;
}

function relax(values: Float64Array): number {
  let sum = 0;
  for (let pass = 0; pass < passes; pass++) {
    for (let i = 1; i < length; i++) {
      values[i] = 0.5 * values[i] + (i & 7);
      if (i === 1 && pass % 250 === 0) sum += total(values, pass);
    }
  }
  return sum;
}

const typed = new Float64Array(length);
for (let from = 0; from < length; from += length / 4) fill(typed.subarray(from, from + length / 4), from);
const plain = Array.from(typed);

const start = performance.now();
if (process.argv[2] === 'typed') {
  for (let pass = 0; pass < passes; pass++) {
    for (let i = 1; i < length; i++) typed[i] = 0.5 * typed[i] + (i & 7);
  }
} else if (process.argv[2] === 'plain') {
  for (let pass = 0; pass < passes; pass++) {
    for (let i = 1; i < length; i++) plain[i] = 0.5 * plain[i] + (i & 7);
  }
} else {
  console.log(relax(typed));
}
report('loopMs', performance.now() - start);

for (let seed = 0; seed < 4; seed++) console.log(total(typed, seed), total(plain, seed));
