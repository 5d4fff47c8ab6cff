import type { Realm } from '../realm.js';
import { borrowWriter, returnWriter, type ByteWriter } from './bytes.js';
import type { BlockGraph } from './block-graph.js';
import { Items, Part, Tag, wellKnownSymbols } from './format.js';
import { writePrimitive } from './primitives.js';
import { lineageById } from './prototypes.js';
import { layoutOf } from './scans.js';
import type { Window } from './spans.js';
import { CannotTravel, isObject, Kind, NONE, sameList, type Key, type State } from './state.js';

/** The keys and attributes that like objects share, written once. */
interface WrittenShape {
  readonly state: State;
  readonly number: number;
}

/** Bounds the search among shapes that start with the same key. */
const SHAPES_PER_KEY = 8;

/** Stands for a unique symbol in a lenient graph. As a function, it becomes an opaque mark. */
const uniqueSymbolMark = () => {};

/** Whether it is a symbol that no other thread has. */
export function isUniqueSymbol(value: unknown, realm: Realm): boolean {
  if (typeof value !== 'symbol' || Symbol.keyFor(value) !== undefined) return false;
  return !wellKnownSymbols.has(value) && realm.packageValues?.nameOf(value) === undefined;
}

/** Writes one graph. `substitute` may encode another meanwhile, so the scratch buffer is borrowed. */
export class GraphWriter {
  readonly bytes: ByteWriter;
  /** Those that need a record, in order. */
  objects: object[] = NONE as never[];
  numbers: Map<object, number> | undefined = undefined;
  windows: Window[] = NONE as never[];
  substitute: ((value: object) => unknown) | undefined = undefined;
  lenient = false;
  /** Told of each object that is met for a second time. */
  onShared: ((value: object) => void) | undefined = undefined;

  private readonly realm: Realm;
  private replacements: Map<object, unknown> | undefined = undefined;
  private shapes: Map<Key, WrittenShape[]> | undefined = undefined;
  private shapeCount = 0;
  private readonly known: readonly object[];
  private readonly block: BlockGraph | undefined;

  /** What is in the `block` has the first numbers, and the `known` objects the next. They get no records. */
  constructor(realm: Realm, known: readonly object[] = NONE, block?: BlockGraph) {
    this.block = block;
    this.realm = realm;
    this.known = known;
    this.bytes = borrowWriter();
  }

  /** Hands the scratch buffer on to the next writer. */
  release(): void {
    returnWriter(this.bytes);
  }

  /** The value that is written for this one. `substitute` is asked once for each object. */
  resolve(value: unknown): unknown {
    if (this.substitute === undefined || !isObject(value)) return value;
    if (this.replacements?.has(value)) return this.replacements.get(value);
    if (this.numbers?.has(value)) return value;
    const replacement = this.substitute(value);
    if (replacement !== value) (this.replacements ??= new Map()).set(value, replacement);
    return replacement;
  }

  list(values: readonly unknown[]): void {
    this.bytes.count(values.length);
    for (let i = 0; i < values.length; i++) this.value(this.resolve(values[i]));
  }

  /** As `list`, for values that the reader needs only once it has made all objects. */
  parts(values: readonly unknown[]): void {
    this.bytes.count(values.length);
    for (let i = 0; i < values.length; i++) this.part(values[i]);
  }

  private part(found: unknown): void {
    const value = this.resolve(found);
    if (typeof value !== 'string' || !this.isInBlock(value)) this.value(value);
  }

  private isInBlock(value: object | string): boolean {
    const number = this.block?.numberOf(value);
    if (number === undefined) return false;
    this.bytes.byte(Tag.earlierObject);
    this.bytes.count(number);
    return true;
  }

  value(value: unknown): void {
    if (isObject(value)) this.reference(value);
    else if (typeof value === 'symbol') this.symbol(value);
    else writePrimitive(this.bytes, value);
  }

