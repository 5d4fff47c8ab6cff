import { types } from 'node:util';
import type { Declared, FileRecord } from '../../../effects/files/types.js';
import type { Output } from '../../../effects/io/transcript.js';
import type { Completion } from '../../../main/commit.js';
import type { RunEvents } from '../../../main/events.js';
import type { FinishedMembers, Members } from '../../../main/frame.js';
import type { Pool } from '../../../main/pool.js';
import type { ProgramState, ActualCall } from '../../../main/program.js';
import type { Graph } from '../../../values/codec/index.js';
import { isObject } from '../../../values/codec/state.js';
import { pathsOf } from '../../../paths.js';
import { now } from '../../../shared/clock.js';
import { Payload } from '../../../shared/slots.js';
import type { Reason } from '../../../shared/reasons.js';
import type { StepNote, WorkflowEvent } from '../../../workflows/watch.js';
import { MAIN, type TracedExecution, type Outline, type Visit } from '../run.js';
import { shortenStart } from '../words.js';
import { Afterwords } from './afterwords.js';
import { keyOf, MOST_CALLS, MOST_SHORT_CALLS, type RetiredMember, type RunEvent } from './events.js';
import { executionOf } from './execution.js';
import { FileFlow, MemoryFlow, Ties, type FlowInputs } from './flow.js';
import { describeArguments, describeError, describeValues, preview, shortenError } from './preview.js';
import { appendOutput, endOfOutput, isOnStack, LONGEST_OUTPUT } from './printing.js';
import type { Ring } from './ring.js';

const SHORT_CALL_MS = 1;
const MOST_COMPARED = 16;
const SHORTEST_STRETCH_MS = 0.05;
const MOST_SHORT_STRETCHES = 50_000;
/** A call that is worth writing to the trace at once, in case the process is about to be killed. */
const LONG_CALL_MS = 5;
/** Once so much output has been kept, a call keeps only a line's worth. Failed calls may take four times as much. */
const OUTPUT_BUDGET = 16 << 20;
const LINE_OF_OUTPUT = 80;

/** A call that the program has reached, and that is not over. */
interface Arrival extends Pick<Visit, 'order' | 'reached' | 'mark' | 'fence' | 'args'> {
  readonly id: number;
  inputs: FlowInputs;
  /** The slot that was matched with it. */
  call?: number;
  key?: number;
  declared?: readonly Declared[];
  reason?: Reason;
  start?: number;
  /** The order of the call in whose body it is made. */
  readonly parent: number | undefined;
  /** Whether the stream knows that its body has begun. */
  isAnnounced?: boolean;
  /** It only seems to have thrown. */
  isInDoubt?: boolean;
  /** What its body has printed on the main thread, and what an async one is about to return. */
  output?: string;
  value?: unknown;
}

/** How a call has ended. Without a value, it has thrown an error that has not been seen. */
type Fate = Completion | { readonly threw: true };

const UNSEEN_ERROR: Fate = { threw: true };

/** The main program's side of the event stream. The edited program calls it `$ss.watch`. */
export class RunRecorder implements RunEvents {
  unrecorded = 0;
  readonly #ring: Ring;
  readonly #outline: Outline;
  readonly #memory = new MemoryFlow();
  readonly #files = new FileFlow();
  /** For each task, the latest statement that calls it. */
  readonly #marks: (number | undefined)[] = [];
  /** By the number of the call that the scout issued for each. */
  readonly #matched = new Map<number, Arrival>();
  readonly #running = new Set<Arrival>();
  /** The bodies on the main thread whose inner calls count as the program's, from the outermost. */
  readonly #opened: Arrival[] = [];
  readonly #afterwords = new Afterwords((event) => this.#write(event));
  /** The frames of which the program has members left to make. */
  readonly #frames = new Set<Members>();
  /** Members that have retired, and go to the stream together. */
  #pending: (RunEvent & { type: 'members' }) | undefined;
  #pool: Pool | undefined;
  #firstKey = 0;
  #arrival: Arrival | undefined;
  /** The call whose body is running, so that what it calls is part of it. */
  #inside: Arrival | undefined;
  /** Whether that body leads to no other task. */
  #isLeaf = false;
  #orders = 0;
  #calls = 0;
  #stretches = 0;
  /** The program's state is being sent to a new pool, which is no work of the program's. */
  #isHandingOver = false;
  #outputLength = 0;
  #mark: number | undefined;
  #fence: number | undefined;
  /** When the present stretch began, and how long the main program had slept by then. */
  #since = now();
  #sleptMs = 0;

