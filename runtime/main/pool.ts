import { createRequire } from 'node:module';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import type { Worker } from 'node:worker_threads';
import type * as Retirement from '../effects/files/retire.js';
import { describeTerminal } from '../effects/io/output.js';
import { COORDINATOR, FILE_RETIREMENT, SCOUT } from '../locations.js';
import type { Manifest } from '../manifest.js';
import { Board, Role, type Setup } from '../shared/board.js';
import { now } from '../shared/clock.js';
import { closeToAddOns } from '../shared/native-lock.js';
import { Phase } from '../shared/sharing.js';
import { BREAKDOWN, Field, CallState } from '../shared/slots.js';
import { startThread } from '../shared/start.js';
import type { Reason } from '../shared/reasons.js';
import {
  START_PATIENCE_MS,
  RECALL_PATIENCE_MS,
  PARTING_PATIENCE_MS,
  LONE_CALL_PATIENCE_MS,
} from '../shared/policy/index.js';
import type { Plugin } from './events.js';
import { plugInFiles } from './plug-ins.js';

const ADD_ON_POLL_MS = 2;
const CALLS_PER_POOL = 1 << 30;

/** Where calls can run. */
export interface PoolOptions extends Pick<Setup, 'workers' | 'keepsOutcomes'> {
  /** The entry point of the thread that sends calls to other hosts, if there are any. */
  readonly dispatcher?: URL | undefined;
  /** Whether the main thread may run calls itself, in the place of one worker. */
  readonly shares?: boolean | undefined;
  readonly plugins: readonly Plugin[];
}

let retirement: typeof Retirement | undefined;

/** Most programs never need it, and the main thread cannot await. */
export function fileRetirement(): typeof Retirement {
  return (retirement ??= createRequire(FILE_RETIREMENT)(fileURLToPath(FILE_RETIREMENT)) as typeof Retirement);
}

export function usesFiles({ scoutUsesFiles, tasks }: Manifest): boolean {
  return scoutUsesFiles || tasks.some(({ seesContext }) => seesContext);
}

/** The main program's handle on the coordinator, the scout and the workers. */
export class Pool {
  readonly board: Board;
  /** The time that the main program has spent asleep. */
  sleptMs = 0;
  readonly #threads: Worker[] = [];
  readonly #onExit: () => void;
  #epochs = 0;
  #hasMetCall = false;

