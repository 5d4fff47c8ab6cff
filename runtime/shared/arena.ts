/** Address space only: the system gives pages as they are touched. Offsets must fit an int32. */
const ARENA_BYTES = 0x7ff00000;
const SMALLEST_BLOCK = 64;
const SIZE_CLASSES = 128;

const LOCK = 0;
const TOP = 1;
const LIVE_BYTES = 2;
const FREE_LISTS = 4;
const HEADER_BYTES = 1024;

export class ArenaFull extends Error {}

/** Four classes for each power of two waste at most a fifth of a block. */
function sizeClassOf(length: number): number {
  const last = Math.max(length, SMALLEST_BLOCK) - 1;
  const power = 31 - Math.clz32(last);
  return 4 * power + ((last >>> (power - 2)) & 3);
}

function bytesOfClass(sizeClass: number): number {
  return (5 + (sizeClass & 3)) * 2 ** ((sizeClass >> 2) - 2);
}

/** Shared memory from which any thread can take blocks, and give them back. */
export class Arena {
  readonly buffer: SharedArrayBuffer;
  readonly bytes: Uint8Array;
  readonly words: Int32Array;
  readonly #owner: number;

  static createBuffer(): SharedArrayBuffer {
    return new SharedArrayBuffer(ARENA_BYTES);
  }

  /** `owner` is this thread's own number, and not 0. */
  constructor(buffer: SharedArrayBuffer, owner: number) {
    this.buffer = buffer;
    this.bytes = new Uint8Array(buffer);
    this.words = new Int32Array(buffer);
    this.#owner = owner;
  }

  get liveBytes(): number {
    return this.words[LIVE_BYTES];
  }

  /** The offset of a block, which is a multiple of 8. */
  allocate(length: number): number {
    if (length > ARENA_BYTES) throw new ArenaFull();
    const words = this.words;
    const sizeClass = sizeClassOf(length);
    const size = bytesOfClass(sizeClass);
    this.#lock();
    let at = words[FREE_LISTS + sizeClass];
    if (at !== 0) {
      words[FREE_LISTS + sizeClass] = words[at >> 2];
    } else if (HEADER_BYTES + words[TOP] + size <= ARENA_BYTES) {
      at = HEADER_BYTES + words[TOP];
      words[TOP] += size;
    }
    if (at !== 0) words[LIVE_BYTES] += size;
    Atomics.store(words, LOCK, 0);
    if (at === 0) throw new ArenaFull();
    return at;
  }

  free(at: number, length: number): void {
    const words = this.words;
    const sizeClass = sizeClassOf(length);
    const size = bytesOfClass(sizeClass);
    this.#lock();
    words[at >> 2] = words[FREE_LISTS + sizeClass];
    words[FREE_LISTS + sizeClass] = at;
    words[LIVE_BYTES] -= size;
    if (words[LIVE_BYTES] === 0) {
      // Blocks never merge, so this is the moment to undo fragmentation.
      words.fill(0, FREE_LISTS, FREE_LISTS + SIZE_CLASSES);
      words[TOP] = 0;
    }
    Atomics.store(words, LOCK, 0);
  }

  view(at: number, length: number): Uint8Array {
    return new Uint8Array(this.buffer, at, length);
  }

  /** For a thread that was stopped, perhaps while it held the lock. */
  releaseLockOf(owner: number): void {
    Atomics.compareExchange(this.words, LOCK, owner, 0);
  }

  #lock(): void {
    for (let tries = 1; ; tries++) {
      const holder = Atomics.compareExchange(this.words, LOCK, 0, this.#owner);
      if (holder === 0) return;
      // The holder may have lost its core.
      if (tries % 64 === 0) Atomics.wait(this.words, LOCK, holder, 0.05);
    }
  }
}
