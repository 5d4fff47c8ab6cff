// The forms in which code changes a variable, a property or an element without learning what was there.
import { Step } from '../../../runtime/stores.js';
import {
  accessOn,
  calledName,
  callOf,
  callTaking,
  inner,
  isAccess,
  isAssignment,
  isPlainAssignment,
  isShortCircuit,
  keyOf,
  outer,
} from '../../syntax.js';
import { ts } from '../../typescript.js';
import type { Analysis } from '../analysis.js';
import { dotted } from '../builtins.js';

export interface Update {
  /** What a worker evaluates otherwise. For `if (x < best) best = x` that is the condition, which then fails. */
  readonly node: ts.Node;
  /** What is changed. For an entry of a map it is `map.set`. */
  readonly place: ts.Node;
  readonly step: Step;
  readonly operand: ts.Node | number;
  readonly entryKey?: ts.Node;
  /** Where the same place is named again. Naming it has no effect. */
  readonly echo?: ts.Node;
}

const OPERATORS: Record<string, number | undefined> = {
  '+': Step.add,
  '-': Step.subtract,
  '*': Step.multiply,
  '/': Step.divide,
  '|': Step.or,
  '&': Step.and,
  '^': Step.xor,
};
/** With the place on the right, and on the left. */
const COMPARISONS: Record<string, readonly [number, number] | undefined> = {
  '<': [Step.less, Step.greater],
  '<=': [Step.lessOrEqual, Step.greaterOrEqual],
  '>': [Step.greater, Step.less],
  '>=': [Step.greaterOrEqual, Step.lessOrEqual],
};
const EXTREMES: Record<string, number | undefined> = { 'Math.min': Step.min, 'Math.max': Step.max };
const DEFAULTS: Record<string, number | undefined> = { '??': Step.addToNullish, '||': Step.addToFalsy };

function isSame(a: ts.Node, b: ts.Node): boolean {
  return inner(a).getText() === inner(b).getText();
}

export class Updates {
  readonly #analysis: Analysis;

  constructor(analysis: Analysis) {
    this.#analysis = analysis;
  }

  /** The update of which `place` is the place or the echo. */
  around(place: ts.Node): Update | undefined {
    let found: Update | undefined;
    for (let node = place.parent; !ts.isBlock(node) || ts.isIfStatement(node.parent); node = node.parent) {
      if (ts.isFunctionLike(node) || ts.isSourceFile(node)) break;
      const update = this.#at(node);
      if (update?.place === place || update?.echo === place) found = update;
      if (ts.isIfStatement(node)) break;
    }
    return found;
  }

  /** Whether nothing takes the value of the expression. */
  isUnused(expression: ts.Node): boolean {
    const node = outer(expression);
    const { parent } = node;
    if (ts.isExpressionStatement(parent) || ts.isVoidExpression(parent)) return true;
    if (ts.isForStatement(parent)) return parent.condition !== node;
    if (ts.isConditionalExpression(parent)) return parent.condition !== node && this.isUnused(parent);
    if (isShortCircuit(parent)) return parent.right === node && this.isUnused(parent);
    if (ts.isBinaryExpression(parent) && parent.operatorToken.kind === ts.SyntaxKind.CommaToken)
      return parent.left === node || this.isUnused(parent);
    const call = ts.isArrowFunction(parent) && parent.body === node ? callTaking(parent) : undefined;
    if (call === undefined || calledName(call) !== 'forEach' || !isAccess(inner(call.expression)))
      return false;
    // Some packages stop at `false`, which only `delete` gives.
    const removes = ts.isCallExpression(expression) && calledName(expression) === 'delete';
    const { symbols, callees } = this.#analysis;
    return !removes && symbols.membersNamed('forEach').length + callees.of(call).length === 0;
  }

