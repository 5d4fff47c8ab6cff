/** A picture of a workflow, before it is laid out. */
export interface WorkflowDrawing {
  readonly nodes: readonly DrawnNode[];
  readonly clusters: readonly NodeGroup[];
  readonly edges: readonly DrawnEdge[];
}

/** `control` leaves out what is inside the steps. */
export type DrawingLevel = 'control' | 'data';

export interface DrawnNode {
  readonly id: string;
  /** The first is the name, and the rest are details. A dot has none. */
  readonly lines: readonly string[];
  readonly shape: 'box' | 'decision' | 'data' | 'dot';
  /** The job that it calls. */
  readonly step?: string | undefined;
  readonly cluster?: string | undefined;
}

/** A frame round nodes and other clusters. */
export interface NodeGroup {
  readonly id: string;
  readonly label: string;
  readonly cluster?: string | undefined;
}

/** Joins two nodes, never clusters. */
export interface DrawnEdge {
  readonly from: string;
  readonly to: string;
  readonly label?: string | undefined;
  readonly dashed?: boolean;
  /** Gives it a colour, and a place in the legend. */
  readonly kind?: 'pipe' | 'barrier' | 'message' | undefined;
}
