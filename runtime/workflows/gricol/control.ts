// What control blocks do with the points that a barrier has held.
import { ExperimentError, type Values } from '../experiments/runs.js';
import { holds, measure } from './expression.js';
import { type Gathering, MOST_ROUNDS, MOST_RUNS, type Repetition } from './modules.js';
import { combine, groupBy, ifKnown, type Item, pick, valuesOf } from './points.js';
import { tooManyRuns } from './sweep.js';
import { resolve } from './template.js';

export interface Cycle extends Repetition {
  readonly block: string;
  /** The names that a round begins with. */
  readonly within: readonly string[];
}

export function gather(
  items: readonly Item[],
  { group, lowest, highest, keep = 1, within = [] }: Gathering,
): Item[] {
  const ranking = lowest ?? highest;
  if (group === undefined && ranking === undefined) return [...items];
  const sharedBy = (item: Item): Values => ({
    ...pick(item.slot.parameters, within),
    ...pick(valuesOf(item), group ?? []),
  });
  return [...groupBy(items, sharedBy).values()].flatMap((members) => {
    if (ranking === undefined)
      return combine(members, sharedBy(members[0]), pick(members[0].point.results, within));
    const sign = lowest === undefined ? -1 : 1;
    const best = members
      .map((item) => ({ item, rank: sign * (ifKnown(item, () => measure(ranking, valuesOf(item))) ?? 0) }))
      .sort((a, b) => a.rank - b.rank)
      .slice(0, keep);
    // Any run that is still to come might be the best.
    const isPending = members.some(({ point }) => point.isPending) || undefined;
    return best.map(({ item: { slot, point } }) => ({
      slot: { ...slot, isPending },
      point: { ...point, isPending },
    }));
  });
}

/** Joins the points of several ways wherever they agree in the parameters that they share. */
export function join(ways: readonly (readonly Item[])[]): readonly Item[] {
  return ways.reduce((left, right) => {
    const shared = Object.keys(left[0]?.slot.parameters ?? {}).filter((name) =>
      [left, right].every((way) => way.every(({ slot }) => Object.hasOwn(slot.parameters, name))),
    );
    const sharedBy = ({ slot }: Item): Values => pick(slot.parameters, shared);
    const partners = groupBy(right, sharedBy);
    const groups = [...groupBy(left, sharedBy)].map(([key, own]) => ({
      own,
      others: partners.get(key) ?? [],
    }));
    const count = groups.reduce((sum, { own, others }) => sum + own.length * others.length, 0);
    if (count > MOST_RUNS) throw tooManyRuns('A merge leads to', count);
    return groups.flatMap(({ own, others }) =>
      own.flatMap((a) =>
        others.flatMap((b) => {
          const parameters = { ...a.slot.parameters, ...b.slot.parameters };
          const agree = Object.entries(a.slot.parameters).every(
            ([name, value]) => parameters[name] === value,
          );
          return agree ? combine([a, b], parameters, { ...a.point.results, ...b.point.results }) : [];
        }),
      ),
    );
  });
}

function resolveAll(given: Values = {}, item: Item): Values {
  const values = valuesOf(item);
  return Object.fromEntries(Object.entries(given).map(([name, each]) => [name, resolve(each, values)]));
}

function roundsOf({ block, rounds }: Cycle, item: Item): number {
  const count = resolve(rounds, valuesOf(item));
  if (typeof count === 'number' && Number.isInteger(count) && count >= 1 && count <= MOST_ROUNDS)
    return count;
  throw new ExperimentError(
    `The cycle ${block} is to have ${JSON.stringify(count)} rounds.`,
    `Give a whole number from 1 to ${MOST_ROUNDS}.`,
  );
}

export function firstRound(cycle: Cycle, entering: readonly Item[]): Item[] {
  return entering.flatMap((item) => {
    ifKnown(item, () => roundsOf(cycle, item));
    const start = ifKnown(item, () => resolveAll(cycle.start, item));
    if (!start) return [];
    return combine([item], { ...item.slot.parameters, [cycle.counter]: 1, ...start }, item.point.results);
  });
}

/** Sorts the points that end a round into those that begin another and those that leave the cycle. */
export function nextRound(
  cycle: Cycle,
  ending: readonly Item[],
  isStopped: boolean,
): { again: Item[]; done: Item[] } {
  const roundOf = ({ slot }: Item): number => slot.parameters[cycle.counter] as number;
  const isDone = (item: Item): boolean =>
    isStopped ||
    item.point.isPending ||
    roundOf(item) >= roundsOf(cycle, item) ||
    (cycle.until !== undefined && holds(cycle.until, valuesOf(item)));
  const parametersAfter = (item: Item): Values => ({
    ...pick(item.slot.parameters, cycle.within),
    [cycle.counter]: roundOf(item) + 1,
    ...resolveAll(cycle.next, item),
  });
  const going = ending.filter((item) => !isDone(item));
  const again = [...groupBy(going, parametersAfter).values()].map((same) =>
    combine(same, parametersAfter(same[0]), pick(same[0].point.results, cycle.within)),
  );
  return { again, done: ending.filter(isDone) };
}
