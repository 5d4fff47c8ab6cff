import { inspect } from 'node:util';
import { asyncTaskLeftWorkBehind, onInterrupt } from '../io/guards.js';
import { takeOutput } from '../io/output.js';
import type { Board } from '../threads/board.js';
import { Payload, State } from '../threads/slots.js';
import type { Attempt } from './attempt.js';

/** Sees an async call to its end, once its body has returned `promise`. */
export async function finishAsyncCall(
  board: Board,
  attempt: Attempt,
  promise: Promise<unknown>,
  call: number,
): Promise<State> {
  const { slots } = board;
  const { alwaysAwaited, endsAtCall, retries } = attempt.task;
  const suspends = isPending(promise);
  // Between its first `await` and its end, the caller could look at what it has changed so far.
  const tooEarly = suspends && !alwaysAwaited && attempt.changesMemory();
  if (suspends && !tooEarly && !endsAtCall && !slots.has(call, Payload.EarlyOutput)) {
    // Output is best held until the call's files have been checked, unless its caller prints meanwhile.
    slots.putData(call, Payload.EarlyOutput, {
      output: retries || alwaysAwaited ? undefined : takeOutput(),
    });
    slots.setState(call, State.Suspended);
    board.tellMain(call);
  }
  let [value, threw]: [unknown, boolean] = [undefined, false];
  try {
    value = await new Promise((resolve, reject) => {
      // After a callback of the task's has thrown, its promise may never settle.
      onInterrupt(() => resolve(undefined));
      promise.then(resolve, reject);
    });
  } catch (error) {
    [value, threw] = [error, true];
  }
  const state = attempt.conclude(value, threw, await asyncTaskLeftWorkBehind());
  if (!tooEarly) return state;
  board.explain(call, 'changes memory before an await, and its caller does not await it at once');
  return State.Abandoned;
}

function isPending(promise: Promise<unknown>): boolean {
  const options = { depth: 0, maxArrayLength: 0, maxStringLength: 0, customInspect: false };
  return /^Promise \{\s*<pending>/.test(inspect(promise, options));
}
