// The prototypes, functions, symbols and shared instances that packages hold cannot be copied, so they travel by name.
// A name only predicts. A call's claim says where each of its names stands in the state that the threads compare.
import { types } from 'node:util';
import type { Lineage } from './codec/prototypes.js';
import { Kind } from './codec/state.js';

export type PackageValue = object | symbol;

/** What one walk of some packages has found. */
export interface HeldByPackages {
  /** In the order of the walk. */
  values(): Iterable<PackageValue>;
  /** Whether its instances hold nothing but their properties, and the slots of a built-in base. */
  isOpenPrototype(object: object): boolean;
}

/** A prototype's id has its name above its kind, and fits in 31 bits. */
export const FIRST_PACKAGE_ID = 1 << 20;
const KINDS = 8;
const NAME_BITS = 26;
const DESCRIBED_KEYS = 24;

const BASES: Partial<Record<Kind, object>> = {
  [Kind.array]: Array.prototype,
  [Kind.map]: Map.prototype,
  [Kind.set]: Set.prototype,
  [Kind.error]: Error.prototype,
  [Kind.date]: Date.prototype,
};

const textOf = Reflect.get(Function.prototype, 'toString');

function hashOf(text: string): number {
  let hash = 0x811c9dc5;
  for (let i = 0; i < text.length; i++) hash = Math.imul(hash ^ text.charCodeAt(i), 0x01000193);
  return hash >>> (32 - NAME_BITS);
}

function ownValue(object: object | null, key: string | symbol): unknown {
  return object && !types.isProxy(object) ? Reflect.getOwnPropertyDescriptor(object, key)?.value : undefined;
}

/** The same on every thread, whichever way the walk has come, and mostly unlike that of any other value. */
function describe(value: PackageValue): string {
  if (typeof value === 'symbol') return value.toString();
  if (typeof value === 'function') return textOf.call(value);
  if (Array.isArray(value)) return `[${value.length}`;
  const type = ownValue(value, 'constructor') ?? ownValue(Reflect.getPrototypeOf(value), 'constructor');
  const keys = Reflect.ownKeys(value).slice(0, DESCRIBED_KEYS);
  const parts = keys.map((key) => {
    const part = ownValue(value, key);
    return typeof part === 'string' || typeof part === 'number' ? `${String(key)}:${part}` : String(key);
  });
  const name = typeof type === 'function' ? ownValue(type, 'name') : '';
  return `${typeof name === 'string' ? name : ''}{${parts.join()}`;
}

export class PackageValues {
  /** Walks the packages that the values at hand may come from. Without it, none travels. */
  search: (() => readonly HeldByPackages[]) | undefined;
  /** For a thread that only predicts: makes what stands for a function or an object that it does not have. */
  standIn: (() => object) | undefined;
  /** The names that have been read or written, for whoever clears it. */
  readonly used = new Set<number>();
  readonly #byName = new Map<number, PackageValue>();
  readonly #names = new Map<PackageValue, number>();
  /** By first name: the last that was given to a value with that description. */
  readonly #latest = new Map<number, number>();
  readonly #lineages = new Map<object, Lineage | undefined>();
  /** The plain data that travels by name. The rest of what packages hold is copied, which keeps its call in place. */
  readonly #shared = new Set<PackageValue>();
  readonly #open = new Set<object>();
  readonly #seen = new Set<PackageValue>();
  readonly #learnt = new WeakSet<HeldByPackages>();

  /** Whether any value has a name. Until one is needed, none is given. */
  get isActive(): boolean {
    return this.#names.size > 0;
  }

