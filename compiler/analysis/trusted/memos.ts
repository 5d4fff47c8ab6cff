// Finds memo tables: those through which one function gives what it has stored for a key, or else computes and stores it.
// Its caller cannot tell the two apart, so a call need not wait for the entries that earlier calls add.
import type { MemoryTag, TaskAnnotation } from '../../annotations/types.js';
import { memoised } from '../../collections.js';
import {
  accessOn,
  callOf,
  callTaking,
  contains,
  inner,
  isAccess,
  isAsync,
  isFn,
  isPlainAssignment,
  keyOf,
  outer,
  scopeOf,
  statementsOf,
  type Fn,
} from '../../syntax.js';
import { ts } from '../../typescript.js';
import { dotted } from '../builtins.js';
import type { Symbols } from '../symbols.js';

const { SyntaxKind } = ts;
const LISTS = /^(console\.\w+|Object\.(keys|values|entries|fromEntries)|JSON\.stringify|Array\.from)$/;

type Test = (node: ts.Node | undefined) => boolean;

function stepsOf(statement: ts.Statement): readonly ts.Node[] {
  return ts.isBlock(statement) ? statement.statements : [statement];
}

function returned(node: ts.Node | undefined): ts.Node | undefined {
  const value = node && ts.isReturnStatement(node) ? node.expression : node;
  return value && ts.isExpression(value) ? inner(value) : undefined;
}

/** Reads the statements of a function, from its first use of a table on. */
class MemoShape {
  /** The uses of the table that the shape accounts for. */
  readonly uses = new Set<ts.Node>();
  readonly #table: ts.Symbol;
  readonly #symbols: Symbols;
  #key: ts.Symbol | undefined;
  /** The variable that the entry is first read into. */
  #found: ts.Symbol | undefined;

  constructor(table: ts.Symbol, symbols: Symbols) {
    this.#table = table;
    this.#symbols = symbols;
  }

  fits([first, ...rest]: readonly ts.Node[]): boolean {
    if (rest.length === 0) return this.#fitsExpression(returned(first));
    if (ts.isVariableStatement(first) && this.#found === undefined) {
      const [{ name, initializer }, second] = first.declarationList.declarations;
      this.#found = this.#variable(name);
      return !second && !!this.#found && this.#isLookUp(initializer) && this.fits(rest);
    }
    if (ts.isExpressionStatement(first))
      return (
        rest.length === 1 &&
        this.#fitsExpression(inner(first.expression)) &&
        this.#isLookUp(returned(rest[0]))
      );
    if (!ts.isIfStatement(first) || first.elseStatement) return false;
    const steps = stepsOf(first.thenStatement);
    const isHit = this.#tests(first.expression);
    if (isHit === undefined) return false;
    if (isHit) return steps.length === 1 && this.#isEntry(returned(steps[0])) && this.#storesLast(rest);
    return rest.length === 1 && this.#storesLast([...steps, rest[0]]);
  }

  /** `table[key] ??= value`, and `table[key] || (table[key] = value)`. */
  #fitsExpression(node: ts.Node | undefined): boolean {
    if (!node || !ts.isBinaryExpression(node)) return false;
    const operator = node.operatorToken.getText();
    if (/^(\?\?|\|\|)=$/.test(operator)) return this.#isLookUp(node.left);
    const store = inner(node.right);
    return (
      /^(\?\?|\|\|)$/.test(operator) &&
      this.#isLookUp(node.left) &&
      isPlainAssignment(store) &&
      this.#isLookUp(store.left)
    );
  }

  /** The steps end by storing a value and returning it. An earlier exit stores nothing, which a worker notes. */
  #storesLast(steps: readonly ts.Node[]): boolean {
    const result = ts.isReturnStatement(steps.at(-1)!) ? returned(steps.at(-1)) : undefined;
    if (result && isPlainAssignment(result)) return this.#isLookUp(result.left);
    const step = steps.at(-2);
    const store = step && ts.isExpressionStatement(step) ? inner(step.expression) : undefined;
    if (!result || !store) return false;
    let stored: ts.Node | undefined;
    if (isPlainAssignment(store) && this.#isLookUp(store.left)) stored = inner(store.right);
    else if (this.#isMethodCall(store, 'set', 2)) stored = inner((store as ts.CallExpression).arguments[1]);
    if (stored === undefined) return false;
    const variable = this.#variable(isPlainAssignment(stored) ? stored.left : stored);
    return (variable !== undefined && this.#variable(result) === variable) || this.#isLookUp(result);
  }

  /** True if it holds when there is an entry, false if when there is none, and undefined for any other test. */
  #tests(test: ts.Node): boolean | undefined {
    const node = inner(test);
    if (ts.isPrefixUnaryExpression(node) && node.operator === SyntaxKind.ExclamationToken) {
      const truth = this.#tests(node.operand);
      return truth === undefined ? undefined : !truth;
    }
    if (
      this.#isMethodCall(node, 'has', 1) ||
      this.#isMethodCall(node, 'hasOwnProperty', 1) ||
      this.#isEntry(node)
    )
      return true;
    if (!ts.isBinaryExpression(node)) return undefined;
    const operator = node.operatorToken.getText();
    if (operator === 'in') return (this.#isKey(node.left) && this.#isTable(node.right)) || undefined;
    const right = inner(node.right);
    const isUndefined = right.getText() === 'undefined' && !this.#symbols.named(right);
    const isAbsence = isUndefined || (right.kind === SyntaxKind.NullKeyword && operator.length === 2);
    return /^[!=]==?$/.test(operator) && isAbsence && this.#isEntry(node.left)
      ? operator[0] === '!'
      : undefined;
  }

  #variable(node: ts.Node): ts.Symbol | undefined {
    return ts.isIdentifier(inner(node)) ? this.#symbols.named(inner(node)) : undefined;
  }

  readonly #isEntry: Test = (node) =>
    !!node && ((!!this.#found && this.#variable(node) === this.#found) || this.#isLookUp(node));

  readonly #isLookUp: Test = (given) => {
    const node = given && inner(given);
    if (node && ts.isElementAccessExpression(node))
      return this.#isKey(node.argumentExpression) && this.#isTable(node.expression);
    return !!node && this.#isMethodCall(node, 'get', 1);
  };

  #isMethodCall(node: ts.Node, name: string, count: number): boolean {
    if (!ts.isCallExpression(node) || node.arguments.length !== count) return false;
    const callee = node.expression;
    return (
      isAccess(callee) &&
      keyOf(callee) === name &&
      this.#isKey(node.arguments[0]) &&
      this.#isTable(callee.expression)
    );
  }

  #isKey(node: ts.Node): boolean {
    const variable = this.#variable(node);
    return !!variable && !this.#symbols.isReassigned(variable) && variable === (this.#key ??= variable);
  }

  #isTable(node: ts.Node): boolean {
    return this.#variable(node) === this.#table && !!this.uses.add(inner(node));
  }
}

