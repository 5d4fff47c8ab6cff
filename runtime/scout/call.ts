import type { FileRecord } from '../effects/files/view.js';
import type { Hints, TaskInfo } from '../manifest.js';
import type { Graph, State } from '../values/codec/index.js';
import type { Span } from '../shared/span-plan.js';
import type { Access, Binding } from '../values/blocks/versions.js';
import type { Block } from '../values/blocks/block.js';
import type { ChosenGraph } from './graph-blocks.js';
import type { Vertex } from './scheduler.js';
import type { SpanMap } from './span-lookup.js';
import { Producer } from './future.js';

/** A call's inputs as they were at the call, for as long as some of them are still being made. */
export interface PendingInputs {
  readonly states: Map<object, State>;
  /** What to look at again when each blocker has finished. */
  readonly missing: Map<Vertex, object[]>;
  /** The inputs of which `states` has only the properties that the task touches. */
  readonly partlyKept: Set<unknown>;
  /** The versions that have been kept of its typed arrays. */
  readonly bound: SpanMap<Binding<IssuedCall>>;
  /** What has been sent apart needs no states. */
  apart?: ChosenGraph | undefined;
}

export interface WrittenView {
  readonly view: object;
  readonly span: Span;
  readonly access: Access;
}

/** The scout's record of one issued call. */
export class IssuedCall extends Producer {
  readonly number: number;
  readonly task: TaskInfo;
  /** Dropped once they are encoded. */
  inputs: unknown[] | undefined;
  /** For a call that may be split: its inputs before its stores were cut out. */
  uncut: readonly unknown[] | undefined;
  snapshot: PendingInputs | undefined;
  /** Until the values that they need are known. */
  hints: (() => Hints) | undefined;
  resources: Hints['resources'];
  /** What it waits for while its resources are taken. */
  gate: Vertex | undefined;
  graph: Graph | undefined;
  files: FileRecord | undefined;
  bindings: Binding<IssuedCall>[] | undefined;
  /** What it is to expect in the stores that it reads. */
  contents: readonly Block[] | undefined;
  /** The other blocks that it holds. */
  blocks: Block[] | undefined;
  /** The objects and typed arrays that it is expected to change. */
  writtenObjects: object[] | undefined;
  writtenViews: WrittenView[] | undefined;
  /** The result, then the variables that it assigns. Large ones are decoded on demand. */
  values: unknown[] | (() => unknown[]) | undefined;
  /** It is in a queue or on a worker, which may still touch its slot and its blocks. */
  dispatched = false;
  /** It has been sent round again for the sake of its outside effects. */
  isInTurn = false;
  hadToWait = false;
  /** It, or one of its members, may use files. */
  seesContext: boolean;
  declaresInput = false;
  declaresOutput = false;
  squashedAt: number | undefined;
  /** How many of the program's calls it stands for, and how many came before them. */
  size = 1;
  serial = 0;
  /** Itself, unless it is small and gives primitives. Then it is the latest other call that holds it up and is not so. */
  hindrance: Vertex | undefined = this;

  constructor(order: number, number: number, task: TaskInfo, inputs: unknown[] | undefined) {
    super(order);
    this.number = number;
    this.task = task;
    this.inputs = inputs;
    this.seesContext = task.seesContext;
  }

  valueAt(index: number): unknown {
    if (typeof this.values === 'function') this.values = this.values();
    return this.values![index];
  }
}

/** A pure expression of the main program, such as `r.x + 1`, that waits for its operands in its place. */
export class Derivation extends Producer {
  compute: (() => unknown[]) | undefined;
  values: unknown[] | undefined;

  constructor(order: number, compute: () => unknown[]) {
    super(order);
    this.compute = compute;
  }

  valueAt(index: number): unknown {
    return this.values![index];
  }
}
