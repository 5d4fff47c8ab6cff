import { ts } from 'ts-morph';
import { ANY_KEY } from '../../../runtime/manifest.js';
import type { Analysis } from '../analysis.js';
import { dotted } from '../builtins.js';
import {
  callOf,
  changeOf,
  hasModifier,
  isAsync,
  isFn,
  isStatic,
  memoised,
  nameOfMember,
  heritageOf,
  type Fn,
} from '../syntax.js';
import {
  ARITHMETIC,
  cellOf,
  doubt,
  NOTHING,
  union,
  type Cell,
  type Heap,
  type Runner,
  type Thing,
  type Value,
} from './heap.js';
import { functionNamed, isInherited, methodNamed, prints, type Use } from './library.js';
import { CONVERSIONS } from './passive.js';

type Class = ts.ClassLikeDeclaration;

/** What a function, or the initialiser of a field, is given and gives in all its calls together. */
export interface Frame {
  readonly self: Cell;
  /** By position. Spread arguments could be at any, and are under `ANY_KEY`. */
  readonly args: Map<number | string, Cell>;
  readonly result: Cell;
  readonly callers: Set<Runner>;
}

export interface Arguments {
  readonly listed: readonly Value[];
  /** Set if some are spread: all that come from there on. */
  readonly spread?: Value | undefined;
}

/** No built-in that is followed here gives a meaning to more than these. */
const MOST_SPREAD = 4;

/** Follows calls to all the code that they may run. */
export class Calls {
  readonly frames = new Map<Fn | ts.PropertyDeclaration, Frame>();
  prints = false;
  readonly #heap: Heap;
  readonly #analysis: Analysis;
  readonly #classes: ReadonlySet<ts.Node>;

  /** `classes` are those that the runtime knows. It accepts no others among the outer objects. */
  constructor(heap: Heap, analysis: Analysis, classes: ReadonlySet<ts.Node>) {
    this.#heap = heap;
    this.#analysis = analysis;
    this.#classes = classes;
  }

  /** An outer object is no function, so a call of one only throws. */
  call(callee: Value, args: Arguments, self?: Value): Value {
    return union(
      ...callee.map((thing) => {
        if (thing.kind === 'function') return this.#enter(thing.fn, args, self);
        return thing === ARITHMETIC || thing.kind === 'outer' || 'fields' in thing ? NOTHING : doubt();
      }),
    );
  }

