import type { Arena } from '../threads/arena.js';

/** A range of bytes in a buffer. */
export interface Span {
  readonly buffer: ArrayBufferLike;
  readonly start: number;
  readonly length: number;
}

export interface Piece {
  readonly at: number;
  readonly length: number;
}

/** Where in the arena a call finds the contents of one span of its typed arrays, and leaves them. */
export interface SpanPlan {
  /** In order. There are none if the span is renamed, so that its old contents do not matter. */
  readonly pieces: readonly Piece[];
  /** The block for its new contents, or 0 if the call only reads it. */
  readonly target: number;
}

const LONG_COPY = 8192;

let scratch = new Int32Array(64);

/** The result is valid until the next call. */
export function encodePlans(plans: readonly SpanPlan[]): Uint8Array {
  let size = 0;
  for (const { pieces } of plans) size += 2 + 2 * pieces.length;
  if (size > scratch.length) scratch = new Int32Array(2 * size);
  let i = 0;
  for (const { pieces, target } of plans) {
    scratch[i++] = target;
    scratch[i++] = pieces.length;
    for (const { at, length } of pieces) {
      scratch[i++] = at;
      scratch[i++] = length;
    }
  }
  return new Uint8Array(scratch.buffer, 0, 4 * size);
}

export function decodePlans(bytes: Uint8Array): SpanPlan[] {
  const words = new Int32Array(bytes.buffer, bytes.byteOffset, bytes.length / 4);
  const plans: SpanPlan[] = [];
  for (let i = 0; i < words.length;) {
    const target = words[i++];
    const pieces: Piece[] = [];
    for (let count = words[i++]; count > 0; count--) pieces.push({ at: words[i++], length: words[i++] });
    plans.push({ pieces, target });
  }
  return plans;
}

export function bytesOf({ buffer, start, length }: Span): Uint8Array {
  return new Uint8Array(buffer, start, length);
}

/** `set` moves shared memory a word at a time, and `fill` is a plain memcpy that costs a call into Node. */
export function copyBytes(from: Uint8Array, into: ArrayBufferLike, at: number): void {
  if (from.length < LONG_COPY) new Uint8Array(into, at, from.length).set(from);
  else Buffer.from(into, at, from.length).fill(from);
}

export function gather(plan: SpanPlan, arena: Arena, into: Uint8Array): void {
  let offset = into.byteOffset;
  for (const { at, length } of plan.pieces) {
    copyBytes(arena.view(at, length), into.buffer, offset);
    offset += length;
  }
}

/** Whether `span` holds what the plan's pieces hold. */
export function matches(plan: SpanPlan, arena: Arena, { buffer, start }: Span): boolean {
  for (const { at, length } of plan.pieces) {
    if (Buffer.compare(arena.view(at, length), new Uint8Array(buffer, start, length)) !== 0) return false;
    start += length;
  }
  return true;
}
