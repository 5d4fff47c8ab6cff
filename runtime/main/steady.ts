import { canReplayOutput } from '../io/output.js';
import { Action, formatSettings } from '../io/transcript.js';
import type { Manifest } from '../manifest.js';
import { Bulk, encodeInput, type Apart, type Graph } from '../memory/codec/index.js';
import { follow, isShipped, MOST_BULKS, readLabel, type Label } from '../memory/shipment.js';
import { decodePlans, matches, type Span, type SpanPlan } from '../memory/span-plan.js';
import { isLibraryPristine, LARGE_BYTES } from '../memory/tame.js';
import { now, Word, WorkerWord, type Board } from '../threads/board.js';
import { Field, Payload, State } from '../threads/slots.js';
import type { ProgramState, Site } from './site.js';
import { findSteady } from './survey.js';

/** The next calls, among which a large input is looked for. */
const CALLS_AHEAD = 8;
/** A survey may walk this many objects, and more for a larger input. */
const SURVEYED_OBJECTS = 1 << 16;
const BULK_BYTES_PER_OBJECT = 4;
const SPAN_BYTES_PER_OBJECT = 1024;
const MOST_SPANS_KEPT = 4096;

/** A stretch that the program is in. */
interface Survey {
  readonly stretch: number;
  readonly steady: Set<object>;
  isOpen: boolean;
  /** A large input has been met that it says nothing of. */
  hasGaps: boolean;
  /** The time that it has saved, less what it has cost. */
  gainMs: number;
  /** How many more comparisons are taken to be made once, and not to be the price of every call. */
  credits: number;
}

/** Something has been found equal to a block, and stays so while the survey is open. */
interface Match {
  readonly survey: Survey | undefined;
  readonly tookMs: number;
}

