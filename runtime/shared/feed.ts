/** A power of two. */
const FEED_BYTES = 1 << 20;
const HEADER_BYTES = 64;
const ENTRY_HEADER_BYTES = 8;

/** Positions count bytes from the start of the run, and wrap around as int32s do. */
const enum FeedWord {
  /** The call's number plus 1. */
  Call,
  Start,
  Written,
  Read,
}

export interface FeedEntry {
  readonly kind: number;
  readonly bytes: Uint8Array;
}

/** A ring through which the main thread can follow the call on one worker. The worker never waits for it. */
export class Feed {
  readonly #marks: Int32Array;
  readonly #ring: Uint8Array;
  readonly #words: Int32Array;

  static createBuffer(workers: number): SharedArrayBuffer {
    return new SharedArrayBuffer(workers * (HEADER_BYTES + FEED_BYTES));
  }

  constructor(buffer: SharedArrayBuffer, worker: number) {
    const at = worker * (HEADER_BYTES + FEED_BYTES);
    this.#marks = new Int32Array(buffer, at, HEADER_BYTES / 4);
    this.#ring = new Uint8Array(buffer, at + HEADER_BYTES, FEED_BYTES);
    this.#words = new Int32Array(buffer, at + HEADER_BYTES, FEED_BYTES / 4);
  }

  open(call: number): void {
    Atomics.store(this.#marks, FeedWord.Call, 0);
    Atomics.store(this.#marks, FeedWord.Start, this.#marks[FeedWord.Written]);
    Atomics.store(this.#marks, FeedWord.Call, call + 1);
  }

  /** Gives false if there is no room yet. */
  offer(kind: number, piece: string | Uint8Array): boolean {
    const written = this.#marks[FeedWord.Written];
    const room = FEED_BYTES - this.#unread(written) - ENTRY_HEADER_BYTES;
    if (piece.length > room) return false;
    const bytes = typeof piece === 'string' ? Buffer.from(piece) : piece;
    if (bytes.length > room) return false;
    const at = written & (FEED_BYTES - 1);
    this.#words[at / 4] = kind;
    this.#words[at / 4 + 1] = bytes.length;
    const from = (at + ENTRY_HEADER_BYTES) & (FEED_BYTES - 1);
    this.#ring.set(bytes.subarray(0, FEED_BYTES - from), from);
    if (from + bytes.length > FEED_BYTES) this.#ring.set(bytes.subarray(FEED_BYTES - from));
    Atomics.store(this.#marks, FeedWord.Written, written + sizeOf(bytes.length));
    return true;
  }

  /** The entries of `call` that have not been taken yet. */
  take(call: number): FeedEntry[] {
    const isOpen = (): boolean => Atomics.load(this.#marks, FeedWord.Call) === call + 1;
    if (!isOpen()) return [];
    const written = Atomics.load(this.#marks, FeedWord.Written);
    const length = this.#unread(written);
    const from = (written - length) & (FEED_BYTES - 1);
    const wrapped = Math.max(0, from + length - FEED_BYTES);
    const copy = Buffer.concat([this.#ring.subarray(from, from + length), this.#ring.subarray(0, wrapped)]);
    // A later call may have overwritten them meanwhile.
    if (!isOpen()) return [];
    Atomics.store(this.#marks, FeedWord.Read, written);
    const entries: FeedEntry[] = [];
    for (let at = 0; at < length;) {
      const [kind, size] = [copy.readInt32LE(at), copy.readInt32LE(at + 4)];
      entries.push({ kind, bytes: copy.subarray(at + ENTRY_HEADER_BYTES, at + ENTRY_HEADER_BYTES + size) });
      at += sizeOf(size);
    }
    return entries;
  }

  #unread(written: number): number {
    const since = (mark: FeedWord): number => (written - Atomics.load(this.#marks, mark)) >>> 0;
    return Math.min(since(FeedWord.Start), since(FeedWord.Read), FEED_BYTES);
  }
}

function sizeOf(length: number): number {
  return ENTRY_HEADER_BYTES + ((length + 7) & ~7);
}
