// What the source cannot show. `check` calls a loop parallel only if none of these questions is open.
import { someContainer } from '../../runtime/stores.js';
import { THIS, type Root } from '../analysis/aliases.js';
import type { Analysis } from '../analysis/analysis.js';
import { dotted, fileAccess, isClock, isPrimitive } from '../analysis/builtins.js';
import type { CallSite } from '../analysis/drivers.js';
import { findOrderedEffect } from '../analysis/outside.js';
import { isPackage, type ForeignName } from '../analysis/symbols.js';
import { findUncertain } from '../analysis/travel.js';
import { memoised } from '../collections.js';
import type { TaskPlan } from '../plan/tasks/types.js';
import {
  calledName,
  changeOf,
  contains,
  findOwn,
  inner,
  isAccess,
  isInvocation,
  isReference,
  keyOf,
  placeOf,
  scopeOf,
  statementsOf,
  walk,
  type Fn,
} from '../syntax.js';
import type { Doubt } from '../types.js';
import { ts } from '../typescript.js';
import { changesThrough, inputsOf, isFresh, isStore, type Change } from './changes.js';
import { driversBelow, type LoopContext } from './loops.js';
import { LoopResults } from './results.js';

/** A worker can use all of these. */
const FREE_MODULES = /^(assert|buffer|crypto|events|os|path|querystring|string_decoder|url|util|zlib)(\/|$)/;
const FREE_MEMBERS =
  /^(fs(.promises)?\.((read|write|append|copy)File|exists|readdir|mkdir|stat|access)(Sync)?$|process\.(env|argv|cwd|platform|arch|hrtime|std(out|err)\.write)|(perf_hooks\.)?performance\.now)/;
const UNSURE_GLOBALS =
  /^(process|global|globalThis|eval|Function|require|performance|set(Timeout|Interval|Immediate)|queueMicrotask|Proxy|Weak\w+|FinalizationRegistry|WebAssembly|BroadcastChannel|MessageChannel|(Type|Reference)Error)$/;
const MAKES_ODD_VALUES =
  /^(Proxy|Symbol|SharedArrayBuffer|(Object|Reflect)\.(definePropert\w+|setPrototypeOf|create))$/;
const PLAIN_ITERABLES =
  /^(\w*Array|Buffer|(Readonly)?(Map|Set)|(Array|Map|Set|RegExpString)Iterator|IterableIterator)$/;

const ask = (node: ts.Node, question: string): Doubt => ({ place: placeOf(node), question });

function firstIn<Found>(
  roots: readonly ts.Node[],
  find: (node: ts.Node) => Found | undefined,
): Found | undefined {
  let found: Found | undefined;
  for (const root of roots)
    walk(root, (node) => !ts.isTypeNode(node) && (found ??= find(node)) === undefined);
  return found;
}

export class Doubts {
  readonly #context: LoopContext;
  readonly #analysis: Analysis;

  constructor(context: LoopContext) {
    this.#context = context;
    this.#analysis = context.analysis;
  }

  /** Whether its calls can run on a worker at all. */
  readonly ofTask = memoised(
    (plan: TaskPlan): Doubt | undefined =>
      this.#inCode(plan) ??
      this.#inValues(plan) ??
      this.#inPatches(plan) ??
      this.#inAwaits(plan) ??
      this.#inElements(plan) ??
      this.#inAliases(plan),
  );

