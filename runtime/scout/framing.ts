import type { Opening } from '../effects/io/awaits.js';
import { dependsOnState, mayBeFramed } from '../shared/members.js';
import { resultsHaveObjects } from '../values/codec/frame.js';
import { outcomeIsLoneResult, outcomeIsLoneScalar } from '../values/codec/outcome.js';
import { CannotTravel } from '../values/codec/state.js';
import { flatten, isScalar, Node, type Lens, type Tree } from '../values/codec/tree.js';
import type { Realm } from '../values/realm.js';
import type { Vertex } from './scheduler.js';
import type { Board } from '../shared/board.js';
import { now } from '../shared/clock.js';
import { Field, MOST_MEMBERS, Payload, CallState } from '../shared/slots.js';
import {
  FRAME_MS,
  FRAME_SHARE,
  LONGEST_FRAME_MS,
  REMOTE_FRAME_MS,
  REMOTE_PATIENCE_FACTOR,
  FRAMES_PER_WORKER,
  LONGEST_STRING,
  LONGEST_WRITER_MS,
  LONGEST_OUTCOME,
  FIRST_PROBATION,
  PROBATION_GROWTH,
  LONGEST_PROBATION,
  OVERRUN_MS,
  OVERRUN_PROBATION,
  FRAME_PATIENCE_MS,
  CALL_TIME_SMOOTHING,
  WITH_STATE,
} from '../shared/policy/index.js';
import { Frame } from './frame.js';
import { IssuedCall } from './call.js';
import { Future } from './future.js';
import { writesOf } from '../values/stores/cut.js';

/** It takes as many bytes as that string. */
const LARGEST_BIGINT = 16n ** BigInt(LONGEST_STRING);

const NO_WRITERS: readonly IssuedCall[] = [];

/** What a member may carry, and how many of its kind a frame holds. */
interface MemberLimits {
  readonly longestString: number;
  readonly longestOutcome: number;
  readonly members: number;
  readonly frameMs: number;
  readonly longestCallMs: number;
}

/** What the calls of one task have done lately. */
interface TaskHistory {
  readonly limits: MemberLimits;
  callMs: number;
  streak: number;
  probation: number;
  givesObjects: boolean;
}

function holdsObjects(inputs: readonly unknown[]): boolean {
  for (let i = 0; i < inputs.length; i++) {
    const input = typeof inputs[i] === 'object' ? Future.peek(inputs[i]) : undefined;
    if (input && typeof input === 'object' && !Future.is(input)) return true;
  }
  return false;
}

/** Each member would carry a copy of it, at a cost that nothing measures. */
function isLong(input: unknown, longestString: number): boolean {
  if (typeof input === 'bigint') return input > LARGEST_BIGINT || input < -LARGEST_BIGINT;
  return typeof input === 'string' && input.length > longestString;
}

function later(hindrance: Vertex | undefined, slow: Vertex | undefined): Vertex | undefined {
  return slow && slow.stage !== 'done' && slow.order > (hindrance?.order ?? -1) ? slow : hindrance;
}

/** Decides which calls travel together, from what earlier calls have done. It outlives epochs. */
export class Framing {
  /** After `sizeFor`: the latest unfinished call that is not small and that this one waits for, however indirectly. */
  hindrance: Vertex | undefined;
  readonly #board: Board;
  /** By task. One that can never be framed has none. */
  readonly #histories: (TaskHistory | undefined)[];
  /** The calls issued so far, the same when the scout last needed a result, and how many it issued before that. */
  #serial = 0;
  #burstStart = 0;
  #lastBurst = 0;
  /** The work of the members since then. */
  #burstMs = 0;
  #longRounds = 0;

