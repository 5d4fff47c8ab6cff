// Draws the inside of a solver block. Values and files flow from the left, through the skeletons, to the programs.
import { namesUsedBy } from '../../model/gricol/expressions.js';
import type { BlockEntry, StudyModel } from '../../model/gricol/study.js';
import { getIn, isMapping } from '../../model/yaml/data.js';
import {
  type CanvasBox,
  type CanvasPoint,
  CARD,
  CONTAINER_HEAD,
  type Diagram,
  type DiagramEdge,
  type DiagramNode,
  type DiagramSlot,
} from '../canvas/diagram.js';
import { moduleId, modulesAt, type Stage } from './ids.js';
import { describeModule, describeRuns, MODULE_LOOKS } from './looks.js';
import { previews } from './state.js';

const PADDING = 14;
const WIDTH = CARD.width + 2 * PADDING;
const COLUMN = WIDTH + 52;
const SLOT_HEIGHT = 40;
/** Room for a wire to pass the skeletons. */
const LANE = 64;

const STAGE_LOOKS = {
  Parameterisation: {
    ...MODULE_LOOKS.parameters,
    detail: 'What varies from run to run',
    caption: 'Add a parameter',
  },
  Selection: {
    ...MODULE_LOOKS.select,
    detail: 'What earlier runs have made',
    caption: 'Take from earlier runs',
  },
  Replacement: {
    ...MODULE_LOOKS.replace,
    detail: 'Input files with values filled in',
    caption: 'Add a skeleton',
  },
  Computation: { ...MODULE_LOOKS.compute, detail: 'What each run does', caption: 'Add a program' },
};

function wire(
  id: string,
  label: string | undefined,
  isUsed: boolean,
  path: string,
  labelAt?: CanvasPoint,
): DiagramEdge[] {
  return isUsed ? [{ id, label, labelAt, path, hasArrow: true }] : [];
}

/** From the right side of one box to the left side of another. */
function across(from: CanvasBox, fromY: number, to: CanvasBox, toY: number): string {
  const [start, middle] = [from.x + from.width, (from.x + from.width + to.x) / 2];
  return `M${start} ${fromY}C${middle} ${fromY} ${middle} ${toY} ${to.x} ${toY}`;
}

export function drawDataFlow(model: StudyModel, block: BlockEntry): Diagram {
  const nodes: DiagramNode[] = [];
  const slots: DiagramSlot[] = [];
  const edges: DiagramEdge[] = [];
  const runs = describeRuns(previews.get().get(block.name)?.runs, block);

  function place(stage: Stage, x: number, y: number): CanvasBox & { isUsed: boolean } {
    const { caption, ...look } = STAGE_LOOKS[stage];
    const modules = modulesAt(block, stage);
    const isChain = stage === 'Computation';
    const gap = isChain ? 26 : 10;
    const topOf = (i: number): number => y + CONTAINER_HEAD + PADDING + i * (CARD.height + gap);
    const slotTop = topOf(modules.length) - (modules.length > 0 ? gap - 10 : 0);
    const box = { x, y, width: WIDTH, height: slotTop + SLOT_HEIGHT + PADDING - y };
    const own = isChain ? { step: block.name, span: model.spanOf(block.path) } : {};
    const detail = (stage === 'Parameterisation' && runs) || look.detail;
    nodes.push({ id: stage, shape: 'container', title: stage, ...look, detail, ...own, ...box });
    for (const [i, module] of modules.entries()) {
      const id = moduleId(module);
      const at = { x: x + PADDING, y: topOf(i), ...CARD };
      nodes.push({ id, parent: stage, span: model.spanOf(module.path), ...describeModule(module), ...at });
      edges.push(
        ...wire(`before ${id}`, undefined, isChain && i > 0, `M${x + WIDTH / 2} ${at.y - gap}v${gap}`),
      );
    }
    const groups = isChain ? [stage, 'Components', 'Programs'] : [stage];
    slots.push({
      id: stage,
      label: caption,
      caption,
      groups,
      x: x + WIDTH / 2,
      y: slotTop + SLOT_HEIGHT / 2,
    });
    return { ...box, isUsed: modules.length > 0 };
  }

  const sweep = place('Parameterisation', 0, 0);
  const taken = place('Selection', 0, sweep.height + 26);
  const filled = place('Replacement', COLUMN, LANE);
  const run = place('Computation', 2 * COLUMN, 0);
  const head = CONTAINER_HEAD / 2;
  const feedsSkeleton =
    modulesAt(block, 'Selection').some(
      ({ kind, value }) => kind === 'receive' || getIn(value, ['value']) !== undefined,
    ) || modulesAt(block, 'Replacement').some(({ value }) => isMapping(value));
  const givesValues =
    [...namesUsedBy({ compute: block.body.compute })].some((name) => name !== 'study') || !filled.isUsed;
  const below = Math.max(taken.y + head, filled.y + filled.height + 22, run.height + 40);
  const [exit, turn] = [Math.min(below, taken.y + taken.height - head), run.x + WIDTH / 2];
  const under = `${across(taken, exit, filled, below)}H${turn - 20}q20 0 20 -20V${run.height}`;
  const middle = filled.x + WIDTH / 2;
  edges.push(
    ...wire('values', 'values', sweep.isUsed && givesValues, across(sweep, head, run, head), {
      x: middle,
      y: head,
    }),
    ...wire(
      'fills',
      undefined,
      sweep.isUsed && filled.isUsed,
      across(sweep, LANE + head, filled, LANE + head),
    ),
    ...wire(
      'selected',
      undefined,
      filled.isUsed && feedsSkeleton,
      across(taken, taken.y + head / 2, filled, filled.y + filled.height - head),
    ),
    ...wire('filled', undefined, filled.isUsed, across(filled, LANE + head, run, LANE + head)),
    ...wire('files', 'files', taken.isUsed, under, { x: middle, y: below }),
  );
  return { nodes, edges, slots };
}
