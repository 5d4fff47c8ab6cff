// What limits the outside effects that a task's tags let it have on a worker.
import { mayActOnWorker } from '../../../runtime/manifest.js';
import type { Analysis } from '../../analysis/analysis.js';
import { mayNeedMain, packagesNamedOutside } from '../../analysis/outside.js';
import { ts } from '../../typescript.js';
import type { TaskPlan } from './types.js';

/** A class stands in a task's reach with only those of its members that are reached. */
function codeOf({ reach }: TaskPlan): ts.Node[] {
  return [...reach.parts].flatMap(({ root, role }) =>
    role === 'setting' || ts.isClassLike(root) ? [] : root,
  );
}

export function withOutsideFacts(tasks: readonly TaskPlan[], analysis: Analysis): readonly TaskPlan[] {
  const acting = tasks.filter(({ info, annotation }) => mayActOnWorker(info) || annotation.requires);
  if (acting.length === 0) return tasks;
  const shared = [...packagesNamedOutside(new Set(acting.flatMap(codeOf)), analysis)];
  return tasks.map((task) => {
    if (!acting.includes(task)) return task;
    const info = {
      ...task.info,
      sharesPackages: shared.some((name) => task.reach.has(`module:${name}`)) || undefined,
      mayNeedMain: (task.info.unordered && mayNeedMain(codeOf(task), analysis)) || undefined,
    };
    return { ...task, info };
  });
}
