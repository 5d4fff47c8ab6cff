// Bands of rows, drawn straight into shared memory.
import { isMainThread } from 'node:worker_threads';
import { drawRow, savePicture } from '../../samples/mandelbrot/picture.js';
import { createPool, range } from './pool.js';

interface Job {
  pixels: Uint8Array;
  top: number;
  side: number;
}

const bandRows = 8;

export default function drawBand({ pixels, top, side }: Job): number {
  let inside = 0;
  for (let y = top; y < Math.min(side, top + bandRows); y++) {
    inside += drawRow(pixels.subarray(y * side, (y + 1) * side), y, side);
  }
  return inside;
}

if (isMainThread) {
  const side = Number(process.argv[2]);
  const pool = createPool<Job, number>(import.meta.url);
  const pixels = new Uint8Array(new SharedArrayBuffer(side * side));
  const bands = range(Math.ceil(side / bandRows));
  const counts = await Promise.all(bands.map((band) => pool.run({ pixels, top: band * bandRows, side })));
  savePicture(
    pixels,
    side,
    counts.reduce((sum, count) => sum + count),
  );
}
