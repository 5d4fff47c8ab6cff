import { type Manifest } from '../manifest.js';
import { now } from '../shared/clock.js';
import { usableCores } from '../shared/cores.js';
import { Phase, suitsSharing } from '../shared/sharing.js';
import { roomForWorkers } from '../shared/limits.js';
import { needsFrames } from '../shared/policy/joining.js';
import { because, isReason, type Reason } from '../shared/reasons.js';
import { Throttle } from './throttle.js';
import type { RunEvents } from './events.js';
import { handOver } from './handover.js';
import { OwnShare } from './own-share.js';
import { fileRetirement, Pool, usesFiles, type PoolOptions } from './pool.js';
import { Predictions } from './predictions.js';
import type { ProgramState, ActualCall } from './program.js';
import { GraphComparison } from './graph-blocks.js';
import { TooHeavy } from './table-publisher.js';
import { Tables } from './tables.js';

export interface RunAheadOptions {
  readonly places: PoolOptions;
  /** Whether calls that are too small to gain run in place. */
  readonly backsOff: boolean;
  readonly events: RunEvents;
  /** Hears that an epoch has started or ended. */
  readonly onChange: () => void;
}

/** Starts the pool, sends the scout ahead, and calls it back. */
export class RunAhead {
  readonly throttle: Throttle;
  readonly graphs: GraphComparison;
  readonly tables: Tables;
  /** False if every call runs in place, from the start or from now on. */
  hasWorkers: boolean;
  pool: Pool | undefined;
  epoch: Predictions | undefined;
  /** Set if the main thread runs calls beside the workers. */
  ownShare: OwnShare | undefined;
  /** An epoch that is over, but whose async calls are not. No other can start before they are. */
  #lingering: Predictions | undefined;
  /** The latest epoch began before any worker had joined in. */
  #isSoloEpoch = false;
  readonly manifest: Manifest;
  readonly #program: ProgramState;
  readonly #options: RunAheadOptions;

  constructor(manifest: Manifest, program: ProgramState, options: RunAheadOptions) {
    const { workers, dispatcher } = options.places;
    this.manifest = manifest;
    this.#program = program;
    this.#options = options;
    this.hasWorkers = !manifest.isSequential && (workers > 0 || dispatcher !== undefined);
    // Later the program may have mocked `node:fs`, through which Node loads modules too.
    if (dispatcher || (this.hasWorkers && usesFiles(manifest))) fileRetirement();
    program.packages.coordinator = () => this.pool?.coordinator;
    this.graphs = new GraphComparison(program);
    this.tables = new Tables(program, options.backsOff);
    this.throttle = new Throttle(manifest, program.strides, options.backsOff, dispatcher !== undefined, () =>
      this.endEpoch(),
    );
  }

  get canStartEpoch(): boolean {
    return this.hasWorkers && this.#lingering === undefined && !this.epoch?.isClosed;
  }

