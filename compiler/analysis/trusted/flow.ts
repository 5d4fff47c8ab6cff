// Follows an object from one name to the next, to find all that code does with it.
import {
  accessOn,
  callTaking,
  changeOf,
  inner,
  isAccess,
  isPlainAssignment,
  keyOf,
  outer,
  parametersOf,
  type Fn,
} from '../../syntax.js';
import { ts } from '../../typescript.js';
import type { Analysis } from '../analysis.js';

/** An access of which the object is the left side, or a part of a pattern that takes it apart. */
export type Touch = ts.AccessExpression | ts.BindingElement;

/** These reach a function's variables without naming them. */
const UNNAMED_ACCESS = /\b(arguments|eval)\b/;
const BUILT_INS = [Array, Map, Set, Promise, Function, Buffer].map(({ prototype }) => prototype as object);

/** Whether the value is only dropped, tested or compared with nothing. */
function isIgnored(node: ts.Node): boolean {
  const { parent } = outer(node);
  if (ts.isBinaryExpression(parent)) {
    const isNothing = (side: ts.Node): boolean => /^(null|undefined)$/.test(side.getText());
    return /^[!=]==?$/.test(parent.operatorToken.getText()) && [parent.left, parent.right].some(isNothing);
  }
  if (ts.isPrefixUnaryExpression(parent)) return parent.operator === ts.SyntaxKind.ExclamationToken;
  return ts.isExpressionStatement(parent) || ts.isIfStatement(parent);
}

/** The methods of that name, if nothing else of the program or the language is likely to have it. */
function methodsNamed(name: string, { symbols }: Analysis): Fn[] {
  const members = symbols.membersNamed(name);
  const areMethods = members.every(ts.isMethodDeclaration) && !BUILT_INS.some((owner) => name in owner);
  return areMethods ? (members.filter(({ body }) => body) as Fn[]) : [];
}

export class Flow {
  readonly touches: Touch[] = [];
  /** It goes to code that may do anything with it. */
  escapes = false;
  readonly #analysis: Analysis;
  /** Whether a variable outlives the call. */
  readonly #isOuter: (symbol: ts.Symbol) => boolean;
  readonly #seen = new Set<ts.Node>();

  constructor(analysis: Analysis, isOuter: (symbol: ts.Symbol) => boolean) {
    this.#analysis = analysis;
    this.#isOuter = isOuter;
  }

  /** `source` is an expression that may give the object, or a part of a pattern that may take it. */
  add(source: ts.Node): this {
    if (this.escapes || this.#seen.has(source)) return this;
    this.#seen.add(source);
    const access = accessOn(source);
    if (ts.isBindingElement(source)) this.#bind(source.name);
    else if (access) this.touches.push(access);
    else if (changeOf(source) !== 'assign' && !isIgnored(source)) {
      const names = this.#namesTaking(outer(source));
      if (names.length === 0) this.escapes = true;
      for (const name of names) this.#bind(name);
    }
    return this;
  }

  #bind(name: ts.Node): void {
    const { symbols } = this.#analysis;
    if (ts.isObjectBindingPattern(name) && !name.elements.some(({ dotDotDotToken }) => dotDotDotToken)) {
      if (!this.#seen.has(name)) this.touches.push(...name.elements);
      this.#seen.add(name);
      return;
    }
    const symbol = ts.isIdentifier(name) ? symbols.named(name) : undefined;
    const owner = symbol && ts.findAncestor(symbols.declarationOf(symbol), ts.isFunctionLike);
    if (!owner || this.#isOuter(symbol) || UNNAMED_ACCESS.test(owner.getText())) this.escapes = true;
    else for (const use of symbols.referencesTo(symbol)) this.add(use);
  }

  /** The variables, parameters or patterns that the value goes to, if it goes nowhere else. */
  #namesTaking(value: ts.Node): ts.Node[] {
    const { parent } = value;
    if (ts.isVariableDeclaration(parent)) return [parent.name];
    if (isPlainAssignment(parent)) return ts.isExpressionStatement(parent.parent) ? [inner(parent.left)] : [];
    const call = callTaking(value);
    if (!call || !ts.isCallExpression(call) || call.arguments.some(ts.isSpreadElement)) return [];
    const position = call.arguments.indexOf(value as ts.Expression);
    const parameters = this.#calleesOf(call).map((fn) => parametersOf(fn).at(position));
    return parameters.every((one) => one && !one.dotDotDotToken) ? parameters.map((one) => one!.name) : [];
  }

  #calleesOf(call: ts.CallExpression): Fn[] {
    const { symbols, constants, callees } = this.#analysis;
    const callee = inner(call.expression);
    const symbol = symbols.named(callee);
    if (symbol === undefined)
      return isAccess(callee) && callees.of(call).length > 0
        ? methodsNamed(keyOf(callee) ?? '', this.#analysis)
        : [];
    const fn = constants.isCode(symbol) ? symbols.functionOf(symbol) : undefined;
    return fn ? [fn] : [];
  }
}
