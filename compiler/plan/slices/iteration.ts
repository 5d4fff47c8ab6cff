import type { Analysis } from '../../analysis/analysis.js';
import { VISITS_ELEMENTS } from '../../analysis/builtins.js';
import { ancestorsOf, calledName, contains, inner, isAccess, isAsync } from '../../syntax.js';
import { ts } from '../../typescript.js';
import type { Iteration } from './types.js';

/** The loops that are under way at `node`, from the outermost. */
export function iterationsAround(node: ts.Node): Iteration[] {
  return loopsAround(node).map(planIteration);
}

function loopsAround(node: ts.Node): Iteration['loop'][] {
  return ancestorsOf(node)
    .filter(
      (loop): loop is Iteration['loop'] =>
        (ts.isForOfStatement(loop) || ts.isForInStatement(loop)) && contains(loop.statement, node),
    )
    .reverse();
}

/** The callback that makes all of a statement's calls, once for each element of a list that the scout can get again. */
export function callbackOfRounds(statement: ts.Node, analysis: Analysis): ts.Node | undefined {
  const { drivers, symbols, callees, effects, annotations } = analysis;
  const sites = drivers.sitesIn(statement);
  if (sites.length !== 1 || !sites[0].isCallback) return undefined;
  const [{ call, reference, target }] = sites;
  const callee = inner(call.expression);
  if (!isAccess(callee) || callees.of(call).length > 0) return undefined;
  if (isAsync(target) || drivers.tasksOf(sites).some((id) => isAsync(annotations.tasks[id].node)))
    return undefined;
  const given = call.arguments!;
  const isFrom = callee.getText() === 'Array.from' && symbols.foreign(callee) && given.length === 2;
  const name = calledName(call) ?? '';
  // The wrapper passes no `this` on, and has another `length`, which only a built-in is sure not to mind.
  const isMethod =
    ((VISITS_ELEMENTS.has(name) && given.length === 1) || name === 'reduce') &&
    symbols.checker.isArrayLikeType(symbols.checker.getTypeAtLocation(callee.expression));
  const callback = given[isFrom ? 1 : 0];
  if (!(isFrom || isMethod) || inner(callback) !== reference) return undefined;
  const source = isFrom ? given[0] : callee.expression;
  const { writes, random } = effects.of(source);
  const changesOuter = writes.some(
    ({ root, weak }) =>
      !weak && (typeof root === 'string' || !contains(source, symbols.declarationOf(root)!)),
  );
  return changesOuter || random ? undefined : callback;
}

export function planIteration(loop: Iteration['loop']): Iteration {
  const call = inner(loop.expression);
  const callee = ts.isCallExpression(call) && call.arguments.length === 0 ? call.expression : undefined;
  const isView =
    callee &&
    ts.isPropertyAccessExpression(callee) &&
    /^(entries|keys|values)$/.test(callee.name.text) &&
    !ts.isOptionalChain(callee);
  const depth = loopsAround(loop).length;
  return isView && callee.expression.kind !== ts.SyntaxKind.SuperKeyword
    ? { loop, source: callee.expression, method: callee.name.text, depth }
    : { loop, source: loop.expression, method: undefined, depth };
}
