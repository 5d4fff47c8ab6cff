import { clearInterval, setInterval } from 'node:timers';
import { setImmediate } from 'node:timers/promises';
import { threadId } from 'node:worker_threads';
import { joinCheckpoint, type Recorder } from '../plugins/checkpoint/join.js';
import { takeAbandonment } from '../effects/io/abandon.js';
import { whyUnguarded } from '../effects/io/allow-list/install.js';
import { hasUsedNetwork } from '../effects/io/allow-list/network.js';
import { takeWarning } from '../effects/io/capture.js';
import { hasSparedTimers } from '../effects/io/leftovers.js';
import { drainNativeWork, hasNativeWork, setThreadLock } from '../effects/io/native.js';
import { takeOutput } from '../effects/io/output.js';
import { needsWorker } from '../manifest.js';
import { PULSE_MS, Word, WorkerWord, type Board } from '../shared/board.js';
import { nativeLockOf } from '../shared/native-lock.js';
import { Field, Interest, Payload, CallState } from '../shared/slots.js';
import { learnFromFirstCalls } from '../shared/tiering.js';
import { WorkerApi } from './api.js';
import { AsyncCall } from './async-call.js';
import { Attempt } from './attempt.js';
import { runBatch } from './batch.js';
import { loadTasks } from './load.js';
import { awaitWarningInPlace } from './warnings.js';

const LONG_CALL_MS = 20;
const SHORT_CALL_MS = 4;
const CALLS_REMEMBERED = 64;
const YIELD_MS = 1;

/** A long-lived job that takes calls from the queues in shared memory. */
export class Worker {
  readonly #board: Board;
  readonly #number: number;
  #api!: WorkerApi;
  /** Made before the guards, so that it does not count as a task's own timer. */
  readonly #pulse: NodeJS.Timeout;
  /** Counts down through the short calls after a long one. */
  #seesLongCalls = 0;
  /** The latest call that was made again because it changed a package. */
  #repeated = -1;
  #loadFailure: string | undefined;
  #recorder: Recorder | undefined;

