import { mayActOnWorker, type TaskInfo } from '../../manifest.js';

/** What the scout tells the main program of an epoch's tables, in `signals.tableTrouble`. */
export const enum TableTrouble {
  None,
  MuchChanged,
  NeededWhole,
}

/** These take a proxy for the container that it stands for, or reject both alike. */
const BLIND_MODULES = /^node:(fs|fs\/promises|path|os|url|crypto|zlib|buffer|perf_hooks)$/;
const SEES_PROXIES =
  /^(node:.*|structuredClone|postMessage|mark|measure|global|globalThis|getBuiltinModule|require)$/;
/** The ways to hand a proxy to a method of `Map` or `Set` that it has not given out itself. */
const BORROWS_METHODS = /^(prototype|__proto__|getPrototypeOf|call|apply|bind)$/;

const verdicts = new WeakMap<TaskInfo, boolean>();

/** Whether nothing in the task could tell a table from its container, and nothing shows before its reads are checked. */
export function mayReadTables(task: TaskInfo): boolean {
  if (!verdicts.has(task)) {
    const { isAsync, awaited, packages, locals, scratch, wholeBuffers, names } = task;
    const isAccompanied = isAsync && awaited !== 'alone';
    const isEnclosed = !(
      isAccompanied ||
      packages ||
      locals ||
      scratch ||
      wholeBuffers ||
      mayActOnWorker(task)
    );
    verdicts.set(
      task,
      isEnclosed && names.every((name) => BLIND_MODULES.test(name) || !SEES_PROXIES.test(name)),
    );
  }
  return verdicts.get(task)!;
}

export function mayBorrowMethods({ names }: TaskInfo): boolean {
  return names.some((name) => BORROWS_METHODS.test(name));
}
