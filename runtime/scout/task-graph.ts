import type { FileTimeline } from '../effects/files/timeline.js';
import { applyOutcome, CannotTravel, outcomeChangesInput } from '../values/codec/index.js';
import { LARGE_OUTCOME, outcomeIsLoneResult } from '../values/codec/outcome.js';
import type { Realm } from '../values/realm.js';
import { Versions } from '../values/blocks/versions.js';
import { Scheduler, type VertexRunner, Vertex } from './scheduler.js';
import { ArenaFull } from '../shared/arena.js';
import type { Board } from '../shared/board.js';
import { Field, Interest, Payload, CallState, type Slots } from '../shared/slots.js';
import { because, type Reason } from '../shared/reasons.js';
import { ownMemoryGb } from '../shared/resources.js';
import { Admission } from './admission.js';
import { Dependences } from './dependences.js';
import { Frame } from './frame.js';
import type { Framing } from './framing.js';
import { IssuedCall, Derivation } from './call.js';
import { LOST, NotKnown, UNKNOWN, type Producer } from './future.js';
import { InputEncoder, type InputsHost } from './inputs.js';
import { FileVersions, type FileVersionsHost } from './staging.js';
import type { Owner, CallWindow } from './window.js';
import { EpochTables } from './tables.js';
import { stopRenaming, Writers } from './writers.js';

const EAGER_OUTCOME_BYTES = 256;

/** The calls that one epoch has issued. It starts each when its inputs are there, and hands its outcome on. */
export class TaskGraph implements VertexRunner<Vertex>, InputsHost, Owner, FileVersionsHost {
  readonly board: Board;
  readonly window: CallWindow;
  readonly framing: Framing;
  readonly realm: Realm;
  readonly slots: Slots;
  readonly writers: Writers;
  readonly versions: Versions<IssuedCall>;
  readonly tables: EpochTables;
  readonly files: FileTimeline;
  /** The place in program order from which the scout looks at memory. */
  viewpoint = Infinity;
  /** It was started early, to make values that the main program could not send to a later epoch. */
  holdsOwnState = false;
  protected readonly id: number;
  protected readonly staging: FileVersions;
  protected readonly scheduler = new Scheduler<Vertex>(this);
  protected readonly dependences: Dependences;
  readonly #inputs: InputEncoder;
  #admission: Admission<IssuedCall> | undefined;
  /** The first call with resources that is left to the main thread, where nobody counts them. */
  #firstUncounted = Infinity;

  constructor(id: number, board: Board, window: CallWindow, framing: Framing, realm: Realm) {
    this.id = id;
    this.board = board;
    this.window = window;
    this.framing = framing;
    this.realm = realm;
    this.slots = board.slots;
    this.dependences = new Dependences(board);
    this.writers = new Writers(realm);
    this.tables = new EpochTables(board, realm);
    const isCancelled = (): boolean => this.isCancelled;
    this.versions = new Versions(board.arena, ({ number }) =>
      window.awaitWriteBacks(number, number, isCancelled),
    );
    this.#inputs = new InputEncoder(this, board);
    this.staging = new FileVersions(id, board, window, this);
    this.files = this.staging.timeline;
  }

  get isCancelled(): boolean {
    return this.board.program.cancelled.get() >= this.id;
  }

  /** The main program changes `object` in a way that the scout does not know. */
  lose(object: object): void {
    this.writers.lose(object);
    this.versions.doubt();
  }

  close(): void {
    this.staging.close(() => this.window.passUpTo(this.window.next));
    this.versions.close();
    this.#inputs.close();
    this.tables.close();
  }

  block(step: Vertex, producer: Vertex): void {
    // A step that learnt late what it reads may find a version from its own future.
    this.scheduler.block(step, producer.order < step.order ? producer : LOST);
    this.watch(producer);
    const latest = producer instanceof IssuedCall ? producer.number : (producer as Producer).after;
    if (latest > (step as Producer).after) (step as Producer).after = latest;
    if (step instanceof IssuedCall && latest >= 0) this.dependences.note(latest, step.number);
  }

  watch(step: Vertex): void {
    if (step instanceof IssuedCall && step.number >= this.window.oldest)
      this.slots.set(step.number, Field.Awaited, Interest.Blocks);
  }

  prepare(step: Vertex, finished?: Vertex): void {
    if (step instanceof Derivation) return this.#derive(step);
    const call = step as IssuedCall;
    if (call.stage !== 'waiting' || call.gate) return;
    this.versions.doubt();
    try {
      if (call instanceof Frame) {
        if (call.blockers === 0) this.slots.put(call.number, Payload.Input, call.encode());
        return;
      }
      const refusal =
        call.task.mainOnly ?? (this.dependences.endsInPlace(call.number) ? because('ownShare') : undefined);
      if (refusal !== undefined) {
        this.writers.mark(call);
        return this.leaveToMain(call, refusal);
      }
      this.#inputs.prepare(call, finished);
      if (call.hints) this.#publishHints(call);
      if (finished !== undefined && call.blockers === 0 && call.declaresInput)
        for (const writer of this.files.blockers(call.number))
          this.block(call, this.window.at(writer) ?? LOST);
      if (call.resources && call.blockers === 0 && call.stage === 'waiting') this.#awaitResources(call);
    } catch (error) {
      if (error instanceof CannotTravel) this.leaveToMain(call, because('input', error.message));
      else if (error instanceof ArenaFull) this.leaveToMain(call, because('noMemory'));
      else if (error instanceof NotKnown) this.block(call, LOST);
      else throw error;
    }
  }

