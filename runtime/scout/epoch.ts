import type { FileTimeline } from '../effects/files/timeline.js';
import type { Declared } from '../effects/files/view.js';
import { takeAbandonment } from '../effects/io/abandon.js';
import type { Hints, TaskInfo } from '../manifest.js';
import { applyOutcome, CannotTravel, outcomeChangesInput } from '../values/codec/index.js';
import type { Lens } from '../values/codec/tree.js';
import { LARGE_OUTCOME, outcomeIsLoneResult } from '../values/codec/outcome.js';
import type { Realm } from '../values/realm.js';
import { Versions } from '../values/blocks/versions.js';
import { Scheduler, type VertexRunner, type Vertex } from './scheduler.js';
import { bytesOf } from '../shared/span-plan.js';
import { ArenaFull } from '../shared/arena.js';
import type { Board } from '../shared/board.js';
import { Field, Interest, Payload, CallState, type Slots } from '../shared/slots.js';
import { because, type Reason } from '../shared/reasons.js';
import { Frame } from './frame.js';
import type { Framing } from './framing.js';
import { IssuedCall, Derivation, type WrittenView } from './call.js';
import { Future, LOST, NotKnown, UNKNOWN, type Producer } from './future.js';
import { InputEncoder, type InputsHost } from './inputs.js';
import { FileVersions, type FileVersionsHost } from './staging.js';
import type { Owner, CallWindow } from './window.js';
import { EpochTables } from './tables.js';
import { stopRenaming, Writers } from './writers.js';

/** Thrown through the slice when the scout can see no further, or has been called back. */
export const STOP = Object.freeze({ superscalar: 'stop' });

/** Call numbers must fit an int32. The main program starts a new pool well before this. */
const LAST_CALL = 0x7ff00000;
const NO_FILES: readonly Declared[] = [];
const EAGER_OUTCOME_BYTES = 256;
const LONGEST_SLEEP_MS = 50;

/** What goes with a call's inputs. */
export interface CallExtras {
  readonly declared: readonly Declared[];
  readonly context?: Uint8Array | undefined;
  readonly hints?: (() => Hints) | undefined;
}

