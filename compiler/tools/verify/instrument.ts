// The program as `verify` runs it: every task reports its calls, and there is no scout.
import { pathToFileURL } from 'node:url';
import type { WatchedTask, Watchlist } from '../../../runtime/plugins/verify/protocol.js';
import { THIS, type Root } from '../../analysis/aliases.js';
import type { Analysis } from '../../analysis/analysis.js';
import { directionsOf } from '../../analysis/directions.js';
import type { MemoryTag } from '../../annotations/types.js';
import { builtFile } from '../../build/own-package.js';
import { describeTask, showTexts } from '../../emit/link.js';
import { emitWorker } from '../../emit/module/worker.js';
import { Names } from '../../emit/names.js';
import { emitEdits } from '../../emit/program/edits.js';
import { planBindings } from '../../plan/bindings.js';
import { planEdits } from '../../plan/edits.js';
import type { PlanningContext } from '../../plan/module/side.js';
import { Numbers } from '../../plan/numbers.js';
import type { TaskPlan } from '../../plan/tasks/types.js';
import { planWorker } from '../../plan/tasks/worker.js';
import type { Compilation, BuildLayout } from '../../types.js';
import type { ts } from '../../typescript.js';

/** A task, with what is needed to turn the numbers in a breach back into names and places. */
export interface VerifiedTask {
  readonly plan: TaskPlan;
  readonly inputs: readonly Root[];
  readonly tags: ReadonlyMap<Root, MemoryTag>;
  readonly watched: WatchedTask;
}

export function instrument(
  analysis: Analysis,
  layout: BuildLayout,
  places: Omit<Watchlist, 'tasks'>,
): { compilation: Compilation; subjects: VerifiedTask[] } {
  const context = { analysis, layout, numbers: new Numbers() };
  const worker = planWorker(context, true);
  const subjects = worker.tasks.map((plan) => describe(plan, context));
  const editPlan = planEdits(context, { tasks: subjects.map(widen), settings: worker.settings });

  const names = new Names(planBindings(analysis, context.numbers));
  const taskModule = emitWorker(worker, names);
  const watchlist: Watchlist = { ...places, tasks: subjects.map(({ watched }) => watched) };
  const runtime = pathToFileURL(builtFile('runtime', 'plugins', 'verify', 'link.js')).href;
  const { edits, texts } = emitEdits(editPlan, names, layout);
  const link = [
    ...showTexts(texts, runtime),
    `import { WatchingLink } from ${JSON.stringify(runtime)};`,
    `export const $ss = new WatchingLink(${JSON.stringify(watchlist)});`,
  ].join('\n');
  return { compilation: { diagnostics: [], findings: [], edits, generated: { link, taskModule } }, subjects };
}

function describe(plan: TaskPlan, { analysis, numbers }: PlanningContext): VerifiedTask {
  const { symbols } = analysis;
  const { annotation, parameters, captured, variables, assigned, locals } = plan;
  const inputs: Root[] = [THIS, ...parameters, ...captured, ...variables];
  const tags = directionsOf(annotation, analysis);
  const isHidden = (symbol: ts.Symbol): boolean =>
    !symbols.isShared(symbol) && !symbols.isVisibleAt(symbol, annotation.node.body!);
  const mainOnly =
    plan.info.mainOnly ?? (locals.some(isHidden) ? 'has a @local that another variable hides' : undefined);
  const watched: WatchedTask = {
    // A store would be cut out of the inputs, and its tag go untested.
    info: { ...describeTask(plan), mainOnly, stores: undefined },
    inputs: inputs.map((root, index) => {
      const direction = tags.get(root)?.direction;
      const tag = direction === 'local' ? undefined : direction;
      const isSeenToChange =
        plan.info.writes.some(({ input }) => input === index) || (root !== THIS && assigned.includes(root));
      const name = root === THIS ? 'this' : (symbols.nameOf(root) ?? root.name);
      return { name, tag, mayChange: tag ? tag !== 'in' : isSeenToChange };
    }),
    assigned: assigned.map((symbol) => inputs.indexOf(symbol)),
    capturedCount: captured.length,
    locals: locals.map((symbol) => ({
      variable: numbers.variables.of(symbol),
      isCaptured: !symbols.isShared(symbol),
    })),
  };
  return { plan, inputs, tags, watched };
}

/** Makes the task's first line hand over its `@local` variables and its paths too. */
function widen({ plan, watched }: VerifiedTask): TaskPlan {
  const capturedLocals = plan.locals.filter((_, index) => watched.locals[index].isCaptured);
  const sharedLocals = watched.locals.flatMap(({ variable, isCaptured }) => (isCaptured ? [] : variable));
  return {
    ...plan,
    captured: watched.info.mainOnly ? [] : [...plan.captured, ...capturedLocals],
    // A task with `@retries` announces every call, with its paths.
    info: { ...plan.info, variables: [...plan.info.variables, ...sharedLocals], retries: 0 },
  };
}
