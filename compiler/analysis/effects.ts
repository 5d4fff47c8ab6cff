import { ANY_DEPTH, ANY_KEY } from '../../runtime/manifest.js';
import { memoised } from '../collections.js';
import {
  accessOn,
  boundNames,
  calledName,
  callOf,
  callTaking,
  changeOf,
  contains,
  inner,
  isAccess,
  isFn,
  isInvocation,
  isReference,
  isThis,
  keyOf,
  walk,
  type Fn,
  type CallOrNew,
} from '../syntax.js';
import { ts } from '../typescript.js';
import { THIS, type Aliases, type AccessPath, type Root } from './aliases.js';
import {
  CHANGES_ARGUMENT,
  changesReceiver,
  dotted,
  fileAccess,
  isClock,
  isPrimitive,
  reachesOut,
} from './builtins.js';
import type { Callees } from './callees.js';
import { drawOf } from './draws.js';
import { isPackage, type ForeignName, type Symbols } from './symbols.js';
import type { Memos } from './trusted/memos.js';

export interface Read {
  readonly root: Root;
  /** The one property that is read. Absent if it may be all of it. */
  readonly key: string | undefined;
}

export interface Write extends AccessPath {
  readonly node: ts.Node;
  /** Unseen code was handed the object, and there is no more evidence than that. */
  readonly weak: boolean;
}

/** What running some code may do, as far as it can be seen. */
export interface CodeEffects {
  readonly reads: readonly Read[];
  readonly writes: readonly Write[];
  /** The functions of the program that it calls, at any depth. */
  readonly calls: ReadonlySet<Fn>;
  readonly readsFiles: boolean;
  readonly writesFiles: boolean;
  /** The environment or the working directory. */
  readonly changesContext: boolean;
  readonly clock: ts.Node | undefined;
  readonly random: ts.Node | undefined;
  readonly reachesOut: { readonly node: ts.Node; readonly what: string } | undefined;
}

class EffectCollector implements CodeEffects {
  readonly reads: Read[] = [];
  readonly writes: Write[] = [];
  readonly calls = new Set<Fn>();
  readsFiles = false;
  writesFiles = false;
  changesContext = false;
  clock: ts.Node | undefined;
  random: ts.Node | undefined;
  reachesOut: CodeEffects['reachesOut'];
  readonly #seen = new Map<Root, Set<string>>();

  read(root: Root, key: string | undefined): void {
    if (this.#isNew(root, `read ${key}`)) this.reads.push({ root, key });
  }

  write(write: Write): void {
    if (this.#isNew(write.root, `${write.keys.join('.')} ${write.certain} ${write.weak}`))
      this.writes.push(write);
  }

  /** All but the reads and writes, which the caller must translate. */
  include(other: CodeEffects): void {
    for (const fn of other.calls) this.calls.add(fn);
    this.readsFiles ||= other.readsFiles;
    this.writesFiles ||= other.writesFiles;
    this.changesContext ||= other.changesContext;
    this.clock ??= other.clock;
    this.random ??= other.random;
    this.reachesOut ??= other.reachesOut;
  }

  #isNew(root: Root, text: string): boolean {
    const seen = this.#seen.get(root) ?? new Set<string>();
    this.#seen.set(root, seen);
    return seen.size < seen.add(text).size;
  }
}

/**
 * Infers effects optimistically. They guide the scout and catch wrong tags; the workers and retirement
 * check what really happens.
 */
export class EffectAnalysis {
  readonly #symbols: Symbols;
  readonly #callees: Callees;
  readonly #aliases: Aliases;
  readonly #memos: Memos;
  readonly #summaries = new Map<Fn, CodeEffects>();
  readonly #inProgress = new Set<Fn>();
  readonly #recursive = new Set<Fn>();

  constructor(symbols: Symbols, callees: Callees, aliases: Aliases, memos: Memos) {
    this.#memos = memos;
    this.#symbols = symbols;
    this.#callees = callees;
    this.#aliases = aliases;
  }

  readonly of = memoised((node: ts.Node): CodeEffects => this.without(node, () => false));

