// Tells whether many objects are all as their shapes say. It runs for each call with cold caches, so what it compares
// lies in flat lists. It may say no of objects that are unchanged, but that V8 has laid out anew.
import { types } from 'node:util';
import {
  hasFixedLayout,
  haveSameLayout,
  mayHaveOddElements,
  neverOptimise,
  sloppyFunction,
} from '../../values/codec/layout.js';
import { Shape, type ShapeKey } from './shape.js';

/** One prototype and one list of keys have few layouts, unless each object has its own. */
const MOST_LAYOUTS = 6;

const { is, isFrozen, keys: enumerableKeys } = Object;
const { getPrototypeOf, isExtensible, ownKeys } = Reflect;

/** V8 computes the name and length of a function that is laid out as one of these. */
const UNTOUCHED_FUNCTIONS = [() => {}, async () => {}, function () {}, sloppyFunction()];

/** Listing an object's keys is slow. If one with the same layout in V8 has kept its keys, so has this one. */
interface LayoutGroup {
  readonly first: Shape;
  readonly others: Shape[];
  readonly objects: object[];
  /** Elements are no part of the layout, so they are counted. Those of an array are compared elsewhere. */
  readonly enumerable: number | undefined;
}

function mayShareLayout({ object, keys, isLeftOut }: Shape): boolean {
  // V8 aborts the process if it is asked about the layout of a proxy, which a guarded built-in is.
  if (isLeftOut || types.isProxy(object) || !hasFixedLayout(object) || mayHaveOddElements(object))
    return false;
  if (Array.isArray(object)) return true;
  const hasElements = typeof keys[0] === 'string' && /^\d/.test(keys[0]);
  return !hasElements && !types.isTypedArray(object) && !types.isModuleNamespaceObject(object);
}

function groupOf(first: Shape, isShared: boolean): LayoutGroup {
  const isCounted = isShared && !Array.isArray(first.object);
  return {
    first,
    others: [],
    objects: [],
    enumerable: isCounted ? enumerableKeys(first.object).length : undefined,
  };
}

export class ShapeCheck {
  readonly #untouched = UNTOUCHED_FUNCTIONS.map((fn) => groupOf(new Shape(fn), true));
  readonly #groups: LayoutGroup[];
  /** For the objects that share no layout: the object, its prototype, its extensibility, its number of keys and those. */
  readonly #listed: unknown[] = [];
  /** For the properties that hold values: the object, the key and the value in turn. */
  readonly #properties: unknown[] = [];
  readonly #accessors: [shape: Shape, index: number][] = [];

  /** Comes while the shapes are current. */
  constructor(shapes: readonly Shape[]) {
    // oxlint-disable-next-line typescript/unbound-method -- They are not called here.
    for (const step of [this.#addToGroup, this.#addProperties]) neverOptimise(step);
    const alike = new Map<unknown, LayoutGroup[]>();
    const groups: LayoutGroup[] = [];
    for (const shape of shapes) {
      const { object } = shape;
      if (!shape.isExtensible && !types.isModuleNamespaceObject(object) && isFrozen(object)) continue;
      this.#addProperties(shape, this.#addToGroup(shape, alike, groups));
    }
    this.#groups = groups.filter((group) => group.objects.length > 0 || !this.#list(group.first));
  }

  holds(): boolean {
    return (
      this.#untouched.every(hasSameLayout) &&
      this.#groups.every(hasSameKeys) &&
      this.#hasListedKeys() &&
      this.#hasSameValues()
    );
  }

  #hasListedKeys(): boolean {
    const list = this.#listed;
    for (let at = 0; at < list.length;) {
      const object = list[at++] as object;
      if (getPrototypeOf(object) !== list[at++] || isExtensible(object) !== list[at++]) return false;
      const keys = ownKeys(object);
      if (keys.length !== list[at++]) return false;
      for (let i = 0; i < keys.length; i++) if (keys[i] !== list[at++]) return false;
    }
    return true;
  }

  #hasSameValues(): boolean {
    const list = this.#properties;
    for (let i = 0; i < list.length; i += 3)
      if (!is((list[i] as Record<ShapeKey, unknown>)[list[i + 1] as ShapeKey], list[i + 2])) return false;
    return this.#accessors.every(([shape, index]) => shape.holds(index));
  }

  /** Gives false for a shape that has only some of its object's keys. */
  #list({ object, prototype, isExtensible, isLeftOut, keys }: Shape): boolean {
    if (isLeftOut || Array.isArray(object) || types.isTypedArray(object)) return false;
    this.#listed.push(object, prototype, isExtensible, keys.length);
    for (const key of keys) this.#listed.push(key);
    return true;
  }

  #addProperties(shape: Shape, isUntouched: boolean): void {
    const { object, keys, descriptors } = shape;
    for (let index = 0; index < keys.length; index++) {
      const descriptor = descriptors[index];
      if (!(descriptor?.writable || (descriptor?.configurable && !isUntouched))) continue;
      if (descriptor.writable === undefined) this.#accessors.push([shape, index]);
      else this.#properties.push(object, keys[index], descriptor.value);
    }
  }

  /** Gives whether it is a function with an untouched layout. */
  #addToGroup(shape: Shape, alike: Map<unknown, LayoutGroup[]>, all: LayoutGroup[]): boolean {
    const { object, keys } = shape;
    const isLaidOutSo = ({ first }: LayoutGroup): boolean => haveSameLayout(first.object, object);
    const mayShare = mayShareLayout(shape);
    const untouched =
      mayShare && typeof object === 'function' ? this.#untouched.find(isLaidOutSo) : undefined;
    const kind = mayShare && !untouched && keys.map(String).join();
    const groups = alike.get(kind) ?? [];
    const group = untouched ?? groups.find(isLaidOutSo);
    group?.others.push(shape);
    group?.objects.push(object);
    if (group) return untouched !== undefined;
    all.push(groupOf(shape, mayShare));
    if (mayShare) alike.set(kind, [all.at(-1)!, ...groups].slice(0, MOST_LAYOUTS));
    return false;
  }
}

function isLike(object: object, { first, enumerable }: LayoutGroup): boolean {
  return (
    haveSameLayout(object, first.object) &&
    (enumerable === undefined || enumerableKeys(object).length === enumerable)
  );
}

function hasSameLayout(group: LayoutGroup): boolean {
  const { objects } = group;
  for (let i = 0; i < objects.length; i++) if (!isLike(objects[i], group)) return false;
  return true;
}

function hasSameKeys(group: LayoutGroup): boolean {
  const { first, others, objects } = group;
  if (!first.hasSameKeys()) return false;
  if (objects.length === 0) return true;
  const isModel = hasFixedLayout(first.object) && !mayHaveOddElements(first.object);
  for (let i = 0; i < objects.length; i++)
    if (!(isModel && isLike(objects[i], group)) && !others[i].hasSameKeys()) return false;
  return true;
}
