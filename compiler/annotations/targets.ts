import { findOwn, isInvocation, isLoop } from '../syntax.js';
import { ts } from '../typescript.js';
import type { TaskFunction } from './types.js';

/** The nodes that begin with the token, outermost first. */
function nodesFrom(token: ts.Node): ts.Node[] {
  const nodes: ts.Node[] = [];
  const start = token.getStart();
  for (let node = token; !ts.isSourceFile(node) && node.getStart() === start; node = node.parent) {
    nodes.unshift(node);
  }
  return nodes;
}

export function statementAt(token: ts.Node): ts.Statement | undefined {
  const statement = nodesFrom(token).find(ts.isStatement);
  // TypeScript counts the blocks of functions and of `try` as statements, though nothing can precede them.
  const isBody =
    statement && ts.isBlock(statement) && !ts.isBlock(statement.parent) && !ts.isSourceFile(statement.parent);
  return isBody ? undefined : statement;
}

export function unlabelled(statement: ts.Statement): ts.Statement {
  return ts.isLabeledStatement(statement) ? unlabelled(statement.statement) : statement;
}

/** The statement at the token, if it has a call or a loop. */
export function workAt(token: ts.Node): ts.Statement | undefined {
  const statement = nodesFrom(token).find(ts.isStatement);
  if (statement === undefined || ts.isDeclarationStatement(statement) || ts.isEmptyStatement(statement))
    return statement && ts.isExportAssignment(statement) ? statement : undefined;
  const isBody = ts.isFunctionLike(statement.parent) || ts.isClassStaticBlockDeclaration(statement.parent);
  const works = (node: ts.Node): boolean =>
    isInvocation(node) || isLoop(node) || ts.isAwaitExpression(node) || ts.isTaggedTemplateExpression(node);
  return isBody || findOwn(statement, works).length === 0 ? undefined : statement;
}

export function loopAt(token: ts.Node): ts.IterationStatement | undefined {
  let statement = statementAt(token);
  while (statement && ts.isLabeledStatement(statement)) statement = statement.statement;
  return statement && ts.isIterationStatement(statement, false) ? statement : undefined;
}

/** The function with a body that the code at the token declares, of any kind. */
export function functionAt(token: ts.Node): ts.FunctionLikeDeclaration | undefined {
  const nodes = nodesFrom(token);
  // A comment may also follow a decorator or a modifier.
  const { parent } = nodes[0];
  if (ts.isFunctionLike(parent) && token.end < parent.parameters.pos) nodes.push(parent);
  return nodes.map(functionOf).find((found) => found !== undefined);
}

function isWrapper(
  node: ts.Node,
): node is ts.ParenthesizedExpression | ts.AssertionExpression | ts.SatisfiesExpression {
  return (
    ts.isParenthesizedExpression(node) || ts.isAssertionExpression(node) || ts.isSatisfiesExpression(node)
  );
}

function isAssignment(node: ts.Node): node is ts.BinaryExpression {
  return ts.isBinaryExpression(node) && node.operatorToken.kind === ts.SyntaxKind.EqualsToken;
}

function isInitialised(
  node: ts.Node,
): node is ts.VariableDeclaration | ts.PropertyDeclaration | ts.PropertyAssignment {
  return ts.isVariableDeclaration(node) || ts.isPropertyDeclaration(node) || ts.isPropertyAssignment(node);
}

function functionOf(node: ts.Node): ts.FunctionLikeDeclaration | undefined {
  if (ts.isVariableStatement(node)) return functionOf(node.declarationList);
  if (ts.isVariableDeclarationList(node)) return node.declarations[0] && functionOf(node.declarations[0]);
  if (isInitialised(node)) return node.initializer && functionOf(node.initializer);
  if (isWrapper(node) || ts.isExportAssignment(node)) return functionOf(node.expression);
  if (isAssignment(node)) return functionOf(node.right);
  if (ts.isFunctionDeclaration(node) || ts.isMethodDeclaration(node)) return implementationOf(node);
  if (ts.isFunctionExpression(node) || ts.isArrowFunction(node)) return node;
  return ts.isAccessor(node) || ts.isConstructorDeclaration(node) ? node : undefined;
}

function implementationOf(node: ts.FunctionDeclaration | ts.MethodDeclaration): TaskFunction | undefined {
  if (node.body) return node;
  return ts.forEachChild(node.parent, (sibling) => {
    if (!ts.isFunctionDeclaration(sibling) && !ts.isMethodDeclaration(sibling)) return undefined;
    const implementsIt =
      sibling.pos > node.pos && sibling.body && sibling.name?.getText() === node.name?.getText();
    return implementsIt ? sibling : undefined;
  });
}

export function canBeTask(node: ts.FunctionLikeDeclaration): node is TaskFunction {
  return !node.asteriskToken && !ts.isAccessor(node) && !ts.isConstructorDeclaration(node);
}

/** Describes a function that `canBeTask` refuses. */
export function describeKind(node: ts.FunctionLikeDeclaration): string {
  if (ts.isGetAccessor(node)) return 'A getter';
  if (ts.isSetAccessor(node)) return 'A setter';
  return ts.isConstructorDeclaration(node) ? 'A constructor' : 'A generator';
}

/** The name by which the program calls the function, if it has one. */
export function nameNodeOf(node: TaskFunction): ts.Node | undefined {
  let holder = node.parent;
  while (isWrapper(holder)) holder = holder.parent;
  if (isInitialised(holder)) return holder.name;
  if (isAssignment(holder))
    return ts.isPropertyAccessExpression(holder.left) ? holder.left.name : holder.left;
  return node.name;
}
