// The globals and built-in modules of a thread, and what has been changed in them.
import { isBuiltin } from 'node:module';
import { types } from 'node:util';
import { isObject, Shape, type Key } from './shape.js';

/** By the path of an object and then by key: what it holds before any code has changed it. */
export type Originals = Map<string, Map<string, unknown>>;

/** How a thread knows what is original. A root is `globalThis`, a global's name, or a module as in `node:fs`. */
export interface Reference {
  originalsOf(roots: readonly string[]): Originals;
  /** What is compared of a property. */
  signatureOf(descriptor: PropertyDescriptor): unknown;
  /** Whether a global that Node makes on first use holds what Node has made. */
  isAsMade(name: string, descriptor: PropertyDescriptor): boolean;
}

export interface Patch {
  readonly path: string;
  readonly name: string;
  /** Undefined if the property has been deleted. */
  readonly descriptor: PropertyDescriptor | undefined;
  /** The language reads it without its being named. */
  readonly isImplicit: boolean;
}

export const GLOBAL = 'globalThis';
/** The signature of a global that Node makes on first use. */
export const LAZY = 'lazy';

/** Accessors that keep what is assigned to them, so their descriptors show nothing. */
const REPLACEABLE = ['Buffer', 'process', 'performance'];
const UNNAMED_ROOTS: Record<string, () => unknown> = {
  '%TypedArray%': () => Reflect.getPrototypeOf(Uint8Array),
  '%ArrayIterator%': () => Reflect.getPrototypeOf([].values()),
};
const IMPLICIT = new Set(['toString', 'valueOf', 'toJSON', 'then', 'next', 'exec', 'constructor']);
/** Paths that differ between threads, or are compared in another way. Stack traces may differ. */
const UNWATCHED = new RegExp(
  `^(${[
    'node:(_\\w+|cluster|console|inspector.*|module|process|sys|worker_threads)',
    'globalThis\\.(global|globalThis|Symbol\\(undici.*)',
    'Error\\.(stackTraceLimit|prepareStackTrace)',
    '(console|crypto|performance|process)\\.(_\\w+|Symbol.*)',
    'process\\.(set\\w+|std\\w+|abort|argv|chdir|debugPort|domain|emit|env|execArgv|execve|exit|exitCode)',
    'process\\.(channel|connected|disconnect|send|initgroups|loadEnvFile|mainModule|reallyExit|title|umask)',
  ].join('|')})$`,
);

/** Looking into the proxy that guards an object would count as a use of it. */
function isOpen(value: unknown): value is object {
  return typeof value === 'function' || (isObject(value) && !types.isProxy(value));
}

export function loadedModules(): string[] {
  const { moduleLoadList } = process as unknown as { moduleLoadList: string[] };
  return moduleLoadList
    .filter((entry) => entry.startsWith('NativeModule ') && !entry.includes(' internal/'))
    .map((entry) => `node:${entry.slice('NativeModule '.length)}`)
    .filter(isBuiltin);
}

function valueOfRoot(root: string): unknown {
  // On a worker the global is a proxy.
  if (root === 'process') return process.getBuiltinModule('node:process');
  if (root.startsWith('node:')) return process.getBuiltinModule(root);
  return Object.hasOwn(UNNAMED_ROOTS, root) ? UNNAMED_ROOTS[root]() : Reflect.get(globalThis, root);
}

function descriptorsOf({ object, keys, descriptors }: Shape): [Key, PropertyDescriptor][] {
  return keys.flatMap((key, index): [Key, PropertyDescriptor][] => {
    const isReplaceable = object === globalThis && REPLACEABLE.includes(key as string);
    const descriptor = isReplaceable ? { value: Reflect.get(object, key) as unknown } : descriptors[index];
    return descriptor ? [[key, descriptor]] : [];
  });
}

