// A long list of numbers can go straight between its array and shared memory, and not through the graph's bytes.
import { numberArray } from './bytes.js';
import { sameNumbers } from './scans.js';

/** From this length on a list travels apart, where the caller of the codec allows it. */
export const LONG_LIST = 4096;

export interface NumberList {
  /** It may be the program's own array, so it is for use at once. */
  readonly values: readonly number[];
  readonly isInt32: boolean;
}

/** The room that a list takes, which is a multiple of 8. */
export function listBytes(count: number, isInt32: boolean): number {
  return 8 * (isInt32 ? Math.ceil(count / 2) : count);
}

function viewAt(
  buffer: ArrayBufferLike,
  at: number,
  count: number,
  isInt32: boolean,
): Int32Array | Float64Array {
  return isInt32 ? new Int32Array(buffer, at, count) : new Float64Array(buffer, at, count);
}

export function writeList({ values, isInt32 }: NumberList, buffer: ArrayBufferLike, at: number): void {
  viewAt(buffer, at, values.length, isInt32).set(values);
}

export function holdsList({ values, isInt32 }: NumberList, buffer: ArrayBufferLike, at: number): boolean {
  return sameNumbers(values, viewAt(buffer, at, values.length, isInt32));
}

export function readList(buffer: ArrayBufferLike, at: number, count: number, isInt32: boolean): number[] {
  const values = numberArray(count, isInt32);
  // Two loops, or the engine would turn the array of integers into one of doubles.
  if (isInt32) {
    const view = new Int32Array(buffer, at, count);
    for (let i = 0; i < count; i++) values[i] = view[i];
  } else {
    const view = new Float64Array(buffer, at, count);
    for (let i = 0; i < count; i++) values[i] = view[i];
  }
  return values;
}
