import { inspect } from 'node:util';
import { isIndex, isObject, Kind } from '../codec/state.js';
import { ABSENT, TableQuestion, SIZE } from './format.js';
import type { TableReader } from './reader.js';

type ViewKey = string | symbol;
type ViewMethod<View = TableView> = (view: View, ...parameters: unknown[]) => unknown;

const NATIVE = /^function [^(]+\(\) \{ \[native code\] \}$/;

const views = new WeakMap<object, TableView>();

/** For `Realm.tables` on a thread that has only views. */
export const VIEWS: { has(object: object): boolean } = views;

export function viewOf(proxy: object): TableView {
  return views.get(proxy)!;
}

/** By each method of maps and sets that a view has, the function that stands for it. */
export function methodsFor<View extends TableView>(
  prototypes: readonly object[],
  methods: Record<string, ViewMethod<View>>,
): Map<unknown, unknown> {
  const standIns = new Map<unknown, unknown>();
  for (const prototype of prototypes) {
    for (const name of Object.keys(methods)) {
      const original: unknown = Reflect.get(prototype, name);
      // What a preload has put in a method's place must run, and needs a real container.
      if (typeof original !== 'function' || !NATIVE.test(Function.prototype.toString.call(original)))
        continue;
      const standIn = new Proxy(original, {
        apply(_, self: object, parameters: unknown[]): unknown {
          const view = views.get(self) as View | undefined;
          return view?.prototype === prototype
            ? methods[name](view, ...parameters)
            : Reflect.apply(original, self, parameters);
        },
      });
      if (!standIns.has(original)) standIns.set(original, standIn);
    }
  }
  return standIns;
}

export const LOOKUPS: Record<string, ViewMethod> = {
  has: (view, key) => view.ask(TableQuestion.Entry, key) !== ABSENT,
  get(view, key) {
    const value = view.ask(TableQuestion.Entry, key);
    return value === ABSENT ? undefined : value;
  },
};

/** The handler of the proxy that stands for a table. It answers lookups, and refuses all else. */
export abstract class TableView implements ProxyHandler<object> {
  readonly proxy: object;
  readonly kind: Kind;
  readonly prototype: object | null;
  readonly reader: TableReader;
  readonly number: number;
  size: number;
  /** The entries that differ from the block's, and the objects that have been made from it. */
  protected readonly entries = new Map<unknown, unknown>();
  protected abstract readonly methods: Map<unknown, unknown>;

  constructor(reader: TableReader, number: number) {
    this.reader = reader;
    this.number = number;
    this.size = reader.sizeOf(number);
    ({ kind: this.kind, prototype: this.prototype } = reader.lineageOf(number));
    // Node's `inspect` looks past a proxy at its target, and starts with this key or with the prototypes.
    const refuse = (): never => this.refuse();
    const tripwire = new Proxy({}, { get: refuse, getOwnPropertyDescriptor: refuse, getPrototypeOf: refuse });
    const target = Object.setPrototypeOf(this.kind === Kind.array ? [] : {}, tripwire) as object;
    Reflect.defineProperty(target, inspect.custom, { get: refuse, configurable: true });
    views.set((this.proxy = new Proxy(target, this)), this);
  }

  /** The code needs the real container. */
  abstract refuse(): never;

  ask(question: TableQuestion, key?: unknown): unknown {
    if (question === TableQuestion.Size) return this.size;
    if (question === TableQuestion.IsOrdinary) return true;
    if (question === TableQuestion.Entry) return isObject(key) ? this.refuse() : this.entry(key);
    if (this.kind === Kind.object) return typeof key === 'string' ? this.entry(key) : ABSENT;
    if (this.kind !== Kind.array) return ABSENT;
    if (key === 'length') return this.size;
    return isIndex(key as ViewKey) && Number(key) < this.size ? this.entry(Number(key)) : ABSENT;
  }

  /** `key` may be `SIZE`, and `value` may be `ABSENT`. */
  change(key: unknown, value: unknown): void {
    if (key === SIZE) this.size = value as number;
    else this.entries.set(key, value);
  }

  protected entry(key: unknown): unknown {
    if (this.entries.has(key)) return this.entries.get(key);
    const value = this.reader.find(this.number, this.kind, key);
    if (isObject(value)) this.entries.set(key, value);
    return value;
  }

  get(_: object, key: ViewKey, receiver: unknown): unknown {
    const own = this.ask(TableQuestion.Property, key);
    if (own !== ABSENT) return own;
    if (this.prototype === null) return undefined;
    const isCollection = this.kind === Kind.map || this.kind === Kind.set;
    if (isCollection && key === 'size')
      return receiver === this.proxy ? this.ask(TableQuestion.Size) : this.refuse();
    const inherited: unknown = Reflect.get(this.prototype, key, receiver);
    // Their own methods need the slots of a real one.
    const needsSlots = isCollection && typeof inherited === 'function' && key !== 'constructor';
    return needsSlots ? (this.methods.get(inherited) ?? this.refuse()) : inherited;
  }

  has(_: object, key: ViewKey): boolean {
    return (
      this.ask(TableQuestion.Property, key) !== ABSENT || (this.prototype !== null && key in this.prototype)
    );
  }

  getOwnPropertyDescriptor(_: object, key: ViewKey): PropertyDescriptor | undefined {
    const value = this.ask(TableQuestion.Property, key);
    if (value === ABSENT) return undefined;
    if (this.kind === Kind.array && key === 'length') return this.describeLength();
    this.ask(TableQuestion.IsOrdinary, key);
    return { value, writable: true, enumerable: true, configurable: true };
  }

  protected describeLength(): PropertyDescriptor {
    return this.refuse();
  }

  getPrototypeOf(): object | null {
    return this.prototype;
  }

  ownKeys(): ViewKey[] {
    return this.refuse();
  }

  set(_target: object, _key: ViewKey, _value: unknown): boolean {
    return this.refuse();
  }

  defineProperty(): boolean {
    return this.refuse();
  }

  deleteProperty(_target: object, _key: ViewKey): boolean {
    return this.refuse();
  }

  isExtensible(): boolean {
    return this.refuse();
  }

  preventExtensions(): boolean {
    return this.refuse();
  }

  setPrototypeOf(): boolean {
    return this.refuse();
  }
}
