import { types } from 'node:util';
import type { Declared, FileRecord } from '../../../effects/files/types.js';
import type { Output } from '../../../effects/io/transcript.js';
import type { Completion } from '../../../main/commit.js';
import type { RunEvents } from '../../../main/events.js';
import type { FinishedMembers, Members } from '../../../main/frame.js';
import type { Pool } from '../../../main/pool.js';
import type { ProgramState, ActualCall } from '../../../main/program.js';
import type { Graph } from '../../../values/codec/index.js';
import { pathsOf } from '../../../paths.js';
import { now } from '../../../shared/clock.js';
import { Payload } from '../../../shared/slots.js';
import type { Reason } from '../../../shared/reasons.js';
import type { WorkflowEvent } from '../../../workflows/watch.js';
import { MAIN, type Outline } from '../run.js';
import { type Arrival, type Fate, UNSEEN_ERROR } from './arrival.js';
import { CallWriter } from './call-writer.js';
import { keyOf, MOST_CALLS, MOST_SHORT_CALLS } from './events.js';
import { executionOf } from './execution.js';
import { describeArguments } from './preview.js';
import { appendOutput, isOnStack } from './printing.js';
import type { Ring } from './ring.js';
import { Stretches } from './stretches.js';

const SHORT_CALL_MS = 1;
const MOST_COMPARED = 16;

/** Follows the main program from call to call, for the event stream. The edited program calls it `$ss.watch`. */
export class RunRecorder implements RunEvents {
  readonly #outline: Outline;
  readonly #stretches: Stretches;
  readonly #writer: CallWriter;
  /** For each task, the latest statement that calls it. */
  readonly #marks: (number | undefined)[] = [];
  /** By the number of the call that the scout issued for each. */
  readonly #matched = new Map<number, Arrival>();
  readonly #running = new Set<Arrival>();
  /** The bodies on the main thread whose inner calls count as the program's, from the outermost. */
  readonly #opened: Arrival[] = [];
  /** The frames of which the program has members left to make. */
  readonly #frames = new Set<Members>();
  #pool: Pool | undefined;
  #firstKey = 0;
  #arrival: Arrival | undefined;
  /** The call whose body is running, so that what it calls is part of it. */
  #inside: Arrival | undefined;
  /** Whether that body leads to no other task. */
  #isLeaf = false;
  #orders = 0;
  #fence: number | undefined;

  constructor(ring: Ring, outline: Outline) {
    this.#outline = outline;
    this.#stretches = new Stretches(ring, () => this.#matched.size + this.#running.size > 0);
    this.#writer = new CallWriter(ring, outline, this.#stretches);
  }

  get unrecorded(): number {
    return this.#writer.unrecorded;
  }

  poolStarted(pool: Pool): void {
    if (!this.isInBody()) this.#stretches.end(now());
    this.#stretches.isHandingOver = !this.isInBody();
    this.#pool = pool;
    this.#firstKey = pool.board.setup.tap!.firstKey;
    this.#stretches.poolStarted(pool);
    this.#matched.clear();
  }

  /** The program is about to run this statement. */
  at(mark: number): void {
    if (this.isInBody()) return;
    if (mark !== this.#stretches.mark) {
      this.#stretches.end(now());
      this.#writer.afterwords.flushIfSettled(this.#stretches.since);
    }
    this.#stretches.mark = mark;
    const { tasks, fence } = this.#outline.marks[mark];
    for (const task of tasks) this.#marks[task] = mark;
    if (fence) this.#fence ??= mark;
  }

  arrived(site: ActualCall, program: ProgramState): void {
    if (this.isInBody()) return;
    const { id, task, args } = site;
    this.#writer.afterwords.flush();
    const reached = now();
    this.#stretches.end(reached);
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
      args: this.#writer.calls < MOST_CALLS ? describeArguments(this.#outline, id, roots) : '',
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
    this.#writer.write({ type: 'refused', key: arrival.key!, ran, reason: reason.text });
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
      output: this.#writer.textOf(slots.readData<Output>(call, Payload.Output), completion.threw),
      bytes: spanBytes + slots.read(call, Payload.Input).length + slots.read(call, Payload.Outcome).length,
    };
    const files = slots.readData<FileRecord>(call, Payload.FileRecord);
    this.#writer.tell(arrival, ran ?? { worker: MAIN, start: now(), end: now() }, completion, outcome, files);
  }

  frameOpened(members: Members): void {
    if (members.left > 0) this.#frames.add(members);
  }

  memberTaken(site: ActualCall, members: Members, hasRetired: boolean): void {
    if (members.left === 0) this.#frames.delete(members);
    if (this.#inside) return;
    this.#arrival!.key = keyOf(this.#firstKey, members.call, members.index);
    if (members.needsSlot) this.#arrival!.declared = pathsOf(site);
    if (hasRetired && this.#writer.admit()) {
      this.#writer.addMember(this.#arrival!, members as FinishedMembers);
      this.#arrival = undefined;
    }
    if (members.left === 0) this.#writer.flush();
  }

  epochEnded(): void {
    this.#writer.flush();
    for (const { call, index, left: count } of this.#frames)
      this.#writer.write({
        type: 'released',
        key: keyOf(this.#firstKey, call, index + 1),
        count,
        ran: undefined,
      });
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
    arrival.isAnnounced = this.#writer.calls < MOST_SHORT_CALLS;
    if (arrival.isAnnounced) this.#writer.write({ type: 'began', key, task, order, time: now(), args });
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
    if (!this.isInBody()) this.#writer.afterwords.explain(error);
  }

  printed(piece: string | Uint8Array): void {
    const arrival = this.#inside ?? this.#printingAsyncCall();
    if (arrival) arrival.output = appendOutput(arrival.output ?? '', piece);
  }

  open(): void {
    if (this.#stretches.isHandingOver) this.#stretches.end(now());
    const arrival = this.#inside;
    if (arrival === undefined) return;
    this.#inside = undefined;
    this.#running.delete(arrival);
    this.#opened.push(arrival);
    this.#writer.tell(arrival, { worker: MAIN, start: arrival.start!, end: now() }, undefined, {});
  }

  hearWorkflow(event: WorkflowEvent): void {
    if (event.type === 'expected') this.#writer.write(event);
    else if (!this.isInBody()) this.#writer.note(this.#orders - 1, event.note);
  }

  /** The process is ending, perhaps from inside a task. */
  close(): void {
    this.#stretches.end(now());
    this.#writer.afterwords.flush();
    this.#writer.flush();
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

  #end(arrival: Arrival, fate: Fate): void {
    const { order, start, output, isAnnounced } = arrival;
    const end = now();
    if (this.#opened.at(-1) === arrival) {
      this.#opened.pop();
      const isLast = !fate.threw;
      this.#writer.write({
        type: 'amended',
        order,
        visit: { until: end, ...this.#writer.describe(fate) },
        isLast,
      });
      if (!isLast) this.#writer.leaveOpen(order, fate);
    } else if (this.#running.delete(arrival)) {
      if (this.#inside === arrival) this.#inside = undefined;
      if (isAnnounced || fate.threw || end - start! >= SHORT_CALL_MS) {
        const outcome = { output: this.#writer.textOf(output, fate.threw) };
        return this.#writer.tell(arrival, { worker: MAIN, start: start!, end }, fate, outcome);
      }
      this.#writer.unrecorded++;
      this.#stretches.begin(end);
    } else if (arrival.isInDoubt) this.#writer.afterwords.correct(order, this.#writer.describe(fate));
  }
}
