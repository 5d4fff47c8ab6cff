// Short descriptions of the program's values. Unlike `inspect`, they run no getter and no other code of its own.
import { types } from 'node:util';
import { shorten } from '../words.js';

const LONGEST_PREVIEW = 160;
const LONGEST_STRING = 80;
const MOST_PARTS = 4;
const DEEPEST = 2;

const TYPED_ARRAY = Object.getPrototypeOf(Uint8Array.prototype) as object;

/** The value of a data property, own or inherited. */
function dataOf(object: object, key: string | number): unknown {
  for (let holder: object | null = object; holder && !types.isProxy(holder);) {
    const property = Object.getOwnPropertyDescriptor(holder, key);
    if (property) return property.value;
    holder = Object.getPrototypeOf(holder) as object | null;
  }
  return undefined;
}

function textOf(object: unknown, key: string): string {
  const value = Object(object) === object ? dataOf(object as object, key) : undefined;
  return typeof value === 'string' ? value : '';
}

function classOf(object: object): string {
  return textOf(dataOf(object, 'constructor'), 'name');
}

function describe(value: unknown, depth: number): string {
  if (typeof value === 'string') return JSON.stringify(shorten(value, LONGEST_STRING));
  if (typeof value === 'bigint') return BigInt.asIntN(256, value) === value ? `${value}n` : 'a long bigint';
  if (typeof value === 'function') return `function ${textOf(value, 'name')}`.trim();
  if (typeof value !== 'object' || value === null) return String(value);
  if (types.isProxy(value)) return 'Proxy';
  const name = classOf(value);
  if (types.isTypedArray(value)) return `${name}(${Reflect.get(TYPED_ARRAY, 'length', value) as number})`;
  if (types.isMap(value)) return `${name}(${Reflect.get(Map.prototype, 'size', value)})`;
  if (types.isSet(value)) return `${name}(${Reflect.get(Set.prototype, 'size', value)})`;
  if (types.isNativeError(value)) return [name, textOf(value, 'message')].filter(Boolean).join(': ');
  const list = (parts: string[], count: number): string =>
    [...parts, ...(count > parts.length ? [`… ${count - parts.length} more`] : [])].join(', ');
  if (Array.isArray(value)) {
    if (depth === DEEPEST) return `Array(${value.length})`;
    const length = Math.min(value.length, MOST_PARTS);
    const items = Array.from({ length }, (_, index) => describe(dataOf(value, index), depth + 1));
    return `[${list(items, value.length)}]`;
  }
  if (depth === DEEPEST || types.isModuleNamespaceObject(value)) return name || 'Object';
  const keys = Object.keys(value);
  const fields = keys.slice(0, MOST_PARTS).map((key) => `${key}: ${describe(dataOf(value, key), depth + 1)}`);
  return `${name === 'Object' ? '' : name} {${keys.length > 0 ? ` ${list(fields, keys.length)} ` : ''}}`.trim();
}

export function preview(value: unknown, longest = LONGEST_PREVIEW): string {
  return shorten(describe(value, 0), longest);
}
