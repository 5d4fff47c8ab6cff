// A worker must know which elements of a renamed `@out` array a call writes, and whether it looks at any other. So each
// use of the array's name gets a guard. A use that is not known to be harmless counts as a look at every element.
import type { TaskAnnotation } from '../../annotations/types.js';
import { addTo } from '../../collections.js';
import {
  accessOn,
  callOf,
  callTaking,
  changeOf,
  contains,
  inner,
  isPlainAssignment,
  keyOf,
  outer,
  parametersOf,
  type Fn,
} from '../../syntax.js';
import { ts } from '../../typescript.js';
import type { Analysis } from '../analysis.js';
import { mayBeView } from '../builtins.js';

/** What a worker must be told as it evaluates a node. A cursor follows one variable. */
export type FillGuard =
  /** The index of an assignment to an element, and the value that is stored there. */
  | { readonly kind: 'fill-key' }
  | { readonly kind: 'fill-store' | 'fill-read'; readonly array: ts.Symbol; readonly cursor: number }
  /** A built-in method that writes a known range, or gives a view. */
  | { readonly kind: 'fill-method'; readonly method: string }
  /** Any element may be looked at. `array` is given where the node is the object literal that holds it. */
  | { readonly kind: 'fill-expose'; readonly array?: ts.Symbol };

const SHAPE = /^(length|byteLength|byteOffset|BYTES_PER_ELEMENT)$/;
const WRITES =
  /^(fill|set|write|set(Big)?(Int|Uint|Float)\d+|write(Big)?(U?Int|Uint|Float|Double)\d*([BL]E)?)$/;

export class Fills {
  readonly #analysis: Analysis;
  /** From the outermost. */
  readonly #guards = new Map<ts.Node, FillGuard[]>();
  /** The variables that may hold a renamed array, each with the number of its cursor. */
  readonly #followed = new Map<ts.Symbol, number>();
  readonly #renamed = new Map<TaskAnnotation, ts.Symbol[]>();
  /** The code in which an array is followed from one name to the next. */
  readonly #fillers: readonly ts.Node[];

  constructor(analysis: Analysis) {
    this.#analysis = analysis;
    const { annotations, symbols, effects } = analysis;
    // A call that is given up runs in place, and for a second time, which these tags do not allow.
    const tasks = annotations.tasks.filter(
      ({ retries, timeoutMs, requires, unordered }) =>
        !retries && timeoutMs === undefined && !requires && !unordered,
    );
    for (const task of tasks) {
      const outputs = task.memory
        .flatMap(({ direction, symbol }) => (direction === 'out' && symbol && symbols.resolve(symbol)) || [])
        .filter((symbol) => mayBeView(symbols.checker.getTypeOfSymbol(symbol)) && this.#canFollow(symbol));
      if (outputs.length > 0) this.#renamed.set(task, outputs);
    }
    this.#fillers = [...this.#renamed.keys()].flatMap(({ node }) => [
      node,
      ...effects.summaryOf(node as Fn).calls,
    ]);
    for (const symbol of [...this.#renamed.values()].flat()) this.#follow(symbol);
  }

  renamedBy(task: TaskAnnotation): readonly ts.Symbol[] {
    return this.#renamed.get(task) ?? [];
  }

  guardsOf(node: ts.Node): readonly FillGuard[] {
    return this.#guards.get(node) ?? [];
  }

  get cursors(): number {
    return this.#followed.size;
  }

  /** No guard fits round the left side of `a ??= b`. */
  #canFollow(symbol: ts.Symbol): boolean {
    const { symbols } = this.#analysis;
    const declaration = symbols.declarationOf(symbol);
    return (
      declaration !== undefined &&
      (ts.isVariableDeclaration(declaration) ||
        ts.isParameter(declaration) ||
        ts.isBindingElement(declaration)) &&
      symbols.referencesTo(symbol).every((use) => changeOf(use) !== 'update')
    );
  }

  #follow(symbol: ts.Symbol): void {
    if (this.#followed.has(symbol)) return;
    this.#followed.set(symbol, this.#followed.size);
    for (const use of this.#analysis.symbols.referencesTo(symbol)) {
      const isNamedOnly = ts.isExportSpecifier(use.parent) || changeOf(use) !== undefined;
      if (!isNamedOnly) this.#guardUse(use, symbol);
    }
  }

