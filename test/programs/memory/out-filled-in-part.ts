// The elements of an @out array that a task does not write keep their values, whatever it writes in the others.
import { pause } from '../lib/pause.js';

type Numbers = Float64Array | Float32Array | Int8Array | Uint8Array | Uint8ClampedArray | Int16Array | Uint32Array;

/** @task @in values */
function show(values: ArrayBufferView): string {
  return new Uint8Array(values.buffer, values.byteOffset, values.byteLength).join('');
}

/** @task @out values */
function some(values: Numbers, round: number): void {
  pause(15);
  for (let i = round; i < values.length; i += 2) values[i] = i === round ? 0 : round;
}

/** @task @out values */
function allButOnce(values: BigInt64Array, round: number): void {
  pause(15);
  for (let i = 0; i < values.length; i++) {
    try {
      values[i] = (round === 2 && i === 1 ? 0.5 : BigInt(round)) as bigint;
    } catch {}
  }
}

/** @task @out view */
function fields(view: DataView, round: number): void {
  pause(15);
  view.setUint32(0, round);
  if (round === 0) view.setUint16(4, 7);
  view.setUint16(6, round);
}

/** @task @out bytes */
function text(bytes: Buffer, round: number): void {
  pause(15);
  bytes.writeUInt16LE(round, 0);
  bytes.write('é'.repeat(3 - round), 2);
}

/** @task @out values */
function ranges(values: Int16Array, round: number): void {
  pause(15);
  values.fill(round, 0, -3);
  values.subarray(-3).set([round, 0, round].slice(round));
}

function peek(values: Numbers): number {
  return values[1];
}

/** @task @out values */
function readsFirst(values: Float64Array, round: number): number {
  pause(15);
  const old = peek(values);
  values.fill(round + old);
  return old;
}

/** @task @out values */
function printsFirst(values: Float64Array, round: number): void {
  pause(15);
  values[0] = round;
  console.log({ values });
  values.fill(round + 1);
}

/** @task @out values @in job */
function readsAlias(values: Float64Array, job: { source: Float64Array }): void {
  pause(15);
  const old = job.source[1];
  values.fill(old + 1);
}

/** @task @out values */
function throwsHalfway(values: Float64Array, round: number): void {
  pause(15);
  values[0] = round;
  if (round === 2) throw new Error('halfway');
  values[1] = round;
}

const outer = new Float32Array(4).fill(9);

/** @task @out outer */
function fillsOuter(round: number): void {
  pause(15);
  for (let i = round; i < 4; i++) outer[i] = round;
}

const seen: unknown[] = [];
for (const Type of [Float64Array, Float32Array, Int8Array, Uint8Array, Uint8ClampedArray, Int16Array, Uint32Array]) {
  const values = new Type(6).fill(5);
  for (let round = 0; round < 3; round++) {
    some(values, round);
    seen.push(show(values));
  }
}

const big = new BigInt64Array(3);
const view = new DataView(new ArrayBuffer(8));
const bytes = Buffer.alloc(8, 1);
const shorts = new Int16Array(5).fill(8);
const [first, printed, aliased, half] = [0, 1, 2, 3].map(() => Float64Array.of(3, 4));
for (let round = 0; round < 4; round++) seen.push((allButOnce(big, round), show(big)));
for (let round = 0; round < 4; round++) seen.push((fields(view, round), show(view)));
for (let round = 0; round < 4; round++) seen.push((text(bytes, round), show(bytes)));
for (let round = 0; round < 4; round++) seen.push((ranges(shorts, round), show(shorts)));
for (let round = 0; round < 4; round++) seen.push(readsFirst(first, round));
for (let round = 0; round < 4; round++) printsFirst(printed, round);
for (let round = 0; round < 4; round++) readsAlias(aliased, { source: aliased });
for (let round = 0; round < 4; round++) seen.push((fillsOuter(round), show(outer)));
try {
  for (let round = 0; round < 4; round++) throwsHalfway(half, round);
} catch {
  seen.push(half.join());
}
console.log(seen, big, view, bytes, shorts, first, aliased, outer);
