import { Head, type Address, type Listed } from './segment.js';

const Row = { run: Head.length, thread: Head.length + 4, offset: Head.length + 8, end: Head.length + 16 };

/** The records of earlier runs, sorted by label, in memory that all threads share. */
export class Catalogue {
  readonly count: number;
  readonly #rows: Buffer;

  static createBuffer(records: readonly Listed[]): SharedArrayBuffer {
    const buffer = new SharedArrayBuffer(records.length * Row.end);
    const rows = Buffer.from(buffer);
    const sorted = records.toSorted((a, b) => (a.label < b.label ? -1 : Number(a.label > b.label)));
    for (const [row, { label, run, thread, offset }] of sorted.entries()) {
      const at = row * Row.end;
      rows.write(label, at, 'latin1');
      rows.writeUInt32LE(run, at + Row.run);
      rows.writeUInt32LE(thread, at + Row.thread);
      rows.writeDoubleLE(offset, at + Row.offset);
    }
    return buffer;
  }

  constructor(buffer: SharedArrayBuffer) {
    this.#rows = Buffer.from(buffer);
    this.count = buffer.byteLength / Row.end;
  }

  /** The rows whose labels start with `prefix`. */
  range(prefix: Uint8Array): [from: number, to: number] {
    return [this.#firstAbove(prefix, -1), this.#firstAbove(prefix, 0)];
  }

  /** The start of a row's label. */
  label(row: number, length: number): Buffer {
    return this.#rows.subarray(row * Row.end, row * Row.end + length);
  }

  address(row: number): Address {
    const [rows, at] = [this.#rows, row * Row.end];
    return {
      run: rows.readUInt32LE(at + Row.run),
      thread: rows.readUInt32LE(at + Row.thread),
      offset: rows.readDoubleLE(at + Row.offset),
    };
  }

  /** Labels are digests, and mostly differ so early that a call into Node would cost more. */
  #compare(at: number, prefix: Uint8Array): number {
    const rows = this.#rows;
    for (let i = 0; i < prefix.length; i++)
      if (rows[at + i] !== prefix[i]) return rows[at + i] < prefix[i] ? -1 : 1;
    return 0;
  }

  #firstAbove(prefix: Uint8Array, order: number): number {
    let [low, high] = [0, this.count];
    while (low < high) {
      const middle = (low + high) >>> 1;
      if (this.#compare(middle * Row.end, prefix) > order) high = middle;
      else low = middle + 1;
    }
    return low;
  }
}
