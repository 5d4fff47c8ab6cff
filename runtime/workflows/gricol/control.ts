// What control blocks do with the points that a barrier has held.
import { ExperimentError, keyOf } from '../experiments/runs.js';
import { numberOf, plainOf, textOf, type Value, type Values } from '../values.js';
import { evaluate, holds, measure } from './expression.js';
import {
  CONVERGED,
  type Gathering,
  type Message,
  MOST_ROUNDS,
  MOST_RUNS,
  type Repetition,
} from './modules.js';
import {
  combine,
  groupBy,
  ifKnown,
  indexBy,
  type Item,
  pick,
  type Point,
  type Slot,
  valuesOf,
} from './points.js';
import { tooManyRuns } from './sweep.js';
import { resolve } from './template.js';

export interface Cycle extends Repetition {
  readonly block: string;
  /** The names that a round begins with. */
  readonly within: readonly string[];
  /** The parameters that its blocks sweep anew. The value at the start of a round is `CYCLE.NAME`. */
  readonly refines?: readonly string[];
}

export interface CycleProgress {
  /** The points of the round that is to come. */
  readonly round: Item[];
  /** Those that have left the cycle so far. */
  readonly done: Item[];
  /** Those of them that have run out of rounds just now. */
  readonly unmet: Item[];
}

/** Behind a barrier, sweeps may use a point's results. */
export function settle(item: Item): Item {
  return combine([item], item.slot.parameters, item.point.results);
}

function itemsOf(slots: readonly Slot[], points: readonly (Point | undefined)[]): Item[] {
  return points.flatMap((point, i) => (point ? { slot: slots[i], point } : []));
}