  constructor(board: Board) {
    const { manifest, hasDispatcher, keepsOutcomes } = board.setup;
    const frameMs = hasDispatcher ? REMOTE_FRAME_MS : FRAME_MS;
    this.#board = board;
    const plain = {
      longestString: LONGEST_STRING,
      longestOutcome: LONGEST_OUTCOME,
      members: MOST_MEMBERS,
      frameMs,
      longestCallMs: frameMs / 2,
    };
    // Checkpoints and hosts keep track of files and packages for a whole slot.
    const withState = hasDispatcher || keepsOutcomes ? undefined : WITH_STATE;
    this.#histories = manifest.tasks.map((task) => {
      const limits = dependsOnState(task) ? withState : plain;
      return limits && mayBeFramed(task)
        ? { limits, callMs: 0, streak: 0, probation: FIRST_PROBATION, givesObjects: false }
        : undefined;
    });
  }

  /** The inputs as they are now, if there are objects among them and a frame could take those. */
  treeOf(taskId: number, inputs: unknown[], realm: Realm, lens: Lens): Tree | undefined {
    if (!this.isSmall(taskId) || !holdsObjects(inputs)) return undefined;
    const { manifest, keepsOutcomes } = this.#board.setup;
    const { wholeBuffers } = manifest.tasks[taskId];
    const writes = writesOf(manifest.tasks[taskId], inputs);
    if (writes.length > 0 && (keepsOutcomes || this.#histories[taskId]!.callMs > LONGEST_WRITER_MS))
      return undefined;
    try {
      const tree = flatten(inputs, realm, lens);
      if (wholeBuffers && tree?.objects.some((object) => ArrayBuffer.isView(object))) return undefined;
      if (tree) return tree;
    } catch (error) {
      if (!(error instanceof CannotTravel)) throw error;
    }
    this.#distrust([taskId]);
    return undefined;
  }

  /**
   * The most members of a frame for a call with these inputs or tokens, or 0 if it is not small. `open` is the one being filled,
   * and `writers` have yet to make the call's files.
   */
  sizeFor(taskId: number, inputs: unknown[], open: Frame | undefined, writers = NO_WRITERS): number {
    if (!this.isSmall(taskId)) return 0;
    const { limits } = this.#histories[taskId]!;
    // So many calls are known to run beside this one, which is what the workers can share.
    let independent = Math.max(this.#serial - this.#burstStart, this.#lastBurst);
    let hindrance: Vertex | undefined;
    for (let i = 0; i < inputs.length; i++) {
      if (typeof inputs[i] === 'number' || inputs[i] === undefined) continue;
      const input = (inputs[i] = Future.peek(inputs[i]));
      if (isLong(input, limits.longestString)) return 0;
      if (isScalar(input) || (!Future.is(input) && input instanceof Node)) continue;
      const source = Future.is(input) && Future.sourceOf(input);
      if (!(source instanceof IssuedCall) || source.stage === 'failed') return 0;
      hindrance = later(hindrance, source.hindrance);
      if (source !== open)
        independent = Math.min(independent, this.#serial - source.serial - Future.indexOf(input as Future));
    }
    for (let i = 0; i < writers.length; i++) {
      const writer = writers[i];
      if (writer.stage === 'failed') return 0;
      hindrance = later(hindrance, writer.hindrance);
      if (writer !== open) independent = Math.min(independent, this.#serial - writer.serial - writer.size);
    }
    this.hindrance = hindrance;
    // The other members, and whatever needs them, would have to wait for the slow call too.
    if (hindrance) return 1;
    const share = Math.floor(independent / (FRAMES_PER_WORKER * this.#board.hosts.capacity.load()));
    return Math.max(1, Math.min(share, limits.members));
  }

  /** A call of `taskId`, for which `sizeFor` gave `size`, has been issued as `call` or has joined it. */
  issued(call: IssuedCall, taskId: number, size: number): void {
    if (call.size === 1) call.serial = this.#serial;
    this.#serial++;
    if (size === 0) return;
    const { givesObjects, callMs, limits } = this.#histories[taskId]!;
    if (givesObjects) call.hindrance = call;
    else if (!(call instanceof Frame)) call.hindrance = this.hindrance;
    if (!(call instanceof Frame)) return;
    call.expectedMs += callMs;
    this.#burstMs += callMs;
    const grownMs = (FRAME_SHARE * this.#burstMs) / this.#board.hosts.capacity.load();
    const frameMs = Math.max(limits.frameMs, Math.min(grownMs, LONGEST_FRAME_MS));
    call.limit = call.expectedMs + callMs > frameMs ? call.size : Math.min(call.limit, size);
  }

  /** The scout can issue no more until it has a result, or a new epoch. */
  endBurst(): void {
    if (this.#serial > this.#burstStart) this.#lastBurst = this.#serial - this.#burstStart;
    this.#burstStart = this.#serial;
    this.#burstMs = 0;
  }

  finished(call: IssuedCall): void {
    const { slots } = this.#board;
    const { number } = call;
    const history = this.#histories[slots.get(number, Field.Task)];
    if (history === undefined) return;
    const returned = slots.state(number) === CallState.Returned;
    const outcome = slots.read(number, Payload.Outcome);
    const callMs = slots.tookMs(number) / call.size;
    if (call instanceof Frame) {
      if (!returned) return this.#distrust(call.taskIds);
      for (const id of call.taskIds) this.#note(this.#histories[id]!, callMs, resultsHaveObjects(outcome));
    } else if (
      returned &&
      !this.#hasWaited(call) &&
      outcome.length <= history.limits.longestOutcome &&
      (!call.seesContext || this.#hasSmallFiles(number)) &&
      (call.task.writes.length > 0 || outcomeIsLoneResult(outcome))
    ) {
      this.#note(history, callMs, !outcomeIsLoneScalar(outcome));
    } else {
      history.streak = 0;
    }
  }

  squashed(call: IssuedCall): void {
    const started = this.#board.slots.started(call.number);
    const limitMs = OVERRUN_MS * (this.#board.setup.hasDispatcher ? REMOTE_PATIENCE_FACTOR : 1);
    const overMs = started > 0 ? now() - started - (call instanceof Frame ? call.expectedMs : 0) : 0;
    if (call instanceof Frame && overMs > limitMs)
      this.#distrust(call.taskIds, overMs > 4 * limitMs ? OVERRUN_PROBATION : 0);
  }

  /** An epoch starts. The program may have found that a round of small calls was long. */
  hearOfLongRounds(): void {
    const count = this.#board.program.longRounds.get();
    if (count === this.#longRounds) return;
    this.#longRounds = count;
    const small = [...this.#histories.keys()].filter((id) => this.isSmall(id));
    this.#distrust(small, OVERRUN_PROBATION);
  }

  /** A member that reads a file too early gets no second try, so its task has to qualify again. */
  repeated({ number }: IssuedCall): void {
    const history = this.#histories[this.#board.slots.get(number, Field.Task)];
    if (history) history.streak = 0;
  }

  isSmall(taskId: number): boolean {
    const history = this.#histories[taskId];
    return (
      history !== undefined &&
      history.streak >= history.probation &&
      history.callMs <= history.limits.longestCallMs
    );
  }

  /** Whether an async call has needed the event loop, or has done more than a member may between its awaits. */
  #hasWaited({ task, number }: IssuedCall): boolean {
    const { slots } = this.#board;
    const opening = task.isAsync ? slots.readData<Opening>(number, Payload.EarlyOutput) : undefined;
    if (opening === undefined) return false;
    const hasPrinted = opening.output !== undefined || slots.has(number, Payload.Output);
    return opening.rounds === undefined || opening.obstacle !== undefined || hasPrinted;
  }

  #hasSmallFiles(number: number): boolean {
    const { slots } = this.#board;
    const bytes = slots.read(number, Payload.FileRecord).length + slots.read(number, Payload.Staged).length;
    return bytes <= WITH_STATE.fileBytes;
  }

  #note(history: TaskHistory, callMs: number, gaveObjects: boolean): void {
    history.callMs += (history.streak++ === 0 ? 1 : CALL_TIME_SMOOTHING) * (callMs - history.callMs);
    // The small calls between long ones must not qualify the task again.
    if (callMs > FRAME_PATIENCE_MS && history.probation >= OVERRUN_PROBATION) history.streak = 0;
    history.givesObjects ||= gaveObjects;
  }

  #distrust(taskIds: readonly number[], probation = 0): void {
    for (const id of taskIds) {
      const history = this.#histories[id]!;
      // The frames that were issued with it fail too, and count as one failure.
      if (history.streak >= history.probation)
        history.probation = Math.min(PROBATION_GROWTH * history.probation, LONGEST_PROBATION);
      history.probation = Math.max(history.probation, probation);
      history.streak = 0;
    }
  }
}
