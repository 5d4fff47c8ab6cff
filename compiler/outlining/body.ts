// Predicts which code of a task's body is work, and which updates what the task's calls share.
import { ANY_DEPTH, ANY_KEY } from '../../runtime/manifest.js';
import { THIS, type AccessPath, type Root } from '../analysis/aliases.js';
import type { Analysis } from '../analysis/analysis.js';
import { dotted } from '../analysis/builtins.js';
import type { Read } from '../analysis/effects.js';
import { awaits, privacyOf } from '../analysis/trusted/moves.js';
import { Updates } from '../analysis/trusted/updates.js';
import { memoised } from '../collections.js';
import {
  accessOn,
  ancestorsOf,
  calledName,
  callOf,
  callTaking,
  changeOf,
  contains,
  findOwn,
  inner,
  isAccess,
  isAsync,
  isFn,
  isInvocation,
  isLoop,
  isPlainAssignment,
  isThis,
  nameOfMember,
  walk,
  type CallOrNew,
  type Fn,
} from '../syntax.js';
import { ts } from '../typescript.js';
import { headOf, kindOfUnseenCall, type CallKind } from './calls.js';

export interface BodyOptions {
  readonly isUnordered: boolean;
  /** Whether any call counts as work, for a task in which nothing else does. */
  readonly countsAllCalls: boolean;
  /** Whether each call of the task has its own, though the body does not declare it. */
  readonly isPerCall: (root: Root) => boolean;
}

function overlaps(changes: readonly AccessPath[], reads: readonly Read[]): boolean {
  return changes.some(({ root, keys: [changed = ANY_KEY] }) =>
    reads.some(
      ({ root: read, key = changed }) => read === root && [key, ANY_KEY, ANY_DEPTH].includes(changed),
    ),
  );
}

export class Body {
  readonly node: ts.Node;
  readonly options: BodyOptions;
  readonly #analysis: Analysis;
  /** The bodies of the functions that the task calls: on an object of the call's own, and on a shared one. */
  readonly #callees: Map<Fn, Body[]>;
  #kind: CallKind | undefined;
  #handedOn: Root[] | undefined;
  #updated: readonly AccessPath[] | undefined;

  constructor(node: ts.Node, analysis: Analysis, options: BodyOptions, callees = new Map<Fn, Body[]>()) {
    this.node = node;
    this.options = options;
    this.#analysis = analysis;
    this.#callees = callees;
  }

