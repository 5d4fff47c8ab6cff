import { writeSync } from 'node:fs';

const [LOCK, IS_SHOWN, IS_MID_LINE, IS_GIVEN_UP] = [0, 1, 2, 3];
/** A lock that is held for so long belongs to a thread that was stopped. */
const LOCK_PATIENCE_MS = 1000;
const ERASE = '\r\x1b[K';

// The main thread's `fs` is about to be guarded.
const write = writeSync;

/** The terminal's last line, as the program's thread and the one that draws on it share it. */
export class Screen {
  readonly buffer: SharedArrayBuffer;
  /** The number of calls that are over. */
  readonly done: Float64Array;
  readonly #words: Int32Array;

  constructor(buffer = new SharedArrayBuffer(24)) {
    this.buffer = buffer;
    this.#words = new Int32Array(buffer, 0, 4);
    this.done = new Float64Array(buffer, 16, 1);
  }

  /** Shows the line, or with none removes it, unless the program is writing or has left the cursor in its text. */
  draw(line: string | undefined): void {
    const words = this.#words;
    if (Atomics.compareExchange(words, LOCK, 0, 1) !== 0) return;
    if (line === undefined) this.#erase();
    else if (words[IS_MID_LINE] === 0 && words[IS_GIVEN_UP] === 0) {
      words[IS_SHOWN] = 1;
      // With wrapping off, a window that has become narrower still has only one line to erase.
      this.#write(`\r\x1b[?7l${line}\x1b[K\x1b[?7h`);
    }
    this.#unlock();
  }

  /** Lets the program write to a clean line. `endsLine` is undefined if it writes nothing. */
  yieldTo<Result>(endsLine: boolean | undefined, print: () => Result): Result {
    const words = this.#words;
    const wasMidLine = words[IS_MID_LINE];
    this.#hide(IS_MID_LINE);
    try {
      return print();
    } finally {
      Atomics.store(words, IS_MID_LINE, endsLine === undefined ? wasMidLine : Number(!endsLine));
    }
  }

  /** From now on the terminal is written to in ways that cannot be followed. */
  giveUp(): void {
    this.#hide(IS_GIVEN_UP);
  }

  #hide(reason: number): void {
    while (Atomics.exchange(this.#words, LOCK, 1) === 1) {
      if (Atomics.wait(this.#words, LOCK, 1, LOCK_PATIENCE_MS) === 'timed-out') break;
    }
    this.#erase();
    this.#words[reason] = 1;
    this.#unlock();
  }

  #unlock(): void {
    Atomics.store(this.#words, LOCK, 0);
    Atomics.notify(this.#words, LOCK);
  }

  #erase(): void {
    if (this.#words[IS_SHOWN] === 1) this.#write(ERASE);
    this.#words[IS_SHOWN] = 0;
  }

  #write(text: string): void {
    try {
      write(2, text);
    } catch {
      // The terminal has gone, which is for the program's own writes to find.
    }
  }
}