/** One run of the scout: from a resume point to the end of its function, or as far as it can see. */
export class Epoch implements VertexRunner<Vertex>, InputsHost, Owner, FileVersionsHost {
  readonly realm: Realm;
  readonly slots: Slots;
  readonly takesHints: boolean;
  readonly writers: Writers;
  readonly versions: Versions<IssuedCall>;
  readonly tables: EpochTables;
  readonly files: FileTimeline;
  /** The place in program order from which the scout looks at memory. */
  viewpoint = Infinity;
  afterGap = false;
  ended = false;
  /** It was started early, to make values that the main program could not send to a later epoch. */
  holdsOwnState = false;
  readonly #id: number;
  readonly #board: Board;
  readonly #window: CallWindow;
  readonly #framing: Framing;
  readonly #staging: FileVersions;
  readonly #scheduler = new Scheduler<Vertex>(this);
  readonly #inputs: InputEncoder;
  /** The latest calls of each task that has a `@limit`. */
  readonly #recent = new Map<number, IssuedCall[]>();
  /** The frame that small calls are joining. Nobody else knows of it yet. */
  #frame: Frame | undefined;
  readonly #lens: Lens = {
    resolve: (found) => {
      const value = Future.peek(found);
      if (this.writers.isEmpty) return value;
      for (let writer; (writer = this.writers.before(Infinity, value as object));) this.#awaitWriter(writer);
      return value;
    },
    isLeaf: (value) => Future.is(value),
    contentsOf: (span) => {
      for (let writer; (writer = this.versions.writerOf(span));) this.#awaitWriter(writer);
      this.versions.copyBack(span);
      return new Uint8Array(span.buffer, span.start, span.length).slice();
    },
  };
  #order = 0;
  #openTries = 0;
  #triesOpenSinceCall = 0;

  constructor(id: number, board: Board, window: CallWindow, framing: Framing, realm: Realm) {
    this.#id = id;
    this.#board = board;
    this.#window = window;
    this.#framing = framing;
    this.realm = realm;
    this.slots = board.slots;
    this.writers = new Writers(realm);
    this.tables = new EpochTables(board, realm);
    this.takesHints = board.setup.hasDispatcher === true;
    const isCancelled = (): boolean => this.isCancelled;
    this.versions = new Versions(board.arena, ({ number }) =>
      window.awaitWriteBacks(number, number, isCancelled),
    );
    this.#inputs = new InputEncoder(this, board);
    this.#staging = new FileVersions(id, board, window, this);
    this.files = this.#staging.timeline;
  }

  get isCancelled(): boolean {
    return this.#board.program.cancelled.get() >= this.#id;
  }

  /** Puts a small call in a frame. Any other must be issued. */
  join(taskId: number, inputs: unknown[]): Future | undefined {
    const framing = this.#framing;
    const tree = framing.treeOf(taskId, inputs, this.realm, this.#lens);
    let frame = this.#frame;
    const tokens = tree?.tokens ?? inputs;
    let size = framing.sizeFor(taskId, tokens, frame);
    if (frame && (size <= frame.size || frame.openTries !== this.#triesOpenSinceCall)) {
      this.sealFrame();
      size = framing.sizeFor(taskId, tokens, (frame = undefined));
    }
    if (frame === undefined) {
      if (size < 2) return undefined;
      this.#awaitRoom();
      const task = this.#board.setup.manifest.tasks[taskId];
      frame = this.#frame = new Frame(this.#order++, this.#window.next, task, this.#triesOpenSinceCall);
      this.files.issue(frame.number, NO_FILES);
      frame.isAfterGap = this.afterGap;
      // At an `await` another chain may go on, and the program's chains may take turns in another order.
      if (this.#board.setup.manifest.scoutIsAsync && task.awaited === undefined)
        queueMicrotask(() => this.sealFrame());
    }
    const result = frame.add(taskId, this.afterGap, tokens, tree?.objects);
    if (tree) this.#markWrites(frame, this.#board.setup.manifest.tasks[taskId], inputs);
    this.afterGap = false;
    this.#triesOpenSinceCall = this.#openTries;
    framing.issued(frame, taskId, size);
    this.joined?.(taskId);
    if (frame.size >= frame.limit) this.sealFrame();
    else this.#board.scout.filling.store(frame.size);
    return result;
  }

  /** For a kind of epoch that keeps a record: a call of this task has become a member. */
  protected joined?(taskId: number): void;

  /** The number of the slot that is issued next. */
  get nextCall(): number {
    return this.#window.next;
  }

  /** Issues the open frame. The scout must do so before it waits, and before it issues any other call. */
  sealFrame(): void {
    const frame = this.#frame;
    if (frame === undefined) return;
    this.#frame = undefined;
    this.#board.scout.filling.set(0);
    this.#announce(frame, frame.taskIds[0], frame.isAfterGap, frame.openTries);
    for (let i = 0; i < frame.producers.length; i++) this.block(frame, frame.producers[i]);
    this.#scheduler.issue(frame);
    this.#window.noteLink(frame);
    frame.hadToWait = true;
    if (this.slots.state(frame.number) === CallState.Void) this.end();
  }

  issue(taskId: number, inputs: unknown[], { declared, context, hints }: CallExtras): IssuedCall {
    this.#awaitRoom();
    const task = this.#board.setup.manifest.tasks[taskId];
    const call = new IssuedCall(this.#order++, this.#window.next, task, inputs);
    const writers = this.files.issue(call.number, declared);
    this.#announce(call, taskId, this.afterGap, this.#triesOpenSinceCall);
    this.afterGap = false;
    this.#triesOpenSinceCall = this.#openTries;
    this.#framing.issued(call, taskId, this.#framing.sizeFor(taskId, inputs, undefined));
    if (context) this.slots.put(call.number, Payload.Context, context);
    if (this.takesHints) call.hints = hints;
    if (declared.length > 0) this.#declare(call, declared, writers);
    if (task.limit !== undefined) this.#queueBehindLimit(call, taskId, task.limit);
    this.#scheduler.issue(call);
    if (this.slots.state(call.number) === CallState.Void) this.stop();
    this.#window.noteLink(call);
    call.hadToWait = true;
    return call;
  }

  /** A step for `compute`, which has just failed for want of `blocker`. */
  defer(compute: () => unknown[], blocker: Vertex): Derivation {
    const derivation = new Derivation(this.#order++, compute);
    this.block(derivation, blocker);
    return derivation;
  }

  /** The main program changes `object` in a way that the scout does not know. */
  lose(object: object): void {
    this.writers.lose(object);
    this.versions.doubt();
  }

  enterTry(bit: number): void {
    this.#openTries |= bit;
    // The main program may already be inside it at the handover.
    if (this.#order === 0) this.#triesOpenSinceCall |= bit;
  }

  leaveTry(bit: number): void {
    this.#openTries &= ~bit;
    this.#triesOpenSinceCall &= ~bit;
  }

  end(): void {
    this.sealFrame();
    if (this.ended) return;
    this.#framing.endBurst();
    this.ended = true;
    this.#board.scout.ended.set(this.#id);
    this.#board.futexes.main.wake();
  }

  stop(): never {
    this.end();
    throw STOP;
  }

  /** Keeps the graph moving until `done`, or until the main program calls the scout back. */
  serveUntil(done: () => boolean): void {
    this.sealFrame();
    for (;;) {
      const seen = this.#board.futexes.scout.get();
      this.#window.update();
      if (done() || this.isCancelled) return;
      this.#board.sleep(this.#board.futexes.scout, seen, Math.min(LONGEST_SLEEP_MS, this.#window.patienceMs));
    }
  }

  /** Waits for a step whose value decides what the scout does next. */
  awaitStep(step: Vertex): void {
    this.sealFrame();
    this.#framing.endBurst();
    this.#watch(step);
    this.serveUntil(() => step.stage === 'done' || step.stage === 'failed');
  }

  /** Waits until the main program asks for the next call. */
  awaitMain(): void {
    this.sealFrame();
    const { next } = this.#window;
    this.#board.scout.awaits.set(next + 1);
    this.#board.futexes.main.wake();
    this.serveUntil(() => this.#board.program.starves.get() === next + 1);
    this.#board.scout.awaits.set(0);
  }

  close(): void {
    this.#staging.close(() => this.#window.passUpTo(this.#window.next));
    this.versions.close();
    this.#inputs.close();
    this.tables.close();
  }

  block(step: Vertex, producer: Vertex): void {
    // A step that learnt late what it reads may find a version from its own future.
    this.#scheduler.block(step, producer.order < step.order ? producer : LOST);
    this.#watch(producer);
    const latest = producer instanceof IssuedCall ? producer.number : (producer as Producer).after;
    if (latest > (step as Producer).after) (step as Producer).after = latest;
  }

  prepare(step: Vertex, finished?: Vertex): void {
    if (step instanceof Derivation) return this.#derive(step);
    const call = step as IssuedCall;
    if (call.stage !== 'waiting') return;
    this.versions.doubt();
    try {
      if (call instanceof Frame) {
        if (call.blockers === 0) this.slots.put(call.number, Payload.Input, call.encode());
        return;
      }
      if (call.task.mainOnly !== undefined) {
        this.writers.mark(call);
        return this.#leaveToMain(call, call.task.mainOnly);
      }
      this.#inputs.prepare(call, finished);
      if (call.hints) this.#publishHints(call);
      if (finished === undefined || call.blockers > 0 || !call.declaresInput) return;
      for (const writer of this.files.blockers(call.number))
        this.block(call, this.#window.at(writer) ?? LOST);
    } catch (error) {
      if (error instanceof CannotTravel) this.#leaveToMain(call, because('input', error.message));
      else if (error instanceof ArenaFull) this.#leaveToMain(call, because('noMemory'));
      else if (error instanceof NotKnown) this.block(call, LOST);
      else throw error;
    }
  }

  start(step: Vertex): void {
    if (!(step instanceof IssuedCall)) return this.#scheduler.finish(step);
    if (step.task.seesContext) this.#staging.lend(step);
    step.dispatched = true;
    this.#board.enqueue(step.number, step.hadToWait);
    this.#board.tellMain(step.number);
  }

  drop(step: Vertex): void {
    if (!(step instanceof IssuedCall)) return;
    this.slots.end(step.number, CallState.Void);
    this.#board.tellMain(step.number);
    this.#giveUp(step);
  }

  finished(call: IssuedCall): void {
    this.#framing.finished(call);
    const state = this.slots.state(call.number);
    if (state === CallState.Abandoned) {
      if (this.#board.reasonOf(call.number).code === 'needsOldContents') stopRenaming(call.task);
      return this.#fail(call);
    }
    if (call.task.seesContext && !this.#staging.admit(call)) return;
    if (call.stage === 'running' && !this.#absorb(call, state === CallState.Threw)) return this.#fail(call);
    this.#staging.finished(call);
    this.writers.unmark(call);
    this.#scheduler.finish(call);
    this.#staging.checkFollowers(call);
  }

  squashed(call: IssuedCall): void {
    this.#framing.squashed(call);
    if (!call.dispatched) this.slots.end(call.number, CallState.Void);
    this.#fail(call);
  }

  released(call: IssuedCall): void {
    const { bindings } = call;
    for (let i = 0; bindings && i < bindings.length; i++) this.versions.release(bindings[i]);
    if (call.blocks) for (const block of call.blocks) block.release();
    call.bindings = call.blocks = call.graph = call.files = undefined;
    this.#staging.released(call);
  }

  /** A member carries its inputs, so they must be there. Throws `CannotTravel` unless that takes only small calls. */
  #awaitWriter(writer: Vertex): void {
    const isSoon =
      writer instanceof IssuedCall && writer !== this.#frame && this.#holdsOnlySmallCalls(writer);
    if (isSoon) {
      this.#watch(writer);
      this.serveUntil(() => writer.stage === 'done' || writer.stage === 'failed');
    }
    if (!isSoon || writer.stage !== 'done' || writer.writtenObjects)
      throw new CannotTravel('what an earlier call has yet to change');
  }

  #holdsOnlySmallCalls(last: IssuedCall): boolean {
    for (let number = this.#window.oldest; last.stage === 'waiting' && number < last.number; number++) {
      const { stage } = this.#window.at(number)!;
      if (stage !== 'done' && !this.#framing.isSmall(this.slots.get(number, Field.Task))) return false;
    }
    return last.stage !== 'failed' && this.#framing.isSmall(this.slots.get(last.number, Field.Task));
  }

  /** Later calls find what the latest member changes as they would if it had been issued alone. */
  #markWrites(frame: Frame, task: TaskInfo, inputs: unknown[]): void {
    if (task.writes.length === 0) return;
    const earlier = frame.writtenViews ?? [];
    frame.inputs = inputs;
    frame.writtenViews = undefined;
    this.writers.mark(frame, task);
    for (const written of (frame.writtenViews as WrittenView[] | undefined) ?? []) {
      if (earlier.at(-1)?.view === written.view) continue;
      const binding = this.versions.bind(written.span, 'change', frame);
      const target = this.#board.arena.view(binding.target, written.span.length);
      target.set(bytesOf(written.span));
      (frame.bindings ??= []).push(binding);
      frame.addTarget(written.view, target);
      earlier.push(written);
    }
    frame.inputs = undefined;
    frame.writtenViews = earlier;
    this.versions.doubt();
  }

  #awaitRoom(): void {
    this.#window.update();
    for (
      let excess;
      !this.isCancelled &&
      (excess = this.#window.excess(this.files.stagedBytes, this.versions.targetBytes)) > 0;
    ) {
      const wanted = this.#window.oldest + excess;
      this.#board.scout.awaits.set(wanted);
      this.#board.futexes.main.wake();
      this.serveUntil(() => this.#window.deepen() || this.#window.oldest >= wanted);
      this.#board.scout.awaits.set(0);
    }
    if (this.#board.program.drained.load() >= this.#id) this.stop();
    // A helper may have caught the throw of a guard.
    if (this.ended || this.isCancelled || takeAbandonment() || this.#window.next >= LAST_CALL) this.stop();
  }

  #announce(call: IssuedCall, taskId: number, isAfterGap: boolean, openTries: number): void {
    // Others may have come to wait for a frame while it was open.
    const interest = call.waiters ? Interest.Blocks : call.task.seesContext ? Interest.Files : Interest.None;
    const members = call instanceof Frame ? call.size : 0;
    this.slots.open(call.number, taskId, members, isAfterGap, openTries, interest);
    this.#window.add(call, this);
    this.#board.scout.issued.set(call.number + 1);
    // The coordinator waits for a second call before it starts the workers.
    if (call.number === 1) this.#board.futexes.coordinator.wake();
    this.#board.tellMain(call.number);
  }

  /** `writers` are the unfinished calls whose files it reads. */
  #declare(call: IssuedCall, declared: readonly Declared[], writers: readonly number[]): void {
    call.declaresInput = declared.some(({ direction }) => direction !== 'out');
    call.declaresOutput = declared.some(({ direction }) => direction !== 'in');
    this.slots.putData(call.number, Payload.Files, declared);
    for (const writer of writers) this.block(call, this.#window.at(writer) ?? LOST);
  }

  /** They are mostly made of the call's inputs, and so are known no later than those. */
  #publishHints(call: IssuedCall): void {
    try {
      this.slots.putData(call.number, Payload.Hints, call.hints!());
      call.hints = undefined;
    } catch (error) {
      if (!(error instanceof NotKnown)) throw error;
      if (call.task.requires) this.block(call, error.step.stage === 'done' ? LOST : error.step);
    }
  }

  #queueBehindLimit(call: IssuedCall, taskId: number, limit: number): void {
    const recent = this.#recent.get(taskId) ?? [];
    this.#recent.set(taskId, recent);
    if (recent.push(call) > limit) this.block(call, recent.shift()!);
  }

  #watch(step: Vertex): void {
    if (step instanceof IssuedCall && step.number >= this.#window.oldest)
      this.slots.set(step.number, Field.Awaited, Interest.Blocks);
  }

  #derive(derivation: Derivation): void {
    if (derivation.blockers > 0) return;
    const { viewpoint } = this;
    this.viewpoint = derivation.order;
    try {
      derivation.values = derivation.compute!();
      derivation.compute = undefined;
    } catch (error) {
      this.block(derivation, error instanceof NotKnown && error.step.stage !== 'done' ? error.step : LOST);
    } finally {
      this.viewpoint = viewpoint;
    }
  }

  /** Repeats a finished call's changes on the scout's own objects. */
  #absorb(call: IssuedCall, threw: boolean): boolean {
    let graph = call.graph!;
    let bytes = this.slots.read(call.number, Payload.Outcome);
    if (call instanceof Frame) {
      call.absorb(bytes, this.realm);
      return true;
    }
    if (graph.tables) {
      const followed = this.tables.follow(bytes, graph);
      if (followed === undefined) return false;
      ({ bytes, graph } = followed);
    }
    if (!threw && bytes.length > EAGER_OUTCOME_BYTES && !outcomeChangesInput(bytes)) {
      // A large one is known only while it is in its slot.
      const copy = bytes.length < LARGE_OUTCOME || !outcomeIsLoneResult(bytes) ? bytes.slice() : undefined;
      call.values = () => (copy || call.graph ? applyOutcome(copy ?? bytes, graph, this.realm) : [UNKNOWN]);
      return true;
    }
    try {
      call.values = applyOutcome(bytes, graph, this.realm);
      if (threw) call.values[0] = UNKNOWN;
      return true;
    } catch (error) {
      if (error instanceof CannotTravel) return false;
      throw error;
    }
  }

  #leaveToMain(call: IssuedCall, reason: Reason | string): void {
    this.slots.clear(call.number);
    this.#board.explain(call.number, reason);
    this.slots.end(call.number, CallState.Abandoned);
    this.#board.tellMain(call.number);
    this.#fail(call);
  }

  #fail(call: IssuedCall): void {
    this.#giveUp(call);
    this.#scheduler.fail(call);
  }

  /** What the call would have written stays unknown for the rest of the epoch. */
  #giveUp(call: IssuedCall): void {
    for (const { view } of call.writtenViews ?? []) this.lose(view);
    call.inputs = call.snapshot = undefined;
    this.#staging.failed(call);
  }
}
