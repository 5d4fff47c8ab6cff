// What flows along a study's connections. A point has two halves. Its `Slot` is known before any run has
// ended, so the scout can issue calls from it. Its `Point` comes from the runs, and is `undefined` once one has
// failed or a test has turned it away.
import { type Digest, keyOf } from '../experiments/runs.js';
import type { Resources } from '../resources.js';
import { plainValues, type Values } from '../values.js';
import { holds, UnknownName } from './expression.js';

export interface Slot {
  readonly constants: Values;
  readonly parameters: Values;
  /** The results from before the last barrier. */
  readonly settled: Values;
  /** The table that an earlier run has made for the next block. */
  readonly rows?: readonly Values[] | undefined;
  readonly isPending?: boolean | undefined;
}

export interface RunSlot extends Slot {
  readonly id: string;
  /** The parameters, and the constants that matter to the run. */
  readonly identity: Values;
  readonly resources?: Resources | undefined;
}

/** A recorded run, as a selection sees it. */
export interface Ancestor {
  readonly id: string;
  readonly block: string;
  readonly values: Values;
  readonly files: Readonly<Record<string, Digest>>;
  /** Where its files are until it has been recorded. */
  readonly staged?: string | undefined;
  /** A later round of a cycle has run the same block. */
  readonly isOutdated?: boolean;
}

export interface Point {
  /** Each as `name` and as `block.name`. */
  readonly results: Values;
  /** The runs that led here, of those blocks that a later selection names. */
  readonly ancestors: readonly Ancestor[];
  readonly parents: readonly string[];
  /** In a dry run: it comes from a run that has not been made. */
  readonly isPending?: boolean | undefined;
}

export interface Item {
  readonly slot: Slot;
  readonly point: Point;
}

export function pick(values: Values, names: readonly string[]): Values {
  return Object.fromEntries(
    names.filter((name) => Object.hasOwn(values, name)).map((name) => [name, values[name]]),
  );
}

export function valuesOf({ slot, point }: Item): Values {
  return { ...slot.constants, ...point.results, ...slot.parameters };
}

/** Undefined in a dry run, if it needs a result that does not exist yet. */
export function ifKnown<T>({ point }: Item, compute: () => T): T | undefined {
  try {
    return compute();
  } catch (error) {
    if (error instanceof UnknownName && point.isPending) return undefined;
    throw error;
  }
}

/** The point if the test comes out as `wanted`. */
export function route(
  test: string,
  wanted: boolean,
  slot: Slot,
  point: Point | undefined,
): Point | undefined {
  if (!point) return undefined;
  const verdict = ifKnown({ slot, point }, () => holds(test, valuesOf({ slot, point })));
  return verdict === !wanted ? undefined : point;
}

/** Adds a parameter that says by which way the point came to a merge. */
export function label(slot: Slot, merge: string, way: string): Slot {
  return { ...slot, parameters: { ...slot.parameters, [merge]: way } };
}

/** One point that comes from all of `items`, behind a barrier. */
export function combine(items: readonly Item[], parameters: Values, results: Values): Item {
  const ancestors = new Map<string, Ancestor>();
  for (const ancestor of items.flatMap(({ point }) => point.ancestors))
    if (!ancestors.has(ancestor.id) || !ancestor.isOutdated) ancestors.set(ancestor.id, ancestor);
  const parents = [...new Set(items.flatMap(({ point }) => point.parents))];
  const isPending = items.some(({ point }) => point.isPending) || undefined;
  const { constants } = items[0].slot;
  return {
    slot: { constants, parameters, settled: results, isPending },
    point: { results, ancestors: [...ancestors.values()], parents, isPending },
  };
}

/** In the order of their first members. */
export function groupBy<T>(members: readonly T[], valuesIn: (member: T) => Values): Map<string, T[]> {
  const groups = new Map<string, T[]>();
  for (const member of members) {
    const key = keyOf(valuesIn(member));
    if (!groups.has(key)) groups.set(key, []);
    groups.get(key)!.push(member);
  }
  return groups;
}

/** Finds the members with the given values. `1.0` stands in for `1` only where nothing is spelled alike. */
export function indexBy<T>(members: readonly T[], valuesIn: (member: T) => Values): (wanted: Values) => T[] {
  const asWritten = groupBy(members, valuesIn);
  let asNumbers: Map<string, T[]> | undefined;
  return (wanted) =>
    asWritten.get(keyOf(wanted)) ??
    (asNumbers ??= groupBy(members, (member) => plainValues(valuesIn(member)))).get(
      keyOf(plainValues(wanted)),
    ) ??
    [];
}
