import { once } from 'node:events';
import { createRequire } from 'node:module';
import type * as piscina from 'piscina';
import { Board, Word, WorkerWord } from '../shared/board.js';
import { closeToAddOns, resetNativeLock } from '../shared/native-lock.js';
import { CallState } from '../shared/slots.js';
import { stackSizeMb } from '../shared/start.js';
import { because } from '../shared/reasons.js';

const ADD_ON_POLL_MS = 10;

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
  #nextTry: NodeJS.Timeout | undefined;

  /** `job` is the file that the threads run. */
  constructor(board: Board, job: URL, stopPrograms: (folder: string) => unknown) {
    const { workers } = board.setup;
    const { Piscina } = loadPiscina();
    this.#board = board;
    this.#stopPrograms = stopPrograms;
    this.#pool = new Piscina({
      filename: job.href,
      minThreads: workers,
      maxThreads: workers,
      idleTimeout: Infinity,
      atomics: 'disabled',
      recordTiming: false,
      // A worker has the flags and the stack of the thread that starts it.
      resourceLimits: { stackSizeMb: stackSizeMb() },
    });
    // A thread that dies is reported through its job.
    this.#pool.on('error', () => {});
    for (let worker = 0; worker < workers; worker++) void this.#keepRunning(worker);
  }

  stopCancelled(): void {
    const board = this.#board;
    for (const [worker, stopper] of this.#stoppers) {
      const cancelled = board.getOf(worker, WorkerWord.Cancelled);
      if (cancelled === 0 || cancelled !== board.getOf(worker, WorkerWord.Current) || stopper.signal.aborted)
        continue;
      if (!closeToAddOns(board, worker)) {
        clearTimeout(this.#nextTry);
        this.#nextTry = setTimeout(() => this.stopCancelled(), ADD_ON_POLL_MS);
        continue;
      }
      const thread = this.#pool.threads.find(
        ({ threadId }) => threadId === board.getOf(worker, WorkerWord.ThreadId),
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
    const currentCall = (): number => board.getOf(worker, WorkerWord.Current) - 1;
    while (board.get(Word.Exiting) === 0) {
      const stopper = new AbortController();
      this.#stoppers.set(worker, stopper);
      // It stays 0 if the thread cannot even start.
      board.setOf(worker, WorkerWord.ThreadId, 0);
      const failure = await this.#pool
        .run({ setup: board.setup, thread: worker }, { signal: stopper.signal })
        .catch((error: Error) => error);
      if (currentCall() >= 0) await this.#stopPrograms(board.folderOf(currentCall()));
      await this.#stopping.get(worker);
      board.arena.releaseLockOf(Board.lockOwner(worker));
      resetNativeLock(board, worker);
      const lost = !stopper.signal.aborted;
      const call = currentCall();
      board.setOf(worker, WorkerWord.Current, 0);
      // It may have died while it looked at a squashed call, which it did not get.
      const state = call >= 0 ? board.slots.state(call) : undefined;
      if (state === CallState.Running || state === CallState.Suspended) {
        board.explain(
          call,
          lost ? because('lostWorker', ` (${(failure as Error).message})`) : because('stopped'),
        );
        board.finish(worker, call, CallState.Abandoned);
      } else if (lost && board.getOf(worker, WorkerWord.ThreadId) === 0) throw failure;
    }
  }
}
