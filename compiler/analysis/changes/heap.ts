import type { ts } from 'ts-morph';
import { ANY_DEPTH, ANY_KEY, type Target } from '../../../runtime/manifest.js';
import type { Root } from '../aliases.js';
import type { Fn } from '../syntax.js';

/** Thrown at anything that the proof cannot follow. No `Error`: it is common. */
export const DOUBT = Symbol('doubt');

export function doubt(): never {
  throw DOUBT;
}

/** An object that was there before the code ran. */
export interface Outer extends Pick<Target, 'keys' | 'only'> {
  readonly kind: 'outer';
  readonly root: Root;
}

/** All the objects that one expression makes. A list is any built-in collection. */
export interface Made {
  readonly kind: 'list' | 'record';
  readonly fields: Map<string, Cell>;
  readonly type: ts.ClassLikeDeclaration | undefined;
}

export type Thing =
  | Outer
  | Made
  | { readonly kind: 'function'; readonly fn: Fn }
  | { readonly kind: 'class'; readonly type: ts.ClassLikeDeclaration }
  | { readonly kind: 'inherited' | 'arithmetic' };

/** The objects that an expression may give. Primitives are left out. */
export type Value = readonly Thing[];
export type Cell = Set<Thing>;

/** The function whose body is running. There is none for code that may run at any time. */
export type Runner = ts.Node | undefined;

export const NOTHING: Value = [];
/** What a property may give besides the object's own values: a prototype, or a method, which must not be called unseen. */
export const INHERITED: Thing = { kind: 'inherited' };
/** A function such as `Math.max`, from primitives to a primitive. */
export const ARITHMETIC: Thing = { kind: 'arithmetic' };

const LONGEST_PATH = 2;
/** The engine and the library call these without their being named. */
const CALLED_UNSEEN = /^(toString|valueOf|toJSON|toLocaleString|toISOString|join|exec)$/;
const LEADS_TO_PROTOTYPES = /^(__proto__|constructor|prototype)$/;

export function union(...values: Value[]): Value {
  const some = values.filter(({ length }) => length > 0);
  return some.length > 1 ? [...new Set(some.flat())] : (some[0] ?? NOTHING);
}

export function isCallable({ kind }: Thing): boolean {
  return kind === 'function' || kind === 'class';
}

export function cellOf<Key>(cells: Map<Key, Cell>, key: Key): Cell {
  let cell = cells.get(key);
  if (cell === undefined) cells.set(key, (cell = new Set()));
  return cell;
}

function under(fields: ReadonlyMap<string, Cell>, key: string): Thing[] {
  const cells = key === ANY_KEY ? [...fields.values()] : [fields.get(key), fields.get(ANY_KEY)];
  return cells.flatMap((cell) => (cell ? [...cell] : []));
}

/** Which objects may hold which, at any moment, and which of the outer ones are changed. It only grows. */
export class Heap {
  /** With the functions whose own code changes each. */
  readonly changed = new Map<Outer, Set<Runner>>();
  runner: Runner = undefined;
  hasGrown = false;
  readonly #outers = new Map<Root, Map<string, Outer>>();
  readonly #made = new Map<ts.Node, Map<unknown, Made>>();
  /** What is put in outer objects. Any two of their paths may lead to the same one. */
  readonly #putOutside = new Map<string, Cell>();
  readonly #prototypes = new Map<Thing | 'outer', Cell>();
  /** What may have been put in a built-in prototype, where every object finds it. */
  readonly #putEverywhere = new Map<string, Cell>();

