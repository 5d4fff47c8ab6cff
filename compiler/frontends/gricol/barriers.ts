// When each barrier opens. The main program would open one after all the calls before it, also those of other branches.
// A task opens one as soon as its own points are there. The runs behind an early barrier are issued before that, and at
// any other the scout waits for the task.
import { MOST_ROUNDS } from '../../../runtime/workflows/gricol/modules.js';
import { countRuns } from '../../../runtime/workflows/gricol/sweep.js';
import type { StudyFlow } from './flow.js';
import {
  allBlocks,
  type BlockConnection,
  connectionsInto,
  inOrder,
  isProgram,
  type Study,
  type StudyBlock,
} from './model.js';

/** All the calls on both sides are issued at once, also those for the points that the barrier will turn away. */
const MOST_CALLS = 2000;
const MOST_POINTS_SENT = 100_000;

/** Adds to `start` every block that `next` leads to. */
function closure(start: StudyBlock, next: (block: StudyBlock) => StudyBlock[]): StudyBlock[] {
  const found = new Set([start]);
  for (const block of found) for (const each of next(block)) found.add(each);
  return [...found];
}

/** The block, and those to which its points go on at once. */
function pipedFrom(start: StudyBlock, blocks: readonly StudyBlock[]): StudyBlock[] {
  return closure(start, ({ name }) =>
    blocks.filter(({ after }) => after.some((each) => each.from === name && each.kind === 'pipe')),
  );
}

function hasBranches(blocks: readonly StudyBlock[]): boolean {
  const sources = blocks.flatMap((block) => {
    const names = new Set(block.after.map(({ from }) => from));
    return names.size > 0 ? [...names] : [undefined];
  });
  const isForked = new Set(sources).size < sources.length;
  return isForked || blocks.some((block) => block.kind === 'cycle' && hasBranches(block.blocks));
}

/** Which runs a `cancel` spares depends on the order of the branches. */
function cancels({ blocks }: Study): boolean {
  return allBlocks(blocks).some((block) => block.kind === 'condition' && block.signal.cancel?.length);
}

/**
 * Whether tasks open all barriers. The scout must then hold their points, and be sent them whenever it starts again, as
 * it does after each sweep or round that can be stopped, and after each run of a program.
 */
export function opensAhead(study: Study, flow: StudyFlow): boolean {
  if (!hasBranches(study.blocks) || cancels(study)) return false;
  const all = allBlocks(study.blocks);
  const counts = countRuns([...flow.sweeps.values()], study.constants);
  const runsOf = (names: Iterable<string>): number =>
    [...names].reduce((sum, name) => sum + counts.get(name)!, 0);
  const stopped = all.flatMap((block) => (block.kind === 'condition' ? (block.signal.stop ?? []) : []));
  const restartsFor = (block: StudyBlock): number => {
    if (block.kind === 'solver' && isProgram(block)) return runsOf([block.name]);
    if (!stopped.includes(block.name)) return 0;
    if (block.kind === 'cycle') return Number(block.rounds) || MOST_ROUNDS;
    return runsOf(flow.sweeps.get(block.name)!.fedBy ?? []) || 1;
  };
  const restarts = all.reduce((sum, block) => sum + restartsFor(block), 0);
  return restarts * runsOf(counts.keys()) <= MOST_POINTS_SENT;
}

/** The barriers behind which the runs are known without any result. */
export function inferEarlyBarriers(study: Study, flow: StudyFlow): Set<BlockConnection> {
  const { blocks } = study;
  if (cancels(study)) return new Set();
  const counts = countRuns([...flow.sweeps.values()], study.constants);
  const runsOf = (some: readonly StudyBlock[]): number =>
    some.reduce((sum, { name }) => sum + (counts.get(name) ?? 0), 0);
  const before = (block: StudyBlock): StudyBlock[] =>
    blocks.filter(({ name }) => connectionsInto(block).some(({ from }) => from === name));
  const needsPoints = (block: StudyBlock): boolean =>
    block.kind === 'cycle' ||
    (block.kind === 'merge' && block.mode === 'all') ||
    (block.kind === 'solver' &&
      (block.receive.length > 0 || block.table?.from !== undefined || isProgram(block)));

  function isEarly(connection: BlockConnection, to: StudyBlock): boolean {
    const { kind, from, lowest, highest, keep = 1 } = connection;
    if (kind !== 'barrier' || needsPoints(to) || keep > 1 || flow.needingResults.has(connection))
      return false;
    const upstream = closure(
      blocks.find(({ name }) => name === from)!,
      before,
    );
    const downstream = closure(to, (block) => blocks.filter((each) => before(each).includes(block)));
    const piped = pipedFrom(to, blocks);
    const hasOtherBranch = blocks.some(
      (block) =>
        ['solver', 'cycle'].includes(block.kind) && !upstream.includes(block) && !downstream.includes(block),
    );
    const calls =
      (lowest ?? highest) === undefined ? runsOf([...upstream, ...piped]) : runsOf(upstream) * runsOf(piped);
    return (
      hasOtherBranch &&
      calls <= MOST_CALLS &&
      !upstream.some((block) => block.kind === 'cycle') &&
      !piped.some(({ name }) => flow.needingResults.has(name))
    );
  }

  return new Set(blocks.flatMap((to) => to.after.filter((connection) => isEarly(connection, to))));
}

/** For each block, how many barriers that are not early have opened before the last of its points comes. */
export function inferStages(
  blocks: readonly StudyBlock[],
  early: ReadonlySet<BlockConnection>,
): Map<string, number> {
  const stages = new Map<string, number>();
  const stageBehind = (each: BlockConnection): number =>
    stages.get(each.from)! + Number(each.kind === 'barrier' && !early.has(each));
  for (const block of inOrder(blocks))
    stages.set(block.name, Math.max(0, ...connectionsInto(block).map(stageBehind)));
  return stages;
}
