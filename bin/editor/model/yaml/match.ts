// Finds which of a collection's items in the text each item of the changed data has come from.
import { isCollection, Spelling, type YamlValue } from './data.js';
import { originOf } from './source.js';

export interface KeyedValue {
  /** Undefined in a list. */
  readonly key?: string | undefined;
  readonly value: YamlValue;
}

function identityOf({ key, value }: KeyedValue): unknown {
  if (key !== undefined) return key;
  return isCollection(value) ? value : `${value instanceof Spelling || typeof value} ${String(value)}`;
}

/**
 * For each wanted item, the index of an old one, or undefined if it is new. An item that takes the place of a removed
 * one is taken for a change of it, unless `isKept` says that the old one has moved elsewhere.
 */
export function matchItems(
  old: readonly KeyedValue[],
  wanted: readonly KeyedValue[],
  isKept: (value: YamlValue) => boolean,
): (number | undefined)[] {
  const [before, after] = [old.map(identityOf), wanted.map(identityOf)];
  const matches: (number | undefined)[] = wanted.map(() => undefined);
  const free = new Set(old.keys());
  const take = (at: number, index: number | undefined): void => {
    if (index !== undefined && free.delete(index)) matches[at] = index;
  };

  // Equal values may come many times, so the ends are settled first.
  const shorter = Math.min(old.length, wanted.length);
  let start = 0;
  for (; start < shorter && before[start] === after[start]; start++) take(start, start);
  for (let n = 1; n <= shorter - start && before.at(-n) === after.at(-n); n++)
    take(wanted.length - n, old.length - n);
  if (old.length === wanted.length) for (const i of free) if (before[i] === after[i]) take(i, i);
  const places = new Map<unknown, number[]>();
  for (const i of [...free].reverse()) {
    if (!places.has(before[i])) places.set(before[i], []);
    places.get(before[i])!.push(i);
  }
  for (const [at, identity] of after.entries())
    if (matches[at] === undefined) take(at, places.get(identity)?.pop());

  for (const [at, { value }] of wanted.entries()) {
    if (matches[at] !== undefined) continue;
    if (originOf(value))
      take(
        at,
        [...free].find((i) => old[i].value === value),
      );
    else {
      const next = at === 0 ? 0 : (matches[at - 1] ?? NaN) + 1;
      if (free.has(next) && !isKept(old[next].value)) take(at, next);
    }
  }
  return matches;
}