  get roots(): Root[] {
    return [...this.#outers.keys()];
  }

  add(cell: Cell, value: Value): void {
    const { size } = cell;
    for (const thing of value) cell.add(thing);
    this.hasGrown ||= cell.size > size;
  }

  outer(root: Root, keys: readonly string[] = [], only?: Outer['only']): Outer {
    const known = this.#outers.get(root) ?? new Map<string, Outer>();
    const text = JSON.stringify([keys, only]);
    if (!known.has(text)) this.#outers.set(root, known.set(text, { kind: 'outer', root, keys, only }));
    return known.get(text)!;
  }

  /** `role` tells apart the objects that one node makes. */
  make(node: ts.Node, kind: Made['kind'], role: unknown = kind, type?: ts.ClassLikeDeclaration): Made {
    const known = this.#made.get(node) ?? new Map<unknown, Made>();
    if (!known.has(role)) this.#made.set(node, known.set(role, { kind, fields: new Map(), type }));
    return known.get(role)!;
  }

  list(node: ts.Node, contents: Value, role?: string): Value {
    const list = [this.make(node, 'list', role)];
    this.store(list, ANY_KEY, contents);
    return list;
  }

  /** New objects that hold one another, and `contents`, to any depth. */
  tree(node: ts.Node, contents: Value = NOTHING): Value {
    return this.list(node, [this.make(node, 'list', 'tree'), ...contents], 'tree');
  }

  narrow(value: Value, only: Outer['only']): Value {
    return value.map((thing) =>
      thing.kind === 'outer' && thing.only !== 'shared' ? this.outer(thing.root, thing.keys, only) : thing,
    );
  }

  /** The own values under `key`. With `ANY_KEY` those are the elements of a collection too. */
  load(holders: Value, key: string): Value {
    if (LEADS_TO_PROTOTYPES.test(key)) doubt();
    const sources = union(holders, this.prototypesOf(holders));
    const found = sources.flatMap((holder): Value => {
      if (holder.kind === 'outer') return [this.#below(holder, key), ...under(this.#putOutside, key)];
      if (holder.kind === 'record') return under(holder.fields, key);
      // A new view stands for its buffer too.
      if (holder.kind === 'list')
        return [...under(holder.fields, key), ...(key === 'buffer' ? [holder] : [])];
      return holder === INHERITED ? [holder] : doubt();
    });
    if (holders.length > 0) found.push(...under(this.#putEverywhere, key));
    return found.length > 1 ? [...new Set(found)] : found;
  }

  /** These, and all that they hold at any depth. */
  andBelow(value: Value): Value {
    const found = new Set(value);
    for (const thing of found)
      if (!isCallable(thing)) for (const next of this.load([thing], ANY_KEY)) found.add(next);
    return [...found];
  }

  /** `value` is stored under a key that may be `__proto__`. */
  inherit(holders: Value, value: Value): void {
    const objects = value.filter((thing) => thing !== INHERITED && thing !== ARITHMETIC);
    if (objects.length === 0) return;
    for (const holder of holders)
      this.add(cellOf(this.#prototypes, holder.kind === 'outer' ? 'outer' : holder), objects);
  }

  /** The objects that the code may have put in the chains of prototypes of these. */
  prototypesOf(holders: Value): Value {
    if (this.#prototypes.size === 0) return NOTHING;
    const found = new Set<Thing>();
    const visit = (holder: Thing): void => {
      for (const prototype of this.#prototypes.get(holder.kind === 'outer' ? 'outer' : holder) ?? [])
        found.add(prototype);
    };
    holders.forEach(visit);
    found.forEach(visit);
    return [...found];
  }

  /** What the code itself has put where a call of the method `name` would find it. */
  methodsIn(holder: Thing, name: string): Value {
    if (holder.kind === 'record') return under(holder.fields, name).filter(({ kind }) => kind !== 'outer');
    const fields = holder.kind === 'list' ? holder.fields : holder.kind === 'outer' && this.#putOutside;
    return fields ? [...(fields.get(name) ?? [])] : NOTHING;
  }

  /** What a loop over `value` gives: elements, or a map's entries. */
  iterate(node: ts.Node, value: Value): Value {
    const elements = this.load(value, ANY_KEY);
    return union(elements, this.list(node, elements, 'entry'));
  }

  store(holders: Value, key: string, value: Value = NOTHING): void {
    const holdsCode = value.some(isCallable);
    const isUnseen = CALLED_UNSEEN.test(key) && (holdsCode || value.includes(INHERITED));
    if (LEADS_TO_PROTOTYPES.test(key) || isUnseen || (holdsCode && key === ANY_KEY)) doubt();
    for (const holder of holders) {
      if ('fields' in holder) this.add(cellOf(holder.fields, key), value);
      else if (holdsCode || isCallable(holder)) doubt();
      else if (holder === INHERITED) this.add(cellOf(this.#putEverywhere, key), value);
      else if (holder.kind === 'outer') {
        this.changed.set(holder, (this.changed.get(holder) ?? new Set<Runner>()).add(this.runner));
        this.add(cellOf(this.#putOutside, key), value);
      }
    }
  }

  /** Whether a function has been put below an outer object, from where a getter could hand it out. */
  get holdsCodeOutside(): boolean {
    const below = new Set([...under(this.#putOutside, ANY_KEY), ...under(this.#putEverywhere, ANY_KEY)]);
    for (const thing of below)
      if ('fields' in thing) for (const next of under(thing.fields, ANY_KEY)) below.add(next);
    return [...below].some(isCallable);
  }

  #below({ root, keys }: Outer, key: string): Outer {
    if (keys.at(-1) === ANY_DEPTH) return this.outer(root, keys);
    return this.outer(root, [...keys, keys.length < LONGEST_PATH ? key : ANY_DEPTH]);
  }
}
