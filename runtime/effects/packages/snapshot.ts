// All that some values reach, through closures too, with a digest that agrees between threads.
import { types } from 'node:util';
import { isContext } from 'node:vm';
import { neverOptimise } from '../../values/codec/layout.js';
import type { HeldByPackages, PackageValue } from '../../values/packages.js';
import type { Realm } from '../../values/realm.js';
import { exportsOfAddOns } from './add-ons.js';
import type { Builtins } from './builtins.js';
import { harmlessKeysOf, isHarmlessVariable, type ObjectRule } from './catalogue.js';
import {
  isBareCollection,
  isCellProperty,
  ruleFor,
  type CellHolder,
  type CellRules,
  type Collection,
} from './cells.js';
import { ChangeCheck } from './change-check.js';
import {
  ABSENT,
  type Closures,
  type Environment,
  type ScriptSource,
  type WrittenVariables,
} from './closures.js';
import {
  bytesOf,
  classesOf,
  hasPrivateNames,
  isBound,
  isCompiled,
  isNative,
  nameOfTemplate,
  slotReader,
  sourceText,
} from './contents.js';
import { Incomparable, type Inspector } from './inspector.js';
import { hidesReceiver } from './receivers.js';
import { hasPosition, isObject, partsOf, sameValues, Shape, type KeyTest } from './shape.js';

/** Past these, comparing would cost more than most calls gain. */
const MOST_OBJECTS = 1_000_000;
const LONGEST_WALK_MS = 20_000;
/** The time of a walk is checked after so many objects. */
const LARGEST_LEVEL = 512;
const TOKENS_PER_UPDATE = 4096;
const MODULE_KEYS = new Set(['id', 'path', 'paths', 'filename', 'loaded', 'children', 'parent']);

/** What esbuild's `keepNames` calls to name a function. It is the one function whose own name is not kept. */
const NAMING_HELPER = /^\([\w$]+, ?[\w$]+\) ?=> ?[\w$]+\([\w$]+, ?"name", ?\{[^{}]*\}\)$/;

/** Code with this may use a map's methods without asking the map for them. */
const GOES_ROUND = /\b(Map|Set)(\.prototype|Prototype)|structuredClone/;

const SCREEN_KEYS = ['isTTY', 'columns', 'rows'] as const;

/** Whether code with these names may ask what the standard streams lead to. A program may assign to that. */
export function namesScreen(names: ReadonlySet<string>): boolean {
  const namesStream = names.has('stdout') || names.has('stderr');
  return namesStream && [...SCREEN_KEYS, 'getWindowSize'].some((key) => names.has(key));
}

const { hrtime } = process;
const cpuUsage = process.cpuUsage.bind(process);

/** On a busy machine the clock runs ahead of the work, and on a large one the processor time of all threads does. */
const CLOCKS = [(): number => Number(hrtime.bigint()) / 1e6, (): number => cpuUsage().user / 1e3];

/** What one thread reads its state with. */
export interface Readers {
  readonly realm: Realm;
  readonly builtins: Builtins;
  readonly inspector: () => Inspector;
  readonly closures: () => Closures;
  /** A name for the parts of the process that are compared in another way. */
  partOfProcess(object: object): string | undefined;
}

