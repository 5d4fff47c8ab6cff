// What a proof needs to know of the syntax.
import { ts } from 'ts-morph';
import { ANY_KEY } from '../../../runtime/manifest.js';
import type { Symbols } from '../symbols.js';
import { changeOf, inner, isAssignment, isFn, outer } from '../syntax.js';

const { SyntaxKind } = ts;

/** Code that runs its parts and gives no object. */
export const PLAIN_KINDS = new Set([
  SyntaxKind.Block,
  SyntaxKind.ExpressionStatement,
  SyntaxKind.VariableStatement,
  SyntaxKind.VariableDeclarationList,
  SyntaxKind.IfStatement,
  SyntaxKind.ForStatement,
  SyntaxKind.WhileStatement,
  SyntaxKind.DoStatement,
  SyntaxKind.SwitchStatement,
  SyntaxKind.CaseBlock,
  SyntaxKind.CaseClause,
  SyntaxKind.DefaultClause,
  SyntaxKind.TryStatement,
  SyntaxKind.TemplateExpression,
  SyntaxKind.TemplateSpan,
  SyntaxKind.TypeOfExpression,
  SyntaxKind.VoidExpression,
  SyntaxKind.ComputedPropertyName,
]);
export const INERT_KINDS = new Set([
  SyntaxKind.NumericLiteral,
  SyntaxKind.BigIntLiteral,
  SyntaxKind.StringLiteral,
  SyntaxKind.TrueKeyword,
  SyntaxKind.FalseKeyword,
  SyntaxKind.NullKeyword,
  SyntaxKind.OmittedExpression,
  SyntaxKind.NoSubstitutionTemplateLiteral,
  SyntaxKind.TemplateHead,
  SyntaxKind.TemplateMiddle,
  SyntaxKind.TemplateTail,
  SyntaxKind.BreakStatement,
  SyntaxKind.ContinueStatement,
  SyntaxKind.EmptyStatement,
  SyntaxKind.ExportKeyword,
  SyntaxKind.InterfaceDeclaration,
  SyntaxKind.TypeAliasDeclaration,
]);

/** Operators that give, or assign, one of their operands as it is. */
export const PASSING_KINDS = new Set([
  SyntaxKind.EqualsToken,
  SyntaxKind.CommaToken,
  SyntaxKind.BarBarToken,
  SyntaxKind.AmpersandAmpersandToken,
  SyntaxKind.QuestionQuestionToken,
  SyntaxKind.BarBarEqualsToken,
  SyntaxKind.AmpersandAmpersandEqualsToken,
  SyntaxKind.QuestionQuestionEqualsToken,
]);

/** An index can be spelt in many ways, so it counts as any key. */
export function fieldFor(name: string | undefined): string {
  return name !== undefined && /^[#a-z_$]/i.test(name) && name !== 'NaN' && name !== 'Infinity'
    ? name
    : ANY_KEY;
}

const NUMERIC_OPERATOR = /^(-|\*\*?|\/|%|&|\||\^|<<|>>>?)=?$/;

/** Whether the expression gives a number or a bigint, whatever the types say. A variable may be `undefined` too. */
export function isNumeric(
  expression: ts.Node,
  symbols: Symbols,
  assumed: readonly ts.Symbol[] = [],
): boolean {
  const node = inner(expression);
  if (ts.isNumericLiteral(node) || ts.isPostfixUnaryExpression(node)) return true;
  if (ts.isPrefixUnaryExpression(node)) return node.operator !== SyntaxKind.ExclamationToken;
  if (ts.isBinaryExpression(node)) {
    const operator = node.operatorToken.getText();
    if (operator === '=') return isNumeric(node.right, symbols, assumed);
    if (/^\+=?$/.test(operator))
      return [node.left, node.right].every((side) => isNumeric(side, symbols, assumed));
    return NUMERIC_OPERATOR.test(operator);
  }
  const symbol = ts.isIdentifier(node) ? symbols.named(node) : undefined;
  if (symbol === undefined || symbol.declarations!.length > 1) return false;
  if (assumed.includes(symbol)) return true;
  const first = isVariable(symbol) ? symbols.initialiserOf(symbol) : undefined;
  const changes = symbols
    .referencesTo(symbol)
    .filter(changeOf)
    .map((use) => outer(use).parent);
  const isOperation = (change: ts.Node): boolean =>
    isAssignment(change) || ts.isPrefixUnaryExpression(change) || ts.isPostfixUnaryExpression(change);
  return (
    first !== undefined &&
    changes.every(isOperation) &&
    [first, ...changes].every((value) => isNumeric(value, symbols, [...assumed, symbol]))
  );
}

/** One in a namespace is a property too, and has other names. */
export function isVariable({ declarations }: ts.Symbol): boolean {
  return declarations!.every(
    (node) =>
      (ts.isVariableDeclaration(node) ||
        ts.isParameter(node) ||
        ts.isBindingElement(node) ||
        ts.isEnumDeclaration(node)) &&
      !ts.findAncestor(node, ts.isModuleBlock),
  );
}

/** What decides the meaning of `this` at `node`. */
export function ownerOfThis(node: ts.Node): ts.Node | undefined {
  return ts.findAncestor(
    node.parent,
    (found) => (isFn(found) && !ts.isArrowFunction(found)) || ts.isClassElement(found),
  );
}
