// overlap: 3
// Each round reuses the same @out arrays, and writes all of each, so no round waits for another.
import { pause } from '../lib/pause.js';

function paint(row: Uint8ClampedArray, shade: number): void {
  for (const i of row.keys()) row[i] = shade * i;
  row[0] += 1;
}

const sums = new Float64Array(3);

/** @task @out pixels, header, name, big, loose, sums */
function draw(pixels: Uint8ClampedArray, header: DataView, name: Buffer, big: BigUint64Array, loose: any, round: number) {
  pause(80);
  for (let y = 0; y < 4; y++) {
    const row = pixels.subarray(4 * y, 4 * y + 4);
    paint(row, round * y);
  }
  header.setFloat32(0, round);
  header.setInt16(4, -round, true);
  name.writeUInt16BE(round);
  name.write(`r${round}`, 2);
  big.fill(0n)[1] = BigInt(round);
  loose.set([round, 0]);
  loose[2] = loose[0] > 2;
  sums[0] = 0;
  for (let i = 1; i < sums.length; i++) sums[i] = sums[i - 1] + round;
  return { pixels, top: Math.max(...pixels), kind: new (pixels.constructor as any)(1) };
}

const pixels = new Uint8ClampedArray(16);
const header = new DataView(new ArrayBuffer(6));
const name = Buffer.alloc(4);
const big = new BigUint64Array(2);
const loose = new Int8Array(3);
for (let round = 0; round < 8; round++) console.log(draw(pixels, header, name, big, loose, round), header, name, big, loose, sums);
