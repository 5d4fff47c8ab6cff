// Draws the blocks of a study, with their pipes, barriers and messages.
import type { BlockPlace } from '../../model/gricol/blocks.js';
import { allLinks, type StudyLink, waitsForAll } from '../../model/gricol/links.js';
import { type BlockEntry, type StudyModel, waysOut } from '../../model/gricol/study.js';
import { isMapping } from '../../model/yaml/data.js';
import { originOf } from '../../model/yaml/source.js';
import {
  CONTAINER_HEAD,
  type Diagram,
  type DiagramNode,
  type DiagramSlot,
  type UnplacedEdge,
  type UnplacedNode,
} from '../canvas/diagram.js';
import { layOutGraph } from '../canvas/graph-layout.js';
import { blockId, linkId, slotId } from './ids.js';
import { BLOCK_LOOKS, describeBlock, describeLink, describeRuns, lookOfComputation } from './looks.js';
import { previews } from './state.js';

const SLOT_GAP = 19;

const startId = (cycle: string | undefined): string => `start ${cycle ?? ''}`;
const endId = (cycle: string): string => `end ${cycle}`;

function nodeOf(model: StudyModel, block: BlockEntry): UnplacedNode {
  const { name, kind, cycle, body } = block;
  // A mistake in an alias is reported where its anchor stands.
  const shared = originOf(body.compute)?.node;
  return {
    id: blockId(name),
    shape: kind === 'cycle' ? 'container' : 'card',
    title: name,
    detail: describeBlock(block, describeRuns(previews.get().get(name)?.runs, block)),
    ...(kind === 'solver' ? lookOfComputation(body.compute) : BLOCK_LOOKS[kind]),
    span: model.spanOf(block.path),
    definition: shared?.anchor ? { start: shared.range[0], end: shared.range[1] } : undefined,
    step: kind === 'solver' ? name : undefined,
    parent: cycle && blockId(cycle),
    opens: kind === 'solver' ? [name] : undefined,
    isConnectable: true,
    isMovable: true,
  };
}

function edgeOf(model: StudyModel, link: StudyLink): UnplacedEdge {
  const { role, from, to, value } = link;
  const isBarrier = role === 'repeat' || isMapping(value) || waitsForAll(model.blocks.get(to)!);
  const kind = role === 'receive' ? 'Message' : isBarrier ? 'Barrier' : 'Pipe';
  return {
    id: linkId(link),
    title: role === 'repeat' ? `End of a round of ${to}` : `${kind} from ${link.way} to ${to}`,
    from: blockId(from),
    to: role === 'repeat' ? endId(to) : blockId(to),
    label: describeLink(link, model.blocks.get(from)!),
    style: ({ Message: 'dotted', Barrier: 'barrier', Pipe: 'dashed' } as const)[kind],
    isSelectable: true,
    span: model.spanOf(link.path),
  };
}

function slotsOf(
  { blocks }: StudyModel,
  links: readonly StudyLink[],
  nodes: readonly DiagramNode[],
): DiagramSlot[] {
  const boxes = new Map(nodes.map((node) => [node.id, node]));
  const slot = (
    place: BlockPlace,
    label: string,
    id: string,
    across: number,
    y: 'above' | 'below',
  ): DiagramSlot => {
    const box = boxes.get(id)!;
    const at = {
      x: box.x + box.width * across,
      y: y === 'above' ? box.y - SLOT_GAP : box.y + box.height + SLOT_GAP,
    };
    return { id: slotId(place), label, owner: id, ...at };
  };
  const connections = links.filter(({ role }) => role !== 'receive');
  const inserts = connections.map(({ role, to, key, way }) => {
    const place = { on: { role, to, key } };
    if (role === 'repeat') return slot(place, `Add at the end of a round of ${to}`, endId(to), 0.5, 'above');
    const count = connections.filter((each) => each.to === to && each.role === role).length;
    return slot(
      place,
      `Add between ${way} and ${to}`,
      blockId(to),
      ((key as number) + 1) / (count + 1),
      'above',
    );
  });
  const followers = [...blocks.values()].flatMap((block) => {
    const ways = waysOut(block);
    const isFollowed = connections.some(({ from }) => from === block.name);
    // A way's slot is on the side to which its wire goes.
    const sideOf = (way: string): number =>
      boxes.get(blockId(connections.find((link) => link.way === way)?.to ?? block.name))!.x;
    return ways
      .toSorted((a, b) => sideOf(a) - sideOf(b))
      .map((way, i) => {
        const across = ways.length > 1 ? 0.15 + (0.7 * i) / (ways.length - 1) : isFollowed ? 0.85 : 0.5;
        const label =
          block.kind === 'condition' ? `${block.name}, if ${way === block.name ? 'yes' : 'no'}` : way;
        return slot({ after: way }, `Add after ${label}`, blockId(block.name), across, 'below');
      });
  });
  const cycles = [...blocks.values()].filter(({ kind }) => kind === 'cycle').map(({ name }) => name);
  const starts = [undefined, ...cycles].map((cycle): DiagramSlot => {
    const id = slotId({ cycle });
    const pill = boxes.get(startId(cycle));
    const label = cycle ? `Add at the start of a round of ${cycle}` : 'Add at the start';
    if (pill)
      return {
        id,
        label,
        owner: cycle && blockId(cycle),
        x: pill.x + pill.width + SLOT_GAP,
        y: pill.y + pill.height / 2,
      };
    const { x, y, width, height } = boxes.get(blockId(cycle!))!;
    return {
      id,
      label,
      owner: blockId(cycle!),
      caption: 'Add a block to repeat',
      x: x + width / 2,
      y: y + (height + CONTAINER_HEAD) / 2,
    };
  });
  return [...starts, ...inserts, ...followers];
}

export function drawControlFlow(model: StudyModel): Diagram {
  const blocks = [...model.blocks.values()];
  if (blocks.length === 0)
    return {
      nodes: [],
      edges: [],
      slots: [{ id: slotId({}), label: 'Add the first block', caption: 'Add the first block', x: 0, y: 0 }],
    };
  const isDrawn = ({ role, from, to }: StudyLink): boolean =>
    model.blocks.has(from) && (role !== 'repeat' || model.blocks.get(from)!.cycle === to);
  const links = allLinks(model.blocks).filter(isDrawn);
  const filled = new Set(blocks.map(({ cycle }) => cycle));
  const pills = [...filled].flatMap((cycle): UnplacedNode[] => {
    const common = { shape: 'pill', parent: cycle && blockId(cycle) } as const;
    const start = { ...common, id: startId(cycle), title: cycle ? 'Each round' : 'Start' };
    return cycle ? [start, { ...common, id: endId(cycle), title: 'Round ends' }] : [start];
  });
  const firsts = blocks
    .filter(({ body }) => body.after === undefined)
    .map(({ name, cycle }) => ({ id: `first ${name}`, from: startId(cycle), to: blockId(name) }));
  const drawn = layOutGraph(
    [...blocks.map((block) => nodeOf(model, block)), ...pills],
    [...firsts, ...links.map((link) => edgeOf(model, link))],
  );
  return { ...drawn, slots: slotsOf(model, links, drawn.nodes) };
}
