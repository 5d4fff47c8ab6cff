import { MAIN, type TracedRun } from '../run.js';

/** The index of the last of the ascending `values` that is at most `value`, or -1. */
export function lastAtMost(values: ArrayLike<number>, value: number): number {
  let low = 0;
  for (let high = values.length; low < high;) {
    const middle = (low + high) >> 1;
    if (values[middle] <= value) low = middle + 1;
    else high = middle;
  }
  return low - 1;
}

/** The time that idle workers cost: a millisecond in which half of them are idle loses half a millisecond. */
export class Idleness {
  /** The moments at which a worker starts or ends a call. For each: what was lost before, and the rate after. */
  readonly #times = [0];
  readonly #lost = [0];
  readonly #rates: number[];

  /** With `mainWorks`, the main thread counts as one busy worker. */
  constructor({ header, calls }: TracedRun, mainWorks: boolean) {
    const executions = calls
      .flatMap(({ ran, discarded = [] }) => (ran ? [ran, ...discarded] : discarded))
      .filter(({ worker }) => worker !== MAIN);
    const starts = Float64Array.from(executions, ({ start }) => start).sort();
    const ends = Float64Array.from(executions, ({ end }) => end).sort();
    const workers = Math.max(1, header.workers);
    const rateAt = (busy: number): number => Math.max(0, workers - busy - Number(mainWorks)) / workers;
    this.#rates = [rateAt(0)];
    for (let [started, ended] = [0, 0]; ended < ends.length;) {
      const time = starts[started] <= ends[ended] ? starts[started++] : ends[ended++];
      this.#lost.push(this.#lostBy(time, this.#times.length - 1));
      this.#times.push(time);
      this.#rates.push(rateAt(started - ended));
    }
  }

  lostBetween(start: number, end: number): number {
    return end > start ? this.#lostBy(end) - this.#lostBy(start) : 0;
  }

  /** The moment by which half of that was lost. Some worker is idle then. */
  middleOf(start: number, end: number): number {
    const half = (this.#lostBy(start) + this.#lostBy(end)) / 2;
    const index = lastAtMost(this.#lost, half);
    return this.#times[index] + (half - this.#lost[index]) / (this.#rates[index] || 1);
  }

  #lostBy(time: number, index = lastAtMost(this.#times, time)): number {
    return this.#lost[index] + (time - this.#times[index]) * this.#rates[index];
  }
}
