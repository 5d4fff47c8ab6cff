import type { Arena } from '../../shared/arena.js';
import { bytesOf, copyBytes, type ArenaPiece, type Span, type SpanPlan } from '../../shared/span-plan.js';
import { Block } from './block.js';

/** One version of a byte range. Its holders are calls, and the segments for which it is the newest. */
class Version<Producer> extends Block {
  /** The call that writes it. Absent for a copy of the scout's own bytes. */
  producer: Producer | undefined = undefined;
  calls = 0;
}

/** The newest version of the bytes from `start` to `end` of one buffer. */
interface Segment<Producer> {
  readonly start: number;
  readonly end: number;
  readonly at: number;
  readonly block: Version<Producer>;
  /** The scout's own buffer holds these bytes too. */
  copiedBack: boolean;
}

export interface Binding<Producer> extends SpanPlan {
  readonly span: Span;
  readonly blocks: readonly Version<Producer>[];
}

export type Access = 'read' | 'change' | 'overwrite';

const FIRST_SWEEP_BYTES = 32 << 20;
const BYTES_PER_BLOCK = 2048;
const VIEWS_AT_HAND = 8;

const NO_SEGMENTS: readonly Segment<never>[] = [];

/** The index of the first segment that ends after `offset`. */
function firstAfter(segments: readonly { end: number }[], offset: number): number {
  let low = 0;
  let high = segments.length;
  while (low < high) {
    const middle = (low + high) >> 1;
    if (segments[middle].end <= offset) low = middle + 1;
    else high = middle;
  }
  return low;
}

/**
 * Renames typed arrays by byte range. Each write goes to a new block of shared memory, so only a read
 * of what an earlier call writes orders two calls. The scout's own buffers are updated when it looks.
 */
export class Versions<Producer extends { readonly stage: string }> {
  /** The size of the blocks that calls in the window write. */
  targetBytes = 0;
  readonly #arena: Arena;
  readonly #beforeReading: ((producer: Producer) => void) | undefined;
  readonly #buffers = new Map<ArrayBufferLike, Segment<Producer>[]>();
  /** The latest views whose bytes the scout holds, and those of which it holds the only version. */
  #atHand: unknown[] = [];
  #own: unknown[] = [];
  #weight = 0;
  #sweepAt = FIRST_SWEEP_BYTES;

  /** `beforeReading` is told of each call whose block is about to be copied back. */
  constructor(arena: Arena, beforeReading?: (producer: Producer) => void) {
    this.#arena = arena;
    this.#beforeReading = beforeReading;
  }

  get isEmpty(): boolean {
    return this.#buffers.size === 0;
  }

  /** These spare a loop over an array the search for its versions at every element. They hold until `doubt`. */
  isAtHand(view: unknown): boolean {
    return this.#atHand.includes(view);
  }

  isOwn(view: unknown): boolean {
    return this.#own.includes(view);
  }

  noteAtHand(view: object, isOwn: boolean): void {
    const views = isOwn ? this.#own : this.#atHand;
    if (views.push(view) > VIEWS_AT_HAND) views.shift();
  }