  callForeign(node: ts.Node, name: string, args: Arguments): Value {
    this.prints ||= prints(name);
    return (functionNamed(name) ?? doubt())(this.#use(node, NOTHING, args));
  }

  callMethod(node: ts.Node, receivers: Value, name: string, args: Arguments): Value {
    const builtIns: Thing[] = [];
    const results = receivers.map((receiver) => {
      const prototypes = this.#heap.prototypesOf([receiver]);
      const sources = [receiver, ...prototypes];
      const methods = [...new Set(sources.flatMap((source) => this.#methodsOf(source, name)))];
      const stored = union(...sources.map((source) => this.#heap.methodsIn(source, name)));
      const isOwn =
        receiver.kind === 'class' ||
        (receiver.kind === 'record' && methods.length > 0 && prototypes.length === 0);
      // It may have the methods of any built-in now.
      if (prototypes.length > 0 && !methodNamed(name) && isInherited(name)) doubt();
      const isUnknown = receiver.kind !== 'record' && methodNamed(name) === undefined;
      // A built-in may have been stored under any name.
      if ((isOwn || isUnknown) && methods.length === 0) doubt();
      if (!isOwn) builtIns.push(receiver);
      return union(
        ...methods.map((method) => this.#enter(method, args, [receiver])),
        this.call(stored, args, [receiver]),
      );
    });
    // A receiver that is not listed may be a string.
    const model = methodNamed(name);
    if (model) results.push(model(this.#use(node, this.#heap.narrow(builtIns, 'builtIn'), args)));
    else if (builtIns.some(({ kind }) => (kind === 'record' ? name in Object.prototype : isInherited(name))))
      doubt();
    return union(...results);
  }

  construct(node: ts.Node, callee: Value, args: Arguments): Value {
    return callee.map((thing) => {
      if (thing.kind !== 'class') doubt();
      const instance = this.#heap.make(node, 'record', thing.type, thing.type);
      this.#initialise(thing.type, [instance], args);
      return instance;
    });
  }

  /** `super(...)` or `super.name(...)` inside `type`. */
  callSuper(type: Class, self: Value, name: string | undefined, args: Arguments): Value {
    const base = this.#analysis.callees.baseOf(type);
    if (name === undefined) return (this.#initialiseBase(type, self, args), self);
    const methods = base ? this.#membersOf(base, name, false) : [];
    return methods.length > 0 ? union(...methods.map((method) => this.#enter(method, args, self))) : doubt();
  }

  /** The code that may run while no task's body does. */
  outsideTasks(): Set<Runner> {
    const outside = new Set<Runner>([undefined]);
    for (let before = 0; before < outside.size;) {
      before = outside.size;
      for (const [fn, { callers }] of this.frames)
        if (!this.#analysis.drivers.tasks.has(fn) && [...callers].some((caller) => outside.has(caller)))
          outside.add(fn);
    }
    return outside;
  }

  /** Whether reading a property of this name may give a method. */
  mayBeMethod(name: string): boolean {
    const members = this.#analysis.symbols.membersNamed(name);
    // No built-in `length` is a method, but that of a class may be.
    if (name === 'length') return members.some(ts.isMethodDeclaration);
    return name === ANY_KEY || isInherited(name) || members.some(isFn);
  }

  #use(node: ts.Node, self: Value, { listed, spread }: Arguments): Use {
    const args = spread ? [...listed, ...Array.from({ length: MOST_SPREAD }, () => spread)] : listed;
    return {
      heap: this.#heap,
      node,
      self,
      args,
      call: (callee, given) => this.call(callee, { listed: given }),
    };
  }

  #methodsOf(receiver: Thing, name: string): Fn[] {
    if (receiver.kind === 'outer') return this.#knownMethods(name);
    if (receiver.kind === 'function') doubt();
    const type = 'type' in receiver ? receiver.type : undefined;
    return type ? this.#membersOf(type, name, receiver.kind === 'class') : [];
  }

  readonly #knownMethods = memoised((name: string): Fn[] =>
    // One whose name is computed may have any.
    [name, '']
      .flatMap((key) => this.#analysis.symbols.membersNamed(key))
      .filter((member) => !member.name?.getText().startsWith('[Symbol.'))
      .filter((member) => this.#classes.has(member.parent) && !isStatic(member))
      .filter((member) => ts.isMethodDeclaration(member))
      .filter((member) => isFn(member)),
  );

  #membersOf(type: Class, name: string, statics: boolean): Fn[] {
    const members = this.#lineageOf(type)
      .flatMap(({ members }) => [...members])
      .filter((member) => nameOfMember(member) === name && isStatic(member) === statics);
    if (statics && (!members.every(ts.isMethodDeclaration) || this.#lineageOf(type).some(this.#isHandedOn)))
      doubt();
    return members.filter((member) => ts.isMethodDeclaration(member)).filter((member) => isFn(member));
  }

  /** Whoever gets a class as a value can replace its static methods, which the runtime does not watch. */
  readonly #isHandedOn = memoised((type: Class): boolean => {
    const { symbols } = this.#analysis;
    const isPlainUse = (use: ts.Node): boolean =>
      callOf(use) !== undefined ||
      ts.isHeritageClause(use.parent.parent) ||
      (ts.isPropertyAccessExpression(use.parent) && changeOf(use.parent) === undefined);
    const symbol = type.name && symbols.named(type.name);
    return !symbol || !symbols.referencesTo(symbol).every(isPlainUse);
  });

  readonly #lineageOf = memoised((type: Class): Class[] => {
    const { callees, symbols } = this.#analysis;
    const lineage = callees.lineageOf(type);
    const heritage = heritageOf(lineage.at(-1)!);
    const base = heritage && symbols.foreign(heritage);
    const isPlain = !heritage || (base !== undefined && /^(Range|Type)?Error$/.test(dotted(base)));
    return isPlain && lineage.every((member) => this.#classes.has(member)) ? lineage : doubt();
  });

  #initialise(type: Class, self: Value, args: Arguments): void {
    this.#lineageOf(type);
    const heap = this.#heap;
    const constructor = type.members.filter(ts.isConstructorDeclaration).find(isFn);
    // A constructor that returns an object would stand it in for the instance.
    if (constructor === undefined) this.#initialiseBase(type, self, args);
    else if (this.#enter(constructor as Fn, args, self).length > 0) doubt();
    for (const member of type.members) {
      if (!member.name || isStatic(member) || hasModifier(member, ts.SyntaxKind.AbstractKeyword)) continue;
      const name = nameOfMember(member) ?? doubt();
      if (ts.isSetAccessor(member)) doubt();
      // Whenever a getter or a conversion is called, it can do no more than it could here.
      const runs = ts.isPropertyDeclaration(member)
        ? member.initializer !== undefined
        : isFn(member) && (ts.isGetAccessor(member) || CONVERSIONS.test(name));
      if (!runs) continue;
      heap.store(self, name, this.#enter(member as Fn, { listed: [] }, self));
      if (isFn(member)) this.frames.get(member)!.callers.add(undefined);
    }
  }

  #initialiseBase(type: Class, self: Value, args: Arguments): void {
    const base = this.#analysis.callees.baseOf(type);
    if (base) this.#initialise(base, self, args);
    else if (heritageOf(type))
      this.#heap.store(
        self,
        'cause',
        this.#heap.load(union(...args.listed, args.spread ?? NOTHING), 'cause'),
      );
  }

  /** Without a receiver, `this` could be the global object. */
  #enter(fn: Fn | ts.PropertyDeclaration, { listed, spread }: Arguments, self?: Value): Value {
    if (isAsync(fn) || ('asteriskToken' in fn && fn.asteriskToken)) doubt();
    const heap = this.#heap;
    let frame = this.frames.get(fn);
    if (frame === undefined) {
      this.frames.set(
        fn,
        (frame = { self: new Set(), args: new Map(), result: new Set(), callers: new Set() }),
      );
      heap.hasGrown = true;
    }
    frame.callers.add(heap.runner);
    heap.add(frame.self, self ?? [ARITHMETIC]);
    for (const [index, value] of listed.entries())
      if (value.length > 0) heap.add(cellOf(frame.args, index), value);
    if (spread) heap.add(cellOf(frame.args, ANY_KEY), spread);
    return [...frame.result];
  }
}
