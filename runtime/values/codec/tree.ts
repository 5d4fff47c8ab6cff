// A few plain objects, collections and small typed arrays, as a list of tokens: primitives, and after the parts of each object a node that joins them.
// For the members of a frame, whose work is less than that of the general code, and far less than compiling it.
import { types } from 'node:util';
import { FIRST_PACKAGE_ID } from '../packages.js';
import type { Realm } from '../realm.js';
import { createObject, finishObject } from './build.js';
import { freshArray, type ByteReader, type ByteWriter } from './bytes.js';
import { captureState } from './capture.js';
import { bareViewId } from './flat.js';
import { Tag } from './format.js';
import { mixedArray } from './graph-reader.js';
import { baseOf, typedArray } from './intrinsics.js';
import { literalFor, type Literal } from './literals.js';
import { readPrimitive, writePrimitive } from './primitives.js';
import { lineageById, lineageOf, PLAIN_ARRAY, PLAIN_OBJECT } from './prototypes.js';
import { adoptBuffer, isPlainBuffer, type LaidOutSpan } from './spans.js';
import { Kind, NONE, sameList, State } from './state.js';

const { isMap, isProxy, isSet } = types;
const { getOwnPropertyDescriptor, getOwnPropertyNames, getOwnPropertySymbols } = Object;
const { getPrototypeOf, isExtensible } = Reflect;

const MOST_TOKENS = 256;
/** Of all its typed arrays. Each member carries its own copy. */
const MOST_VIEW_BYTES = 4096;
/** A cycle ends here too. */
const MOST_DEPTH = 8;
const NODES_REMEMBERED = 32;
const VIEWS_REMEMBERED = 4;
/** In place of a prototype, for an object that has been met before. */
const EARLIER = -1;

export class Node {
  readonly prototypeId: number;
  readonly keys: readonly string[];
  /** How many parts it has, or the number of the earlier object. */
  readonly count: number;
  /** Those of a typed array, which has no parts. */
  readonly contents: Uint8Array | undefined;
  /** Null until a plain object has needed it. */
  literal: Literal | undefined | null = null;

  constructor(prototypeId: number, keys: readonly string[], count: number, contents?: Uint8Array) {
    this.contents = contents;
    this.prototypeId = prototypeId;
    this.keys = keys;
    this.count = count;
  }
}

export interface Tree {
  readonly tokens: unknown[];
  /** In the order of their nodes, after those that were known. */
  readonly objects: object[];
}

/** How the scout sees its own objects. */
export interface Lens {
  /** Gives the object, or what it stands for. It may throw `CannotTravel`. */
  resolve(value: object): unknown;
  /** Whether it is a token by itself. */
  isLeaf(value: object): boolean;
  /** A copy of these bytes as they are at the call. It may throw `CannotTravel`. */
  contentsOf(span: LaidOutSpan): Uint8Array;
}

/** Whether the value is written as itself. */
export function isScalar(value: unknown): boolean {
  return typeof value === 'object'
    ? value === null
    : typeof value !== 'function' && typeof value !== 'symbol';
}

export function spanOfView(view: object): LaidOutSpan {
  const { buffer, byteOffset, byteLength } = typedArray;
  return { buffer: buffer(view), start: byteOffset(view), length: byteLength(view), whole: false };
}

function sizeOf(collection: object): number {
  return Reflect.get(baseOf(isMap(collection) ? Map.prototype : Set.prototype), 'size', collection) as number;
}

class Flattening implements Tree {
  readonly tokens = mixedArray();
  readonly objects: object[];
  readonly #realm: Realm;
  readonly #lens: Lens | undefined;
  #viewBytesLeft: number;
  #spans: LaidOutSpan[] | undefined;

  constructor(realm: Realm, known: readonly object[], lens: Lens | undefined, viewBytes: number) {
    this.#viewBytesLeft = viewBytes;
    this.objects = known.slice();
    this.#realm = realm;
    this.#lens = lens;
  }

