import { bytesOf } from '../../shared/span-plan.js';
import { ByteWriter } from '../codec/bytes.js';
import { Items } from '../codec/format.js';
import { KnownLayouts } from '../codec/known-layouts.js';
import { joinParts, partOfBytes, partOfNumbers, type Part } from '../codec/parts.js';
import { writePrimitive } from '../codec/primitives.js';
import { lineageById } from '../codec/prototypes.js';
import { layoutOf } from '../codec/scans.js';
import { CannotTravel, isObject, Kind, NONE, type State } from '../codec/state.js';
import type { Realm } from '../realm.js';
import { About, hashOf, Head, RowTag, sizeOf } from './format.js';
import { FEWEST_ENTRIES, LONG_TO_CAPTURE, type Scale } from './scale.js';

/** A container in an entry is a table of its own from this weight on. */
const NESTED_WEIGHT = 1000;
/** What many entries share is nearly always among the first objects. Listing all would double the cost. */
const LISTED_OBJECTS = 4096;
const MOST_LISTED_SHAPES = 4096;
const DEEPEST = 32;
/** Entries that share much come out far larger than they are. */
const MOST_GROWTH = 8;
/** The bytes that the entries are given at first. */
const ROOM_PER_WEIGHT = 48;
const MOST_ROOM = 1 << 28;
const UNFINISHED = -1;

export interface WrittenTable {
  readonly contents: Part;
  /** The container, and those that are nested in it, with their numbers. */
  readonly members: ReadonlyMap<object, number>;
}

/**
 * Pages cost nothing until they are touched. Unlike other buffers, a shared one does not make the engine collect the
 * program's whole heap.
 */
function scratch(bytes: number): SharedArrayBuffer {
  return new SharedArrayBuffer(bytes);
}

function unfit(): never {
  throw new CannotTravel('a container whose entries cannot be read apart');
}

function fillBuckets(buckets: Int32Array, hashes: Int32Array): void {
  const mask = buckets.length - 1;
  for (let i = 0; i < hashes.length; i++) {
    let bucket = hashes[i] & mask;
    while (buckets[bucket] !== 0) bucket = (bucket + 1) & mask;
    buckets[bucket] = i + 1;
  }
}

/** Whether it has many entries, and nothing else. */
export function mayBeTable(state: State, realm: Realm): boolean {
  const { kind, keys, prototypeId } = state;
  const isCollection = kind === Kind.array || kind === Kind.map || kind === Kind.set;
  if (!(isCollection ? keys.length === 0 : kind === Kind.object) || sizeOf(state) < FEWEST_ENTRIES)
    return false;
  return lineageById(prototypeId, realm).programClass === undefined;
}

/** Throws `CannotTravel`. No table may be among `realm.tables` meanwhile. */
export function writeTable(container: object, weight: number, realm: Realm, scale: Scale): WrittenTable {
  return new TableWriter(realm, scale, weight).write(container);
}

class TableWriter {
  readonly #realm: Realm;
  readonly #scale: Scale;
  readonly #weight: number;
  readonly #layouts: KnownLayouts;
  readonly #bytes: ByteWriter;
  readonly #shapes = new ByteWriter();
  readonly #shapeStarts = new Map<string, number>();
  readonly #objectStarts = new Map<object, number>();
  readonly #members = new Map<object, number>();
  #sharedEnd = 0;
  #objectsLeft: number;

  constructor(realm: Realm, scale: Scale, weight: number) {
    this.#realm = realm;
    this.#scale = scale;
    this.#weight = weight;
    this.#bytes = new ByteWriter(scratch(Math.min(ROOM_PER_WEIGHT * Math.ceil(weight), MOST_ROOM)));
    this.#objectsLeft = MOST_GROWTH * weight;
    this.#layouts = new KnownLayouts(realm);
  }