  /** The effects of `root`, apart from the subexpressions that `skip` picks. */
  without(root: ts.Node, skip: (node: ts.Node) => boolean): CodeEffects {
    const effects = new EffectCollector();
    walk(root, (node) => !skip(node) && this.#visit(node, root, effects));
    return effects;
  }

  /** The effects of a call of `fn`, on its parameters, its `this` and outer variables. */
  summaryOf(fn: Fn): CodeEffects {
    const known = this.#summaries.get(fn);
    if (known) {
      if (this.#inProgress.has(fn)) this.#recursive.add(fn);
      return known;
    }
    const summary = new EffectCollector();
    this.#summaries.set(fn, summary);
    this.#inProgress.add(fn);
    const effects = this.without(fn, () => false);
    this.#inProgress.delete(fn);
    summary.include(effects);
    summary.calls.add(fn);
    for (const { root, key } of effects.reads) if (this.#outlives(root, fn)) summary.read(root, key);
    for (const write of effects.writes) {
      for (const path of this.#aliases.expand(write, fn)) {
        const isParameter = this.#isInside(path.root, fn);
        if (!this.#outlives(path.root, fn) || (isParameter && path.keys.length === 0)) continue;
        summary.write({ ...write, ...path });
        if (isParameter && this.#recursive.has(fn))
          summary.write({ ...write, root: path.root, keys: [ANY_DEPTH], certain: false });
      }
    }
    return summary;
  }

  #isInside(root: Root, node: ts.Node): boolean {
    return root === THIS ? !ts.isArrowFunction(node) : contains(node, this.#symbols.declarationOf(root)!);
  }

  #outlives(root: Root, fn: Fn): boolean {
    return root === THIS || !contains(fn.body, this.#symbols.declarationOf(root)!);
  }

  #visit(node: ts.Node, top: ts.Node, effects: EffectCollector): boolean {
    // A function does its work where it is called, but a callback is taken to be called where it is passed.
    if (node !== top && (ts.isClassLike(node) || (isFn(node) && !callTaking(node) && !callOf(node)))) {
      if (isFn(node))
        for (const { root, key } of this.summaryOf(node).reads)
          if (!this.#isInside(root, node)) effects.read(root, key);
      return false;
    }
    if (ts.isVariableDeclaration(node)) {
      for (const name of boundNames(node.name)) this.#writeVariable(name, effects);
    } else if (isInvocation(node)) this.#visitCall(node, effects);
    const root = isThis(node)
      ? THIS
      : isReference(node) || isAccess(node)
        ? this.#symbols.named(node)
        : undefined;
    const change = root || isAccess(node) ? changeOf(node) : undefined;
    if (root) {
      const access = accessOn(node);
      if (change !== 'assign') effects.read(root, access && this.#propertyRead(access));
      if (change) this.#writeVariable(node, effects);
      return false;
    }
    if (isAccess(node) && change) {
      const foreign = this.#symbols.foreign(node);
      if (foreign && dotted(foreign).startsWith('process.env')) effects.changesContext = true;
      // Using a regular expression sets `lastIndex` too, and needs no tag.
      this.#writeBelow(node.expression, [keyOf(node) ?? ANY_KEY], node, effects, {
        certain: keyOf(node) !== 'lastIndex',
      });
    } else if (ts.isPropertyAccessExpression(node)) this.#visitAccessor(node, effects);
    return true;
  }

  /** A built-in method reads all of its receiver. The program's own say what they read. */
  #propertyRead(access: ts.PropertyAccessExpression | ts.ElementAccessExpression): string | undefined {
    const call = callOf(access);
    return call && this.#callees.of(call).length === 0 ? undefined : keyOf(access);
  }

  readonly #gettersNamed = memoised((name: string) =>
    this.#symbols.membersNamed(name).filter(ts.isGetAccessorDeclaration),
  );

  #visitAccessor(access: ts.PropertyAccessExpression, effects: EffectCollector): void {
    const getters = this.#gettersNamed(access.name.text);
    const root = isThis(access.expression) ? THIS : this.#symbols.named(access.expression);
    for (const getter of getters) {
      if (!isFn(getter) || this.#symbols.of(access.name) !== this.#symbols.of(getter.name)) continue;
      for (const read of this.summaryOf(getter).reads) {
        if (read.root !== THIS || root) effects.read(read.root === THIS ? root! : read.root, read.key);
      }
    }
  }

  #writeVariable(name: ts.Node, effects: EffectCollector): void {
    const root = this.#symbols.named(name);
    if (root) effects.write({ root, keys: [], certain: true, weak: false, node: name });
  }

  #writeBelow(
    value: ts.Node,
    keys: readonly string[],
    node: ts.Node,
    effects: EffectCollector,
    evidence: Partial<Write> = {},
  ): void {
    // Filling a memo table orders no calls.
    const table = ts.isIdentifier(inner(value)) ? this.#symbols.named(inner(value)) : undefined;
    const owner = table && this.#memos.ownerOf(table);
    if (owner && contains(owner, node)) return;
    for (const path of this.#aliases.below(value, keys)) {
      const certain = path.certain && evidence.certain !== false && !evidence.weak;
      effects.write({ root: path.root, keys: path.keys, certain, weak: evidence.weak ?? false, node });
    }
  }