  /** `node` may give a renamed array or a part of one. It is the variable `symbol`, if that is given. */
  #guardUse(node: ts.Node, symbol?: ts.Symbol): void {
    const access = accessOn(node);
    const key = access && keyOf(access);
    if (!access) {
      const next = this.#nextName(node);
      if (next) return this.#follow(next);
      if (isIgnored(node)) return;
    } else if (key === undefined) {
      if (symbol) return this.#guardElement(access as ts.ElementAccessExpression, symbol);
    } else if (SHAPE.test(key) && !callOf(access)) {
      return;
    } else {
      const call = callOf(access);
      const isPlainCall = call && ts.isCallExpression(call) && !ts.isOptionalChain(call);
      if (isPlainCall && (WRITES.test(key) || key === 'subarray' || key === 'keys')) {
        this.#add(node, { kind: 'fill-method', method: key });
        if (key === 'subarray' || key === 'fill') this.#guardUse(call);
        return;
      }
    }
    this.#guardExposure(node, symbol);
  }

  #guardElement(access: ts.ElementAccessExpression, symbol: ts.Symbol): void {
    const place = { array: symbol, cursor: this.#followed.get(symbol)! };
    const { parent } = outer(access);
    if (isPlainAssignment(parent) && inner(parent.left) === access) {
      this.#add(access.argumentExpression, { kind: 'fill-key' }, true);
      this.#add(parent.right, { kind: 'fill-store', ...place }, true);
    } else this.#add(access.argumentExpression, { kind: 'fill-read', ...place }, true);
  }

  #guardExposure(node: ts.Node, symbol: ts.Symbol | undefined): void {
    if (ts.isShorthandPropertyAssignment(node.parent) && node.parent.name === node)
      return this.#add(node.parent.parent, { kind: 'fill-expose', array: symbol! });
    this.#add(node, { kind: 'fill-expose' });
  }

  /** The variable or parameter that the value is sure to go to, and nowhere else. */
  #nextName(node: ts.Node): ts.Symbol | undefined {
    const { symbols, constants } = this.#analysis;
    if (!this.#fillers.some((filler) => contains(filler, node))) return undefined;
    const value = outer(node);
    const call = callTaking(node);
    let holder: ts.Node | undefined = value.parent;
    if (call) {
      const callee = ts.isCallExpression(call) ? symbols.named(inner(call.expression)) : undefined;
      const fn = callee && constants.isCode(callee) ? symbols.functionOf(callee) : undefined;
      const isPlain = fn && !call.arguments!.some(ts.isSpreadElement) && !/\barguments\b/.test(fn.getText());
      holder = isPlain ? parametersOf(fn)[call.arguments!.indexOf(value as ts.Expression)] : undefined;
    }
    if (!holder || !(ts.isVariableDeclaration(holder) || ts.isParameter(holder))) return undefined;
    if (ts.isParameter(holder) && (holder.dotDotDotToken || holder.modifiers || !call)) return undefined;
    const symbol = ts.isIdentifier(holder.name) ? symbols.named(holder.name) : undefined;
    return symbol && !symbols.isTopLevel(symbol) && this.#canFollow(symbol) ? symbol : undefined;
  }

  #add(node: ts.Node, guard: FillGuard, isOutermost = false): void {
    if (isOutermost) this.#guards.set(node, [guard, ...(this.#guards.get(node) ?? [])]);
    else addTo(this.#guards, node, guard);
  }
}

/** Whether the value is only dropped, tested or compared. */
function isIgnored(node: ts.Node): boolean {
  const { parent } = outer(node);
  if (ts.isBinaryExpression(parent)) return /^[!=]==$/.test(parent.operatorToken.getText());
  if (ts.isPrefixUnaryExpression(parent)) return parent.operator === ts.SyntaxKind.ExclamationToken;
  return ts.isExpressionStatement(parent) || ts.isIfStatement(parent) || ts.isTypeOfExpression(parent);
}
