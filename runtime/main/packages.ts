import { createRequire } from 'node:module';
import type { Worker } from 'node:worker_threads';
import { RUNTIME } from '../locations.js';
import { mayActOnWorker, type TaskInfo } from '../manifest.js';
import { confirmCells } from '../effects/packages/cells.js';
import { Incomparable } from '../effects/packages/inspector.js';
import { asOnCoordinator } from '../effects/packages/pristine.js';
import type { Snapshot } from '../effects/packages/snapshot.js';
import { StateReaders, summaryOf, TrackedState, type StateClaim } from '../effects/packages/state.js';
import { now } from '../shared/clock.js';
import { checksCostMore } from '../shared/policy/index.js';
import { because, type Reason } from '../shared/reasons.js';
import { namedAmong } from '../values/codec/input.js';
import { Fillers } from './fillers.js';
import { takesPlugIns } from '../values/plug-ins.js';
import { PlugInFinder } from './plug-ins.js';
import type { ProgramState, ActualCall } from './program.js';

/** Following `@local` variables through calls that run in place may take this long, and a tenth of the run. */
const FOLLOWING_MS = 1000;

const NO_CLAIM: StateClaim = { shared: '', local: '', required: [] };
const modules = createRequire(RUNTIME).cache;

/** A `@local` variable. What calls have left in it does not count. */
class Local {
  readonly #state: TrackedState;
  #left: { actual: string; counted: string } | undefined;

  constructor(readers: StateReaders) {
    this.#state = new TrackedState(readers, []);
  }

  digest(value: unknown): string {
    const actual = this.#state.digest([value]);
    return actual === this.#left?.actual ? this.#left.counted : actual;
  }

  forgive(value: unknown, counted: string): void {
    this.#left = { actual: this.#state.digest([value]), counted };
  }
}

/** Tells whether a worker had the packages and built-ins that the main thread has now. */
export class PackageCheck {
  readonly fillers = new Fillers();
  readonly #program: ProgramState;
  /** Gives the coordinator's thread while there is one. */
  coordinator: () => Worker | undefined = () => undefined;
  /** While no worker has joined in, calls are only counted, and that needs no instances of packages. */
  putsOffSearch = false;
  /** The latest handover has lacked some for that reason. */
  hasPutOffSearch = false;
  /** The `@unordered` tasks of which a call has run in place. */
  readonly #tried = new Set<TaskInfo>();
  readonly #shared = new Map<TaskInfo, Map<string, TrackedState>>();
  readonly #bare: (TrackedState | undefined)[] = [];
  readonly #locals = new Map<number | string, Local>();
  /** By task: the shortest time that a comparison has taken. */
  readonly #leastMs: number[] = [];
  readonly #start = now();
  readonly #plugIns = new PlugInFinder(() => this.#readers.inspector());
  #madeReaders: StateReaders | undefined;
  /** Where the values may come from that are being encoded: a task's packages, or these roots. */
  #expected: TaskInfo | readonly number[] | undefined;
  #ofInstances: TrackedState | undefined;
  /** For the claim that was confirmed last. */
  #writeCells: (() => void) | undefined;
  #investedMs = 0;
  #followedMs = 0;
  #isFollowing = false;

  constructor(program: ProgramState) {
    this.#program = program;
    program.packageValues.search = () => this.#search();
  }

  expectInstances(source: TaskInfo | readonly number[] | undefined): void {
    this.#expected = source;
  }

  /** What is encoded next is for these tasks. */
  expectPlugIns(tasks: readonly TaskInfo[]): void {
    this.#program.functions.findPlugIn = tasks.some(takesPlugIns) ? this.#plugIns.placeOf : undefined;
  }

