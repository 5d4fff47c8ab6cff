// Which tasks' calls can be members of a frame.
import { needsWorker, type TaskInfo } from '../manifest.js';

/** Whether its calls may use files, packages, `@local` variables or the process. */
export function dependsOnState({ seesContext, code }: TaskInfo): boolean {
  return seesContext || code?.keepsState !== false;
}

/** All that they do is print, use files and give a result, unless they fail. Without state they may change their inputs. */
export function mayBeFramed(task: TaskInfo): boolean {
  const { requires, assigns, limit, unordered, isAsync, stores, costMs = 0 } = task;
  const writes = stores?.otherWrites ?? task.writes;
  if (dependsOnState(task) && (isAsync || writes.length > 0)) return false;
  const isPlain =
    !unordered &&
    !requires &&
    !task.scratch &&
    !task.hasResources &&
    !(stores?.assignsOthers ?? assigns.length > 0) &&
    limit === undefined;
  return isPlain && task.mainOnly === undefined && !needsWorker(task) && costMs < 1;
}
