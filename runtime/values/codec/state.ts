import { Items } from './format.js';
import { layoutOf } from './scans.js';

/** A value has no faithful copy on another thread. The message is a noun phrase, such as "a function". */
export class CannotTravel extends Error {}

/** The internal slots that an object has. Its prototype is a separate matter. */
export const Kind = {
  object: 0,
  array: 1,
  map: 2,
  set: 3,
  error: 4,
  date: 5,
  regExp: 6,
  boxed: 7,
  url: 8,
  view: 9,
  arrayBuffer: 10,
  opaque: 11,
  function: 12,
  /** A large container whose entries are not in the graph. */
  table: 13,
  /** What a package holds. Its one item is its name. */
  named: 14,
} as const;
export type Kind = (typeof Kind)[keyof typeof Kind];

export const WRITABLE = 1;
export const ENUMERABLE = 2;
export const CONFIGURABLE = 4;
/** The engine's own accessor for `stack`, which acts as a writable property. */
export const STACK_ACCESSOR = 8;
export const ORDINARY = WRITABLE | ENUMERABLE | CONFIGURABLE;

export const NOT_EXTENSIBLE = 1;
export const SEALED_ELEMENTS = 2;
export const FROZEN_ELEMENTS = 4;
export const FIXED_LENGTH = 8;

export type Key = string | symbol;

/** A range of bytes. */
export interface Region {
  readonly buffer: ArrayBufferLike;
  readonly start: number;
  readonly length: number;
}

export const NONE: readonly never[] = [];

/** All that can be observed of one object, without looking into the objects that it holds. */
export class State {
  readonly kind: Kind;
  /** See `prototypes.ts`. */
  readonly prototypeId: number;
  keys: readonly Key[] = NONE;
  values: readonly unknown[] = NONE;
  /** One for each key, unless all are `ORDINARY`. */
  attributes: readonly number[] | undefined = undefined;
  locks = 0;
  /** Elements, a map's keys and values in turn, or the primitives inside a date and its like. */
  items: readonly unknown[] = NONE;
  /** An array's length. If `items` is shorter, the elements are among the keys. */
  length = 0;
  /** The `#private` fields, from the most derived class to the base. */
  privates: readonly unknown[] = NONE;
  /** Set if only these properties and private fields were looked at. */
  only: readonly string[] | undefined = undefined;
  /** Where the contents of a view or an `ArrayBuffer` are. */
  region: Region | undefined = undefined;

  constructor(kind: Kind, prototypeId: number) {
    this.kind = kind;
    this.prototypeId = prototypeId;
  }
}

export function isObject(value: unknown): value is object {
  return typeof value === 'object' ? value !== null : typeof value === 'function';
}

/** A list as long as this is mostly one of numbers, which is quicker to find out than to visit. */
const LONG_SCAN = 4096;

export function forEachChild(state: State, visit: (child: object) => void): void {
  for (const list of [state.values, state.items, state.privates]) {
    if (list.length >= LONG_SCAN && layoutOf(list) !== Items.values) continue;
    for (let i = 0; i < list.length; i++) {
      const value = list.at(i);
      if (isObject(value)) visit(value);
    }
  }
}

export function sameList(a: readonly unknown[] | undefined, b: readonly unknown[] | undefined): boolean {
  if (a === b) return true;
  if (a === undefined || b === undefined || a.length !== b.length) return false;
  for (let i = 0; i < a.length; i++) if (a[i] !== b[i]) return false;
  return true;
}

/** Tells `-0` from `0` and a hole from `undefined`. */
export function sameValues(a: readonly unknown[], b: readonly unknown[]): boolean {
  if (a === b) return true;
  if (a.length !== b.length) return false;
  // With `at`, the engine does not box the numbers of one array because another held objects.
  for (let i = 0; i < a.length; i++) {
    const value = a.at(i);
    if (!Object.is(value, b.at(i)) || (value === undefined && i in a !== i in b)) return false;
  }
  return true;
}

export function sameState(a: State, b: State): boolean {
  return (
    a.prototypeId === b.prototypeId &&
    a.locks === b.locks &&
    a.length === b.length &&
    sameList(a.keys, b.keys) &&
    sameList(a.attributes, b.attributes) &&
    sameValues(a.values, b.values) &&
    sameValues(a.items, b.items) &&
    sameValues(a.privates, b.privates)
  );
}

export function isIndex(key: Key): boolean {
  if (typeof key !== 'string' || key.charCodeAt(0) > 57) return false;
  const index = Number(key) >>> 0;
  return index !== 0xffffffff && String(index) === key;
}
