import { types } from 'node:util';
import { captureState } from '../codec/capture.js';
import { lineageOf } from '../codec/prototypes.js';
import { CannotTravel, isObject, Kind, NONE, State } from '../codec/state.js';
import type { Realm } from '../realm.js';
import { sizeOf } from './format.js';

/** An object weighs 1, and these take about as long to copy. */
const NUMBERS_PER_OBJECT = 32;
const CHARACTERS_PER_OBJECT = 1024;
const ENTRY_WEIGHT = 0.5;

const SAMPLES = 4;
const DEEPEST = 5;
/** A container with fewer entries is read whole. */
export const FEWEST_ENTRIES = 32;
export const LONG_TO_CAPTURE = 256;

/** Listing a large record's hidden keys too takes three times as long, and a table need only be nearly right. */
function captureLargeRecord(
  object: object,
  realm: Realm,
  onKeys?: (count: number) => void,
): State | undefined {
  if (types.isProxy(object) || types.isModuleNamespaceObject(object)) return undefined;
  const lineage = lineageOf(Reflect.getPrototypeOf(object), realm);
  const keys = lineage?.kind === Kind.object && !lineage.programClass ? Object.keys(object) : NONE;
  if (keys.length < LONG_TO_CAPTURE) return undefined;
  onKeys?.(keys.length);
  const values = keys.map((key) => Reflect.getOwnPropertyDescriptor(object, key)!.value as unknown);
  return Object.assign(new State(Kind.object, lineage!.id), { keys, values });
}

/** Estimates, from a few entries at each level, what copying a value would cost. It is for one walk. */
export class Scale {
  /** False if the latest weight may be far too high, since entries seem to share objects or lead to each other. */
  isSure = true;
  readonly #met = new Set<object>();
  readonly #realm: Realm;
  readonly #onKeys: ((count: number) => void) | undefined;
  readonly #states = new Map<object, State>();

  /** `onKeys` hears of each large record before its values are fetched, and may throw. */
  constructor(realm: Realm, onKeys?: (count: number) => void) {
    this.#onKeys = onKeys;
    this.#realm = realm;
  }

  /** Nearly as `captureState` for a state that borrows. A large container is captured only once. */
  capture(object: object): State {
    const state =
      this.#states.get(object) ??
      captureLargeRecord(object, this.#realm, this.#onKeys) ??
      captureState(object, this.#realm, undefined, true);
    if (sizeOf(state) >= LONG_TO_CAPTURE) this.#states.set(object, state);
    return state;
  }

  weigh(state: State): number {
    this.#met.clear();
    this.isSure = true;
    return this.#weighState(state, 0);
  }

  #weighState({ kind, values, items, privates }: State, depth: number): number {
    const hashed = kind === Kind.map || kind === Kind.set || values.length >= FEWEST_ENTRIES;
    const count = kind === Kind.map ? items.length / 2 : items.length;
    const stride = kind === Kind.map ? 2 : 1;
    return (
      1 +
      (hashed ? ENTRY_WEIGHT * (count + values.length) : 0) +
      this.#weighList(items, stride, depth) +
      this.#weighList(values, 1, depth) +
      this.#weighList(privates, 1, depth)
    );
  }

  /** Looks at the last of every `stride` values. */
  #weighList(list: readonly unknown[], stride: number, depth: number): number {
    const count = list.length / stride;
    const samples = count < FEWEST_ENTRIES && depth < 2 ? count : Math.min(count, SAMPLES);
    let sum = 0;
    for (let i = 0; i < samples; i++)
      sum += this.#weighValue(
        list.at(stride * Math.floor(((i + 0.5) * count) / samples) + stride - 1),
        depth,
      );
    return samples === 0 ? 0 : (sum * count) / samples;
  }

  #weighValue(value: unknown, depth: number): number {
    if (typeof value === 'string') return ENTRY_WEIGHT / 2 + value.length / CHARACTERS_PER_OBJECT;
    if (!isObject(value)) return 1 / NUMBERS_PER_OBJECT;
    if (depth >= DEEPEST || this.#met.size === this.#met.add(value).size) {
      this.isSure = false;
      return 1;
    }
    try {
      return this.#weighState(this.capture(value), depth + 1);
    } catch (error) {
      if (error instanceof CannotTravel) return 1;
      throw error;
    }
  }
}
