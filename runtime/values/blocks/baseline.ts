import { captureState } from '../codec/capture.js';
import { arraySlice } from '../codec/intrinsics.js';
import { KnownLayouts, type KnownLayout } from '../codec/known-layouts.js';
import { CannotTravel, Kind, sameState, sameValues, type State } from '../codec/state.js';
import type { Realm } from '../realm.js';

/** An object that has a layout is kept as that and its values, and any other as its whole state. */
type BaselineEntry = State | number;

/** As `Object.is`, which the engine calls out for unless it knows the types. */
function isSame(a: unknown, b: unknown): boolean {
  return a === b ? a !== 0 || Object.is(a, b) : a !== a && b !== b;
}

/** What many objects were like. Comparing them with it takes a small part of the time that encoding them would. */
export class Baseline {
  readonly #objects: readonly object[];
  readonly #realm: Realm;
  readonly #entries: BaselineEntry[] = [];
  /** Those of all records in a row, and a copy of each array. */
  readonly #values: unknown[] = [];
  readonly #numbers = new Map<string, number>();
  readonly #keyCounts: number[] = [];

  constructor(objects: readonly object[], realm: Realm) {
    this.#objects = objects;
    this.#realm = realm;
    const layouts = new KnownLayouts(realm);
    for (const object of objects) {
      const state = layouts.capture(object);
      const layout = layouts.find(object);
      const isAlike = layout !== undefined && state.keys.length === layout.state.keys.length;
      this.#entries.push(isAlike ? this.#numberOf(layout) : captureState(object, realm));
      if (!isAlike) continue;
      if (state.kind === Kind.array) this.#values.push(arraySlice(object));
      else for (const value of state.values) this.#values.push(value);
    }
  }

  /**
   * Whether each object is as it was, and so holds the same objects. It may give false for an object that the engine
   * has laid out anew. The contents of typed arrays are not counted.
   */
  holds(): boolean {
    try {
      return this.#compare();
    } catch (error) {
      if (error instanceof CannotTravel) return false;
      throw error;
    }
  }

  #compare(): boolean {
    const objects = this.#objects;
    const values = this.#values;
    const realm = this.#realm;
    const layouts = new KnownLayouts(realm);
    for (let i = 0, at = 0; i < objects.length; i++) {
      const object = objects[i];
      const entry = this.#entries[i];
      if (typeof entry !== 'number') {
        if (!sameState(entry, captureState(object, realm, undefined, true))) return false;
        continue;
      }
      const layout =
        layouts.findAgain(object) ?? layouts.learn(object, captureState(object, realm, undefined, true));
      if (layout === undefined || this.#numberOf(layout) !== entry) return false;
      if (layout.state.kind === Kind.array) {
        if (!sameValues(values[at++] as unknown[], object as unknown[])) return false;
        continue;
      }
      const end = at + this.#keyCounts[entry];
      for (const key in object) if (!isSame(object[key as keyof object], values[at++])) return false;
      if (at !== end) return false;
    }
    return true;
  }

  /** The same for layouts that no program can tell apart. */
  #numberOf(layout: KnownLayout): number {
    if (layout.number >= 0) return layout.number;
    const { kind, prototypeId, locks, keys, attributes } = layout.state;
    const description = JSON.stringify([kind, prototypeId, locks, keys, attributes]);
    if (!this.#numbers.has(description))
      this.#numbers.set(description, this.#keyCounts.push(keys.length) - 1);
    return (layout.number = this.#numbers.get(description)!);
  }
}
