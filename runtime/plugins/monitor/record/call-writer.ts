import type { FileRecord } from '../../../effects/files/types.js';
import type { Output } from '../../../effects/io/transcript.js';
import type { FinishedMembers } from '../../../main/frame.js';
import { now } from '../../../shared/clock.js';
import { isObject } from '../../../values/codec/state.js';
import type { StepNote } from '../../../workflows/watch.js';
import type { Outline, TracedExecution, Visit } from '../run.js';
import { shortenStart } from '../words.js';
import { Afterwords } from './afterwords.js';
import { type Arrival, type Fate, UNSEEN_ERROR } from './arrival.js';
import { MOST_CALLS, type RetiredMember, type RunEvent } from './events.js';
import { FileFlow, MemoryFlow, Ties } from './flow.js';
import { describeError, describeValues, preview, shortenError } from './preview.js';
import { endOfOutput, LONGEST_OUTPUT } from './printing.js';
import type { Ring } from './ring.js';
import type { Stretches } from './stretches.js';

/** A call that is worth writing to the trace at once, in case the process is about to be killed. */
const LONG_CALL_MS = 5;
/** Once so much output has been kept, a call keeps only a line's worth. Failed calls may take four times as much. */
const OUTPUT_BUDGET = 16 << 20;
const LINE_OF_OUTPUT = 80;

/** Turns the calls that the program has made into events, with their outcomes and dependences, until the recording is full. */
export class CallWriter {
  calls = 0;
  unrecorded = 0;
  readonly afterwords = new Afterwords((event) => this.write(event));
  readonly #ring: Ring;
  readonly #outline: Outline;
  readonly #stretches: Stretches;
  readonly #memory = new MemoryFlow();
  readonly #files = new FileFlow();
  /** Members that have retired, and go to the stream together. */
  #pending: (RunEvent & { type: 'members' }) | undefined;
  #outputLength = 0;

  constructor(ring: Ring, outline: Outline, stretches: Stretches) {
    this.#ring = ring;
    this.#outline = outline;
    this.#stretches = stretches;
  }

  note(order: number, { id, parents, results, error, output, ...step }: StepNote): void {
    const visit = {
      step,
      result: describeValues(results) || undefined,
      error: error === undefined ? (step.state === 'failed' ? '' : undefined) : shortenError(error),
      output: this.textOf(output, true),
    };
    this.write({ type: 'amended', order, visit, lineage: { id, parents } });
  }

  describe(fate: Fate): Partial<Visit> {
    if (!('value' in fate)) return { error: '' };
    return fate.threw ? describeError(fate.value) : { result: this.#describeResult(fate.value) };
  }

  /** What the tasks of a workflow return means nothing to its author. */
  #describeResult(value: unknown): string | undefined {
    return value === undefined || this.#outline.workflow ? undefined : preview(value);
  }

  leaveOpen(order: number, fate: Fate): void {
    const isSeen = 'value' in fate;
    const hasStack = isSeen && fate.threw && !this.#outline.workflow;
    this.afterwords.add(
      order,
      now(),
      hasStack ? [fate.value] : undefined,
      !isSeen && !this.#outline.workflow,
    );
  }

  /** A call without a fate has inner calls, and goes on. */
  tell(
    arrival: Arrival,
    ran: TracedExecution,
    fate: Fate | undefined,
    outcome: Partial<Visit>,
    files?: FileRecord,
  ): void {
    if (!this.admit()) return;
    const { id, key, order, reached, mark, fence, args, reason, declared, inputs, parent } = arrival;
    const ties = new Ties(order);
    if (declared || files) this.#files.follow(ties, declared ?? [], files);
    this.#memory.follow(ties, inputs, fate && 'value' in fate ? fate.value : undefined);
    const renamed = ties.renamed.size > 0 ? [...ties.renamed].slice(0, 8) : undefined;
    const visit = {
      order,
      reached,
      retired: now(),
      mark,
      fence,
      args,
      parent,
      reason: reason?.text,
      code: reason?.code,
      renamed,
      ...outcome,
      ...(fate && this.describe(fate)),
    };
    const isOpen = fate === undefined || fate.threw || this.#outline.workflow !== undefined;
    this.write({
      type: 'made',
      key,
      task: id,
      ran,
      visit,
      needs: ties.needs,
      isOpen,
      isSplit: fate ? undefined : true,
    });
    if (fate && isOpen) this.leaveOpen(order, fate);
    arrival.isInDoubt = fate === UNSEEN_ERROR;
    if (ran.end - ran.start >= LONG_CALL_MS) this.#ring.urge();
    this.#stretches.begin(now());
  }

  /** Gives false once the recording is full. */
  admit(): boolean {
    if (this.calls++ < MOST_CALLS) return true;
    if (this.calls === MOST_CALLS + 1) this.flush();
    this.unrecorded++;
    this.#ring.close();
    return false;
  }

  addMember(
    { id, key, order, reached, mark, fence, args, inputs, declared, parent }: Arrival,
    frame: FinishedMembers,
  ): void {
    const { result, output, files, worker, size } = frame;
    const count = this.#pending?.members.length ?? 0;
    if (
      this.#pending?.key !== key! - count ||
      this.#pending.order !== order - count ||
      this.#pending.parent !== parent
    ) {
      this.flush();
      const first = { worker, start: frame.endOf(1), end: frame.endOf(0) };
      this.#pending = { type: 'members', key: key!, order, time: reached, size, parent, first, members: [] };
    }
    let needs;
    if (files || isObject(result) || inputs.task.variables.length > 0 || inputs.roots.some(isObject)) {
      const ties = new Ties(order);
      if (files) this.#files.follow(ties, declared ?? [], files);
      this.#memory.follow(ties, inputs, result);
      if (ties.needs.length > 0) needs = ties.needs;
    }
    const { time, members } = this.#pending;
    const retired = now();
    const member: RetiredMember = [
      id,
      Math.round(1000 * (reached - time)),
      Math.round(1000 * (retired - time)),
      mark,
      args,
      this.#describeResult(result),
    ];
    if (needs || output || fence !== undefined) member.push({ needs, fence, output: this.textOf(output) });
    members.push(member);
    this.#stretches.begin(retired);
  }

  flush(): void {
    if (this.#pending) this.#ring.write(this.#pending);
    this.#pending = undefined;
  }

  write(event: RunEvent): void {
    this.flush();
    this.#ring.write(event);
  }

  textOf(output: Output | string | undefined, hasFailed = false): string | undefined {
    if (output === undefined) return undefined;
    const longest =
      this.#outputLength < (hasFailed ? 4 : 1) * OUTPUT_BUDGET ? LONGEST_OUTPUT : LINE_OF_OUTPUT;
    const text = shortenStart(typeof output === 'string' ? output : endOfOutput(output), longest);
    this.#outputLength += text.length;
    return text || undefined;
  }
}
