import { setImmediate } from 'node:timers/promises';
import { MessageChannel, type MessagePort } from 'node:worker_threads';
import { PULSE_MS, type Board } from '../shared/board.js';
import { now } from '../shared/clock.js';
import { hasPendingWork, hasTimers } from './event-loop.js';

/** How often calls that are still running are looked at. */
const POLL_MS = 20;
/** Shorter waits are noise, and leave calls in the order in which they were made. */
const SHORTEST_WAIT_MS = 2 * PULSE_MS;

/** An async call whose caller has gone on, and whose promise is still to be settled. */
export interface Suspended {
  readonly board: Board;
  /** How long it has waited for I/O or timers, once it has ended. */
  idleMs(): number | undefined;
  /** Absent if it has retired already. */
  readonly running?: {
    /** Comes in each turn of the event loop. Gives false if the call must be settled at once. */
    check(isAlone: boolean, hasTimers: boolean): boolean;
    /** The least that `idleMs` can come to. It is undefined if its worker cannot be watched. */
    idleSoFarMs(): number | undefined;
    /** Blocks for as long as its worker computes. */
    awaitPause(): void;
  };
  settle(): void;
}

/**
 * Settles suspended calls in the order of the sequential run. There, a call's computing holds up everything
 * else, and only its waits let others overtake it. So a call is due when its waits have passed, counted from the
 * call, even if it ran ahead. That time is skipped if the program has nothing else that could notice.
 */
export class SuspendedCalls {
  /** In the order of the calls, each with the time at which the event loop first turned after it. */
  readonly #starts = new Map<Suspended, number | undefined>();
  #skippedMs = 0;
  #isRunning = false;
  #immediates = 0;
  /** A wait on shared memory does not keep the process alive, and a timer would count as the program's. */
  #keepAlive: MessagePort | undefined;

  get isEmpty(): boolean {
    return this.#starts.size === 0;
  }

  get hasPendingWork(): boolean {
    return hasPendingWork(this.#immediates);
  }

  add(call: Suspended): void {
    this.#starts.set(call, undefined);
    if (this.#isRunning) call.board.futexes.async.wake();
    else void this.#run();
  }

  async #run(): Promise<void> {
    this.#isRunning = true;
    (this.#keepAlive ??= new MessageChannel().port1).ref();
    while (!this.isEmpty) {
      // Each call settles in a turn of its own, after the microtasks of the one before.
      this.#immediates = 1;
      await setImmediate();
      this.#immediates = 0;
      const { board } = this.#starts.keys().next().value!;
      const seen = board.futexes.async.get();
      const sleepMs = this.#step();
      if (sleepMs > 0) await board.futexes.async.sleepAsync(seen, sleepMs);
    }
    this.#keepAlive.unref();
    this.#isRunning = false;
  }

  /** Settles at most one call, and gives the time until there may be more to do. */
  #step(): number {
    const time = now() + this.#skippedMs;
    let hasWork = this.hasPendingWork;
    const timers = hasWork && hasTimers();
    const isAlone = !hasWork && this.#starts.size === 1;
    let next: { call: Suspended; due: number; hasEnded: boolean } | undefined;
    let mayEndAnyTime = false;
    for (const [call, known] of this.#starts) {
      const start = known ?? time;
      if (known === undefined) this.#starts.set(call, start);
      if (call.running?.check(isAlone, timers) === false) return this.#settle(call);
      const idleMs = call.idleMs();
      const waitMs = idleMs ?? call.running!.idleSoFarMs();
      if (waitMs === undefined) mayEndAnyTime = true;
      else {
        const due = start + (waitMs < SHORTEST_WAIT_MS ? 0 : waitMs);
        if (next === undefined || due < next.due) next = { call, due, hasEnded: idleMs !== undefined };
      }
    }
    if (next === undefined) return POLL_MS;
    hasWork ||= mayEndAnyTime;
    // No I/O is done before the immediates that the caller has set.
    if (hasWork && this.#starts.get(next.call) === time) return 0;
    if (hasWork && next.due > time) return Math.min(next.due - time, POLL_MS);
    if (!next.hasEnded) {
      next.call.running!.awaitPause();
      return 0;
    }
    this.#skippedMs += Math.max(0, next.due - time);
    return this.#settle(next.call);
  }

  #settle(call: Suspended): number {
    this.#starts.delete(call);
    call.settle();
    return 0;
  }
}
