import type { SourceRange } from './annotations/types.js';
import { ts } from './typescript.js';

// Each member of `ts` is a getter, and these are used for every node of the program.
const { forEachChild, isFunctionLike, isIdentifier, isTypeNode, SyntaxKind } = ts;

/** A function with a body. */
export type Fn = ts.FunctionLikeDeclaration & { readonly body: ts.ConciseBody };

/** Something whose statements run in order. */
export type FunctionScope = Fn | ts.SourceFile;

export type Class = ts.ClassLikeDeclaration;

export type CallOrNew = ts.CallExpression | ts.NewExpression;

export function isFn(node: ts.Node): node is Fn {
  return isFunctionLike(node) && 'body' in node && node.body !== undefined;
}

export function isInvocation(node: ts.Node): node is CallOrNew {
  return node.kind === SyntaxKind.CallExpression || node.kind === SyntaxKind.NewExpression;
}

export function isAccess(node: ts.Node): node is ts.PropertyAccessExpression | ts.ElementAccessExpression {
  return (
    node.kind === SyntaxKind.PropertyAccessExpression || node.kind === SyntaxKind.ElementAccessExpression
  );
}

export function isLoop(node: ts.Node): node is ts.IterationStatement {
  return ts.isIterationStatement(node, false);
}

export function isThis(node: ts.Node): boolean {
  return node.kind === SyntaxKind.ThisKeyword || node.kind === SyntaxKind.SuperKeyword;
}

type Wrapper =
  ts.ParenthesizedExpression | ts.AssertionExpression | ts.NonNullExpression | ts.SatisfiesExpression;

const WRAPPERS = new Set([
  SyntaxKind.ParenthesizedExpression,
  SyntaxKind.AsExpression,
  SyntaxKind.TypeAssertionExpression,
  SyntaxKind.NonNullExpression,
  SyntaxKind.SatisfiesExpression,
]);

function isWrapper(node: ts.Node): node is Wrapper {
  return WRAPPERS.has(node.kind);
}

/** Without parentheses and type assertions. */
export function inner(node: ts.Node): ts.Node {
  return isWrapper(node) ? inner(node.expression) : node;
}

/** With them. */
export function outer(node: ts.Node): ts.Node {
  return isWrapper(node.parent) ? outer(node.parent) : node;
}

export function hasModifier(node: ts.Node, kind: ts.ModifierSyntaxKind): boolean {
  return (
    (node as { modifiers?: readonly ts.Node[] }).modifiers?.some((modifier) => modifier.kind === kind) ??
    false
  );
}

export function isAsync(node: ts.Node): boolean {
  return hasModifier(node, ts.SyntaxKind.AsyncKeyword);
}

export function isStatic(node: ts.Node): boolean {
  return hasModifier(node, ts.SyntaxKind.StaticKeyword);
}

/** Types and ambient declarations leave no code. */
export function isErased(node: ts.Node): boolean {
  switch (node.kind) {
    case SyntaxKind.Identifier:
    case SyntaxKind.ExpressionWithTypeArguments:
      return false;
    case SyntaxKind.HeritageClause:
      return (node as ts.HeritageClause).token === SyntaxKind.ImplementsKeyword;
    case SyntaxKind.InterfaceDeclaration:
    case SyntaxKind.TypeAliasDeclaration:
    case SyntaxKind.TypeParameter:
      return true;
    default:
      return isTypeNode(node) || hasModifier(node, SyntaxKind.DeclareKeyword);
  }
}

/** Visits `node` and the code below it. Where `visit` gives false, it goes no deeper. */
export function walk(node: ts.Node, visit: (node: ts.Node) => boolean | void): void {
  const enter = (next: ts.Node): void => {
    if (!isErased(next) && visit(next) !== false) forEachChild(next, enter);
  };
  enter(node);
}

