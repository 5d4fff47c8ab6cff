import type { Arena } from './arena.js';

/** A range of bytes in a buffer. */
export interface Span {
  readonly buffer: ArrayBufferLike;
  readonly start: number;
  readonly length: number;
}

export interface ArenaPiece {
  readonly at: number;
  readonly length: number;
}

/** Where in the arena a call finds the contents of one span of its typed arrays, and leaves them. */
export interface SpanPlan {
  /** In order. There are none if the span is renamed, in the hope that its old contents do not matter. */
  readonly pieces: readonly ArenaPiece[];
  /** The block for its new contents, or 0 if the call only reads it. */
  readonly target: number;
}

const LONG_COPY = 8192;

const NO_PLANS: readonly SpanPlan[] = [];

let scratch = new Int32Array(64);

/** The result is valid until the next call. */
export function encodePlans(plans: readonly SpanPlan[]): Uint8Array {
  let size = 0;
  for (let p = 0; p < plans.length; p++) size += 2 + 2 * plans[p].pieces.length;
  if (size > scratch.length) scratch = new Int32Array(2 * size);
  const words = scratch;
  for (let p = 0, i = 0; p < plans.length; p++) {
    const { pieces, target } = plans[p];
    words[i++] = target;
    words[i++] = pieces.length;
    for (let k = 0; k < pieces.length; k++) {
      words[i++] = pieces[k].at;
      words[i++] = pieces[k].length;
    }
  }
  return new Uint8Array(words.buffer, 0, 4 * size);
}

/** `start` and `length` count bytes. */
export function decodePlans(words: Int32Array, start: number, length: number): readonly SpanPlan[] {
  if (length === 0) return NO_PLANS;
  const plans: SpanPlan[] = [];
  for (let i = start >> 2, end = (start + length) >> 2; i < end;) {
    const target = words[i++];
    const pieces: ArenaPiece[] = [];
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

export function gather({ pieces }: SpanPlan, arena: Arena, into: ArrayBufferLike, offset: number): void {
  for (let i = 0; i < pieces.length; i++) {
    const { at, length } = pieces[i];
    copyBytes(arena.view(at, length), into, offset);
    offset += length;
  }
}

/** Whether `span` holds what the plan's pieces hold. */
export function matches({ pieces }: SpanPlan, arena: Arena, { buffer, start }: Span): boolean {
  for (let i = 0; i < pieces.length; i++) {
    const { at, length } = pieces[i];
    if (Buffer.compare(arena.view(at, length), new Uint8Array(buffer, start, length)) !== 0) return false;
    start += length;
  }
  return true;
}

/** As `matches`, for just the bytes from each even entry of `ranges` to the next. */
export function rangesMatch(
  { pieces }: SpanPlan,
  arena: Arena,
  span: Span,
  ranges: readonly number[],
): boolean {
  let offset = 0;
  return pieces.every(({ at, length }) => {
    for (let i = 0; i < ranges.length; i += 2) {
      const from = Math.max(ranges[i], offset);
      const size = Math.min(ranges[i + 1], offset + length) - from;
      if (size <= 0) continue;
      const own = new Uint8Array(span.buffer, span.start + from, size);
      if (Buffer.compare(arena.view(at + from - offset, size), own) !== 0) return false;
    }
    offset += length;
    return true;
  });
}

export function allMatch(plans: readonly SpanPlan[], arena: Arena, spans: readonly Span[]): boolean {
  for (let i = 0; i < spans.length; i++) if (!matches(plans[i], arena, spans[i])) return false;
  return true;
}
