// How many runs each block makes, for a drawing. It follows the points as far as that needs no results.
import { ExperimentError } from '../../../runtime/workflows/experiments/runs.js';
import { join, slotsBehind } from '../../../runtime/workflows/gricol/control.js';
import type { Source } from '../../../runtime/workflows/gricol/modules.js';
import { groupBy, label, pick, type Slot } from '../../../runtime/workflows/gricol/points.js';
import { isRange, type Sweep, sweep } from '../../../runtime/workflows/gricol/sweep.js';
import { resolve } from '../../../runtime/workflows/gricol/template.js';
import type { StudyFlow } from './flow.js';
import { type BlockConnection, inOrder, type Study, type StudyBlock } from './model.js';

export interface RunCount {
  /** Undefined if results decide it. In a cycle it is that of the first round, for one point. */
  readonly count: number | undefined;
  /** A test may turn some away. */
  readonly isMost: boolean;
}

interface KnownSlots {
  readonly slots: readonly Slot[] | undefined;
  readonly isMost: boolean;
}

const NO_RESULTS = { results: {}, ancestors: [], parents: [] };

function ifKnown<T>(compute: () => T): T | undefined {
  try {
    return compute();
  } catch (error) {
    if (error instanceof ExperimentError) return undefined;
    throw error;
  }
}

/** The same number of runs, where only their values depend on results. */
function withStandIns(block: Sweep): Sweep {
  const standIn = (source: Source): Source => {
    if (!JSON.stringify(source).includes('${')) return source;
    if (!isRange(source)) return { from: 1, to: [source].flat().length };
    const count = source.count ?? source.random;
    return count === undefined ? source : { from: 1, to: count };
  };
  const change = (group: Readonly<Record<string, Source>> = {}) =>
    Object.fromEntries(Object.entries(group).map(([name, source]) => [name, standIn(source)]));
  return { ...block, where: undefined, parameters: change(block.parameters), zip: block.zip?.map(change) };
}

export function inferRunCounts(study: Study, flow: StudyFlow): Map<string, RunCount> {
  const leaving = new Map<string, KnownSlots>();
  const stopped = new Set<string>();

  function cross(connection: BlockConnection): KnownSlots {
    const { slots, isMost } = leaving.get(connection.from)!;
    const { group = [], lowest, highest, keep = 1 } = connection;
    if (!slots || flow.needingResults.has(connection)) return { slots: undefined, isMost };
    if ((lowest ?? highest) === undefined)
      return { slots: slotsBehind(slots, connection), isMost: isMost && connection.group?.length !== 0 };
    const groups = [...groupBy(slots, ({ parameters }) => pick(parameters, group)).values()];
    return {
      slots: groups.flatMap((members) => members.slice(0, keep)),
      isMost: isMost && (group.length > 0 || keep > 1),
    };
  }

  function pass(block: StudyBlock, entering: readonly KnownSlots[]): KnownSlots {
    const isMost = entering.some((each) => each.isMost);
    const ways = entering.flatMap(({ slots }) => (slots ? [slots] : []));
    const isKnown = ways.length === entering.length;
    if (block.kind === 'cycle') {
      const start = (slot: Slot): Slot => {
        const values = { ...slot.constants, ...slot.parameters };
        const own = Object.entries(block.start ?? {}).map(([name, given]) => [
          name,
          ifKnown(() => resolve(given, values)),
        ]);
        const known = Object.fromEntries(own.filter(([, value]) => value !== undefined));
        return { ...slot, parameters: { ...slot.parameters, ...known, [block.counter]: 1 } };
      };
      // The points of a cycle never mix, so each goes through it alone.
      follow(block.blocks, { slots: ways[0]?.slice(0, 1).map(start), isMost: false });
      const ending = cross(block.repeat);
      const slots =
        ending.slots &&
        ways[0]?.flatMap((slot) =>
          ending.slots!.map((end) => ({ ...end, parameters: { ...end.parameters, ...slot.parameters } })),
        );
      return { slots, isMost: isMost || ending.isMost };
    }
    if (!isKnown) return { slots: undefined, isMost };
    if (block.kind === 'condition') return { slots: ways[0], isMost: true };
    if (block.kind === 'fork')
      return { slots: ways[0], isMost: isMost || Object.values(block.ways).some((test) => test !== true) };
    if (block.kind === 'merge') {
      const joined = () =>
        join(ways.map((way) => way.map((slot) => ({ slot, point: NO_RESULTS })))).map(({ slot }) => slot);
      const labelled = () =>
        ways.flatMap((way, i) =>
          way.map((slot) => label(slot, block.name, block.after[i].from + block.after[i].way)),
        );
      return { slots: ifKnown(block.mode === 'all' ? joined : labelled), isMost };
    }
    const planned = flow.sweeps.get(block.name)!;
    const sweepAll = (each: Sweep): Slot[] =>
      ways[0].flatMap((slot) =>
        sweep(each, slot).map((own) => ({ ...slot, parameters: { ...slot.parameters, ...own } })),
      );
    const exact = ifKnown(() => sweepAll(planned));
    return {
      slots: block.table?.from ? undefined : (exact ?? ifKnown(() => sweepAll(withStandIns(planned)))),
      isMost: isMost || stopped.has(block.name) || (!exact && block.where !== undefined),
    };
  }

  function follow(blocks: readonly StudyBlock[], first: KnownSlots): void {
    for (const block of blocks)
      if (block.kind === 'condition')
        for (const name of Object.values(block.signal).flat()) stopped.add(name);
    for (const block of inOrder(blocks))
      leaving.set(block.name, pass(block, block.after.length > 0 ? block.after.map(cross) : [first]));
  }

  follow(study.blocks, {
    slots: [{ constants: study.constants, parameters: {}, settled: {} }],
    isMost: false,
  });
  return new Map([...leaving].map(([name, { slots, isMost }]) => [name, { count: slots?.length, isMost }]));
}
