import { types } from 'node:util';
import { FIRST_PACKAGE_ID } from '../packages.js';
import type { Realm } from '../realm.js';
import * as intrinsics from './intrinsics.js';
import { mayHaveOddElements } from './layout.js';
import { keysOfView, namedKeys } from './named-keys.js';
import {
  belongsToEmitter,
  lineageById,
  lineageOf,
  PLAIN_ARRAY,
  type Lineage,
  type ViewType,
} from './prototypes.js';
import { byteLengthOf, checkBuffer } from './spans.js';
import {
  CannotTravel,
  CONFIGURABLE,
  ENUMERABLE,
  FIXED_LENGTH,
  FROZEN_ELEMENTS,
  isIndex,
  Kind,
  NOT_EXTENSIBLE,
  ORDINARY,
  SEALED_ELEMENTS,
  STACK_ACCESSOR,
  State,
  WRITABLE,
  type Key,
} from './state.js';

const { isProxy, isNativeError, isModuleNamespaceObject } = types;
const { getOwnPropertyDescriptor, getPrototypeOf, isExtensible, ownKeys } = Reflect;

/** A descriptor costs many times what an element does, so the engine is asked about a longer array. */
const FULLY_CHECKED_LENGTH = 16;
/** A longer array with holes is listed by its keys, since its length says nothing of its size. */
const LONGEST_WITH_HOLES = 1 << 22;

const namespaces = new Map<object, string>([
  [globalThis, 'globalThis'],
  [process, 'process'],
  [console, 'console'],
  [Math, 'Math'],
  [JSON, 'JSON'],
  [Reflect, 'Reflect'],
  [Atomics, 'Atomics'],
]);

function ownValue(object: unknown, key: string): unknown {
  if ((typeof object !== 'object' && typeof object !== 'function') || !object || isProxy(object)) return;
  return getOwnPropertyDescriptor(object, key)?.value;
}

function unknownObject(value: object): CannotTravel {
  const name = ownValue(ownValue(getPrototypeOf(value), 'constructor'), 'name');
  const instance =
    typeof name === 'string' && name ? `an instance of ${name}` : 'an object of an unknown kind';
  return new CannotTravel(namespaces.get(value) ?? instance);
}

function attributesOf({ writable, enumerable, configurable }: PropertyDescriptor): number {
  return (writable ? WRITABLE : 0) | (enumerable ? ENUMERABLE : 0) | (configurable ? CONFIGURABLE : 0);
}

function captureProperties(value: object, keys: readonly Key[], state: State): void {
  if (keys.length === 0) return;
  const values: unknown[] = [];
  let attributes: number[] | undefined;
  for (let i = 0; i < keys.length; i++) {
    const key = keys[i];
    const descriptor = getOwnPropertyDescriptor(value, key)!;
    let found = attributesOf(descriptor);
    if (descriptor.writable !== undefined) {
      values.push(descriptor.value);
    } else if (key === 'stack' && intrinsics.stackGetter && descriptor.get === intrinsics.stackGetter) {
      values.push(Reflect.get(value, key));
      found |= STACK_ACCESSOR;
    } else {
      throw new CannotTravel(`an object with a getter or setter for ${String(key)}`);
    }
    if (found !== ORDINARY) attributes ??= keys.slice(0, i).map(() => ORDINARY);
    attributes?.push(found);
  }
  state.keys = keys;
  state.values = values;
  state.attributes = attributes;
}

function elementIs(array: unknown[], index: number, attributes: number): boolean {
  const descriptor = getOwnPropertyDescriptor(array, index);
  if (descriptor === undefined) return array.length <= LONGEST_WITH_HOLES;
  return descriptor.writable !== undefined && attributesOf(descriptor) === attributes;
}

export function elementAttributes(locks: number): number {
  if (locks & FROZEN_ELEMENTS) return ENUMERABLE;
  return locks & SEALED_ELEMENTS ? ENUMERABLE | WRITABLE : ORDINARY;
}

function hasUniformElements(array: unknown[], attributes: number): boolean {
  const { length } = array;
  const step = length > FULLY_CHECKED_LENGTH && !mayHaveOddElements(array) ? length - 1 : 1;
  for (let i = 0; i < length; i += step) if (!elementIs(array, i, attributes)) return false;
  if (length <= LONGEST_WITH_HOLES || !intrinsics.arrayIncludes(array, undefined)) return true;
  for (let i = 0; i < length; i++) if (!(i in array)) return false;
  return true;
}

