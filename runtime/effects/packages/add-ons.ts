import { isObject } from './shape.js';

const DEPTH = 3;

/** What the native add-ons of this thread export. Their state is out of sight, and each use is an outside effect. */
export function exportsOfAddOns(): Set<object> {
  const { _cache: modules } = process.getBuiltinModule('node:module') as unknown as {
    _cache: Record<string, NodeJS.Module>;
  };
  const found = new Set<object>();
  const add = (value: unknown, depth: number): void => {
    if (!isObject(value)) return;
    found.add(value);
    for (const key of depth < DEPTH ? Reflect.ownKeys(value) : [])
      add(Reflect.getOwnPropertyDescriptor(value, key)!.value, depth + 1);
  };
  for (const file of Object.keys(modules)) if (file.endsWith('.node')) add(modules[file].exports, 0);
  return found;
}
