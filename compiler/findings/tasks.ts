import type { Analysis } from '../analysis/analysis.js';
import { dotted } from '../analysis/builtins.js';
import { changesProcess, findOrderedEffect } from '../analysis/outside.js';
import { patchesIn } from '../analysis/set-up.js';
import { findStranded } from '../analysis/travel.js';
import type { TaskPlan } from '../plan/tasks/types.js';
import { obstacleAt } from '../diagnostics/obstacles.js';
import { isAccess, isAssignment, placeOf, walk } from '../syntax.js';
import type { Obstacle } from '../types.js';
import { ts } from '../typescript.js';

interface UnrepeatedPatch {
  readonly node: ts.Node;
  readonly name: string;
}

/** Why the task's calls will run on the main thread, as far as the source shows. The run's report has the rest. */
export function obstacleOfTask(
  plan: TaskPlan,
  patches: readonly UnrepeatedPatch[],
  analysis: Analysis,
): Obstacle | undefined {
  return (
    plan.mainOnly ??
    obstacleInValues(plan, analysis) ??
    [...plan.reach.parts].map((part) => part.obstacle).find(Boolean) ??
    obstacleInProcess(plan, analysis) ??
    obstacleInPatches(plan, patches) ??
    findOrderedEffect(
      plan.annotation,
      [...plan.reach.parts].map(({ root }) => root).filter((root) => !ts.isClassLike(root)),
      analysis,
    )
  );
}

function obstacleInValues(plan: TaskPlan, analysis: Analysis): Obstacle | undefined {
  const { annotation, parameters, captured, variables, info } = plan;
  const { checker } = analysis.symbols;
  const isPortable = (type: ts.Type): boolean => analysis.functionValues.travels(type);
  for (const [index, symbol] of [...parameters, ...captured, ...variables].entries()) {
    const found = findStranded(
      checker.getTypeOfSymbol(symbol),
      analysis,
      info.partial?.[index + 1],
      isPortable,
    );
    // Only a run shows whether a class is one of those that travel.
    if (found === undefined || checker.getTypeOfSymbol(symbol).getConstructSignatures().length > 0) continue;
    const where = `${found.what} in ${info.inputNames[index + 1]}${found.path}`;
    return obstacleAt(placeOf(analysis.symbols.declarationOf(symbol)!), 'input', where);
  }
  const returned = checker.getSignatureFromDeclaration(annotation.node)?.getReturnType();
  const result = returned && (info.isAsync ? checker.getAwaitedType(returned) : returned);
  const found = result && findStranded(result, analysis);
  if (found === undefined) return undefined;
  const { what, path } = found;
  if (what === 'a Promise' && path === '') return obstacleAt(annotation.place, 'promise');
  return obstacleAt(annotation.place, 'result', path ? `${what} in result${path}` : what);
}

function obstacleInProcess({ annotation }: TaskPlan, { symbols }: Analysis): Obstacle | undefined {
  let obstacle: Obstacle | undefined;
  walk(annotation.node, (node) => {
    const foreign = isAccess(node) ? symbols.foreign(node) : undefined;
    const name = foreign ? dotted(foreign) : '';
    const changes = changesProcess(node, name);
    if (!changes && name !== 'process.stdin') return;
    obstacle ??= obstacleAt(placeOf(node), 'needsMain', changes ? 'changes the process' : 'reads stdin');
  });
  return obstacle;
}

/** Workers lack these patches, which the comparison of the threads' built-ins shows. */
export function findUnrepeatedPatches(
  settings: ReadonlySet<ts.Node>,
  { symbols }: Analysis,
): UnrepeatedPatch[] {
  return symbols.files
    .flatMap((file) => file.statements)
    .filter((node) => ts.isExpressionStatement(node) && isAssignment(node.expression) && !settings.has(node))
    .flatMap((node) => patchesIn(node, symbols).map((name) => ({ node, name })));
}

function obstacleInPatches({ reach }: TaskPlan, patches: readonly UnrepeatedPatch[]): Obstacle | undefined {
  const found = patches.find(({ name }) => reach.has(`name:${name}`));
  return found && obstacleAt(placeOf(found.node), 'unrepeatable');
}
