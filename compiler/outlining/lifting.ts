// Says which expressions can be wrapped in an arrow where they stand.
import type { Analysis } from '../analysis/analysis.js';
import { awaits, canMove } from '../analysis/trusted/moves.js';
import {
  changeOf,
  inner,
  isAccess,
  isAssignment,
  isFn,
  isInvocation,
  outer,
  type CallOrNew,
} from '../syntax.js';
import { ts } from '../typescript.js';
import { isAwaited } from './calls.js';
import { guardFor, isQuoted } from './quotes.js';

export function canLift(node: ts.Node): boolean {
  const { parent } = outer(node);
  const isValue =
    isInvocation(node) ||
    ts.isAwaitExpression(node) ||
    ts.isConditionalExpression(node) ||
    (ts.isBinaryExpression(node) && !isAssignment(node)) ||
    isAccess(node);
  // A method needs its receiver, and `a?.b` decides for the rest of its chain.
  const isBound =
    ((isInvocation(parent) || ts.isTaggedTemplateExpression(parent)) &&
      isAccess(node) &&
      outer(node).pos <
        (ts.isTaggedTemplateExpression(parent) ? parent.template.pos : parent.expression.end)) ||
    (ts.isOptionalChain(node) && ts.isOptionalChain(node.parent) && node.parent.expression === node);
  if (!isValue || isBound || changeOf(node) || !canMove(node) || !guardFor(node)) return false;
  if (followsTypeArguments(node)) return false;
  if (!awaits(node)) return !isAwaited(node);
  // The program needs a statement before it, for a variable.
  const holder = ts.findAncestor(node, (found) => ts.isStatement(found) || isFn(found));
  return ts.isAwaitExpression(node) && !isFn(holder!);
}

/** Its function is then looked up after its arguments, so it must be one that is always there. */
export function canLiftCall(call: CallOrNew, { symbols, constants }: Analysis): call is ts.CallExpression {
  const symbol = ts.isIdentifier(call.expression) ? symbols.named(call.expression) : undefined;
  return (
    ts.isCallExpression(call) &&
    !call.questionDotToken &&
    !call.arguments.some((argument) => ts.isSpreadElement(argument) || isFn(inner(argument))) &&
    !isAwaited(call) &&
    !isQuoted(call) &&
    !followsTypeArguments(call) &&
    symbol !== undefined &&
    constants.isCode(symbol)
  );
}

/** With a bracket in place of `work(n)`, TypeScript would read `f(a < b, c > work(n))` as a generic call of `a`. */
function followsTypeArguments(node: ts.Node): boolean {
  const statement = ts.findAncestor(node, ts.isStatement)!;
  return /<[^]*(?<!=)>$/.test(node.getSourceFile().text.slice(statement.getStart(), node.pos));
}

/** The expression that is all the work of a statement. */
export function soleValueOf(statement: ts.Node): ts.Node | undefined {
  if (ts.isExpressionStatement(statement) || ts.isReturnStatement(statement)) return statement.expression;
  const declarations = ts.isVariableStatement(statement) ? statement.declarationList.declarations : [];
  return declarations.length === 1 ? declarations[0].initializer : undefined;
}
