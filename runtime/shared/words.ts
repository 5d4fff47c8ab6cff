/** A cache line for each word, so that threads do not contend for their neighbours. */
const LINE = 16;

/** An int32 in shared memory. */
export class SharedWord {
  protected readonly words: Int32Array;
  protected readonly at: number;

  constructor(words: Int32Array, at: number) {
    this.words = words;
    this.at = at;
  }

  get(): number {
    return Atomics.load(this.words, this.at);
  }

  set(value: number): void {
    Atomics.store(this.words, this.at, value);
  }

  add(amount: number): void {
    Atomics.add(this.words, this.at, amount);
  }

  /** Stores `to` if it finds `from`, and gives what it found. */
  exchange(from: number, to: number): number {
    return Atomics.compareExchange(this.words, this.at, from, to);
  }

  /** As `get`, but it may lag: for a word that a hot loop polls. */
  load(): number {
    return this.words[this.at];
  }

  /** As `set`, but others may see it late: for a word that a hot loop writes. */
  store(value: number): void {
    this.words[this.at] = value;
  }
}

/** A word that threads sleep on. It counts the wake-ups. */
export class Futex extends SharedWord {
  wake(): void {
    this.add(1);
    Atomics.notify(this.words, this.at, 1);
  }

  /** `seen` must have been read before the look that found nothing to do, or a wake-up could be missed. */
  sleep(seen: number, timeoutMs: number): void {
    Atomics.wait(this.words, this.at, seen, timeoutMs);
  }

  async sleepAsync(seen: number, timeoutMs = Infinity): Promise<void> {
    await Atomics.waitAsync(this.words, this.at, seen, timeoutMs).value;
  }
}

/** Hands out the words of a buffer. Every thread asks in the same order, and so gets the same ones. */
export class WordAllocator {
  readonly #words: Int32Array;
  #used = 0;

  /** Without a buffer it only measures. */
  constructor(buffer?: SharedArrayBuffer) {
    this.#words = buffer ? new Int32Array(buffer) : new Int32Array();
  }

  get usedBytes(): number {
    return 4 * this.#used;
  }

  word(): SharedWord {
    return new SharedWord(this.#words, this.#take(LINE));
  }

  futex(): Futex {
    return new Futex(this.#words, this.#take(LINE));
  }

  array(length: number): Int32Array {
    const at = this.#take(LINE * Math.ceil(length / LINE));
    return this.#words.subarray(at, at + length);
  }

  #take(count: number): number {
    return (this.#used += count) - count;
  }
}
