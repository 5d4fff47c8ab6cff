import { searchesIn } from '../annotations/searches.js';
import type { Annotations } from '../annotations/types.js';
import { addTo, memoised } from '../collections.js';
import {
  accessOn,
  ancestorsOf,
  calledName,
  callOf,
  callTaking,
  contains,
  inner,
  walk,
  isFn,
  isLoop,
  keyOf,
  nameOfMember,
  outer,
  parametersOf,
  scopeOf,
  type Fn,
  type CallOrNew,
  type FunctionScope,
} from '../syntax.js';
import { ts } from '../typescript.js';
import { CALLS_REGARDLESS, dotted, INSPECTS_RETURNS } from './builtins.js';
import type { Callees } from './callees.js';
import { isPackage, type Symbols } from './symbols.js';

/** A call that leads to tasks: of a task or a driver, or of something that is handed one as a callback. */
export interface CallSite {
  readonly call: CallOrNew;
  /** The callee or the argument that stands for `target`. */
  readonly reference: ts.Node;
  readonly target: Fn;
  readonly isCallback: boolean;
}

/** Finds the functions and module bodies from which tasks are called. Those that are no tasks themselves are the drivers. */
export class Drivers {
  readonly tasks: ReadonlyMap<ts.Node, number>;
  readonly #symbols: Symbols;
  readonly #callees: Callees;
  readonly #searches: ReadonlySet<ts.Node>;
  readonly #sitesIn = new Map<FunctionScope, CallSite[]>();
  readonly #sitesAt = new Map<ts.Node, CallSite[]>();
  readonly #sitesOf = new Map<Fn, CallSite[]>();
  /** By each node that holds them, up to their function. */
  readonly #sitesBelow = new Map<ts.Node, CallSite[]>();
  readonly #followed = new Map<Fn, Set<ts.Symbol>>();

  constructor(symbols: Symbols, callees: Callees, { tasks, speculated }: Annotations) {
    this.#searches = new Set([...speculated].flatMap(searchesIn));
    this.#symbols = symbols;
    this.#callees = callees;
    this.tasks = new Map(tasks.map(({ node }, id) => [node, id]));
    for (const { node } of tasks) this.#followFunction(node as Fn);
  }

