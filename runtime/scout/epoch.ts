import type { Declared } from '../effects/files/view.js';
import { takeAbandonment } from '../effects/io/abandon.js';
import type { Hints } from '../manifest.js';
import type { Vertex } from './scheduler.js';
import { Interest, Payload, CallState, WINDOW } from '../shared/slots.js';
import { Frame } from './frame.js';
import { IssuedCall, Derivation } from './call.js';
import { LOST, type Future } from './future.js';
import { MemberInputs } from './member-inputs.js';
import { Splitter, type BodySlice } from './splitter.js';
import { TaskGraph } from './task-graph.js';
import type { Block } from '../values/blocks/block.js';
import type { WorkList } from './work-list.js';

/** Thrown through the slice when the scout can see no further, or has been called back. */
export const STOP = Object.freeze({ superscalar: 'stop' });

/** Call numbers must fit an int32. The main program starts a new pool well before this. */
const LAST_CALL = 0x7ff00000;
const NO_FILES: readonly Declared[] = [];
const LONGEST_SLEEP_MS = 50;

/** What goes with a call's inputs. */
export interface CallExtras {
  readonly declared: readonly Declared[];
  readonly context?: Uint8Array | undefined;
  readonly hints?: (() => Hints) | undefined;
  readonly contents?: readonly Block[] | undefined;
}

interface MemberFiles {
  /** With resolved paths. */
  readonly declared: readonly Declared[];
  /** The unfinished calls whose files it reads. */
  readonly writers: readonly IssuedCall[];
}

/** One run of the scout: from a resume point to the end of its function, or as far as it can see. */
export class Epoch extends TaskGraph {
  readonly takesHints = this.board.setup.hasDispatcher === true;
  afterGap = false;
  ended = false;
  /** The innermost that the slice is going through. */
  workList: WorkList | undefined;
  /** The latest calls of each task that has a `@limit`. */
  readonly #recent = new Map<number, IssuedCall[]>();
  /** The frame that small calls are joining. Nobody else knows of it yet. */
  #frame: Frame | undefined;
  readonly #memberInputs = new MemberInputs(this, () => this.#frame);
  #splitter: Splitter | undefined;
  #order = 0;
  #openTries = 0;
  #triesOpenSinceCall = 0;

  /** `bodies` are the slices of the tasks that call tasks. */
  splitWith(bodies: readonly (BodySlice | undefined)[]): void {
    const { tasks } = this.board.setup.manifest;
    if (bodies.length > 0 || tasks.some(({ spreadsInPlace }) => spreadsInPlace))
      this.#splitter = new Splitter(this, bodies);
  }

  /** Whether the slice that is running is that of a split call's body. */
  get isNested(): boolean {
    return this.#splitter !== undefined && this.#splitter.parent > 0;
  }

