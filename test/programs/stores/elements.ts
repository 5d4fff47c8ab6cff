// Calls write, and read, different elements of one array.
// A loop of one round keeps the updates inside the work, where the compiler would otherwise leave them to the program.
// overlap: 2
import { createHash } from 'node:crypto';
import { pause } from '../lib/pause.js';

const ROWS = 6;
const digest = (view: Uint8Array | Uint8ClampedArray): string => createHash('sha1').update(view).digest('hex');

interface Image {
  readonly width: number;
  readonly data: Uint8ClampedArray;
}

function setPixel({ width, data }: Image, x: number, y: number, shade: number): void {
  const at = 4 * (y * width + x);
  data[at] = shade;
  if (x % 3 === 0) data[at + 1] = 255;
}

/** @task */
function paint(image: Image, y: number): number {
  pause(10);
  for (let x = 0; x < image.width; x++) setPixel(image, x, y, x * y - 40.5);
  // Each call writes this one, and some write the value that the scout has.
  image.data[3] = y % 2 === 0 ? 1 : 7;
  return y * y;
}

const image = { width: 300, data: new Uint8ClampedArray(4 * 300 * ROWS).fill(7) };
for (let y = 0; y < ROWS; y++) console.log(paint(image, y), image.data[3], digest(image.data));

class Bitmap {
  readonly #bytes = Buffer.alloc(16 * ROWS, 9);
  #drawn = 0;

  put(at: number, value: number): void {
    this.#bytes.writeUInt16BE(value, this.#bytes.writeUInt8(value & 255, at));
    this.#drawn++;
  }

  /** @task */
  draw(y: number): void {
    for (let once = 0; once < 1; once++) {
      pause(10);
      this.put(16 * y, 1000 * y + 1);
      const row = this.#bytes.subarray(16 * y + 4, 16 * y + 16);
      row.fill(y, 9);
      row.set([1, 2, 3], y % 4);
      row[12] = 1;
      row[7] += 250;
    }
  }

  toString(): string {
    return `${this.#drawn} ${this.#bytes.toString('hex')}`;
  }
}

const bitmap = new Bitmap();
for (let y = 0; y < ROWS; y++) bitmap.draw(y);
console.log(String(bitmap));

const signal = Float32Array.from({ length: 8 * ROWS }, (_, i) => (i * i) % 11);

/** @task */
function smooth(y: number): void {
  for (let once = 0; once < 1; once++) {
    pause(5);
    const old = signal.slice(8 * y, 8 * y + 8);
    for (let x = 1; x < 8; x++) signal[8 * y + x] = (old[x - 1] + signal[8 * y + x]) / 3;
    signal[8 * y] *= 1.1;
  }
}

for (let pass = 0; pass < 2; pass++) for (let y = 0; y < ROWS; y++) smooth(y);
console.log(signal.join());

class Grid {
  readonly rows: number[][] = Array.from({ length: ROWS }, () => [-1]);
  readonly fresh: string[][] = [];
  readonly log: string[] = [];
  constructor(readonly width: number) {}

  /** @task */
  fill(y: number): void {
    for (let once = 0; once < 1; once++) {
      pause(12 - y);
      const row = this.rows[y];
      for (let x = 1; x < this.width; x++) row[x] = x * y;
      this.fresh[ROWS - y] = [];
      this.fresh[ROWS - y].push(`made by ${y}`);
      this.log.push(`row ${y}`);
    }
  }
}

const grid = new Grid(4);
for (let y = 0; y < ROWS; y++) grid.fill(y);
console.log(grid);

/** @task */
function multiplyRow(a: number[][], c: Float64Array[], i: number): void {
  pause(5);
  for (let k = 0; k < a.length; k++) for (let j = 0; j < c[i].length; j++) c[i][j] += a[i][k] * a[k][j];
}

const a = Array.from({ length: ROWS }, (_, i) => Array.from({ length: ROWS }, (_, j) => (i + 1) / (j + 3)));
const product = a.map(() => new Float64Array(ROWS).fill(0.1));
for (let i = 0; i < ROWS; i++) multiplyRow(a, product, i);
console.log(product);

const bodies = Array.from({ length: ROWS }, (_, i) => ({ x: i, speed: i / 7, trail: [] as number[] }));
const sizes = [3, 1, 4, 1, 5, 9];

/** @task */
function move(i: number): void {
  for (let once = 0; once < 1; once++) {
    pause(5);
    const body = bodies[i];
    body.trail.push(body.x);
    body.x += body.speed;
    sizes[i] = sizes[i] * 2 + sizes.length;
  }
}

const first = bodies[0];
for (let step = 0; step < 2; step++) for (let i = 0; i < ROWS; i++) move(i);
console.log(bodies, sizes, first === bodies[0]);
