import { types } from 'node:util';
import { namedKeys } from '../../values/codec/named-keys.js';

export type ShapeKey = string | symbol;
export type KeyTest = (key: ShapeKey) => boolean;

const { getOwnPropertyDescriptor, getPrototypeOf, isExtensible, ownKeys } = Reflect;

const ATTRIBUTES = ['writable', 'enumerable', 'get', 'set'] as const;

export function isObject(value: unknown): value is object {
  return (typeof value === 'object' && value !== null) || typeof value === 'function';
}

/** Whether it is a pattern that goes on from where it last matched. */
export function hasPosition(object: object): object is RegExp {
  return types.isRegExp(object) && (object.global || object.sticky) && !Object.isFrozen(object);
}

/** Positions are compared apart. Reading the others is slow or has effects, and they hold no state. */
function isSkipped(object: object, key: ShapeKey): boolean {
  if (key === 'lastIndex') return hasPosition(object);
  if (key === 'stack') return object instanceof Error;
  return typeof object === 'function' && (key === 'arguments' || key === 'caller');
}

function keysOf(object: object, isLeftOut?: KeyTest): readonly ShapeKey[] {
  if (isLeftOut) return keysOf(object).filter((key) => !isLeftOut(key));
  if (Array.isArray(object)) return namedKeys(object, object.length, 'array');
  if (!types.isTypedArray(object)) return ownKeys(object);
  return namedKeys(object, object.length, Buffer.isBuffer(object) ? 'buffer' : 'typedArray');
}

export function partsOf(property: { value?: unknown; get?: unknown; set?: unknown } | undefined): unknown[] {
  return [property?.value, property?.get, property?.set];
}

export function sameValues(a: readonly unknown[], b: readonly unknown[]): boolean {
  if (a.length !== b.length) return false;
  for (let i = 0; i < a.length; i++) if (!Object.is(a[i], b[i])) return false;
  return true;
}

/** The prototype and the properties of one object at one moment, but for the elements of an array. */
export class Shape {
  readonly object: object;
  readonly prototype: object | null;
  readonly isExtensible: boolean;
  readonly isLeftOut: KeyTest | undefined;
  readonly keys: readonly ShapeKey[];
  /** One for each key, unless it is skipped. */
  readonly descriptors: readonly (PropertyDescriptor | undefined)[];

  /** The accessors at `read` count by the values that they give, and the properties that pass `isLeftOut` not at all. */
  constructor(object: object, read?: readonly ShapeKey[], isLeftOut?: KeyTest) {
    this.isLeftOut = isLeftOut;
    this.object = object;
    this.prototype = getPrototypeOf(object);
    this.isExtensible = isExtensible(object);
    this.keys = keysOf(object, isLeftOut);
    const descriptors: (PropertyDescriptor | undefined)[] = (this.descriptors = []);
    for (const key of this.keys) {
      if (read?.includes(key))
        descriptors.push({ value: Reflect.get(object, key) as unknown, writable: true });
      else descriptors.push(isSkipped(object, key) ? undefined : getOwnPropertyDescriptor(object, key));
    }
  }

  isCurrent(): boolean {
    return this.hasSameKeys() && this.hasSameValues();
  }

  hasSameKeys(): boolean {
    const { object } = this;
    if (getPrototypeOf(object) !== this.prototype || isExtensible(object) !== this.isExtensible) return false;
    return sameValues(keysOf(object, this.isLeftOut), this.keys);
  }

  hasSameValues(): boolean {
    for (let index = 0; index < this.keys.length; index++) if (!this.holds(index)) return false;
    return true;
  }

  /** `standsFor` is asked about the values that are not the same. */
  equals(other: Shape, standsFor: (own: unknown, others: unknown) => boolean): boolean {
    if (other.prototype !== this.prototype || other.isExtensible !== this.isExtensible) return false;
    return (
      sameValues(other.keys, this.keys) &&
      this.descriptors.every((own, index) => {
        const others = other.descriptors[index];
        if (own === undefined || others === undefined) return own === others;
        return (
          ATTRIBUTES.every((name) => own[name] === others[name]) &&
          (Object.is(own.value, others.value) || standsFor(own.value, others.value))
        );
      })
    );
  }

  /** Whether one property is as it was. */
  holds(index: number): boolean {
    const was = this.descriptors[index];
    if (was === undefined) return true;
    const key = this.keys[index];
    if (was.writable !== undefined)
      return Object.is((this.object as Record<ShapeKey, unknown>)[key], was.value);
    const now = getOwnPropertyDescriptor(this.object, key);
    return now !== undefined && now.get === was.get && now.set === was.set;
  }
}
