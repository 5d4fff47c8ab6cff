import type { Observed } from './types.js';
import { isObject } from './values.js';

const MOST_RANGES = 256;

/** One execution of a loop. */
export interface LoopRun {
  readonly observed: Observed;
  /** Those that have begun. */
  readonly rounds: number;
  readonly isOver: boolean;
}

/** The call that last made or changed something. */
export interface Writer {
  /** The length of the chain of calls that ends with it. */
  readonly depth: number;
  /** The loops round it, each with the round that it was in. */
  readonly loops: readonly (readonly [LoopRun, number])[];
}

interface WrittenRange {
  readonly start: number;
  readonly end: number;
  readonly writer: Writer;
}

/** For the calls of one function: which of them last wrote each object, byte range and file. */
export class Chains {
  readonly files = new Map<string, Writer>();
  readonly #objects = new WeakMap<object, Writer>();
  readonly #ranges = new WeakMap<object, WrittenRange[]>();

  /** Of several, the one that ends the longest chain. */
  writerOf(value: unknown): Writer | undefined {
    if (!ArrayBuffer.isView(value)) return isObject(value) ? this.#objects.get(value) : undefined;
    const { buffer, byteOffset, byteLength } = value;
    let deepest: Writer | undefined;
    for (const { start, end, writer } of this.#ranges.get(buffer) ?? []) {
      const overlaps = start < byteOffset + byteLength && byteOffset < end;
      if (overlaps && writer.depth >= (deepest?.depth ?? 0)) deepest = writer;
    }
    return deepest;
  }

  mark(value: unknown, writer: Writer): void {
    if (ArrayBuffer.isView(value)) {
      const ranges = this.#ranges.get(value.buffer) ?? [];
      ranges.push({ start: value.byteOffset, end: value.byteOffset + value.byteLength, writer });
      if (ranges.length > MOST_RANGES) ranges.shift();
      this.#ranges.set(value.buffer, ranges);
    } else if (isObject(value)) this.#objects.set(value, writer);
  }
}

/** The loop, if any, that has gone on to another round since the call. */
export function carrierOf({ loops }: Writer): Observed | undefined {
  return loops.find(([loop, round]) => !loop.isOver && loop.rounds > round)?.[0].observed;
}
