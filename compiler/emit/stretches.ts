import { ts } from 'ts-morph';
import type { Stretch, Target } from '../../runtime/manifest.js';
import { THIS, type Root } from '../analysis/aliases.js';
import type { Analysis } from '../analysis/analysis.js';
import { isPrimitive } from '../analysis/builtins.js';
import { proveChanges, type Changes } from '../analysis/changes/proof.js';
import { callOf, type Fn } from '../analysis/syntax.js';
import type { Bundle } from './bundle.js';
import type { Insertions } from './insertions.js';
import type { ResumePlan } from './scout.js';
import { isVisibleAt, type TaskPlan } from './tasks.js';

export interface StretchPlan {
  readonly id: number;
  readonly node: ts.Node;
  /** The expressions for its first inputs. */
  readonly locals: readonly string[];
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

function repeatsCalls({ node }: ResumePlan, { drivers }: Analysis): boolean {
  const canWrap = !ts.isVariableStatement(node) || node.declarationList.declarations.length === 1;
  return (
    canWrap &&
    drivers.sitesIn(node).some((site) => drivers.repeats(site, node) || !drivers.tasks.has(site.target))
  );
}

/** The runtime must know the classes whose methods a loop calls, as in `stats.add(r)`, although no instance travels. */
function registerClassesOf(node: ts.Node, bundle: Bundle): void {
  const { effects, callees, symbols } = bundle.analysis;
  // One that is handed on as a value may be given a mixin, and a known class that is patched keeps all calls in place.
  const staysAsWritten = (type: ts.ClassLikeDeclaration): boolean =>
    bundle.classes.canInclude(type) &&
    symbols
      .referencesTo(bundle.classes.symbolOf(type)!)
      .every((use) => callOf(use) || ts.isHeritageClause(use.parent.parent));
  for (const { parent } of effects.of(node).calls) {
    const lineage = ts.isClassLike(parent) ? callees.lineageOf(parent) : [];
    if (lineage.every(staysAsWritten)) for (const type of lineage) bundle.names.classes.of(type);
  }
}

/** Adds what each task can change, and finds the statements during which a large input need be compared only once. */
export function planProofs(
  plans: readonly TaskPlan[],
  resumePoints: readonly ResumePlan[],
  bundle: Bundle,
): { tasks: TaskPlan[]; stretches: StretchPlan[] } {
  const { analysis, names } = bundle;
  const candidates = resumePoints.filter(
    (resumePoint) =>
      resumePoint.info.tasks.some((id) => takesObjects(plans[id], analysis)) &&
      repeatsCalls(resumePoint, analysis),
  );
  for (const { node } of candidates) registerClassesOf(node, bundle);
  const classes = new Set(names.classes.keys);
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
    const locals = changes.roots.filter((root) => root === THIS || !names.isShared(root));
    const shared = changes.roots.filter((root): root is ts.Symbol => !locals.includes(root));
    if (!locals.every((root) => root === THIS || isVisibleAt(root, node.parent, bundle))) continue;
    stretches.push({
      id: stretches.length,
      node,
      locals: locals.map((root) => (root === THIS ? 'this' : names.declared(root)!)),
      info: {
        variables: shared.map(names.variables.of),
        targets: targetsOf(changes, [...locals, ...shared]),
        prints: changes.prints,
      },
    });
  }
  return { tasks, stretches };
}

export function markStretch({ id, node, locals }: StretchPlan, insertions: Insertions): void {
  // Reading a variable throws if it has not been initialised yet.
  const enter = `if ($ss.surveys(${id})) try { $ss.survey(${id}, [${locals.join(', ')}]); } catch {} `;
  if (ts.isVariableStatement(node)) {
    insertions.wrapStatement(node, enter);
    // A destructuring closes its iterator however it ends. It is a `finally` that needs neither a block nor a frame.
    const { initializer } = node.declarationList.declarations[0];
    insertions.wrap(initializer!, '([$ss.result = (', `)] = $ss.within(${id}), $ss.result)`);
  } else if (ts.isStatement(node))
    insertions.wrapStatement(node, `${enter}try { `, ` } finally { $ss.past(${id}); }`);
  else insertions.wrap(node, `${enter}try { `, ` } finally { $ss.past(${id}); }`);
}