function captureArray(array: unknown[], state: State, borrows: boolean): void {
  const { length } = array;
  state.length = length;
  if (!getOwnPropertyDescriptor(array, 'length')!.writable) state.locks |= FIXED_LENGTH;
  if (state.locks & NOT_EXTENSIBLE && Object.isSealed(array)) {
    state.locks |= state.locks & FIXED_LENGTH && Object.isFrozen(array) ? FROZEN_ELEMENTS : SEALED_ELEMENTS;
  }
  // Each place in the source has one such array for the whole run, and each thread has its own.
  if (state.locks & FROZEN_ELEMENTS && getOwnPropertyDescriptor(array, 'raw')?.enumerable === false)
    throw new CannotTravel('the strings of a tagged template');
  if (!hasUniformElements(array, elementAttributes(state.locks))) {
    const keys = ownKeys(array).filter((key) => key !== 'length');
    return captureProperties(array, keys, state);
  }
  captureProperties(array, namedKeys(array, length, 'array'), state);
  if (state.prototypeId === PLAIN_ARRAY.id && !state.keys.includes('constructor')) {
    state.items = borrows && state.keys.length === 0 ? array : intrinsics.arraySlice(array);
    return;
  }
  // `slice` would call the constructor of the subclass.
  const items: unknown[] = [];
  for (let i = 0; i < length; i++) {
    if (Object.hasOwn(array, i)) items.push(array[i]);
    else items.length++;
  }
  state.items = items;
}

function captureView(view: object, type: ViewType, state: State): void {
  if (intrinsics.typedArrayTag(view) !== type.tag) throw unknownObject(view);
  const getters = type.tag === undefined ? intrinsics.dataView : intrinsics.typedArray;
  const buffer = getters.buffer(view);
  checkBuffer(buffer);
  const length = getters.byteLength(view);
  state.region = { buffer, start: getters.byteOffset(view), length };
  captureProperties(view, keysOfView(view, type), state);
}

function captureEntries(map: object): unknown[] {
  // Growing the list of a large map would take longer than filling it.
  const items: unknown[] = [null];
  items.length = 2 * intrinsics.mapSize(map);
  let at = 0;
  intrinsics.mapForEach(map, (item: unknown, key: unknown) => {
    items[at++] = key;
    items[at++] = item;
  });
  return items;
}

function captureItems(value: object, { kind, prototype }: Lineage): unknown[] {
  if (kind === Kind.map) return captureEntries(value);
  const items: unknown[] = [];
  if (kind === Kind.set) intrinsics.setForEach(value, (item: unknown) => items.push(item));
  else if (kind === Kind.date) items.push(intrinsics.dateGetTime(value));
  else if (kind === Kind.regExp) items.push(intrinsics.regExpSource(value), intrinsics.regExpFlags(value));
  else if (kind === Kind.url) items.push(intrinsics.urlGetHref(value));
  else items.push(intrinsics.unboxers.get(prototype)!(value));
  return items;
}

function captureSlots(value: object, lineage: Lineage, state: State, borrows: boolean): void {
  switch (state.kind) {
    case Kind.array:
      return captureArray(value as unknown[], state, borrows);
    case Kind.view:
      return captureView(value, lineage.view!, state);
    case Kind.arrayBuffer: {
      const buffer = value as ArrayBuffer;
      checkBuffer(buffer);
      state.region = { buffer, start: 0, length: byteLengthOf(buffer) };
      break;
    }
    case Kind.object:
    case Kind.error:
      break;
    default:
      state.items = captureItems(value, lineage);
  }
  let keys = ownKeys(value);
  const { only } = state;
  if (only) keys = keys.filter((key) => typeof key === 'string' && only.includes(key));
  if (state.kind === Kind.boxed && typeof state.items[0] === 'string') {
    const { length } = state.items[0];
    keys = keys.filter((key) => key !== 'length' && !(isIndex(key) && Number(key) < length));
  }
  captureProperties(value, keys, state);
}

function maskPrivates(values: readonly unknown[], lineage: Lineage, only: readonly string[]): unknown[] {
  const names = lineage.privates.flatMap((fields) => fields.names);
  return values.map((value, i) => (only.includes(names[i]) ? value : undefined));
}

function capturePrivates(value: object, lineage: Lineage, state: State): void {
  const values: unknown[] = [];
  for (const fields of lineage.privates) values.push(...fields.read(value));
  state.privates = state.only ? maskPrivates(values, lineage, state.only) : values;
}

function captureNamed(name: number): State {
  return Object.assign(new State(Kind.named, 0), { items: [name] });
}