function printsPlainly(): boolean {
  const actions = [Action.consoleOut, Action.consoleError];
  return canReplayOutput({
    actions,
    data: [],
    methods: ['log', 'error', 'warn', 'info'],
    settings: formatSettings(),
  });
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

/** Compares large inputs with what the workers were given, and only once where they cannot have changed since. */
export class SteadyInputs {
  readonly #manifest: Manifest;
  readonly #program: ProgramState;
  /** From the outermost. */
  readonly #surveys: Survey[] = [];
  /** For each stretch whose survey did not pay: how many entries were last passed over, and how many are left. */
  readonly #pauses = new Map<number, { length: number; left: number }>();
  readonly #bulks = new Map<number, Match & { readonly bulk: Bulk }>();
  readonly #spans = new Map<string, Match & { readonly buffer: object; readonly suspicion: number }>();
  /** What the largest input so far adds to the size of a survey. It is 0 until there is a large one. */
  #extraObjects = 0;
  #investedMs = 0;

  constructor(manifest: Manifest, program: ProgramState) {
    this.#manifest = manifest;
    this.#program = program;
  }

  /** The time, since this was last asked, of comparisons that later calls will not repeat. */
  takeInvestedMs(): number {
    const ms = this.#investedMs;
    this.#investedMs = 0;
    return ms;
  }

  /** Whether a stretch should be surveyed as the program enters it. `next` is the next call. */
  wants(stretch: number, board: Board, next: number): boolean {
    if (this.#surveys.at(-1)?.hasGaps === false) return false;
    const pause = this.#pauses.get(stretch);
    if (pause && pause.left-- > 0) return false;
    const { slots } = board;
    const end = this.#extraObjects > 0 ? next + 1 : Math.min(next + CALLS_AHEAD, board.get(Word.Issued));
    for (let call = next; call < end && slots.state(call) !== State.Waiting; call++) {
      const label = readLabel(slots.read(call, Payload.Input));
      if (label) this.#notice(label.length / BULK_BYTES_PER_OBJECT);
      if (!slots.has(call, Payload.Blocks)) continue;
      for (const { pieces, target } of decodePlans(slots.read(call, Payload.Spans))) {
        const length = pieces.reduce((sum, piece) => sum + piece.length, 0);
        if (target === 0 && length >= LARGE_BYTES) this.#notice(length / SPAN_BYTES_PER_OBJECT);
      }
    }
    return this.#extraObjects > 0;
  }

  enter(stretch: number, locals: readonly unknown[]): void {
    const start = now();
    const program = this.#program;
    const { variables, targets, prints } = this.#manifest.stretches![stretch];
    const inputs = [...locals, ...variables.map((id) => program.read(id))];
    const isSeen = isLibraryPristine() && !program.isPatched && (!prints || printsPlainly());
    const most = SURVEYED_OBJECTS + this.#extraObjects;
    const steady = isSeen ? findSteady(inputs, targets, program, most) : new Set<object>();
    this.#surveys.push({
      stretch,
      steady,
      isOpen: true,
      hasGaps: false,
      gainMs: start - now(),
      credits: MOST_BULKS,
    });
  }

  /** Gives the time that its survey has lost, if it had one. */
  leave(stretch: number): number {
    const survey = this.#surveys.at(-1);
    if (survey?.stretch !== stretch) return 0;
    this.#surveys.pop();
    survey.isOpen = false;
    survey.steady.clear();
    const length = survey.gainMs > 0 ? 0 : 2 * (this.#pauses.get(stretch)?.length ?? 0) + 1;
    this.#pauses.set(stretch, { length, left: length });
    return Math.max(0, -survey.gainMs);
  }

  /** The numbers of blocks mean nothing to another flight. */
  forget(): void {
    if (this.#bulks.size > 0) this.#bulks.clear();
    if (this.#spans.size > 0) this.#spans.clear();
  }

  /** The program's own objects for the bulk of `call`, if it has one and they are like it. Throws `CannotTravel`. */
  bulkFor(board: Board, call: number, { id, task }: Site, inputs: readonly unknown[]): Apart | undefined {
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
    const plans = decodePlans(slots.read(call, Payload.Spans));
    if (this.#surveys.length === 0) return plans.every((plan, index) => matches(plan, arena, spans[index]));
    const bytes = slots.read(call, Payload.Blocks);
    const blocks = new Float64Array(bytes.buffer, bytes.byteOffset, bytes.length / 8);
    let first = 0;
    return plans.every((plan, index) => {
      const span = spans[index];
      const from = first;
      // The span's length comes before the numbers of its blocks.
      first += 1 + plan.pieces.length + (plan.target === 0 ? 0 : 1);
      // It is written back, even if the task has left it alone.
      if (plan.target !== 0) this.#unsettle(span.buffer);
      if (plan.target !== 0 || span.length < LARGE_BYTES || first > blocks.length)
        return matches(plan, arena, span);
      return this.#largeSpanMatches(board, plan, span, blocks.subarray(from, first));
    });
  }

  #largeSpanMatches(board: Board, plan: SpanPlan, span: Span, blocks: Float64Array): boolean {
    const { buffer } = span;
    const key = `${span.start} ${blocks.join()} ${plan.pieces.map(({ at, length }) => `${at} ${length}`).join()}`;
    const before = suspicion(board);
    const known = this.#spans.get(key);
    if (known?.buffer === buffer && known.suspicion === before && this.#spares(known)) return true;
    const start = now();
    if (!matches(plan, board.arena, span)) return false;
    if (this.#spans.size >= MOST_SPANS_KEPT) this.#spans.clear();
    this.#spans.set(key, { ...this.#match([buffer], start), buffer, suspicion: before });
    return true;
  }

  #compareBulk({ arena }: Board, label: Label, roots: readonly unknown[]): Bulk | undefined {
    const start = now();
    const earlier = this.#bulks.get(label.number)?.bulk;
    this.#bulks.delete(label.number);
    const encoded = encodeInput(roots, this.#program);
    if (!isShipped(encoded, arena, label)) return undefined;
    this.#notice(label.length / BULK_BYTES_PER_OBJECT);
    const bulk = earlier?.hasRoots(roots) && earlier.hasObjects(encoded) ? earlier : new Bulk(roots, encoded);
    const parts = this.#surveys.some(({ steady }) => steady.size > 0)
      ? [...bulk.objects, ...bulk.spans.map(({ buffer }) => buffer)]
      : [];
    if (this.#bulks.size >= MOST_BULKS) this.#bulks.delete(this.#bulks.keys().next().value!);
    this.#bulks.set(label.number, { ...this.#match(parts, start), bulk });
    return bulk;
  }

  #match(parts: readonly object[], start: number): Match {
    const survey = this.#surveys.find(
      ({ steady }) => steady.size > 0 && parts.every((part) => steady.has(part)),
    );
    const tookMs = now() - start;
    if (survey === undefined) for (const open of this.#surveys) open.hasGaps = true;
    else if (survey.credits-- > 0) {
      survey.gainMs -= tookMs;
      this.#investedMs += tookMs;
    }
    return { survey, tookMs };
  }

  #spares({ survey, tookMs }: Match): boolean {
    if (!survey?.isOpen) return false;
    survey.gainMs += tookMs;
    return true;
  }

  #unsettle(buffer: object): void {
    for (const { steady } of this.#surveys) if (steady.delete(buffer)) this.forget();
  }

  #notice(objects: number): void {
    this.#extraObjects = Math.max(this.#extraObjects, objects);
  }
}
