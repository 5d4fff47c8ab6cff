// How many rounds of a counting loop make one call.

/** A call should take this long, and this many times what the main program pays for it. */
const STRIDE_MS = 2;
const STRIDE_COST_FACTOR = 8;
const LONGEST_STRIDE_MS = 50;
/** Each new length costs an epoch, so it takes a few calls that agree, and goes far. */
const CALLS_PER_TRIAL = 4;
const MOST_STRIDE_GROWTH = 64;
const LONGEST_STRIDE = 1 << 20;
/** A longer call would leave workers idle at the loop's end. */
const OVERLONG_STRIDE_MS = 200;
export const STRIDES_PER_WORKER = 6;

/** Follows the calls of one loop. */
export class StrideChoice {
  length = 1;
  #calls = 0;
  #roundMs = 0;
  #busyMs = Infinity;

  /** A call of so many rounds has retired, and has cost the program `busyMs`. Gives whether the length is new. */
  record(rounds: number, workMs: number, busyMs: number): boolean {
    this.#roundMs = Math.max(this.#roundMs, workMs / rounds);
    this.#busyMs = Math.min(this.#busyMs, busyMs);
    const isOverlong = rounds > 1 && workMs > OVERLONG_STRIDE_MS;
    if (++this.#calls < CALLS_PER_TRIAL && !isOverlong) return false;
    const wantedMs = Math.min(Math.max(STRIDE_MS, STRIDE_COST_FACTOR * this.#busyMs), LONGEST_STRIDE_MS);
    const wanted = Math.min(Math.ceil(wantedMs / this.#roundMs), MOST_STRIDE_GROWTH * rounds, LONGEST_STRIDE);
    [this.#calls, this.#roundMs, this.#busyMs] = [0, 0, Infinity];
    if (isOverlong ? wanted >= this.length : wanted <= 2 * this.length) return false;
    this.length = wanted;
    return true;
  }
}