  #visitCall(call: CallOrNew, effects: EffectCollector): void {
    const callees = this.#callees.of(call);
    if (drawOf(call, this.#symbols)) effects.random ??= call;
    for (const callee of callees) {
      if (!isFn(inner(call.expression))) this.#apply(callee, call, callees.length === 1, effects);
    }
    for (const argument of call.arguments ?? []) {
      const named = this.#symbols.named(inner(argument));
      const callback = named && this.#symbols.functionOf(named);
      if (callback) this.#apply(callback, undefined, false, effects);
    }
    if (callees.length > 0) return;
    const foreign = this.#symbols.foreign(call.expression);
    if (foreign) return this.#visitForeignCall(call, foreign, effects);
    const method = inner(call.expression);
    if (!isAccess(method)) return this.#visitUnknownFunction(method, call, effects);
    const { checker } = this.#symbols;
    const name = calledName(call) ?? '';
    const declaration = checker.getSymbolAtLocation(method)?.declarations?.[0];
    const isStandard = /\/lib\.[\w.]+\.d\.ts$|\/@types\/node\/(buffer|events)/.test(
      declaration?.getSourceFile().fileName ?? '',
    );
    if (changesReceiver(name) && (isStandard || declaration === undefined)) {
      this.#writeBelow(method.expression, [ANY_KEY], call, effects, { certain: isStandard });
    } else if (isStandard && name === 'copy' && call.arguments?.length) {
      this.#writeBelow(call.arguments[0], [ANY_KEY], call, effects);
    } else if (!isStandard) {
      // A callback that is kept in a field has state of its own, and a package's method has its receiver's.
      const holder =
        declaration && this.#symbols.isOwn(declaration) && !ts.isMethodSignature(declaration)
          ? method
          : method.expression;
      this.#writeBelow(holder, [ANY_DEPTH], call, effects, { weak: true });
    }
  }

  /** A closure, such as a seeded generator, may have state of its own. */
  #visitUnknownFunction(callee: ts.Node, call: CallOrNew, effects: EffectCollector): void {
    if (ts.isCallExpression(call)) this.#writeBelow(callee, [ANY_DEPTH], call, effects, { weak: true });
  }

  #visitForeignCall(call: CallOrNew, foreign: ForeignName, effects: EffectCollector): void {
    const name = dotted(foreign);
    const [args, what, files] = [call.arguments ?? [], reachesOut(name), fileAccess(foreign)];
    if (what) effects.reachesOut ??= { node: call, what };
    if (isClock(name) || (name === 'Date' && args.length === 0)) effects.clock ??= call;
    if (/^(Math\.random|crypto\.(random|getRandom)\w+)$/.test(name)) effects.random ??= call;
    effects.readsFiles ||= files === 'read';
    effects.writesFiles ||= files === 'write';
    effects.changesContext ||= name === 'process.chdir';
    const changed = args[CHANGES_ARGUMENT.get(name) ?? -1];
    if (changed) this.#writeBelow(changed, [ANY_KEY], call, effects);
    if (!isPackage(foreign) || !ts.isExpressionStatement(call.parent)) return;
    for (const argument of args) {
      if (isPrimitive(this.#symbols.checker.getTypeAtLocation(argument))) continue;
      this.#writeBelow(argument, [ANY_DEPTH], call, effects, { weak: true });
    }
  }

  /** Whether a flag that the caller passes decides on the write. */
  #isOptional({ node }: Write, callee: Fn): boolean {
    const { checker } = this.#symbols;
    const isFlag = (parameter: ts.Node): boolean =>
      (checker.getNonNullableType(checker.getTypeAtLocation(parameter)).flags & ts.TypeFlags.BooleanLike) !==
      0;
    const flags = callee.parameters.flatMap(({ name }) => boundNames(name)).filter(isFlag);
    return (
      contains(callee, node) &&
      flags.some((flag) =>
        this.#symbols.referencesTo(this.#symbols.named(flag)!).some(({ pos }) => pos < node.pos),
      )
    );
  }

  #apply(callee: Fn, call: CallOrNew | undefined, certain: boolean, effects: EffectCollector): void {
    const summary = this.summaryOf(callee);
    effects.include(summary);
    for (const { root, key } of summary.reads) {
      if (!this.#isInside(root, callee)) effects.read(root, key);
      const receiver =
        root === THIS && call ? this.#aliases.argumentFor(root, callee, call)?.value : undefined;
      const owner = receiver && (isThis(inner(receiver)) ? THIS : this.#symbols.named(inner(receiver)));
      if (owner) effects.read(owner, key);
    }
    for (const write of summary.writes.slice()) {
      const evidence = {
        certain: certain && write.certain && !this.#isOptional(write, callee),
        weak: write.weak,
      };
      if (!this.#isInside(write.root, callee)) effects.write({ ...write, ...evidence });
      const argument =
        call && this.#isInside(write.root, callee) && this.#aliases.argumentFor(write.root, callee, call);
      if (argument)
        this.#writeBelow(argument.value, [...argument.keys, ...write.keys], call, effects, evidence);
    }
  }
}
