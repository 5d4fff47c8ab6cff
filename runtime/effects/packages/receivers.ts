// The inspector does not show the `this` of an arrow, so an object that it may be must have been reached otherwise.
import { types } from 'node:util';
import type { WrittenVariables } from './closures.js';
import { sourceText } from './contents.js';
import { isObject, partsOf, type Shape } from './shape.js';

type ReachedFunctions = ReadonlyMap<object, WrittenVariables>;
type ClassesOf = (prototype: object | null) => readonly Function[];

/** Whether one of the functions may use a `this` that is none of the shapes' objects. */
export function hidesReceiver(
  functions: ReachedFunctions,
  shapes: readonly Shape[],
  classesOf: ClassesOf,
): boolean {
  const owners = new Set([...functions.values()].flatMap(({ ownerText }) => ownerText ?? []));
  if (owners.size === 0) return false;
  for (const { object, prototype, descriptors } of shapes) {
    const isInstance = !Object.hasOwn(object, 'constructor');
    const methods = descriptors.flatMap(partsOf).filter(isMethod);
    for (const fn of [...(isInstance ? classesOf(prototype) : []), ...methods])
      owners.delete(sourceText(fn as object));
    if (typeof object === 'function' && /\bstatic\b/.test(sourceText(object)))
      owners.delete(sourceText(object));
  }
  return owners.size > 0 || hasStrayArrow(functions, shapes, classesOf);
}

/** Whether an arrow of the kind that each instance has its own of belongs to none of the instances that were reached. */
function hasStrayArrow(functions: ReachedFunctions, shapes: readonly Shape[], classesOf: ClassesOf): boolean {
  const owned = new Set<object>();
  for (const { prototype, descriptors } of shapes) {
    for (const descriptor of descriptors) {
      const value = descriptor?.value as object;
      const owner = functions.get(value)?.ownerText;
      if (owner && classesOf(prototype).some((type) => sourceText(type) === owner)) owned.add(value);
    }
  }
  const kinds = new Set([...owned].map(sourceText));
  return [...functions].some(
    ([fn, { ownerText }]) => ownerText && !owned.has(fn) && kinds.has(sourceText(fn)),
  );
}

/** A function that is no class, in the old style or the new. */
function isMethod(value: unknown): boolean {
  if (typeof value !== 'function' || types.isProxy(value) || sourceText(value).startsWith('class'))
    return false;
  return !isObject(value.prototype) || Reflect.ownKeys(value.prototype).length <= 1;
}
