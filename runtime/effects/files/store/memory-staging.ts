import type { Content } from '../types.js';
import { readInto, sizeOf } from './content.js';

const LARGEST_PIECE = 1 << 20;
const CAPACITY = 4 << 20;

/** One for each thread, since fresh memory costs a fault for each page. */
let memory: Buffer | undefined;

/**
 * Holds the versions of middling size that one call makes, which then move to shared memory in one block.
 * A staged file would cost every thread a dozen system calls.
 */
export class MemoryStaging {
  #used = 0;
  #isOpen = true;

  /** A copy of the content, if there is room for it. */
  put(content: Content): Uint8Array | undefined {
    const size = sizeOf(content);
    if (!this.#isOpen || size > LARGEST_PIECE || this.#used + size > CAPACITY) return undefined;
    const piece = (memory ??= Buffer.allocUnsafeSlow(CAPACITY)).subarray(this.#used, this.#used + size);
    readInto(content, piece);
    this.#used += size;
    return piece;
  }

  /** All that was put here. It is valid until the thread's next call stages something. */
  close(): Uint8Array | undefined {
    this.#isOpen = false;
    return this.#used > 0 ? memory!.subarray(0, this.#used) : undefined;
  }
}
