// A cache gains an entry with each call, and a parser keeps its place in a property. Once a worker has seen that, these
// cells are no part of the digest. A call depends only on those that it reads before it writes them, and what it has
// written is carried to the main thread.
import { inspect, types } from 'node:util';
import { childrenOf } from '../../values/children.js';
import { CannotTravel, decodeInput, encodeInput } from '../../values/codec/index.js';
import { namedAmong } from '../../values/codec/input.js';
import type { Realm } from '../../values/realm.js';
import { isObject, type Shape } from './shape.js';

/** The same on every thread, whatever else is left out. */
export interface CellRules {
  /** The variables and properties whose maps and sets count entry by entry. */
  readonly collections: readonly string[];
  /** For the objects that have all the properties in `has`, those that count one by one. */
  readonly properties: readonly { readonly has: readonly string[]; readonly keys: readonly string[] }[];
}

export type Collection = Map<unknown, unknown> | Set<unknown>;

/** A map or a set, or an object with those of its properties that are cells. */
export interface CellHolder {
  readonly object: object;
  readonly keys?: readonly string[];
}

/** Each is a list of holders' numbers, keys and values in turn, encoded as an input is, in base 64. */
export interface CellUse {
  readonly reads: string;
  readonly writes: string;
}

interface CellState {
  readonly cellHolders: readonly CellHolder[];
  involves(object: object): boolean;
}

const NO_ENTRY = Symbol.for('superscalar.noEntry');
const MOST_BYTES = 1 << 20;
const MOST_NOTED = 1 << 16;
const NO_MEMORY = { memoryFor: (): Uint8Array => new Uint8Array(0) };

function valueIn({ object, keys }: CellHolder, key: unknown): unknown {
  if (keys) return Reflect.getOwnPropertyDescriptor(object, key as string)!.value;
  if (types.isSet(object)) return Set.prototype.has.call(object, key) || NO_ENTRY;
  return Map.prototype.has.call(object, key) ? Map.prototype.get.call(object, key) : NO_ENTRY;
}

function put({ object, keys }: CellHolder, key: unknown, value: unknown): void {
  if (keys) Reflect.set(object, key as string, value);
  else if (types.isSet(object)) Set.prototype.add.call(object, key);
  else Map.prototype.set.call(object, key, value);
}

function sizeOf(collection: object): number {
  return Reflect.get(types.isSet(collection) ? Set.prototype : Map.prototype, 'size', collection) as number;
}

/** Throws `CannotTravel` if they hold what has no copy, or what the rest of the state holds too. */
function encode(
  list: readonly unknown[],
  state: CellState,
  realm: Realm,
): { text: string; copied: object[] } {
  const { bytes, objects, spans } = encodeInput(list, realm);
  const copied = objects.filter((object) => !namedAmong.get(objects)?.has(object));
  if (spans.length > 0 || bytes.length > MOST_BYTES || copied.some((object) => state.involves(object)))
    throw new CannotTravel('what a package keeps between calls');
  return { text: Buffer.from(bytes).toString('base64'), copied };
}

function decode(text: string, realm: Realm): unknown[] {
  return decodeInput(Buffer.from(text, 'base64'), realm, NO_MEMORY).roots;
}

/** Gives what makes the call's writes here, if it would have read the same. `inputs` are its objects. */
export function confirmCells(
  { reads, writes }: CellUse,
  state: CellState,
  inputs: readonly object[],
  realm: Realm,
): (() => void) | undefined {
  const holders = state.cellHolders;
  try {
    const [read, written] = [decode(reads, realm), decode(writes, realm)];
    for (let i = 0; i < read.length; i += 3) read[i + 2] = valueIn(holders[read[i] as number], read[i + 1]);
    const { text, copied } = encode(read, state, realm);
    if (text !== reads || copied.some((object) => inputs.includes(object))) return undefined;
    return () => {
      for (let i = 0; i < written.length; i += 3)
        put(holders[written[i] as number], written[i + 1], written[i + 2]);
    };
  } catch (error) {
    if (error instanceof CannotTravel) return undefined;
    throw error;
  }
}

