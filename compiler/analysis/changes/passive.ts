import { ts } from 'ts-morph';
import { dotted } from '../builtins.js';
import type { Symbols } from '../symbols.js';
import { changeOf, inner, isAssignment, isFn, isStatic, nameOfMember } from '../syntax.js';
import { isArithmetic, isInherited } from './library.js';

/** Methods that the engine calls to make a primitive of an object. */
export const CONVERSIONS = /^(toString|valueOf|toJSON|toLocaleString)$/;
const FORMATS = /^(toFixed|toPrecision|toString|join|padStart|padEnd)$/;

/**
 * Whether all the members of the class that can run without being called, its accessors and conversions, only
 * return a formula of their instance. A proof need not see such code run.
 */
export function isPassive(type: ts.ClassLikeDeclaration, symbols: Symbols): boolean {
  const isMethod = (name: string): boolean => symbols.membersNamed(name).some(ts.isMethodDeclaration);
  const isFormula = (wrapped: ts.Node): boolean => {
    const node = inner(wrapped);
    if (changeOf(node) || isAssignment(node)) return false;
    if (ts.isLiteralExpression(node) || node.kind === ts.SyntaxKind.ThisKeyword) return true;
    if (ts.isPrefixUnaryExpression(node)) return isFormula(node.operand);
    if (ts.isBinaryExpression(node)) return isFormula(node.left) && isFormula(node.right);
    if (ts.isConditionalExpression(node))
      return [node.condition, node.whenTrue, node.whenFalse].every(isFormula);
    if (ts.isTemplateExpression(node))
      return node.templateSpans.every(({ expression }) => isFormula(expression));
    if (ts.isElementAccessExpression(node))
      return ts.isNumericLiteral(node.argumentExpression) && isFormula(node.expression);
    if (ts.isPropertyAccessExpression(node)) {
      // It must not hand out a method.
      const name = node.name.text;
      return (
        (/^(length|size|name)$/.test(name) || !isInherited(name)) &&
        !isMethod(name) &&
        isFormula(node.expression)
      );
    }
    if (!ts.isCallExpression(node) || !node.arguments.every(isFormula)) return false;
    const foreign = symbols.foreign(node.expression);
    if (foreign) return isArithmetic(dotted(foreign));
    if (!ts.isPropertyAccessExpression(node.expression)) return false;
    const { name, expression } = node.expression;
    return (
      FORMATS.test(name.text) && (name.text === 'toString' || !isMethod(name.text)) && isFormula(expression)
    );
  };
  return type.members.every((member) => {
    // One whose name is computed may be either.
    const runsUnseen = ts.isAccessor(member) || CONVERSIONS.test(nameOfMember(member) ?? 'toString');
    if (!runsUnseen || isStatic(member) || !isFn(member) || ts.isConstructorDeclaration(member)) return true;
    const [statement, ...others] = (member.body as ts.Block).statements;
    const isOneReturn =
      member.parameters.length === 0 && others.length === 0 && statement && ts.isReturnStatement(statement);
    return isOneReturn && statement.expression !== undefined && isFormula(statement.expression);
  });
}
