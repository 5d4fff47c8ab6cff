// An iterator cannot travel. So the main program counts the rounds of a loop, and the scout skips as many.
import { ts } from 'ts-morph';
import { ancestorsOf, contains, inner } from '../analysis/syntax.js';

export type Iteration = ts.ForOfStatement | ts.ForInStatement;

/** The loops that are under way at `node`, from the outermost. Each sends its source and its count. */
export function iterationsAround(node: ts.Node): Iteration[] {
  return ancestorsOf(node)
    .filter(
      (loop): loop is Iteration =>
        (ts.isForOfStatement(loop) || ts.isForInStatement(loop)) && contains(loop.statement, node),
    )
    .reverse();
}

/** The collection behind the loop: in `for (const x of map.values())`, the map. */
export function sourceOf(loop: Iteration): { node: ts.Node; method: string } {
  const call = inner(loop.expression);
  const callee = ts.isCallExpression(call) && call.arguments.length === 0 ? call.expression : undefined;
  const isView =
    callee &&
    ts.isPropertyAccessExpression(callee) &&
    /^(entries|keys|values)$/.test(callee.name.text) &&
    !ts.isOptionalChain(callee);
  return isView && callee.expression.kind !== ts.SyntaxKind.SuperKeyword
    ? { node: callee.expression, method: `.${callee.name.text}()` }
    : { node: loop.expression, method: '' };
}

/** What the scout iterates over when it starts inside the loop. */
export function resumptionOf(loop: Iteration): string {
  const slot = 1 + 2 * iterationsAround(loop).length;
  const source = `$ss.read($ss_state[${slot}])${sourceOf(loop).method}`;
  return `$ss.resume(() => ${ts.isForInStatement(loop) ? `Object.keys(${source})` : source}, $ss_state[${slot + 1}])`;
}
