import { types } from 'node:util';
import type { Realm } from '../realm.js';
import { freshArray } from './bytes.js';
import { captureState } from './capture.js';
import { baseOf } from './intrinsics.js';
import { lineageById, PLAIN_ARRAY, PLAIN_OBJECT, type Lineage } from './prototypes.js';
import { CannotTravel, isObject, Kind, ORDINARY, State } from './state.js';
import { defineValue, lock, updateObject, writePrivates } from './update.js';

/** The engine turns an object into a dictionary when about this many properties are assigned by key. */
const MOST_ASSIGNED_KEYS = 12;

const original = <Type extends { prototype: object }>(type: Type): Type =>
  baseOf(type.prototype).constructor as unknown as Type;

/** The constructors of a preload's subclasses must not run for a copy. */
const Original = {
  Map: original(Map),
  Set: original(Set),
  Date: original(Date),
  RegExp: original(RegExp),
  URL: original(URL),
};

function createError(): Error {
  const { stackTraceLimit } = Error;
  Reflect.set(Error, 'stackTraceLimit', 0);
  const error = new Error();
  Reflect.set(Error, 'stackTraceLimit', stackTraceLimit);
  return error;
}

function createBuiltIn({ kind, items }: State): object {
  switch (kind) {
    case Kind.array:
      return freshArray();
    case Kind.map:
      return new Original.Map();
    case Kind.set:
      return new Original.Set();
    case Kind.error:
      return createError();
    case Kind.date:
      return new Original.Date(items[0] as number);
    case Kind.regExp:
      return new Original.RegExp(items[0] as string, items[1] as string);
    case Kind.url:
      return new Original.URL(items[0] as string);
    default:
      return Object(items[0]) as object;
  }
}

function createWithPrivates({ kind }: State, { programClass }: Lineage, realm: Realm): object {
  const blank = realm.blank(programClass!);
  if (blank === undefined || (kind === Kind.error) !== types.isNativeError(blank)) {
    throw new CannotTravel('an instance of a class whose private fields cannot be made');
  }
  return blank;
}

/** Such an array is the very list of items that was read. */
function isItsItems({ prototypeId, items, length }: State): boolean {
  return prototypeId === PLAIN_ARRAY.id && length > 0 && items.length === length;
}

export function findNamed(name: number, realm: Realm, standIn?: () => symbol): object | symbol {
  const value = realm.packageValues?.valueNamed(name, standIn);
  if (value === undefined) throw new CannotTravel('a part of a package that this thread does not have');
  return value;
}

/** An object with the slots and the prototype of this state. */
export function createObject(state: State, realm: Realm): object {
  if (isItsItems(state)) return state.items;
  if (state.kind === Kind.function) return realm.functions!.create(state.items);
  if (state.kind === Kind.named) return findNamed(state.items[0] as number, realm) as object;
  const lineage = lineageById(state.prototypeId, realm);
  if (lineage.privates.length > 0) return createWithPrivates(state, lineage, realm);
  if (lineage === PLAIN_OBJECT) return {};
  if (state.kind === Kind.object) return Object.create(lineage.prototype) as object;
  const object = createBuiltIn(state);
  if (Reflect.getPrototypeOf(object) !== lineage.prototype) Reflect.setPrototypeOf(object, lineage.prototype);
  return object;
}

function addProperties(object: object, { keys, values, attributes }: State): void {
  const assignable = attributes === undefined && keys.length <= MOST_ASSIGNED_KEYS;
  for (let i = 0; i < keys.length; i++) {
    const key = keys[i];
    // A key that is found on a prototype may have a setter there.
    if (assignable && !(key in object)) (object as Record<PropertyKey, unknown>)[key] = values[i];
    else defineValue(object, key, values[i], attributes?.[i] ?? ORDINARY);
  }
}

/** Gives a new object its contents, once the objects that it holds exist. */
export function finishObject(object: object, state: State, realm: Realm): void {
  const { kind, keys, values } = state;
  if (kind === Kind.opaque || kind === Kind.table || kind === Kind.named) return;
  if (kind === Kind.function) return realm.functions!.finish(object, state.items);
  if (state.prototypeId === PLAIN_OBJECT.id && keys.length > 0 && Object.hasOwn(object, keys[0])) {
    // A literal made it, with links in place of objects.
    const fields = object as Record<PropertyKey, unknown>;
    for (let i = 0; i < keys.length; i++) {
      if (isObject(values[i]) || isObject(fields[keys[i]])) fields[keys[i]] = values[i];
    }
  } else if (kind === Kind.object || kind === Kind.view || kind === Kind.arrayBuffer || isItsItems(state)) {
    addProperties(object, state);
    if (state.privates.length > 0) writePrivates(object, state, realm);
  } else {
    // Errors and regular expressions, among others, are born with properties.
    const isEmpty = kind === Kind.array || kind === Kind.map || kind === Kind.set;
    const before = isEmpty ? new State(kind, state.prototypeId) : captureState(object, realm);
    return updateObject(object, before, state, realm);
  }
  if (state.locks !== 0) lock(object, state.locks);
}
