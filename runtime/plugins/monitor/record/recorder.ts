import type { Declared, FileRecord } from '../../../effects/files/types.js';
import { Action, type Output } from '../../../effects/io/transcript.js';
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
import { MAIN, type TracedExecution, type Outline, type Visit } from '../run.js';
import { shorten } from '../words.js';
import { keyOf, MOST_CALLS, MOST_SHORT_CALLS, type RetiredMember, type RunEvent } from './events.js';
import { executionOf } from './execution.js';
import { FileFlow, MemoryFlow, Ties, type FlowInputs } from './flow.js';
import { preview } from './preview.js';
import type { Ring } from './ring.js';

const SHORT_CALL_MS = 1;
const SHORTEST_STRETCH_MS = 0.05;
const MOST_SHORT_STRETCHES = 50_000;
const LONGEST_ARGUMENTS = 240;
const LONGEST_TEXT = 2000;
/** Once so much output has been kept, a call keeps only a line's worth. */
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
}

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
  /** The frames of which the program has members left to make. */
  readonly #frames = new Set<Members>();
  /** Members that have retired, and go to the stream together. */
  #pending: (RunEvent & { type: 'members' }) | undefined;
  #pool: Pool | undefined;
  #firstKey = 0;
  #arrival: Arrival | undefined;
  /** Whether a task's body is running, so that what it calls is part of it. */
  #isInside = false;
  /** That task's call, if its body leads to no other task. */
  #leaf: Arrival | undefined;
  #orders = 0;
  #calls = 0;
  #stretches = 0;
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
    this.#pool = pool;
    this.#firstKey = pool.board.setup.tap!.firstKey;
    this.#sleptMs = 0;
    this.#matched.clear();
  }

  /** The program is about to run this statement. */
  at(mark: number): void {
    if (this.#isInBody()) return;
    if (mark !== this.#mark) this.#endStretch(now());
    this.#mark = mark;
    const { tasks, fence } = this.#outline.marks[mark];
    for (const task of tasks) this.#marks[task] = mark;
    if (fence) this.#fence ??= mark;
  }

  arrived(site: ActualCall, program: ProgramState): void {
    if (this.#isInBody()) return;
    const { id, task, args } = site;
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
      mark: this.#marks[id],
      fence: this.#fence,
      args: this.#calls < MOST_CALLS ? describeArguments(args) : '',
      inputs: { task, names: this.#outline.tasks[id].inputs, roots, graph: undefined, plans: [] },
    };
    this.#fence = undefined;
  }

  matched(call: number, input: Graph | undefined): void {
    if (this.#isInside) return;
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

  refused(call: number, reason: Reason): void {
    const arrival = this.#matched.get(call);
    if (arrival === undefined) return;
    this.#matched.delete(call);
    const ran = executionOf(this.#pool!.board.slots, call);
    this.#write({ type: 'refused', key: arrival.key!, ran, reason: reason.text });
    this.#arrival = arrival;
  }

  retired(call: number, _: ActualCall, { value, threw }: Completion): void {
    const arrival = this.#matched.get(call);
    if (arrival === undefined) return;
    this.#matched.delete(call);
    const { slots } = this.#pool!.board;
    const ran = executionOf(slots, call);
    const spanBytes = arrival.inputs.graph?.spans.reduce((sum, { length }) => sum + length, 0) ?? 0;
    const outcome = {
      result: threw || value === undefined ? undefined : preview(value),
      error: threw ? preview(value, LONGEST_TEXT) : undefined,
      output: this.#textOf(slots.readData<Output>(call, Payload.Output)),
      bytes: spanBytes + slots.read(call, Payload.Input).length + slots.read(call, Payload.Outcome).length,
    };
    const files = slots.readData<FileRecord>(call, Payload.FileRecord);
    this.#tell(arrival, ran ?? { worker: MAIN, start: now(), end: now() }, outcome, value, files);
  }

  frameOpened(members: Members): void {
    if (members.left > 0) this.#frames.add(members);
  }

  memberTaken(site: ActualCall, members: Members, hasRetired: boolean): void {
    if (members.left === 0) this.#frames.delete(members);
    if (this.#isInside) return;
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
    if (this.#arrival && !this.#isInside) this.#arrival.reason = reason;
  }

  /** A task's body begins on the main thread. The result goes to `leave`, unless it is a leaf and throws. */
  enter(isLeaf = false): Arrival | undefined {
    const arrival = this.#arrival;
    if (this.#isInside || arrival === undefined) return undefined;
    this.#arrival = undefined;
    // While an async body is suspended, the program goes on.
    this.#isInside = !arrival.inputs.task.isAsync;
    this.#leaf = isLeaf ? arrival : undefined;
    this.#running.add(arrival);
    arrival.start = now();
    return arrival;
  }

  leave(arrival: Arrival | undefined): void {
    if (arrival === undefined || !this.#running.delete(arrival)) return;
    const end = now();
    this.#isInside = false;
    if (this.#calls < MOST_SHORT_CALLS || end - arrival.start! >= SHORT_CALL_MS)
      return this.#tell(arrival, { worker: MAIN, start: arrival.start!, end }, {});
    this.unrecorded++;
    this.#beginStretch(end);
  }

  open(): void {
    if (this.#isInside) this.leave([...this.#running].findLast(({ inputs }) => !inputs.task.isAsync));
  }

  /** The process is ending, perhaps from inside a task. */
  close(): void {
    for (const arrival of this.#running) this.leave(arrival);
    this.#endStretch(now());
    this.#flush();
  }

  /** If the program is heard of while a leaf seems to run, that has thrown. */
  #isInBody(): boolean {
    if (this.#isInside) this.leave(this.#leaf);
    return this.#isInside;
  }

  #tell(
    arrival: Arrival,
    ran: TracedExecution,
    outcome: Partial<Visit>,
    result?: unknown,
    files?: FileRecord,
  ): void {
    if (!this.#admit()) return;
    const { id, key, order, reached, mark, fence, args, reason, declared, inputs } = arrival;
    const ties = new Ties(order);
    if (declared || files) this.#files.follow(ties, declared ?? [], files);
    this.#memory.follow(ties, inputs, result);
    const renamed = ties.renamed.size > 0 ? [...ties.renamed].slice(0, 8) : undefined;
    const visit = {
      order,
      reached,
      retired: now(),
      mark,
      fence,
      args,
      reason: reason?.text,
      code: reason?.code,
      renamed,
      ...outcome,
    };
    this.#write({ type: 'made', key, task: id, ran, visit, needs: ties.needs });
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
    { id, key, order, reached, mark, fence, args, inputs, declared }: Arrival,
    frame: FinishedMembers,
  ): void {
    const { result, output, files, worker, size } = frame;
    const count = this.#pending?.members.length ?? 0;
    if (this.#pending?.key !== key! - count || this.#pending.order !== order - count) {
      this.#flush();
      const first = { worker, start: frame.endOf(1), end: frame.endOf(0) };
      this.#pending = { type: 'members', key: key!, order, time: reached, size, first, members: [] };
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
      result === undefined ? undefined : preview(result),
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

  #textOf(output: Output | undefined): string | undefined {
    if (output === undefined) return undefined;
    const longest = this.#outputLength < OUTPUT_BUDGET ? LONGEST_TEXT : LINE_OF_OUTPUT;
    let text = '';
    for (let i = 0; i < output.data.length && text.length <= longest; i++) {
      const piece = output.data[i].slice(0, longest + 1);
      text += typeof piece === 'string' ? piece : Buffer.from(piece).toString();
      if (output.actions[i] <= Action.consoleError) text += '\n';
    }
    this.#outputLength += text.length;
    return shorten(text, longest) || undefined;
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
      const kind = (this.#pool?.sleptMs ?? 0) - this.#sleptMs > (end - start) / 2 ? 'scout' : 'program';
      this.#stretches++;
      this.#ring.write({ type: 'stretch', stretch: { kind, mark: this.#mark, start, end } });
    }
    this.#beginStretch(end);
  }
}

/** The first is `this`. */
function describeArguments(args: readonly unknown[]): string {
  let text = '';
  for (let i = 1; i < args.length; i++) text += i > 1 ? `, ${preview(args[i])}` : preview(args[i]);
  return shorten(text, LONGEST_ARGUMENTS);
}
