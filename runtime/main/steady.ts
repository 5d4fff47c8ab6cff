import type { Manifest } from '../manifest.js';
import { Bulk, type Apart, type Encoded, type Graph } from '../values/codec/index.js';
import { isObject } from '../values/codec/state.js';
import { isLibraryPristine, isOutputPristine, isSystemPristine } from '../values/library.js';
import {
  encodeBulk,
  follow,
  graphLength,
  isShipped,
  MOST_BULKS,
  readLabel,
  type Label,
} from '../values/shipment.js';
import { allMatch, matches, type Span, type SpanPlan } from '../shared/span-plan.js';
import { LARGE_BYTES } from '../values/tame.js';
import { now, Word, WorkerWord, type Board } from '../shared/board.js';
import { Field, Payload, CallState } from '../shared/slots.js';
import { Mirror, type Reflection } from './mirror.js';
import type { Predictions } from './predictions.js';
import type { ProgramState, ActualCall } from './program.js';
import { noFindings, survey, type Findings } from './survey.js';

/** The next calls, among which a large input is looked for. */
const CALLS_AHEAD = 8;
/** A survey may walk this many objects, and more for a larger input. */
const SURVEYED_OBJECTS = 1 << 16;
const BULK_BYTES_PER_OBJECT = 4;
const SPAN_BYTES_PER_OBJECT = 1024;
const COMPARED_BYTES_PER_MS = 1e7;

/** A stretch that the program is in. */
interface Survey extends Findings {
  readonly stretch: number;
  readonly mirrors: Map<object, Mirror>;
  isOpen: boolean;
  /** A large input has been met that it says nothing of. */
  hasGaps: boolean;
  /** The time that it has saved, less what it has cost. */
  gainMs: number;
  /** What it and its first comparisons have cost, less the time that its calls would have taken in place. */
  owedMs: number;
  /** How many more comparisons are taken to be made once, and not to be the price of every call. */
  credits: number;
}

/** A bulk has been found equal to its block, and stays so while this survey is open. */
interface Match {
  readonly keeper: Survey | undefined;
  readonly tookMs: number;
}

/** It changes when a call starts that might write in a large block. It is `NaN` while such a call runs. */
function suspicion(board: Board): number {
  const count = board.get(Word.Suspects);
  for (let worker = 0; count > 0 && worker < board.setup.workers; worker++) {
    const suspect = board.getOf(worker, WorkerWord.Suspect);
    if (suspect > 0 && suspect === board.getOf(worker, WorkerWord.Current)) return NaN;
  }
  return count;
}

/** For each plan, the numbers of its pieces' blocks and then of its target. They are sent if any buffer is large. */
function blocksOf({ slots }: Board, call: number, plans: readonly SpanPlan[]): Float64Array[] | undefined {
  if (!slots.has(call, Payload.Blocks)) return undefined;
  const { buffer, byteOffset } = slots.read(call, Payload.Blocks);
  let next = 0;
  return plans.map(({ pieces, target }) => {
    // The span's length comes first.
    const numbers = new Float64Array(
      buffer,
      byteOffset + 8 * (next + 1),
      pieces.length + (target === 0 ? 0 : 1),
    );
    next += 1 + numbers.length;
    return numbers;
  });
}

function mirrorOf({ mirrors }: Survey, buffer: object): Mirror {
  if (!mirrors.has(buffer)) mirrors.set(buffer, new Mirror());
  return mirrors.get(buffer)!;
}

/** Compares large inputs with what the workers were given, and only once where they cannot have changed since. */
export class SteadyInputs {
  readonly #manifest: Manifest;
  readonly #program: ProgramState;
  /** From the outermost. */
  readonly #surveys: Survey[] = [];
  /** For each stretch whose survey did not pay: how many entries were last passed over, and how many are left. */
  readonly #pauses = new Map<number, { length: number; left: number }>();
  /** For each stretch, what it still owed when the program last left it. */
  readonly #debts = new Map<number, number>();
  readonly #bulks = new Map<number, Match & { readonly bulk: Bulk }>();
  /** As `suspicion` gave it before the mirrors were made. */
  #suspicion = NaN;
  /** What the largest input so far adds to the size of a survey. It is 0 until there is a large one. */
  #extraObjects = 0;
  #investedMs = 0;

  constructor(manifest: Manifest, program: ProgramState) {
    this.#manifest = manifest;
    this.#program = program;
  }

  /** The time, since this was last asked, of comparisons that later calls will not repeat, less any debt now due. */
  takeInvestedMs(): number {
    const ms = this.#investedMs;
    this.#investedMs = 0;
    return ms;
  }

