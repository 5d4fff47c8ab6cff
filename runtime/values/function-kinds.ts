// The functions that are more than their text and the variables that they have captured: classes, and what `bind` gives.
import { types } from 'node:util';
import { CannotTravel } from './codec/state.js';

const bind = Reflect.get(Function.prototype, 'bind');
const toString = Reflect.get(Function.prototype, 'toString');

/** The class, and those of its ancestors that are written as classes. */
function lineageOf(type: object): object[] {
  const lineage: object[] = [];
  for (let at: object | null = type; typeof at === 'function'; at = Reflect.getPrototypeOf(at)) {
    if (types.isProxy(at) || !Reflect.apply(toString, at, []).startsWith('class')) break;
    lineage.push(at);
  }
  return lineage;
}

/** Each thread makes a class's methods from their text. Its static fields travel as variables, and are listed here. */
export class StaticSide {
  readonly #lineage: readonly object[];
  readonly #methods: readonly unknown[];

  constructor(type: object) {
    this.#lineage = lineageOf(type);
    this.#methods = this.#presentMethods();
  }

  /** Each field as its class's place in the lineage, its key and its value. Undefined if a method has been changed. */
  fields(): unknown[] | undefined {
    const methods = this.#presentMethods();
    const isSame = methods.length === this.#methods.length && methods.every((m, i) => m === this.#methods[i]);
    if (!isSame) return undefined;
    const fields: unknown[] = [];
    for (const [depth, type] of this.#lineage.entries()) {
      for (const key of Reflect.ownKeys(type)) {
        const { enumerable, value, writable } = Reflect.getOwnPropertyDescriptor(type, key)!;
        if (enumerable && writable === undefined) return undefined;
        if (enumerable && value !== undefined) fields.push(depth, key, value);
      }
    }
    return fields;
  }

  /** Takes the fields of another thread's class. */
  check(fields: readonly unknown[]): void {
    for (let i = 0; i < fields.length; i += 3) {
      const type = this.#lineage[fields[i] as number];
      if (!type || !Object.prototype.propertyIsEnumerable.call(type, fields[i + 1] as string))
        throw new CannotTravel('a class with a property that it does not declare');
    }
  }

  #presentMethods(): unknown[] {
    return this.#lineage.flatMap((type) => [
      Reflect.getPrototypeOf(type),
      Reflect.isExtensible(type),
      ...Reflect.ownKeys(type).flatMap((key) => {
        const descriptor = Reflect.getOwnPropertyDescriptor(type, key)!;
        return descriptor.enumerable || key === 'name' ? [] : (Object.values(descriptor) as unknown[]);
      }),
    ]);
  }
}

export function isStandardBind(method: unknown): boolean {
  return method === bind && Reflect.apply(toString, bind, []) === 'function bind() { [native code] }';
}

/**
 * A bound function whose parts are set later, since they may hold the function itself. They are its `length`, its target,
 * its `this` and its first arguments.
 */
export function makeBound(): [made: object, read: () => unknown[], write: (parts: unknown[]) => void] {
  let parts: unknown[] = [];
  let real: Function;
  function forward(...given: unknown[]): unknown {
    if (!new.target) return real(...given);
    return Reflect.construct(real, given, new.target === forward ? real : new.target);
  }
  Reflect.defineProperty(forward, Symbol.hasInstance, { value: (value: unknown) => value instanceof real });
  const made = Reflect.apply(bind, forward, []) as object;
  const write = (given: unknown[]): void => {
    const [length, target, ...bound] = (parts = given);
    // The scout has a future for a target that it could not be sent.
    if (typeof target !== 'function') return void (real = () => (target as Function).call(undefined));
    real = Reflect.apply(bind, target, bound) as Function;
    Reflect.defineProperty(made, 'length', { value: length });
    Reflect.setPrototypeOf(made, Reflect.getPrototypeOf(real));
  };
  return [made, () => parts, write];
}