export class Memos {
  readonly #symbols: Symbols;
  /** These are what their tags say. */
  readonly #tagged: ReadonlySet<ts.Symbol>;
  /** The functions that make `@local` variables. Each worker keeps the tables in those for itself. */
  readonly #localMakers: ReadonlySet<ts.Node>;
  /** The start of an async call can retire before its entries have been compared. */
  readonly #hasAsyncTask: boolean;

  constructor(symbols: Symbols, tasks: readonly TaskAnnotation[]) {
    this.#symbols = symbols;
    const tags = tasks.flatMap(({ memory }) => memory);
    this.#tagged = new Set(tags.flatMap(({ symbol }) => (symbol && symbols.resolve(symbol)) ?? []));
    const makerOf = ({ symbol, direction }: MemoryTag): ts.Node | [] => {
      const local = direction === 'local' && symbol && symbols.resolve(symbol);
      const value = local && symbols.initialiserOf(local);
      const callee = value && ts.isCallExpression(value) && symbols.named(inner(value.expression));
      return (callee && symbols.functionOf(callee)) || [];
    };
    this.#localMakers = new Set(tags.flatMap(makerOf));
    this.#hasAsyncTask = tasks.some(({ node }) => isAsync(node));
  }

  /** The function whose memo table the variable is. Other code may look at the table, but cannot do so on a worker. */
  readonly ownerOf = memoised((symbol: ts.Symbol): Fn | undefined => {
    const symbols = this.#symbols;
    const declaration = this.#hasAsyncTask ? undefined : symbols.declarationOf(symbol);
    if (!declaration || !ts.isVariableDeclaration(declaration) || this.#tagged.has(symbol)) return undefined;
    if (this.#localMakers.has(scopeOf(declaration))) return undefined;
    const isExported = ts.getCombinedModifierFlags(declaration) & ts.ModifierFlags.Export;
    if (isExported || !this.#startsEmpty(symbol) || symbols.isReassigned(symbol)) return undefined;
    const uses = symbols.referencesTo(symbol);
    if (!uses.every((use) => this.#keepsItsName(use))) return undefined;
    const owners = [...new Set(uses.map(scopeOf))].filter(isFn).filter((fn) => this.#fits(fn, symbol));
    return owners.length === 1 && !contains(owners[0], declaration) ? owners[0] : undefined;
  });

  #startsEmpty(symbol: ts.Symbol): boolean {
    const value = this.#symbols.initialiserOf(symbol);
    if (!value || ts.isObjectLiteralExpression(value)) return value?.properties.length === 0;
    if (!ts.isNewExpression(value) && !ts.isCallExpression(value)) return false;
    const callee = this.#symbols.foreign(value.expression);
    const given = value.arguments?.map((argument) => argument.getText()).join() ?? '';
    return !!callee && /^(Map\(|Object\.create\(null)$/.test(`${dotted(callee)}(${given}`);
  }

  /** Under a second name, it could reach a task as an ordinary input too. */
  #keepsItsName(use: ts.Node): boolean {
    const { parent } = outer(use);
    const access = accessOn(use);
    const call = access && callOf(access);
    if (call && keyOf(access) === 'set') return ts.isExpressionStatement(outer(call).parent);
    if (call) return /^(get|has|hasOwnProperty|delete|clear|keys|values|entries)$/.test(keyOf(access) ?? '');
    if (access) return true;
    const taker = callTaking(use);
    const callee = taker && this.#symbols.foreign(taker.expression);
    if (callee) return LISTS.test(dotted(callee));
    if (ts.isBinaryExpression(parent)) return parent.operatorToken.kind === SyntaxKind.InKeyword;
    return (
      ts.isSpreadElement(parent) ||
      ts.isSpreadAssignment(parent) ||
      ts.isForOfStatement(parent) ||
      ts.isForInStatement(parent)
    );
  }

  #fits(fn: Fn, table: ts.Symbol): boolean {
    const symbols = this.#symbols;
    const uses = symbols.referencesTo(table).filter((use) => contains(fn, use));
    const statements = statementsOf(fn);
    const start = statements.findIndex((statement) => uses.some((use) => contains(statement, use)));
    if (start < 0 || isAsync(fn) || fn.asteriskToken) return false;
    const shape = new MemoShape(table, symbols);
    return shape.fits(statements.slice(start)) && uses.every((use) => shape.uses.has(use));
  }
}
