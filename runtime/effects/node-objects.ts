// Each thread has its own `os.constants`, and a copy of one thread's is not the other's.
import process from 'node:process';
import { types } from 'node:util';
import { loadedModules } from './packages/builtin-roots.js';
import type { BlockGraph } from '../values/codec/block-graph.js';
import { CannotTravel, isObject } from '../values/codec/state.js';

const PLAIN = new Set<unknown>([null, Object.prototype, Array.prototype]);

const found = new Set<object>();
const searched = new Set<string>();
let loadedCount = 0;

function search(holder: object, entersFunctions: boolean): void {
  for (const key of Object.getOwnPropertyNames(holder)) {
    const value: unknown = Reflect.getOwnPropertyDescriptor(holder, key)!.value;
    // Private members, such as the cache of `require`, lead to the program's own objects.
    if (!isObject(value) || key[0] === '_' || key === 'prototype' || found.has(value) || types.isProxy(value))
      continue;
    if (typeof value === 'function') {
      if (entersFunctions && Object.keys(value).length > 0) search(value, false);
    } else if (PLAIN.has(Reflect.getPrototypeOf(value))) {
      found.add(value);
      search(value, false);
    }
  }
}

/** Throws `CannotTravel` if a built-in module that this thread has loaded holds one of these, or of the block's objects. */
export function refuseNodeObjects(objects: readonly object[], block?: BlockGraph): void {
  if (objects.length === 0 && block === undefined) return;
  const { moduleLoadList, argv, execArgv } = process as typeof process & { moduleLoadList: string[] };
  if (moduleLoadList.length !== loadedCount) {
    for (const name of ['node:process', ...loadedModules()]) {
      if (searched.size < searched.add(name).size) search(process.getBuiltinModule(name)!, true);
    }
    loadedCount = moduleLoadList.length;
  }
  const isInBlock = block !== undefined && [...found, argv, execArgv].some((object) => block.holds(object));
  if (isInBlock || objects.some((object) => found.has(object) || object === argv || object === execArgv))
    throw new CannotTravel("an object of Node's own");
}
