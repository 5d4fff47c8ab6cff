// A workflow's structure fixes its layout: sequences run down, and parallel branches stand side by side.
import type { GelDocument, GelStep } from '../../model/gel/document.js';
import { callOf } from '../../model/gel/names.js';
import { noteAt } from '../../model/gel/notes.js';
import type { GelPlace } from '../../model/gel/steps.js';
import {
  type CanvasPoint,
  CARD,
  CONTAINER_HEAD,
  type Diagram,
  type DiagramEdge,
  type DiagramNode,
  type DiagramSlot,
  PILL,
} from '../canvas/diagram.js';
import { lookOf } from './looks.js';

/** The length of the line between two steps. */
const LINK = 36;
const BRANCH_GAP = 44;
const PADDING = 34;
const HOLE_HEIGHT = 40;
const LABEL_ROOM = 20;
const BEND = 10;

/** A part that has been measured. `place` takes the middle of its top. */
interface Figure {
  readonly width: number;
  readonly height: number;
  readonly place: (x: number, y: number) => void;
}

export const slotOf = ({ side, id }: GelPlace): string => `${side} ${id}`;

export function placeOfSlot(slot: string): GelPlace {
  const [side, id] = slot.split(' ');
  return { side: side as GelPlace['side'], id };
}

const sum = (numbers: readonly number[]): number => numbers.reduce((a, b) => a + b, 0);

function inTurn(step: GelStep): GelStep[] {
  return step.statement.kind === 'sequence' ? step.children.flatMap(inTurn) : [step];
}

class Painter {
  readonly nodes: DiagramNode[] = [];
  readonly edges: DiagramEdge[] = [];
  readonly slots: DiagramSlot[] = [];

  constructor(private readonly document: GelDocument) {}

  /** Steps in turn, with a line and a slot before, between and after them. `endsAtNode` gives the last line an arrow. */
  lane(body: GelStep, parent: string | undefined, endsAtNode = false): Figure {
    const steps = inTurn(body);
    const figures = steps.map((step) => this.#figure(step, parent));
    return {
      width: Math.max(...figures.map(({ width }) => width)),
      height: sum(figures.map(({ height }) => height + LINK)) + LINK,
      place: (x, y) => {
        for (let i = 0; i <= steps.length; i++) {
          const [above, below] = [steps[i - 1], steps[i]] as (GelStep | undefined)[];
          this.#line(`M${x} ${y}v${LINK}`, below ? below.role !== 'group' : endsAtNode);
          if (above?.role !== 'hole' && below?.role !== 'hole')
            this.#slot(above ? 'after' : 'before', (above ?? below)!, { x, y: y + LINK / 2 - 2 }, parent);
          figures[i]?.place(x, y + LINK);
          y += LINK + (figures[i]?.height ?? 0);
        }
      },
    };
  }

  #line(path: string, hasArrow = false, more: Partial<DiagramEdge> = {}): void {
    this.edges.push({ id: `e${this.edges.length}`, path, hasArrow, ...more });
  }

  #nameOf(step: GelStep): string {
    if (step.role === 'hole') return 'an empty place';
    if (step.role !== 'group') return lookOf(this.document, step.statement).title;
    return step.children.map((child) => this.#nameOf(inTurn(child)[0])).join(' and ');
  }

