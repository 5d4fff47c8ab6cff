// What the canvas shows. All positions are absolute, and the flow runs from the top down.
import type { LucideIcon } from 'lucide-react';
import type { TextSpan } from '../../../../compiler/frontends/types.js';

export interface CanvasPoint {
  readonly x: number;
  readonly y: number;
}

export interface CanvasBox extends CanvasPoint {
  readonly width: number;
  readonly height: number;
}

export const CARD = { width: 240, height: 54 };
export const PILL = { width: 84, height: 26 };
/** The height of a container's title. */
export const CONTAINER_HEAD = 46;

export interface UnplacedNode {
  readonly id: string;
  /** A card is the default. A pill marks a start or an end, and cannot be selected. */
  readonly shape?: 'card' | 'container' | 'pill';
  readonly title: string;
  readonly detail?: string | undefined;
  /** The user's own words about it. A card shows them in place of its detail. */
  readonly note?: string | undefined;
  readonly icon?: LucideIcon;
  /** A colour's class from the monitor's kit, such as `c0`. */
  readonly colour?: string;
  /** Its text. A mistake or the cursor belongs to the node with the smallest span around it. */
  readonly span?: TextSpan | undefined;
  /** More text whose mistakes it shows, such as the definition of a job. */
  readonly definition?: TextSpan | undefined;
  /** The name of the job or block whose runs it stands for. */
  readonly step?: string | undefined;
  /** The container that it lies in, which comes before it in the list. */
  readonly parent?: string | undefined;
  /** A double click or Enter shows this scope. */
  readonly opens?: readonly string[] | undefined;
  /** It has ports, from which connections are dragged. */
  readonly isConnectable?: boolean;
  /** It can be dragged to a slot. */
  readonly isMovable?: boolean;
  /** The slot that adds a step in parallel with it. */
  readonly besideSlot?: string | undefined;
}

export type DiagramNode = UnplacedNode & CanvasBox;

export interface UnplacedEdge {
  readonly id: string;
  readonly from: string;
  readonly to: string;
  /** For screen readers, such as "Pipe from a to b". */
  readonly title?: string;
  readonly label?: string | undefined;
  /** A barrier has a bar across it. */
  readonly style?: 'plain' | 'barrier' | 'dashed' | 'dotted';
  /** It can be selected, inspected and deleted. */
  readonly isSelectable?: boolean;
  readonly span?: TextSpan | undefined;
}

export interface DiagramEdge extends Omit<UnplacedEdge, 'from' | 'to'> {
  /** As SVG has it. */
  readonly path: string;
  readonly labelAt?: CanvasPoint;
  readonly hasArrow: boolean;
}

/** A place where something can be added, by a click or a drop. Its point is its centre. */
export interface DiagramSlot extends CanvasPoint {
  readonly id: string;
  /** Such as "Add after search". */
  readonly label: string;
  /** With a caption it is a box that is always shown, for a place that is empty. */
  readonly caption?: string;
  /** The only groups of the palette that its menu offers. */
  readonly groups?: readonly string[];
  /** The node that it belongs to. Nothing can be moved to a slot inside itself. */
  readonly owner?: string | undefined;
}

export interface Diagram {
  readonly nodes: readonly DiagramNode[];
  readonly edges: readonly DiagramEdge[];
  readonly slots: readonly DiagramSlot[];
}
