// Node aborts the process if a thread is ended while an add-on or the inspector works on it.
import type { ThreadLock } from '../effects/io/native.js';
import type { Board } from './board.js';

const enum Native {
  Idle,
  Busy,
  /** No add-on may start, since the thread is about to be ended. */
  Closed,
}

/** The worker's side. */
export function nativeLockOf(board: Board, worker: number): ThreadLock {
  return {
    acquire(isBrief) {
      if ((board.isStopping(worker) && !isBrief) || board.program.exiting.get() === 1) return false;
      const found: Native = board.workers[worker].native.exchange(Native.Idle, Native.Busy);
      return found !== Native.Closed;
    },
    release: () => board.workers[worker].native.exchange(Native.Busy, Native.Idle),
  };
}

/** Gives true if the worker's thread may now be ended. */
export function closeToAddOns(board: Board, worker: number): boolean {
  const found: Native = board.workers[worker].native.exchange(Native.Idle, Native.Closed);
  return found !== Native.Busy;
}

/** For a worker whose thread has ended. */
export function resetNativeLock(board: Board, worker: number): void {
  board.workers[worker].native.set(Native.Idle);
}
