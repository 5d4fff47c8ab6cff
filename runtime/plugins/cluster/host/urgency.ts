// What to do for a call that the main program is waiting for, while later calls hold every thread.
import { existsSync } from 'node:fs';
import { findPrograms } from '../../../effects/sandbox/processes.js';
import { PULSE_MS, type Board } from '../../../shared/board.js';
import { now } from '../../../shared/clock.js';

const LEAST_PATIENCE_MS = 1000;
const WATCH_MS = 20 * PULSE_MS;

export class Urgency {
  readonly #board: Board;
  readonly #mayYield: boolean;
  #since = now();
  #pulses: { at: number; counts: number[] };

  constructor(board: Board, mayYield: boolean) {
    this.#board = board;
    this.#mayYield = mayYield;
    this.#pulses = this.#feel();
  }

  /** Async calls that mostly wait overlap better on the main thread. One that waits for a program is at work here. */
  areAllIdle(): boolean {
    const before = this.#pulses;
    if (!this.#mayYield || now() - before.at < WATCH_MS) return false;
    const { at, counts } = (this.#pulses = this.#feel());
    const isIdle = (call: number, worker: number): boolean =>
      call >= 0 && counts[worker] - before.counts[worker] >= (at - before.at) / PULSE_MS / 4;
    const { staging } = this.#board.setup;
    return this.#calls().every(isIdle) && !(existsSync(staging) && findPrograms(staging).size > 0);
  }

  /**
   * A later call may never end, if the program is not going to make it. The youngest gives way once the wait has
   * been as long as the work that would be lost.
   */
  victim(): number | undefined {
    const { slots } = this.#board;
    const calls = this.#calls();
    if (calls.some((call) => call < 0 || slots.started(call) === 0)) return undefined;
    const youngest = calls.reduce((a, b) => (slots.started(b) > slots.started(a) ? b : a));
    if (now() - this.#since < Math.max(LEAST_PATIENCE_MS, this.#since - slots.started(youngest)))
      return undefined;
    this.#since = now();
    return youngest;
  }

  #calls(): number[] {
    return this.#ofEach('current').map((current) => current - 1);
  }

  #feel(): { at: number; counts: number[] } {
    return { at: now(), counts: this.#ofEach('pulse') };
  }

  #ofEach(word: 'current' | 'pulse'): number[] {
    return Array.from({ length: this.#board.setup.workers }, (_, worker) =>
      this.#board.workers[worker][word].get(),
    );
  }
}
