import { ancestorsOf, contains, findOwn, inner, isLoop, scopeOf } from '../syntax.js';
import { ts } from '../typescript.js';

export type Jump = ts.BreakOrContinueStatement | ts.ReturnStatement;

export function isJump(node: ts.Node): node is Jump {
  return ts.isBreakOrContinueStatement(node) || ts.isReturnStatement(node);
}

/** What a jump leaves: a loop's body for `continue`, a statement for `break`, a function for `return`. */
export function targetOf(jump: Jump): ts.Node {
  if (ts.isReturnStatement(jump)) return scopeOf(jump);
  const isBreak = ts.isBreakStatement(jump);
  let target = ancestorsOf(jump).find((node) =>
    jump.label
      ? ts.isLabeledStatement(node) && node.label.text === jump.label.text
      : isLoop(node) || (isBreak && ts.isSwitchStatement(node)),
  )!;
  while (ts.isLabeledStatement(target)) target = target.statement;
  return isBreak ? target : (target as ts.IterationStatement).statement;
}

export function jumpsOutOf(node: ts.Node): Jump[] {
  return findOwn(node, isJump).filter((jump) => {
    const target = targetOf(jump);
    return !contains(node, target) || (target === node && ts.isContinueStatement(jump));
  });
}

/** The loops that a jump ends. */
export function loopsEndedBy(jump: Jump): ts.IterationStatement[] {
  const target = targetOf(jump);
  return ancestorsOf(jump).filter(
    (node): node is ts.IterationStatement =>
      isLoop(node) && contains(target, node) && !(node === target && ts.isContinueStatement(jump)),
  );
}

/** A `throw`, or a call that never returns, such as `process.exit`. */
export function isAbort(node: ts.Node, checker: ts.TypeChecker): boolean {
  if (ts.isThrowStatement(node)) return true;
  const call = ts.isExpressionStatement(node) ? inner(node.expression) : undefined;
  return (
    call !== undefined &&
    ts.isCallExpression(call) &&
    (checker.getTypeAtLocation(call).flags & ts.TypeFlags.Never) !== 0
  );
}
