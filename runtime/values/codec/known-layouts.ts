// A descriptor for each property is most of the cost of a walk. Objects that the engine lays out alike need none.
import { types } from 'node:util';
import type { Realm } from '../realm.js';
import { captureState } from './capture.js';
import { hasFixedLayout, haveSameLayout, mayHaveOddElements } from './layout.js';
import { PLAIN_ARRAY } from './prototypes.js';
import { isIndex, Kind, State } from './state.js';

const { isProxy } = types;

/** In a smaller graph, learning the layouts would cost more than it saves. */
export const FEW_OBJECTS = 64;
const MOST_LAYOUTS = 12;

/**
 * What like objects have in common. Either they are plain arrays with nothing but their elements, or `for in` gives
 * just their keys, after any elements, and each holds data.
 */
export interface KnownLayout {
  readonly example: object;
  readonly state: State;
  /** For the use of whoever walks. */
  number: number;
}

function listsItsKeys(object: object, { keys }: State): boolean {
  let count = 0;
  for (const key in object) if (key !== keys[count++] || isIndex(key)) return false;
  return count === keys.length;
}

function speaksForOthers(object: object, state: State): boolean {
  const isBareArray = state.prototypeId === PLAIN_ARRAY.id && state.keys.length + state.locks === 0;
  const isRecord = state.kind === Kind.object && state.privates.length === 0 && state.only === undefined;
  if (!(isBareArray || isRecord) || !hasFixedLayout(object) || mayHaveOddElements(object)) return false;
  return isBareArray || listsItsKeys(object, state);
}

/** The layouts that one walk has met. They hold only while none of the program's code runs. */
export class KnownLayouts {
  /** Those that are met often move to the front. */
  readonly #known: KnownLayout[] = [];
  readonly #realm: Realm;

  constructor(realm: Realm) {
    this.#realm = realm;
  }

  find(object: object): KnownLayout | undefined {
    const { tables, packageValues } = this.#realm;
    if (isProxy(object) || tables?.has(object) || packageValues?.has(object)) return undefined;
    return this.findAgain(object);
  }

  /** For an object that has had a layout before, and so is no proxy. */
  findAgain(object: object): KnownLayout | undefined {
    const known = this.#known;
    for (let i = 0; i < known.length; i++) {
      const layout = known[i];
      if (!haveSameLayout(object, layout.example)) continue;
      if (i > 0) {
        known[i] = known[i - 1];
        known[i - 1] = layout;
      }
      return layout;
    }
    return undefined;
  }

  learn(example: object, state: State): KnownLayout | undefined {
    if (!speaksForOthers(example, state)) return undefined;
    return (this.#known[Math.min(this.#known.length, MOST_LAYOUTS - 1)] = { example, state, number: -1 });
  }

  /** As `captureState` for a state that borrows. */
  capture(object: object): State {
    const layout = this.find(object);
    const state = layout ? stateLike(object, layout.state) : undefined;
    if (state) return state;
    const captured = captureState(object, this.#realm, undefined, true);
    if (layout === undefined) this.learn(object, captured);
    return captured;
  }
}

/** A longer array may have to be listed by its keys, and is worth a closer look. */
const LONGEST_ALIKE = 1 << 16;

function stateLike(object: object, example: State): State | undefined {
  const state = new State(example.kind, example.prototypeId);
  state.locks = example.locks;
  if (example.kind === Kind.array) {
    state.items = object as unknown[];
    state.length = state.items.length;
    return state.length <= LONGEST_ALIKE ? state : undefined;
  }
  const values: unknown[] = [];
  for (const key in object) values.push(object[key as keyof object]);
  state.keys = example.keys;
  state.values = values;
  state.attributes = example.attributes;
  return values.length === example.keys.length ? state : undefined;
}
