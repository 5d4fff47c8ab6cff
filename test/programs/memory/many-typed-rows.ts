// overlap: 2
// Calls that each change many rows of one buffer, and read a range that lies across the rows of others.
import { pause } from '../lib/pause.js';

const cells = Float64Array.from({ length: 1600 }, (_, i) => i);
const rows = Array.from({ length: 400 }, (_, i) => cells.subarray(4 * i, 4 * i + 4));
const bands = [0, 1, 2, 3].map((band) => rows.filter((_, i) => i % 4 === band).reverse());
const fixed = Float64Array.of(1, 2, 3);

/** @task @inout band */
function shift(band: Float64Array[], by: Float64Array): number {
  pause(20);
  const amount = by.reduce((sum, value) => sum + value, 0);
  for (const row of band) row[1] += amount;
  return amount;
}

for (let round = 0; round < 8; round++) console.log(shift(bands[round % 4], fixed));
for (let round = 0; round < 4; round++) console.log(shift(bands[round], cells.subarray(2, 14)));
console.log(cells.reduce((sum, value, i) => sum + value * i, 0));
