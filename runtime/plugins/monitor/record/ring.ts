import type { RunEvent } from './events.js';

const BYTES = 1 << 23;
const [LOCK, WRITTEN, READ, CLOSED, URGED] = [0, 1, 2, 3, 4];
const HEADER_BYTES = 32;
/** A lock that is held for so long belongs to a thread that was stopped. */
const LOCK_PATIENCE_MS = 2000;
/** A reader that makes no room for so long has died, and the program must go on without it. */
const ROOM_PATIENCE_MS = 30_000;

// The program may replace it.
const { stringify } = JSON;

/** Lines of JSON in shared memory, from any thread to one reader, in one order. No event loop has to turn. */
export class Ring {
  readonly buffer: SharedArrayBuffer;
  readonly #words: Int32Array;
  readonly #bytes: Buffer;

  constructor(buffer = new SharedArrayBuffer(HEADER_BYTES + BYTES)) {
    this.buffer = buffer;
    this.#words = new Int32Array(buffer, 0, HEADER_BYTES / 4);
    this.#bytes = Buffer.from(buffer, HEADER_BYTES);
  }

  write(event: RunEvent): void {
    const words = this.#words;
    const line = `${stringify(event)}\n`;
    const most = 3 * line.length;
    if (most > BYTES || !this.#lockWithRoom(most)) return;
    const written = words[WRITTEN];
    const at = written & (BYTES - 1);
    const length = at + most <= BYTES ? this.#bytes.write(line, at) : this.#wrap(Buffer.from(line), at);
    Atomics.store(words, WRITTEN, written + length);
    Atomics.store(words, LOCK, 0);
  }

  /** All that has been written since the last time. An event that is read only when it is wanted is collected cheaply. */
  *take(): Generator<RunEvent> {
    const words = this.#words;
    const written = Atomics.load(words, WRITTEN);
    const at = words[READ] & (BYTES - 1);
    const end = at + ((written - words[READ]) | 0);
    const parts = [this.#bytes.subarray(at, end), this.#bytes.subarray(0, Math.max(0, end - BYTES))];
    const lines = Buffer.concat(parts).toString().split('\n');
    Atomics.store(words, READ, written);
    Atomics.notify(words, READ);
    for (let i = 0; i < lines.length - 1; i++) yield JSON.parse(lines[i]) as RunEvent;
  }

  /** Asks the reader not to wait for its next round. */
  urge(): void {
    Atomics.store(this.#words, URGED, 1);
    Atomics.notify(this.#words, URGED);
  }

  async urged(): Promise<void> {
    await Atomics.waitAsync(this.#words, URGED, 0).value;
    Atomics.store(this.#words, URGED, 0);
  }

  /** Later events are dropped. */
  close(): void {
    Atomics.store(this.#words, CLOSED, 1);
    Atomics.notify(this.#words, READ);
  }

  #wrap(bytes: Buffer, at: number): number {
    bytes.copy(this.#bytes, 0, bytes.copy(this.#bytes, at));
    return bytes.length;
  }

  #lockWithRoom(length: number): boolean {
    const words = this.#words;
    while (Atomics.load(words, CLOSED) === 0) {
      for (let tries = 0; Atomics.exchange(words, LOCK, 1) === 1 && tries < 10 * LOCK_PATIENCE_MS; tries++) {
        if (tries > 50) Atomics.wait(words, LOCK, 1, 0.1);
      }
      const read = Atomics.load(words, READ);
      if (((words[WRITTEN] - read) | 0) + length <= BYTES) return true;
      Atomics.store(words, LOCK, 0);
      if (Atomics.wait(words, READ, read, ROOM_PATIENCE_MS) === 'timed-out') this.close();
    }
    return false;
  }
}
