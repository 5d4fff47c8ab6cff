import { abandon } from '../effects/io/abandon.js';
import { mayActOnWorker, type TaskInfo } from '../manifest.js';
import {
  decodeInput,
  encodeOutcomeInParts,
  type Decoded,
  type SpanMemory,
  type LaidOutSpan,
} from '../values/codec/index.js';
import { NONE } from '../values/codec/state.js';
import { refuseNodeObjects } from '../effects/node-objects.js';
import type { Realm } from '../values/realm.js';
import { bytesOf, copyBytes, gather, matches, type SpanPlan } from '../shared/span-plan.js';
import type { Arena } from '../shared/arena.js';
import type { Board } from '../shared/board.js';
import { Payload, type Conditions } from '../shared/slots.js';
import { because } from '../shared/reasons.js';
import { readLabel } from '../values/blocks/graphs.js';
import { blankMemory, blocksOf } from '../values/blocks/references.js';
import { beginFills, endFills } from './fills.js';
import type { Part } from '../values/codec/parts.js';
import { withReads } from '../values/tables/reads.js';
import { BorrowedGraph } from './graph-blocks.js';
import { findLoneViews, type LoneViews } from './lone-views.js';
import { ReadMarks } from './read-marks.js';
import { ScratchInputs } from './scratch.js';
import { CallTables } from './tables.js';
import { isCut } from '../values/stores/cut.js';
import { refuseClaimed, supplyStores } from './stores/call-stores.js';

const LARGEST_CAUTIOUS_COPY = 1 << 20;
const LEAST_SHARED_BYTES = 1 << 16;
const SCRATCH_BYTES = 32 << 20;

/** For arrays that the present call reads, and that are large or lie in several blocks. */
let scratch: ArrayBuffer | undefined;

/** Those of the call that is running. */
let presentSpans: readonly LaidOutSpan[] = NONE;
let presentTables: CallTables | undefined;

/** The task looks at the `buffer` or `byteOffset` of a value that its type does not show to be a typed array. */
export function lookBehind(value: unknown): unknown {
  if (!ArrayBuffer.isView(value)) return value;
  const isPart = ({ buffer, whole }: LaidOutSpan): boolean => !whole && buffer === value.buffer;
  if (presentSpans.some(isPart) || presentTables?.spans.some(isPart))
    abandon('looks at the buffer of a typed array that has another type');
  return value;
}

function isRenamed({ pieces, target }: SpanPlan): boolean {
  return target !== 0 && pieces.length === 0;
}

/** A worker's copy of one call's inputs. Typed arrays stay in shared memory wherever the task cannot tell. */
export class CallMemory {
  readonly input: Decoded;
  readonly readMarks: ReadMarks | undefined;
  readonly hasStores: boolean;
  readonly #arena: Arena;
  readonly #plans: readonly SpanPlan[];
  readonly #task: TaskInfo;
  readonly #graph: BorrowedGraph | undefined;
  readonly #tables: CallTables | undefined;
  readonly #scratch: ScratchInputs | undefined;
  readonly #readOnlySpans: readonly number[] = NONE;
  #borrowed = 0;

