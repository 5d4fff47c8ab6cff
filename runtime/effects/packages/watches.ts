// What a snapshot follows besides properties. Nearly all are arrays, maps and sets, which are compared without a copy.
import { types } from 'node:util';
import { sameValues } from './shape.js';

export interface StateWatch {
  readonly read: () => readonly unknown[];
  readonly values: readonly unknown[];
  /** The object whose contents these are. */
  readonly of?: object | undefined;
}

const { is } = Object;
const forEachOfMap = Reflect.get(Map.prototype, 'forEach');
const forEachOfSet = Reflect.get(Set.prototype, 'forEach');

/** How far the collection that is being compared has agreed with its watch. It is -1 once it has not. */
let at = 0;
let expected: readonly unknown[] = [];

function compareMember(member: unknown): void {
  at = at >= 0 && is(member, expected[at]) ? at + 1 : -1;
}

function compareEntry(value: unknown, key: unknown): void {
  compareMember(key);
  compareMember(value);
}

export class Watches {
  readonly all: StateWatch[] = [];
  /** Each has the object and its values in turn. */
  readonly #arrays: (readonly unknown[])[] = [];
  readonly #maps: object[] = [];
  readonly #sets: object[] = [];
  readonly #others: StateWatch[] = [];

  add(watch: StateWatch): void {
    const { of, values } = watch;
    this.all.push(watch);
    if (Array.isArray(of)) this.#arrays.push(of, values);
    else if (types.isMap(of)) this.#maps.push(of, values);
    else if (types.isSet(of)) this.#sets.push(of, values);
    else this.#others.push(watch);
  }

  hold(): boolean {
    const arrays = this.#arrays;
    for (let i = 0; i < arrays.length; i += 2) if (!sameValues(arrays[i], arrays[i + 1])) return false;
    return (
      allAgree(this.#maps, forEachOfMap, compareEntry) &&
      allAgree(this.#sets, forEachOfSet, compareMember) &&
      this.#others.every(({ read, values }) => sameValues(read(), values))
    );
  }
}

function allAgree(list: readonly object[], forEach: Function, compare: Function): boolean {
  for (let i = 0; i < list.length; i += 2) {
    expected = list[i + 1] as unknown[];
    at = 0;
    forEach.call(list[i], compare);
    if (at !== expected.length) return false;
  }
  return true;
}
