// Tells whether many objects are all as their shapes say. It runs for each call with cold caches, so what it compares
// lies in flat lists.
import { types } from 'node:util';
import {
  hasFixedLayout,
  haveSameLayout,
  mayHaveOddElements,
  neverOptimise,
} from '../../values/codec/layout.js';
import type { Shape, ShapeKey } from './shape.js';

/** One prototype and one list of keys have few layouts, unless each object has its own. */
const MOST_LAYOUTS = 6;

const { is, isFrozen, keys: enumerableKeys } = Object;

/** Listing an object's keys is slow. If one with the same layout in V8 has kept its keys, so has this one. */
interface LayoutGroup {
  readonly first: Shape;
  readonly others: Shape[];
  readonly objects: object[];
  /** Elements are no part of the layout, so they are counted. Those of an array are compared elsewhere. */
  readonly enumerable: number | undefined;
}

function mayShareLayout({ object, keys, isLeftOut }: Shape): boolean {
  if (isLeftOut || !hasFixedLayout(object) || mayHaveOddElements(object)) return false;
  if (Array.isArray(object)) return true;
  const hasElements = typeof keys[0] === 'string' && /^\d/.test(keys[0]);
  return !hasElements && !types.isTypedArray(object) && !types.isModuleNamespaceObject(object);
}

export class ShapeCheck {
  readonly #groups: LayoutGroup[] = [];
  /** For the properties that hold values: the object, the key and the value in turn. */
  readonly #properties: unknown[] = [];
  readonly #accessors: [shape: Shape, index: number][] = [];

  /** Comes while the shapes are current. */
  constructor(shapes: readonly Shape[]) {
    // oxlint-disable-next-line typescript/unbound-method -- It is not called here.
    neverOptimise(this.#addToGroup);
    const alike = new Map<unknown, LayoutGroup[]>();
    for (const shape of shapes) {
      const { object, keys, descriptors } = shape;
      if (!shape.isExtensible && !types.isModuleNamespaceObject(object) && isFrozen(object)) continue;
      this.#addToGroup(shape, alike);
      descriptors.forEach((descriptor, index) => {
        if (descriptor === undefined || !(descriptor.configurable || descriptor.writable)) return;
        if (descriptor.writable === undefined) this.#accessors.push([shape, index]);
        else this.#properties.push(object, keys[index], descriptor.value);
      });
    }
  }

  holds(): boolean {
    return this.#groups.every(hasSameKeys) && this.#hasSameValues();
  }

  #hasSameValues(): boolean {
    const list = this.#properties;
    for (let i = 0; i < list.length; i += 3)
      if (!is((list[i] as Record<ShapeKey, unknown>)[list[i + 1] as ShapeKey], list[i + 2])) return false;
    return this.#accessors.every(([shape, index]) => shape.holds(index));
  }

  #addToGroup(shape: Shape, alike: Map<unknown, LayoutGroup[]>): void {
    const { object, keys } = shape;
    const kind = mayShareLayout(shape) && keys.map(String).join();
    const groups = alike.get(kind) ?? [];
    const group = groups.find(({ first }) => haveSameLayout(first.object, object));
    if (group) {
      group.others.push(shape);
      group.objects.push(object);
      return;
    }
    const enumerable = kind === false || Array.isArray(object) ? undefined : enumerableKeys(object).length;
    this.#groups.push({ first: shape, others: [], objects: [], enumerable });
    if (kind !== false) alike.set(kind, [this.#groups.at(-1)!, ...groups].slice(0, MOST_LAYOUTS));
  }
}

function hasSameKeys({ first, others, objects, enumerable }: LayoutGroup): boolean {
  if (!first.hasSameKeys()) return false;
  if (objects.length === 0) return true;
  const model = first.object;
  const isModel = hasFixedLayout(model) && !mayHaveOddElements(model);
  for (let i = 0; i < objects.length; i++) {
    const isAlike = isModel && haveSameLayout(objects[i], model);
    if (isAlike && (enumerable === undefined || enumerableKeys(objects[i]).length === enumerable)) continue;
    if (!others[i].hasSameKeys()) return false;
  }
  return true;
}
