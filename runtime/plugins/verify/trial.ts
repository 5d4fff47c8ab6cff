import { setImmediate } from 'node:timers';
import { beginTransaction, endTransaction, type FileRecord } from '../../effects/files/view.js';
import { takeAbandonment } from '../../effects/io/abandon.js';
import { asyncTaskLeftWorkBehind, beginTask, leftWorkBehind, onInterrupt } from '../../effects/io/guards.js';
import { takeOutput, type Output } from '../../effects/io/output.js';
import type { Decoded } from '../../values/codec/index.js';
import type { Prepared } from '../../worker/api.js';
import { unpack } from './parcel.js';
import type { ExaminedCall, WatchedTask } from './protocol.js';
import type { TrialApi } from './trial-api.js';

/** The call cannot be tried. The message completes "The task ...". */
export class CannotTry extends Error {}

export interface TrialPlan {
  /** A new copy of the call's inputs, which the run may change. */
  readonly input: Decoded;
  /** The `@local` variables that start anew. The others are as the program has them. */
  readonly renewed: readonly number[];
  readonly folder: string;
}

interface TrialEnding {
  readonly value: unknown;
  readonly threw: boolean;
}

/** All that one run of a call did. */
export interface Trial extends TrialEnding {
  readonly input: Decoded;
  /** The inputs, with the new values of the variables that were assigned. */
  readonly values: readonly unknown[];
  readonly cwd: string | undefined;
  readonly files: FileRecord | undefined;
  readonly output: Output | undefined;
}

/** Runs a call on copies. Throws `CannotTry`. */
export async function runTrial(
  api: TrialApi,
  task: WatchedTask,
  call: ExaminedCall,
  plan: TrialPlan,
): Promise<Trial> {
  const { input, renewed, folder } = plan;
  let cwd: string | undefined;
  let prepared: Prepared | undefined;

  function start(): unknown {
    takeAbandonment();
    api.renew([]);
    if (call.context !== undefined) cwd = api.enter(call.context);
    task.locals.forEach(({ variable }, index) => {
      const parcel = call.locals[index];
      if (parcel && !renewed.includes(variable)) api.kept.set(variable, unpack(parcel, api).roots[0]);
    });
    api.renew(renewed);
    prepared = api.tasks[call.task](input.roots);
    takeOutput();
    beginTask();
    if (cwd !== undefined)
      beginTransaction({ folder, cwd, declared: call.declared.flat(), inherited: undefined });
    return prepared.run();
  }

  // Every run starts from the same stack, or the errors of two equal runs would differ.
  const [ending, leftWork] = await new Promise<[TrialEnding, boolean | Promise<boolean>]>((resolve) => {
    const end = (value: unknown, threw: boolean): void =>
      resolve([{ value, threw }, task.info.isAsync ? asyncTaskLeftWorkBehind() : leftWorkBehind()]);
    setImmediate(() => {
      try {
        const value = start();
        if (!task.info.isAsync) return end(value, false);
        onInterrupt(() => end(undefined, false));
        (value as Promise<unknown>).then(
          (result) => end(result, false),
          (error: unknown) => end(error, true),
        );
      } catch (error) {
        end(error, true);
      }
    });
  });
  onInterrupt(undefined);
  const isUnfinished = await leftWork;
  const files = endTransaction();
  api.keepLocals();

  const reason = takeAbandonment();
  if (reason !== undefined) throw new CannotTry(reason);
  if (prepared === undefined) throw new CannotTry(`could not be set up (${String(ending.value)})`);
  if (isUnfinished) throw new CannotTry('leaves a timer, a promise or I/O behind');
  const values = input.roots.slice();
  prepared.assigned?.().forEach((value, index) => (values[task.assigned[index]] = value));
  return { ...ending, input, values, cwd, files, output: takeOutput() };
}
