import { INTERFACE_VERSION, type Manifest } from '../../runtime/index.js';
import { packOutline } from '../../runtime/plugins/monitor/outline.js';
import type { Outline } from '../../runtime/plugins/monitor/run.js';
import { findUseOfLastMatch } from '../analysis/last-match.js';
import { isAsync } from '../analysis/syntax.js';
import type { Layout } from '../types.js';
import type { ResumePlan, ScoutBundle } from './scout.js';
import type { StretchPlan } from './stretches.js';
import type { TaskPlan } from './tasks.js';

/** The module from which every edited file imports `$ss`. */
export function emitLink(
  plans: readonly TaskPlan[],
  resumePoints: readonly ResumePlan[],
  stretches: readonly StretchPlan[],
  scout: ScoutBundle,
  layout: Layout,
  outline: Outline,
): string {
  const points = Array.from(
    { length: Math.max(0, ...resumePoints.map(({ id }) => id)) + 1 },
    (_, index) => resumePoints.find(({ id }) => id === index)?.info ?? { variables: [], tasks: [] },
  );
  const manifest: Omit<Manifest, 'taskModule'> = {
    version: INTERFACE_VERSION,
    tasks: plans.map(({ info }) => info),
    points,
    stretches: stretches.map(({ info }) => info),
    isSequential: findUseOfLastMatch(scout.analysis.symbols) && true,
    scoutUsesFiles: scout.relevance.usesFiles,
    scoutIsAsync: scout.analysis.drivers.scopes.some(isAsync) || plans.some(({ info }) => info.isAsync),
  };
  return [
    `import { link } from ${JSON.stringify(layout.runtimeSpecifier)};`,
    `const taskModule = new URL(${JSON.stringify(layout.taskModuleSpecifier)}, import.meta.url).href;`,
    `export const $ss = link({ taskModule, ...${JSON.stringify(manifest)} }, '${packOutline(outline)}', ${JSON.stringify(layout.assumedConditions)});`,
    '',
  ].join('\n');
}
