// A call that needs its turn runs in place, unless its tags ask for what only a worker can do.
import { writeSync } from 'node:fs';
import { needsWorker, type TaskInfo } from '../manifest.js';
import type { Board } from '../shared/board.js';
import { now } from '../shared/clock.js';
import { Field, Payload, CallState, type Conditions } from '../shared/slots.js';
import { because, hadOtherInputs, type Reason } from '../shared/reasons.js';
import { TURN_PATIENCE_MS } from '../shared/policy/index.js';

const OF_EARLIER_TRY = [
  Payload.Output,
  Payload.EarlyOutput,
  Payload.FileRecord,
  Payload.Staged,
  Payload.Inherited,
];

export function conditionsOf({ slots }: Board, call: number): Conditions {
  return slots.readData<Conditions>(call, Payload.Conditions) ?? {};
}

function isBoundToWorker({ setup }: Board, task: TaskInfo): boolean {
  return needsWorker(task) || (setup.hasDispatcher === true && task.requires !== undefined);
}

/** Takes back a queued call that its worker would only hand back, and gives the reason. */
export function withdrawIfHeld(board: Board, call: number, task: TaskInfo): Reason | undefined {
  const { slots, turns } = board;
  const isHeld = turns.isHeld(slots.get(call, Field.Task), call) && !isBoundToWorker(board, task);
  return isHeld && slots.withdraw(call) ? because('keepsNeedingTurn') : undefined;
}

/** Whether the call has been abandoned, and should go to a worker again once its inputs are confirmed. */
export function awaitsTurn(board: Board, call: number, task: TaskInfo): boolean {
  const { slots, turns } = board;
  if (!isBoundToWorker(board, task) || slots.state(call) !== CallState.Abandoned) return false;
  const { needsTurn, isInTurn } = conditionsOf(board, call);
  return needsTurn === true && !isInTurn && !turns.isBarred(slots.get(call, Field.Task));
}

/** Has the call start again, on the real files and with its outside effects permitted. Gives false if it stays as it is. */
export function grantTurn(board: Board, call: number): boolean {
  const { slots } = board;
  for (const payload of OF_EARLIER_TRY) slots.discard(call, payload);
  slots.putData(call, Payload.Conditions, { isInTurn: true } satisfies Conditions);
  slots.setTimes(call, 0, 0);
  // Only the scout adds to the queues.
  board.signals.turn.set(call + 1);
  board.futexes.scout.wake();
  for (const end = now() + TURN_PATIENCE_MS; ;) {
    const seen = board.futexes.main.get();
    if (board.signals.turn.get() === 0) break;
    if (now() > end && board.signals.turn.exchange(call + 1, 0) === call + 1) return false;
    board.sleep(board.futexes.main, seen, TURN_PATIENCE_MS);
  }
  slots.unlock(call);
  return true;
}

/** Whether the call has had an outside effect, or may have in its turn, since it still runs or its worker is lost. */
export function hasActed(board: Board, call: number): boolean {
  const { hadOutsideEffect, isInTurn } = conditionsOf(board, call);
  if (hadOutsideEffect || !isInTurn) return hadOutsideEffect === true;
  const state = board.slots.state(call);
  return state === CallState.Abandoned
    ? board.reasonOf(call).code === 'lostWorker'
    : state < CallState.Returned;
}

/** Whether an `@unordered` call has had an outside effect, or may be having one. */
export function mayHaveActed(board: Board, call: number): boolean {
  const state = board.slots.state(call);
  if (state === CallState.Returned || state === CallState.Threw || state === CallState.Abandoned)
    return hasActed(board, call);
  return state === CallState.Running || state === CallState.Suspended;
}

/**
 * For a call that has had an outside effect on a worker, and could not retire. Only a tag lets it run again, and
 * otherwise this throws.
 */
export function admitRepeat(
  { name, place, unordered, retries }: TaskInfo,
  reason: Reason,
  { hadLastingEffect }: Conditions,
): void {
  const isLost = reason.code === 'lostWorker';
  if (
    (unordered && (!hadLastingEffect || hadOtherInputs(reason))) ||
    reason.code === 'noHost' ||
    (retries && isLost)
  )
    return;
  const had = isLost ? 'may have had' : 'had';
  const problem = `The task ${name} (${place}) ${had} an outside effect on a worker, and then ${reason.text}.`;
  if (!retries)
    throw new Error(
      `${problem} Running it again would repeat the effect. Add ${unordered ? '' : '@unordered or '}@retries to allow that.`,
    );
  writeSync(2, `superscalar: ${problem} It runs again on the main thread.\n`);
}
