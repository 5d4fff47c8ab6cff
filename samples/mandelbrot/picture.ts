import assert from 'node:assert';
import { mkdirSync, writeFileSync } from 'node:fs';
import { encodePng } from './png.js';

const maxIterations = 2000;
/** The picture shows a square of this width, centred on -0.75. */
const span = 2.7;

/** 0 for a point of the set; otherwise 32 to 255, by how long the point takes to escape. */
function shade(real: number, imaginary: number): number {
  let x = 0;
  let y = 0;
  for (let n = 1; n <= maxIterations; n++) {
    const nextX = x * x - y * y + real;
    y = 2 * x * y + imaginary;
    x = nextX;
    if (x * x + y * y > 4) return 32 + Math.floor((223 * Math.log(n)) / Math.log(maxIterations));
  }
  return 0;
}

/**
 * Draws row `y`, and returns how many of its points are in the set.
 * @task
 * @out row
 */
export function drawRow(row: Uint8Array, y: number, side: number): number {
  const middle = (side - 1) / 2;
  let inside = 0;
  for (let x = 0; x < side; x++) {
    const value = shade(-0.75 + ((x - middle) * span) / side, ((y - middle) * span) / side);
    if (value === 0) inside++;
    row[x] = value;
  }
  return inside;
}

function firePalette(): Uint8Array {
  const channels = Uint8ClampedArray.from({ length: 3 * 256 }, (_, i) => i - 200 * (i % 3));
  return new Uint8Array(channels.buffer);
}

/** Checks the picture against the set's symmetry and its known area, and writes it. */
export function savePicture(pixels: Uint8Array, side: number, inside: number): void {
  const row = (y: number) => pixels.subarray(y * side, (y + 1) * side);
  for (let y = 0; y < side / 2; y++) assert.deepStrictEqual(row(y), row(side - 1 - y));
  const area = inside * (span / side) ** 2;
  assert(Math.abs(area - 1.5066) < 0.01 + 8 / side, `the area is ${area}`);

  mkdirSync('out', { recursive: true });
  writeFileSync('out/mandelbrot.png', encodePng(pixels, side, firePalette()));
  console.log(`out/mandelbrot.png: ${side} by ${side} pixels, area of the set ${area.toFixed(4)}`);
}
