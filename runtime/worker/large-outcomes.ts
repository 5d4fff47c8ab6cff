// The arena never gives pages back, and a thread that waits collects no garbage. So large results would be in memory
// three times: on their workers, in the arena and in the program.
import type { Board } from '../shared/board.js';
import { now } from '../shared/clock.js';
import { CallState, Field, Interest, Payload } from '../shared/slots.js';
import { collectGarbage } from '../values/codec/layout.js';
import { LARGE_OUTCOME } from '../values/codec/outcome.js';
import type { Part } from '../values/codec/parts.js';

/** Beyond this much in the arena, a large outcome waits for the earlier ones to leave. */
const MOST_LIVE_BYTES = 256 << 20;
/** The time in which the scout frees the slot of a call that has retired. */
const RELEASE_MS = 20;
const POLL_MS = 2;

let hasGarbage = false;

export function putOutcome(board: Board, call: number, outcome: Uint8Array | Part, isLocal: boolean): void {
  if (outcome.length >= LARGE_OUTCOME) {
    hasGarbage = true;
    if (isLocal && !board.setup.hasDispatcher) awaitRoom(board, call, outcome.length);
  }
  board.slots.put(call, Payload.Outcome, outcome);
}

/** Between calls. */
export function freeLargeResult(): void {
  if (hasGarbage) collectGarbage(globalThis);
  hasGarbage = false;
}

function isNeededNow(board: Board, call: number): boolean {
  const { slots } = board;
  const awaited = board.program.awaits.get();
  const interest: Interest = slots.get(call, Field.Awaited);
  return (
    call <= Math.max(board.program.retired.get(), board.scout.firstCall.get(), awaited) ||
    interest === Interest.Blocks ||
    board.program.cancelled.get() >= board.scout.started.get() ||
    // That call may have no worker.
    (awaited >= 0 && slots.state(awaited) <= CallState.Ready)
  );
}

function awaitRoom(board: Board, call: number, length: number): void {
  const { arena } = board;
  const hasRoom = (): boolean =>
    arena.liveBytes < LARGE_OUTCOME || arena.liveBytes + length <= MOST_LIVE_BYTES;
  for (let until = Infinity; !hasRoom() && now() < until;) {
    if (until === Infinity && isNeededNow(board, call)) until = now() + RELEASE_MS;
    // It hears of retirements late unless it is woken.
    board.futexes.scout.wake();
    board.sleep(board.futexes.workers, board.futexes.workers.get(), POLL_MS);
  }
}
