import { ts } from 'ts-morph';
import type { Drivers } from './drivers.js';
import { ancestorsOf, findOwn, isLoop, statementsOf, type Scope } from './syntax.js';

/** A statement, or the expression that is an arrow's body, before which the scout can resume. */
export interface Point {
  readonly id: number;
  readonly node: ts.Node;
  readonly scope: Scope;
}

/**
 * Points are numbered from 1, in the order of their function's text. Besides those before calls, there is one
 * before each variable for which `mustRemake` holds, so that the scout can make its own.
 */
export function planPoints(
  drivers: Drivers,
  mustRemake: (variable: ts.VariableDeclaration) => boolean = () => false,
): Point[] {
  const pointsIn = (scope: Scope): ts.Node[] => {
    // A generator cannot be resumed as a plain function.
    if (!ts.isSourceFile(scope) && scope.asteriskToken) return [];
    const statements = statementsOf(scope);
    const early = statements
      .slice(
        0,
        statements.findLastIndex((statement) => drivers.bears(statement)),
      )
      .filter(
        (statement) =>
          ts.isVariableStatement(statement) && statement.declarationList.declarations.some(mustRemake),
      );
    const beforeCalls = candidatesIn(scope, drivers).filter((node) => hasCallsAhead(node, scope, drivers));
    return [...new Set([...early.filter((node) => isAfterSuper(node, scope)), ...beforeCalls])].sort(
      (a, b) => a.pos - b.pos,
    );
  };
  return drivers.scopes
    .flatMap((scope) => pointsIn(scope).map((node) => ({ node, scope })))
    .map((point, index) => ({ ...point, id: index + 1 }));
}

function candidatesIn(scope: Scope, drivers: Drivers): ts.Node[] {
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

/** A single call has nothing to run beside, and a single driver starts an epoch itself, closer to its calls. */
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
