// The program as `verify` runs it: every task reports its calls, and there is no scout.
import { pathToFileURL } from 'node:url';
import type { ts } from 'ts-morph';
import type { WatchedTask, Watchlist } from '../../../runtime/plugins/verify/protocol.js';
import { THIS, type Root } from '../../analysis/aliases.js';
import type { Analysis } from '../../analysis/analysis.js';
import { directionsOf } from '../../analysis/validate.js';
import type { MemoryTag } from '../../annotations/types.js';
import { builtFile } from '../../build/own-package.js';
import { Editor } from '../../emit/edits.js';
import { Names } from '../../emit/names.js';
import { isVisibleAt, type TaskPlan } from '../../emit/tasks.js';
import { WorkerBundle } from '../../emit/worker.js';
import type { Compilation, Layout } from '../../types.js';

/** A task, with what is needed to turn the numbers in a breach back into names and places. */
export interface Subject {
  readonly plan: TaskPlan;
  readonly inputs: readonly Root[];
  readonly tags: ReadonlyMap<Root, MemoryTag>;
  readonly watched: WatchedTask;
}

class TrialBundle extends WorkerBundle {
  protected override capturedLocal(symbol: ts.Symbol): string {
    return this.takeLocal(symbol);
  }
}

export function instrument(
  analysis: Analysis,
  layout: Layout,
  places: Omit<Watchlist, 'tasks'>,
): { compilation: Compilation; subjects: Subject[] } {
  const names = new Names(analysis.symbols);
  const bundle = new TrialBundle(analysis, names, layout);
  const plans = bundle.planTasks();
  const taskModule = bundle.emit(plans);
  const subjects = plans.map((plan) => describe(plan, bundle));
  const watchlist: Watchlist = { ...places, tasks: subjects.map(({ watched }) => watched) };
  const runtime = pathToFileURL(builtFile('runtime', 'plugins', 'verify', 'link.js')).href;
  const link = [
    `import { WatchingLink } from ${JSON.stringify(runtime)};`,
    `export const $ss = new WatchingLink(${JSON.stringify(watchlist)});`,
  ].join('\n');
  const edits = new Editor(analysis, names).edit(subjects.map(widen), [], layout);
  return { compilation: { diagnostics: [], findings: [], edits, generated: { link, taskModule } }, subjects };
}

function describe(plan: TaskPlan, bundle: WorkerBundle): Subject {
  const { analysis, names } = bundle;
  const { annotation, parameters, captured, variables, assigned, locals } = plan;
  const inputs: Root[] = [THIS, ...parameters, ...captured, ...variables];
  const tags = directionsOf(annotation, analysis);
  const isHidden = (symbol: ts.Symbol): boolean =>
    !names.isShared(symbol) && !isVisibleAt(symbol, annotation.node.body!, bundle);
  const mainOnly =
    plan.info.mainOnly ?? (locals.some(isHidden) ? 'has a @local that another variable hides' : undefined);
  const watched: WatchedTask = {
    info: { ...plan.info, mainOnly },
    inputs: inputs.map((root, index) => {
      const direction = tags.get(root)?.direction;
      const tag = direction === 'local' ? undefined : direction;
      const isSeenToChange =
        plan.info.writes.some(({ input }) => input === index) || (root !== THIS && assigned.includes(root));
      const name = root === THIS ? 'this' : (names.declared(root) ?? root.name);
      return { name, tag, mayChange: tag ? tag !== 'in' : isSeenToChange };
    }),
    assigned: assigned.map((symbol) => inputs.indexOf(symbol)),
    capturedCount: captured.length,
    locals: locals.map((symbol) => ({
      variable: names.variables.of(symbol),
      isCaptured: !names.isShared(symbol),
    })),
  };
  return { plan, inputs, tags, watched };
}

/** Makes the task's first line hand over its `@local` variables and its paths too. */
function widen({ plan, watched }: Subject): TaskPlan {
  const capturedLocals = plan.locals.filter((_, index) => watched.locals[index].isCaptured);
  const sharedLocals = watched.locals.flatMap(({ variable, isCaptured }) => (isCaptured ? [] : variable));
  return {
    ...plan,
    captured: watched.info.mainOnly ? [] : [...plan.captured, ...capturedLocals],
    // A task with `@retries` announces every call, with its paths.
    info: { ...plan.info, variables: [...plan.info.variables, ...sharedLocals], retries: 0 },
  };
}
