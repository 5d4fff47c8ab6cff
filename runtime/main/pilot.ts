import type { Manifest } from '../manifest.js';
import { now } from '../shared/board.js';
import { roomForWorkers } from '../shared/limits.js';
import { Governor } from './governor.js';
import type { Journal } from './journal.js';
import { handOver } from './launch.js';
import { fileRetirement, Pool, usesFiles, type Places } from './pool.js';
import { Predictions } from './predictions.js';
import type { ProgramState, Site } from './site.js';
import { SteadyInputs } from './steady.js';

export interface PilotOptions {
  readonly places: Places;
  /** Whether calls that are too small to gain run in place. */
  readonly rests: boolean;
  readonly journal: Journal;
  /** Hears that a flight has started or ended. */
  readonly onChange: () => void;
}

/** Starts the pool, sends the scout ahead, and calls it back. */
export class Pilot {
  readonly governor: Governor;
  readonly steady: SteadyInputs;
  /** False if every call runs in place, from the start or from now on. */
  hasWorkers: boolean;
  pool: Pool | undefined;
  flight: Predictions | undefined;
  /** A flight that is over, but whose async calls are not. No other can start before they are. */
  #landing: Predictions | undefined;
  readonly #manifest: Manifest;
  readonly #program: ProgramState;
  readonly #options: PilotOptions;

  constructor(manifest: Manifest, program: ProgramState, options: PilotOptions) {
    const { workers, cluster } = options.places;
    this.#manifest = manifest;
    this.#program = program;
    this.#options = options;
    this.hasWorkers = !manifest.isSequential && (workers > 0 || cluster !== undefined);
    // Later the program may have mocked `node:fs`, through which Node loads modules too.
    if (cluster || (this.hasWorkers && usesFiles(manifest))) fileRetirement();
    program.packages.coordinator = () => this.pool?.coordinator;
    this.steady = new SteadyInputs(manifest, program);
    this.governor = new Governor(manifest, options.rests, cluster !== undefined, () => this.endFlight());
  }

  get canLaunch(): boolean {
    return this.hasWorkers && this.#landing === undefined;
  }

  /** Whether the scout should be launched before this statement. */
  isDue(point: number, isLoop: boolean): boolean {
    this.governor.point = point;
    if (this.flight !== undefined && (this.flight.batch !== undefined || this.#keepsFlying(point, isLoop)))
      return false;
    return !this.governor.rests(point, this.pool) && this.canLaunch;
  }

  #keepsFlying(point: number, isLoop: boolean): boolean {
    const { governor } = this;
    // The main program has the same work to do as the scout before the next call, so it need not wait yet.
    if (isLoop && this.flight!.findsScoutStriding()) return true;
    governor.judgeGapCall(this.flight!, this.pool!);
    const { flight } = this;
    if (flight === undefined) return false;
    if (flight.hasNext() || flight.hasStragglers) return true;
    if (flight.hasStalled && !flight.isOutrun) governor.judgeStall(point, flight.takeStarvedMs(), this.pool!);
    this.endFlight();
    return false;
  }

  /** With `lone`, the state is the inputs of that one call, and `point` is its task. */
  launch(point: number, state: readonly unknown[], lone?: Site): void {
    if (this.#landing) return;
    if (this.#program.isPatched) return this.#giveUp('may use a class whose methods the program has changed');
    const start = now();
    const pool = this.#fitPool();
    if (typeof pool === 'string') return this.#giveUp(pool);
    const isFirst = !pool.hasFlown;
    this.#program.noteSetUp(this.#manifest.tasks, lone);
    const sent = handOver(pool.board, this.#program, point, state, lone);
    if (sent) {
      this.steady.noticeLaunch(sent);
      const sentMs = now() - start;
      const id = pool.launch();
      // No later flight could make the values that such a one has made for itself.
      const mustLast = lone !== undefined || this.#manifest.points[point].tasks.length === 0;
      const patience = (): number => (mustLast ? Infinity : this.governor.stridePatience());
      if (id > 0) this.flight = new Predictions(pool, id, isFirst ? sentMs : now() - start, patience);
      else this.hasWorkers = false;
      this.#options.onChange();
    }
    if (!isFirst) this.governor.pace.spend(now() - start);
  }

  endFlight(): void {
    const { flight } = this;
    this.flight = undefined;
    this.governor.leaveGap();
    this.steady.forget();
    if (flight?.isOutrun) this.governor.judgeOutrun(flight, this.pool!);
    this.#options.onChange();
    if (flight?.holdsCalls) this.#landing = flight;
    else flight?.cancel();
  }

  /** An async call of this flight has been released. */
  noticeRelease(flight: Predictions): void {
    if (this.#landing !== flight || flight.holdsCalls) return;
    this.#landing = undefined;
    flight.cancel();
  }

  /** Every later call runs in place. */
  ground(): void {
    this.hasWorkers = false;
    this.endFlight();
  }

  /** `reason` completes "The task ...". */
  #giveUp(reason: string): void {
    this.hasWorkers = false;
    for (const task of this.#manifest.tasks) this.#options.journal.fellBack(task, reason);
  }

  /** Gives the reason if there can be no pool. */
  #fitPool(): Pool | string {
    if (this.pool?.isFit() === false) {
      this.pool.destroy();
      this.pool = undefined;
    }
    if (this.pool) return this.pool;
    const { places, journal } = this.#options;
    try {
      const { workers, reason } = roomForWorkers(places.workers);
      if (workers < (places.cluster ? 0 : 1)) return reason!;
      return (this.pool = new Pool(this.#manifest, { ...places, workers }, journal, () => this.ground()));
    } catch (error) {
      return `has no worker, since none could be started (${String(error)})`;
    }
  }
}
