import { ts } from 'ts-morph';
import type { Stretch, Target } from '../../runtime/manifest.js';
import { THIS, type Root } from '../analysis/aliases.js';
import type { Analysis } from '../analysis/analysis.js';
import { isPrimitive } from '../analysis/builtins.js';
import { proveChanges, type Changes } from '../analysis/changes/proof.js';
import { callOf, type Fn } from '../analysis/syntax.js';
import type { PlanningContext } from './module/side.js';
import type { PointPlan } from './slices/types.js';
import type { TaskPlan } from './tasks/types.js';

export interface StretchPlan {
  readonly id: number;
  readonly node: ts.Node;
  /** Its first inputs. */
  readonly locals: readonly Root[];
  readonly info: Stretch;
}

function targetsOf({ changed }: Changes, inputs: readonly Root[]): Target[] {
  return changed.map(({ root, keys, only, inTask }) => ({ input: inputs.indexOf(root), keys, only, inTask }));
}

function takesObjects(
  { receiver, parameters, captured, variables, mainOnly }: TaskPlan,
  { symbols }: Analysis,
): boolean {
  const isObject = (symbol: ts.Symbol): boolean => !isPrimitive(symbols.checker.getTypeOfSymbol(symbol));
  return !mainOnly && (receiver === 'this' || [...parameters, ...captured, ...variables].some(isObject));
}

function repeatsCalls({ node }: PointPlan, { drivers }: Analysis): boolean {
  const canWrap = !ts.isVariableStatement(node) || node.declarationList.declarations.length === 1;
  return (
    canWrap &&
    drivers.sitesIn(node).some((site) => drivers.repeats(site, node) || !drivers.tasks.has(site.target))
  );
}

/** The runtime must know the classes whose methods a loop calls, as in `stats.add(r)`, although no instance travels. */
function registerClassesOf(node: ts.Node, { analysis, numbers }: PlanningContext): void {
  const { effects, callees, symbols, classes } = analysis;
  // One that is handed on as a value may be given a mixin, and a known class that is patched keeps all calls in place.
  const staysAsWritten = (type: ts.ClassLikeDeclaration): boolean =>
    classes.canCopy(type) &&
    symbols
      .referencesTo(classes.symbolOf(type)!)
      .every((use) => callOf(use) || ts.isHeritageClause(use.parent.parent));
  for (const { parent } of effects.of(node).calls) {
    const lineage = ts.isClassLike(parent) ? callees.lineageOf(parent) : [];
    if (lineage.every(staysAsWritten)) for (const type of lineage) numbers.classes.of(type);
  }
}

/** Adds what each task can change, and finds the statements during which a large input need be compared only once. */
export function planProofs(
  plans: readonly TaskPlan[],
  resumePoints: readonly PointPlan[],
  context: PlanningContext,
): { tasks: TaskPlan[]; stretches: StretchPlan[] } {
  const { analysis, numbers } = context;
  const candidates = resumePoints.filter(
    (resumePoint) =>
      resumePoint.info.tasks.some((id) => takesObjects(plans[id], analysis)) &&
      repeatsCalls(resumePoint, analysis),
  );
  for (const { node } of candidates) registerClassesOf(node, context);
  const classes = new Set(numbers.classes.keys);
  const tasks = plans.map((plan) => {
    const { annotation, receiver, parameters, captured, variables, info } = plan;
    const changes =
      !info.isAsync &&
      takesObjects(plan, analysis) &&
      proveChanges((annotation.node as Fn).body, analysis, classes);
    const inputs: Root[] = [THIS, ...parameters, ...captured, ...variables];
    const isWhole =
      changes && changes.roots.every((root) => (root === THIS ? receiver === 'this' : inputs.includes(root)));
    return isWhole ? { ...plan, info: { ...info, targets: targetsOf(changes, inputs) } } : plan;
  });

  const stretches: StretchPlan[] = [];
  for (const { node, info } of candidates) {
    const changes = info.tasks.some((id) => tasks[id].info.targets) && proveChanges(node, analysis, classes);
    if (!changes) continue;
    const locals = changes.roots.filter((root) => root === THIS || !analysis.symbols.isShared(root));
    const shared = changes.roots.filter((root): root is ts.Symbol => !locals.includes(root));
    if (!locals.every((root) => root === THIS || analysis.symbols.isVisibleAt(root, node.parent))) continue;
    stretches.push({
      id: stretches.length,
      node,
      locals,
      info: {
        variables: shared.map(numbers.variables.of),
        targets: targetsOf(changes, [...locals, ...shared]),
        prints: changes.prints,
      },
    });
  }
  return { tasks, stretches };
}