  learn(held: HeldByPackages): void {
    if (this.#learnt.has(held)) return;
    this.#learnt.add(held);
    for (const value of held.values()) {
      if (ArrayBuffer.isView(value) || types.isAnyArrayBuffer(value) || types.isProxy(value)) continue;
      if (this.#seen.has(value)) continue;
      this.#seen.add(value);
      if (typeof value === 'object' && held.isOpenPrototype(value)) this.#open.add(value);
      if (typeof value === 'object' && Object.isFrozen(value)) this.#shared.add(value);
      if (this.#names.has(value)) continue;
      const first = hashOf(describe(value));
      let name = this.#latest.get(first) ?? first;
      while (this.#byName.has(name)) name = (Math.imul(name, 1664525) + 1013904223) & ((1 << NAME_BITS) - 1);
      this.#latest.set(first, name);
      this.#add(name, value);
    }
  }

  /** Gives whether the name stands for this value here, as it does on the thread that has used it. */
  agree(name: number, value: PackageValue): boolean {
    if (!this.#byName.has(name)) this.#add(name, value);
    this.#shared.add(value);
    return this.#byName.get(name) === value;
  }

  /** From now on this part of `held` travels by name, even if it is plain data. Gives false if it cannot. */
  share(value: object, held: HeldByPackages): boolean {
    if (this.search === undefined) return false;
    this.learn(held);
    return this.#names.has(value) && this.#shared.add(value).has(value);
  }

  isShared(value: object): boolean {
    return this.#shared.size > 0 && this.#shared.has(value);
  }

  has(value: PackageValue): boolean {
    return this.#names.size > 0 && this.#names.has(value);
  }

  /** Without `searches`, for what is most likely no package's own, such as an instance. */
  nameOf(value: PackageValue, searches = true): number | undefined {
    if (this.search === undefined) return undefined;
    if (searches && !this.#names.has(value)) this.#search();
    const name = this.#names.get(value);
    if (name !== undefined) this.used.add(name);
    return name;
  }

  valueNamed(
    name: number,
    standIn: (() => PackageValue) | undefined = this.standIn,
  ): PackageValue | undefined {
    if (this.search === undefined) return undefined;
    if (!this.#byName.has(name)) this.#search();
    if (!this.#byName.has(name) && this.standIn) this.#add(name, standIn!());
    this.used.add(name);
    const value = this.#byName.get(name);
    if (value !== undefined) this.#shared.add(value);
    return value;
  }

  /** `baseOf` gives the lineage of the prototype's own prototype, if that can be extended. */
  lineageOf(prototype: object, baseOf: (prototype: object) => Lineage | undefined): Lineage | undefined {
    const name = this.nameOf(prototype);
    if (name === undefined) return undefined;
    if (!this.#lineages.has(prototype)) {
      const base = this.#open.has(prototype) ? baseOf(prototype) : undefined;
      const isPlain = base && !base.emits && base.privates.length === 0;
      this.#lineages.set(prototype, isPlain ? lineageAt(name, prototype, base.kind) : undefined);
    }
    return this.#lineages.get(prototype);
  }

  lineageById(id: number): Lineage | undefined {
    const [name, kind] = [Math.floor((id - FIRST_PACKAGE_ID) / KINDS), (id % KINDS) as Kind];
    const prototype = this.valueNamed(name, () => Object.create(BASES[kind] ?? Object.prototype) as object);
    if (typeof prototype !== 'object') return undefined;
    // The thread that wrote the id has looked at the prototype.
    if (this.#lineages.get(prototype)?.id !== id)
      this.#lineages.set(prototype, lineageAt(name, prototype, kind));
    return this.#lineages.get(prototype);
  }

  #add(name: number, value: PackageValue): void {
    this.#byName.set(name, value);
    if (!this.#names.has(value)) this.#names.set(value, name);
  }

  #search(): void {
    for (const held of this.search!()) this.learn(held);
  }
}

function lineageAt(name: number, prototype: object, kind: Kind): Lineage {
  const id = FIRST_PACKAGE_ID + name * KINDS + kind;
  return {
    id,
    prototype,
    kind,
    view: undefined,
    programClass: undefined,
    privates: [],
    asksPackage: () => true,
  };
}