  /** Whether the task's other calls see the same variable or object. */
  readonly isShared = memoised((root: Root): boolean => {
    if (this.#accumulators().includes(root)) return true;
    if (this.options.isPerCall(root)) return false;
    if (root === THIS) return true;
    const { symbols } = this.#analysis;
    const declaration = symbols.declarationOf(root)!;
    const isOwn = contains(this.node, declaration);
    const isVar = root.flags & ts.SymbolFlags.FunctionScopedVariable && !ts.isParameter(declaration);
    // A `var` keeps its value from one round to the next.
    if (isOwn && (!isVar || isFn(this.node.parent))) return this.#isSeenOutside(root);
    const isScratch = privacyOf(root, [this.node], symbols) === 'private';
    return !isScratch && (!isOwn || this.#isSeenOutside(root));
  });

  /** Whether it has a loop or a call that takes time. */
  readonly isWork = memoised(
    (node: ts.Node): boolean =>
      this.#partsOf(node, (part) => this.isWorkCall(part) || this.#isWorkLoop(part)).length > 0,
  );

  isWorkCall(node: ts.Node): node is CallOrNew {
    return isInvocation(node) && this.#kindOf(node) === 'work';
  }

  /**
   * A loop that counts is one piece of work, even with changes to memory in it. The runtime tells those apart. So is
   * one that goes through a list in each of the task's rounds, if it only adds to totals and collections.
   */
  isWholeLoop(node: ts.Node): boolean {
    if (!this.#isWorkLoop(node) || this.actsOutside(node)) return false;
    const callsWork = this.#partsOf(node, (part) => this.isWorkCall(part)).length > 0;
    if (!callsWork || !(ts.isForOfStatement(node) || ts.isForInStatement(node))) return true;
    const hasRounds = !ts.isBlock(this.node) || isLoop(this.node.parent) || isFn(this.node.parent);
    return hasRounds && this.#onlyAccumulates(node);
  }

  /** Whether `statement` reads shared memory that `work` changes. */
  readsChangesOf(work: readonly ts.Node[], statement: ts.Node): boolean {
    const changed = work.flatMap((node) => this.#changesIn(node));
    return overlaps(changed, this.#analysis.effects.of(statement).reads);
  }

  /** Whether it needs the main thread, as a logger, a connection or a timer does. */
  readonly actsOutside = memoised((node: ts.Node): boolean => this.#outsideActsIn(node).length > 0);

  /** The shared memory that it changes, other than in the course of work. */
  readonly updatesIn = memoised((node: ts.Node): AccessPath[] => {
    const { effects } = this.#analysis;
    const operands: ts.Node[] = [];
    const { writes } = effects.without(node, (part) => {
      if (!this.isWorkCall(part)) return this.isWholeLoop(part);
      operands.push(part.expression, ...(part.arguments ?? []).filter((argument) => !isFn(inner(argument))));
      return true;
    });
    return [
      ...this.#sharedAmong(writes.filter(({ weak, keys }) => !weak && keys.at(-1) !== 'lastIndex')),
      ...operands.flatMap(this.updatesIn),
    ];
  });

  get hasUpdates(): boolean {
    return this.isUpdate(this.node) || this.#accumulators().length > 0;
  }

  /** Whether all of it can run on a worker, with no call waiting for the one before. */
  get canLogUpdates(): boolean {
    const { node } = this;
    return !this.actsOutside(node) && (this.#changesIn(node).length === 0 || this.#onlyAccumulates(node));
  }

  isUpdate(node: ts.Node): boolean {
    return this.actsOutside(node) || this.updatesIn(node).length > 0;
  }

  /** Whether it reads what the body's updates change. */
  dependsOnUpdates(node: ts.Node, skip?: (part: ts.Node) => boolean): boolean {
    const { effects } = this.#analysis;
    const { reads } = skip ? effects.without(node, skip) : effects.of(node);
    return overlaps((this.#updated ??= this.#findUpdated()), reads);
  }

  bodyOf(fn: Fn, sharesThis = false): Body {
    const { symbols } = this.#analysis;
    const isPerCall = (root: Root): boolean =>
      root === THIS
        ? !sharesThis
        : contains(fn, symbols.declarationOf(root)!) || this.options.isPerCall(root);
    const bodies = this.#callees.get(fn) ?? [];
    this.#callees.set(fn, bodies);
    return (bodies[Number(sharesThis)] ??= new Body(
      fn.body,
      this.#analysis,
      { ...this.options, isPerCall },
      this.#callees,
    ));
  }

  #changesIn(node: ts.Node): AccessPath[] {
    return this.#sharedAmong(this.#analysis.effects.of(node).writes.filter(({ weak }) => !weak));
  }

  /** Whether it changes shared memory, and only in ways that a worker can log. */
  readonly #onlyAccumulates = memoised((node: ts.Node): boolean => {
    const { symbols } = this.#analysis;
    const updates = new Updates(this.#analysis);
    const isLogged = (place: ts.Node): boolean => {
      const [access, call] = [accessOn(place), callOf(place)];
      if (updates.around(place)) return true;
      if (access) return isLogged(access);
      return call !== undefined && /^(push|add|set)$/.test(calledName(call) ?? '') && updates.isUnused(call);
    };
    const isOnlyLogged = ({ root }: AccessPath): boolean =>
      root !== THIS && symbols.referencesTo(root).every((use) => !contains(node, use) || isLogged(use));
    const changes = this.#changesIn(node);
    return changes.length > 0 && !awaits(node) && changes.every(isOnlyLogged);
  });

  #findUpdated(): AccessPath[] {
    const objects = this.#outsideActsIn(this.node).flatMap((act) => this.#rootOf(headOf(act)) ?? []);
    return [
      ...this.updatesIn(this.node),
      ...this.#accumulators().map((root) => ({ root, keys: [], certain: true })),
      ...objects
        .filter((root) => root !== THIS && this.isShared(root))
        .map((root) => ({ root, keys: [], certain: false })),
    ];
  }

  /** Where the task is the callback of `reduce`, or a statement with one: the parameter that each call hands on. */
  #accumulators(): Root[] {
    const { symbols, annotations } = this.#analysis;
    const accumulatorOf = (fn: ts.Node): Root | [] => {
      const call = isFn(fn) ? callTaking(fn) : undefined;
      const name = call && /^reduce(Right)?$/.test(calledName(call) ?? '') && (fn as Fn).parameters[0]?.name;
      return (name && symbols.named(name)) || [];
    };
    const isMarked = (): boolean =>
      !ts.isBlock(this.node) && !!annotations.statements?.some(({ node }) => node === this.node);
    return (this.#handedOn ??= (isMarked() ? findOwn(this.node, isFn) : [this.node.parent]).flatMap(
      accumulatorOf,
    ));
  }

  #isSeenOutside(symbol: ts.Symbol): boolean {
    return this.#analysis.symbols.referencesTo(symbol).some((use) => !contains(this.node, use));
  }

  #sharedAmong(writes: readonly AccessPath[]): AccessPath[] {
    const { aliases } = this.#analysis;
    return writes
      .flatMap((write) => aliases.expand(write, this.node))
      .filter(({ root }) => this.isShared(root));
  }

  #rootOf(head: ts.Node): Root | undefined {
    return isThis(head) ? THIS : this.#analysis.symbols.named(head);
  }

  /** Those that run with `node`, which takes in its callbacks. */
  #partsOf(node: ts.Node, test: (part: ts.Node) => boolean): ts.Node[] {
    const parts: ts.Node[] = [];
    walk(node, (part) => {
      if (ts.isClassLike(part) || (isFn(part) && !this.#runsAtOnce(part))) return false;
      if (test(part)) parts.push(part);
      return true;
    });
    return parts;
  }

  #runsAtOnce(fn: Fn): boolean {
    const call = callTaking(fn);
    return call ? this.#kindOf(call) !== 'outside' : callOf(fn) !== undefined;
  }

  #outsideActsIn(node: ts.Node): ts.Node[] {
    return this.#partsOf(node, (part) => {
      if (isInvocation(part)) return this.#kindOf(part) === 'outside';
      const foreign = isAccess(part) && changeOf(part) ? this.#analysis.symbols.foreign(part) : undefined;
      return foreign !== undefined && dotted(foreign).startsWith('process.');
    });
  }

  /** Any loop but one that only files results away. */
  #isWorkLoop(node: ts.Node): boolean {
    if (!isLoop(node)) return false;
    const parts = findOwn(node.statement, (part) => isLoop(part) || ts.isExpressionStatement(part));
    if (parts.some(isLoop)) return true;
    if (this.#partsOf(node, (part) => this.isWorkCall(part)).length > 0) return true;
    const stores = (part: ts.Node): boolean =>
      this.actsOutside(part) || this.#sharedAmong(this.#analysis.effects.of(part).writes).length > 0;
    if (!parts.every(stores)) return true;
    if (ts.isForOfStatement(node) || ts.isForInStatement(node)) return false;
    const isCopy = (part: ts.Node): boolean => isPlainAssignment((part as ts.ExpressionStatement).expression);
    return parts.length === 0 || !parts.every(isCopy) || findOwn(node.statement, isInvocation).length > 0;
  }

  readonly #kindOf = memoised((call: CallOrNew): CallKind => {
    const { callees, symbols, drivers } = this.#analysis;
    const own = callees.of(call);
    // A task is work already.
    if (own.some((fn) => drivers.tasks.has(fn))) return 'cheap';
    const callbacks = (call.arguments ?? []).flatMap((argument) => {
      const symbol = symbols.named(inner(argument));
      return (symbol && symbols.functionOf(symbol)) ?? [];
    });
    const isShared = (head: ts.Node): boolean => {
      const root = this.#rootOf(head);
      return root !== undefined && this.isShared(root);
    };
    const sharesThis =
      ts.isCallExpression(call) && isAccess(inner(call.expression)) && isShared(headOf(call));
    const kinds = [...own, ...callbacks].flatMap((fn) =>
      drivers.tasks.has(fn) ? [] : this.bodyOf(fn, sharesThis && own.includes(fn)).#kindOfCall(fn),
    );
    if (own.length === 0 && !this.#callsBack(call))
      kinds.push(kindOfUnseenCall(call, this.#analysis, isShared, this.options.isUnordered));
    if (kinds.includes('work')) return 'work';
    if (kinds.includes('outside')) return 'outside';
    return this.options.countsAllCalls && this.#onlyComputes(call) ? 'work' : 'cheap';
  });

  /** As a vector's `map` does. Each caller writes the callback out, so it is judged there. */
  #callsBack(call: CallOrNew): boolean {
    const { symbols } = this.#analysis;
    const method = this.node.parent;
    if (!ts.isMethodDeclaration(method) || !this.#callees.has(method as Fn) || ancestorsOf(call).some(isLoop))
      return false;
    const symbol = symbols.named(inner(call.expression));
    const position = method.parameters.findIndex(({ name }) => symbol && symbols.named(name) === symbol);
    if (position < 0) return false;
    return symbols.accessesNamed(nameOfMember(method) ?? '').every((use) => {
      const given = callOf(use)?.arguments?.[position];
      return (
        given !== undefined &&
        (isFn(inner(given)) || !this.#analysis.callees.of(callOf(use)!).includes(method as Fn))
      );
    });
  }

  #onlyComputes(call: CallOrNew): boolean {
    const { effects, symbols } = this.#analysis;
    const foreign = symbols.foreign(call.expression);
    if (foreign && /^(console|process|Promise)\b/.test(dotted(foreign))) return false;
    const { writes } = effects.without(
      call,
      (part) => call.arguments?.includes(part as ts.Expression) ?? false,
    );
    return this.#sharedAmong(writes.filter(({ weak }) => !weak)).length === 0;
  }

  #kindOfCall(fn: Fn): CallKind {
    if (this.#kind !== undefined) return this.#kind;
    // A recursive call finds this.
    this.#kind = 'work';
    if (this.isWork(this.node)) return this.#kind;
    const waits = isAsync(fn) && findOwn(this.node, ts.isAwaitExpression).length > 0;
    return (this.#kind = this.actsOutside(this.node) ? 'outside' : waits ? 'work' : 'cheap');
  }
}
