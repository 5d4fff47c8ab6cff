// The scout's code must notice when it looks at a future, or at memory that a pending call will change.
import type { Analysis } from '../../analysis/analysis.js';
import {
  changesReceiver,
  dotted,
  isPrimitive,
  isShallow,
  isView,
  mayBeView,
  STORES,
  VIEW_SHAPE,
} from '../../analysis/builtins.js';
import {
  accessOn,
  calledName,
  callOf,
  callTaking,
  changeOf,
  inner,
  isAccess,
  isPlainAssignment,
  isReference,
  isThis,
  keyOf,
  outer,
  type CallOrNew,
} from '../../syntax.js';
import { ts } from '../../typescript.js';
import type { CodeGuard } from '../code.js';

const USE: CodeGuard = { kind: 'use' };
const READ: CodeGuard = { kind: 'read' };
const WRITE: CodeGuard = { kind: 'write' };
const WHOLE: CodeGuard = { kind: 'whole' };

/** Operators that would give an answer for a future without asking for its value. */
const COMPARES = /^([!=]==?|instanceof|in)$/;
const TESTS_LEFT = /^(&&|\|\||\?\?)$/;

export function guardOf(node: ts.Node, analysis: Analysis, tasksWrite: boolean): CodeGuard | undefined {
  const isValue =
    isReference(node) || isAccess(node) || ts.isCallExpression(node) || ts.isAwaitExpression(node);
  const holds =
    ts.isArrayLiteralExpression(node) ||
    ts.isObjectLiteralExpression(node) ||
    node.kind === ts.SyntaxKind.ThisKeyword;
  if ((!isValue && !holds) || changeOf(node) || analysis.symbols.foreign(node)) return undefined;
  // It holds no future, and may be evaluated as the scout loads, when no guard can run.
  if (analysis.constants.isPure(node)) return undefined;
  const access = accessOn(node);
  if (access) return guardOfObject(node, access, analysis, tasksWrite);
  const call = callTaking(node);
  if (call) return guardOfArgument(node, call, analysis);
  const { parent } = outer(node);
  if (isLookedThrough(outer(node), parent)) return READ;
  return isValue && isTested(outer(node), parent) ? USE : undefined;
}

function guardOfObject(
  node: ts.Node,
  access: ts.PropertyAccessExpression | ts.ElementAccessExpression,
  { symbols, callees }: Analysis,
  tasksWrite: boolean,
): CodeGuard | undefined {
  let chain: ts.Node = access;
  while (accessOn(chain)) chain = accessOn(chain)!;
  // A call here would end the chain's short circuit, or become the operand of `new`.
  if (ts.isOptionalChain(node) || ts.isNewExpression(callOf(chain) ?? chain)) return undefined;
  const type = symbols.checker.getTypeAtLocation(node);
  const key = keyOf(access);
  if (isPrimitive(type) || (key !== undefined && VIEW_SHAPE.has(key) && mayBeView(type))) {
    return access.questionDotToken ? USE : undefined;
  }
  const call = callOf(access);
  if (call && callees.of(call).length > 0) return USE;
  const changes = changeOf(access) !== undefined || (call !== undefined && changesReceiver(key ?? ''));
  if (changes && mayBeView(type)) return WRITE;
  // A private name is looked up without the prototype that forwards for a future.
  if (!tasksWrite && !mayBeView(type))
    return access.questionDotToken || key?.startsWith('#') ? USE : undefined;
  return key === undefined || call ? READ : { kind: 'read', key };
}

function guardOfArgument(
  node: ts.Node,
  call: CallOrNew,
  { symbols, callees, drivers }: Analysis,
): CodeGuard | undefined {
  const callee = inner(call.expression);
  if (callees.of(call).length > 0 || isThis(callee)) return undefined;
  const foreign = symbols.foreign(callee);
  const type = symbols.checker.getTypeAtLocation(node);
  if (foreign) {
    const name = dotted(foreign);
    if (name.startsWith('Promise.')) return undefined;
    const viewsBuffer = isAccess(node) ? keyOf(node) === 'buffer' : type.symbol?.name === 'ArrayBuffer';
    if (isPrimitive(type) || viewsBuffer) return USE;
    return isShallow(name) ? WRITE : WHOLE;
  }
  if (!isAccess(callee) || drivers.sitesAt(call).length > 0) return undefined;
  const receiver = symbols.checker.getTypeAtLocation(callee.expression);
  if (isView(receiver)) return isPrimitive(type) ? USE : WRITE;
  const isKey = calledName(call) === 'set' && call.arguments![0] === outer(node);
  if (STORES.has(calledName(call) ?? '') && !isKey) return undefined;
  const isPackage = /\/node_modules\/(?!.*\/lib\.[\w.]+\.d\.ts$)/.test(
    receiver.symbol?.declarations?.[0]?.getSourceFile().fileName ?? '',
  );
  return isPackage && !isPrimitive(type) ? WHOLE : isView(type) ? READ : USE;
}

function isLookedThrough(node: ts.Node, parent: ts.Node): boolean {
  if (ts.isSpreadElement(parent) || ts.isSpreadAssignment(parent)) return true;
  if (ts.isForOfStatement(parent) || ts.isForInStatement(parent)) return parent.expression === node;
  if (ts.isVariableDeclaration(parent)) return parent.initializer === node && !ts.isIdentifier(parent.name);
  const target = isPlainAssignment(parent) && parent.right === node ? inner(parent.left) : undefined;
  return (
    target !== undefined && (ts.isArrayLiteralExpression(target) || ts.isObjectLiteralExpression(target))
  );
}

function isTested(node: ts.Node, parent: ts.Node): boolean {
  if (ts.isBinaryExpression(parent)) {
    const operator = parent.operatorToken.getText();
    if (!TESTS_LEFT.test(operator)) return COMPARES.test(operator);
    return parent.left === node || isTested(outer(parent), outer(parent).parent);
  }
  if (ts.isPrefixUnaryExpression(parent)) return parent.operator === ts.SyntaxKind.ExclamationToken;
  if (ts.isConditionalExpression(parent) || ts.isForStatement(parent)) return parent.condition === node;
  // What a callback returns may be a test too, as in `filter`.
  const taker = ts.isArrowFunction(parent) ? callTaking(parent) : undefined;
  if (taker) return /^(filter|find\w*|some|every)$/.test(calledName(taker) ?? '');
  return (
    ts.isIfStatement(parent) ||
    ts.isWhileStatement(parent) ||
    ts.isDoStatement(parent) ||
    ts.isSwitchStatement(parent) ||
    ts.isCaseClause(parent) ||
    ts.isTypeOfExpression(parent)
  );
}
