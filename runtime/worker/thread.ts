import { clearInterval, setInterval } from 'node:timers';
import { threadId } from 'node:worker_threads';
import { takeWarning } from '../effects/io/capture.js';
import { setThreadLock } from '../effects/io/native.js';
import { PULSE_MS, type Board } from '../shared/board.js';
import { now } from '../shared/clock.js';
import { nativeLockOf } from '../shared/native-lock.js';
import { CallState, Field, Interest } from '../shared/slots.js';
import { LONG_CALL_MS, SHORT_CALL_MS, CALLS_REMEMBERED, YIELD_MS } from '../shared/policy/index.js';
import { callsToLeave, firstLeadMs, nextLeadMs } from '../shared/policy/joining.js';
import { Phase } from '../shared/sharing.js';
import { AsyncCall } from './async-call.js';
import { drainEventLoop, type Executor } from './executor.js';
import { freeLargeResult } from './large-outcomes.js';
import { awaitWarningInPlace } from './warnings.js';

/** A long-lived job that takes calls from the queues in shared memory. */
export class Worker {
  readonly #board: Board;
  readonly #number: number;
  /** Made before the guards, so that it does not count as a task's own timer. */
  readonly #pulse: NodeJS.Timeout;
  /** Counts down through the short calls after a long one. */
  #seesLongCalls = 0;
  /** How far ahead it keeps of a main thread that runs calls too. */
  #leadMs = 0;

  constructor(board: Board, number: number) {
    this.#board = board;
    this.#number = number;
    board.workers[number].threadId.set(threadId);
    setThreadLock(nativeLockOf(board, number));
    this.#pulse = setInterval(() => {
      board.workers[number].pulse.set(board.workers[number].pulse.get() + 1);
      AsyncCall.pulse();
    }, PULSE_MS);
  }

  async run(executor: Executor): Promise<never> {
    const start = now();
    await executor.load();
    const loadMs = Math.ceil(now() - start);
    this.#board.workers[this.#number].loadMs.set(loadMs);
    this.#leadMs = firstLeadMs(loadMs);
    this.#awaitJoining();
    if (!this.#board.setup.manifest.tasks.some(({ isAsync }) => isAsync)) clearInterval(this.#pulse);
    for (let isSpent = false; ;) {
      const call = this.#claim();
      if (isSpent) await this.#awaitReplacement(call);
      const claimed = now();
      const pending = executor.execute(call);
      const state = pending instanceof Promise ? await pending : pending;
      this.#finish(call, state);
      this.#leadMs = nextLeadMs(this.#leadMs, now() - claimed);
      freeLargeResult();
      if (state === CallState.Abandoned) await drainEventLoop();
      if (takeWarning()) isSpent = !awaitWarningInPlace(this.#board, call);
    }
  }

  #awaitJoining(): void {
    const board = this.#board;
    const { futexes, sharing } = board;
    if (sharing.phase.get() !== Phase.Solo) return;
    for (let seen; (seen = futexes.workers.get()), sharing.phase.get() === Phase.Solo;)
      board.sleep(futexes.workers, seen);
    // Each wakes the next.
    futexes.workers.wake();
  }

  /** After a long call, those that waited for it should go before another long one. The scout needs a moment for that. */
  #finish(call: number, state: CallState): void {
    const board = this.#board;
    const { slots } = board;
    const interest: Interest = slots.get(call, Field.Awaited);
    const tookMs = slots.tookMs(call);
    const yields = interest === Interest.Blocks && tookMs > LONG_CALL_MS && !board.setup.hasDispatcher;
    this.#seesLongCalls = tookMs < SHORT_CALL_MS ? Math.max(0, this.#seesLongCalls - 1) : CALLS_REMEMBERED;
    const seen = board.futexes.workers.get();
    board.finish(this.#number, call, state, tookMs < SHORT_CALL_MS && state === CallState.Returned);
    if (yields && board.urgent.length === 0) board.sleep(board.futexes.workers, seen, YIELD_MS);
  }

  /** The call runs in place, and a new thread takes over. */
  #awaitReplacement(call: number): Promise<never> {
    this.#board.cancel(call);
    return new Promise(() => setInterval(() => {}, 1000));
  }

  #claim(): number {
    const board = this.#board;
    if (board.setup.hasDispatcher) return this.#awaitHanded();
    while (board.isCrowded && !this.#mainIsStarved()) {
      board.sleep(board.futexes.workers, board.futexes.workers.get(), 1);
    }
    const { phase, roundMs } = board.sharing;
    const leaves = phase.load() === Phase.Shared ? callsToLeave(this.#leadMs, roundMs) : 0;
    for (let call = board.claim(this.#number, this.#seesLongCalls > 0, leaves); ;) {
      if (call >= 0) return call;
      const seen = board.futexes.workers.get();
      board.signals.idleWorkers.add(1);
      call = board.claim(this.#number, false, leaves);
      // The scout may be holding calls back.
      if (call < 0 && board.scout.awaits.get() > 0) board.futexes.scout.wake();
      if (call < 0) board.tellScout();
      if (call < 0) board.sleep(board.futexes.workers, seen);
      board.signals.idleWorkers.add(-1);
    }
  }

  #awaitHanded(): number {
    const board = this.#board;
    for (;;) {
      const seen = board.futexes.handed.get();
      const call = board.takeHanded(this.#number);
      if (call >= 0) return call;
      board.sleep(board.futexes.handed, seen);
    }
  }

  #mainIsStarved(): boolean {
    const awaited = this.#board.program.awaits.get();
    return awaited >= 0 && this.#board.slots.state(awaited) <= CallState.Ready;
  }
}
