import { copyBytes } from '../../shared/span-plan.js';
import type { ViewType } from '../../values/codec/prototypes.js';
import type { Excerpt } from '../../values/stores/steps.js';

export const enum Mark {
  /** The old value of the element has been read. */
  read = 1,
  written = 2,
  /** The marks are searched in pages, so that a call pays only for the region that it has touched. */
  pageBits = 6,
}

const SHORT_RUN = 64;

/** It may hold bigints too. */
export type View = Float64Array;

/** A worker's own memory for a typed array, which it keeps from call to call. The system maps only what is touched. */
export class Shadow {
  readonly form: string;
  readonly type: ViewType;
  readonly data: View;
  readonly marks: Uint8Array;
  readonly pages: Uint8Array;
  readonly touched: number[] = [];
  readonly #words: Int32Array;

  constructor(form: string, type: ViewType, bytes: number) {
    this.form = form;
    this.type = type;
    this.data = type.create(new ArrayBuffer(bytes), 0, bytes) as View;
    this.pages = new Uint8Array((this.data.length >>> Mark.pageBits) + 1);
    this.marks = new Uint8Array(new ArrayBuffer(this.pages.length << Mark.pageBits), 0, this.data.length);
    this.#words = new Int32Array(this.marks.buffer);
  }

  mark(index: number, mark: Mark): void {
    this.marks[index] |= mark;
    this.#touch(index >>> Mark.pageBits);
  }

  markWritten(start: number, end: number): void {
    const { marks } = this;
    if (end <= start) return;
    let index = start;
    for (; index < end && (index % 4 !== 0 || end - index < 4); index++) marks[index] |= Mark.written;
    for (; index + 4 <= end; index += 4) this.#words[index >>> 2] |= Mark.written * 0x01010101;
    for (; index < end; index++) marks[index] |= Mark.written;
    for (let page = start >>> Mark.pageBits; page <= (end - 1) >>> Mark.pageBits; page++) this.#touch(page);
  }

  clear(): void {
    const words = this.#words;
    for (const page of this.touched.splice(0)) {
      this.pages[page] = 0;
      for (let at = page << (Mark.pageBits - 2), end = at + (1 << (Mark.pageBits - 2)); at < end; at++)
        words[at] = 0;
    }
  }

  /** The elements that have this mark, with their bytes in `source`. */
  excerpt(mark: Mark, source: View): Excerpt | undefined {
    return this.#gather(this.#runs(mark), source);
  }

  /** The same for the elements between two indices. */
  excerptOf(start: number, end: number): Excerpt | undefined {
    const { elementSize } = this.type;
    return this.#gather(end > start ? [start * elementSize, (end - start) * elementSize] : [], this.data);
  }

  #gather(runs: readonly number[], source: View): Excerpt | undefined {
    if (runs.length === 0) return undefined;
    let size = 0;
    for (let i = 1; i < runs.length; i += 2) size += runs[i];
    const from = new Uint8Array(source.buffer, source.byteOffset, source.byteLength);
    const bytes = new Uint8Array(size);
    for (let i = 0, to = 0; i < runs.length; i += 2) {
      const start = runs[i];
      const end = start + runs[i + 1];
      if (end - start <= SHORT_RUN) for (let at = start; at < end;) bytes[to++] = from[at++];
      else {
        copyBytes(from.subarray(start, end), bytes.buffer, to);
        to += end - start;
      }
    }
    return [runs, size <= SHORT_RUN ? String.fromCharCode(...bytes) : bytes];
  }

  #touch(page: number): void {
    if (this.pages[page] === 1) return;
    this.pages[page] = 1;
    this.touched.push(page);
  }

  #runs(mark: Mark): number[] {
    const { elementSize } = this.type;
    const words = this.#words;
    const marks = new Uint8Array(this.marks.buffer);
    const all = mark * 0x01010101;
    const runs: number[] = [];
    let start = 0;
    let end = 0;
    for (const page of Int32Array.from(this.touched).sort()) {
      for (let at = page << Mark.pageBits, last = at + (1 << Mark.pageBits); at < last; at += 4) {
        const word = words[at >>> 2] & all;
        if (word === all && end === at) end += 4;
        else if (word !== 0) {
          for (let index = at; index < at + 4; index++) {
            if ((marks[index] & mark) === 0) continue;
            if (index !== end) {
              if (end > start) runs.push(start * elementSize, (end - start) * elementSize);
              start = index;
            }
            end = index + 1;
          }
        }
      }
    }
    if (end > start) runs.push(start * elementSize, (end - start) * elementSize);
    return runs;
  }
}