  /** Whether an epoch should start before this statement. */
  isDue(point: number, isLoop: boolean): boolean {
    this.throttle.point = point;
    if (this.ownShare?.isSolo(this.epoch)) {
      if (!this.ownShare.wantsEpoch(point, this.epoch)) return false;
      this.dropEpoch();
    } else if (this.#isSoloEpoch) this.#leaveSolo();
    if (this.epoch && this.ownShare?.hasFollower(this.epoch)) return false;
    if (this.epoch?.isClosed && this.epoch.frame === undefined) this.endEpoch();
    if (this.epoch !== undefined && (this.epoch.frame !== undefined || this.#goesOn(point, isLoop)))
      return false;
    return !this.throttle.backsOff(point, this.pool) && this.canStartEpoch && !this.tables.putsOff(point);
  }

  /** An epoch that has counted calls serves the workers too, unless it lacks inputs or has sent small calls alone. */
  #leaveSolo(): void {
    this.#isSoloEpoch = false;
    const isSmall = needsFrames(this.pool!.board.sharing.roundMs);
    if (isSmall || this.#program.packages.hasPutOffSearch) this.dropEpoch();
  }

  #goesOn(point: number, isLoop: boolean): boolean {
    const { throttle } = this;
    // The main program has the same work to do as the scout before the next call, so it need not wait yet.
    if (isLoop && this.epoch!.findsScoutLooping()) return true;
    throttle.judgeGapCall(this.epoch!, this.pool!);
    const { epoch } = this;
    if (epoch === undefined) return false;
    if (epoch.hasNext() || epoch.hasStragglers) return true;
    if (epoch.hasStalled && !epoch.isOutrun) throttle.judgeStall(point, epoch.takeStarvedMs(), this.pool!);
    this.endEpoch();
    return false;
  }

  /** With `lone`, the state is the inputs of that one call, and `point` is its task. */
  startEpoch(point: number, state: readonly unknown[], lone?: ActualCall): void {
    if (this.#lingering || this.epoch?.isClosed) return;
    if (this.#program.isPatched)
      return this.#giveUp(because('needsMain', 'may use a class whose methods the program has changed'));
    const start = now();
    // No later epoch could make the values that such a one has made for itself.
    const mustLast = lone !== undefined || this.manifest.points[point].tasks.length === 0;
    const pool = this.#fitPool(mustLast);
    if (isReason(pool)) return this.#giveUp(pool);
    const isFirst = !pool.hasRunAhead;
    this.#program.noteSetUp(this.manifest.tasks, lone);
    const sent = this.#handOver(pool, point, state, lone);
    if (sent) {
      const sentMs = now() - start;
      const id = pool.startEpoch();
      const patience = (): number => (mustLast ? Infinity : this.throttle.loopPatience());
      const actsAhead = this.manifest.tasks.map((task, index) => this.#program.actsAhead(task, index));
      if (id > 0)
        this.epoch = new Predictions(pool, id, isFirst ? sentMs : now() - start, patience, actsAhead);
      else this.hasWorkers = false;
      this.ownShare?.noteEpoch(pool.board.scout.firstCall.get());
      this.#options.onChange();
    }
    if (!isFirst) this.throttle.policy.spend(now() - start);
    if (this.epoch === undefined || (!pool.lacksPlugIns && this.tables.survivesTrial(pool, this.epoch.id)))
      return;
    this.endEpoch();
    this.startEpoch(point, state, lone);
  }

  #handOver({ board }: Pool, point: number, state: readonly unknown[], lone?: ActualCall): boolean {
    const { points, tasks } = this.manifest;
    const publisher = lone
      ? this.tables.publisherFor(board, points.length + point)
      : this.tables.publisherFor(
          board,
          point,
          points[point].tasks.map((id) => tasks[id]),
        );
    const { packages } = this.#program;
    packages.putsOffSearch = this.#isSoloEpoch = board.sharing.phase.get() === Phase.Solo;
    packages.hasPutOffSearch = false;
    try {
      if (!handOver(board, this.#program, publisher, point, state, lone)) return false;
    } catch (error) {
      if (!(error instanceof TooHeavy)) throw error;
      this.tables.putOff(error.weight);
      return false;
    }
    this.tables.handedOver(publisher);
    return true;
  }

  /** Ends the epoch, unless the program may still make an `@unordered` call that has started. */
  endEpoch(): void {
    if (this.epoch?.close() !== false) this.dropEpoch();
  }

  /** The program will not make the calls that are left. */
  dropEpoch(): void {
    const { epoch } = this;
    epoch?.close();
    this.epoch = undefined;
    this.throttle.leaveGap();
    this.graphs.forget();
    this.tables.endEpoch(epoch?.taken ?? 0);
    if (epoch?.isOutrun) this.throttle.judgeOutrun(epoch, this.pool!);
    if (epoch) this.#options.events.epochEnded?.();
    this.#options.onChange();
    if (epoch?.holdsCalls) this.#lingering = epoch;
    else epoch?.cancel();
  }

  /** An async call of this epoch has been released. */
  noticeRelease(epoch: Predictions): void {
    if (this.#lingering !== epoch || epoch.holdsCalls) return;
    this.#lingering = undefined;
    epoch.cancel();
  }

  /** Every later call runs in place. */
  disable(): void {
    this.hasWorkers = false;
    this.ownShare = undefined;
    this.dropEpoch();
  }

  #giveUp(reason: Reason): void {
    this.hasWorkers = false;
    this.#options.events.gaveUp?.(reason);
  }

  /** Only cold workers that would take every core give one up. Whoever asks for more has calls that wait. */
  #mayShare(workers: number): boolean {
    const { backsOff, places } = this.#options;
    const isCold = !places.dispatcher && !places.plugins.some(({ hasWarmWorkers }) => hasWarmWorkers);
    return backsOff && isCold && workers >= 2 && workers === usableCores() && suitsSharing(this.manifest);
  }

  /** Gives the reason if there can be no pool. */
  #fitPool(mustLast: boolean): Pool | Reason {
    const isFirst = this.pool === undefined;
    if (this.pool?.isFit() === false) {
      this.pool.destroy();
      this.pool = this.ownShare = undefined;
    }
    if (this.pool) return this.pool;
    const { places, events } = this.#options;
    try {
      const { workers, reason } = roomForWorkers(places.workers);
      if (workers < (places.dispatcher ? 0 : 1)) return because('noWorker', reason);
      const shares = isFirst && !mustLast && this.#mayShare(workers);
      this.pool = new Pool(this.manifest, { ...places, workers, shares }, () => this.disable());
      if (shares) this.ownShare = new OwnShare(this.pool, this.#program, this.throttle.policy, events);
      events.poolStarted?.(this.pool);
      return this.pool;
    } catch (error) {
      return because('noWorker', `has no worker, since none could be started (${String(error)})`);
    }
  }
}