/** What comes out of a barrier that a task opens. */
export function release(
  slots: readonly Slot[],
  points: readonly (Point | undefined)[],
  gathering: Gathering,
): Item[] {
  return gather(itemsOf(slots, points).map(settle), gathering);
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

function slotBehind({ constants, parameters, settled }: Slot, { group, lowest, highest }: Gathering): Slot {
  const isGrouped = group !== undefined && (lowest ?? highest) === undefined;
  return {
    constants,
    settled,
    parameters: isGrouped ? pick({ ...constants, ...parameters }, group) : parameters,
  };
}

/**
 * For a barrier whose slots need no results, so that the runs behind it are issued before it opens. These are the slots
 * that may come out of it: if only the best goes on, that may be any.
 */
export function slotsBehind(slots: readonly Slot[], gathering: Gathering): Slot[] {
  const behind = slots.map((slot) => slotBehind(slot, gathering));
  return [...groupBy(behind, ({ parameters }) => parameters).values()].map(([first]) => first);
}

/** The point of each of `slotsBehind`, if one comes out there. */
export function pointsBehind(
  slots: readonly Slot[],
  points: readonly (Point | undefined)[],
  gathering: Gathering,
): (Point | undefined)[] {
  const passed = new Map(
    gather(itemsOf(slots, points), gathering).map(({ slot, point }) => [keyOf(slot.parameters), point]),
  );
  return slotsBehind(slots, gathering).map(({ parameters }) => passed.get(keyOf(parameters)));
}

/** Picks the parameters that all the points have. */
function sharedAmong(...ways: (readonly Item[])[]): (item: Item) => Values {
  const shared = Object.keys(ways[0][0]?.slot.parameters ?? {}).filter((name) =>
    ways.every((way) => way.every(({ slot }) => Object.hasOwn(slot.parameters, name))),
  );
  return ({ slot }) => pick(slot.parameters, shared);
}

/** Gives each point the value that comes from the sender's points which agree with it in their shared parameters. */
export function receive(message: Message, sent: readonly Item[], items: readonly Item[]): Item[] {
  const { name, from, value, lowest, highest } = message;
  const sharedBy = sharedAmong(items, sent);
  const sendersFor = indexBy(sent, sharedBy);
  return items.map((item) => {
    const senders = gather(sendersFor(sharedBy(item)), { lowest, highest });
    const isPending = item.point.isPending || senders.some(({ point }) => point.isPending) || undefined;
    const values = isPending ? [] : senders.map((sender) => evaluate(value, valuesOf(sender)));
    const count = new Set(values.map(textOf)).size;
    const received: Value | undefined = values[0] ?? message.default;
    if (!isPending && (count > 1 || received === undefined)) {
      const shared = Object.entries(sharedBy(item)).map(([key, each]) => ` ${key}=${textOf(each)}`);
      throw new ExperimentError(
        `The message ${name} needs one value from ${from}${shared.join('')}, and finds ${count}.`,
        count > 1 ? 'Choose one with "lowest" or "highest".' : 'Give it a "default".',
      );
    }
    const results = { ...item.point.results, ...(!isPending && { [name]: received! }) };
    const parents = [...item.point.parents, ...senders.flatMap(({ point }) => point.parents)];
    const point = { ...item.point, parents, isPending };
    return combine([{ slot: item.slot, point }], item.slot.parameters, results);
  });
}

/** Joins the points of several ways wherever they agree in the parameters that they share. */
export function join(ways: readonly (readonly Item[])[]): readonly Item[] {
  return ways.reduce((left, right) => {
    const sharedBy = sharedAmong(left, right);
    const partnersFor = indexBy(right, sharedBy);
    const groups = [...groupBy(left, sharedBy).values()].map((own) => ({
      own,
      others: partnersFor(sharedBy(own[0])),
    }));
    const count = groups.reduce((sum, { own, others }) => sum + own.length * others.length, 0);
    if (count > MOST_RUNS) throw tooManyRuns('A merge leads to', count);
    return groups.flatMap(({ own, others }) =>
      own.flatMap((a) =>
        others.flatMap((b) => {
          const parameters = { ...a.slot.parameters, ...b.slot.parameters };
          const agree = Object.entries(a.slot.parameters).every(
            ([name, value]) => plainOf(parameters[name]) === plainOf(value),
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
  const given = resolve(rounds, valuesOf(item));
  const count = numberOf(given) ?? 0;
  if (Number.isInteger(count) && count >= 1 && count <= MOST_ROUNDS) return count;
  throw new ExperimentError(
    `The cycle ${block} is to have ${textOf(given)} rounds.`,
    `Give a whole number from 1 to ${MOST_ROUNDS}.`,
  );
}

function withStartingValues({ block, refines = [] }: Cycle, parameters: Values): Values {
  return {
    ...parameters,
    ...Object.fromEntries(refines.map((name) => [`${block}.${name}`, parameters[name]])),
  };
}

export function firstRound(cycle: Cycle, entering: readonly Item[]): CycleProgress {
  const round = entering.flatMap((item) => {
    ifKnown(item, () => roundsOf(cycle, item));
    const start = ifKnown(item, () => resolveAll(cycle.start, item));
    if (!start) return [];
    return combine(
      [item],
      withStartingValues(cycle, { ...item.slot.parameters, [cycle.counter]: 1, ...start }),
      item.point.results,
    );
  });
  return { round, done: [], unmet: [] };
}

/** Sorts the points that end a round into those that begin another and those that leave the cycle. */
export function nextRound(
  cycle: Cycle,
  before: CycleProgress,
  ending: readonly Item[],
  isStopped: boolean,
): CycleProgress {
  const { block, counter, until, refines = [] } = cycle;
  const roundOf = ({ slot }: Item): number => slot.parameters[counter] as number;
  const [going, done, unmet]: Item[][] = [[], [], []];
  for (const item of ending) {
    const { slot, point } = item;
    const isMet = !point.isPending && until !== undefined && holds(until, valuesOf(item));
    const mayGoOn = !isMet && !isStopped && !point.isPending;
    if (mayGoOn && roundOf(item) < roundsOf(cycle, item)) going.push(item);
    else if (until === undefined || point.isPending) done.push(item);
    else {
      done.push({ slot, point: { ...point, results: { ...point.results, [block + CONVERGED]: isMet } } });
      if (mayGoOn) unmet.push(item);
    }
  }
  const parametersAfter = (item: Item): Values => {
    const { parameters } = item.slot;
    // A group may have left it out.
    const refined = refines.map((name) => [name, parameters[name] ?? parameters[`${block}.${name}`]]);
    return withStartingValues(cycle, {
      ...pick(parameters, cycle.within),
      ...Object.fromEntries(refined),
      [counter]: roundOf(item) + 1,
      ...resolveAll(cycle.next, item),
    });
  };
  const round = [...groupBy(going, parametersAfter).values()].map((same) =>
    combine(same, parametersAfter(same[0]), pick(same[0].point.results, cycle.within)),
  );
  return { round, done: [...before.done, ...done.map(settle)], unmet };
}
