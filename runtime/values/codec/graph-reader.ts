import type { Realm } from '../realm.js';
import { createObject, findNamed, finishObject } from './build.js';
import type { BlockGraph } from './block-graph.js';
import { ByteReader, freshArray } from './bytes.js';
import { Items, Part, Tag } from './format.js';
import { literalFor, type Literal } from './literals.js';
import { readPrimitive } from './primitives.js';
import { lineageById, PLAIN_OBJECT } from './prototypes.js';
import type { LaidOutSpan } from './spans.js';
import { CannotTravel, isObject, Kind, NONE, State, type Key } from './state.js';

/** Holds an object's place until all objects exist. Until then, no other object is among the values. */
class Link {
  readonly number: number;

  constructor(number: number) {
    this.number = number;
  }
}

interface ReadShape {
  readonly keys: readonly Key[];
  readonly attributes: readonly number[] | undefined;
  /** Null until a plain object has needed it. */
  literal: Literal | undefined | null;
}

/** An array for values of any type, in which the engine does not turn small integers into doubles. */
export function mixedArray(): unknown[] {
  const values: unknown[] = [null];
  values.pop();
  return values;
}

/** Reads one graph: first the lists and states that lead to objects, then `records`, then `finish`. */
export class GraphReader {
  readonly bytes: ByteReader;
  /** The new objects, in order. */
  objects: object[] = NONE as never[];
  states: State[] = NONE as never[];
  /** Gives the next of the tables. */
  nextTable: (() => object) | undefined = undefined;

  private readonly realm: Realm;
  private readonly known: readonly object[];
  private readonly block: BlockGraph | undefined;
  private announced = 0;
  private linkCount = 0;
  private linkedLists: unknown[][] | undefined = undefined;
  private shapes: ReadShape[] | undefined = undefined;
  private lastShape: ReadShape | undefined = undefined;
  private windowIndices: number[] | undefined = undefined;

  constructor(
    bytes: Uint8Array,
    realm: Realm,
    known: readonly object[] = NONE,
    block?: BlockGraph,
    position = 0,
  ) {
    this.bytes = new ByteReader(bytes, position);
    this.block = block;
    this.realm = realm;
    this.known = known;
  }

  private link(number: number): Link {
    this.linkCount++;
    return new Link(number);
  }

  private value(tag: number): unknown {
    if (tag === Tag.nextObject)
      return this.link((this.block?.size ?? 0) + this.known.length + this.announced++);
    if (tag === Tag.namedSymbol) return findNamed(this.bytes.count(), this.realm, Symbol);
    return tag === Tag.earlierObject ? this.link(this.bytes.count()) : readPrimitive(this.bytes, tag);
  }

  private values(count: number, values: unknown[]): unknown[] {
    const linksBefore = this.linkCount;
    for (let i = 0; i < count; i++) {
      const tag = this.bytes.byte();
      if (tag === Tag.hole) continue;
      if (values.length < i) values.length = i;
      values.push(this.value(tag));
    }
    if (values.length < count) values.length = count;
    if (this.linkCount > linksBefore) (this.linkedLists ??= []).push(values);
    return values;
  }

  /** The objects in the list are there after `finish`. */
  list(): unknown[] {
    return this.values(this.bytes.count(), mixedArray());
  }

  private shape(): ReadShape {
    const shapes = (this.shapes ??= []);
    const number = this.bytes.count();
    if (number === shapes.length) {
      const keys = this.list() as Key[];
      const attributes = this.list() as number[];
      shapes.push({ keys, attributes: attributes.length > 0 ? attributes : undefined, literal: null });
    }
    return shapes[number];
  }

  private items(): unknown[] {
    const count = this.bytes.count();
    const layout = this.bytes.byte();
    if (layout === Items.int32s) return this.bytes.int32s(count);
    return layout === Items.float64s ? this.bytes.float64s(count) : this.values(count, freshArray());
  }

  state(): State {
    const { bytes } = this;
    const state = new State(bytes.byte() as Kind, bytes.count());
    const parts = bytes.byte();
    state.locks = parts & Part.locks;
    if (state.kind === Kind.array) state.length = bytes.count();
    this.lastShape = parts & Part.properties ? this.shape() : undefined;
    if (this.lastShape) {
      state.keys = this.lastShape.keys;
      state.attributes = this.lastShape.attributes;
      state.values = this.values(state.keys.length, mixedArray());
    }
    if (parts & Part.items) state.items = this.items();
    if (parts & Part.privates) state.privates = this.list();
    if (parts & Part.only) state.only = this.list() as string[];
    return state;
  }

  private literal(state: State): Literal | undefined {
    const shape = this.lastShape;
    if (!shape || shape.attributes || state.prototypeId !== PLAIN_OBJECT.id) return undefined;
    if (shape.literal === null) shape.literal = literalFor(shape.keys);
    return shape.literal;
  }

  /** Creates every object that was announced, but for views and buffers. Says whether there are any such. */
  records(opaque?: () => unknown): boolean {
    if (this.announced === 0) return false;
    const objects: unknown[] = (this.objects = []);
    this.states = [];
    while (objects.length < this.announced) {
      const state = this.state();
      this.states.push(state);
      if (state.kind === Kind.view || state.kind === Kind.arrayBuffer) {
        (this.windowIndices ??= []).push(objects.length);
        objects.push(undefined);
      } else if (state.kind === Kind.opaque) {
        objects.push(opaque?.());
      } else if (state.kind === Kind.table) {
        objects.push(this.nextTable!());
      } else {
        const literal = this.literal(state);
        objects.push(literal ? literal(state.values) : this.create(state, opaque));
      }
    }
    return this.windowIndices !== undefined;
  }

  /** Where there may be opaque marks, what this thread cannot make becomes one too. */
  private create(state: State, opaque: (() => unknown) | undefined): unknown {
    try {
      return createObject(state, this.realm);
    } catch (error) {
      if (!opaque || !(error instanceof CannotTravel)) throw error;
      this.states[this.states.length - 1] = new State(Kind.opaque, 0);
      return opaque();
    }
  }

  /** Creates the views and buffers, from where each lies in the spans. */
  windows(spans: readonly LaidOutSpan[]): void {
    for (const index of this.windowIndices ?? NONE) {
      const span = spans[this.bytes.count()];
      const start = span.start + this.bytes.count();
      const length = this.bytes.count();
      const { view } = lineageById(this.states[index].prototypeId, this.realm);
      if (view && start % view.elementSize !== 0) throw new CannotTravel('a view that is not aligned');
      this.objects[index] = view ? view.create(span.buffer, start, length) : span.buffer;
    }
  }

  /** Puts the objects in place of their links, and gives the new objects their contents. */
  finish(): void {
    if (this.linkedLists === undefined) return;
    const { block, known, objects, states } = this;
    for (const list of this.linkedLists) {
      for (let i = 0; i < list.length; i++) {
        const link = list[i];
        if (!isObject(link)) continue;
        const number = (link as Link).number - (block?.size ?? 0);
        if (number < 0) list[i] = block!.at((link as Link).number);
        else list[i] = number < known.length ? known[number] : objects[number - known.length];
      }
    }
    for (let i = 0; i < objects.length; i++) finishObject(objects[i], states[i], this.realm);
  }
}