  get scopes(): FunctionScope[] {
    return [...this.#sitesIn.keys()];
  }

  isDriver(node: ts.Node): node is FunctionScope {
    return this.#sitesIn.has(node as FunctionScope) && !this.tasks.has(node);
  }

  bears(node: ts.Node): boolean {
    return this.#sitesBelow.has(node);
  }

  sitesAt(call: ts.Node): readonly CallSite[] {
    return this.#sitesAt.get(call) ?? [];
  }

  sitesOf(target: Fn): readonly CallSite[] {
    return this.#sitesOf.get(target) ?? [];
  }

  /** The sites in `node` that belong to its own function, or to the function that it is. */
  sitesIn(node: ts.Node): readonly CallSite[] {
    return this.#sitesIn.get(node as FunctionScope) ?? this.#sitesBelow.get(node) ?? [];
  }

  /** The ids of the tasks that these sites lead to. */
  tasksOf(sites: readonly CallSite[]): number[] {
    const targets = new Set(sites.map(({ target }) => target));
    for (const target of targets)
      if (this.isDriver(target)) for (const site of this.sitesIn(target)) targets.add(site.target);
    return [...targets].flatMap((target) => this.tasks.get(target) ?? []).sort((a, b) => a - b);
  }

  /** The ids of the tasks that `fn` leads to, also through other tasks. */
  readonly tasksBelow = memoised((fn: Fn): number[] => {
    const ids = new Set(this.tasksOf(this.#sitesIn.get(fn) ?? []));
    const nodes = [...this.tasks.keys()] as Fn[];
    for (const id of ids)
      for (const other of this.tasksOf(this.#sitesIn.get(nodes[id]) ?? [])) ids.add(other);
    return [...ids];
  });

  /** Whether the scout may run the call. It cannot know when a timer, a server or a test runner calls back. */
  readonly canFollow = memoised((site: CallSite): boolean => {
    const races = ancestorsOf(site.call).some((node) => {
      const foreign = ts.isCallExpression(node) ? this.#symbols.foreign(node.expression) : undefined;
      return foreign !== undefined && /^Promise\.(race|any)$/.test(dotted(foreign));
    });
    if (races) return false;
    if (!site.isCallback || this.#callees.of(site.call).length > 0 || this.isQueued(site)) return true;
    const name = calledName(site.call) ?? '';
    return CALLS_REGARDLESS.has(name) || INSPECTS_RETURNS.has(name) || this.isSearch(site.call);
  });

  /** Whether `@speculate` marks this call of `find` or the like, whose callback leads to tasks. */
  isSearch(call: ts.Node): call is ts.CallExpression {
    return (
      this.#searches.has(call) &&
      this.sitesAt(call).some(({ isCallback }) => isCallback) &&
      this.#callees.of(call as CallOrNew).length === 0
    );
  }

  /** As in `limit(() => work(n))` and `queue.add(...)`: the callback is called once, in its turn, for a promise of its value. */
  readonly isQueued = memoised(({ call, reference, target, isCallback }: CallSite): boolean => {
    const { checker } = this.#symbols;
    const isThunk = isCallback && reference === target && target.parameters.length === 0;
    if (!isThunk || !ts.isCallExpression(call) || inner(call.arguments[0]) !== target) return false;
    const foreign = this.#symbols.foreign(call.expression);
    if (this.#callees.of(call).length > 0 || CALLS_REGARDLESS.has(calledName(call) ?? '')) return false;
    return (
      (foreign === undefined || isPackage(foreign)) &&
      checker.getTypeAtLocation(call).symbol?.name === 'Promise' &&
      checker.getResolvedSignature(call)?.declaration?.typeParameters !== undefined
    );
  });

  /** Whether some calls that `scope` leads to are left in a queue. */
  queuesCalls(scope: FunctionScope): boolean {
    const scopes = new Set([scope]);
    for (const each of scopes) {
      for (const site of this.#sitesIn.get(each) ?? []) {
        if (this.isQueued(site)) return true;
        if (this.isDriver(site.target)) scopes.add(site.target);
      }
    }
    return false;
  }

  /** Whether `node` awaits calls, so that the scout must too. `await save(work())` awaits something else. */
  awaitsCalls(node: ts.Node): boolean {
    const promise = ts.isAwaitExpression(node) ? inner(node.expression) : undefined;
    if (promise === undefined || !ts.isCallExpression(promise)) return promise !== undefined;
    const foreign = this.#symbols.foreign(promise.expression);
    return (
      this.sitesAt(promise).length > 0 || this.bears(promise.expression) || foreign?.path[0] === 'Promise'
    );
  }

  /** Whether the site stands for calls without number, and not for one. */
  repeats(site: CallSite, within: ts.Node): boolean {
    const inLoop = ancestorsOf(site.call).some((node) => isLoop(node) && contains(within, node));
    return (
      inLoop ||
      site.target.asteriskToken !== undefined ||
      (site.isCallback && !this.isQueued(site) && !/^(then|catch|finally)$/.test(calledName(site.call) ?? ''))
    );
  }

  #followFunction(fn: Fn): void {
    if (this.#followed.has(fn)) return;
    this.#followed.set(fn, new Set());
    if (ts.isFunctionExpression(fn) || ts.isArrowFunction(fn)) this.#followValue(fn, fn);
    const named = ts.isConstructorDeclaration(fn) ? fn.parent : fn;
    const symbol = (named as { symbol?: ts.Symbol }).symbol;
    if (symbol && !ts.isAccessor(fn)) this.#followSymbol(symbol, fn);
    // A call through a base class or an interface names another symbol.
    const name = ts.isMethodDeclaration(fn) ? nameOfMember(fn) : undefined;
    for (const access of name ? this.#symbols.accessesNamed(name) : []) {
      if (this.#callees.functionsOf(access).includes(fn)) this.#followValue(access, fn);
    }
    if (!ts.isClassLike(fn.parent)) this.#followByName(fn);
    if (ts.isObjectLiteralExpression(fn.parent)) this.#followTable(fn.parent, fn);
  }

  /** `table[name](...)` may call any function of the table. */
  #followTable(table: ts.ObjectLiteralExpression, target: Fn): void {
    const { parent } = outer(table);
    const symbol = ts.isVariableDeclaration(parent) ? this.#symbols.named(parent.name) : undefined;
    for (const use of symbol ? this.#symbols.referencesTo(symbol) : []) {
      const access = accessOn(use);
      const isLookedUp = access && keyOf(access) === undefined && !contains(target, access);
      if (isLookedUp && (callOf(access) || ts.isVariableDeclaration(outer(access).parent)))
        this.#followValue(access, target);
    }
  }

  /** Through destructuring, and through a `require` that gives no types, only its name leads to a function. */
  #followByName(fn: Fn): void {
    const symbols = this.#symbols;
    const name = nameOfMember({ name: ts.getNameOfDeclaration(fn) });
    if (name === undefined) return;
    const mayBeIt = (node: ts.Node): boolean => {
      const type = symbols.checker.getTypeAtLocation(node);
      return type.flags & ts.TypeFlags.Any
        ? symbols.hasUnseenUses && !symbols.foreign(node)
        : type.symbol?.valueDeclaration === fn;
    };
    for (const { name: bound } of symbols.bindingsNamed(name))
      if (ts.isIdentifier(bound) && mayBeIt(bound)) this.#followSymbol(symbols.named(bound), fn);
    for (const access of symbols.accessesNamed(name))
      if (callOf(access) && mayBeIt(access)) this.#followValue(access, fn);
  }

  #followSymbol(symbol: ts.Symbol | undefined, target: Fn): void {
    const followed = this.#followed.get(target)!;
    if (symbol === undefined || followed.has(symbol)) return;
    followed.add(symbol);
    for (const reference of this.#symbols.referencesTo(symbol)) this.#followValue(reference, target);
  }

  /** `reference` is an expression whose value is `target`. */
  #followValue(reference: ts.Node, target: Fn): void {
    const access = accessOn(reference);
    const method = access && keyOf(access);
    const call = callOf(method === 'call' || method === 'apply' ? access! : reference);
    if (call) return this.#addSite({ call, reference, target, isCallback: false });
    if (method === 'bind' && callOf(access!)) return this.#followValue(callOf(access!)!, target);
    const taker = callTaking(reference);
    const isStored = taker !== undefined && /^(push|unshift)$/.test(calledName(taker) ?? '');
    if (taker && !isStored) return this.#followArgument(taker, reference, target);
    const { parent } = outer(reference);
    if (ts.isConditionalExpression(parent) && parent.condition !== outer(reference))
      return this.#followValue(parent, target);
    const isListed =
      isStored ||
      ts.isArrayLiteralExpression(parent) ||
      ts.isReturnStatement(parent) ||
      ts.isArrowFunction(parent);
    if (isListed) return this.#followStored(reference, target);
    const holds =
      ts.isVariableDeclaration(parent) ||
      ts.isPropertyAssignment(parent) ||
      ts.isShorthandPropertyAssignment(parent) ||
      ts.isPropertyDeclaration(parent) ||
      ts.isExportAssignment(parent);
    if (ts.isObjectLiteralExpression(parent.parent) && holds) this.#followTable(parent.parent, target);
    if (holds) this.#followSymbol((parent as { symbol?: ts.Symbol }).symbol, target);
  }

  /** A function in a list, or one that is returned, may be behind any call of a value whose type it fits. */
  #followStored(stored: ts.Node, target: Fn, file = stored.getSourceFile()): void {
    const { checker } = this.#symbols;
    const type = checker.getTypeAtLocation(stored);
    for (const call of this.#callsOfValues(file)) {
      const expected = checker.getTypeAtLocation(call.expression);
      const fits = expected.getCallSignatures().length > 0 && checker.isTypeAssignableTo(type, expected);
      if (fits && !contains(target, call))
        this.#addSite({ call, reference: inner(call.expression), target, isCallback: false });
    }
  }

  readonly #callsOfValues = memoised((file: ts.SourceFile): ts.CallExpression[] => {
    const calls: ts.CallExpression[] = [];
    walk(file, (node) => {
      const callee = ts.isCallExpression(node) ? inner(node.expression) : undefined;
      const isValue =
        callee !== undefined &&
        (ts.isIdentifier(callee) || ts.isElementAccessExpression(callee) || ts.isCallExpression(callee));
      if (isValue && !this.#symbols.foreign(callee) && this.#callees.functionsOf(callee).length === 0)
        calls.push(node as ts.CallExpression);
    });
    return calls;
  });

  #followArgument(call: CallOrNew, reference: ts.Node, target: Fn): void {
    if (ts.isConstructorDeclaration(target)) return;
    this.#addSite({ call, reference, target, isCallback: true });
    const index = call.arguments!.indexOf(outer(reference) as ts.Expression);
    for (const callee of this.#callees.of(call)) {
      const name = parametersOf(callee)[index]?.name;
      const last = callee.parameters.at(-1);
      if (last?.dotDotDotToken && index >= parametersOf(callee).length - 1)
        this.#followStored(reference, target, callee.getSourceFile());
      else if (name && ts.isIdentifier(name)) this.#followSymbol(this.#symbols.named(name), target);
    }
  }

  #addSite(site: CallSite): void {
    const { call, reference, target } = site;
    const ancestors = ancestorsOf(call);
    const scope = scopeOf(call);
    // A call in a field or a default value has no statement to resume from.
    if (ancestors.some((node) => ts.isParameter(node) || ts.isClassLike(node) || ts.isModuleBlock(node)))
      return;
    if (this.sitesAt(call).some((other) => other.reference === reference && other.target === target)) return;
    addTo(this.#sitesIn, scope, site);
    addTo(this.#sitesAt, call, site);
    addTo(this.#sitesOf, target, site);
    for (const node of [call, ...ancestors]) addTo(this.#sitesBelow, node, site);
    if (isFn(scope)) this.#followFunction(scope);
  }
}