  #at(node: ts.Node): Update | undefined {
    if (ts.isIfStatement(node)) return this.#record(node);
    if (ts.isCallExpression(node)) return this.isUnused(node) ? this.#tally(node) : undefined;
    if (ts.isPrefixUnaryExpression(node) || ts.isPostfixUnaryExpression(node)) {
      const { PlusPlusToken, MinusMinusToken } = ts.SyntaxKind;
      const operand = node.operator === PlusPlusToken ? 1 : node.operator === MinusMinusToken ? -1 : 0;
      const counts = operand !== 0 && this.isUnused(node);
      return counts ? { node, place: inner(node.operand), step: Step.count, operand } : undefined;
    }
    if (!isAssignment(node)) return undefined;
    const place = inner(node.left);
    if (isPlainAssignment(node)) {
      const isEcho = (other: ts.Node): boolean => isSame(other, place) && this.#isPure(place);
      const change = this.isUnused(node) ? this.#changeOf(inner(node.right), isEcho) : undefined;
      return { node, place, ...(change ?? { step: Step.set, operand: node.right }) };
    }
    const { right, operatorToken } = node as ts.BinaryExpression;
    const step = OPERATORS[operatorToken.getText().slice(0, -1)];
    return step !== undefined && this.isUnused(node) ? { node, place, step, operand: right } : undefined;
  }

  /** A new value that is made of the old one and an operand. */
  #changeOf(
    value: ts.Node,
    isEcho: (node: ts.Node) => boolean,
  ): Pick<Update, 'step' | 'operand' | 'echo'> | undefined {
    if (ts.isCallExpression(value)) {
      const foreign = this.#analysis.symbols.foreign(value.expression);
      const step = foreign && EXTREMES[dotted(foreign)];
      const args = value.arguments;
      const at = args.findIndex(isEcho);
      if (step === undefined || args.length !== 2 || at < 0 || args.some(ts.isSpreadElement))
        return undefined;
      // Its first argument might change what the second names.
      return at === 0 || this.#isPure(args[0])
        ? { step, operand: args[1 - at], echo: inner(args[at]) }
        : undefined;
    }
    if (!ts.isBinaryExpression(value)) return undefined;
    const step = OPERATORS[value.operatorToken.getText()];
    const old = inner(value.left);
    if (step !== undefined && isEcho(old)) return { step, operand: value.right, echo: old };
    if (step !== Step.add || !ts.isBinaryExpression(old) || inner(old.right).getText() !== '0')
      return undefined;
    const orZero = DEFAULTS[old.operatorToken.getText()];
    return orZero && isEcho(old.left)
      ? { step: orZero, operand: value.right, echo: inner(old.left) }
      : undefined;
  }

  /** `counts.set(key, (counts.get(key) ?? 0) + n)` */
  #tally(call: ts.CallExpression): Update | undefined {
    const place = inner(call.expression);
    const [key, value] = call.arguments;
    if (!isAccess(place) || keyOf(place) !== 'set' || call.arguments.length !== 2) return undefined;
    const isEcho = (other: ts.Node): boolean => {
      const lookup = inner(other);
      const method = ts.isCallExpression(lookup) ? inner(lookup.expression) : undefined;
      if (!method || !isAccess(method) || keyOf(method) !== 'get') return false;
      const args = (lookup as ts.CallExpression).arguments;
      return args.length === 1 && isSame(args[0], key) && isSame(method.expression, place.expression);
    };
    const change =
      this.#isPure(place.expression) && this.#isPure(key) && this.#changeOf(inner(value), isEcho);
    if (!change) return undefined;
    const echo = inner((change.echo as ts.CallExpression).expression);
    return {
      node: call,
      place,
      step: Step.ofEntry + change.step,
      operand: change.operand,
      entryKey: key,
      echo,
    };
  }

  /** `if (value < best) best = value` */
  #record({ expression, thenStatement, elseStatement }: ts.IfStatement): Update | undefined {
    const node = inner(expression);
    const [statement, ...rest] = ts.isBlock(thenStatement) ? thenStatement.statements : [thenStatement];
    if (elseStatement || !statement || rest.length > 0 || !ts.isExpressionStatement(statement))
      return undefined;
    const assignment = inner(statement.expression);
    const steps = ts.isBinaryExpression(node) && COMPARISONS[node.operatorToken.getText()];
    if (!steps || !isPlainAssignment(assignment)) return undefined;
    const sides = [node.right, node.left];
    const at = sides.findIndex((side) => isSame(side, assignment.left));
    if (at < 0 || !isSame(sides[1 - at], assignment.right) || !sides.every((side) => this.#isPure(side)))
      return undefined;
    return {
      node,
      place: inner(sides[at]),
      step: steps[at],
      operand: sides[1 - at],
      echo: inner(assignment.left),
    };
  }

  /** Whether evaluating it twice in a row is the same as evaluating it once. */
  #isPure(expression: ts.Node): boolean {
    const node = inner(expression);
    if (ts.isIdentifier(node) || node.kind === ts.SyntaxKind.ThisKeyword) return true;
    if (ts.isStringLiteralLike(node) || ts.isNumericLiteral(node)) return true;
    if (ts.isElementAccessExpression(node))
      return [node.expression, node.argumentExpression].every((part) => this.#isPure(part));
    if (ts.isPropertyAccessExpression(node)) {
      const { symbols } = this.#analysis;
      const declarations = [
        ...symbols.membersNamed(node.name.text),
        ...(symbols.of(node.name)?.declarations ?? []),
      ];
      return !declarations.some(ts.isAccessor) && this.#isPure(node.expression);
    }
    return (
      ts.isBinaryExpression(node) &&
      !isAssignment(node) &&
      this.#isPure(node.left) &&
      this.#isPure(node.right)
    );
  }
}

/** Whether a worker can put another expression in place of the access, or of the call of it. */
export function isRewritable(access: ts.AccessExpression): boolean {
  const { parent } = outer(access);
  const call = callOf(access);
  return (
    !ts.isOptionalChain(access) &&
    access.expression.kind !== ts.SyntaxKind.SuperKeyword &&
    !ts.isTaggedTemplateExpression(parent) &&
    !ts.isDeleteExpression(parent) &&
    (call === undefined || (ts.isCallExpression(call) && !ts.isOptionalChain(call))) &&
    !(accessOn(access) && ts.isOptionalChain(accessOn(access)!))
  );
}
