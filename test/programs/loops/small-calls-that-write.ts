// Small calls change their inputs in frames, and later calls and the program see each change in its place.
interface Body {
  x: number;
  trail: number[];
  last?: { x: number };
}

/** @task */
function move(body: Body, { step }: { step: number }): Body {
  body.x = (body.x * 3 + step) % 101;
  if (body.x % 10 === 0) body.trail.push(body.x);
  if (body.x % 25 === 0) body.last = { x: body.x };
  return body;
}

/** @task @out row */
function fill(row: Int32Array, above: Int32Array, n: number): void {
  for (let i = 0; i < row.length; i++) row[i] = (above[i] + above[(i + 1) % above.length] + n) % 1009;
}

/** @task */
function sum(row: Int32Array): number {
  return row.reduce((a, b) => a + b);
}

/** @task */
function through(written: Uint8Array, read: Uint8Array): number {
  written[1]++;
  const seen = read[0];
  written[1]--;
  return seen;
}

/** @task */
function place(part: Uint8Array, looks: boolean): number {
  return looks ? part.byteOffset + part.buffer.byteLength : 0;
}

/** @task */
function count(counts: Map<number, number>, n: number): number {
  counts.set(n % 7, (counts.get(n % 7) ?? 0) + 1);
  if (n === 650) throw new Error('after a change');
  return counts.size;
}

const bodies: Body[] = Array.from({ length: 300 }, (_, x) => ({ x, trail: [] }));
const settings = { step: 7 };
let check = 0;
for (let time = 0; time < 4; time++) {
  for (const body of bodies) check = (31 * check + Number(move(body, settings) === body) + bodies[150].x) % 99_991;
}
console.log(check, bodies[0], bodies[299], bodies.filter(({ last }) => last).length);

const [ROWS, WIDTH] = [300, 6];
const grids = [Int32Array.from({ length: ROWS * WIDTH }, (_, i) => i), new Int32Array(ROWS * WIDTH)];
const rowOf = (grid: number, y: number): Int32Array => grids[grid % 2].subarray(y * WIDTH, (y + 1) * WIDTH);
for (let time = 0; time < 3; time++) {
  for (let y = 0; y < ROWS; y++) fill(rowOf(time + 1, y), rowOf(time, (y + 1) % ROWS), y);
  for (let y = 0; y < ROWS; y++) check = (31 * check + sum(rowOf(time + 1, y))) % 99_991;
}
console.log(check, sum(grids[0]), sum(grids[1]));

const bytes = new Uint8Array(4000);
for (let n = 0; n < 600; n++) {
  const at = 4 * n;
  check += through(bytes.subarray(at, at + 2), bytes.subarray(at + (n < 500 ? 2 : 1), at + 4));
}
for (let n = 0; n < 600; n++) check += place(bytes.subarray(n, n + 2), n > 500);
console.log(check);

const tables = Array.from({ length: 700 }, () => new Map<number, number>());
try {
  for (let n = 0; n < 700; n++) check += count(tables[n], n);
} catch (error) {
  console.log(String(error), check, tables.slice(649, 652));
}