/** The entries that calls have added on a worker. One whose call did not retire would pass for the main thread's. */
export class AddedEntries {
  readonly #entries: [collection: Collection, key: unknown][] = [];

  note(collection: Collection, key: unknown): void {
    if (this.#entries.length < MOST_NOTED) this.#entries.push([collection, key]);
  }

  remove(): void {
    for (const [collection, key] of this.#entries.splice(0)) collection.delete(key);
  }
}

/** The rule for an object whose only change is that properties hold other values. */
export function ruleFor(was: Shape, now: Shape): CellRules['properties'][number] | undefined {
  const keys = was.keys.filter((_, index) => !was.holds(index));
  const isCell = (key: string | symbol): key is string =>
    typeof key === 'string' && isCellProperty(was.object, key);
  if (Array.isArray(was.object) || !was.equals(now, () => true) || !keys.every(isCell)) return undefined;
  return { has: was.keys.filter((key) => typeof key === 'string'), keys };
}

export function isCellProperty(object: object, key: string): boolean {
  // An accessor would part an element of `arguments` from its parameter.
  if (types.isArgumentsObject(object)) return false;
  const { writable, configurable } = Reflect.getOwnPropertyDescriptor(object, key) ?? {};
  return writable === true && configurable === true && Reflect.isExtensible(object);
}

export function isBareCollection(value: unknown): value is Collection {
  if (!types.isMap(value) && !types.isSet(value)) return false;
  const type = types.isMap(value) ? Map : Set;
  const isOpen = Reflect.isExtensible(value) && Reflect.ownKeys(value).length === 0;
  return isOpen && Reflect.getPrototypeOf(value) === type.prototype;
}

/** Notes what one call does to the cells. */
export class CellWatch {
  readonly #state: CellState;
  readonly #realm: Realm;
  readonly #added: AddedEntries;
  readonly #onRead: () => void;
  readonly #reads: unknown[] = [];
  /** The values that were read, and their encoding at that moment. */
  readonly #seen: [value: object, text: string][] = [];
  /** By holder: for each key that the call has used, whether it has written it. */
  readonly #used: Map<unknown, boolean>[];
  /** The holders' numbers and keys in turn, in the order of their first writes. */
  readonly #written: unknown[] = [];
  readonly #restorers: (() => void)[];
  /** The call has done what cannot be told cell by cell. */
  #isLost = false;

  constructor(state: CellState, realm: Realm, added: AddedEntries, onRead: () => void) {
    this.#added = added;
    this.#state = state;
    this.#realm = realm;
    this.#onRead = onRead;
    this.#used = state.cellHolders.map(() => new Map<unknown, boolean>());
    this.#restorers = state.cellHolders.flatMap((holder, number) =>
      holder.keys ? this.#watchObject(holder, number) : this.#watchCollection(holder, number),
    );
    if (state.cellHolders.some(({ keys }) => keys)) this.#watchDescriptors();
  }

  stop(): void {
    for (const restore of this.#restorers.splice(0)) restore();
  }

  /** Comes after `stop`. Undefined if the call cannot be checked so. `results` go back to the main program. */
  describe(results: readonly unknown[]): CellUse | undefined {
    const [state, realm] = [this.#state, this.#realm];
    const written: unknown[] = [];
    for (let i = 0; i < this.#written.length; i += 2) {
      const [number, key] = [this.#written[i] as number, this.#written[i + 1]];
      written.push(number, key, valueIn(state.cellHolders[number], key));
    }
    try {
      const isChanged = ([value, text]: [object, string]): boolean =>
        encode([value], state, realm).text !== text;
      if (this.#isLost || this.#seen.some(isChanged)) return undefined;
      const [reads, writes] = [encode(this.#reads, state, realm), encode(written, state, realm)];
      // The three travel apart, so an object that two of them share would become two.
      const held = new Set([...reads.copied, ...writes.copied]);
      if (held.size < reads.copied.length + writes.copied.length) return undefined;
      const reached = new Set(held.size > 0 ? results.filter(isObject) : []);
      for (const object of reached) {
        if (held.has(object)) return undefined;
        for (const child of childrenOf(object, realm)) reached.add(child);
      }
      return { reads: reads.text, writes: writes.text };
    } catch (error) {
      if (error instanceof CannotTravel) return undefined;
      throw error;
    }
  }

  #lose(): void {
    this.#isLost = true;
    this.#onRead();
  }

  #noteRead(number: number, key: unknown, value: unknown): void {
    if (this.#used[number].has(key)) return;
    if (isObject(key)) return this.#lose();
    this.#used[number].set(key, false);
    this.#reads.push(number, key, value);
    this.#onRead();
    try {
      if (isObject(value)) this.#seen.push([value, encode([value], this.#state, this.#realm).text]);
    } catch {
      this.#lose();
    }
  }

  #noteWrite(number: number, key: unknown): void {
    if (isObject(key)) return this.#lose();
    if (this.#used[number].get(key) !== true) this.#written.push(number, key);
    this.#used[number].set(key, true);
  }

  /** These would show the accessors. */
  #watchDescriptors(): void {
    for (const name of ['getOwnPropertyDescriptor', 'getOwnPropertyDescriptors'] as const) {
      const original = Object[name] as (...given: unknown[]) => unknown;
      const watched = (object: unknown, key: unknown): unknown => {
        if (this.#state.cellHolders.some((holder) => holder.object === object)) this.#lose();
        return original(object, key);
      };
      Reflect.set(Object, name, watched);
      this.#restorers.push(() => Object[name] === watched && Reflect.set(Object, name, original));
    }
  }

  #watchObject({ object, keys }: CellHolder, number: number): (() => void)[] {
    const restorers = keys!.map((key) => {
      const property = Reflect.getOwnPropertyDescriptor(object, key)!;
      const noteWrite = (): void => this.#noteWrite(number, key);
      const get = (): unknown => (this.#noteRead(number, key, property.value), property.value);
      function set(this: object, value: unknown): void {
        // An object that only inherits the property gets one of its own.
        const ordinary = { value, writable: true, enumerable: true, configurable: true };
        if (this !== object) return void Reflect.defineProperty(this, key, ordinary);
        noteWrite();
        property.value = value;
      }
      Reflect.defineProperty(object, key, { get, set });
      return (): void => {
        const isWatched = Reflect.getOwnPropertyDescriptor(object, key)?.get === get;
        if (!isWatched || !Reflect.defineProperty(object, key, property)) this.#isLost = true;
      };
    });
    // Printing it would show the accessors.
    if (Object.hasOwn(object, inspect.custom)) return restorers;
    Reflect.defineProperty(object, inspect.custom, { get: () => this.#lose(), configurable: true });
    return [...restorers, () => Reflect.deleteProperty(object, inspect.custom)];
  }

  #watchCollection(holder: CellHolder, number: number): () => void {
    const { object } = holder;
    const prototype = Reflect.getPrototypeOf(object)!;
    let size = sizeOf(object);
    const read = (key: unknown): unknown => {
      const value = valueIn(holder, key);
      this.#noteRead(number, key, value);
      return value;
    };
    const write = (key: unknown, value?: unknown): object => {
      this.#noteWrite(number, key);
      if (valueIn(holder, key) === NO_ENTRY) {
        size++;
        this.#added.note(object as Collection, key);
      }
      put(holder, key, value);
      return object;
    };
    const has = (key: unknown): boolean => read(key) !== NO_ENTRY;
    const get = (key: unknown): unknown => (has(key) ? valueIn(holder, key) : undefined);
    const methods = new Map<unknown, unknown>(
      Object.entries(types.isSet(object) ? { has, add: write } : { has, get, set: write }),
    );
    // Any other member, such as `size`, depends on all the entries.
    const handler: ProxyHandler<object> = {
      get: (target, key, receiver) =>
        methods.get(key) ?? (this.#lose(), Reflect.get(target, key, receiver) as unknown),
    };
    Reflect.setPrototypeOf(object, new Proxy(prototype, handler));
    return () => {
      if (!Reflect.setPrototypeOf(object, prototype) || sizeOf(object) !== size) this.#isLost = true;
    };
  }
}
