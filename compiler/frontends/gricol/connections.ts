// Checks that the blocks of a study form a graph that can run.
import { adviseOnName } from '../../../runtime/workflows/gricol/expression.js';
import {
  allBlocks,
  type StudyBlock,
  type Complain,
  type BlockConnection,
  connectionsInto,
  inOrder,
  type Study,
  waysOf,
} from './model.js';

const MOST_BLOCKS = 200;

export function validateConnections(study: Study, complain: Complain): void {
  const all = allBlocks(study.blocks);
  if (all.length > MOST_BLOCKS)
    return complain(
      ['blocks'],
      'too-large',
      `The study has ${all.length} blocks, and the limit is ${MOST_BLOCKS}.`,
      'Make one block with parameters of those that are alike.',
    );

  function checkConnection({ path, from, way }: BlockConnection, siblings: readonly StudyBlock[]): boolean {
    const at = [...path, path.at(-2) === 'receive' ? 'from' : 'barrier'];
    const source = siblings.find(({ name }) => name === from);
    if (!source) {
      if (all.some(({ name }) => name === from))
        complain(
          at,
          'unknown-block',
          `A connection cannot cross the edge of a cycle, as this one to ${from} does.`,
          'Connect the cycle itself. Inside it, blocks without "after" begin a round.',
        );
      else
        complain(
          at,
          'unknown-block',
          `There is no block called ${from}.`,
          adviseOnName(
            from,
            siblings.map(({ name }) => name),
          ),
        );
      return false;
    }
    const ways = waysOf(source);
    if (way === undefined ? source.kind !== 'fork' : ways.includes(way)) return true;
    const message =
      way === undefined
        ? `${from} is a fork, so one of its ways must be named.`
        : `${from} has no way called ${way}.`;
    complain(
      at,
      'unknown-way',
      message,
      `Write ${ways.map((each) => `${from}.${each}`).join(' or ') || from}.`,
    );
    return false;
  }

  function checkLevel(blocks: readonly StudyBlock[]): void {
    const areKnown = blocks.flatMap(connectionsInto).map((each) => checkConnection(each, blocks));
    const ordered = inOrder(blocks);
    const stuck = blocks.filter((block) => !ordered.includes(block));
    if (stuck.length > 0 && areKnown.every(Boolean))
      complain(
        [...stuck[0].path, 'after'],
        'ring',
        `${stuck.map(({ name }) => name).join(', ')} can never start, since the connections form a ring.`,
        'Put blocks that repeat inside a "cycle".',
      );
    for (const block of blocks) {
      const { name, path, after, kind } = block;
      if (kind === 'merge' && (after.length < 2 || new Set(after.map(wayName)).size < after.length))
        complain(
          path,
          'merge',
          `The merge ${name} needs two or more different connections.`,
          'List them under "after".',
        );
      if (kind !== 'merge' && after.length > 1)
        complain(
          [...path, 'after'],
          'merge',
          `${name} has ${after.length} connections, and only a merge may have more than one.`,
          'Put a block with "merge: all" or "merge: any" before it.',
        );
      if (kind !== 'cycle') continue;
      checkLevel(block.blocks);
      checkConnection(block.repeat, block.blocks);
    }
  }

  // Each has a folder, and some file systems ignore case.
  const seen = new Set<string>();
  for (const { name, path } of all) {
    if (seen.has(name.toLowerCase()))
      complain(path, 'duplicate', `Another block is also called ${name}.`, 'Rename one of them.');
    seen.add(name.toLowerCase());
  }
  checkLevel(study.blocks);
}

/** What a merge calls the way by which a point came. */
export function wayName({ from, way }: BlockConnection): string {
  return way === undefined || way === 'then' ? from : `${from}.${way}`;
}
