import type { Realm } from '../realm.js';
import { elementAttributes } from './capture.js';
import * as intrinsics from './intrinsics.js';
import { lineageById } from './prototypes.js';
import {
  CONFIGURABLE,
  ENUMERABLE,
  FIXED_LENGTH,
  FROZEN_ELEMENTS,
  isIndex,
  Kind,
  NOT_EXTENSIBLE,
  ORDINARY,
  sameList,
  SEALED_ELEMENTS,
  STACK_ACCESSOR,
  WRITABLE,
  type Key,
  type State,
} from './state.js';

type Properties = Pick<State, 'keys' | 'values' | 'attributes'>;

/** Well within the engine's limit on the number of arguments. */
const PUSHED_AT_ONCE = 1024;

export function defineValue(object: object, key: Key, value: unknown, attributes: number): void {
  const enumerable = (attributes & ENUMERABLE) !== 0;
  const configurable = (attributes & CONFIGURABLE) !== 0;
  if (attributes & STACK_ACCESSOR) {
    if (!('get' in (Reflect.getOwnPropertyDescriptor(object, key) ?? {}))) Error.captureStackTrace(object);
    Reflect.set(object, key, value);
    Reflect.defineProperty(object, key, { enumerable, configurable });
  } else {
    Reflect.defineProperty(object, key, {
      value,
      writable: (attributes & WRITABLE) !== 0,
      enumerable,
      configurable,
    });
  }
}

export function lock(object: object, locks: number): void {
  if (locks & FROZEN_ELEMENTS) Object.freeze(object);
  else if (locks & SEALED_ELEMENTS) Object.seal(object);
  else if (locks & NOT_EXTENSIBLE) Reflect.preventExtensions(object);
  if (locks & FIXED_LENGTH) Reflect.defineProperty(object, 'length', { writable: false });
}

export function writePrivates(object: object, { prototypeId, privates, only }: State, realm: Realm): void {
  let start = 0;
  for (const fields of lineageById(prototypeId, realm).privates) {
    const values = privates.slice(start, (start += fields.names.length));
    if (only) {
      fields.read(object).forEach((present, i) => {
        if (!only.includes(fields.names[i])) values[i] = present;
      });
    }
    fields.write(object, values);
  }
}

/**
 * Removes the fewest keys after which adding the rest gives the new order: those that went, and those
 * that moved to the end. An iterator that is under way then sees what it would have seen of the task.
 */
function removeDeparted<T>(
  before: readonly T[],
  after: readonly T[],
  stride: number,
  remove: (key: T) => void,
): void {
  let next = 0;
  for (let i = 0; i < before.length; i += stride) {
    if (next < after.length && Object.is(before[i], after[next])) next += stride;
    else remove(before[i]);
  }
}

const isName = (key: Key) => typeof key === 'string' && !isIndex(key);
const isSymbol = (key: Key) => typeof key === 'symbol';

/** Gives the keys that stay, with their old positions. Indices, names and symbols each have their own order. */
function removeProperties(object: object, before: readonly Key[], after: readonly Key[]): Map<Key, number> {
  const staying = new Map(before.map((key, i) => [key, i]));
  const remove = (key: Key) => {
    Reflect.deleteProperty(object, key);
    staying.delete(key);
  };
  const indices = new Set(after.filter(isIndex));
  for (const key of before) if (isIndex(key) && !indices.has(key)) remove(key);
  for (const inGroup of [isName, isSymbol])
    removeDeparted(before.filter(inGroup), after.filter(inGroup), 1, remove);
  return staying;
}

function updateProperties(object: object, before: Properties, after: Properties): void {
  const staying = sameList(before.keys, after.keys)
    ? undefined
    : removeProperties(object, before.keys, after.keys);
  after.keys.forEach((key, i) => {
    const old = staying ? staying.get(key) : i;
    const value = after.values[i];
    const attributes = after.attributes?.[i] ?? ORDINARY;
    if (old !== undefined && attributes === (before.attributes?.[old] ?? ORDINARY)) {
      if (Object.is(value, before.values[old])) return;
      if (attributes & WRITABLE) return void Reflect.set(object, key, value);
    }
    defineValue(object, key, value, attributes);
  });
}

function withElementsAsKeys(state: State): Properties {
  const indices = Object.keys(state.items);
  const ofElements = elementAttributes(state.locks);
  return {
    keys: [...indices, ...state.keys],
    values: [...Object.values(state.items), ...state.values],
    attributes: [
      ...indices.map(() => ofElements),
      ...state.keys.map((_, i) => state.attributes?.[i] ?? ORDINARY),
    ],
  };
}

/** Uses built-ins alone: one loop of ours that saw arrays of all types would make the engine box their numbers. */
function replaceElements(array: unknown[], items: readonly unknown[]): void {
  array.length = 0;
  if (items.includes(undefined)) {
    array.length = items.length;
    items.forEach((item, i) => Reflect.set(array, i, item));
    return;
  }
  for (let i = 0; i < items.length; i += PUSHED_AT_ONCE) {
    intrinsics.arrayPush(array, ...items.slice(i, i + PUSHED_AT_ONCE));
  }
}

function updateArray(array: unknown[], before: State, after: State): void {
  if (before.locks === 0 && before.items.length === before.length && after.items.length === after.length) {
    replaceElements(array, after.items);
    updateProperties(array, before, after);
  } else {
    updateProperties(array, withElementsAsKeys(before), withElementsAsKeys(after));
    Reflect.set(array, 'length', after.length);
  }
}

function updateItems(object: object, { items: before }: State, { kind, items }: State): void {
  if (kind === Kind.map) {
    removeDeparted(before, items, 2, (key) => intrinsics.mapDelete(object, key));
    for (let i = 0; i < items.length; i += 2) intrinsics.mapSet(object, items[i], items[i + 1]);
  } else if (kind === Kind.set) {
    removeDeparted(before, items, 1, (item) => intrinsics.setDelete(object, item));
    for (const item of items) intrinsics.setAdd(object, item);
  } else if (kind === Kind.date) {
    intrinsics.dateSetTime(object, items[0]);
  } else if (kind === Kind.url && before[0] !== items[0]) {
    intrinsics.urlSetHref(object, items[0]);
  }
}

/** Takes an object from the state that it has to another, in place. */
export function updateObject(object: object, before: State, after: State, realm: Realm): void {
  if (after.kind === Kind.array) {
    updateArray(object as unknown[], before, after);
  } else {
    updateItems(object, before, after);
    updateProperties(object, before, after);
  }
  if (after.privates.length > 0) writePrivates(object, after, realm);
  if (after.locks !== before.locks) lock(object, after.locks);
}