/** A root, its members that have members of their own, and the prototypes of these. */
function* shapesOf(root: string): Generator<[path: string, shape: Shape]> {
  const value = valueOfRoot(root);
  if (!isOpen(value)) return;
  const shape = new Shape(value);
  yield [root, shape];
  if (root === GLOBAL) return;
  for (const [key, descriptor] of descriptorsOf(shape)) {
    const member = descriptor.value as unknown;
    const path = `${root}.${String(key)}`;
    if (!isOpen(member) || member === value || UNWATCHED.test(path)) continue;
    if (root === 'process' && key !== 'hrtime') continue;
    if (typeof member !== 'function' || Object.keys(member).length > 0) yield [path, new Shape(member)];
    const prototype: unknown = typeof member === 'function' ? member.prototype : undefined;
    if (isObject(prototype) && Reflect.ownKeys(prototype).length > 1)
      yield [`${path}.prototype`, new Shape(prototype)];
  }
}

/** What this thread's roots hold now. */
export function survey(roots: readonly string[], signatureOf: Reference['signatureOf']): Originals {
  const originals: Originals = new Map();
  for (const root of roots) {
    for (const [path, shape] of shapesOf(root)) {
      const signatures = descriptorsOf(shape).map(([key, descriptor]): [string, unknown] => [
        String(key),
        root === GLOBAL && descriptor.get ? LAZY : signatureOf(descriptor),
      ]);
      originals.set(path, new Map(signatures));
    }
  }
  return originals;
}

/** The roots that any code can reach without naming them. */
export function standardRoots(): string[] {
  const isStandard = (name: string): boolean => {
    const { value } = Reflect.getOwnPropertyDescriptor(globalThis, name)!;
    return isObject(value) && name !== GLOBAL && name !== 'global';
  };
  const globals = Object.getOwnPropertyNames(globalThis).filter(isStandard);
  return [...globals, 'Buffer', 'process', ...Object.keys(UNNAMED_ROOTS)];
}

/** One built-in object. */
export class Holder {
  readonly path: string;
  shape: Shape;
  patches: readonly Patch[];
  readonly originals: Map<string, unknown>;
  readonly #reference: Reference;
  #replaceable: unknown[] = [];

  constructor(path: string, shape: Shape, originals: Map<string, unknown>, reference: Reference) {
    this.path = path;
    this.shape = shape;
    this.originals = originals;
    this.#reference = reference;
    this.patches = this.#findPatches();
  }

  /** Gives whether its patches have changed. */
  refresh(): boolean {
    const { object } = this.shape;
    const holds = this.#replaceable.every(
      (value, index) => Reflect.get(object, REPLACEABLE[index]) === value,
    );
    if (holds && this.shape.isCurrent()) return false;
    const old = this.patches;
    this.shape = new Shape(object);
    this.patches = this.#findPatches();
    const isSame = ({ name, descriptor }: Patch, index: number): boolean =>
      name === old[index].name &&
      Object.is(descriptor?.value, old[index].descriptor?.value) &&
      descriptor?.get === old[index].descriptor?.get;
    return this.patches.length !== old.length || !this.patches.every(isSame);
  }

  #findPatches(): Patch[] {
    const { path } = this;
    const patches: Patch[] = [];
    const missing = new Set(this.originals.keys());
    const add = (key: Key, descriptor: PropertyDescriptor | undefined): void => {
      if (UNWATCHED.test(`${path}.${String(key)}`)) return;
      const isInherited = path.endsWith('prototype') || path.startsWith('%');
      const isImplicit =
        path === 'Object.prototype' || (isInherited && (typeof key === 'symbol' || IMPLICIT.has(key)));
      patches.push({
        path,
        name: typeof key === 'symbol' ? (key.description ?? '') : key,
        descriptor,
        isImplicit,
      });
    };
    if (path === GLOBAL)
      this.#replaceable = REPLACEABLE.map((name) => Reflect.get(globalThis, name) as unknown);
    for (const [key, descriptor] of descriptorsOf(this.shape)) {
      missing.delete(String(key));
      if (!this.#isOriginal(String(key), descriptor)) add(key, descriptor);
    }
    for (const name of missing) add(name, undefined);
    return patches;
  }

  #isOriginal(name: string, descriptor: PropertyDescriptor): boolean {
    if (!this.originals.has(name)) return false;
    const original = this.originals.get(name);
    if (original === LAZY) return descriptor.get !== undefined || this.#reference.isAsMade(name, descriptor);
    return Object.is(original, this.#reference.signatureOf(descriptor));
  }
}

