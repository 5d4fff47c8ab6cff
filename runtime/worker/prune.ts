// Work often makes a large object, such as a syntax tree, of which the program reads a few properties. Only those go back.
import { types } from 'node:util';
import type { ReadKeys } from '../manifest.js';
import { childrenOf, isNamed } from '../values/children.js';
import type { Realm } from '../values/realm.js';

/**
 * A plain copy of `result` with only these keys, or else `result` itself. The copy stands for objects to which the
 * program has no other way, so the call must have changed none of its inputs. `isOld` knows those, and what packages hold.
 */
export function prune(
  result: unknown,
  keys: ReadKeys,
  isOld: (object: object) => boolean,
  realm: Realm,
): unknown {
  const replaced = new Set<object>();
  const kept = new Set<object>();

  function copy(value: unknown, read: ReadKeys | null): unknown {
    if (Object(value) !== value) return value;
    const object = value as object;
    if (read === null || !isOwnData(object, read) || isOld(object) || isNamed(object, realm)) {
      kept.add(object);
      return object;
    }
    replaced.add(object);
    return Object.fromEntries(read.map(([key, below]) => [key, copy(Reflect.get(object, key), below)]));
  }

  const pruned = copy(result, keys);
  // Through what is kept whole, the program could change an object between the call and its reads of the copy.
  for (const object of kept) {
    if (replaced.has(object)) return result;
    for (const child of childrenOf(object, realm)) kept.add(child);
  }
  return pruned;
}

/** Whether reading these keys runs no code, and gives what no other object holds. */
function isOwnData(object: object, keys: ReadKeys): boolean {
  if (typeof object === 'function' || ArrayBuffer.isView(object)) return false;
  for (let link: object | null = object; link; link = Reflect.getPrototypeOf(link))
    if (types.isProxy(link)) return false;
  return keys.every(([key]) => {
    const property = Reflect.getOwnPropertyDescriptor(object, key);
    // An error's stack is made to name the program's own calls.
    return property ? 'value' in property && !types.isNativeError(object) : !(key in object);
  });
}
