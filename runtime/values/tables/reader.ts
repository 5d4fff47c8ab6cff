import type { Arena } from '../../shared/arena.js';
import type { ArenaPiece } from '../../shared/span-plan.js';
import { createObject, finishObject } from '../codec/build.js';
import { ByteReader, freshArray } from '../codec/bytes.js';
import { mixedArray } from '../codec/graph-reader.js';
import { literalFor, type Literal } from '../codec/literals.js';
import { readPrimitive } from '../codec/primitives.js';
import { lineageById, PLAIN_OBJECT, type Lineage } from '../codec/prototypes.js';
import { Kind, State } from '../codec/state.js';
import type { Realm } from '../realm.js';
import { About, ABSENT, hashOf, Head, RowTag } from './format.js';

type Description = [
  Kind,
  prototypeId: number,
  locks: number,
  keys: string[],
  attributes: number[],
  privates: number,
];

interface RowShape {
  readonly description: Description;
  readonly literal: Literal | undefined;
}

/** Makes single entries of the tables in one block. Those that shared an object get the same one. */
export class TableReader {
  readonly #realm: Realm;
  readonly #words: Int32Array;
  readonly #numbers: Float64Array;
  readonly #shapeBytes: ByteReader;
  readonly #bytes: ByteReader;
  readonly #shapes = new Map<number, RowShape>();
  readonly #shared = new Map<number, object>();
  readonly #nested: (table: number) => object;

  /** `nested` gives what stands for a table in an entry. */
  constructor(arena: Arena, { at, length }: ArenaPiece, realm: Realm, nested: (table: number) => object) {
    const words = (this.#words = new Int32Array(arena.buffer, at, length >> 2));
    this.#numbers = new Float64Array(arena.buffer, at, length >> 3);
    this.#shapeBytes = new ByteReader(arena.view(at + words[Head.shapes], length - words[Head.shapes]));
    this.#bytes = new ByteReader(arena.view(at + words[Head.entries], length - words[Head.entries]));
    this.#realm = realm;
    this.#nested = nested;
  }

  get weight(): number {
    return this.#words[Head.weight];
  }

  lineageOf(table: number): Lineage {
    return lineageById(this.#about(table, About.prototypeId), this.#realm);
  }

  sizeOf(table: number): number {
    return this.#about(table, About.size);
  }

  /** Not for an array. */
  keyAt(table: number, position: number): unknown {
    this.#seek(table, position);
    return this.#value();
  }

  /** For an array the key is a number, and for a set the value is `true`. Throws `CannotTravel`. */
  find(table: number, kind: Kind, key: unknown): unknown {
    const size = this.sizeOf(table);
    const index = this.#about(table, About.index) >> 2;
    if (kind === Kind.array) {
      if ((key as number) >= size) return ABSENT;
      if (this.#about(table, About.isNumbers)) return this.#numbers[(index >> 1) + (key as number)];
      this.#seek(table, key as number);
      return this.#value();
    }
    const mask = this.#about(table, About.buckets) - 1;
    for (let bucket = hashOf(key) & mask; ; bucket = (bucket + 1) & mask) {
      const position = this.#words[index + size + bucket] - 1;
      if (position < 0) return ABSENT;
      const found = this.keyAt(table, position);
      if (found === key || Object.is(found, key)) return kind === Kind.set || this.#value();
    }
  }

  #about(table: number, word: number): number {
    return this.#words[Head.length + table * About.length + word];
  }

  #seek(table: number, position: number): void {
    this.#bytes.position = this.#words[(this.#about(table, About.index) >> 2) + position];
  }

  #value(): unknown {
    const bytes = this.#bytes;
    const start = bytes.position;
    const tag = bytes.byte();
    if (tag === RowTag.hole) return ABSENT;
    if (tag === RowTag.table) return this.#nested(bytes.count());
    if (tag === RowTag.shared) return this.#sharedAt(bytes.count());
    if (tag !== RowTag.object) return readPrimitive(bytes, tag);
    const object = this.#object();
    if (start >= this.#words[Head.sharedEnd]) return object;
    if (!this.#shared.has(start)) this.#shared.set(start, object);
    return this.#shared.get(start);
  }

  #sharedAt(start: number): unknown {
    const known = this.#shared.get(start);
    if (known) return known;
    const { position } = this.#bytes;
    this.#bytes.position = start;
    const object = this.#value();
    this.#bytes.position = position;
    return object;
  }

  #values(count: number, values: unknown[]): unknown[] {
    for (let i = 0; i < count; i++) {
      const value = this.#value();
      if (value === ABSENT) values.length++;
      else values.push(value);
    }
    return values;
  }

  #object(): object {
    const bytes = this.#bytes;
    const { description, literal } = this.#shapeAt(bytes.count());
    const [kind, prototypeId, locks, keys, attributes, privates] = description;
    const values = this.#values(keys.length, mixedArray());
    if (literal) return literal(values);
    const state = Object.assign(new State(kind, prototypeId), { locks, keys, values });
    if (attributes.length > 0) state.attributes = attributes;
    state.privates = this.#values(privates, mixedArray());
    let object: object;
    if (kind === Kind.view) {
      const { buffer, length } = new Uint8Array(bytes.raw(bytes.count()));
      object = lineageById(prototypeId, this.#realm).view!.create(buffer, 0, length);
    } else {
      if (kind !== Kind.object) state.items = this.#values(bytes.count(), freshArray());
      if (kind === Kind.array) state.length = state.items.length;
      object = createObject(state, this.#realm);
    }
    finishObject(object, state, this.#realm);
    return object;
  }

  #shapeAt(start: number): RowShape {
    let shape = this.#shapes.get(start);
    if (shape) return shape;
    this.#shapeBytes.position = start;
    const description = JSON.parse(this.#shapeBytes.string()) as Description;
    const [, prototypeId, locks, keys, attributes] = description;
    const isPlain = prototypeId === PLAIN_OBJECT.id && locks + attributes.length === 0;
    this.#shapes.set(start, (shape = { description, literal: isPlain ? literalFor(keys) : undefined }));
    return shape;
  }
}
