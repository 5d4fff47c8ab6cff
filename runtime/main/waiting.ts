import { PULSE_MS, type Board } from '../shared/board.js';
import { now } from '../shared/clock.js';
import { WriteBack, CallState } from '../shared/slots.js';
import { LEAST_OVERDUE_MS, NAP_MS, OUTPUT_POLL_MS, OVERDUE_FACTOR } from '../shared/policy/index.js';
import type { LiveOutput } from './live.js';
import type { Pool } from './pool.js';

const WATCH_MS = 10 * PULSE_MS;
const ANSWER_PATIENCE_MS = 500;

/** Whether the call has got at least as far as `state`, and all that it has made is here. */
export function hasReached({ slots }: Board, call: number, state: CallState): boolean {
  return slots.state(call) >= state && slots.writeBack(call) !== WriteBack.Pending;
}

/** The milliseconds for which the call may still run. */
export function timeLeft(board: Board, call: number, timeoutMs: number | undefined): number {
  if (timeoutMs === undefined || board.slots.state(call) > CallState.Suspended) return Infinity;
  const started = board.slots.state(call) >= CallState.Running ? board.slots.started(call) : 0;
  return started === 0 ? Math.min(timeoutMs, WATCH_MS) : started + timeoutMs - now();
}

/** Blocks until the call is over or suspended, and keeps the scout from repeating it. Gives false if its time ran out, or the pool has failed. */
export function awaitOutcome(
  pool: Pool,
  call: number,
  timeoutMs: number | undefined,
  expectedMs: number,
  live?: LiveOutput,
): boolean {
  const { slots } = pool.board;
  while (awaitCall(pool, call, timeoutMs, expectedMs, live)) {
    if (!slots.lock(call)) continue;
    if (hasReached(pool.board, call, CallState.Suspended)) return true;
    slots.unlock(call);
  }
  return false;
}

/** The call is then abandoned as one whose inputs were not foreseen, unless it ends first. */
function stopInVain(pool: Pool, call: number): boolean {
  const { board } = pool;
  board.program.inVain.set(call + 1);
  board.cancel(call);
  pool.waitUntil(
    () => hasReached(board, call, CallState.Returned) || pool.failure !== undefined,
    Infinity,
    call,
  );
  return pool.failure === undefined;
}

function awaitCall(
  pool: Pool,
  call: number,
  timeoutMs: number | undefined,
  expectedMs: number,
  live?: LiveOutput,
): boolean {
  const { board } = pool;
  if (hasReached(board, call, CallState.Suspended)) return true;
  const paused = (): boolean => hasReached(board, call, CallState.Suspended);
  // The scout is left half of its calls, so that the workers stay fed until it hears of the retirements.
  const last = call + Math.min((board.scout.issued.get() - call) >> 1, Math.floor(NAP_MS / expectedMs));
  if (last > call) pool.waitUntil(() => board.slots.state(last) >= CallState.Suspended, NAP_MS, last);
  const start = now();
  let overdueMs = Math.max(LEAST_OVERDUE_MS, expectedMs === Infinity ? 0 : OVERDUE_FACTOR * expectedMs);
  while (!paused()) {
    const left = timeLeft(board, call, timeoutMs);
    if (left <= 0 && live?.doubt()) {
      pool.waitUntil(() => board.signals.overdue.get() === 0, ANSWER_PATIENCE_MS);
      live.poll();
    }
    if (pool.failure || live?.waitsForStaleReads) return false;
    if (live?.isInVain) return stopInVain(pool, call);
    if (left <= 0) return false;
    if (now() - start > overdueMs) {
      overdueMs *= 2;
      live?.doubt();
    }
    if (pool.waitUntil(paused, Math.min(left, OUTPUT_POLL_MS), call)) break;
    live?.poll();
  }
  return true;
}

/**
 * Async tasks that mostly wait for I/O overlap better in place than one to a worker. This notices when
 * all the workers are held by such tasks.
 */
export class IdleWatch {
  #idleUntil = 0;

  /** Waits for a worker to take the call. Gives false if none will soon. */
  awaitStart(pool: Pool, call: number): boolean {
    const { board } = pool;
    if (board.setup.hasDispatcher) return true;
    const started = (): boolean => board.slots.state(call) !== CallState.Ready;
    const pulses = (): number[] =>
      Array.from({ length: board.setup.workers }, (_, worker) => board.workers[worker].pulse.get());
    while (now() > this.#idleUntil && !pool.failure) {
      const before = pulses();
      if (pool.waitUntil(started, WATCH_MS, call)) return true;
      const idle = pulses().every((count, worker) => count - before[worker] >= WATCH_MS / PULSE_MS / 2);
      if (idle && pool.running().length === before.length) this.#idleUntil = now() + WATCH_MS;
    }
    return started();
  }
}