  /** Whether the calls of different rounds need each other, and can be foreseen. */
  ofLoop(loop: ts.Node, sites: readonly CallSite[]): Doubt | undefined {
    const { drivers } = this.#analysis;
    const plans = drivers.tasksOf(sites).map((id) => this.#context.plans[id]);
    const between = driversBelow(sites, drivers);
    return (
      plans.map(this.ofTask).find(Boolean) ??
      this.#inOutside(loop) ??
      this.#inChanges(loop, sites) ??
      sites.map((site) => this.#inEntries(site)).find(Boolean) ??
      this.#inFiles(loop, plans) ??
      [...(ts.isIterationStatement(loop, false) ? [loop] : []), ...between]
        .map((round) => this.#inResults(round, loop, plans))
        .find(Boolean) ??
      this.#inSlice([loop, ...between.flatMap(statementsOf)], sites)
    );
  }

  /** For a call that is in no loop. */
  ofCall({ call, target }: CallSite): Doubt | undefined {
    const { drivers } = this.#analysis;
    const scope = scopeOf(call);
    const doubt = this.ofTask(this.#context.plans[drivers.tasks.get(target)!]);
    const sites = drivers.sitesIn(scope);
    if (doubt || sites.length < 2) return doubt;
    const free = this.#freeCallsIn(scope);
    if (free.length > 1 && free.includes(call)) return undefined;
    return ask(call, 'whether another call is ready while this one runs');
  }

  readonly #freeCallsIn = memoised((scope: ts.Node): ts.Node[] => {
    const results = this.#resultsIn(scope);
    const isFree = (site: CallSite): boolean =>
      !site.call.arguments?.some((value) => results.feed(value)) &&
      changesThrough(site, this.#context).length === 0;
    return this.#analysis.drivers
      .sitesIn(scope)
      .filter(isFree)
      .map(({ call }) => call);
  });

  readonly #resultsIn = memoised((scope: ts.Node) => new LoopResults(scope, this.#analysis));

  /** The whole of a name such as `fs.promises.readFile`, and not its parts. */
  #foreignAt(node: ts.Node): ForeignName | undefined {
    const { symbols } = this.#analysis;
    if (!isAccess(node) && !isReference(node)) return undefined;
    const isPart = isAccess(node.parent) && node.parent.expression === node && symbols.foreign(node.parent);
    return isPart ? undefined : symbols.foreign(node);
  }

  #inCode({ reach, annotation, info }: TaskPlan): Doubt | undefined {
    const roots = [...reach.parts].map(({ root }) => root).filter((root) => !ts.isClassLike(root));
    const ofPackage = (node: ts.Node): Doubt | undefined => {
      const foreign = this.#foreignAt(node);
      if (!foreign || !isPackage(foreign)) return undefined;
      return ask(
        node,
        `whether calls change the state of ${foreign.module}, and workers can have that state`,
      );
    };
    const ofBuiltIn = (node: ts.Node): Doubt | undefined => {
      const foreign = this.#foreignAt(node);
      const name = foreign ? dotted(foreign) : '';
      if (!foreign || FREE_MEMBERS.test(name) || FREE_MODULES.test(foreign.module)) return undefined;
      if (foreign.module === 'child_process')
        return ask(node, 'whether this machine can watch external programs, and what those do');
      if (foreign.module === '' && !UNSURE_GLOBALS.test(foreign.path[0])) return undefined;
      return ask(node, `whether a call gets to ${name}, and a worker can do what it does with that`);
    };
    const { packages, locals } = info;
    return (
      firstIn([annotation.node, ...roots], ofPackage) ??
      ((packages ?? locals) && {
        place: annotation.place,
        question: `whether workers can set up its ${packages ? 'packages' : '@local variables'} as the program has`,
      }) ??
      firstIn([annotation.node, ...roots], ofBuiltIn)
    );
  }

  /** The first place that makes a value which its type describes as plain, and which may not travel. */
  readonly #oddValueIn = memoised((root: ts.Node): ts.Node | undefined => {
    const { symbols } = this.#analysis;
    const calls = (node: ts.Node, names: RegExp): boolean => {
      const foreign = isInvocation(node) ? symbols.foreign(node.expression) : undefined;
      return foreign !== undefined && names.test(dotted(foreign));
    };
    const isOdd = (node: ts.Node): boolean => {
      if (ts.isAccessor(node)) return ts.isObjectLiteralExpression(node.parent);
      if (ts.isClassLike(node)) return !ts.isSourceFile(scopeOf(node));
      if (isAccess(node) && keyOf(node) === 'TZ') return changeOf(node) !== undefined;
      // The memory on which a pause waits goes nowhere.
      return calls(node, MAKES_ODD_VALUES) && !ts.findAncestor(node, (outer) => calls(outer, /^Atomics\./));
    };
    return firstIn([root], (node) => (isOdd(node) ? node : undefined));
  });

  readonly #prototypeIn = memoised((file: ts.Node) =>
    firstIn([file], (node) =>
      isAccess(node) && keyOf(node) === 'prototype' && !this.#analysis.symbols.foreign(node)
        ? node
        : undefined,
    ),
  );

  readonly #packageIn = memoised((file: ts.Node) =>
    firstIn([file], (node) => {
      const foreign = isInvocation(node) ? this.#analysis.symbols.foreign(node.expression) : undefined;
      return foreign && isPackage(foreign) ? node : undefined;
    }),
  );

  /** A worker makes the task's code from its text, and so lacks what the program has done to it since. */
  #inPatches({ reach, annotation, info }: TaskPlan): Doubt | undefined {
    const { files } = this.#analysis.symbols;
    if (info.exposed)
      return {
        place: annotation.place,
        question: 'whether the program gives properties to the functions or classes that it handles',
      };
    const usesClass = [...reach.parts].some(({ root }) => ts.isClassLike(root));
    const patch = usesClass && files.map(this.#prototypeIn).find(Boolean);
    if (patch) return ask(patch, 'whether this changes a class that the task uses');
    const seeding = reach.has('name:random') && files.map(this.#packageIn).find(Boolean);
    return seeding ? ask(seeding, 'whether a package replaces Math.random') : undefined;
  }

  #inValues(plan: TaskPlan): Doubt | undefined {
    const { annotation, info } = plan;
    const { symbols } = this.#analysis;
    const { checker } = symbols;
    const returned = checker.getSignatureFromDeclaration(annotation.node)?.getReturnType();
    const values = [
      ...inputsOf(plan).flatMap((root, index) => {
        if (root === THIS ? plan.receiver !== 'this' : isStore(plan, root)) return [];
        const node = root === THIS ? annotation.node.parent : symbols.declarationOf(root)!;
        const type = root === THIS ? checker.getTypeAtLocation(node) : checker.getTypeOfSymbol(root);
        const place =
          root === THIS ? annotation.place : placeOf(ts.getNameOfDeclaration(node as ts.Declaration) ?? node);
        return { name: info.inputNames[index], type, place, keys: info.partial?.[index] };
      }),
      ...(returned
        ? [
            {
              name: 'result',
              type: checker.getAwaitedType(returned) ?? returned,
              place: annotation.place,
              keys: undefined,
            },
          ]
        : []),
    ];
    for (const { name, type, place, keys } of values) {
      const path = findUncertain(type, this.#analysis, keys);
      if (path !== undefined)
        return { place, question: `whether what ${name}${path} holds can go to another thread` };
    }
    const object = values.find(({ type }) => !isPrimitive(type));
    const makers = object?.name === 'result' ? [...plan.reach.parts].map(({ root }) => root) : symbols.files;
    const odd = object && makers.map(this.#oddValueIn).find(Boolean);
    return (
      odd && ask(odd, `whether ${object.name} holds what is made here, which may not go to another thread`)
    );
  }

  #inAwaits({ annotation: { node, unordered }, info }: TaskPlan): Doubt | undefined {
    if (!info.isAsync || info.awaited === 'alone') return undefined;
    const [wait] = findOwn(node.body!, ts.isAwaitExpression);
    const { writesFiles, reads } = this.#analysis.effects.summaryOf(node as Fn);
    const { checker } = this.#analysis.symbols;
    const sharesMemory = reads.some(
      ({ root }) => root === THIS || !isPrimitive(checker.getTypeOfSymbol(root)),
    );
    if (!wait || (unordered && !writesFiles && !sharesMemory)) return undefined;
    return ask(wait, 'whether the rest of the program could tell that a call awaits on another thread');
  }

  #inElements({ info, annotation }: TaskPlan): Doubt | undefined {
    const store = info.stores?.inputs.find(({ plan }) => someContainer(plan, ({ reads }) => reads));
    const renamed = info.writes.find((write) => write.renamed);
    const question = store
      ? `whether a call reads elements of ${info.inputNames[store.input]} that an earlier one has changed`
      : renamed &&
        `whether each call writes all of ${info.inputNames[renamed.input]}, or has a part of its own`;
    return question ? { place: annotation.place, question } : undefined;
  }

  #inChanges(loop: ts.Node, sites: readonly CallSite[]): Doubt | undefined {
    const { symbols } = this.#analysis;
    const changes = sites.flatMap((site) => changesThrough(site, this.#context));
    const isOwn = ({ value, path }: Change): boolean => {
      const declaration = path && path.root !== THIS ? symbols.declarationOf(path.root) : undefined;
      if (isFresh(value) || (declaration && contains(loop, declaration) && isFresh(declaration))) return true;
      // Each element of a list, where nothing else that could be one of them is handed over.
      const isElement = declaration && ts.isForOfStatement(loop) && contains(loop.initializer, declaration);
      return isElement === true && changes.length === 1 && sites.length === 1;
    };
    const change = changes.find((each) => !isOwn(each));
    return change && ask(change.call, `whether calls use the same part of ${change.name}, which they change`);
  }

  /** A large container travels entry by entry, which fails if the call is also handed one of its entries. */
  #inEntries({ call }: CallSite): Doubt | undefined {
    const { symbols } = this.#analysis;
    const values = (call.arguments ?? []).map((value) => inner(value));
    const wholes = values.map((value) => symbols.named(value)).filter(Boolean);
    const entry = values.find(
      (value) =>
        ts.isElementAccessExpression(value) &&
        wholes.includes(symbols.named(inner(value.expression))) &&
        !isPrimitive(symbols.checker.getTypeAtLocation(value)),
    );
    return entry && ask(entry, 'whether the container of this entry is too large to be sent whole beside it');
  }

  #inOutside(loop: ts.Node): Doubt | undefined {
    const { reachesOut } = this.#analysis.effects.of(loop);
    return (
      reachesOut && ask(reachesOut.node, `how much can happen on a worker in a round that ${reachesOut.what}`)
    );
  }

  /** Updates are made apart from the call only if nothing else that it sees leads to the same object. */
  #inAliases(plan: TaskPlan): Doubt | undefined {
    const { symbols } = this.#analysis;
    const isHeld = (node: ts.Node): boolean =>
      (ts.isArrayLiteralExpression(node.parent) ||
        ts.isObjectLiteralElement(node.parent) ||
        (isAccess(node.parent) && keyOf(node.parent) === 'buffer')) &&
      !isPrimitive(symbols.checker.getTypeAtLocation(node));
    for (const root of inputsOf(plan)) {
      if (root === THIS || !isStore(plan, root)) continue;
      const value = symbols.initialiserOf(root);
      const parts = value
        ? findOwn(value, (node) => isReference(node) && symbols.named(node) !== undefined)
        : [];
      const alias = [...symbols.referencesTo(root), ...parts].find(isHeld);
      if (alias)
        return ask(alias, `whether a call reaches a part of ${root.name}, which it updates, in a second way`);
    }
    return undefined;
  }

  #inFiles(loop: ts.Node, plans: readonly TaskPlan[]): Doubt | undefined {
    const { readsFiles, writesFiles } = this.#analysis.effects.of(loop);
    const tags = plans.flatMap(({ annotation }) => annotation.files);
    const reads = readsFiles || tags.some(({ direction }) => direction !== 'out');
    const writes = writesFiles || tags.some(({ direction }) => direction !== 'in');
    if (!reads || !writes) return undefined;
    const read = firstIn([...plans.map(({ annotation }) => annotation.node), loop], (node) => {
      const foreign = this.#foreignAt(node);
      return foreign && fileAccess(foreign) === 'read' ? node : undefined;
    });
    return ask(read ?? loop, 'whether a round reads a file that an earlier one writes');
  }

  /** `round` is the loop, or a function that it calls. */
  #inResults(round: ts.Node, loop: ts.Node, plans: readonly TaskPlan[]): Doubt | undefined {
    const { drivers, effects, annotations } = this.#analysis;
    const results = this.#resultsIn(round);
    const nameOf = (root: Root): string => (root === THIS ? THIS : root.name);
    for (const site of drivers.sitesIn(round)) {
      const plan = this.#context.plans[drivers.tasks.get(site.target) ?? -1] as TaskPlan | undefined;
      const carried = results.carriedInto(site.call, (root) => plan !== undefined && isStore(plan, root));
      if (carried)
        return ask(site.call, `whether each call needs what the call before has put in ${nameOf(carried)}`);
    }
    // What the tasks change decides whether the loop goes on, or what is called.
    const changed = plans.flatMap(({ annotation }) => effects.summaryOf(annotation.node as Fn).writes);
    const isChanged = (root: Root): boolean => changed.some((write) => write.root === root && !write.weak);
    const tests = findOwn(round === loop ? loop : ((round as Fn).body ?? round), () => true).flatMap(
      (node) => {
        if (ts.isForStatement(node)) return node.condition ?? [];
        const isTest =
          ts.isWhileStatement(node) ||
          ts.isDoStatement(node) ||
          ts.isIfStatement(node) ||
          ts.isSwitchStatement(node);
        return isTest && this.#context.relevance.isKept(node) ? node.expression : [];
      },
    );
    const isFed = (test: ts.Node): boolean =>
      effects.of(test).reads.some(({ root }) => isChanged(root)) ||
      (!ts.isIfStatement(test.parent) && results.feed(test));
    const test = annotations.speculated.has(loop as ts.Statement) ? undefined : tests.find(isFed);
    return test && ask(test, 'how many calls are known before the earlier ones have given their results');
  }

  /** Code that decides the calls, and that the scout may not be able to run. */
  #inSlice(roots: readonly ts.Node[], sites: readonly CallSite[]): Doubt | undefined {
    const { symbols, drivers, callees } = this.#analysis;
    const { checker } = symbols;
    const { relevance } = this.#context;
    const whatIsUnseen = (node: ts.Node): string | undefined => {
      if (ts.isForOfStatement(node) && drivers.bears(node)) {
        const type = checker.getTypeAtLocation(node.expression);
        const isPlain =
          isPrimitive(type) || checker.isTupleType(type) || PLAIN_ITERABLES.test(type.symbol?.name ?? '');
        const source = inner(node.expression);
        const foreign = ts.isCallExpression(source) ? symbols.foreign(source.expression) : undefined;
        const isListing = foreign !== undefined && FREE_MEMBERS.test(dotted(foreign));
        return (isPlain || isListing) && !node.awaitModifier ? undefined : 'the items of this loop';
      }
      if (ts.isAwaitExpression(node))
        return drivers.awaitsCalls(node) ? undefined : 'what follows this await';
      if (!isInvocation(node) || drivers.sitesAt(node).length > 0) return undefined;
      const name = `what ${calledName(node) ?? 'this call'} gives`;
      const foreign = symbols.foreign(node.expression);
      if (foreign)
        return isPackage(foreign) ||
          isClock(dotted(foreign)) ||
          /random/i.test(foreign.module && dotted(foreign))
          ? name
          : undefined;
      if (callees.of(node).length > 0) {
        const { clock, writes, calls } = this.#analysis.effects.of(node);
        const actsOutside = findOrderedEffect({ unordered: false }, [...calls], this.#analysis);
        return clock || actsOutside || writes.some(({ weak }) => weak) ? name : undefined;
      }
      const declaration = checker.getResolvedSignature(node)?.declaration;
      const isStandard = /\/lib\.[\w.]+\.d\.ts$|\/@types\/node\/buffer/.test(
        declaration?.getSourceFile().fileName ?? '',
      );
      return isStandard || callees.classOf(node.expression) ? undefined : name;
    };
    const matters = (node: ts.Node): boolean =>
      ts.isForOfStatement(node) ||
      ts.isAwaitExpression(node) ||
      ts.findAncestor(node, (outer) =>
        drivers.sitesAt(outer).length > 0 || relevance.isKeptWhole(outer)
          ? true
          : ts.isStatement(outer) && 'quit',
      ) !== undefined;
    for (const node of roots.flatMap((root) => findOwn(root, () => true))) {
      // What stands before `.map(` has run by the time of the first call.
      const isSource = sites.some(
        ({ call, isCallback }) => isCallback && call === roots[0] && contains(call.expression, node),
      );
      const what = isSource ? undefined : whatIsUnseen(node);
      if (what && matters(node))
        return ask(ts.isForOfStatement(node) ? node.expression : node, `whether ${what} can be known ahead`);
    }
    return undefined;
  }
}
