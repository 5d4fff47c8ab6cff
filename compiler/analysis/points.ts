import { ts } from 'ts-morph';
import type { Drivers } from './drivers.js';
import { ancestorsOf, findOwn, isLoop, statementsOf, type Scope } from './syntax.js';

/** A statement, or the expression that is an arrow's body, before which the scout can be launched. */
export interface Point {
  readonly id: number;
  readonly node: ts.Node;
  readonly scope: Scope;
}

/** Points are numbered from 1, in the order of their function's text. */
export function planPoints(drivers: Drivers): Point[] {
  return drivers.scopes
    .flatMap((scope) =>
      candidatesIn(scope, drivers)
        .filter((node) => hasCallsAhead(node, scope, drivers))
        .map((node) => ({ node, scope })),
    )
    .map((point, index) => ({ ...point, id: index + 1 }));
}

function candidatesIn(scope: Scope, drivers: Drivers): ts.Node[] {
  // Neither can be resumed as a plain function.
  if (!ts.isSourceFile(scope) && scope.asteriskToken) return [];
  return statementsOf(scope).flatMap((top) =>
    findOwn(top, (node) => {
      if (!drivers.bears(node) || (node !== top && !ts.isStatement(node))) return false;
      if (ts.isIfStatement(node) || ts.isSwitchStatement(node))
        return drivers.bears(node.expression) && !ts.isLabeledStatement(node.parent);
      if (ts.isLabeledStatement(node.parent)) return false;
      if (ts.isLabeledStatement(node)) return isLoop(node.statement);
      return !ts.isBlock(node) && !ts.isTryStatement(node) && isAfterSuper(node, scope);
    }),
  );
}

function isAfterSuper(node: ts.Node, scope: Scope): boolean {
  const calls = ts.isConstructorDeclaration(scope) ? findOwn(scope.body, ts.isCallExpression) : [];
  return calls.every((call) => call.expression.kind !== ts.SyntaxKind.SuperKeyword || call.end <= node.pos);
}

/** A single call has nothing to run beside, and a single driver launches the scout itself, closer to its calls. */
function hasCallsAhead(node: ts.Node, scope: Scope, drivers: Drivers): boolean {
  const own = drivers.sitesIn(node).filter((site) => drivers.canFollow(site));
  if (own.length === 0) return false;
  const later = [node, ...ancestorsOf(node)].flatMap((step) => {
    const siblings = (step.parent as ts.Block).statements ?? [];
    return siblings.filter(({ pos }) => pos >= step.end).flatMap((sibling) => drivers.sitesIn(sibling));
  });
  const sites = [...own, ...later.filter((site) => drivers.canFollow(site))];
  return (
    new Set(sites.map(({ call }) => call)).size > 1 || sites.some((site) => drivers.repeats(site, scope))
  );
}