  #slot(
    side: 'before' | 'after' | 'beside',
    step: GelStep,
    at: CanvasPoint,
    parent: string | undefined,
  ): void {
    const label = `Add ${side === 'beside' ? 'in parallel with' : side} ${this.#nameOf(step)}`;
    this.slots.push({
      id: slotOf({ side, id: step.id }),
      label,
      ...at,
      owner: step.role === 'group' ? parent : step.id,
    });
  }

  #vacancy(place: GelPlace, label: string, caption: string, owner: string | undefined): Figure {
    return {
      width: CARD.width,
      height: HOLE_HEIGHT,
      place: (x, y) =>
        void this.slots.push({ id: slotOf(place), label, caption, x, y: y + HOLE_HEIGHT / 2, owner }),
    };
  }

  /** Lanes side by side, between a fork and a join. */
  #branches(lanes: readonly Figure[], labels?: readonly string[]): Figure {
    const width = sum(lanes.map((lane) => lane.width + BRANCH_GAP)) - BRANCH_GAP;
    const top = BEND + (labels ? LABEL_ROOM : 0);
    const height = top + Math.max(...lanes.map((lane) => lane.height)) + BEND;
    return {
      width,
      height,
      place: (middle, y) => {
        let left = middle - width / 2;
        for (const [i, lane] of lanes.entries()) {
          const x = left + lane.width / 2;
          const bend = Math.sign(x - middle) * Math.min(BEND, Math.abs(x - middle));
          const label = labels && { label: labels[i], labelAt: { x, y: y + top - 10 } };
          this.#line(`M${middle} ${y}H${x - bend}Q${x} ${y} ${x} ${y + BEND}V${y + top}`, false, label);
          lane.place(x, y + top);
          this.#line(
            `M${x} ${y + top + lane.height}V${y + height - BEND}Q${x} ${y + height} ${x - bend} ${y + height}H${middle}`,
          );
          left += lane.width + BRANCH_GAP;
        }
      },
    };
  }

  /** What a container holds. */
  #contents(step: GelStep): Figure {
    const lanes = step.children.map((body) => this.lane(body, step.id));
    if (step.statement.kind !== 'if') return lanes[0];
    const label = `Add the other case of ${this.#nameOf(step)}`;
    const other = this.#vacancy({ side: 'else', id: step.id }, label, 'Add a step, or leave empty', step.id);
    const fork = this.#branches([lanes[0], lanes[1] ?? this.#padded(other, LINK)], ['yes', 'no']);
    return this.#padded(fork, LINK / 2);
  }

  #padded({ width, height, place }: Figure, length: number): Figure {
    return {
      width,
      height: height + 2 * length,
      place: (x, y) => {
        this.#line(`M${x} ${y}v${length}m0 ${height}v${length}`);
        place(x, y + length);
      },
    };
  }

  #figure(step: GelStep, parent: string | undefined): Figure {
    const { id, role, statement } = step;
    if (role === 'hole') {
      const label = parent
        ? `Add a step to ${this.#nameOf(this.document.step(parent))}`
        : 'Add the first step';
      return this.#vacancy({ side: 'instead', id }, label, parent ? 'Add a step' : label, parent);
    }
    if (role === 'group') {
      const fork = this.#branches(step.children.map((branch) => this.lane(branch, parent)));
      const last = step.children.at(-1)!;
      const place = (x: number, y: number): void => {
        fork.place(x, y);
        // A branch of one step has such a slot of its own.
        if (last.role === 'group')
          this.#slot('beside', step, { x: x + fork.width / 2 + 16, y: y + BEND }, parent);
      };
      return { ...fork, place };
    }
    const contents = role === 'container' ? this.#contents(step) : undefined;
    const [width, height] = contents
      ? [contents.width + 2 * PADDING, CONTAINER_HEAD + contents.height]
      : [CARD.width, CARD.height];
    const name = callOf(step)?.name;
    const definition = [...this.document.script.jobs, ...(this.document.script.imports ?? [])].find(
      (each) => each.name === name,
    );
    return {
      width,
      height,
      place: (x, y) => {
        this.nodes.push({
          id,
          parent,
          shape: contents ? 'container' : 'card',
          ...lookOf(this.document, statement),
          note: noteAt(this.document, step.outer),
          x: x - width / 2,
          y,
          width,
          height,
          span: step.inner,
          definition: definition && this.document.definitionAt(definition.span),
          step: definition?.name,
          isMovable: true,
          besideSlot: slotOf({ side: 'beside', id }),
        });
        this.#slot(
          'beside',
          step,
          { x: x + width / 2 + 16, y: y + (contents ? CONTAINER_HEAD : height) / 2 },
          parent,
        );
        contents?.place(x, y + CONTAINER_HEAD);
      },
    };
  }
}

export function drawWorkflow(document: GelDocument): Diagram {
  const painter = new Painter(document);
  const all = painter.lane(document.root, undefined, true);
  all.place(0, PILL.height);
  const pill = (title: string, y: number): DiagramNode => ({
    id: title,
    shape: 'pill',
    title,
    x: -PILL.width / 2,
    y,
    ...PILL,
  });
  const { nodes, edges, slots } = painter;
  return { nodes: [pill('Input', 0), ...nodes, pill('Output', PILL.height + all.height)], edges, slots };
}
