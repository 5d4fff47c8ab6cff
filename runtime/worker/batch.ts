import { takeAbandonment } from '../io/abandon.js';
import { beginTask, leftWorkBehind } from '../io/guards.js';
import { takeOutput } from '../io/output.js';
import { MemberReader, ResultWriter } from '../memory/codec/batch.js';
import { mixedArray } from '../memory/codec/graph-reader.js';
import { now, type Board } from '../threads/board.js';
import { Payload, State } from '../threads/slots.js';
import type { WorkerApi } from './api.js';

function runMembers(members: MemberReader, api: WorkerApi): Uint8Array | undefined {
  const results = mixedArray();
  const outcome = new ResultWriter(api);
  for (let left = members.count; left > 0; left--) {
    const inputs = members.next(results);
    const prepared = api.tasks[members.task](inputs);
    if (prepared.assigned) return undefined;
    const result = prepared.run();
    outcome.add(result);
    results.push(result);
  }
  return outcome.written();
}

/** If any member does more than return a value, the batch is abandoned, and the main program makes its calls. */
export function runBatch({ slots }: Board, api: WorkerApi, call: number): State {
  const started = now();
  slots.setTimes(call, started, 0);
  beginTask();
  let isWhole = false;
  try {
    const outcome = runMembers(new MemberReader(slots.read(call, Payload.Input)), api);
    if (outcome) slots.put(call, Payload.Outcome, outcome);
    isWhole = outcome !== undefined;
  } catch {
    // The member will throw it again in place, with its own stack.
  }
  slots.setTimes(call, started, now());
  const leftWork = leftWorkBehind();
  const output = takeOutput();
  const isClean = takeAbandonment() === undefined && output === undefined && !leftWork;
  return isWhole && isClean ? State.Returned : State.Abandoned;
}
