import type { Board } from '../shared/board.js';
import { now } from '../shared/clock.js';
import { Field } from '../shared/slots.js';

const POLL_MS = 2;
/** The main program may be waiting for a call that only this worker is free to run. */
const PATIENCE_MS = 500;

/**
 * Node gives most warnings once for each thread. A call that has met one here runs again in place, and warns there.
 * This waits for the program to make that call. If it gives false, this thread might keep silent where the main
 * thread would not, and must run no other call.
 */
export function awaitWarningInPlace(board: Board, call: number): boolean {
  for (const end = now() + PATIENCE_MS; now() < end;) {
    const isPassed = board.program.retired.get() > call || board.scout.firstCall.get() > call;
    if (board.slots.get(call, Field.Locked) === 1) return true;
    if (isPassed) break;
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, POLL_MS);
  }
  return false;
}