  doubt(): void {
    if (this.#atHand.length + this.#own.length === 0) return;
    this.#atHand = [];
    this.#own = [];
  }

  /** Gives `call` the present version of `span`. The blocks are kept until `release`. */
  bind(span: Span, access: Access, call: Producer): Binding<Producer> {
    if (this.#weight > this.#sweepAt) this.#sweep();
    const pieces: ArenaPiece[] = [];
    const blocks: Version<Producer>[] = [];
    // Old contents that are at hand are kept, which spares the worker the tracking of its writes.
    const renamed = access === 'overwrite' && this.writerOf(span) !== undefined;
    const end = span.start + span.length;
    const segments = renamed ? NO_SEGMENTS : this.#cover(span);
    for (let i = 0; i < segments.length; i++) {
      const segment = segments[i];
      const from = Math.max(segment.start, span.start);
      pieces.push({ at: segment.at + from - segment.start, length: Math.min(segment.end, end) - from });
      blocks.push(segment.block);
    }
    const target = access === 'read' || span.length === 0 ? undefined : this.#allocate(span.length, call);
    if (target) blocks.push(target);
    this.targetBytes += target?.length ?? 0;
    for (let i = 0; i < blocks.length; i++) blocks[i].hold().calls++;
    if (target) this.#replace(span, target, false);
    return { span, pieces, blocks, target: target?.at ?? 0 };
  }

  release(binding: Binding<Producer>): void {
    if (binding.target !== 0) this.targetBytes -= binding.span.length;
    const { blocks } = binding;
    for (let i = 0; i < blocks.length; i++) {
      blocks[i].calls--;
      this.#release(blocks[i]);
    }
  }

  /** Takes over a block that holds the contents of `span`, which the scout's own buffer may not have yet. */
  adopt(span: Span, at: number, isCopied = true): void {
    this.#weight += span.length + BYTES_PER_BLOCK;
    this.#sweepAt = Math.max(this.#sweepAt, 2 * this.#weight);
    this.#replace(span, new Version(this.#arena, span.length, at), isCopied);
  }

  /** A call that writes in `span` and has not finished well. */
  writerOf(span: Span): Producer | undefined {
    return this.#overlapping(span).find(({ block }) => block.producer && block.producer.stage !== 'done')
      ?.block.producer;
  }

  /** Brings the scout's own buffer up to date. `span` must have no writer. */
  copyBack(span: Span): void {
    for (const segment of this.#overlapping(span)) this.#copyBack(span.buffer, segment);
  }

  /** The scout is about to change its own bytes. */
  forget(span: Span): void {
    if (this.#overlapping(span).length > 0) this.#replace(span, undefined, false);
  }

  close(): void {
    for (const segments of this.#buffers.values())
      for (const segment of segments) this.#release(segment.block);
    this.#buffers.clear();
  }

  #overlapping({ buffer, start, length }: Span): Segment<Producer>[] {
    const segments = this.#buffers.get(buffer);
    if (segments === undefined || length === 0) return [];
    const first = firstAfter(segments, start);
    let last = first;
    while (last < segments.length && segments[last].start < start + length) last++;
    return segments.slice(first, last);
  }

  /** The segments of `span`, after its gaps have been filled from the scout's own bytes. */
  #cover(span: Span): Segment<Producer>[] {
    const known = this.#overlapping(span);
    const end = span.start + span.length;
    let { start } = span;
    let hadGap = false;
    for (let i = 0; i <= known.length; i++) {
      const length = (i < known.length ? known[i].start : end) - start;
      if (length > 0) {
        const gap = { buffer: span.buffer, start, length };
        const block = this.#allocate(length, undefined);
        copyBytes(bytesOf(gap), this.#arena.buffer, block.at);
        this.#replace(gap, block, true);
        hadGap = true;
      }
      if (i < known.length) start = known[i].end;
    }
    return hadGap ? this.#overlapping(span) : known;
  }

  #allocate(length: number, producer: Producer | undefined): Version<Producer> {
    const block = new Version<Producer>(this.#arena, length);
    block.producer = producer;
    this.#weight += length + BYTES_PER_BLOCK;
    return block;
  }

  /** The new segment takes the place of the block's maker among its holders. */
  #replace(span: Span, block: Version<Producer> | undefined, copiedBack: boolean): void {
    const { buffer, start } = span;
    const end = start + span.length;
    const segments = this.#buffers.get(buffer) ?? [];
    const index = firstAfter(segments, start);
    const first = index < segments.length ? segments[index] : undefined;
    // Programs mostly write the same ranges again and again.
    if (block && first?.start === start && first.end === end) {
      segments[index] = { start, end, at: block.at, block, copiedBack };
      return this.#release(first.block);
    }
    const old = this.#overlapping(span);
    const last = old.at(-1);
    const fresh: Segment<Producer>[] = [];
    if (last && first!.start < start) fresh.push({ ...first!, end: start });
    if (block) fresh.push({ start, end, at: block.at, block, copiedBack });
    if (last && last.end > end) fresh.push({ ...last, start: end, at: last.at + end - last.start });
    for (const segment of fresh) if (segment.block !== block) segment.block.hold();
    for (const segment of old) this.#release(segment.block);
    segments.splice(index, old.length, ...fresh);
    if (segments.length > 0) this.#buffers.set(buffer, segments);
    else this.#buffers.delete(buffer);
  }

  #copyBack(buffer: ArrayBufferLike, segment: Segment<Producer>): void {
    if (segment.copiedBack) return;
    segment.copiedBack = true;
    if (segment.block.producer) this.#beforeReading?.(segment.block.producer);
    copyBytes(this.#arena.view(segment.at, segment.end - segment.start), buffer, segment.start);
  }

  #release(block: Block): void {
    if (block.release()) this.#weight -= block.length + BYTES_PER_BLOCK;
  }

  /** Lets go of versions that no call uses, since their buffers may be garbage. */
  #sweep(): void {
    for (const [buffer, segments] of this.#buffers) {
      const kept = segments.filter((segment) => {
        const { calls, producer } = segment.block;
        if (calls > 0 || (producer && producer.stage !== 'done')) return true;
        this.#copyBack(buffer, segment);
        this.#release(segment.block);
        return false;
      });
      if (kept.length > 0) this.#buffers.set(buffer, kept);
      else this.#buffers.delete(buffer);
    }
    this.#sweepAt = Math.max(FIRST_SWEEP_BYTES, 2 * this.#weight);
  }
}