function captureFunction(value: object, { functions, packageValues }: Realm): State {
  const items = isProxy(value) ? undefined : functions?.describe(value);
  if (items) return Object.assign(new State(Kind.function, 0), { items });
  const name = packageValues?.nameOf(value);
  if (name !== undefined) return captureNamed(name);
  const place = isProxy(value) ? undefined : functions?.describeAsPlugIn(value);
  if (place === undefined) throw new CannotTravel('a function');
  return Object.assign(new State(Kind.function, 0), { items: place });
}

function captureTable(table: object, realm: Realm): State {
  const lineage = lineageOf(getPrototypeOf(table), realm);
  if (lineage === undefined) throw unknownObject(table);
  return new State(Kind.table, lineage.id);
}

/** The compiler has not seen which properties a package's getters and setters use. */
function mayUseOthers(
  keys: readonly string[],
  { asksPackage }: Lineage,
  isOwn: (key: string) => boolean,
): boolean {
  return (
    asksPackage !== undefined && keys.some((key) => !key.startsWith('#') && !isOwn(key) && asksPackage(key))
  );
}

/**
 * A shallow snapshot. With `keys`, a plain object or class instance gives only those properties. A state that
 * `borrows` is for use at once: its items may be the array itself.
 */
export function captureState(value: object, realm: Realm, keys?: readonly string[], borrows = false): State {
  if (typeof value === 'function') return captureFunction(value, realm);
  if (realm.tables?.has(value)) return captureTable(value, realm);
  if (isProxy(value)) throw new CannotTravel('a proxy');
  const prototype = getPrototypeOf(value);
  if (prototype === null && isModuleNamespaceObject(value)) throw new CannotTravel('a module namespace');
  const lineage = lineageOf(prototype, realm);
  const { packageValues } = realm;
  const mayBeHeld = !lineage || lineage.id >= FIRST_PACKAGE_ID || packageValues?.isShared(value);
  const name = mayBeHeld ? packageValues?.nameOf(value, false) : undefined;
  if (name !== undefined) return captureNamed(name);
  if (!lineage || Array.isArray(value) !== (lineage.kind === Kind.array) || namespaces.has(value)) {
    throw unknownObject(value);
  }
  if (lineage.emits && (keys?.some(belongsToEmitter) ?? true)) throw unknownObject(value);
  const kind = lineage.kind === Kind.error && !isNativeError(value) ? Kind.object : lineage.kind;
  const state = new State(kind, lineage.id);
  if (!isExtensible(value)) state.locks = NOT_EXTENSIBLE;
  if (kind === Kind.object && keys && !mayUseOthers(keys, lineage, (key) => Object.hasOwn(value, key)))
    state.only = keys;
  try {
    captureSlots(value, lineage, state, borrows);
    if (lineage.privates.length > 0) capturePrivates(value, lineage, state);
  } catch (error) {
    // The object has the prototype without the slots, as `Object.create(Map.prototype)` does.
    throw error instanceof TypeError ? unknownObject(value) : error;
  }
  return state;
}

/** For an event emitter, the keys of all the parts that can travel. */
export function keysBesideEvents(value: object, realm: Realm): string[] | undefined {
  const lineage = isProxy(value) ? undefined : lineageOf(getPrototypeOf(value), realm);
  if (!lineage?.emits) return undefined;
  const named = Object.getOwnPropertyNames(value).filter((key) => !belongsToEmitter(key));
  return [...named, ...lineage.privates.flatMap(({ names }) => names)];
}

/** What `captureState` would have given with these `keys` when `state` was captured. */
export function narrowState(state: State, realm: Realm, keys: readonly string[] | undefined): State {
  const { only } = state;
  if (only && !keys?.every((key) => only.includes(key))) {
    throw new CannotTravel('an object of which only a part was kept');
  }
  if (!keys || state.kind !== Kind.object) return state;
  const lineage = lineageById(state.prototypeId, realm);
  if (mayUseOthers(keys, lineage, (key) => state.keys.includes(key))) return state;
  const isKept = (_: unknown, i: number) => (keys as readonly Key[]).includes(state.keys[i]);
  const narrow = new State(state.kind, state.prototypeId);
  const attributes = state.attributes?.filter(isKept);
  narrow.keys = state.keys.filter(isKept);
  narrow.values = state.values.filter(isKept);
  narrow.attributes = attributes?.some((found) => found !== ORDINARY) ? attributes : undefined;
  narrow.locks = state.locks;
  narrow.privates = maskPrivates(state.privates, lineage, keys);
  narrow.only = keys;
  return narrow;
}