  /** Workers have spared the main program calls that took this long. */
  noticeWork(ms: number): void {
    for (const open of this.#surveys) open.owedMs -= ms;
  }

  /** The program has sent the scout these. */
  noticeHandOver(sent: Encoded): void {
    const bytes = graphLength(sent);
    if (bytes >= LARGE_BYTES) this.#notice(bytes / BULK_BYTES_PER_OBJECT);
    for (const { length } of sent.spans)
      if (length >= LARGE_BYTES) this.#notice(length / SPAN_BYTES_PER_OBJECT);
  }

  /** Whether a stretch should be surveyed as the program enters it. */
  wants(stretch: number, board: Board, epoch: Predictions): boolean {
    if (this.#surveys.at(-1)?.hasGaps === false) return false;
    const pause = this.#pauses.get(stretch);
    if (pause && pause.left-- > 0) return false;
    // Otherwise the survey is best made while the scout prepares the first call.
    const next = this.#extraObjects > 0 || epoch.findsScoutStriding() ? undefined : epoch.peek();
    if (next !== undefined) this.#noticeCalls(board, next);
    return this.#extraObjects > 0;
  }

  enter(stretch: number, locals: readonly unknown[]): void {
    const start = now();
    const program = this.#program;
    const { variables, targets, prints } = this.#manifest.stretches![stretch];
    const inputs = [...locals, ...variables.map((id) => program.read(id))];
    const isSeen =
      isLibraryPristine() && isSystemPristine() && !program.isPatched && (!prints || isOutputPristine());
    const most = SURVEYED_OBJECTS + this.#extraObjects;
    const findings = isSeen ? survey(inputs, targets, program, most) : noFindings();
    const tookMs = now() - start;
    // Each entry pays anew, so if the last was too short to earn that back, it is a cost of the calls after all.
    this.#investedMs -= this.#debts.get(stretch) ?? 0;
    this.#debts.delete(stretch);
    this.#surveys.push({
      stretch,
      ...findings,
      mirrors: new Map(),
      isOpen: true,
      hasGaps: false,
      gainMs: -tookMs,
      owedMs: tookMs,
      credits: MOST_BULKS,
    });
  }