  /** Runs the slice of a split call's body, while the epoch's own is waiting or over. */
  runNested(slice: () => void): void {
    const { workList } = this;
    this.workList = undefined;
    const outer = [this.afterGap, this.#openTries, this.#triesOpenSinceCall, this.viewpoint] as const;
    [this.afterGap, this.#openTries, this.#triesOpenSinceCall, this.viewpoint] = [false, 0, 0, Infinity];
    try {
      slice();
    } catch {
      // Whatever ended it, the main program will meet it itself.
    }
    this.sealFrame();
    [this.afterGap, this.#openTries, this.#triesOpenSinceCall, this.viewpoint] = outer;
    this.workList = workList;
  }

  override start(step: Vertex): void {
    if (!(step instanceof IssuedCall && this.#splitter?.holds(step))) super.start(step);
  }

  /** Starts a call that the splitter has held. */
  dispatch(call: IssuedCall): void {
    super.start(call);
  }

  /** Lets the workers have all that is ready, since the slice will issue nothing for a while. */
  flush(): void {
    this.sealFrame();
    this.#splitter?.release();
  }

  /** The same, where the slice is at rest, so that calls can be split first. */
  balance(): void {
    this.sealFrame();
    this.#splitter?.balance();
  }

  /** Puts a small call in a frame. Any other must be issued. `extras` are for one that depends on state. */
  join(taskId: number, inputs: unknown[], extras?: CallExtras): Future | undefined {
    if (this.#splitter?.keepsApart(taskId) || this.workList?.allowsFrames === false) {
      this.sealFrame();
      return undefined;
    }
    const framing = this.framing;
    const tree = framing.treeOf(taskId, inputs, this.realm, this.#memberInputs);
    const files = extras && this.#filesOfMember(taskId, extras);
    if (extras && !files) {
      this.sealFrame();
      return undefined;
    }
    let frame = this.#frame;
    const tokens = tree?.tokens ?? inputs;
    let size = framing.sizeFor(taskId, tokens, frame, files?.writers);
    if (frame && (size <= frame.size || frame.openTries !== this.#triesOpenSinceCall)) {
      this.sealFrame();
      size = framing.sizeFor(taskId, tokens, (frame = undefined), files?.writers);
    }
    if (frame === undefined) {
      if (size < 2) return undefined;
      this.#awaitRoom();
      const task = this.board.setup.manifest.tasks[taskId];
      frame = this.#frame = new Frame(this.#order++, this.window.next, task, this.#triesOpenSinceCall);
      this.files.add(frame.number, NO_FILES);
      frame.isAfterGap = this.afterGap;
      // At an `await` another chain may go on, and the program's chains may take turns in another order.
      if (this.board.setup.manifest.scoutIsAsync && task.awaited === undefined)
        queueMicrotask(() => this.sealFrame());
    }
    const result = frame.add(taskId, this.afterGap, tokens, tree?.objects);
    if (tree) this.#memberInputs.markWrites(frame, this.board.setup.manifest.tasks[taskId], inputs);
    if (files) this.#addFiles(frame, extras.context!, files);
    this.afterGap = false;
    this.#triesOpenSinceCall = this.#openTries;
    framing.issued(frame, taskId, size);
    this.joined?.(taskId);
    if (frame.size >= frame.limit) this.sealFrame();
    else this.board.scout.filling.store(frame.size);
    return result;
  }

  /** For a kind of epoch that keeps a record: a call of this task has become a member. */
  protected joined?(taskId: number): void;

  /** The number of the slot that is issued next. */
  get nextCall(): number {
    return this.window.next;
  }

  /** Issues the open frame. The scout must do so before it waits, and before it issues any other call. */
  sealFrame(): void {
    const frame = this.#frame;
    if (frame === undefined) return;
    this.#frame = undefined;
    this.board.scout.filling.set(0);
    this.#announce(frame, frame.taskIds[0], frame.isAfterGap, frame.openTries);
    if (frame.context) this.slots.put(frame.number, Payload.Context, frame.context);
    for (let i = 0; i < frame.producers.length; i++) this.block(frame, frame.producers[i]);
    this.scheduler.issue(frame);
    this.window.noteLink(frame);
    frame.hadToWait = true;
    if (this.slots.state(frame.number) === CallState.Void) this.end();
  }

  issue(taskId: number, inputs: unknown[], { declared, context, hints, contents }: CallExtras): IssuedCall {
    this.#awaitRoom();
    const task = this.board.setup.manifest.tasks[taskId];
    const call = new IssuedCall(this.#order++, this.window.next, task, inputs);
    const writers = this.files.issue(call.number, declared);
    this.#announce(call, taskId, this.afterGap, this.#triesOpenSinceCall);
    this.afterGap = false;
    this.#triesOpenSinceCall = this.#openTries;
    this.framing.issued(call, taskId, this.framing.sizeFor(taskId, inputs, undefined));
    if (context) this.slots.put(call.number, Payload.Context, context);
    if (this.takesHints || task.hasResources) call.hints = hints;
    call.contents = contents;
    if (contents) call.blocks = contents.map((block) => block.hold());
    if (declared.length > 0) this.#declare(call, declared, writers);
    if (task.limit !== undefined) this.#queueBehindLimit(call, taskId, task.limit);
    this.scheduler.issue(call);
    if (this.slots.state(call.number) === CallState.Void) this.stop();
    this.window.noteLink(call);
    call.hadToWait = true;
    this.#splitter?.issued(call);
    return call;
  }

  /** A step for `compute`, which has just failed for want of `blocker`. */
  defer(compute: () => unknown[], blocker: Vertex): Derivation {
    const derivation = new Derivation(this.#order++, compute);
    this.block(derivation, blocker);
    return derivation;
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
    if (this.#splitter?.end() || this.ended) return;
    this.framing.endBurst();
    this.ended = true;
    this.board.scout.ended.set(this.id);
    this.board.futexes.main.wake();
  }

  stop(): never {
    this.end();
    throw STOP;
  }

  /** Keeps the graph moving until `done`, or until the main program calls the scout back. */
  serveUntil(done: () => boolean, maySplit = false): void {
    const splitter = this.#splitter;
    this.sealFrame();
    if (splitter?.mayWait === false) this.stop();
    for (;;) {
      const seen = this.board.futexes.scout.get();
      this.window.update();
      if (done() || this.isCancelled) return;
      if (maySplit) splitter?.balance();
      else splitter?.release();
      if (splitter && done()) return;
      const patienceMs = Math.min(LONGEST_SLEEP_MS, this.window.patienceMs, splitter?.patienceMs ?? Infinity);
      this.board.sleep(this.board.futexes.scout, seen, patienceMs);
    }
  }

  /** Waits for a step whose value decides what the scout does next. */
  awaitStep(step: Vertex): void {
    this.sealFrame();
    this.framing.endBurst();
    this.watch(step);
    this.dependences.needResults();
    this.serveUntil(() => step.stage === 'done' || step.stage === 'failed', true);
  }

  /** From now on the main program may make the calls in any order. */
  announceAnyOrder(): void {
    this.board.scout.anyOrder.set(this.id);
  }

  /** Waits until `done`, which only the main program can bring about. By default that asks for the next call. */
  awaitMain(done?: () => boolean): void {
    this.balance();
    const { next } = this.window;
    this.board.scout.awaits.set(next + 1);
    this.board.futexes.main.wake();
    this.serveUntil(done ?? (() => this.board.program.starves.get() === next + 1));
    this.board.scout.awaits.set(0);
  }

  /** Undefined if the call must travel alone. Members see the same process, and only each other's changes to files. */
  #filesOfMember(taskId: number, { declared, context }: CallExtras): MemberFiles | undefined {
    if (!this.framing.isSmall(taskId) || this.files.hasChanged) return undefined;
    if ((this.#frame?.context ?? context) !== context) this.sealFrame();
    const resolved = this.files.resolve(declared);
    const writers = this.files
      .writersOf(resolved)
      ?.map((number) => (number === this.#frame?.number ? this.#frame : this.window.at(number)));
    return writers?.every((writer) => writer !== undefined) ? { declared: resolved, writers } : undefined;
  }

  #addFiles(frame: Frame, context: Uint8Array, { declared, writers }: MemberFiles): void {
    frame.context = context;
    frame.seesContext = true;
    frame.declaresOutput ||= declared.some(({ direction }) => direction !== 'in');
    this.files.add(frame.number, declared);
    for (const writer of writers) frame.need(writer);
  }

  #awaitRoom(): void {
    this.window.update();
    for (
      let excess;
      !this.isCancelled &&
      (excess = this.window.excess(this.files.stagedBytes, this.versions.targetBytes)) > 0;
    ) {
      if (this.isNested && this.window.deepen(true)) continue;
      if (this.#splitter?.mayWait === false) this.stop();
      const wanted = this.window.oldest + excess;
      this.board.scout.awaits.set(wanted);
      this.board.futexes.main.wake();
      this.serveUntil(() => this.window.deepen() || this.window.oldest >= wanted);
      this.board.scout.awaits.set(0);
    }
    if (this.board.program.drained.load() >= this.id) this.stop();
    // A helper may have caught the throw of a guard.
    const isOver = this.isNested ? this.#splitter!.isOver : this.ended;
    if (isOver || this.isCancelled || takeAbandonment() || this.window.next >= LAST_CALL) this.stop();
  }

  #announce(call: IssuedCall, taskId: number, isAfterGap: boolean, openTries: number): void {
    // Others may have come to wait for a frame while it was open.
    const interest = call.waiters ? Interest.Blocks : call.seesContext ? Interest.Files : Interest.None;
    const members = call instanceof Frame ? call.size : 0;
    this.slots.open(call.number, taskId, members, isAfterGap, openTries, interest);
    if (this.#splitter) this.board.scout.parents[call.number % WINDOW] = this.#splitter.parent;
    this.window.add(call, this);
    this.board.scout.issued.set(call.number + 1);
    // The coordinator waits for a second call before it starts the workers.
    if (call.number === 1) this.board.futexes.coordinator.wake();
    this.board.tellMain(call.number);
  }

  /** `writers` are the unfinished calls whose files it reads. */
  #declare(call: IssuedCall, declared: readonly Declared[], writers: readonly number[]): void {
    call.declaresInput = declared.some(({ direction }) => direction !== 'out');
    call.declaresOutput = declared.some(({ direction }) => direction !== 'in');
    this.slots.putData(call.number, Payload.Files, declared);
    for (const writer of writers) this.block(call, this.window.at(writer) ?? LOST);
  }

  #queueBehindLimit(call: IssuedCall, taskId: number, limit: number): void {
    const recent = this.#recent.get(taskId) ?? [];
    this.#recent.set(taskId, recent);
    if (recent.push(call) > limit) this.block(call, recent.shift()!);
  }
}