/** The nodes at or below `root` that pass `test`, not counting those inside functions. */
export function findOwn<T extends ts.Node>(root: ts.Node, test: (node: ts.Node) => node is T): T[];
export function findOwn(root: ts.Node, test: (node: ts.Node) => boolean): ts.Node[];
export function findOwn(root: ts.Node, test: (node: ts.Node) => boolean): ts.Node[] {
  const found: ts.Node[] = [];
  walk(root, (node) => {
    if (test(node)) found.push(node);
    if (isFn(node) && node.name && ts.isComputedPropertyName(node.name))
      found.push(...findOwn(node.name, test));
    return !isFn(node) && !ts.isClassLike(node);
  });
  return found;
}

/** Whether `code` is a function of which each call has its own copy of the variable. */
export function hasOwnCopy(code: ts.Node, { valueDeclaration }: ts.Symbol): boolean {
  return (
    isFn(code) &&
    valueDeclaration !== undefined &&
    valueDeclaration !== code &&
    contains(code, valueDeclaration)
  );
}

export function contains(ancestor: ts.Node, node: ts.Node): boolean {
  return (
    node.pos >= ancestor.pos && node.end <= ancestor.end && node.getSourceFile() === ancestor.getSourceFile()
  );
}

/** The computed name of a method belongs to the code round it. */
function isTopOfScope(node: ts.Node): boolean {
  const parent = node.parent as ts.Node | undefined;
  return (
    parent !== undefined && (ts.isSourceFile(parent) || (isFn(parent) && !ts.isComputedPropertyName(node)))
  );
}

export function scopeOf(node: ts.Node): FunctionScope {
  return ts.findAncestor(node, isTopOfScope)?.parent as FunctionScope;
}

/** The ancestors of `node` inside its function, from the nearest. */
export function ancestorsOf(node: ts.Node): ts.Node[] {
  const ancestors: ts.Node[] = [];
  for (let at = node; !isTopOfScope(at); at = at.parent) ancestors.push(at.parent);
  return ancestors;
}

const thisUses = new WeakMap<ts.Node, readonly ts.Node[]>();

/** The uses of `this` and `super` that mean the `this` of `fn`. */
export function usesOfThis(fn: ts.Node): readonly ts.Node[] {
  if (thisUses.has(fn)) return thisUses.get(fn)!;
  const uses: ts.Node[] = [];
  thisUses.set(fn, uses);
  walk(fn, (node) => {
    if (isThis(node)) uses.push(node);
    return node === fn || ts.isArrowFunction(node) || !(isFn(node) || ts.isClassLike(node));
  });
  return uses;
}

export function boundNames(name: ts.BindingName): ts.Identifier[] {
  if (ts.isIdentifier(name)) return [name];
  return name.elements.flatMap((element) => (ts.isBindingElement(element) ? boundNames(element.name) : []));
}

export function parametersOf(fn: ts.SignatureDeclaration): ts.ParameterDeclaration[] {
  return fn.parameters.filter(({ name }) => !ts.isIdentifier(name) || name.text !== 'this');
}

export function isAssignment(node: ts.Node): node is ts.AssignmentExpression<ts.AssignmentOperatorToken> {
  if (!ts.isBinaryExpression(node)) return false;
  const { kind } = node.operatorToken;
  return kind >= ts.SyntaxKind.FirstAssignment && kind <= ts.SyntaxKind.LastAssignment;
}

export function isPlainAssignment(node: ts.Node): node is ts.AssignmentExpression<ts.EqualsToken> {
  return ts.isBinaryExpression(node) && node.operatorToken.kind === ts.SyntaxKind.EqualsToken;
}

export function isShortCircuit(
  node: ts.Node,
): node is ts.BinaryExpression & { operatorToken: ts.Token<ts.LogicalOperator> } {
  if (!ts.isBinaryExpression(node)) return false;
  const { AmpersandAmpersandToken, BarBarToken, QuestionQuestionToken } = ts.SyntaxKind;
  return [AmpersandAmpersandToken, BarBarToken, QuestionQuestionToken].includes(node.operatorToken.kind);
}

