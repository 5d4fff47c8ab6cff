import type { Manifest } from '../../runtime/manifest.js';
import type { Analysis } from '../analysis/analysis.js';
import { knownFrames } from '../analysis/awaiting.js';
import { findUseOfLastMatch } from '../analysis/trusted/last-match.js';
import { isAsync, type Fn } from '../syntax.js';
import type { BuildLayout } from '../types.js';
import { planBindings, type NameBindings } from './bindings.js';
import { planEdits, type EditPlan } from './edits.js';
import { planMarks, type MarkPlan } from './marks.js';
import { Numbers } from './numbers.js';
import { choosePoints } from './slices/points.js';
import type { Relevance } from './slices/relevance.js';
import { planScout } from './slices/scout.js';
import type { PointPlan, ScoutSidePlan } from './slices/types.js';
import { isInBareTask, planNesting, type NestingPlan } from './tasks/nesting.js';
import { withOutsideFacts } from './tasks/outside.js';
import type { TaskPlan, WorkerSidePlan } from './tasks/types.js';
import { planWorker } from './tasks/worker.js';

/** Every decision of the compiler. It holds nodes, symbols and numbers, and no generated text. */
export interface ProgramPlan {
  readonly tasks: readonly TaskPlan[];
  /** By task. */
  readonly nesting: readonly (NestingPlan | undefined)[];
  /** In the order of their numbers. */
  readonly points: readonly PointPlan[];
  /** Which statements the scout keeps. */
  readonly relevance: Relevance;
  readonly marks: readonly MarkPlan[];
  readonly flags: Pick<Manifest, 'isSequential' | 'scoutUsesFiles' | 'scoutIsAsync' | 'instanceRoots'>;
  readonly worker: WorkerSidePlan;
  readonly scout: ScoutSidePlan;
  readonly edits: EditPlan;
  readonly bindings: NameBindings;
}

function withKnownFrames(task: TaskPlan, analysis: Analysis): TaskPlan {
  const frames = task.info.awaited ? knownFrames(task.annotation.node as Fn, analysis) : Infinity;
  return frames === Infinity ? task : { ...task, info: { ...task.info, knownFrames: frames } };
}

export function makePlan(analysis: Analysis, layout: BuildLayout): ProgramPlan {
  const context = { analysis, layout, numbers: new Numbers() };
  // The workers come first, so that no change to the rest of the program changes a task's fingerprint.
  const worker = planWorker(context);
  const nesting = planNesting(worker.tasks, analysis);
  const { points: sites, relevance } = choosePoints(analysis, worker, nesting);
  const scout = planScout(context, worker, sites, relevance);
  const points = scout.resumptions.flatMap((resumption) => resumption.points);
  const tasks = withOutsideFacts(worker.tasks, analysis).map((task) => withKnownFrames(task, analysis));
  const marks = planMarks(analysis).filter(({ node }) => !isInBareTask(node, nesting, analysis));
  const { resumptions } = scout;
  const settings = [
    ...new Map([...scout.settings, ...worker.settings].map((each) => [each.id, each])).values(),
  ];
  const edits = planEdits(context, { tasks, settings, resumptions, marks, nesting });
  const { instanceRoots, roots } = context.numbers;
  const flags = {
    isSequential: findUseOfLastMatch(analysis.symbols) && true,
    instanceRoots: instanceRoots.size > 0 ? [...instanceRoots].map(roots.of) : undefined,
    scoutUsesFiles: relevance.usesFiles,
    scoutIsAsync: analysis.drivers.scopes.some(isAsync) || tasks.some(({ info }) => info.isAsync),
  };
  const bindings = planBindings(analysis, context.numbers);
  return { tasks, nesting, points, relevance, marks, flags, worker, scout, edits, bindings };
}
