import { isObject } from './values.js';

const MOST_RANGES = 256;

interface ChainRange {
  readonly start: number;
  readonly end: number;
  readonly depth: number;
}

/** For the calls of one function: how long a chain of them led to each object, byte range and file. */
export class Chains {
  readonly files = new Map<string, number>();
  readonly #objects = new WeakMap<object, number>();
  readonly #ranges = new WeakMap<object, ChainRange[]>();

  depthOf(value: unknown): number {
    if (!ArrayBuffer.isView(value)) return isObject(value) ? (this.#objects.get(value) ?? 0) : 0;
    const { buffer, byteOffset, byteLength } = value;
    let deepest = 0;
    for (const { start, end, depth } of this.#ranges.get(buffer) ?? []) {
      if (start < byteOffset + byteLength && byteOffset < end) deepest = Math.max(deepest, depth);
    }
    return deepest;
  }

  mark(value: unknown, depth: number): void {
    if (ArrayBuffer.isView(value)) {
      const ranges = this.#ranges.get(value.buffer) ?? [];
      ranges.push({ start: value.byteOffset, end: value.byteOffset + value.byteLength, depth });
      if (ranges.length > MOST_RANGES) ranges.shift();
      this.#ranges.set(value.buffer, ranges);
    } else if (isObject(value)) this.#objects.set(value, depth);
  }
}
