// The array is filled from a file that is not there yet, and summed before that is noticed.
import { readFileSync, writeFileSync } from 'node:fs';
import { pause } from '../lib/pause.js';

/** @task */
function slow(): void {
  pause(700);
}

/** @task */
function publish(value: number): void {
  pause(400);
  writeFileSync('value.txt', String(value));
}

/** @task @out into */
function load(into: Float64Array): void {
  into[0] = Number(readFileSync('value.txt', 'utf8'));
}

/** @task @in values */
function first(values: Float64Array): number {
  return values[0];
}

writeFileSync('value.txt', '1');
const values = new Float64Array(4);
for (let round = 0; round < 1; round++) {
  slow();
  publish(7 + round);
  load(values);
  console.log(first(values));
}
