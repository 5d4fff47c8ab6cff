import { now } from '../shared/clock.js';
import { CallState } from '../shared/slots.js';
import {
  SCOUT_PATIENCE_MS,
  LEAD_PATIENCE_MS,
  FILLING_PATIENCE_MS,
  WAKING_PATIENCE_MS,
} from '../shared/policy/index.js';
import type { Pool } from './pool.js';

/** How long the main program waits for the scout in one epoch, and what that has cost it. */
export abstract class ScoutWait {
  /** What it took to send the program's state. The scout must pass much of that on. */
  readonly handOverMs: number;
  #lastMet = now();
  #starvedMs = 0;
  /** The scout has taken so long that the main program no longer waits for it. */
  hasStalled = false;
  /** The same, for the reason that the scout is in a loop which the main program has run faster. */
  isOutrun = false;
  /** A call whose inputs have not come in time. Each further wait would be three times as long. */
  #givenUp = -1;
  /** The pool's time asleep, as it was at the last release. */
  #sleptMs: number;
  #loopTicks: number;
  readonly #loopPatience: () => number;
  readonly #pool: Pool;

  /** `loopPatience` gives the time for which it is worth waiting while the scout is in a long loop. */
  constructor(pool: Pool, handOverMs: number, loopPatience: () => number) {
    this.#pool = pool;
    this.handOverMs = handOverMs;
    this.#loopPatience = loopPatience;
    this.#loopTicks = pool.board.scout.loopTicks.get();
    this.#sleptMs = pool.sleptMs;
  }

  /** Whether the scout has issued all that the main program can find. */
  protected abstract hasEnded(): boolean;

  /** Lets the members that the scout has gathered for `call` so far run in place. Gives false if there are none. */
  protected abstract overtake(call: number): boolean;

  /** The time, since this was last asked, for which the main program waited while the scout ran long loops. */
  takeStarvedMs(): number {
    const ms = this.#starvedMs;
    this.#starvedMs = 0;
    return ms;
  }

  /** The time for which the main program has slept since it last released a call, whatever it waited for. */
  takeSleptMs(): number {
    this.#starvedMs = 0;
    return this.#pool.sleptMs - this.#sleptMs;
  }

  protected noteMet(time: number): void {
    this.#lastMet = time;
    this.#sleptMs = this.#pool.sleptMs;
    this.#loopTicks = this.#pool.board.scout.loopTicks.load();
  }

  protected scoutIsIdle(): boolean {
    const { board } = this.#pool;
    return this.hasEnded() || board.scout.awaits.get() > board.program.retired.get();
  }

  #patience(): number {
    return SCOUT_PATIENCE_MS + 2 * (this.handOverMs + now() - this.#lastMet);
  }

  protected isLooping(): boolean {
    return this.#pool.board.scout.loopTicks.get() !== this.#loopTicks;
  }

  protected awaitIssue(call: number, untilLoop = false): boolean {
    const pool = this.#pool;
    const { board } = pool;
    const issued = (): boolean => board.scout.issued.get() > call;
    const isOver = (): boolean => issued() || this.hasEnded();
    const hasNews = (): boolean => isOver() || this.isLooping();
    if ((untilLoop ? hasNews() : isOver()) || this.hasStalled) return issued();
    const start = now();
    board.program.starves.set(call + 1);
    board.futexes.scout.wake();
    if (!pool.waitUntil(hasNews, FILLING_PATIENCE_MS, call) && this.overtake(call)) {
      board.program.starves.set(0);
      return false;
    }
    // An idle scout goes on now, unless its window is full of calls that the main program holds.
    const isStuck = !pool.waitUntil(hasNews, WAKING_PATIENCE_MS, call) && this.scoutIsIdle();
    const patience = this.#patience();
    if (!isStuck) this.hasStalled = !pool.waitUntil(hasNews, patience, call);
    if (!untilLoop && !isOver() && this.isLooping()) {
      // After work of its own that was far longer than a call, the main program has little to gain by waiting.
      const worthMs = this.#loopPatience();
      const left = Math.min(start + worthMs, this.#lastMet + 4 * worthMs) + this.handOverMs - now();
      this.hasStalled = !pool.waitUntil(isOver, Math.min(left, patience), call);
      this.isOutrun = this.hasStalled && left < patience;
    }
    if (this.hasStalled || this.isLooping()) this.#starvedMs += now() - start;
    board.program.starves.set(0);
    return issued();
  }

  protected awaitInputs(call: number, holdsCalls: boolean): boolean {
    const { board } = this.#pool;
    board.tellScout();
    // It may be waiting for a call that was passed over or is held, and so not for the scout.
    const known = (): boolean => board.slots.state(call) !== CallState.Waiting;
    if (holdsCalls) return this.#pool.waitUntil(known, LEAD_PATIENCE_MS, call);
    if (call !== this.#givenUp && !this.#pool.waitUntil(known, this.#patience(), call)) this.#givenUp = call;
    return known();
  }
}
