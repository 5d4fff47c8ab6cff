// What a proof needs to know of the syntax.
import { ts } from 'ts-morph';
import { ANY_KEY } from '../../../runtime/manifest.js';
import { isFn } from '../syntax.js';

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
