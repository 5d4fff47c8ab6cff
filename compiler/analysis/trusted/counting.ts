// A loop that only counts can be run in strides: several rounds by an inner copy of the loop, and then as many steps at once.
import { boundNames, changeOf, inner, isAssignment, isReference, isThis, walk } from '../../syntax.js';
import { ts } from '../../typescript.js';
import { jumpsOutOf } from '../jumps.js';
import type { Symbols } from '../symbols.js';
import { mayBeGetter } from './elements.js';
import { awaits, canMove, variablesOf, type MovedVariables } from './moves.js';

/** `for (let i = start; test; i += step)`, where only the loop's head changes `i`. */
export interface Counting {
  readonly loop: ts.ForStatement;
  readonly counter: ts.Identifier;
  readonly step: number;
  /** Its test may be made again, and once that has failed it fails for all later values. */
  readonly isBounded: boolean;
  /** Those of its body. */
  readonly variables: MovedVariables;
}

const ARITHMETIC = /^([-+*/%&|^]|\*\*|<<|>>>?)$/;
const LARGEST_STEP = 2 ** 24;

function isArithmetic(node: ts.Node): node is ts.BinaryExpression {
  return ts.isBinaryExpression(node) && ARITHMETIC.test(node.operatorToken.getText());
}

/** A step of anything else would call its `valueOf`. */
function givesPrimitive(expression: ts.Node): boolean {
  const node = inner(expression);
  return ts.isNumericLiteral(node) || ts.isPrefixUnaryExpression(node) || isArithmetic(node);
}

function stepOf(node: ts.Node, isCounter: (node: ts.Node) => boolean): number {
  if (ts.isPrefixUnaryExpression(node) || ts.isPostfixUnaryExpression(node)) {
    if (!isCounter(node.operand)) return 0;
    const { PlusPlusToken, MinusMinusToken } = ts.SyntaxKind;
    return node.operator === PlusPlusToken ? 1 : node.operator === MinusMinusToken ? -1 : 0;
  }
  if (!isAssignment(node) || !isCounter(node.left) || !ts.isNumericLiteral(node.right)) return 0;
  const [size, operator] = [Number(node.right.text), node.operatorToken.getText()];
  if (!Number.isInteger(size) || size > LARGEST_STEP) return 0;
  return operator === '+=' ? size : operator === '-=' ? -size : 0;
}

function isBounded(
  test: ts.Node,
  step: number,
  isCounter: (node: ts.Node) => boolean,
  symbols: Symbols,
): boolean {
  const isBound = (expression: ts.Node): boolean => {
    const node = inner(expression);
    if (ts.isPropertyAccessExpression(node))
      return isBound(node.expression) && !mayBeGetter(node.name.text, symbols);
    if (isArithmetic(node)) return isBound(node.left) && isBound(node.right);
    return ts.isNumericLiteral(node) || isThis(node) || (ts.isIdentifier(node) && !isCounter(node));
  };
  return (
    ts.isBinaryExpression(test) &&
    (step > 0 ? /^<=?$/ : /^>=?$/).test(test.operatorToken.getText()) &&
    isCounter(test.left) &&
    isBound(test.right) &&
    !symbols.files.some(({ text }) => /\b(valueOf|toPrimitive)\b/.test(text))
  );
}

export function countingOf(loop: ts.Node, symbols: Symbols): Counting | undefined {
  if (!ts.isForStatement(loop)) return undefined;
  const { initializer: list, condition, incrementor, statement } = loop;
  if (!list || !condition || !incrementor || !ts.isVariableDeclarationList(list)) return undefined;
  const [{ name: counter, initializer: start }, other] = list.declarations;
  if (other || !ts.isIdentifier(counter) || !start || !givesPrimitive(start)) return undefined;
  const symbol = symbols.named(counter);
  const isCounter = (node: ts.Node): boolean => ts.isIdentifier(node) && symbols.named(node) === symbol;
  const step = stepOf(incrementor, isCounter);
  if (symbol === undefined || step === 0 || list.flags & ts.NodeFlags.Constant) return undefined;

  let isDisturbed = false;
  walk(start, (node) => void (isDisturbed ||= isCounter(node)));
  for (const part of [condition, statement]) {
    walk(part, (node) => {
      if (ts.isVariableDeclaration(node)) isDisturbed ||= boundNames(node.name).some(isCounter);
      else isDisturbed ||= isCounter(node) && changeOf(node) !== undefined;
    });
  }
  const leaves = jumpsOutOf(statement).some((jump) => !ts.isContinueStatement(jump) || jump.label);
  if (isDisturbed || leaves || awaits(loop) || !canMove(loop)) return undefined;

  // A `var` in the head is among these too, since the program must not see where its count has ended.
  const { obstacle, outputs, privates, hoisted } = variablesOf([loop], symbols);
  let isHeadMoved = false;
  for (const part of [start, condition]) {
    walk(part, (node) => {
      const name = isReference(node) && !isCounter(node) ? node.text : '';
      isHeadMoved ||= privates.includes(name) || hoisted.includes(name);
    });
  }
  if (obstacle || outputs.length > 0 || isHeadMoved) return undefined;
  return {
    loop,
    counter,
    step,
    isBounded: isBounded(condition, step, isCounter, symbols),
    variables: { obstacle, outputs, privates, hoisted: hoisted.filter((name) => name !== counter.text) },
  };
}