  constructor(ring: Ring, outline: Outline) {
    this.#ring = ring;
    this.#outline = outline;
  }

  poolStarted(pool: Pool): void {
    if (!this.isInBody()) this.#endStretch(now());
    this.#isHandingOver = !this.isInBody();
    this.#pool = pool;
    this.#firstKey = pool.board.setup.tap!.firstKey;
    this.#sleptMs = 0;
    this.#matched.clear();
  }

  /** The program is about to run this statement. */
  at(mark: number): void {
    if (this.isInBody()) return;
    if (mark !== this.#mark) {
      this.#endStretch(now());
      this.#afterwords.flushIfSettled(this.#since);
    }
    this.#mark = mark;
    const { tasks, fence } = this.#outline.marks[mark];
    for (const task of tasks) this.#marks[task] = mark;
    if (fence) this.#fence ??= mark;
  }

  arrived(site: ActualCall, program: ProgramState): void {
    if (this.isInBody()) return;
    const { id, task, args } = site;
    this.#afterwords.flush();
    const reached = now();
    this.#endStretch(reached);
    let roots = args;
    try {
      roots = program.inputsOf(site);
    } catch {
      // An outer variable is not initialised yet.
    }
    this.#arrival = {
      id,
      order: this.#orders++,
      reached,
      // The body of a bare task has no marks.
      mark: this.#opened.at(-1)?.inputs.task.isBare ? undefined : this.#marks[id],
      fence: this.#fence,
      args: this.#calls < MOST_CALLS ? describeArguments(this.#outline, id, roots) : '',
      parent: this.#opened.at(-1)?.order,
      inputs: { task, names: this.#outline.tasks[id].inputs, roots, graph: undefined, plans: [] },
    };
    this.#fence = undefined;
  }

