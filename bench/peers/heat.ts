// All strips of a sweep at once. The plate is shared or, after `--messages`, strips are moved to and fro.
import { isMainThread } from 'node:worker_threads';
import { move } from 'piscina';
import { advance, checkPlate, exactPlate, stepsPerSweep, stripRows } from '../../samples/heat/plate.js';
import { createPool, range, share } from './pool.js';

interface Job {
  region: Float64Array;
  /** The strip to fill, or the length of one to send back. */
  strip: Float64Array | number;
  offset: number;
  side: number;
}

export default function doStrip({ region, strip, offset, side }: Job): unknown {
  if (typeof strip !== 'number') return advance(region, strip, offset, side);
  const filled = new Float64Array(strip);
  advance(region, filled, offset, side);
  return move(filled.buffer);
}

if (isMainThread) {
  const [sweeps, side] = process.argv.slice(2).map(Number);
  const byMessage = process.argv.includes('--messages');
  const pool = createPool<Job, ArrayBuffer>(import.meta.url);
  let plate = share(exactPlate(side, 0));
  let next = share(plate);

  const runStrip = async (index: number) => {
    const top = index * stripRows;
    const first = Math.max(0, top - stepsPerSweep);
    const region = plate.subarray(first * side, (top + stripRows + stepsPerSweep) * side);
    const strip = next.subarray(top * side, (top + stripRows) * side);
    const job = { region, strip, offset: (top - first) * side, side };
    if (byMessage) {
      const copy = region.slice();
      const options = { transferList: [copy.buffer] };
      strip.set(new Float64Array(await pool.run({ ...job, region: copy, strip: strip.length }, options)));
    } else {
      await pool.run(job);
    }
  };
  for (let sweep = 0; sweep < sweeps; sweep++) {
    await Promise.all(range(Math.ceil(side / stripRows)).map(runStrip));
    [plate, next] = [next, plate];
  }
  checkPlate(plate, side, sweeps);
}
