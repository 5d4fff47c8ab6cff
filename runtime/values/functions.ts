import { CannotTravel } from './codec/state.js';
import { isStandardBind, makeBound, StaticSide } from './function-kinds.js';
import { PLUG_IN, type PlugInPlace } from './plug-ins.js';
import { MEMO, MemoTables } from './memos.js';

/** Reads the local variables that a function has captured. */
type CaptureReader = () => unknown[];
/** Makes a function anew, with a way to read its variables and one to set them. */
type Factory = (
  sent: readonly unknown[],
) => readonly [made: object, read?: CaptureReader, write?: (values: unknown[]) => void];

interface FunctionIdentity {
  readonly id: string;
  readonly read: CaptureReader | undefined;
  readonly write?: ((values: unknown[]) => void) | undefined;
}

const STANDARD_KEYS = new Set<string | symbol>(['length', 'name', 'prototype', 'arguments', 'caller']);
const STANDARD_PROTOTYPES = [() => {}, async () => {}, function* () {}, async function* () {}].map(
  Reflect.getPrototypeOf,
);
const MATH = 'Math.';
/** The id of every bound function. Its target has one of its own. */
const BOUND = 'bind';

/** Its text is then all that there is to it. */
function isBare(fn: object): boolean {
  const { prototype } = fn as { prototype?: object };
  return (
    Reflect.isExtensible(fn) &&
    STANDARD_PROTOTYPES.includes(Reflect.getPrototypeOf(fn)) &&
    Reflect.ownKeys(fn).every((key) => STANDARD_KEYS.has(key)) &&
    Reflect.ownKeys(Object(prototype) as object).every((key) => key === 'constructor')
  );
}

function nameOf(fn: object): unknown {
  return Reflect.getOwnPropertyDescriptor(fn, 'name')?.value;
}

function mathIdOf(fn: object): string | undefined {
  const name = nameOf(fn);
  const isMath = typeof name === 'string' && Reflect.get(Math, name) === fn;
  return isMath && Function.prototype.toString.call(fn).includes('[native code]') ? MATH + name : undefined;
}

/** The program's functions that can travel. Each does so as an id, its name, and the variables that it has captured. */
export class Functions {
  readonly #identities = new WeakMap<object, FunctionIdentity>();
  readonly #factories = new Map<string, Factory>([
    [BOUND, makeBound],
    [MEMO, () => this.memos.make()],
  ]);
  readonly #classes = new WeakMap<object, StaticSide>();
  readonly memos = new MemoTables((handle, read) => this.add(MEMO, read, handle));
  /** Set on the main thread while it encodes for a task that takes plug-ins. */
  findPlugIn: ((fn: object) => PlugInPlace | undefined) | undefined;
  #hasAny = false;

  /** The program has just made `fn`. */
  add<Fn extends object>(id: string, read: CaptureReader | undefined, fn: Fn): Fn {
    this.#hasAny = true;
    this.#identities.set(fn, { id, read });
    return fn;
  }

  /** The same for a function in an object literal, which takes its name from there. */
  addAt<Holder extends object>(
    key: keyof Holder,
    id: string,
    read: CaptureReader | undefined,
    holder: Holder,
  ): Holder {
    this.add(id, read, holder[key] as object);
    return holder;
  }

  /** Each thread has the one that came with its class. */
  addMethod(id: string, method: object): void {
    this.add(id, undefined, method);
    this.define(id, () => [method]);
  }

  addClass(id: string, type: object): void {
    const side = new StaticSide(type);
    this.#classes.set(type, side);
    this.add(id, undefined, type);
    this.define(id, () => [type, undefined, (fields) => side.check(fields)]);
  }

  /** Stands for `target` in `target.bind(...)`. */
  binder(target: unknown): unknown {
    if (typeof target !== 'function' || !this.#identities.has(target)) return target;
    const bind = (...bound: [unknown, ...unknown[]]): unknown => {
      const method: unknown = Reflect.get(target, 'bind');
      const made = Reflect.apply(method as Function, target, bound) as Function;
      return isStandardBind(method) ? this.add(BOUND, () => [made.length, target, ...bound], made) : made;
    };
    return { bind };
  }

  define(id: string, factory: Factory): void {
    this.#factories.set(id, factory);
  }

  /** The scout only hands on the functions that it is sent. A call of one runs `refuse`. */
  defineStandIns(ids: readonly string[], refuse: () => never): void {
    for (const id of ids) {
      this.define(id, () => {
        let held: unknown[] = [];
        return [() => refuse(), () => held, (values) => (held = values)];
      });
    }
  }

  /** Whether there is a function among `objects` other than those whose outer variables are sent with a task. */
  holdsOtherThan(ids: readonly string[] | undefined, objects: readonly object[]): boolean {
    const isOther = (object: object): boolean => {
      const id = typeof object === 'function' ? this.#identities.get(object)?.id : undefined;
      if (id === PLUG_IN) return this.findPlugIn === undefined;
      return id !== undefined && id !== BOUND && id !== MEMO && !ids?.includes(id);
    };
    return this.#hasAny && objects.some(isOther);
  }

  isPlugIn(value: object): boolean {
    return typeof value === 'function' && this.#identities.get(value)?.id === PLUG_IN;
  }

  /** For a function that is neither the program's nor a known package's. */
  describeAsPlugIn(fn: object): unknown[] | undefined {
    const place = this.#identities.has(fn) ? undefined : this.findPlugIn?.(fn);
    return place && this.describe(this.add(PLUG_IN, () => place, fn));
  }

  /** Undefined if it cannot travel. */
  describe(fn: object): unknown[] | undefined {
    const identity = this.#identities.get(fn);
    const id = identity?.id ?? mathIdOf(fn);
    if (id === undefined || typeof nameOf(fn) !== 'string') return undefined;
    const side = this.#classes.get(fn);
    const fields = side?.fields();
    if (side || !(id === PLUG_IN || isBare(fn))) return fields && [id, nameOf(fn), ...fields];
    try {
      return [id, nameOf(fn), ...(identity?.read?.() ?? [])];
    } catch {
      // A variable that it has captured is not initialised yet.
      return undefined;
    }
  }

  /** Takes what `describe` gave. The variables are set by `finish`, since they may hold the function itself. */
  create(description: readonly unknown[]): object {
    const [id, name] = description as [string, string];
    const ofMath = id.startsWith(MATH) ? (Reflect.get(Math, name) as object | undefined) : undefined;
    // A setting that is repeated here may have put another there, which the program has since taken away.
    if (ofMath && (mathIdOf(ofMath) ?? this.#identities.get(ofMath)?.id) === id) return ofMath;
    const factory = this.#factories.get(id);
    if (factory === undefined) throw new CannotTravel('a function');
    const [made, read, write] = factory(description.slice(2));
    if (nameOf(made) !== name) Reflect.defineProperty(made, 'name', { value: name });
    this.#identities.set(made, { id, read, write });
    return made;
  }

  finish(fn: object, description: readonly unknown[]): void {
    this.#identities.get(fn)?.write?.(description.slice(2));
  }
}