  #search(): Snapshot[] {
    const source = this.#expected;
    const isTask = source !== undefined && 'place' in source;
    const roots = isTask ? source.packages : source;
    if (roots === undefined || this.coordinator() === undefined) return [];
    if (this.putsOffSearch && !isTask) {
      this.hasPutOffSearch = true;
      return [];
    }
    const state = isTask
      ? this.#stateOf(source)
      : (this.#ofInstances ??= new TrackedState(this.#readers, []));
    const [start, isFirst] = [now(), state.snapshot === undefined];
    const walks = state.walks(this.#program.roots.read(roots));
    if (isFirst) this.#investedMs += now() - start;
    return walks;
  }

  /** For a call whose worker has made no claim. */
  isBare(site: ActualCall): boolean {
    return (
      this.#bare[site.id]?.isStillEmpty() === true ||
      this.objectionTo(site, undefined, [], Infinity) === undefined
    );
  }

  isPrepared(task: TaskInfo): boolean {
    return this.#shared.has(task);
  }

  /** Takes the first look at the task's packages, while a worker has its call. */
  prepare(site: ActualCall): void {
    if (this.isPrepared(site.task)) return;
    const start = now();
    this.objectionTo(site, undefined, [], Infinity);
    this.#investedMs += now() - start;
  }

  /** The time of such first looks since this was last asked. It says nothing of what further calls cost. */
  takeInvestedMs(): number {
    const ms = this.#investedMs;
    this.#investedMs = 0;
    return ms;
  }

  /** The program may have changed a built-in that no task names. */
  doubt(): void {
    this.#bare.length = 0;
  }

  /** Why the worker's outcome cannot be used, if it cannot. `objects` are the call's inputs. */
  objectionTo(
    site: ActualCall,
    claim = NO_CLAIM,
    objects: readonly object[],
    tookMs: number,
  ): Reason | undefined {
    const { id, task } = site;
    if (claim === NO_CLAIM && this.#bare[id]?.seemsEmptyAfter(tookMs)) return undefined;
    const start = now();
    try {
      const state = this.#stateOf(task, claim);
      const roots = [
        ...this.#program.roots.read(task.packages),
        ...claim.required.map((file) => modules[file]?.exports as unknown),
        ...(claim.plugIns ? objects.filter((object) => this.#program.functions.isPlugIn(object)) : []),
      ];
      const { shared, local } = this.#program.adjacent.digestsOf(site, state, () => ({
        shared: state.digest(roots),
        local: this.#localsOf(task, site.surroundings?.locals)
          .map(([each, value]) => each.digest(value))
          .join(),
      }));
      if (shared !== claim.shared) return because('otherState');
      if (claim.reads?.some(([index, position]) => state.snapshot!.patterns[index].lastIndex !== position))
        return because('otherState');
      if (local !== claim.local) return because('otherLocal');
      if (claim === NO_CLAIM) this.#bare[id] = state;
      const { snapshot } = state;
      const { packageValues } = this.#program;
      if (snapshot && (claim.names || packageValues.isActive)) packageValues.learn(snapshot);
      if (claim.names?.some(([name, number]) => !packageValues.agree(name, snapshot!.valueAt(number))))
        return because('otherState');
      if (snapshot === undefined) return undefined;
      const named = namedAmong.get(objects);
      const copied = objects.filter(
        (object) =>
          snapshot.involves(object) && !named?.has(object) && !this.#program.functions.isPlugIn(object),
      );
      // Later calls can have them by name.
      for (const object of copied) packageValues.share(object, snapshot);
      if (copied.length > 0) return because('input', 'an object that a package holds');
      if (claim.cells === undefined) return undefined;
      this.#writeCells = confirmCells(claim.cells, snapshot, objects, this.#program);
      return this.#writeCells ? undefined : because('otherState');
    } catch (error) {
      if (error instanceof Incomparable) return because('incomparable', error.message);
      throw error;
    } finally {
      if (claim !== NO_CLAIM) this.#leastMs[id] = Math.min(this.#leastMs[id] ?? Infinity, now() - start);
    }
  }

  /** Whether such a call loses by running on a worker, which makes the same comparison as the main thread. */
  costsMoreThan(task: number, workMs: number): boolean {
    return checksCostMore(this.#leastMs[task] ?? 0, workMs);
  }

  /** For a call that retires. */
  apply(site: ActualCall, claim: StateClaim, prints: boolean): void {
    const { task } = site;
    this.#program.adjacent.noteRetired(site, claim, prints);
    for (const [index, position] of claim.writes ?? [])
      this.#stateOf(task, claim).snapshot!.patterns[index].lastIndex = position;
    if (claim.cells) this.#writeCells!();
  }

  /**
   * An outside effect cannot be taken back, so a worker must know beforehand that it has the right state. A package
   * that changes as it is used would make each worker's first call happen twice, so one call runs in place first.
   */
  expectedStates(tasks: readonly TaskInfo[], lone?: ActualCall): (string | undefined)[] | undefined {
    const expect = (task: TaskInfo): string | undefined => {
      if (!mayActOnWorker(task)) return undefined;
      if (task.unordered && task.packages && !this.#tried.has(task) && task !== lone?.task) return undefined;
      try {
        const shared = this.#stateOf(task).digest(this.#program.roots.read(task.packages));
        const local = this.#localsOf(task).map(([each, value]) => each.digest(value));
        return summaryOf(shared, local);
      } catch (error) {
        if (error instanceof Incomparable) return undefined;
        throw error;
      }
    };
    return tasks.some(mayActOnWorker) ? tasks.map(expect) : undefined;
  }

  /** Gives true the first time that a call of the task runs in place. */
  noteTried(task: TaskInfo): boolean {
    return this.#tried.size < this.#tried.add(task).size;
  }

  /** Comes before the body of a task with `@local` variables runs in place. What it gives must come after. */
  followLocals(task: TaskInfo, own?: () => unknown[]): (() => void) | undefined {
    const isAffordable = this.#followedMs < FOLLOWING_MS + (now() - this.#start) / 10;
    if (this.#isFollowing || !isAffordable || this.coordinator() === undefined) return undefined;
    const counted = this.#follow(() =>
      this.#localsOf(task, own).map(([local, value]) => local.digest(value)),
    );
    if (counted === undefined) return undefined;
    this.#isFollowing = true;
    const forgive = (): void => {
      this.#isFollowing = false;
      this.#follow(() =>
        this.#localsOf(task, own).map(([local, value], index) => local.forgive(value, counted[index])),
      );
    };
    return () => this.#program.adjacent.afterRounds(task, forgive);
  }

  #follow<Result>(action: () => Result): Result | undefined {
    const start = now();
    try {
      return action();
    } catch (error) {
      if (error instanceof Incomparable) return undefined;
      throw error;
    } finally {
      this.#followedMs += now() - start;
    }
  }

  get #readers(): StateReaders {
    return (this.#madeReaders ??= new StateReaders({
      realm: this.#program,
      reference: asOnCoordinator(() => this.coordinator()),
      runtime: RUNTIME.href,
      openSession: () => new (process.getBuiltinModule('node:inspector').Session)(),
      unwatched: (action) => action(),
    }));
  }

  #stateOf(task: TaskInfo, { required, cellRules, plugIns = 0 } = NO_CLAIM): TrackedState {
    if (!this.#shared.has(task)) this.#shared.set(task, new Map());
    const [states, key] = [
      this.#shared.get(task)!,
      plugIns + required.join('\0') + (cellRules ? JSON.stringify(cellRules) : ''),
    ];
    if (!states.has(key)) states.set(key, new TrackedState(this.#readers, task.names, cellRules));
    return states.get(key)!;
  }

  #localsOf({ locals = [], place }: TaskInfo, own?: () => unknown[]): [Local, unknown][] {
    const values = [...this.#program.roots.read(locals), ...readOwn(own)];
    return values.map((value, index) => {
      const key = locals[index] ?? `${place} ${index}`;
      if (!this.#locals.has(key)) this.#locals.set(key, new Local(this.#readers));
      return [this.#locals.get(key)!, value];
    });
  }
}

/** Reading a variable throws if it has not been initialised yet. */
function readOwn(read: (() => unknown[]) | undefined): unknown[] {
  try {
    return read?.() ?? [];
  } catch {
    return [];
  }
}
