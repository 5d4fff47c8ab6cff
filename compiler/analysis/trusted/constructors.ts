// A class that is written as a function, with the statements that give it and its prototype their members.
import { addTo, memoised } from '../../collections.js';
import {
  accessOn,
  callOf,
  changeOf,
  inner,
  isAccess,
  isFn,
  isPlainAssignment,
  keyOf,
  outer,
  usesOfThis,
  walk,
} from '../../syntax.js';
import { ts } from '../../typescript.js';
import { dotted, isPrimitive } from '../builtins.js';
import type { Symbols } from '../symbols.js';

const CHANGES_FIRST =
  /^(util\.inherits|(Object|Reflect)\.(assign|set|define|delete|freeze|seal|prevent)\w*)$/;

interface ConstantFacts {
  isPure(node: ts.Node): boolean;
  isCode(symbol: ts.Symbol): boolean;
}

/** The name at the start of a chain of accesses, and the keys that follow. */
function pathOf(
  node: ts.Node,
  symbols: Symbols,
): { root: ts.Symbol | undefined; keys: (string | undefined)[] } {
  const bare = inner(node);
  const root = symbols.named(bare);
  if (root || !isAccess(bare)) return { root, keys: [] };
  const above = pathOf(bare.expression, symbols);
  return { root: above.root, keys: [...above.keys, keyOf(bare)] };
}

export class Constructors {
  readonly #symbols: Symbols;
  readonly #constants: ConstantFacts;
  readonly #callsBefore: (statement: ts.Node) => boolean;
  /** By function: the expressions that change it, or something below it. */
  #changes: Map<ts.Symbol, ts.Node[]> | undefined;
  readonly #constructed = new Set<ts.Symbol>();

  /** `callsBefore` tells whether a module may call a task before it has run one of its statements. */
  constructor(symbols: Symbols, constants: ConstantFacts, callsBefore: (statement: ts.Node) => boolean) {
    this.#symbols = symbols;
    this.#constants = constants;
    this.#callsBefore = callsBefore;
  }

  /** The functions that the program uses with `new`, and that another thread can make. */
  all(): ts.Symbol[] {
    this.#index();
    return [...this.#constructed].filter(
      (symbol) => this.statementsOf(symbol) && this.#constants.isCode(symbol),
    );
  }

