import { once } from 'node:events';
import { createRequire } from 'node:module';
import type * as piscina from 'piscina';
import type { Board } from '../shared/board.js';
import { closeToAddOns, resetNativeLock } from '../shared/native-lock.js';
import { stackSizeMb } from '../shared/start.js';
import { because } from '../shared/reasons.js';
import { Phase } from '../shared/sharing.js';
import { Payload, type Conditions } from '../shared/slots.js';
import { MOST_LARGE_BYTES } from '../shared/probe.js';
import { needsAllWorkers } from './joining.js';

const ADD_ON_POLL_MS = 10;
/** A worker that keeps dying before it has a call never will have one, and the program would wait for ever. */
const MOST_IDLE_DEATHS = 3;
const TOO_LARGE = `holds over ${MOST_LARGE_BYTES >> 20} MB in long arrays, and so waits for its turn`;

export function loadPiscina(): typeof piscina {
  return createRequire(import.meta.url)('piscina') as typeof piscina;
}

/** Owns the piscina pool. Each worker is one long-lived job, which drains the queues in shared memory. */
export class Keeper {
  readonly #board: Board;
  readonly #pool: piscina.Piscina;
  readonly #stopPrograms: (folder: string) => unknown;
  readonly #stoppers = new Map<number, AbortController>();
  /** Until a thread has really ended, it may still write to its call's blocks. */
  readonly #stopping = new Map<number, Promise<unknown>>();
  /** By worker: the call that is to be stopped for its size. */
  readonly #large = new Map<number, number>();
  #started = 0;
  #nextTry: NodeJS.Timeout | undefined;

  /** `job` is the file that the threads run. */
  constructor(board: Board, job: URL, stopPrograms: (folder: string) => unknown) {
    const { workers } = board.setup;
    const { Piscina } = loadPiscina();
    this.#board = board;
    this.#stopPrograms = stopPrograms;
    this.#pool = new Piscina({
      filename: job.href,
      minThreads: this.#wanted,
      maxThreads: workers,
      idleTimeout: Infinity,
      atomics: 'disabled',
      recordTiming: false,
      // A worker has the flags and the stack of the thread that starts it.
      resourceLimits: { stackSizeMb: stackSizeMb() },
    });
    // A thread that dies is reported through its job.
    this.#pool.on('error', () => {});
    this.startWanted();
  }

  /** The main thread may be working in the place of the last. */
  get #wanted(): number {
    const { setup, sharing } = this.#board;
    const phase = sharing.phase.get();
    // With packages, the first workers only find out whether joining pays.
    const isSure = phase === Phase.Solo && !setup.manifest.tasks.some(({ packages }) => packages);
    return setup.workers - (phase === Phase.Delegated || (isSure && needsAllWorkers(this.#board)) ? 0 : 1);
  }

  startWanted(): void {
    for (; this.#started < this.#wanted; this.#started++) void this.#keepRunning(this.#started);
  }

  stopLarge(worker: number): void {
    this.#large.set(worker, this.#board.workers[worker].current.get() - 1);
    this.stopCancelled();
  }

  #isLarge(worker: number): boolean {
    return this.#large.get(worker) === this.#board.workers[worker].current.get() - 1;
  }

  stopCancelled(): void {
    const board = this.#board;
    for (const [worker, stopper] of this.#stoppers) {
      if (!(board.isStopping(worker) || this.#isLarge(worker)) || stopper.signal.aborted) continue;
      if (!closeToAddOns(board, worker)) {
        clearTimeout(this.#nextTry);
        this.#nextTry = setTimeout(() => this.stopCancelled(), ADD_ON_POLL_MS);
        continue;
      }
      const thread = this.#pool.threads.find(
        ({ threadId }) => threadId === board.workers[worker].threadId.get(),
      );
      if (thread)
        this.#stopping.set(
          worker,
          once(thread, 'exit').catch(() => {}),
        );
      stopper.abort();
    }
  }

  async #keepRunning(worker: number): Promise<void> {
    const board = this.#board;
    const currentCall = (): number => board.workers[worker].current.get() - 1;
    for (let idleDeaths = 0; board.program.exiting.get() === 0;) {
      const stopper = new AbortController();
      this.#stoppers.set(worker, stopper);
      // It stays 0 if the thread cannot even start.
      board.workers[worker].threadId.set(0);
      const failure = await this.#pool
        .run({ setup: board.setup, thread: worker }, { signal: stopper.signal })
        .catch((error: Error) => error);
      if (currentCall() >= 0) await this.#stopPrograms(board.folderOf(currentCall()));
      await this.#stopping.get(worker);
      resetNativeLock(board, worker);
      const lost = !stopper.signal.aborted;
      const isLarge = !lost && this.#isLarge(worker);
      const stopped = isLarge
        ? because('tooMuchHeld', TOO_LARGE)
        : because(board.program.inVain.get() === currentCall() + 1 ? 'unforeseen' : 'stopped');
      const reason = lost ? because('lostWorker', ` (${(failure as Error).message})`) : stopped;
      if (isLarge)
        board.slots.putData(currentCall(), Payload.Conditions, { needsTurn: true } satisfies Conditions);
      this.#large.delete(worker);
      if (board.recover(worker, reason)) idleDeaths = 0;
      else if (lost && (board.workers[worker].threadId.get() === 0 || ++idleDeaths >= MOST_IDLE_DEATHS))
        throw failure;
    }
  }
}
