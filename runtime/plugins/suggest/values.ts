// Looks at the program's values without running any of its getters or proxy traps.
import { types } from 'node:util';
import type { FileSample, Size } from './types.js';

const MOST_ITEMS = 200_000;
const MOST_NAMED = 64;
const DEEPEST_NAME = 2;

export function isObject(value: unknown): value is object {
  return typeof value === 'object' && value !== null;
}

function fieldsOf(value: object, keys: readonly string[] = Object.keys(value)): [string, unknown][] {
  return keys.map((key) => [key, Object.getOwnPropertyDescriptor(value, key)?.value]);
}

function partsOf(value: object, keys: readonly string[] | undefined): Iterable<unknown> {
  if (types.isMap(value)) return Map.prototype.entries.call(value);
  if (types.isSet(value)) return Set.prototype.values.call(value);
  if (Array.isArray(value)) return Array.prototype.values.call(value);
  return fieldsOf(value, keys).map(([, field]) => field);
}

/** Adds to `size` what sending the value would take, and names a part of it that cannot be sent. */
export function weigh(root: unknown, keys: readonly string[] | undefined, size: Size): string | undefined {
  const pending = new Set<object>();
  let stuck: string | undefined;
  const add = (value: unknown): void => {
    size.items++;
    if (typeof value === 'string') size.bytes += value.length;
    else if (typeof value === 'function') stuck ??= 'a function';
    else if (isObject(value)) pending.add(value);
  };
  add(root);
  for (const value of pending) {
    if (types.isProxy(value)) stuck ??= 'a Proxy';
    else if (types.isPromise(value)) stuck ??= 'a Promise';
    else if (ArrayBuffer.isView(value) || types.isAnyArrayBuffer(value)) size.bytes += value.byteLength;
    else {
      for (const part of partsOf(value, value === root ? keys : undefined)) {
        if (size.items >= MOST_ITEMS) return stuck;
        add(part);
      }
    }
  }
  return stuck;
}

/** What a path could be made from: the inputs themselves, and their properties near the top. */
export function nameValues(inputs: readonly (readonly [string, unknown])[]): FileSample['values'] {
  const named: [string, FileSample['values'][string]][] = [];
  const pending = inputs.map(([name, value]) => ({ name, value, depth: 0 }));
  for (const { name, value, depth } of pending) {
    if (named.length === MOST_NAMED) break;
    if (isName(value) || Number.isInteger(value)) named.push([name, value as string | number]);
    if (!isObject(value) || types.isProxy(value) || ArrayBuffer.isView(value)) continue;
    if (Array.isArray(value)) {
      if (value.length > 0 && value.every(isName)) named.push([name, value.slice(0, MOST_NAMED)]);
    } else if (depth < DEEPEST_NAME) {
      for (const [key, field] of fieldsOf(value, Object.keys(value).slice(0, MOST_NAMED))) {
        if (/^[a-z_$][\w$]*$/i.test(key))
          pending.push({ name: `${name}.${key}`, value: field, depth: depth + 1 });
      }
    }
  }
  return Object.fromEntries(named);
}

function isName(value: unknown): value is string {
  return typeof value === 'string' && value.length > 0 && value.length < 1000 && !/[\0\n]/.test(value);
}