  matched(call: number, input: Graph | undefined): void {
    if (this.#inside) return;
    const arrival = this.#arrival!;
    const { slots } = this.#pool!.board;
    // With a checkpoint, a call that was issued too early is issued again.
    if (arrival.call !== undefined) this.#matched.delete(arrival.call);
    arrival.call = call;
    arrival.key = keyOf(this.#firstKey, call);
    arrival.declared = slots.readData<Declared[]>(call, Payload.Files);
    if (input) {
      const plans = slots.plans(call);
      arrival.inputs = { ...arrival.inputs, graph: input, plans };
    }
    this.#matched.set(call, arrival);
  }

  presumed(site: ActualCall, call: number): void {
    if (this.#inside) return;
    this.#arrival!.key = keyOf(this.#firstKey, call);
    this.#arrival!.declared = pathsOf(site);
  }

  refused(call: number, reason: Reason): void {
    const arrival = this.#matched.get(call);
    if (arrival === undefined) return;
    this.#matched.delete(call);
    const ran = executionOf(this.#pool!.board.slots, call);
    this.#write({ type: 'refused', key: arrival.key!, ran, reason: reason.text });
    this.#arrival = arrival;
  }

  retired(call: number, _: ActualCall, completion: Completion): void {
    const arrival = this.#matched.get(call);
    if (arrival === undefined) return;
    this.#matched.delete(call);
    const { slots } = this.#pool!.board;
    const ran = executionOf(slots, call);
    const spanBytes = arrival.inputs.graph?.spans.reduce((sum, { length }) => sum + length, 0) ?? 0;
    const outcome = {
      output: this.#textOf(slots.readData<Output>(call, Payload.Output), completion.threw),
      bytes: spanBytes + slots.read(call, Payload.Input).length + slots.read(call, Payload.Outcome).length,
    };
    const files = slots.readData<FileRecord>(call, Payload.FileRecord);
    this.#tell(arrival, ran ?? { worker: MAIN, start: now(), end: now() }, completion, outcome, files);
  }

  frameOpened(members: Members): void {
    if (members.left > 0) this.#frames.add(members);
  }

  memberTaken(site: ActualCall, members: Members, hasRetired: boolean): void {
    if (members.left === 0) this.#frames.delete(members);
    if (this.#inside) return;
    this.#arrival!.key = keyOf(this.#firstKey, members.call, members.index);
    if (members.needsSlot) this.#arrival!.declared = pathsOf(site);
    if (hasRetired && this.#admit()) this.#addMember(this.#arrival!, members as FinishedMembers);
    if (members.left === 0) this.#flush();
  }

  epochEnded(): void {
    this.#flush();
    for (const { call, index, left: count } of this.#frames)
      this.#write({ type: 'released', key: keyOf(this.#firstKey, call, index + 1), count, ran: undefined });
    this.#frames.clear();
  }

  runsInPlace(_: ActualCall, reason: Reason): void {
    if (this.#arrival && !this.#inside) this.#arrival.reason = reason;
  }

  /** A task's body begins on the main thread. The result goes to `leave`, unless it is a leaf and throws. */
  enter(isLeaf = false): Arrival | undefined {
    const arrival = this.#arrival;
    if (this.#inside || arrival === undefined) return undefined;
    const { id: task, key, order, args } = arrival;
    this.#arrival = undefined;
    // While an async body is suspended, the program goes on.
    this.#inside = arrival.inputs.task.isAsync ? undefined : arrival;
    this.#isLeaf = isLeaf;
    this.#running.add(arrival);
    arrival.isAnnounced = this.#calls < MOST_SHORT_CALLS;
    if (arrival.isAnnounced) this.#write({ type: 'began', key, task, order, time: now(), args });
    arrival.start = now();
    return arrival;
  }

  /** An async body is about to return this, unless a `finally` of its own decides otherwise. */
  gives(arrival: Arrival, value: unknown): void {
    arrival.value = value;
  }

  leave(arrival: Arrival | undefined, value = arrival?.value): void {
    if (arrival === undefined) return;
    const isPromise = types.isPromise(value) && Object.getPrototypeOf(value) === Promise.prototype;
    if (!isPromise || !arrival.inputs.task.isAsync) return this.#end(arrival, { value, threw: false });
    // The function's own promise follows this one, so a handler hides no rejection.
    void Promise.prototype.then.call(
      value,
      (result: unknown) => this.#end(arrival, { value: result, threw: false }),
      (error: unknown) => this.threw(arrival, error),
    );
  }

  threw(arrival: Arrival, error: unknown): void {
    arrival.value = undefined;
    this.#end(arrival, { value: error, threw: true });
  }

  /** The body has thrown, and the error has yet to be seen. */
  unwound(arrival: Arrival): void {
    this.#end(arrival, UNSEEN_ERROR);
  }

  /** The program has caught this, or is about to die of it. */
  caught(error: unknown): void {
    if (!this.isInBody()) this.#afterwords.explain(error);
  }

  printed(piece: string | Uint8Array): void {
    const arrival = this.#inside ?? this.#printingAsyncCall();
    if (arrival) arrival.output = appendOutput(arrival.output ?? '', piece);
  }

  open(): void {
    if (this.#isHandingOver) this.#endStretch(now());
    const arrival = this.#inside;
    if (arrival === undefined) return;
    this.#inside = undefined;
    this.#running.delete(arrival);
    this.#opened.push(arrival);
    this.#tell(arrival, { worker: MAIN, start: arrival.start!, end: now() }, undefined, {});
  }

  hearWorkflow(event: WorkflowEvent): void {
    if (event.type === 'expected') this.#write(event);
    else if (!this.isInBody()) this.#note(event.note);
  }

  /** The process is ending, perhaps from inside a task. */
  close(): void {
    this.#endStretch(now());
    this.#afterwords.flush();
    this.#flush();
  }

  /** If the program is heard of while a leaf seems to run, that has thrown. */
  isInBody(): boolean {
    if (this.#inside && this.#isLeaf) this.unwound(this.#inside);
    return this.#inside !== undefined;
  }

  /** Of several that are calls of one task, nothing tells which it is. */
  #printingAsyncCall(): Arrival | undefined {
    if (this.#running.size === 0 || this.#running.size > MOST_COMPARED) return undefined;
    const running = [...this.#running];
    const isOnly = ({ id }: Arrival): boolean => running.filter((other) => other.id === id).length === 1;
    return running.find((one) => isOnly(one) && isOnStack(one.inputs.task.name.split('.').at(-1)!));
  }

  #note({ id, parents, results, error, output, ...step }: StepNote): void {
    const visit = {
      step,
      result: describeValues(results) || undefined,
      error: error === undefined ? (step.state === 'failed' ? '' : undefined) : shortenError(error),
      output: this.#textOf(output, true),
    };
    this.#write({ type: 'amended', order: this.#orders - 1, visit, lineage: { id, parents } });
  }

  #end(arrival: Arrival, fate: Fate): void {
    const { order, start, output, isAnnounced } = arrival;
    const end = now();
    if (this.#opened.at(-1) === arrival) {
      this.#opened.pop();
      const isLast = !fate.threw;
      this.#write({ type: 'amended', order, visit: { until: end, ...this.#describe(fate) }, isLast });
      if (!isLast) this.#leaveOpen(order, fate);
    } else if (this.#running.delete(arrival)) {
      if (this.#inside === arrival) this.#inside = undefined;
      if (isAnnounced || fate.threw || end - start! >= SHORT_CALL_MS) {
        const outcome = { output: this.#textOf(output, fate.threw) };
        return this.#tell(arrival, { worker: MAIN, start: start!, end }, fate, outcome);
      }
      this.unrecorded++;
      this.#beginStretch(end);
    } else if (arrival.isInDoubt) this.#afterwords.correct(order, this.#describe(fate));
  }

  #describe(fate: Fate): Partial<Visit> {
    if (!('value' in fate)) return { error: '' };
    return fate.threw ? describeError(fate.value) : { result: this.#describeResult(fate.value) };
  }

  /** What the tasks of a workflow return means nothing to its author. */
  #describeResult(value: unknown): string | undefined {
    return value === undefined || this.#outline.workflow ? undefined : preview(value);
  }

  #leaveOpen(order: number, fate: Fate): void {
    const isSeen = 'value' in fate;
    const hasStack = isSeen && fate.threw && !this.#outline.workflow;
    this.#afterwords.add(
      order,
      now(),
      hasStack ? [fate.value] : undefined,
      !isSeen && !this.#outline.workflow,
    );
  }

  /** A call without a fate has inner calls, and goes on. */
  #tell(
    arrival: Arrival,
    ran: TracedExecution,
    fate: Fate | undefined,
    outcome: Partial<Visit>,
    files?: FileRecord,
  ): void {
    if (!this.#admit()) return;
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
      ...(fate && this.#describe(fate)),
    };
    const isOpen = fate === undefined || fate.threw || this.#outline.workflow !== undefined;
    this.#write({
      type: 'made',
      key,
      task: id,
      ran,
      visit,
      needs: ties.needs,
      isOpen,
      isSplit: fate ? undefined : true,
    });
    if (fate && isOpen) this.#leaveOpen(order, fate);
    arrival.isInDoubt = fate === UNSEEN_ERROR;
    if (ran.end - ran.start >= LONG_CALL_MS) this.#ring.urge();
    this.#beginStretch(now());
  }

  /** Gives false once the recording is full. */
  #admit(): boolean {
    if (this.#calls++ < MOST_CALLS) return true;
    if (this.#calls === MOST_CALLS + 1) this.#flush();
    this.unrecorded++;
    this.#ring.close();
    return false;
  }

  #addMember(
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
      this.#flush();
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
    if (needs || output || fence !== undefined) member.push({ needs, fence, output: this.#textOf(output) });
    members.push(member);
    this.#arrival = undefined;
    this.#beginStretch(retired);
  }

  #flush(): void {
    if (this.#pending) this.#ring.write(this.#pending);
    this.#pending = undefined;
  }

  #write(event: RunEvent): void {
    this.#flush();
    this.#ring.write(event);
  }

  #textOf(output: Output | string | undefined, hasFailed = false): string | undefined {
    if (output === undefined) return undefined;
    const longest =
      this.#outputLength < (hasFailed ? 4 : 1) * OUTPUT_BUDGET ? LONGEST_OUTPUT : LINE_OF_OUTPUT;
    const text = shortenStart(typeof output === 'string' ? output : endOfOutput(output), longest);
    this.#outputLength += text.length;
    return text || undefined;
  }

  #beginStretch(time: number): void {
    this.#since = time;
    this.#sleptMs = this.#pool?.sleptMs ?? 0;
  }

  #endStretch(end: number): void {
    const start = this.#since;
    const shortest = this.#stretches < MOST_SHORT_STRETCHES ? SHORTEST_STRETCH_MS : 100 * SHORTEST_STRETCH_MS;
    // While an async call is under way, the time is that call's.
    if (end - start >= shortest && this.#matched.size + this.#running.size === 0) {
      const hasSlept = (this.#pool?.sleptMs ?? 0) - this.#sleptMs > (end - start) / 2;
      const kind = hasSlept || this.#isHandingOver ? 'scout' : 'program';
      this.#stretches++;
      this.#ring.write({ type: 'stretch', stretch: { kind, mark: this.#mark, start, end } });
    }
    this.#isHandingOver = false;
    this.#beginStretch(end);
  }
}