  /** The statements that complete the function, in order. Undefined unless it is a constructor, and they are all that changes it. */
  readonly statementsOf = memoised((symbol: ts.Symbol): readonly ts.Statement[] | undefined => {
    const symbols = this.#symbols;
    const fn = symbols.functionOf(symbol);
    if (!fn || !(ts.isFunctionDeclaration(fn) || ts.isFunctionExpression(fn)) || fn.asteriskToken)
      return undefined;
    if (!symbols.isTopLevel(symbol) || symbols.isReassigned(symbol) || !symbols.nameOf(symbol))
      return undefined;
    const changes = this.#index().get(symbol) ?? [];
    const statements = changes.map((change) => outer(change).parent);
    const isComplete = statements.every(
      (statement, index) =>
        ts.isExpressionStatement(statement) &&
        statement.parent === fn.getSourceFile() &&
        this.#completes(changes[index], symbol),
    );
    const isConstructor = this.#constructed.has(symbol) || changes.length > 0;
    return isConstructor && isComplete && !statements.some(this.#callsBefore)
      ? (statements as ts.Statement[])
      : undefined;
  });

  #index(): Map<ts.Symbol, ts.Node[]> {
    if (this.#changes) return this.#changes;
    const symbols = this.#symbols;
    const changes = (this.#changes = new Map<ts.Symbol, ts.Node[]>());
    const note = (target: ts.Node, change: ts.Node): void => {
      const { root } = pathOf(target, symbols);
      if (root && symbols.functionOf(root)) addTo(changes, root, change);
    };
    for (const file of symbols.files) {
      walk(file, (node) => {
        const made = ts.isNewExpression(node) ? symbols.named(inner(node.expression)) : undefined;
        if (made) this.#constructed.add(made);
        // A name that a module exports is no property of the function.
        if (isAccess(node) && changeOf(node) && !symbols.named(node)) note(node, outer(node).parent);
        if (!ts.isCallExpression(node) || node.arguments.length === 0) return;
        const callee = symbols.foreign(node.expression);
        if (callee && CHANGES_FIRST.test(dotted(callee))) return note(node.arguments[0], node);
        // A mixin can do anything with a prototype.
        const looks = callee && /^Object\.(create|keys|get\w+)$/.test(dotted(callee));
        for (const argument of looks ? [] : node.arguments)
          if (this.#isPrototype(argument)) note(argument, node);
      });
    }
    for (const use of symbols.accessesNamed('prototype'))
      if (!accessOn(use) && !changeOf(use) && !ts.isCallExpression(outer(use).parent)) note(use, use);
    return changes;
  }

  #isPrototype(node: ts.Node): boolean {
    const bare = inner(node);
    return isAccess(bare) && keyOf(bare) === 'prototype';
  }

  #completes(change: ts.Node, symbol: ts.Symbol): boolean {
    const symbols = this.#symbols;
    const pathIn = (node: ts.Node): string =>
      pathOf(node, symbols)
        .keys.map((key) => key ?? '*')
        .join('.');
    if (isPlainAssignment(change)) {
      const [path, value] = [pathIn(change.left), inner(change.right)];
      if (path === 'prototype') return this.#areMembers(value, symbol) || this.#inherits(value);
      if (/^prototype\.[\w$]+$/.test(path)) return this.#isMember(value, symbol);
      // Through `this`, a static method could change the function.
      const changesThis = usesOfThis(value).some(
        (use) => !callOf(use) && (!accessOn(use) || changeOf(accessOn(use)!)),
      );
      return (
        /^[\w$]+$/.test(path) &&
        this.#isMember(value, symbol) &&
        !changesThis &&
        !this.#changesUnnamed(path, change)
      );
    }
    if (!ts.isCallExpression(change) || change.arguments.length !== 2) return false;
    const [target, source] = change.arguments;
    const callee = symbols.foreign(change.expression);
    const form = callee && `${dotted(callee)}(${pathIn(target)})`;
    if (form === 'util.inherits()') return this.#isBase(source);
    return form === 'Object.assign(prototype)' && this.#areMembers(inner(source), symbol);
  }

  /** As in `this.constructor.count++`. */
  #changesUnnamed(key: string, change: ts.Node): boolean {
    return this.#symbols.accessesNamed(key).some((use) => {
      if (!changeOf(use) || outer(use).parent === change) return false;
      const holder = this.#symbols.named(inner(use.expression));
      return (
        !(holder && this.#symbols.functionOf(holder)) &&
        !this.#isPrototype(use.expression) &&
        use.expression.kind !== ts.SyntaxKind.ThisKeyword
      );
    });
  }

  #inherits(value: ts.Node): boolean {
    if (!ts.isCallExpression(value) || value.arguments.length !== 1) return false;
    const [callee, base] = [this.#symbols.foreign(value.expression), inner(value.arguments[0])];
    return (
      !!callee &&
      dotted(callee) === 'Object.create' &&
      this.#isPrototype(base) &&
      this.#isBase((base as ts.AccessExpression).expression)
    );
  }

  #isBase(node: ts.Node): boolean {
    const foreign = this.#symbols.foreign(node);
    if (foreign) return /^(Object|\w*Error|events(\.EventEmitter)?)$/.test(dotted(foreign));
    const base = this.#symbols.named(inner(node));
    return !!base && !!this.#symbols.functionOf(base) && this.#constants.isCode(base);
  }

  #areMembers(value: ts.Node, symbol: ts.Symbol): boolean {
    return (
      ts.isObjectLiteralExpression(value) &&
      value.properties.every(
        (member) =>
          member.name &&
          !ts.isComputedPropertyName(member.name) &&
          (isFn(member) ||
            this.#isMember(
              ts.isPropertyAssignment(member) ? inner(member.initializer) : member.name,
              symbol,
            )),
      )
    );
  }

  /** An object would be shared by the instances, and any of them could change it. */
  #isMember(value: ts.Node, symbol: ts.Symbol): boolean {
    const symbols = this.#symbols;
    const named = symbols.named(value);
    if (isFn(value) || named === symbol) return true;
    const isInert =
      (named && symbols.functionOf(named)) || isPrimitive(symbols.checker.getTypeAtLocation(value));
    return !!isInert && this.#constants.isPure(value);
  }
}