  /** Gives the time that its survey has lost, if it had one. */
  leave(stretch: number): number {
    const open = this.#surveys.at(-1);
    if (open?.stretch !== stretch) return 0;
    this.#surveys.pop();
    open.isOpen = false;
    open.reached.clear();
    const length = open.gainMs > 0 ? 0 : 2 * (this.#pauses.get(stretch)?.length ?? 0) + 1;
    this.#pauses.set(stretch, { length, left: length });
    const lostMs = Math.max(0, -open.gainMs);
    this.#debts.set(stretch, Math.max(0, open.owedMs - lostMs));
    return lostMs;
  }

  /** The numbers of blocks mean nothing to another epoch, and without one a task's body may run unannounced. */
  forget(): void {
    if (this.#bulks.size > 0) this.#bulks.clear();
    this.runsInPlace();
    for (const { mirrors } of this.#surveys) mirrors.clear();
  }

  /** A task's body is about to run here. Nothing says when it is over. */
  runsInPlace(): void {
    for (const { changed, guarded, mirrors } of this.#surveys) {
      for (const buffer of changed) if (guarded.delete(buffer)) mirrors.delete(buffer);
    }
  }

  /** The program's own objects for the bulk of `call`, if it has one and they are like it. Throws `CannotTravel`. */
  bulkFor(
    board: Board,
    call: number,
    { id, task }: ActualCall,
    inputs: readonly unknown[],
  ): Apart | undefined {
    const { slots } = board;
    const label = slots.get(call, Field.Task) === id && readLabel(slots.read(call, Payload.Input));
    if (!label) return undefined;
    const roots = follow(label.paths, inputs, task, this.#program);
    const known = this.#bulks.get(label.number);
    const isSame = known?.bulk.hasRoots(roots) && (known.bulk.objects.length === 0 || this.#spares(known));
    const bulk = isSame ? known!.bulk : this.#compareBulk(board, label, roots);
    if (bulk === undefined) board.set(Word.Restless, board.get(Word.Restless) | (1 << id));
    return bulk && { bulk, label: label.bytes };
  }

  /** Whether the call's typed arrays hold what its worker was given. Their contents are not in the input's bytes. */
  spansMatch(board: Board, call: number, { spans }: Graph): boolean {
    if (spans.length === 0) return true;
    const { slots, arena } = board;
    const plans = slots.plans(call);
    if (this.#surveys.length === 0) return allMatch(plans, arena, spans);
    const present = suspicion(board);
    if (present !== this.#suspicion) for (const { mirrors } of this.#surveys) mirrors.clear();
    this.#suspicion = present;
    const blocks = blocksOf(board, call, plans);
    return plans.every((plan, index) =>
      blocks && spans[index].length >= LARGE_BYTES
        ? this.#largeSpanMatches(board, plan, spans[index], blocks[index])
        : matches(plan, arena, spans[index]),
    );
  }

  /** The call's new blocks have been copied to the program's buffers. */
  committed(board: Board, call: number, { spans }: Graph): void {
    if (spans.length === 0 || this.#surveys.length === 0) return;
    const plans = board.slots.plans(call);
    const blocks = blocksOf(board, call, plans);
    for (const [index, { target }] of plans.entries()) {
      const { buffer, start, length } = spans[index];
      for (const open of target === 0 ? [] : this.#surveys) {
        // A tag may say that it is written although the task leaves it alone.
        if (open.changed.size < open.changed.add(buffer).size) this.#bulks.clear();
        if (blocks === undefined) open.mirrors.delete(buffer);
        else if (open.guarded.has(buffer))
          mirrorOf(open, buffer).learn({
            start,
            end: start + length,
            block: blocks[index].at(-1)!,
            at: target,
          });
      }
    }
  }

  #largeSpanMatches({ arena }: Board, { pieces }: SpanPlan, span: Span, blocks: Float64Array): boolean {
    const { buffer } = span;
    const keeper = this.#surveys.find(({ guarded }) => guarded.has(buffer));
    if (keeper === undefined) {
      this.#noticeGap();
      return matches({ pieces, target: 0 }, arena, span);
    }
    const mirror = mirrorOf(keeper, buffer);
    let end = span.start;
    return pieces.every((piece, index) => {
      const { at, length } = piece;
      const part: Reflection = { start: end, end: (end += length), block: blocks[index], at };
      if (mirror.shows(part)) {
        keeper.gainMs += length / COMPARED_BYTES_PER_MS;
        return true;
      }
      const began = now();
      if (!matches({ pieces: [piece], target: 0 }, arena, { buffer, start: part.start, length }))
        return false;
      mirror.learn(part);
      this.#invest(keeper, now() - began);
      return true;
    });
  }

  #compareBulk({ arena }: Board, label: Label, roots: readonly unknown[]): Bulk | undefined {
    const start = now();
    const earlier = this.#bulks.get(label.number)?.bulk;
    this.#bulks.delete(label.number);
    const encoded = encodeBulk(roots, this.#program);
    if (!isShipped(encoded, arena, label)) return undefined;
    this.#notice(label.length / BULK_BYTES_PER_OBJECT);
    const bulk = earlier?.hasRoots(roots) && earlier.hasObjects(encoded) ? earlier : new Bulk(roots, encoded);
    if (this.#bulks.size >= MOST_BULKS) this.#bulks.delete(this.#bulks.keys().next().value!);
    this.#bulks.set(label.number, { ...this.#match(bulk, start), bulk });
    return bulk;
  }

  /** What lies below an object that was reached was reached too, unless something on the way may have changed. */
  #match(bulk: Bulk, start: number): Match {
    const keeper = this.#surveys.find(
      ({ reached, changed }) =>
        bulk.roots.every((root) => !isObject(root) || reached.has(root)) &&
        ![...changed].some((object) => bulk.holds(object)),
    );
    const tookMs = now() - start;
    if (keeper) this.#invest(keeper, tookMs);
    else this.#noticeGap();
    return { keeper, tookMs };
  }

  #invest(keeper: Survey, ms: number): void {
    if (keeper.credits-- <= 0) return;
    keeper.gainMs -= ms;
    keeper.owedMs += ms;
    this.#investedMs += ms;
  }

  #noticeGap(): void {
    for (const open of this.#surveys) open.hasGaps = true;
  }

  #spares({ keeper, tookMs }: Match): boolean {
    if (!keeper?.isOpen) return false;
    keeper.gainMs += tookMs;
    return true;
  }

  #noticeCalls(board: Board, next: number): void {
    const { slots } = board;
    const end = Math.min(next + CALLS_AHEAD, board.get(Word.Issued));
    for (let call = next; call < end && slots.state(call) !== CallState.Waiting; call++) {
      const label = readLabel(slots.read(call, Payload.Input));
      if (label) this.#notice(label.length / BULK_BYTES_PER_OBJECT);
      if (!slots.has(call, Payload.Blocks)) continue;
      for (const { pieces } of slots.plans(call)) {
        const length = pieces.reduce((sum, piece) => sum + piece.length, 0);
        if (length >= LARGE_BYTES) this.#notice(length / SPAN_BYTES_PER_OBJECT);
      }
    }
  }

  #notice(objects: number): void {
    this.#extraObjects = Math.max(this.#extraObjects, objects);
  }
}
