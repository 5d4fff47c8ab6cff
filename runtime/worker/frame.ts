import { takeAbandonment } from '../effects/io/abandon.js';
import { beginTask, leftWorkBehind, noteContext } from '../effects/io/guards.js';
import { takeOutput } from '../effects/io/output.js';
import type { TaskInfo } from '../manifest.js';
import { MemberReader, ResultWriter } from '../values/codec/frame.js';
import { mixedArray } from '../values/codec/graph-reader.js';
import { CannotTravel, NONE, sameList } from '../values/codec/state.js';
import { build, flatten, sameTokens, type Tree } from '../values/codec/tree.js';
import { obeysProof } from '../values/kept.js';
import { now, type Board } from '../shared/board.js';
import { Payload, CallState } from '../shared/slots.js';
import type { WorkerApi } from './api.js';

function runBody(api: WorkerApi, task: number, inputs: unknown[]): unknown {
  const prepared = api.tasks[task](inputs);
  if (prepared.assigned) throw new CannotTravel('an assignment within a frame');
  return prepared.run();
}

function isIntact(inputs: unknown[], { tokens, objects }: Tree, api: WorkerApi): boolean {
  const after = flatten(inputs, api);
  return after !== undefined && sameTokens(after.tokens, tokens) && sameList(after.objects, objects);
}

/** `codecMs` is the time that went on the objects among the inputs, which the calls would not have taken in place. */
function runMembers(
  members: MemberReader,
  tasks: readonly TaskInfo[],
  api: WorkerApi,
): { outcome: Uint8Array; codecMs: number } {
  const results = mixedArray();
  const outcome = new ResultWriter(api);
  const called: boolean[] = [];
  let codecMs = 0;
  api.packages.cleanUp();
  for (let left = members.count; left > 0; left--) {
    const tokens = members.next(results);
    called[members.task] = true;
    let result: unknown;
    if (members.hasObjects) {
      const start = now();
      const objects: object[] = [];
      const inputs = build(tokens, objects, api);
      const bodyStart = now();
      result = runBody(api, members.task, inputs);
      const bodyMs = now() - bodyStart;
      const isReader = tasks[members.task].targets?.length === 0 && obeysProof(objects, api);
      if (!isReader && !isIntact(inputs, { tokens, objects }, api))
        throw new CannotTravel('a change within a frame');
      outcome.add(result, objects);
      codecMs += now() - start - bodyMs;
    } else {
      outcome.add((result = runBody(api, members.task, tokens)), NONE);
    }
    results.push(result);
  }
  if (!api.packages.metNoPatch(tasks.filter((_, id) => called[id])))
    throw new CannotTravel('a patched built-in within a frame');
  return { outcome: outcome.written(), codecMs };
}

/** If any member does more than return a value, the frame is abandoned, and the main program makes its calls. */
export function runFrame({ slots, setup }: Board, api: WorkerApi, call: number): CallState {
  let started = now();
  slots.setTimes(call, started, 0);
  noteContext(false);
  beginTask();
  let isWhole = false;
  try {
    const { outcome, codecMs } = runMembers(
      new MemberReader(slots.read(call, Payload.Input)),
      setup.manifest.tasks,
      api,
    );
    slots.put(call, Payload.Outcome, outcome);
    started += codecMs;
    isWhole = true;
  } catch {
    // The member will throw it again in place, with its own stack.
    api.packages.undoPatches();
  }
  slots.setTimes(call, started, now());
  const leftWork = leftWorkBehind();
  const output = takeOutput();
  const isClean = takeAbandonment() === undefined && output === undefined && !leftWork;
  return isWhole && isClean ? CallState.Returned : CallState.Abandoned;
}