  constructor(board: Board, number: number) {
    this.#board = board;
    this.#number = number;
    board.setOf(number, WorkerWord.ThreadId, threadId);
    setThreadLock(nativeLockOf(board, number));
    this.#pulse = setInterval(() => {
      board.setOf(number, WorkerWord.Pulse, board.getOf(number, WorkerWord.Pulse) + 1);
      AsyncCall.pulse();
    }, PULSE_MS);
  }

  async run(api = new WorkerApi()): Promise<never> {
    this.#api = api;
    this.#recorder = await joinCheckpoint(this.#board, this.#api);
    this.#loadFailure = await loadTasks(this.#board.setup.manifest, api);
    if (!this.#board.setup.manifest.tasks.some(({ isAsync }) => isAsync)) clearInterval(this.#pulse);
    learnFromFirstCalls();
    for (let isSpent = false; ;) {
      const call = this.#claim();
      if (isSpent) await this.#awaitReplacement(call);
      if (this.#recorder?.replay(call)) {
        this.#finish(call, CallState.Returned);
        continue;
      }
      // The server may have closed a connection that was kept alive while this thread slept.
      if (hasUsedNetwork()) await this.#settle();
      const pending = this.#execute(call, 0);
      const state = pending instanceof Promise ? await pending : pending;
      if (state === CallState.Returned) this.#recorder?.record(call);
      this.#finish(call, state);
      // Whatever the task left behind runs now, and not during the next one.
      if (state === CallState.Abandoned) await this.#settle();
      if (takeWarning()) isSpent = !awaitWarningInPlace(this.#board, call);
    }
  }

  /** After a long call, those that waited for it should go before another long one. The scout needs a moment for that. */
  #finish(call: number, state: CallState): void {
    const board = this.#board;
    const { slots } = board;
    const blocks: Interest = slots.get(call, Field.Awaited);
    const tookMs = slots.tookMs(call);
    const yields = blocks === Interest.Blocks && tookMs > LONG_CALL_MS && !board.setup.cluster;
    this.#seesLongCalls = tookMs < SHORT_CALL_MS ? Math.max(0, this.#seesLongCalls - 1) : CALLS_REMEMBERED;
    const seen = board.get(Word.WorkerFutex);
    board.finish(this.#number, call, state, tookMs < SHORT_CALL_MS && state === CallState.Returned);
    if (yields && board.get(Word.UrgentHead) === board.get(Word.UrgentTail))
      board.sleep(Word.WorkerFutex, seen, YIELD_MS);
  }

  /** The call runs in place, and a new thread takes over. */
  #awaitReplacement(call: number): Promise<never> {
    this.#board.setOf(this.#number, WorkerWord.Cancelled, call + 1);
    this.#board.wake(Word.CoordinatorFutex);
    return new Promise(() => setInterval(() => {}, 1000));
  }

  async #settle(): Promise<void> {
    if (hasNativeWork()) await drainNativeWork();
    await setImmediate();
    takeOutput();
    takeAbandonment();
  }

  #claim(): number {
    const board = this.#board;
    if (board.setup.cluster) return this.#awaitHanded();
    while (board.isCrowded && !this.#mainIsStarved()) {
      board.sleep(Word.WorkerFutex, board.get(Word.WorkerFutex), 1);
    }
    for (let call = board.claim(this.#number, this.#seesLongCalls > 0); ;) {
      if (call >= 0) return call;
      const seen = board.get(Word.WorkerFutex);
      board.add(Word.IdleWorkers, 1);
      call = board.claim(this.#number);
      // The scout may be holding calls back.
      if (call < 0 && board.get(Word.ScoutAwaits) > 0) board.wake(Word.ScoutFutex);
      if (call < 0) board.tellScout();
      if (call < 0) board.sleep(Word.WorkerFutex, seen);
      board.add(Word.IdleWorkers, -1);
    }
  }

  #awaitHanded(): number {
    const board = this.#board;
    for (;;) {
      const seen = board.get(Word.HandedFutex);
      const call = board.takeHanded(this.#number);
      if (call >= 0) return call;
      board.sleep(Word.HandedFutex, seen);
    }
  }

  #mainIsStarved(): boolean {
    const awaited = this.#board.get(Word.MainAwaits);
    return awaited >= 0 && this.#board.slots.state(awaited) <= CallState.Ready;
  }

  #execute(call: number, tries: number): CallState | Promise<CallState> {
    const failure = this.#loadFailure ?? whyUnguarded();
    if (failure !== undefined) {
      this.#board.explain(call, failure);
      return CallState.Abandoned;
    }
    if (this.#board.slots.get(call, Field.Members) > 0) return runBatch(this.#board, this.#api, call);
    const attempt = new Attempt(this.#board, this.#api, call);
    if (attempt.task.isAsync) return this.#executeAsync(attempt, call, tries);
    let value: unknown;
    try {
      value = attempt.run();
    } catch (error) {
      return this.#retry(attempt, attempt.conclude(error, true), call, tries);
    }
    return this.#retry(attempt, attempt.conclude(value, false), call, tries);
  }

  async #executeAsync(attempt: Attempt, call: number, tries: number): Promise<CallState> {
    const { task } = attempt;
    const hasCluster = this.#board.setup.cluster !== undefined || this.#api.groundFor !== undefined;
    const insists = needsWorker(task) || (hasCluster && task.requires !== undefined);
    let state = await new AsyncCall(this.#board, attempt, call, insists).run();
    if (state !== CallState.Abandoned && hasSparedTimers()) state = await attempt.trySparedTimers(state);
    return this.#retry(attempt, state, call, tries);
  }

  #retry(attempt: Attempt, state: CallState, call: number, tries: number): CallState | Promise<CallState> {
    const isRetried = (state === CallState.Threw || attempt.hasFailed) && tries < (attempt.task.retries ?? 0);
    // If it has only filled a cache or a table, the main thread will have done so too by this call's turn.
    const isRepeated = attempt.hasChangedState && this.#repeated !== call && !this.#isOldest(call);
    if (!isRetried && !isRepeated) return state;
    if (isRepeated) this.#repeated = call;
    for (const payload of [Payload.FileRecord, Payload.Output]) this.#board.slots.discard(call, payload);
    return this.#execute(call, isRepeated ? tries : tries + 1);
  }

  #isOldest(call: number): boolean {
    const board = this.#board;
    return (
      this.#api.groundFor === undefined &&
      call <= Math.max(board.get(Word.Retired), board.get(Word.FirstCall))
    );
  }
}
