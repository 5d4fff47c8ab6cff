// A sandbox costs as much as a dozen starts of a small program. Calls that do little else are quicker in place.
import { availableParallelism } from 'node:os';

const TOLERATED_LOSSES = 2;
const MOST_DECLINED = 32;

export class Overhead {
  /** The least that a sandbox has been found to cost. */
  #fixedMs = Infinity;
  #runs = 0;
  readonly #tasks = new Map<number, { losses: number; toDecline: number }>();

  constructor(private readonly cores = availableParallelism) {}

  noteTrial(tookMs: number): void {
    this.#fixedMs = Math.min(this.#fixedMs, tookMs);
  }

  /** The tracer costs about as much as the rest of the sandbox. */
  noteRun(tookMs: number, tracedMs: number): void {
    this.noteTrial(Math.min(tookMs, 2 * Math.max(1, tookMs - tracedMs)));
    this.#runs++;
  }

  /** Ends a call. The longer its task has been losing, the more of the next calls are declined. */
  judge(task: number | undefined, tookMs: number): void {
    if (this.#runs === 0) return;
    const overheadMs = this.#runs * this.#fixedMs;
    this.#runs = 0;
    if (task === undefined) return;
    if (tookMs / Math.max(2, this.cores()) < tookMs - overheadMs) return void this.#tasks.delete(task);
    const losses = (this.#tasks.get(task)?.losses ?? 0) + 1;
    const toDecline = losses < TOLERATED_LOSSES ? 0 : Math.min(2 ** losses, MOST_DECLINED);
    this.#tasks.set(task, { losses, toDecline });
  }

  declines(task: number | undefined): boolean {
    const state = task === undefined ? undefined : this.#tasks.get(task);
    return state !== undefined && state.toDecline-- > 0;
  }
}

export const overhead = new Overhead();
