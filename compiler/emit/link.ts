import { INTERFACE_VERSION, type Manifest, type TaskInfo } from '../../runtime/manifest.js';
import { packOutline } from '../../runtime/plugins/monitor/outline.js';
import type { Outline } from '../../runtime/plugins/monitor/run.js';
import type { ProgramPlan } from '../plan/plan.js';
import type { ResumptionPlan } from '../plan/slices/types.js';
import type { TaskPlan } from '../plan/tasks/types.js';
import type { BuildLayout } from '../types.js';
import { splitRequirement } from './requirements.js';

export function describeTask({ info, annotation: { requires }, requiredFunctions }: TaskPlan): TaskInfo {
  return { ...info, requires: requires && splitRequirement(requires.text, requiredFunctions).requirements };
}

/** The points of one function share a list of variables, or the text would grow with the square of its length. */
function declarePoints(resumptions: readonly ResumptionPlan[]): string[] {
  const lists = [[], ...resumptions.map(({ variables }) => variables.map(({ id }) => id))];
  const rows = new Map(
    resumptions.flatMap(({ points }, index) =>
      points.map(({ id, variableCount, tasks }) => [id, [index + 1, variableCount, tasks]]),
    ),
  );
  const table = Array.from(
    { length: Math.max(0, ...rows.keys()) + 1 },
    (_, id) => rows.get(id) ?? [0, 0, []],
  );
  return [
    `const lists = ${JSON.stringify(lists)};`,
    `const points = ${JSON.stringify(table)}.map(([list, count, tasks]) => ({ variables: lists[list].slice(0, count), tasks }));`,
  ];
}

/** The lines of a link module that give functions their own text back. `runtime` is a specifier. */
export function showTexts(texts: Record<string, string>, runtime: string): string[] {
  if (Object.keys(texts).length === 0) return [];
  return [
    `import { showOriginalTexts } from ${JSON.stringify(runtime)};`,
    `showOriginalTexts(${JSON.stringify(texts)});`,
  ];
}

/** The module from which every edited file imports `$ss`. */
export function emitLink(
  plan: ProgramPlan,
  outline: Outline,
  texts: Record<string, string>,
  layout: BuildLayout,
): string {
  const manifest: Omit<Manifest, 'taskModule' | 'points'> = {
    version: INTERFACE_VERSION,
    tasks: plan.tasks.map((task) => {
      const { splitting, isBare } = plan.nesting[task.id] ?? {};
      const hasPoints = plan.points.some(({ scope }) => scope === task.annotation.node);
      return {
        ...describeTask(task),
        splitting,
        isBare: isBare || undefined,
        spreadsInPlace: hasPoints || undefined,
      };
    }),
    ...plan.flags,
  };
  return [
    `import { link } from ${JSON.stringify(layout.runtimeSpecifier)};`,
    `const taskModule = new URL(${JSON.stringify(layout.taskModuleSpecifier)}, import.meta.url).href;`,
    ...showTexts(texts, layout.runtimeSpecifier),
    ...declarePoints(plan.scout.resumptions),
    `export const $ss = link({ taskModule, points, ...${JSON.stringify({ ...manifest, isWorkflow: outline.workflow && true })} }, '${packOutline(outline)}', ${JSON.stringify(layout.assumedConditions)});`,
    '',
  ].join('\n');
}
