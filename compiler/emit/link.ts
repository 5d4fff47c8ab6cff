import { INTERFACE_VERSION, type Manifest, type TaskInfo } from '../../runtime/manifest.js';
import { packOutline } from '../../runtime/plugins/monitor/outline.js';
import type { Outline } from '../../runtime/plugins/monitor/run.js';
import type { Plan } from '../plan/plan.js';
import type { TaskPlan } from '../plan/tasks/types.js';
import type { Layout } from '../types.js';
import { splitRequirement } from './requirements.js';

export function describeTask({ info, annotation: { requires }, requiredFunctions }: TaskPlan): TaskInfo {
  return { ...info, requires: requires && splitRequirement(requires.text, requiredFunctions).requirements };
}

/** The module from which every edited file imports `$ss`. */
export function emitLink(plan: Plan, outline: Outline, layout: Layout): string {
  const points = new Map(plan.points.map(({ id, info }) => [id, info]));
  const manifest: Omit<Manifest, 'taskModule'> = {
    version: INTERFACE_VERSION,
    tasks: plan.tasks.map(describeTask),
    points: Array.from(
      { length: (plan.points.at(-1)?.id ?? 0) + 1 },
      (_, id) => points.get(id) ?? { variables: [], tasks: [] },
    ),
    ...plan.flags,
  };
  return [
    `import { link } from ${JSON.stringify(layout.runtimeSpecifier)};`,
    `const taskModule = new URL(${JSON.stringify(layout.taskModuleSpecifier)}, import.meta.url).href;`,
    `export const $ss = link({ taskModule, ...${JSON.stringify(manifest)} }, '${packOutline(outline)}', ${JSON.stringify(layout.assumedConditions)});`,
    '',
  ].join('\n');
}
