import type { Board } from '../../../shared/board.js';
import { now } from '../../../shared/clock.js';
import { CLAIMING } from '../../../shared/control.js';
import { CallState } from '../../../shared/slots.js';
import type { Ledger } from '../shared.js';

/** For a search on another worker, or for the main program to retire one more call. */
const PATIENCE_MS = 250;
const POLL_MS = 0.2;

const sleeper = new Int32Array(new SharedArrayBuffer(4));

function earlierCallsOnWorkers(board: Board, call: number): number[] {
  const current = Array.from({ length: board.setup.workers }, (_, w) => board.workers[w].current.get() - 1);
  return current.filter((other) => other >= 0 && other < call);
}

/** Equal calls take their records in program order, so that each gets the result that it had. */
export function awaitEarlierSearches(board: Board, ledger: Ledger, call: number): void {
  const isSearching = (other: number): boolean => ledger.stageOf(other) === 'searching';
  const end = now() + PATIENCE_MS;
  const isClaiming = (): boolean =>
    board.workers.some(({ current }, worker) => worker < board.setup.workers && current.get() === CLAIMING);
  while ((isClaiming() || earlierCallsOnWorkers(board, call).some(isSearching)) && now() < end)
    Atomics.wait(sleeper, 0, 0, POLL_MS);
}

/**
 * A call may miss its record only because its files are not there yet. That is worth waiting to find out
 * while the main program is catching up through replayed calls. Gives true once it has reached this one.
 */
export function awaitTurn(board: Board, ledger: Ledger, call: number): boolean {
  const isRunning = (other: number): boolean => ledger.stageOf(other) === 'running';
  for (let retired = -1, end = 0; ; Atomics.wait(sleeper, 0, 0, POLL_MS)) {
    const awaited = board.program.awaits.get();
    if (awaited === call) return true;
    if (board.program.retired.get() !== retired)
      [retired, end] = [board.program.retired.get(), now() + PATIENCE_MS];
    const needsWorker =
      awaited >= 0 && board.slots.state(awaited) === CallState.Ready && board.signals.idleWorkers.get() === 0;
    const isSquashed = retired > call || board.program.cancelled.get() >= board.scout.started.get();
    if (needsWorker || isSquashed || now() > end || earlierCallsOnWorkers(board, call).some(isRunning))
      return false;
  }
}
