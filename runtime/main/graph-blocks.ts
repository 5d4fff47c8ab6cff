import type { Board } from '../shared/board.js';
import { now } from '../shared/clock.js';
import { REORDER_DISTANCE } from '../shared/policy/index.js';
import { CallState, Field, Payload, type Slots } from '../shared/slots.js';
import { Copy } from '../values/blocks/copy.js';
import { follow, MOST_GRAPHS, readLabel } from '../values/blocks/graphs.js';
import { blocksOf } from '../values/blocks/references.js';
import type { Apart, BlockGraph, Graph } from '../values/codec/index.js';
import type { ActualCall, ProgramState } from './program.js';

/** The number of the block to which the program's objects have been found equal. */
const blockNumbers = new WeakMap<BlockGraph, number>();

/** The bytes of an input give only the size of its block, which may have been compared for a neighbour of the call. */
export function hasSameBlock(slots: Slots, call: number, { block }: Graph): boolean {
  return block === undefined || blockNumbers.get(block) === blocksOf(slots, call)[0].number;
}

/** Chains of `await`s may take turns in another order than they did on the scout. */
function nearestOf(task: number, next: number, { slots, program, scout }: Board): number | undefined {
  if (slots.get(next, Field.Task) === task) return next;
  const end = Math.min(scout.issued.get(), next + REORDER_DISTANCE);
  const first = Math.max(program.retired.get(), scout.firstCall.get(), next - REORDER_DISTANCE);
  for (let call = first; call < end; call++) {
    const isOpen = slots.state(call) !== CallState.Waiting && slots.get(call, Field.Locked) === 0;
    if (isOpen && slots.get(call, Field.Task) === task) return call;
  }
  return undefined;
}

/** Compares the program's large inputs, at every call, with the blocks that the workers were given for them. */
export class GraphComparison {
  readonly #program: ProgramState;
  /** By the number of the block. */
  readonly #copies = new Map<number, Copy>();
  /** How many more first comparisons are taken to be made once, and not to be the price of every call. */
  #credits = MOST_GRAPHS;
  #investedMs = 0;

  constructor(program: ProgramState) {
    this.#program = program;
  }

  /** The time, since this was last asked, of comparisons that later calls will not repeat. */
  takeInvestedMs(): number {
    const ms = this.#investedMs;
    this.#investedMs = 0;
    return ms;
  }

  /** Each epoch has blocks of its own. */
  forget(): void {
    if (this.#copies.size > 0) this.#copies.clear();
  }

  /** The program's own objects for the block of the task's call at or near `next`, if it has one and they are like it. Throws `CannotTravel`. */
  graphFor(
    board: Board,
    next: number,
    { id, task }: ActualCall,
    inputs: readonly unknown[],
  ): Apart | undefined {
    const { slots, arena } = board;
    const call = nearestOf(id, next, board);
    const label = call !== undefined && readLabel(slots.read(call, Payload.Input));
    if (!label) return undefined;
    const [block] = blocksOf(slots, call);
    const roots = follow(label.paths, inputs, task, this.#program);
    const known = this.#copies.get(block.number);
    if (known?.graph.hasRoots(roots) && known.isUnchanged(arena, block)) {
      this.#credits = MOST_GRAPHS;
      return { block: known.graph, label: label.bytes };
    }
    const start = now();
    this.#copies.delete(block.number);
    const copy = Copy.match(roots, arena, block, this.#program);
    if (copy === undefined) {
      board.program.restless.set(board.program.restless.get() | (1 << id));
      return undefined;
    }
    if (this.#copies.size >= MOST_GRAPHS) this.#copies.delete(this.#copies.keys().next().value!);
    this.#copies.set(block.number, copy);
    blockNumbers.set(copy.graph, block.number);
    if (this.#credits-- > 0) this.#investedMs += now() - start;
    return { block: copy.graph, label: label.bytes };
  }
}