  start(step: Vertex): void {
    if (!(step instanceof IssuedCall)) return this.scheduler.finish(step);
    if (step.seesContext) this.staging.lend(step);
    step.dispatched = true;
    this.board.enqueue(step.number, step.hadToWait);
    this.board.tellMain(step.number);
  }

  repeat(call: IssuedCall): void {
    this.framing.repeated(call);
    this.start(call);
  }

  drop(step: Vertex): void {
    if (!(step instanceof IssuedCall)) return;
    this.slots.end(step.number, CallState.Void);
    this.board.tellMain(step.number);
    this.#giveUp(step);
  }

  finished(call: IssuedCall): void {
    this.framing.finished(call);
    const state = this.slots.state(call.number);
    if (call.resources) this.#freeResources(call, state === CallState.Abandoned);
    if (state === CallState.Abandoned) {
      if (this.board.reasonOf(call.number).code === 'needsOldContents') stopRenaming(call.task);
      return this.fail(call);
    }
    if (call.seesContext && !this.staging.admit(call)) return;
    if (call.stage === 'running' && !this.#absorb(call, state === CallState.Threw)) return this.fail(call);
    this.staging.finished(call);
    this.writers.unmark(call);
    this.scheduler.finish(call);
    this.staging.checkFollowers(call);
  }

  squashed(call: IssuedCall): void {
    this.framing.squashed(call);
    if (!call.dispatched) this.slots.end(call.number, CallState.Void);
    this.fail(call);
    if (call.resources) this.#freeResources(call, false);
  }

  released(call: IssuedCall): void {
    const { bindings } = call;
    for (let i = 0; bindings && i < bindings.length; i++) this.versions.release(bindings[i]);
    if (call.blocks) for (const block of call.blocks) block.release();
    call.bindings = call.blocks = call.graph = call.files = undefined;
    this.staging.released(call);
  }

  /** They are mostly made of the call's inputs, and so are known no later than those. */
  #publishHints(call: IssuedCall): void {
    try {
      const hints = call.hints!();
      this.slots.putData(call.number, Payload.Hints, hints);
      call.resources = hints.resources;
      call.hints = undefined;
    } catch (error) {
      if (!(error instanceof NotKnown)) throw error;
      if (call.task.requires || call.task.hasResources)
        this.block(call, error.step.stage === 'done' ? LOST : error.step);
    }
  }

  #awaitResources(call: IssuedCall): void {
    if (call.order > this.#firstUncounted) return this.block(call, LOST);
    const { hasDispatcher, workers } = this.board.setup;
    this.#admission ??= new Admission(
      hasDispatcher ? undefined : { cores: workers, memoryGb: ownMemoryGb() },
    );
    this.#admission.add(call, call.resources!);
    this.watch(call);
    if (!this.#admit(call)) this.scheduler.block(call, (call.gate = new Vertex(call.order)));
  }

  /** Starts the calls that now have their resources. Gives whether `asking` is one, which has no gate yet. */
  #admit(asking?: IssuedCall): boolean {
    const admitted = this.#admission!.admit();
    for (const { gate } of admitted) if (gate) this.scheduler.finish(gate);
    return admitted.includes(asking!);
  }

  #freeResources(call: IssuedCall, runsInPlace: boolean): void {
    if (!this.#admission || this.isCancelled) return;
    this.#admission.remove(call);
    if (runsInPlace) {
      this.#firstUncounted = Math.min(this.#firstUncounted, call.order);
      for (const later of this.#admission.waiting.filter(({ order }) => order > call.order)) {
        this.#admission.remove(later);
        this.scheduler.fail(later.gate!);
      }
    }
    this.#admit();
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

  leaveToMain(call: IssuedCall, reason: Reason | string): void {
    this.slots.clear(call.number);
    this.board.explain(call.number, reason);
    this.slots.end(call.number, CallState.Abandoned);
    this.board.tellMain(call.number);
    this.fail(call);
  }

  fail(call: IssuedCall): void {
    this.#giveUp(call);
    this.scheduler.fail(call);
  }

  /** What the call would have written stays unknown for the rest of the epoch. */
  #giveUp(call: IssuedCall): void {
    for (const { view } of call.writtenViews ?? []) this.lose(view);
    call.inputs = call.snapshot = undefined;
    this.staging.failed(call);
  }
}
