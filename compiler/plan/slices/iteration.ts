import { ancestorsOf, contains, inner } from '../../syntax.js';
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
