// What has been changed in the globals and built-in modules of a thread.
import {
  GLOBAL,
  isWatched,
  loadedModules,
  shapeOf,
  shapesOf,
  standardRoots,
  WEB_GLOBAL,
} from './builtin-roots.js';
import { globalsExportedBy } from './exported-globals.js';
import { ShapeCheck } from './shape-check.js';
import { isObject, type ShapeKey, type Shape } from './shape.js';
import { mayReachWebClass } from './web-globals.js';

/** Gives the keys at which a built-in object is not as Node made it. */
export type Comparison = (shape: Shape) => ShapeKey[];

/** How a thread knows what is original. It gives nothing for an object that Node has not made. */
export type BuiltInReference = (
  roots: readonly string[],
) => (path: string, first: Shape) => Comparison | undefined;

export interface Patch {
  readonly path: string;
  readonly name: string;
  /** Undefined if the property has been deleted. */
  readonly descriptor: PropertyDescriptor | undefined;
  /** The language reads it without its being named. */
  readonly isImplicit: boolean;
}

interface BuiltInLabel {
  readonly root: string;
  readonly label: string;
}

const IMPLICIT = new Set(['toString', 'valueOf', 'toJSON', 'then', 'next', 'exec', 'constructor']);

const IMPLICIT_SYMBOLS = [Symbol.iterator, Symbol.asyncIterator, Symbol.toPrimitive, Symbol.toStringTag];

const QUIET_CHECKS = 8;

/** One built-in object. */
export class Holder {
  readonly path: string;
  shape: Shape;
  patches: readonly Patch[];
  readonly #compare: Comparison;
  /** As it was before the changes that may yet be undone. */
  #kept: Shape | undefined;

  constructor(path: string, shape: Shape, compare: Comparison) {
    this.path = path;
    this.shape = shape;
    this.#compare = compare;
    this.patches = this.#findPatches();
  }

  /** Gives whether its patches have changed. */
  refresh(): boolean {
    if (this.shape.isCurrent()) return false;
    const old = this.patches;
    this.#kept ??= this.shape;
    this.shape = shapeOf(this.shape.object, this.shape.isLeftOut);
    this.patches = this.#findPatches();
    const isSame = ({ name, descriptor }: Patch, index: number): boolean =>
      name === old[index].name &&
      Object.is(descriptor?.value, old[index].descriptor?.value) &&
      descriptor?.get === old[index].descriptor?.get;
    return this.patches.length !== old.length || !this.patches.every(isSame);
  }

  /** A test that is far quicker than `refresh`: whether what code with these names can read here is as it is now. */
  probe(names: ReadonlySet<string>): () => boolean {
    const { path, shape } = this;
    const { object, keys } = shape;
    if (path === 'Object.prototype') return () => shape.isCurrent();
    const isInherited = path.endsWith('prototype') || path.startsWith('%');
    const symbols = keys.filter((key) => typeof key === 'symbol');
    const implicit = isInherited ? [...IMPLICIT, ...IMPLICIT_SYMBOLS, ...symbols] : [];
    const read = [...new Set<ShapeKey>([...names, ...implicit])];
    const absent = read.filter((key) => !Object.hasOwn(object, key));
    const present = keys.flatMap((key, index) => (read.includes(key) ? index : []));
    return () =>
      present.every((index) => shape.holds(index)) && !absent.some((key) => Object.hasOwn(object, key));
  }

  /** Puts back the properties that have been patched since `keep`. Gives false if that cannot be done. */
  undo(): boolean {
    const kept = this.#kept;
    if (kept === undefined) return true;
    const { object, keys, descriptors } = kept;
    const restore = (key: ShapeKey): boolean => {
      const descriptor = descriptors[keys.indexOf(key)];
      if (descriptor === undefined) return Reflect.deleteProperty(object, key);
      const isAccessor = descriptor.get !== undefined;
      return (
        (!isAccessor && Reflect.set(object, key, descriptor.value) && Object.hasOwn(object, key)) ||
        Reflect.defineProperty(object, key, descriptor)
      );
    };
    const isUndone = changedKeys(kept, this.shape)
      .filter((key) => isWatched(`${this.path}.${String(key)}`))
      .every(restore);
    this.refresh();
    this.keep();
    return isUndone;
  }

