// Each thread makes the program's functions and classes from their text. Any code that gets hold of one can give it a
// property, which the other copies lack. So those that a task handles as values are checked around each of its calls.
import { types } from 'node:util';
import type { Exposed } from '../manifest.js';
import { sameList } from './codec/state.js';
import type { Classes } from './classes.js';

const OWN_KEYS = new Set<string | symbol>(['length', 'name', 'prototype', 'arguments', 'caller']);
const KINDS = [() => {}, async () => {}, function* () {}, async function* () {}].map(Reflect.getPrototypeOf);
const textOf = Function.prototype.call.bind(Reflect.get(Function.prototype, 'toString')) as (
  fn: object,
) => string;

/** By a constant, whose tables never change. */
const held = new WeakMap<object, readonly Function[]>();

/** For each class that is written as a function, all that its statements have given it. */
const completed = new WeakMap<Function, readonly unknown[]>();

function partsOf(type: Function): unknown[] {
  return [type, Object(type.prototype) as object].flatMap((holder) => [
    Reflect.getPrototypeOf(holder),
    ...Reflect.ownKeys(holder).flatMap((key) =>
      // These two show the stack.
      holder === type && (key === 'arguments' || key === 'caller')
        ? []
        : [key, ...(Object.values(Reflect.getOwnPropertyDescriptor(holder, key)!) as unknown[])],
    ),
  ]);
}

export function noteComplete(type: Function): void {
  completed.set(type, partsOf(type));
}

function hasOnlyItsText(fn: Function): boolean {
  const parts = completed.get(fn);
  if (parts) return sameList(parts, partsOf(fn));
  for (const key of Reflect.ownKeys(fn)) if (!OWN_KEYS.has(key)) return false;
  const prototype: unknown = fn.prototype;
  return (
    Reflect.isExtensible(fn) &&
    KINDS.includes(Reflect.getPrototypeOf(fn)) &&
    (prototype === undefined ||
      Reflect.ownKeys(Object(prototype) as object).every((key) => key === 'constructor'))
  );
}

function valuesOf(object: object): unknown[] {
  if (types.isMap(object)) return [...object].flat();
  if (types.isSet(object)) return [...object];
  if (ArrayBuffer.isView(object)) return [];
  return Reflect.ownKeys(object).flatMap(
    (key) => Object.values(Reflect.getOwnPropertyDescriptor(object, key)!) as unknown[],
  );
}

/** Without built-ins and classes, which have checks of their own. */
function functionsIn(constant: object): readonly Function[] {
  if (held.has(constant)) return held.get(constant)!;
  const found = new Set<unknown>([constant]);
  for (const value of found)
    if (typeof value === 'object' && value !== null) for (const inner of valuesOf(value)) found.add(inner);
  const functions = [...found].filter(
    (value): value is Function =>
      typeof value === 'function' && !/^class\b|\[native code\] \}$/.test(textOf(value)),
  );
  held.set(constant, functions);
  return functions;
}

/** Whether the functions that these constants are or hold have nothing but their text. */
export function areUnchanged(constants: readonly unknown[]): boolean {
  for (const constant of constants)
    if (Object(constant) === constant && !functionsIn(constant as object).every(hasOnlyItsText)) return false;
  return true;
}

export function areClassesUnchanged(classes: Exposed['classes'], realm: Classes): boolean {
  const isAsDeclared = ([id, statics]: Exposed['classes'][number]): boolean => {
    const prototype = realm.classById(id)?.prototype;
    if (prototype === undefined) return true;
    const { constructor } = prototype;
    const isMethod = (value: unknown): value is Function =>
      typeof value === 'function' && value !== constructor;
    const added = Reflect.ownKeys(constructor).filter(
      (key) => !OWN_KEYS.has(key) && !statics.includes(String(key)) && !String(key).startsWith('$ss_'),
    );
    // An empty name stands for one that is computed.
    return (
      added.length <= statics.filter((name) => name === '').length &&
      valuesOf(prototype).filter(isMethod).every(hasOnlyItsText)
    );
  };
  return classes.length === 0 || (classes.every(isAsDeclared) && !realm.isPatched);
}