export class Snapshot implements HeldByPackages {
  readonly digest: string;
  /** Whether its code has an `import()`, which gives modules that no variable need hold. */
  importsLate = false;
  /** Whether it holds code of WebAssembly, whose globals cannot be read. */
  hidesState = false;
  /** Those whose positions the digest leaves out. */
  readonly patterns: RegExp[] = [];
  /** Those whose cells it leaves out. */
  readonly cellHolders: CellHolder[] = [];
  readonly #cellRules: CellRules | undefined;
  /** The variable or property in which each map or set was first met. */
  readonly #collections = new Map<object, string>();
  readonly #receivers = new Set<unknown>();
  readonly #readers: Readers;
  readonly #ownNames: readonly string[];
  readonly #names: Set<string>;
  readonly #addOns = exportsOfAddOns();
  readonly #numbers = new Map<unknown, number>();
  readonly #objects = new Set<object>();
  readonly #labelled = new Set<object>();
  readonly #metAgain = new Set<unknown>();
  readonly #queue: object[] = [];
  readonly #check = new ChangeCheck(() => this.#readers.inspector(), {
    mayAdopt: (old, copy) => this.#mayAdopt(old, copy),
    adopt: (old, copy) => this.#adopt(old, copy),
  });
  readonly #weak: (WeakMap<object, unknown> | WeakSet<object>)[] = [];
  readonly #functions = new Map<object, WrittenVariables>();
  readonly #sources = new Set<ScriptSource>();
  /** Those of the packages that have been met. */
  readonly #rules = new Set<ObjectRule>();
  readonly #classes = new Map<object | null, { types: Function[]; hasPrivates: boolean }>();
  readonly #hash = process.getBuiltinModule('node:crypto').createHash('sha1');
  readonly #started = CLOCKS.map((read) => read());
  #tokens: (string | number)[] = [];
  #visited = 0;
  #byNumber: unknown[] | undefined;
  #hasLexicals = false;

  /** `names` are the globals, properties and modules that the task's own code names. Throws `Incomparable`. */
  constructor(roots: readonly unknown[], names: readonly string[], readers: Readers, cellRules?: CellRules) {
    this.#cellRules = cellRules;
    this.#readers = readers;
    this.#ownNames = names;
    this.#names = new Set(names);
    // oxlint-disable-next-line typescript/unbound-method -- They are not called here.
    for (const step of [this.#visit, this.#visitContents, this.#visitFunction]) neverOptimise(step);
    // oxlint-disable-next-line typescript/unbound-method -- They are not called here.
    for (const step of [this.#add, this.#addAll, this.#labelOf]) neverOptimise(step);
    readers.builtins.updateLabels();
    for (const root of roots) this.#add(root);
    const patched = new Set<string>();
    const entered = new Map<object, number>();
    do {
      while (this.#visited < this.#queue.length) this.#visitLevel();
      this.#addPatches(patched);
      this.#addLexicals();
      this.#addWeakEntries(entered);
    } while (this.#visited < this.#queue.length);
    if (namesScreen(this.#names))
      this.#watch(() =>
        [process.stdout, process.stderr].flatMap((stream) => SCREEN_KEYS.map((key) => stream[key])),
      );
    if (hidesReceiver(this.#functions, this.#check.shapes, (prototype) => this.#classesOf(prototype).types))
      throw new Incomparable('keeps an object where it cannot be read');
    this.#flush();
    this.digest = this.#hash.digest('base64');
  }

  /** Whether the object is a part of the state, or a key in one of its weak collections. */
  involves(object: object): boolean {
    return this.#objects.has(object) || this.#weak.some((collection) => collection.has(object));
  }

  *values(): Iterable<PackageValue> {
    for (const value of this.#numbers.keys())
      if (typeof value === 'symbol' || this.#objects.has(value as object)) yield value as PackageValue;
  }

  /** Where the value stands. Snapshots with one digest have the same thing at each number. */
  numberOf(value: unknown): number | undefined {
    return this.#numbers.get(value);
  }

  valueAt(number: number): PackageValue {
    if (this.#byNumber === undefined) {
      const values: unknown[] = (this.#byNumber = []);
      for (const [value, at] of this.#numbers) values[at] = value;
    }
    return this.#byNumber[number] as PackageValue;
  }

  isOpenPrototype(object: object): boolean {
    const memberAt = (key: string | symbol): unknown[] =>
      partsOf(Reflect.getOwnPropertyDescriptor(object, key));
    const [type] = memberAt('constructor');
    if (typeof type === 'function' && this.#functions.has(type)) return !hasPrivateNames(sourceText(type));
    const members = Reflect.ownKeys(object).flatMap(memberAt);
    return members.every((member) => typeof member !== 'function' || this.#functions.has(member));
  }

  isCurrent(): boolean {
    return this.#check.holds();
  }

  /** The rules under which all that has changed since would be cells, if there are any. */
  explainChanges(): CellRules | undefined {
    const rules = this.#check
      .changedShapes()
      .map((was) => ruleFor(was, new Shape(was.object, undefined, was.isLeftOut)));
    const names = this.#check.watches.all
      .filter(({ read, values }) => !sameValues(read(), values))
      .map(({ of }) => (of && !this.#receivers.has(of) ? this.#collections.get(of) : undefined));
    const [properties, collections] = [
      rules.filter((rule) => !!rule),
      names.filter((name) => name !== undefined),
    ];
    if (properties.length + collections.length < Math.max(1, rules.length + names.length)) return undefined;
    if (collections.length > 0 && [...this.#sources].some(({ text }) => GOES_ROUND.test(text)))
      return undefined;
    return { collections, properties };
  }

  /** Takes out what has been added to the maps and sets since. */
  removeNewEntries(): void {
    for (const { of, values } of this.#check.watches.all) {
      if (!of || !this.#collections.has(of)) continue;
      const collection = of as Collection;
      const keys = new Set(types.isMap(of) ? values.filter((_, index) => index % 2 === 0) : values);
      for (const key of collection.keys()) if (!keys.has(key)) collection.delete(key);
    }
  }

  #noteName(value: unknown, name: string | symbol): void {
    if (typeof value !== 'object' || typeof name !== 'string' || !isBareCollection(value)) return;
    if (!this.#numbers.has(value)) this.#collections.set(value, name);
  }

  /** Gives a test for the properties of the object that the digest leaves out, if any is. */
  #leaveOut(object: object): KeyTest | undefined {
    const isHarmless = harmlessKeysOf(object, this.#rules);
    const keys = this.#cellRules?.properties
      .filter(({ has }) => has.every((key) => Object.hasOwn(object, key)))
      .flatMap((rule) => rule.keys.filter((key) => isCellProperty(object, key)));
    if (!keys?.length) return isHarmless;
    this.cellHolders.push({ object, keys: [...new Set(keys)] });
    this.#addAll(keys);
    return (key) => keys.includes(key as string) || isHarmless?.(key) === true;
  }

  /** Whether the walk has met `old` in one place only, and would take `copy` for an ordinary new object. */
  #mayAdopt(old: object, copy: object): boolean {
    const isOnlyHere = this.#numbers.has(old) && !this.#metAgain.has(old);
    if (!isOnlyHere || this.#numbers.has(copy) || this.#labelOf(copy) !== undefined) return false;
    return !this.#weak.some((weak) => weak.has(old) || weak.has(copy));
  }

  #adopt(old: object, copy: object): void {
    this.#queue[this.#queue.indexOf(old)] = copy;
    this.#numbers.set(copy, this.#numbers.get(old)!).delete(old);
    this.#objects.add(copy).delete(old);
    this.#byNumber = undefined;
  }

  #add(value: unknown): void {
    if (this.#tokens.length > TOKENS_PER_UPDATE) this.#flush();
    if (typeof value === 'string') return void this.#tokens.push(`s${value.length}`, value);
    if (!isObject(value) && typeof value !== 'symbol')
      return void this.#tokens.push(typeof value, Object.is(value, -0) ? '-0' : String(value));
    const known = this.#numbers.get(value);
    if (known !== undefined) this.#metAgain.add(value);
    if (known !== undefined) return void this.#tokens.push(known);
    const label = typeof value === 'symbol' ? undefined : this.#labelOf(value);
    if (label !== undefined) return this.#addLabelled(value as object, label);
    this.#numbers.set(value, this.#numbers.size);
    this.#tokens.push(typeof value === 'symbol' ? value.toString() : 'new');
    if (typeof value === 'symbol') this.#names.add(value.description ?? '');
    else if (this.#queue.push(value) > MOST_OBJECTS) throw new Incomparable('holds too much to compare');
  }

  /** A package may keep its own notes on one of Node's functions. */
  #addLabelled(object: object, label: string): void {
    this.#tokens.push(label);
    if (typeof object !== 'function' || this.#labelled.has(object)) return;
    this.#labelled.add(object);
    if (this.#readers.builtins.isBare(object)) this.#watch(() => Object.entries(object).flat());
  }

  #flush(): void {
    this.#hash.update(`${this.#tokens.join('\0')}\0`, 'utf16le');
    this.#tokens = [];
  }

  /** For what is the same on every thread, without being looked into. */
  #labelOf(object: object): string | undefined {
    const { realm, builtins } = this.#readers;
    if (object === realm) throw new Incomparable('holds a function that calls a task');
    const builtIn = builtins.labelOf(object);
    // A thread that has loaded `node:console` may know the console by that name.
    const plain = (name: string): string => name.replace(/^node:(?=console\b)/, '');
    if (builtIn) this.#names.add(plain(builtIn.root.split('/')[0]));
    if (builtIn) return plain(builtIn.label);
    if (this.#addOns.has(object)) return 'add-on';
    if (types.isProxy(object)) return this.#readers.partOfProcess(object);
    const isFunction = typeof object === 'function';
    const prototype: unknown = isFunction
      ? Reflect.getOwnPropertyDescriptor(object, 'prototype')?.value
      : object;
    const programClass = isObject(prototype) ? realm.classOf(prototype) : undefined;
    if (programClass) return `${isFunction ? 'class' : 'prototype'} ${programClass.id}`;
    return this.#readers.partOfProcess(object);
  }

  /** Visits what has been met so far. The inspector is asked about all its functions at once. */
  #visitLevel(): void {
    if (CLOCKS.every((read, index) => read() - this.#started[index] > LONGEST_WALK_MS))
      throw new Incomparable('holds too much to compare');
    const level = this.#queue.slice(this.#visited, this.#visited + LARGEST_LEVEL);
    const functions = level.filter(
      (each): each is Function => typeof each === 'function' && !types.isProxy(each),
    );
    const isReadable = (text: string): boolean => !isNative(text) || isBound(text);
    if (functions.some((fn) => isReadable(sourceText(fn)))) this.#readers.closures().prepare(functions);
    for (const object of level) this.#visit(object);
    this.#visited += level.length;
  }

  #visit(object: object): void {
    const { inspector } = this.#readers;
    if (types.isProxy(object))
      return this.#addAll(inspector().slotsOf(object, ['[[Target]]', '[[Handler]]']));
    if (typeof object === 'function' && !this.#visitFunction(object)) return;
    if (typeof object === 'object' && isContext(object)) throw new Incomparable('holds a context of node:vm');
    this.#objects.add(object);
    // The loader's own properties lead to every module of the thread.
    if (isModule(object))
      return this.#watch(() =>
        Object.entries(object)
          .filter(([key]) => !MODULE_KEYS.has(key))
          .flat(),
      );
    const shape = new Shape(object, undefined, this.#leaveOut(object));
    this.#check.shapes.push(shape);
    this.#add(shape.prototype);
    this.#tokens.push(shape.isExtensible ? '{' : '[');
    shape.descriptors.forEach((descriptor, index) => {
      if (descriptor === undefined) return;
      const { value, get, set, writable, enumerable } = descriptor as Record<string, unknown>;
      this.#add(shape.keys[index]);
      this.#noteName(value, shape.keys[index]);
      this.#tokens.push(`${writable ? 'w' : ''}${enumerable ? 'e' : ''}`);
      this.#addAll(writable === undefined ? [get, set] : [value]);
    });
    this.#visitContents(object, shape.prototype);
  }

  #visitContents(object: object, prototype: object | null): void {
    const { inspector, realm } = this.#readers;
    const { types: classes, hasPrivates } = this.#classesOf(prototype);
    const readSlots = slotReader(object, classes, inspector);
    const name = this.#cellRules && this.#collections.get(object);
    if (name !== undefined && this.#cellRules!.collections.includes(name)) this.cellHolders.push({ object });
    else if (readSlots) this.#watch(readSlots, object);
    if (hasPosition(object)) this.patterns.push(object);
    const bytes = bytesOf(object);
    if (bytes) {
      this.#check.addMemory(object, bytes);
      this.#add(bytes.length);
      this.#flush();
      this.#hash.update(bytes);
    }
    if (types.isWeakMap(object) || types.isWeakSet(object)) {
      this.#weak.push(object as WeakSet<object>);
      this.#watch(() => this.#entriesOfCode(object));
    }
    const hasStatics = typeof object === 'function' && /\bstatic\s+#/.test(sourceText(object));
    const isOwn = prototype !== null && realm.classOf(prototype) !== undefined;
    const mayHavePrivates = hasStatics || (hasPrivates && (isOwn || !Object.hasOwn(object, 'constructor')));
    if (mayHavePrivates && inspector().privateFieldsOf(object).length > 0)
      this.#watch(() => inspector().privateFieldsOf(object));
  }

  /** The weak entries for what a task can name without being given it: built-ins, classes, functions and templates. */
  #entriesOfCode(collection: object): unknown[] {
    const [entries] = this.#readers.inspector().slotsOf(collection, ['[[Entries]]']) as [
      ArrayLike<{ key?: unknown; value: unknown }>,
    ];
    const named = Array.from(entries).flatMap(({ value, key = value }): [string, unknown][] => {
      const label = isObject(key) ? this.#labelOf(key) : String(key);
      const name = label ?? (typeof key === 'function' ? sourceText(key) : nameOfTemplate(key));
      return name === undefined ? [] : [[name, key === value || value]];
    });
    return named.sort(([a], [b]) => (a < b ? -1 : Number(a > b))).flat();
  }

  #classesOf(prototype: object | null): { types: Function[]; hasPrivates: boolean } {
    let found = this.#classes.get(prototype);
    if (found === undefined) {
      const classes = classesOf(prototype);
      found = {
        types: classes,
        hasPrivates: classes.some((type) => /^class\b[^]*\.#/.test(sourceText(type))),
      };
      this.#classes.set(prototype, found);
    }
    return found;
  }

  /** Gives whether its properties count too. */
  #visitFunction(fn: Function): boolean {
    const text = sourceText(fn);
    if (isNative(text)) {
      this.hidesState ||= isCompiled(text);
      const [target, receiver, given = []] = isBound(text) ? this.#readers.closures().bindingOf(fn) : [];
      this.#receivers.add(receiver);
      this.#addAll([text, target, receiver, ...Array.from(given as unknown[])]);
      return target !== undefined;
    }
    const closure = this.#readers.closures().of(fn);
    if ('wrapped' in closure) {
      this.#addAll([fn.name, ...closure.wrapped]);
      return false;
    }
    // The workers' copy of the program's own functions is indented otherwise.
    this.#add(closure.outline?.() ?? text.replace(/\n\s+/g, '\n'));
    this.#functions.set(fn, closure);
    this.importsLate ||= closure.importsLate === true;
    const { source, environment, free, assigned } = closure;
    if (!this.#sources.has(source)) this.#addSource(source);
    for (const name of free) {
      if (isHarmlessVariable(source.harmless, name, this.#ownNames)) continue;
      const home =
        assigned.find(([other]) => other === name)?.[1] ??
        (this.#readers.closures().isLiveImport(source, name, closure.imported) ? 0 : undefined);
      const value =
        home === undefined
          ? environment.valueOf(name)
          : this.#watchVariable(this.#readers.closures().readerOf(closure, name, home), name);
      // It may be the key of a global, put together as the package loaded.
      if (typeof value === 'string') this.#names.add(value);
      // A declaration takes its own name from outside, and the workers' copy of it does not.
      if (value === ABSENT || (value === fn && (name === fn.name || closure.outline))) continue;
      this.#noteName(value, name);
      this.#addAll(closure.outline ? [value] : [name, value]);
    }
    return closure.outline === undefined || !NAMING_HELPER.test(text);
  }

  #addSource(source: ScriptSource): void {
    this.#sources.add(source);
    for (const name of source.facts.names) this.#names.add(name);
    for (const rule of source.harmless.objects ?? [])
      if (!this.#names.has(`kept:${rule.unlessKept}`) && !this.#ownNames.includes(rule.unlessNamed!))
        this.#rules.add(rule);
  }

  #watchVariable(environment: Environment, name: string): unknown {
    const value = this.#readers.closures().latest(environment, name);
    this.#check.addVariable(environment, name, value);
    return value;
  }

  #addPatches(added: Set<string>): void {
    const patches = this.#readers.builtins
      .holdersFor(this.#names)
      .flatMap((holder) => holder.patches)
      .filter(({ name, isImplicit }) => isImplicit || this.#names.has(name))
      .map((patch) => ({ place: `${patch.path}.${patch.name}`, descriptor: patch.descriptor }))
      .filter(({ place }) => !added.has(place))
      .sort((a, b) => (a.place < b.place ? -1 : 1));
    for (const { place, descriptor } of patches) {
      added.add(place);
      this.#addAll([place, descriptor === undefined, ...partsOf(descriptor)]);
    }
  }

  #addLexicals(): void {
    if (this.#hasLexicals || !this.#names.has('runInThisContext')) return;
    this.#hasLexicals = true;
    this.#watch(() => this.#readers.inspector().globalLexicals());
  }

  /** Only an entry whose key can be reached can be seen. `entered` says how many keys each collection has been asked for. */
  #addWeakEntries(entered: Map<object, number>): void {
    const end = this.#queue.length;
    for (const collection of this.#weak) {
      const start = entered.get(collection) ?? 0;
      entered.set(collection, end);
      if (start === end) continue;
      const valueOf = (key: object): unknown => ('get' in collection ? collection.get(key) : true);
      this.#watch(() =>
        this.#queue
          .slice(start, end)
          .filter((key) => collection.has(key))
          .flatMap((key) => [key, valueOf(key)]),
      );
    }
  }

  #watch(read: () => readonly unknown[], of?: object): void {
    const values = Array.from(read());
    this.#check.watches.add({ read, values, of });
    this.#add(values.length);
    this.#addAll(values);
  }

  #addAll(values: readonly unknown[]): void {
    for (const value of values) this.#add(value);
  }
}

function isModule(object: object): object is { exports: unknown } {
  return ['exports', 'loaded', 'children', 'filename'].every((key) => Object.hasOwn(object, key));
}