  add(found: unknown, depth: number): boolean {
    const lens = this.#lens;
    const value = lens && typeof found === 'object' && found !== null ? lens.resolve(found) : found;
    if (isScalar(value) || lens?.isLeaf(value as object)) return this.tokens.push(value) <= MOST_TOKENS;
    if (typeof value !== 'object' || value === null || depth === MOST_DEPTH || isProxy(value)) return false;
    if (this.#realm.packageValues?.isShared(value)) return false;
    const earlier = this.objects.indexOf(value);
    if (earlier >= 0) return this.tokens.push(new Node(EARLIER, NONE, earlier)) <= MOST_TOKENS;
    const node = Array.isArray(value) ? this.#addItems(value, depth + 1) : this.#addFields(value, depth + 1);
    this.objects.push(value);
    return node !== undefined && this.tokens.push(node) <= MOST_TOKENS;
  }

  #addItems(array: unknown[], depth: number): Node | undefined {
    if (array.length > MOST_TOKENS) return undefined;
    const { kind, prototypeId, locks, keys, items } = captureState(array, this.#realm, undefined, true);
    if (kind === Kind.table || prototypeId !== PLAIN_ARRAY.id || locks !== 0 || keys.length > 0)
      return undefined;
    for (let i = 0; i < array.length; i++)
      if (!(i in items) || !this.add(items.at(i), depth)) return undefined;
    return new Node(prototypeId, NONE, array.length);
  }

  #addEntries(collection: object, depth: number): Node | undefined {
    if (!(isMap(collection) || isSet(collection)) || sizeOf(collection) > MOST_TOKENS) return undefined;
    const { kind, prototypeId, locks, keys, items, privates } = captureState(collection, this.#realm);
    if (kind === Kind.table || locks !== 0 || keys.length + privates.length > 0) return undefined;
    for (let i = 0; i < items.length; i++) if (!this.add(items[i], depth)) return undefined;
    return new Node(prototypeId, NONE, items.length);
  }

  #addView(view: object): Node | undefined {
    const id = this.#viewBytesLeft > 0 ? bareViewId(view, this.#realm) : -1;
    if (id < 0) return undefined;
    const span = spanOfView(view);
    const { buffer, start, length } = span;
    if (length === 0 || !isPlainBuffer(buffer) || (this.#viewBytesLeft -= length) < 0) return undefined;
    // Their copies would not share those bytes.
    const overlaps = (other: LaidOutSpan): boolean =>
      other.buffer === buffer && other.start < start + length && start < other.start + other.length;
    if (this.#spans?.some(overlaps)) return undefined;
    (this.#spans ??= []).push(span);
    return new Node(id, NONE, 0, this.#lens?.contentsOf(span) ?? new Uint8Array(buffer, start, length));
  }

  #addFields(object: object, depth: number): Node | undefined {
    const lineage = lineageOf(getPrototypeOf(object), this.#realm);
    if (lineage?.kind === Kind.view) return this.#addView(object);
    if (lineage && lineage.id >= FIRST_PACKAGE_ID) return undefined;
    if (lineage?.kind === Kind.map || lineage?.kind === Kind.set) return this.#addEntries(object, depth);
    if (lineage?.kind !== Kind.object || lineage.emits || lineage.privates.length > 0) return undefined;
    // `Math`, `process` and their like all have a symbol among their keys.
    if (!isExtensible(object) || getOwnPropertySymbols(object).length > 0) return undefined;
    const keys = getOwnPropertyNames(object);
    for (let i = 0; i < keys.length; i++) {
      const { value, writable, enumerable, configurable } = getOwnPropertyDescriptor(object, keys[i])!;
      if (!writable || !enumerable || !configurable || !this.add(value, depth)) return undefined;
    }
    return new Node(lineage.id, keys, keys.length);
  }
}

/** The inputs of a call, unless they are many or not plain. Throws `CannotTravel`. */
export function flatten(values: readonly unknown[], realm: Realm, lens?: Lens): Tree | undefined {
  const tree = new Flattening(realm, NONE, lens, MOST_VIEW_BYTES);
  for (let i = 0; i < values.length; i++) if (!tree.add(values[i], 0)) return undefined;
  return tree;
}

/** The same for its result, which may hold the `known` inputs. A new typed array has a buffer that tokens cannot show. */
export function flattenResult(value: unknown, realm: Realm, known: readonly object[]): unknown[] | undefined {
  const tree = new Flattening(realm, known, undefined, 0);
  return tree.add(value, 0) ? tree.tokens : undefined;
}

function sameNode(a: Node, b: Node): boolean {
  if (a.prototypeId !== b.prototypeId || a.count !== b.count) return false;
  if (a.contents && b.contents) return Buffer.compare(a.contents, b.contents) === 0;
  return a.contents === b.contents && sameList(a.keys, b.keys);
}

export function sameTokens(a: readonly unknown[], b: readonly unknown[]): boolean {
  if (a.length !== b.length) return false;
  for (let i = 0; i < a.length; i++) {
    const one = a[i];
    const other = b[i];
    if (one instanceof Node && other instanceof Node ? !sameNode(one, other) : !Object.is(one, other))
      return false;
  }
  return true;
}

function copyView({ prototypeId, contents }: Node, realm: Realm): object {
  const { buffer, length } = new Uint8Array(contents!);
  adoptBuffer(buffer);
  return lineageById(prototypeId, realm).view!.create(buffer, 0, length);
}

function join(node: Node, stack: unknown[], realm: Realm): object {
  if (node.contents) return copyView(node, realm);
  const from = stack.length - node.count;
  if (node.prototypeId === PLAIN_ARRAY.id) {
    const items = freshArray();
    for (let i = from; i < stack.length; i++) items.push(stack[i]);
    stack.length = from;
    return items;
  }
  const values = stack.splice(from);
  if (node.literal === null)
    node.literal = node.prototypeId === PLAIN_OBJECT.id ? literalFor(node.keys) : undefined;
  if (node.literal) return node.literal(values);
  const state = new State(lineageById(node.prototypeId, realm).kind, node.prototypeId);
  Object.assign(state, state.kind === Kind.object ? { keys: node.keys, values } : { items: values });
  const object = createObject(state, realm);
  finishObject(object, state, realm);
  return object;
}

/** The values that were flattened. Their new objects are added to `objects`, which holds the known ones. */
export function build(tokens: readonly unknown[], objects: object[], realm: Realm): unknown[] {
  const stack = mixedArray();
  for (let i = 0; i < tokens.length; i++) {
    const token = tokens[i];
    if (!(token instanceof Node)) {
      stack.push(token);
    } else if (token.prototypeId === EARLIER) {
      stack.push(objects[token.count]);
    } else {
      const object = join(token, stack, realm);
      objects.push(object);
      stack.push(object);
    }
  }
  return stack;
}

/** Like nodes are written once. */
export class TokenWriter {
  readonly #bytes: ByteWriter;
  readonly #nodes: Node[] = [];

  constructor(bytes: ByteWriter) {
    this.#bytes = bytes;
  }

  write(token: unknown): void {
    const bytes = this.#bytes;
    if (!(token instanceof Node)) return writePrimitive(bytes, token);
    const nodes = this.#nodes;
    bytes.byte(Tag.nextObject);
    const oldest = Math.max(0, nodes.length - (token.contents ? VIEWS_REMEMBERED : NODES_REMEMBERED));
    for (let i = nodes.length - 1; i >= oldest; i--) if (sameNode(nodes[i], token)) return bytes.count(i);
    bytes.count(nodes.push(token) - 1);
    bytes.count(token.prototypeId - EARLIER);
    bytes.count(token.count);
    bytes.count(token.keys.length);
    for (const key of token.keys) bytes.string(key);
    bytes.count(token.contents?.length ?? 0);
    if (token.contents) bytes.raw(token.contents);
  }
}

export class TokenReader {
  readonly #bytes: ByteReader;
  readonly #nodes: Node[] = [];

  constructor(bytes: ByteReader) {
    this.#bytes = bytes;
  }

  /** `tag` is its first byte. */
  read(tag: number): unknown {
    const bytes = this.#bytes;
    if (tag !== Tag.nextObject) return readPrimitive(bytes, tag);
    return (this.#nodes[bytes.count()] ??= this.#define());
  }

  #define(): Node {
    const bytes = this.#bytes;
    const prototypeId = bytes.count() + EARLIER;
    const count = bytes.count();
    const keys = Array.from({ length: bytes.count() }, () => bytes.string());
    const length = bytes.count();
    return new Node(prototypeId, keys, count, length > 0 ? bytes.raw(length) : undefined);
  }
}