/** How the code changes the variable or property that `node` names: `update` also reads it. */
export function changeOf(node: ts.Node): 'assign' | 'update' | undefined {
  const target = outer(node);
  const { parent } = target;
  if (isAssignment(parent) && parent.left === target) return isPlainAssignment(parent) ? 'assign' : 'update';
  if (ts.isPrefixUnaryExpression(parent) || ts.isPostfixUnaryExpression(parent)) {
    const counts =
      parent.operator === ts.SyntaxKind.PlusPlusToken || parent.operator === ts.SyntaxKind.MinusMinusToken;
    return counts ? 'update' : undefined;
  }
  if (ts.isDeleteExpression(parent)) return 'assign';
  if (ts.isForOfStatement(parent) || ts.isForInStatement(parent)) {
    return parent.initializer === target ? 'assign' : undefined;
  }
  if (ts.isArrayLiteralExpression(parent)) return changeOf(parent);
  const inPattern =
    ts.isSpreadElement(parent) ||
    ts.isSpreadAssignment(parent) ||
    (ts.isShorthandPropertyAssignment(parent) && parent.name === target) ||
    (ts.isPropertyAssignment(parent) && parent.initializer === target);
  return inPattern && !isInvocation(parent.parent) ? changeOf(parent.parent) : undefined;
}

/** The call of which `node` is the callee. */
export function callOf(node: ts.Node): CallOrNew | undefined {
  const callee = outer(node);
  return isInvocation(callee.parent) && callee.parent.expression === callee ? callee.parent : undefined;
}

/** The call of which `node` is an argument. */
export function callTaking(node: ts.Node): CallOrNew | undefined {
  const argument = outer(node);
  const { parent } = argument;
  return isInvocation(parent) && parent.expression !== argument ? parent : undefined;
}

/** The access of which `node` is the object. */
export function accessOn(
  node: ts.Node,
): ts.PropertyAccessExpression | ts.ElementAccessExpression | undefined {
  const object = outer(node);
  return isAccess(object.parent) && object.parent.expression === object ? object.parent : undefined;
}

/** The name of the property, unless it is computed or an index. */
export function keyOf(access: ts.PropertyAccessExpression | ts.ElementAccessExpression): string | undefined {
  if (ts.isPropertyAccessExpression(access)) return access.name.text;
  return ts.isStringLiteralLike(access.argumentExpression) ? access.argumentExpression.text : undefined;
}

export function nameOfMember({ name }: { name?: ts.Node }): string | undefined {
  return name && (ts.isMemberName(name) || ts.isStringLiteral(name)) ? name.text : undefined;
}

/** The name of the method or function that `call` calls. */
export function calledName(call: CallOrNew): string | undefined {
  const callee = inner(call.expression);
  return isAccess(callee) ? keyOf(callee) : ts.isIdentifier(callee) ? callee.text : undefined;
}

/** Whether an identifier stands for a variable, and not for a property, a label or its own declaration. */
export function isReference(node: ts.Node): node is ts.Identifier {
  if (!isIdentifier(node)) return false;
  const parent = node.parent as ts.Node & { name?: ts.Node; propertyName?: ts.Node; label?: ts.Node };
  if (ts.isShorthandPropertyAssignment(parent)) return true;
  return parent.name !== node && parent.propertyName !== node && parent.label !== node;
}

export function heritageOf(derived: ts.ClassLikeDeclaration): ts.Expression | undefined {
  return derived.heritageClauses?.find(({ token }) => token === ts.SyntaxKind.ExtendsKeyword)?.types[0]
    .expression;
}

export function constructorIn(type: ts.ClassLikeDeclaration): (Fn & ts.ConstructorDeclaration) | undefined {
  return type.members.find(
    (member): member is Fn & ts.ConstructorDeclaration => ts.isConstructorDeclaration(member) && isFn(member),
  );
}

const RESERVED = new Set('implements interface package private protected public static'.split(' '));

/** Sloppy code may give a variable a name that strict code reserves. */
export function isReservedWhenStrict(name: string): boolean {
  return RESERVED.has(name);
}

export function placeOf(node: ts.Node): SourceRange {
  return { file: node.getSourceFile(), start: node.getStart(), end: node.end };
}

export function statementsOf(scope: FunctionScope): readonly ts.Node[] {
  if (ts.isSourceFile(scope)) return scope.statements;
  return ts.isBlock(scope.body) ? scope.body.statements : [scope.body];
}