  keep(): void {
    this.#kept = undefined;
  }

  #findPatches(): Patch[] {
    const { path, shape } = this;
    const isInherited = path.endsWith('prototype') || path.startsWith('%');
    return this.#compare(shape)
      .filter((key) => isWatched(`${path}.${String(key)}`))
      .map((key) => ({
        path,
        name: typeof key === 'symbol' ? (key.description ?? '') : key,
        descriptor: shape.descriptors[shape.keys.indexOf(key)],
        isImplicit:
          path === 'Object.prototype' || (isInherited && (typeof key === 'symbol' || IMPLICIT.has(key))),
      }));
  }
}

export class Builtins {
  /** Grows with each change that `refresh` finds. */
  version = 0;
  readonly #reference: BuiltInReference;
  readonly #byRoot = new Map<string, Holder[]>();
  readonly #holders: Holder[] = [];
  readonly #standard = standardRoots();
  readonly #labels = new Map<object, BuiltInLabel>();
  readonly #labelled = new Set<string>();
  /** For all the holders. It is made once they have been found unchanged a few times. */
  #check: ShapeCheck | undefined;
  #quietChecks = 0;

  constructor(reference: BuiltInReference) {
    this.#reference = reference;
  }

  /** The objects that code with these names may use. `node:fs` names that module and those below it. */
  holdersFor(names: ReadonlySet<string>): Holder[] {
    const modules = loadedModules().filter((root) => names.has(root.split('/')[0]) && isWatched(root));
    const global = mayReachWebClass(names) ? [GLOBAL, WEB_GLOBAL] : [GLOBAL];
    const holders = this.watch([...global, ...this.#standard, ...modules]).slice(0, global.length);
    const named = holders.flatMap((holder) => madeGlobals(holder).filter((name) => names.has(name)));
    if (names.has('crypto') && Object.hasOwn(globalThis, 'crypto')) named.push('crypto');
    const isOriginal = (root: string): boolean => !holders.some((holder) => isPatched(holder, root));
    return this.watch([...global, ...[...this.#standard, ...named].filter(isOriginal), ...modules]);
  }

  /** Comes before code whose names are not known. */
  watchAllGlobals(): void {
    this.watch([GLOBAL, WEB_GLOBAL]);
  }

  watch(roots: readonly string[]): Holder[] {
    const distinct = [...new Set(roots)];
    const missing = distinct.filter((root) => !this.#byRoot.has(root));
    const comparisonOf = missing.length > 0 ? this.#reference(missing) : undefined;
    for (const root of missing) {
      const holders = shapesOf(root).flatMap(([path, shape]) => {
        const compare = comparisonOf!(path, shape);
        return compare ? new Holder(root === WEB_GLOBAL ? GLOBAL : path, shape, compare) : [];
      });
      this.#byRoot.set(root, holders);
      this.#holders.push(...holders);
      this.#check = undefined;
    }
    return distinct.flatMap((root) => this.#byRoot.get(root)!);
  }

  refresh(): void {
    if (this.#check?.holds()) return;
    if (this.#check) this.#quietChecks = 0;
    this.#check = undefined;
    for (const holder of this.#holders) if (holder.refresh()) this.version++;
    if (++this.#quietChecks >= QUIET_CHECKS)
      this.#check = new ShapeCheck(this.#holders.map(({ shape }) => shape));
  }

  /** Makes the changes that `refresh` has found last. */
  keep(): void {
    for (const holder of this.#holders) holder.keep();
  }

  /** Takes back the changes since `keep`. Gives false if some of them stay. */
  undo(): boolean {
    this.refresh();
    this.version++;
    this.#check = undefined;
    return this.#holders.map((holder) => holder.undo()).every(Boolean);
  }

  /** The name that the value has on every thread, if it is one of Node's own. */
  labelOf(value: object): BuiltInLabel | undefined {
    const found = this.#labels.get(value);
    if (found === undefined || !isWatched(found.root)) return found;
    const place = `${found.root === GLOBAL || found.root.startsWith('node:') ? '' : `${GLOBAL}.`}${found.label}.`;
    const replacesIt = ({ path, patches }: Holder): boolean =>
      patches.some(
        ({ name, descriptor }) =>
          descriptor?.value === value ||
          place.startsWith(`${path}.${name}.`) ||
          found.label.startsWith(`${path}.${name}.`),
      );
    return this.watch([GLOBAL, WEB_GLOBAL, found.root]).some(replacesIt) ? undefined : found;
  }

  /** Whether it is a built-in that Node gives no members, so that no holder follows it. */
  isBare(fn: object): boolean {
    const root = this.#labels.get(fn)?.root;
    return (
      root !== undefined && isWatched(root) && !this.watch([root]).some(({ shape }) => shape.object === fn)
    );
  }

  /** Comes before `labelOf`. A value that has several names takes that of a global, or else of the first module. */
  updateLabels(): void {
    const globals = this.watch([GLOBAL, WEB_GLOBAL]).flatMap((holder) =>
      madeGlobals(holder).filter((name) => !isPatched(holder, name)),
    );
    const modules = loadedModules().sort();
    const unlabelled = modules.filter((root) => !this.#labelled.has(root));
    const roots = [
      GLOBAL,
      WEB_GLOBAL,
      ...this.#standard,
      ...globalsExportedBy(unlabelled),
      ...modules,
      ...globals,
    ];
    const fresh = [...new Set(roots)].filter((root) => !this.#labelled.has(root));
    const found = fresh.flatMap((root) => shapesOf(root).map(([path, shape]) => ({ root, path, shape })));
    const name = (value: unknown, root: string, label: string): void => {
      if (isObject(value) && !this.#labels.has(value)) this.#labels.set(value, { root, label });
    };
    for (const each of [globalThis.process, process.getBuiltinModule('node:process')])
      name(each, 'process', 'process');
    for (const { root, path, shape } of found)
      if (path === root && !globals.includes(root)) name(shape.object, root, root);
    for (const { root, path, shape } of found) name(shape.object, root, path);
    for (const { root, path, shape } of found)
      shape.keys.forEach((key, index) =>
        name(shape.descriptors[index]?.value, root, `${path}.${String(key)}`),
      );
    for (const root of fresh) this.#labelled.add(root);
  }
}

/** One that Node has yet to make cannot have been patched. */
function madeGlobals({ shape: { keys, descriptors } }: Holder): string[] {
  return keys.filter(
    (key, index): key is string =>
      typeof key === 'string' && isWatched(`${GLOBAL}.${key}`) && isObject(descriptors[index]?.value),
  );
}

function isPatched({ patches }: Holder, key: string): boolean {
  return patches.some(({ name }) => name === key);
}

function changedKeys(first: Shape, shape: Shape): ShapeKey[] {
  const isChanged = (key: ShapeKey): boolean => {
    const [was, now] = [first, shape].map(({ keys, descriptors }) => descriptors[keys.indexOf(key)]);
    // Node puts some values in the place of their getters as it makes them.
    if (was?.get && now && !now.get) return false;
    return !was !== !now || !Object.is(was?.value, now?.value) || was?.get !== now?.get;
  };
  return shape === first ? [] : [...new Set([...first.keys, ...shape.keys])].filter(isChanged);
}

/** For a thread on which no code but ours has run when it first looks at an object. */
export const asFirstSeen: BuiltInReference = () => (_, first) => (shape) => changedKeys(first, shape);