  constructor(board: Board, call: number, task: TaskInfo, realm: Realm) {
    const { slots, arena } = board;
    const plans = slots.plans(call);
    this.#arena = arena;
    this.#plans = plans;
    this.#task = task;
    const bytes = slots.read(call, Payload.Input);
    const label = readLabel(bytes);
    const blocks = blocksOf(slots, call);
    this.#graph = label && new BorrowedGraph(label, blocks.shift()!, arena, realm);
    const tables = blocks.length > 0 ? new CallTables(arena, blocks, task, realm) : undefined;
    const blockCount = blocks.length;
    const readOnly = this.#findReadOnly(bytes, realm);
    if (readOnly) this.#readOnlySpans = Array.from(readOnly.values(), ({ span }) => span);
    // Outside effects come before it is known what the call has read.
    if (readOnly && task.marked && !mayActOnWorker(task))
      this.readMarks = ReadMarks.of(
        task,
        task.marked.map((input) => readOnly.get(input)),
      );
    const input = decodeInput(bytes, realm, {
      watch: true,
      apart: this.#graph,
      nextTable: tables?.next,
      memoryFor: (index, length, whole) => this.#place(index, length, whole),
    });
    // The tables have taken their blocks, and those that are left are for the stores.
    presentTables = this.#tables = blocks.length < blockCount ? tables : undefined;
    this.hasStores = isCut(task, input.roots);
    if (this.hasStores) supplyStores({ arena, blocks, seen: () => this.#tables?.graph ?? input });
    this.input = task.seesContext || this.hasStores ? { ...input, checkNew: this.#checkNew } : input;
    this.#scratch = task.scratch && new ScratchInputs(task.scratch, input, realm);
    presentSpans = input.spans;
    this.#tables?.begin(input);
    // The call may yet be abandoned for an element that it leaves, which would repeat its outside effects.
    if (this.isRenamed && slots.readData<Conditions>(call, Payload.Conditions)?.isInTurn)
      abandon(because('needsOldContents'));
    beginFills(this.isRenamed ? this.#renamedViews() : NONE);
  }

  readonly #checkNew = (objects: readonly object[]): void => {
    if (this.#task.seesContext) refuseNodeObjects(objects);
    if (this.hasStores) refuseClaimed(objects);
  };

  /** The compiler follows only the uses of the `@out` name, so that must be the one way to a renamed span. */
  #renamedViews(): ArrayBufferView[] {
    const lone = findLoneViews(this.input);
    return this.input.spans.flatMap((_, span) => {
      if (!isRenamed(this.#plans[span])) return [];
      const write = this.#task.writes.find(({ renamed, input }) => renamed && lone.get(input)?.span === span);
      return write
        ? (this.input.roots[write.input] as ArrayBufferView)
        : abandon(because('needsOldContents'));
    });
  }

  /** The same goes for a typed array that the task only reads. Where it may lie depends on that, so this is a dry run. */
  #findReadOnly(bytes: Uint8Array, realm: Realm): LoneViews | undefined {
    const { readOnly } = this.#task;
    const isLarge = ({ pieces }: SpanPlan): boolean =>
      pieces.reduce((sum, { length }) => sum + length, 0) >= LEAST_SHARED_BYTES;
    if (readOnly === undefined || !this.#plans.some(isLarge)) return undefined;
    const options = {
      watch: true,
      apart: this.#graph,
      nextTable: () => ({}),
      memoryFor: blankMemory(this.#arena),
    };
    const lone = findLoneViews(decodeInput(bytes, realm, options));
    return new Map(
      [...lone].filter(([input, { span }]) => readOnly.includes(input) && this.#plans[span].target === 0),
    );
  }

  #place(index: number, length: number, whole: boolean): SpanMemory {
    const plan = this.#plans[index];
    const { pieces, target } = plan;
    const { privateBuffers, wholeBuffers, fullyTagged } = this.#task;
    const arena = this.#arena;
    const isReadOnly = this.#readOnlySpans.includes(index);
    const shared = isReadOnly || (!whole && !privateBuffers && !wholeBuffers);
    // A task that changed its input and put it back would disturb the others that share it.
    const isTrusted = isReadOnly || (shared && fullyTagged);
    if (isTrusted && target === 0 && pieces.length === 1 && pieces[0].at % 8 === 0)
      return { buffer: arena.buffer, byteOffset: pieces[0].at };
    let place: SpanMemory;
    if (shared && target !== 0) place = { buffer: arena.buffer, byteOffset: target };
    else if (shared && (isTrusted ? pieces.length > 1 : length > LARGEST_CAUTIOUS_COPY))
      place = this.#borrow(length);
    else place = { buffer: new ArrayBuffer(length), byteOffset: 0 };
    gather(plan, arena, place.buffer, place.byteOffset);
    return place;
  }

  /** Fresh memory costs a fault for each page, which is more than the copy into it does. */
  #borrow(length: number): SpanMemory {
    const byteOffset = this.#borrowed;
    if (byteOffset + length > SCRATCH_BYTES) return { buffer: new ArrayBuffer(length), byteOffset: 0 };
    this.#borrowed += Math.ceil(length / 8) * 8;
    return { buffer: (scratch ??= new ArrayBuffer(SCRATCH_BYTES)), byteOffset };
  }

  /** Nothing of such a call may show before it retires, since only then is it known what it has read. */
  get isCheckedLate(): boolean {
    return this.#tables !== undefined || this.hasStores;
  }

  /** `roots` are the result and the assigned variables. Throws `CannotTravel`. */
  outcome(roots: readonly unknown[], realm: Realm, tookMs: number): Uint8Array | Part {
    if (this.#tables === undefined)
      return encodeOutcomeInParts(roots, this.#scratch?.without(this.input, roots) ?? this.input, realm);
    const { reads, input } = this.#tables.end(this.input, tookMs);
    return withReads(reads, encodeOutcomeInParts(roots, input, realm));
  }

  get isRenamed(): boolean {
    return this.#plans.some(isRenamed);
  }

  get changesBlock(): boolean {
    return this.#graph?.isUnchanged === false;
  }

  get changesSpans(): boolean {
    return this.input.spans.some(
      (span, index) =>
        this.#plans[index].pieces.length === 0 || !matches(this.#plans[index], this.#arena, span),
    );
  }

  /** Moves private copies to their blocks. A change to shared input is caught at retirement. */
  store(): void {
    if (this.#graph?.giveBack() === false) abandon('changes an object that no tag names as changed');
    endFills();
    presentSpans = NONE;
    const { spans } = this.input;
    for (let index = 0; index < spans.length; index++) {
      const span = spans[index];
      if (span.buffer === this.#arena.buffer) continue;
      const plan = this.#plans[index];
      if (plan.target !== 0) copyBytes(bytesOf(span), this.#arena.buffer, plan.target);
      else if (!this.#readOnlySpans.includes(index) && !matches(plan, this.#arena, span))
        abandon('changes a typed array that no tag names as changed');
    }
  }
}
