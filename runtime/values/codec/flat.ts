// Most calls take only primitives and typed arrays that do not overlap. Those need no graph, and for small tasks the
// general code would cost more in compiling alone than the calls do.
import type { Realm } from '../realm.js';
import { ByteReader, borrowWriter, returnWriter } from './bytes.js';
import { Tag } from './format.js';
import { mixedArray } from './graph-reader.js';
import type { Decoded, DecodeOptions, Encoded } from './input.js';
import { typedArray, typedArrayTag } from './intrinsics.js';
import { keysOfView } from './named-keys.js';
import { readPrimitive, writePrimitive } from './primitives.js';
import { lineageById, lineageOf } from './prototypes.js';
import { adoptBuffer, isPlainBuffer, type LaidOutSpan } from './spans.js';
import { isObject, Kind, NONE, State } from './state.js';

/** A graph starts with its count of roots, and a list without roots is flat. */
const FLAT = 0;

/** The id of the prototype of a typed array that is nothing but its bytes, or -1. */
export function bareViewId(value: object, realm: Realm): number {
  const tag = typedArrayTag(value);
  if (tag === undefined || !Reflect.isExtensible(value)) return -1;
  const lineage = lineageOf(Reflect.getPrototypeOf(value), realm);
  return lineage?.view?.tag === tag && keysOfView(value, lineage.view).length === 0 ? lineage.id : -1;
}

function addSpan(spans: LaidOutSpan[], view: object): boolean {
  const buffer = typedArray.buffer(view);
  const start = typedArray.byteOffset(view);
  const length = typedArray.byteLength(view);
  if (length === 0 || !isPlainBuffer(buffer)) return false;
  for (let i = 0; i < spans.length; i++) {
    const other = spans[i];
    if (other.buffer === buffer && other.start < start + length && start < other.start + other.length)
      return false;
  }
  spans.push({ buffer, start, length, whole: false });
  return true;
}

/** Undefined if the values are not flat. */
export function encodeFlat(
  values: readonly unknown[],
  realm: Realm,
  wholeBuffers: boolean,
  substitute?: (value: object) => unknown,
): Encoded | undefined {
  const objects: object[] = [];
  const spans: LaidOutSpan[] = [];
  const bytes = borrowWriter();
  returnWriter(bytes);
  bytes.byte(FLAT);
  bytes.count(values.length);
  for (let i = 0; i < values.length; i++) {
    let value = values[i];
    if (substitute && isObject(value)) value = substitute(value);
    if (typeof value === 'symbol') return undefined;
    if (!isObject(value)) {
      writePrimitive(bytes, value);
      continue;
    }
    const id = wholeBuffers ? -1 : bareViewId(value, realm);
    if (id < 0 || !addSpan(spans, value)) return undefined;
    bytes.byte(Tag.nextObject);
    bytes.byte(id);
    bytes.count(spans[objects.length].length);
    objects.push(value);
  }
  return { objects, spans, bytes: bytes.written() };
}

export function isFlat(bytes: Uint8Array): boolean {
  return bytes[0] === FLAT;
}

const bareStates: State[] = [];

export function decodeFlat(source: Uint8Array, realm: Realm, options: DecodeOptions): Decoded {
  const bytes = new ByteReader(source, 1);
  const roots = mixedArray();
  const objects: object[] = [];
  const spans: LaidOutSpan[] = [];
  const watched: State[] = [];
  for (let left = bytes.count(); left > 0; left--) {
    const tag = bytes.byte();
    if (tag !== Tag.nextObject) {
      roots.push(readPrimitive(bytes, tag));
      continue;
    }
    const id = bytes.byte();
    const length = bytes.count();
    const { buffer, byteOffset: start } = options.memoryFor(spans.length, length, false);
    adoptBuffer(buffer);
    const view = lineageById(id, realm).view!.create(buffer, start, length);
    spans.push({ buffer, start, length, whole: false });
    watched.push((bareStates[id] ??= new State(Kind.view, id)));
    objects.push(view);
    roots.push(view);
  }
  return { roots, objects, spans, watched: options.watch ? watched : NONE };
}