export class Builtins {
  readonly #reference: Reference;
  /** Grows with each change that `refresh` finds. */
  version = 0;
  readonly #holders = new Map<string, Holder[]>();
  readonly #labels = new Map<object, { root: string; path: string; name?: string | undefined }>();
  readonly #labelled = new Set<string>();

  constructor(reference: Reference) {
    this.#reference = reference;
  }

  /** The objects that code with these names may use. `node:fs` names that module and those below it. */
  holdersFor(names: ReadonlySet<string>): Holder[] {
    const [global] = this.#watch([GLOBAL]);
    const isOriginal = (root: string): boolean => !global.patches.some(({ name }) => name === root);
    const modules = loadedModules().filter((root) => names.has(root.split('/')[0]) && !UNWATCHED.test(root));
    const singletons = ['performance', 'crypto'].filter((name) => names.has(name));
    const standard = standardRoots().filter(
      (root) => isOriginal(root) && (global.originals.get(root) !== LAZY || names.has(root)),
    );
    return [global, ...this.#watch([...standard, ...singletons.filter(isOriginal), ...modules])];
  }

  /** For a thread that has only itself to tell it what is original, before any other code runs. */
  watchLoaded(): void {
    this.#watch([
      GLOBAL,
      ...standardRoots(),
      'performance',
      ...loadedModules().filter((root) => !UNWATCHED.test(root)),
    ]);
  }

  refresh(): void {
    for (const holders of this.#holders.values())
      for (const holder of holders) if (holder.refresh()) this.version++;
  }

  /** The name that the value has on every thread, if it is one of Node's own. `root` is where it stands. */
  labelOf(value: object): { label: string; root: string } | undefined {
    const found = this.#labels.get(value);
    if (found === undefined) return undefined;
    const { root, path, name } = found;
    const isPatch = (holder: Holder): boolean =>
      holder.patches.some(
        (patch) =>
          patch.descriptor?.value === value ||
          `${path}.`.startsWith(`${holder.path === GLOBAL ? '' : `${holder.path}.`}${patch.name}.`),
      );
    if (!UNWATCHED.test(root) && this.#watch([GLOBAL, root]).some(isPatch)) return undefined;
    return { label: name === undefined ? path : `${path}.${name}`, root };
  }

  /** Comes before `labelOf`. A value that has several names takes that of a global, or else of the first module. */
  updateLabels(): void {
    const modules = loadedModules().sort();
    const roots = [GLOBAL, ...standardRoots(), 'performance', ...modules].filter(
      (root) => !this.#labelled.has(root),
    );
    const shapes = roots.flatMap((root) =>
      [...shapesOf(root)].map(([path, shape]) => ({ root, path, shape })),
    );
    const label = (value: unknown, root: string, path: string, name?: string): void => {
      if (isObject(value) && !this.#labels.has(value)) this.#labels.set(value, { root, path, name });
    };
    label(globalThis.process, 'process', 'process');
    for (const { root, path, shape } of shapes) if (path === root) label(shape.object, root, root);
    for (const { root, path, shape } of shapes) label(shape.object, root, path);
    for (const { root, path, shape } of shapes)
      for (const [key, { value }] of descriptorsOf(shape)) label(value, root, path, String(key));
    for (const root of roots) this.#labelled.add(root);
  }

  #watch(roots: readonly string[]): Holder[] {
    const missing = [...new Set(roots)].filter((root) => !this.#holders.has(root));
    const originals = missing.length > 0 ? this.#reference.originalsOf(missing) : undefined;
    for (const root of missing) {
      const shapes = [...shapesOf(root)].filter(([path]) => originals!.has(path));
      this.#holders.set(
        root,
        shapes.map(([path, shape]) => new Holder(path, shape, originals!.get(path)!, this.#reference)),
      );
    }
    return [...new Set(roots)].flatMap((root) => this.#holders.get(root)!);
  }
}