  write(root: object): WrittenTable {
    const words: number[] = Array.from({ length: Head.length }, () => 0);
    const indexes: Part[] = [];
    // It grows as nested tables are met.
    for (const container of this.#members.set(root, 0).keys()) {
      const state = this.#scale.capture(container);
      const size = sizeOf(state);
      const isNumbers = state.kind === Kind.array && layoutOf(state.items) !== Items.values;
      const buckets = state.kind === Kind.array ? 0 : 2 ** Math.ceil(Math.log2(1.5 * size));
      words.push(state.prototypeId, size, buckets, 0, Number(isNumbers));
      indexes.push(
        isNumbers ? partOfNumbers(state.items as number[], false) : this.#entries(state, size, buckets),
      );
    }
    const directory = new Int32Array(words.length + (words.length % 2));
    directory.set(words);
    let end = directory.byteLength;
    indexes.forEach(({ length }, table) => {
      directory[Head.length + table * About.length + About.index] = end;
      end += length;
    });
    this.#shapes.align(8);
    directory[Head.shapes] = end;
    directory[Head.entries] = end + this.#shapes.length;
    directory[Head.sharedEnd] = this.#sharedEnd;
    directory[Head.weight] = Math.min(this.#weight, 2 ** 30);
    const ends = [this.#shapes.written(), this.#bytes.written()].map(partOfBytes);
    const contents = joinParts([partOfBytes(new Uint8Array(directory.buffer)), ...indexes, ...ends]);
    return { contents, members: this.#members };
  }

  /** Gives their index. */
  #entries({ kind, keys, values, items }: State, size: number, buckets: number): Part {
    const bytes = this.#bytes;
    const index = new Int32Array(size + buckets + (size % 2));
    const hashes = new Int32Array(buckets && size);
    for (let i = 0; i < size; i++) {
      index[i] = bytes.length;
      if (kind === Kind.array) {
        this.#item(items, i, 0);
        continue;
      }
      const key = kind === Kind.object ? keys[i] : items.at(kind === Kind.map ? 2 * i : i);
      if (isObject(key)) unfit();
      this.#value(key, 0);
      if (kind !== Kind.set) this.#value(kind === Kind.map ? items.at(2 * i + 1) : values.at(i), 0);
      hashes[i] = hashOf(key);
    }
    // In a loop of its own, the misses of the cache overlap.
    fillBuckets(index.subarray(size, size + buckets), hashes);
    return partOfBytes(new Uint8Array(index.buffer));
  }

  #item(items: readonly unknown[], index: number, depth: number): void {
    const item = items.at(index);
    if (item === undefined && !(index in items)) this.#bytes.byte(RowTag.hole);
    else this.#value(item, depth);
  }

  #list(list: readonly unknown[], depth: number): void {
    this.#bytes.count(list.length);
    for (let i = 0; i < list.length; i++) this.#item(list, i, depth);
  }

  #value(value: unknown, depth: number): void {
    if (typeof value === 'symbol' || typeof value === 'function' || depth > DEEPEST) unfit();
    if (!isObject(value)) return writePrimitive(this.#bytes, value);
    const starts = this.#objectStarts;
    const earlier = starts.get(value);
    if (earlier !== undefined) {
      if (earlier === UNFINISHED) unfit();
      this.#bytes.byte(RowTag.shared);
      this.#sharedEnd = Math.max(this.#sharedEnd, earlier + 1);
      return this.#bytes.count(earlier);
    }
    if (--this.#objectsLeft < 0) unfit();
    if (starts.size >= LISTED_OBJECTS) return this.#object(value, depth + 1);
    const start = this.#bytes.length;
    starts.set(value, UNFINISHED);
    this.#object(value, depth + 1);
    starts.set(value, start);
  }

  #object(object: object, depth: number): void {
    const bytes = this.#bytes;
    const layout = this.#layouts.find(object);
    const isArray = layout?.state.kind === Kind.array;
    if (layout === undefined || (isArray && (object as unknown[]).length >= FEWEST_ENTRIES))
      return this.#unusualObject(object, depth, layout === undefined);
    bytes.byte(RowTag.object);
    bytes.count(layout.number < 0 ? (layout.number = this.#shapeOf(layout.state)) : layout.number);
    if (isArray) return this.#list(object as unknown[], depth);
    let left = layout.state.keys.length;
    for (const key in object) {
      this.#value(object[key as keyof object], depth);
      left--;
    }
    if (left !== 0) unfit();
  }

  #unusualObject(object: object, depth: number, isNew: boolean): void {
    const bytes = this.#bytes;
    const state = isNew ? this.#scale.capture(object) : this.#layouts.capture(object);
    if (mayBeTable(state, this.#realm) && this.#scale.weigh(state) >= NESTED_WEIGHT) {
      if (!this.#members.has(object)) this.#members.set(object, this.#members.size);
      bytes.byte(RowTag.table);
      return bytes.count(this.#members.get(object)!);
    }
    const { kind, values, items, privates, region } = state;
    if (kind === Kind.arrayBuffer || (kind === Kind.array && items.length !== state.length)) unfit();
    if (isNew && sizeOf(state) < LONG_TO_CAPTURE) this.#layouts.learn(object, state);
    bytes.byte(RowTag.object);
    bytes.count(this.#shapeOf(state));
    for (const value of [...values, ...privates]) this.#value(value, depth);
    if (region) {
      bytes.count(region.length);
      bytes.raw(bytesOf(region));
    } else if (kind !== Kind.object) {
      this.#list(items, depth);
    }
  }

  #shapeOf({ kind, prototypeId, locks, keys, attributes, privates }: State): number {
    if (keys.some((key) => typeof key === 'symbol')) unfit();
    const text = JSON.stringify([kind, prototypeId, locks, keys, attributes ?? NONE, privates.length]);
    const start = this.#shapeStarts.get(text) ?? this.#shapes.length;
    if (start < this.#shapes.length) return start;
    if (this.#shapeStarts.size < MOST_LISTED_SHAPES) this.#shapeStarts.set(text, start);
    this.#shapes.string(text);
    return start;
  }
}
