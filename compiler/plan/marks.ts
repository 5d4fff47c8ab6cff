import type { Analysis } from '../analysis/analysis.js';
import type { CallSite } from '../analysis/drivers.js';
import { findOwn, isInvocation, isLoop, scopeOf, statementsOf, type FunctionScope } from '../syntax.js';
import { ts } from '../typescript.js';

/** A statement, or the expression that is an arrow's body, whose start the program tells the monitor of. */
export interface MarkPlan {
  readonly node: ts.Node;
  /** Its own calls of tasks, without those of the statements inside it. */
  readonly sites: readonly CallSite[];
}

/** In the functions that lead to tasks: each statement that calls one, is a barrier, or may take time itself. */
export function planMarks({ drivers, annotations }: Analysis): MarkPlan[] {
  const takesTime = (node: ts.Node): boolean =>
    findOwn(node, (part) => isInvocation(part) || isLoop(part) || ts.isAwaitExpression(part)).length > 0;

  function marksIn(scope: FunctionScope): MarkPlan[] {
    const tops = statementsOf(scope);
    const isUnit = (node: ts.Node): boolean =>
      tops.includes(node) ||
      (ts.isStatement(node) && !ts.isBlock(node) && !ts.isLabeledStatement(node.parent));
    const sites = drivers.sitesIn(scope);
    const holders = sites.map(({ call }) => ts.findAncestor(call, isUnit));
    // TypeScript lets nothing come before the `super()` of a class with fields.
    const superCalls = tops
      .flatMap((top) => findOwn(top, ts.isCallExpression))
      .filter(({ expression }) => expression.kind === ts.SyntaxKind.SuperKeyword);
    return tops
      .flatMap((top) => findOwn(top, isUnit))
      .filter((node) => scopeOf(node) === scope && superCalls.every(({ end }) => end <= node.pos))
      .filter((node) => {
        if (holders.includes(node) || annotations.barriers.has(node as ts.Statement)) return true;
        const outer = tops.includes(node) ? undefined : ts.findAncestor(node.parent, isUnit);
        return !drivers.bears(node) && (outer === undefined || drivers.bears(outer)) && takesTime(node);
      })
      .map((node) => ({
        node,
        sites: sites.filter(({ target }, index) => holders[index] === node && drivers.tasks.has(target)),
      }));
  }

  return drivers.scopes.flatMap(marksIn);
}
