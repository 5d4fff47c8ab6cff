import { inspect, type InspectOptions } from 'node:util';
import { typedArray } from './intrinsics.js';
import { haveSameLayout } from './layout.js';
import { BUFFER, type ViewType } from './prototypes.js';
import { NONE, type Key } from './state.js';

/** Up to these lengths, listing the indices costs less than `inspect`. */
const SHORT = { array: 32, typedArray: 64, buffer: 256 };

const OUTLINE: InspectOptions = {
  showHidden: true,
  depth: 0,
  maxArrayLength: 0,
  maxStringLength: 0,
  customInspect: false,
  getters: false,
  colors: false,
  sorted: false,
  compact: true,
  numericSeparator: false,
  breakLength: Infinity,
};

function countCommas(text: string): number {
  let count = 0;
  for (let at = text.indexOf(','); at >= 0; at = text.indexOf(',', at + 1)) count++;
  return count;
}

/**
 * `inspect` is the one public way to the engine's list of keys without the indices. Told to show no
 * elements, it takes the same time for any length, and every further property adds a comma.
 */
function countEntries(list: object): number {
  return countCommas(inspect(list, OUTLINE));
}

const bareEntries = new Map<string, number>();

/** What a list without further properties shows differs between these three, and between versions of Node. */
const bareLists = {
  array: () => [0, 0],
  typedArray: () => new Uint8Array(2),
  buffer: () => Buffer.alloc(2),
};

export type ListType = keyof typeof bareLists;

function isBare(list: object, type: ListType): boolean {
  if (!bareEntries.has(type)) bareEntries.set(type, countEntries(bareLists[type]()));
  return countEntries(list) === bareEntries.get(type);
}

/** One of each of the layouts that V8 gives to lists without further properties. */
const PLAIN_LISTS: Record<ListType, readonly object[]> = {
  array: [[0], [0.5], [{}]].flatMap((list) => [list, Object.assign(list.slice(), { length: 2 })]),
  typedArray: [Uint8Array, Uint16Array, Uint32Array, Int32Array, Float64Array, Float32Array].map(
    (Type) => new Type(0),
  ),
  buffer: [Buffer.alloc(0)],
};
const SHORTEST_ASKED = 8;

/** The own keys of an array or a typed array, but for its indices and an array's `length`. */
export function namedKeys(list: object, length: number, type: ListType): readonly Key[] {
  if (length >= SHORTEST_ASKED && PLAIN_LISTS[type].some((plain) => haveSameLayout(list, plain))) return NONE;
  if (length > SHORT[type] && isBare(list, type)) return NONE;
  const keys = Reflect.ownKeys(list);
  const first = type === 'array' ? keys.lastIndexOf('length') + 1 : length;
  return first === keys.length ? NONE : keys.slice(first);
}

const bareViews = new Map<ViewType, object>();
/** The engine lays out the `Buffer`s that Node's native code makes like this one. */
const NATIVE_BUFFER = Object.setPrototypeOf(new Uint8Array(0), BUFFER.prototype) as object;

/** The own keys of a typed array or a `DataView`, but for its indices. */
export function keysOfView(view: object, type: ViewType): readonly Key[] {
  let bare = bareViews.get(type);
  if (bare === undefined) bareViews.set(type, (bare = type.create(new ArrayBuffer(8), 0, 8)));
  if (haveSameLayout(view, bare) || haveSameLayout(view, NATIVE_BUFFER)) return NONE;
  if (type.tag === undefined) return Reflect.ownKeys(view);
  const length = typedArray.byteLength(view) / type.elementSize;
  return namedKeys(view, length, type === BUFFER.view ? 'buffer' : 'typedArray');
}