  /** `onExit` hears that the pool is closed, since the program's own exit handlers may still call tasks. */
  constructor(manifest: Manifest, options: PoolOptions, onExit: () => void) {
    const { workers, keepsOutcomes, dispatcher, shares, plugins } = options;
    this.#onExit = () => {
      this.#close();
      onExit();
    };
    const staging = join(tmpdir(), `superscalar-${process.pid}-${process.hrtime.bigint().toString(36)}`);
    const buffers = Board.createBuffers(workers, manifest.tasks.length);
    const setup: Setup = {
      manifest,
      workers,
      hasDispatcher: dispatcher !== undefined,
      plugInFiles: [...plugInFiles],
      keepsOutcomes,
      sharesSince: shares ? now() : undefined,
      terminal: describeTerminal(),
      staging,
      ...buffers,
    };
    for (const plugin of plugins) Object.assign(setup, plugin.share?.());
    this.board = new Board(setup, Role.Main);
    this.board.program.awaits.set(-1);
    if (shares) this.board.sharing.phase.set(Phase.Solo);
    this.board.hosts.capacity.set(Math.max(1, workers));
    try {
      for (const entry of [COORDINATOR, SCOUT, ...(dispatcher ? [dispatcher] : [])]) {
        const thread = startThread(entry, { workerData: setup });
        // A coordinator that dies says so on the board, and a scout that dies looks like one that has stalled.
        thread.on('error', () => {}).unref();
        this.#threads.push(thread);
      }
    } catch (error) {
      for (const thread of this.#threads) void thread.terminate();
      throw error;
    }
    process.on('exit', this.#onExit);
  }

  get coordinator(): Worker | undefined {
    return this.failure === undefined && this.board.program.exiting.get() === 0
      ? this.#threads[0]
      : undefined;
  }

  get hasRunAhead(): boolean {
    return this.#epochs > 0;
  }

  /** Set once no call will run here any more. */
  get failure(): Reason | undefined {
    return this.board.signals.broken.get() === 1 ? this.board.reasonOf(BREAKDOWN) : undefined;
  }

  /** Whether the program has met plug-ins since the code was packed for other hosts. */
  get lacksPlugIns(): boolean {
    const { hasDispatcher, plugInFiles: sent } = this.board.setup;
    return hasDispatcher === true && plugInFiles.size > sent!.length;
  }

  /** Whether the scout is back from its last epoch and can take another. */
  isFit(): boolean {
    // The program may have ended its first epoch while the scout was still loading.
    this.waitUntil(() => this.board.scout.started.get() === this.#epochs, START_PATIENCE_MS);
    const back = this.waitUntil(() => this.board.scout.closed.get() === this.#epochs, RECALL_PATIENCE_MS);
    return back && !this.lacksPlugIns && this.board.scout.issued.get() < CALLS_PER_POOL;
  }

  /** Gives the epoch's number once the scout has taken the handover slot, or 0 if it never does. */
  startEpoch(): number {
    const id = ++this.#epochs;
    this.board.program.requested.set(id);
    this.board.futexes.scout.wake();
    // The main thread has calls of its own to run while the scout starts.
    if (id === 1 && this.board.setup.sharesSince !== undefined) return id;
    return this.waitUntil(() => this.board.scout.started.get() === id, START_PATIENCE_MS) ? id : 0;
  }

  /** Withdraws a call of `task` that is all that the first epoch holds, since it need not wait for workers to start. */
  withdrawLoneCall(task: number): void {
    const isFirstCall = !this.#hasMetCall && this.#epochs === 1;
    this.#hasMetCall = true;
    if (isFirstCall && !this.board.setup.hasDispatcher) this.#withdrawIfLone(task);
  }

  #withdrawIfLone(task: number): void {
    const { board } = this;
    const { slots } = board;
    const hasSecondCall = (): boolean => board.scout.issued.get() > 1;
    const isOver = (): boolean => board.scout.ended.get() === 1;
    this.waitUntil(() => isOver() || hasSecondCall(), LONE_CALL_PATIENCE_MS, 1);
    const isLone = isOver() && board.scout.issued.get() === 1;
    if (isLone && slots.get(0, Field.Task) === task && slots.get(0, Field.AfterGap) === 0) slots.withdraw(0);
  }

  /** Sleeps until `done`, waking when the scout has news or `call` changes state. */
  waitUntil(done: () => boolean, timeoutMs: number, call = -1): boolean {
    if (done()) return true;
    const { board } = this;
    const start = now();
    board.program.awaits.set(call);
    let met = false;
    for (let left = timeoutMs; left > 0 && !met; left = start + timeoutMs - now()) {
      const seen = board.futexes.main.get();
      if (!done()) board.sleep(board.futexes.main, seen, left);
      met = done();
    }
    board.program.awaits.set(-1);
    this.sleptMs += now() - start;
    return met;
  }

  /** The calls that are on workers now. */
  running(): number[] {
    const { board } = this;
    if (board.setup.hasDispatcher) {
      const first = Math.max(board.program.retired.get(), board.scout.firstCall.get());
      const calls = Array.from({ length: board.scout.issued.get() - first }, (_, index) => first + index);
      return calls.filter((call) =>
        [CallState.Running, CallState.Suspended].includes(board.slots.state(call)),
      );
    }
    const current = Array.from({ length: board.setup.workers }, (_, w) => board.workers[w].current.get());
    return current.filter((call) => call > 0).map((call) => call - 1);
  }

  destroy(): void {
    process.off('exit', this.#onExit);
    this.#close();
  }

  /** Node would end the threads one after another. */
  #close(): void {
    const hasFiles = this.#stopCalls();
    for (let worker = 0; worker < this.board.setup.workers; worker++)
      while (!this.waitUntil(() => closeToAddOns(this.board, worker), ADD_ON_POLL_MS) && !this.failure);
    this.waitUntil(() => this.board.signals.probing.get() === 0, PARTING_PATIENCE_MS);
    for (const thread of this.#threads) void thread.terminate();
    this.board.futexes.workers.wake();
    if (hasFiles) fileRetirement().removeFolder(this.board.setup.staging);
  }

  /** Says whether they may have staged files. */
  #stopCalls(): boolean {
    const { board } = this;
    board.program.cancelled.set(this.#epochs);
    board.program.exiting.set(1);
    const { manifest, hasDispatcher } = board.setup;
    if (hasDispatcher) {
      board.futexes.workers.wake();
      this.waitUntil(() => board.hosts.parted.get() === 1 || this.failure !== undefined, PARTING_PATIENCE_MS);
    }
    if (!hasDispatcher && !usesFiles(manifest)) return false;
    for (const call of this.running()) fileRetirement().stopPrograms(board.folderOf(call));
    return true;
  }
}
