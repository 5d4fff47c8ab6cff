export type Check = () => void;

/** Calls `check` with the arguments before each call of the method. */
export function precede(owner: object, name: string, check: (...values: unknown[]) => void): void {
  const method: unknown = Reflect.get(owner, name);
  if (typeof method !== 'function') return;
  const guarded = new Proxy(method, {
    apply: (_, self, values: unknown[]) => (check(...values), Reflect.apply(method, self, values) as unknown),
  });
  Reflect.set(owner, name, guarded);
}

const originals = new WeakMap<Function, Function>();

/** For the runtime's own use of a function that tasks may not use. */
export function unguarded<Fn extends Function>(fn: Fn): Fn {
  return (originals.get(fn) as Fn | undefined) ?? fn;
}

/** A package may take a function's name, length and prototype, or extend it, without using it. */
function guardFunction(original: Function, check: Check): Function {
  const guarded: Function = new Proxy(original, {
    apply: (_, self, values) => (check(), Reflect.apply(original, self, values) as unknown),
    construct(_, values, target) {
      check();
      return Reflect.construct(original, values, target === guarded ? original : target) as object;
    },
    get(_, key) {
      const value: unknown = Reflect.get(original, key);
      // Static methods, and the form that `promisify` takes.
      const own = typeof value === 'function' ? Object.getOwnPropertyDescriptor(original, key) : undefined;
      return own?.configurable || own?.writable ? guardFunction(value as Function, check) : value;
    },
  });
  originals.set(guarded, original);
  return guarded;
}

function guardObject(original: object, check: Check): object {
  return new Proxy(original, {
    get(_, key) {
      check();
      const value: unknown = Reflect.get(original, key);
      const isInherited = typeof value === 'function' && !Object.hasOwn(original, key);
      return isInherited ? value.bind(original) : value;
    },
    set: (_, key, value) => (check(), Reflect.set(original, key, value)),
    has: (_, key) => (check(), Reflect.has(original, key)),
    ownKeys: () => (check(), Reflect.ownKeys(original)),
    defineProperty: (_, key, property) => (check(), Reflect.defineProperty(original, key, property)),
    deleteProperty: (_, key) => (check(), Reflect.deleteProperty(original, key)),
  });
}

function guardValue(value: unknown, check: Check): unknown {
  if (typeof value === 'function') return guardFunction(value, check);
  return typeof value === 'object' && value !== null ? guardObject(value, check) : value;
}

/**
 * Makes `check` come before each use of a member. Reading it is no use, since an import reads every member.
 * Gives false if the member cannot be replaced.
 */
export function guardMember(owner: object, name: string, check: Check): boolean {
  const property = Object.getOwnPropertyDescriptor(owner, name);
  if (property === undefined) return true;
  const { get, set, value } = property as { get?: Check; set?: (value: unknown) => void; value?: unknown };
  if (get === undefined) {
    const guarded = guardValue(value, check);
    return Object.is(guarded, value) || Reflect.defineProperty(owner, name, { value: guarded });
  }
  let latest: { original: unknown; guarded: unknown } | undefined;
  const accessors: PropertyDescriptor = {
    get(this: object) {
      const original: unknown = get.call(this);
      // A getter that loads its value may have put that in its own place.
      Reflect.defineProperty(owner, name, accessors);
      if (latest?.original !== original) latest = { original, guarded: guardValue(original, check) };
      return latest?.guarded;
    },
    set:
      set &&
      function (this: object, next: unknown) {
        check();
        set.call(this, next);
      },
  };
  return Reflect.defineProperty(owner, name, accessors);
}