  private symbol(value: symbol): void {
    const key = Symbol.keyFor(value);
    const name = key ?? wellKnownSymbols.get(value);
    if (name === undefined) {
      const held = this.realm.packageValues?.nameOf(value);
      if (held !== undefined) {
        this.bytes.byte(Tag.namedSymbol);
        return this.bytes.count(held);
      }
      if (!this.lenient) throw new CannotTravel('a unique symbol');
      return this.reference(uniqueSymbolMark);
    }
    this.bytes.byte(key === undefined ? Tag.wellKnownSymbol : Tag.registeredSymbol);
    this.bytes.string(name);
  }

  private reference(value: object): void {
    if (this.isInBlock(value)) return;
    const first = this.block?.size ?? 0;
    if (this.numbers === undefined) {
      const numbers = (this.numbers = new Map<object, number>());
      this.objects = [];
      this.known.forEach((object, number) => numbers.set(object, first + number));
    }
    const number = this.numbers.get(value);
    if (number === undefined) {
      this.numbers.set(value, first + this.known.length + this.objects.length);
      this.objects.push(value);
      this.bytes.byte(Tag.nextObject);
    } else {
      this.onShared?.(value);
      this.bytes.byte(Tag.earlierObject);
      this.bytes.count(number);
    }
  }

  /** The record of an object that is new to the reader. */
  record(state: State): void {
    this.state(state);
    if (state.region === undefined) return;
    const { buffer, start, length } = state.region;
    const { prototypeId } = state;
    const { view } = lineageById(prototypeId, this.realm);
    if (this.windows.length === 0) this.windows = [];
    this.windows.push({ buffer, start, length, prototypeId, alignment: view?.elementSize ?? 1, bare: !view });
  }

  state(state: State): void {
    const { bytes } = this;
    const { keys, values, items, privates, only } = state;
    bytes.byte(state.kind);
    bytes.count(state.prototypeId);
    bytes.byte(
      state.locks |
        (keys.length > 0 ? Part.properties : 0) |
        (items.length > 0 ? Part.items : 0) |
        (privates.length > 0 ? Part.privates : 0) |
        (only ? Part.only : 0),
    );
    if (state.kind === Kind.array) bytes.count(state.length);
    if (keys.length > 0) {
      this.shape(state);
      for (let i = 0; i < values.length; i++) this.part(values[i]);
    }
    if (items.length > 0) this.items(items);
    if (privates.length > 0) this.parts(privates);
    if (only) this.list(only);
  }

  private shape(state: State): void {
    const { keys, attributes } = state;
    this.shapes ??= new Map();
    let candidates = this.shapes.get(keys[0]);
    if (candidates === undefined) this.shapes.set(keys[0], (candidates = []));
    for (const { state: earlier, number } of candidates) {
      if (sameList(earlier.keys, keys) && sameList(earlier.attributes, attributes))
        return this.bytes.count(number);
    }
    const number = this.shapeCount++;
    candidates[Math.min(candidates.length, SHAPES_PER_KEY - 1)] = { state, number };
    this.bytes.count(number);
    this.list(keys);
    this.list(attributes ?? NONE);
  }

  private items(unresolved: readonly unknown[]): void {
    const { bytes } = this;
    let items = unresolved;
    let layout = layoutOf(items);
    if (layout === Items.values && this.substitute) {
      // Substitutes may all be numbers.
      items = items.map((item) => this.resolve(item));
      layout = layoutOf(items);
    }
    bytes.count(items.length);
    bytes.byte(layout);
    if (layout === Items.int32s) {
      bytes.int32s(items as number[]);
    } else if (layout === Items.float64s) {
      bytes.float64s(items as number[]);
    } else {
      for (let i = 0; i < items.length; i++) {
        const item = items[i];
        if (item === undefined && !(i in items)) bytes.byte(Tag.hole);
        else this.value(item);
      }
    }
  }
}
