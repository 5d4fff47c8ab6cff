import { mayActOnWorker, type Manifest } from '../manifest.js';
import type { Resumption } from './async-calls.js';
import { Diagnosis } from './diagnosis.js';
import { joinListeners } from './events.js';
import { NestedCalls, type BodyWatch } from './nested.js';
import { expectPastRuns } from './past-runs.js';
import type { PoolOptions } from './pool.js';
import { readVariables } from './handover.js';
import { RunAhead } from './run-ahead.js';
import type { Predictions } from './predictions.js';
import { Repeats } from './repeats.js';
import { Retirement } from './retirement.js';
import { watchForSharing } from './shared-views.js';
import { followStream, upcoming } from './streams.js';
import { RandomSites } from '../shared/random.js';
import type { Progress } from '../shared/progress.js';
import { ProgramState, type CallClosure } from './program.js';

/** What the edited program tells where it is, as `$ss.watch`. */
export interface ProgramWatch extends BodyWatch {
  gives(body: unknown, value: unknown): void;
  threw(body: unknown, error: unknown): void;
}

export interface LinkOptions extends PoolOptions {
  /** False sends even the smallest calls to workers. */
  readonly inlines: boolean;
  readonly watch?: ProgramWatch | undefined;
}

const IS_NODE_20 = process.versions.v8.startsWith('11.3.');
/** V8 notes the types in a function once that has run eight times its own length. This is enough for a long one. */
const FIRST_SPINS = 1000;

/** Node 20 inlines nothing through a proxy. A task into which the runtime was inlined may lose its optimised code for good. */
function notInlined<Callee extends Function>(callee: Callee): Callee {
  return IS_NODE_20 ? new Proxy(callee, {}) : callee;
}

/** What the edited program calls `$ss`. */
export class ProgramApi extends ProgramState {
  /** Whether a task's first line needs to ask for its call. */
  active: boolean;
  readonly watch: ProgramWatch | undefined;
  readonly followStream = followStream;
  readonly upcoming = upcoming;
  readonly random = RandomSites.forProgram();
  /** By task: the method itself, for one whose first line makes its own call again. */
  readonly methods: Function[] = [];
  readonly apply = Reflect.apply;
  readonly #followers: ((isActive: boolean) => void)[] = [];
  readonly #nested: NestedCalls;
  readonly #manifest: Manifest;
  readonly #runAhead: RunAhead;
  readonly #retirement: Retirement;
  readonly #repeats = new Repeats();

  constructor(manifest: Manifest, { inlines, watch, ...places }: LinkOptions) {
    super();
    const { plugins, keepsOutcomes = false } = places;
    const choosesHosts = places.dispatcher !== undefined;
    const diagnosis = new Diagnosis(this, () => this.#runAhead);
    const events = joinListeners([
      ...plugins,
      ...(plugins.some((plugin) => 'runsInPlace' in plugin) ? [diagnosis] : []),
      ...(manifest.tasks.some(({ unordered }) => unordered) ? [this.#repeats] : []),
    ]);
    watchForSharing(manifest);
    if (manifest.tasks.some(({ unordered, seesContext }) => unordered && seesContext)) expectPastRuns();
    this.#manifest = manifest;
    this.functions.memos.isProgram = true;
    this.mayConnect = manifest.tasks.some(mayActOnWorker);
    this.watch = watch;
    const asksAlways =
      plugins.some(({ hearsEveryCall }) => hearsEveryCall) ||
      keepsOutcomes ||
      (choosesHosts && manifest.tasks.some(({ requires }) => requires));
    this.active = asksAlways;
    this.spins.push(...manifest.tasks.map(() => (IS_NODE_20 ? FIRST_SPINS : 0)));
    // V8 would take it for a constant, and drop the tasks' optimised code when the first call retires.
    for (const value of [0.5, this, undefined]) this.result = value;
    const onChange = (): void => {
      this.result = undefined;
      const hasCalls = this.#runAhead.epoch !== undefined || this.#nested.isInSplit;
      this.active = !this.#nested.isInWhole && (asksAlways || hasCalls || this.#retirement.filtersOutput);
      for (let i = 0; i < this.#followers.length; i++) this.#followers[i](this.active);
    };
    this.#runAhead = new RunAhead(manifest, this, {
      places,
      backsOff: inlines && !keepsOutcomes,
      events,
      onChange,
    });
    this.#nested = new NestedCalls(this.#runAhead, { inlines, watch, onChange });
    this.retire = notInlined(Reflect.get(ProgramApi.prototype, 'retire'));
    this.#retirement = new Retirement(manifest, this, this.#runAhead, {
      choosesHosts,
      inlines,
      events,
      diagnosis,
      keepsOutcomes,
      nested: this.#nested,
      entry: Reflect.get(ProgramApi.prototype, 'retire'),
      onFilter: onChange,
    });
  }

  /** A module keeps `active` in a variable of its own. */
  follow(follower: (isActive: boolean) => void): void {
    this.#followers.push(follower);
    follower(this.active);
  }

  /** The body of a task returns `value`. `body` is what `watch.enter` gave. */
  left<Value>(body: unknown, value: Value): Value {
    this.watch?.leave(body, value);
    return value;
  }

  /** The same for an async task, whose body ends later. */
  gives<Value>(body: unknown, value: Value): Value {
    if (body) this.watch!.gives(body, value);
    return value;
  }

  /** The body of a task throws `error`. */
  threw<Thrown>(body: unknown, error: Thrown): Thrown {
    if (body) this.watch!.threw(body, error);
    return error;
  }

  /** The body of a task with `@local` variables is about to run in place. What this gives is called at its end. */
  followLocals(id: number, own: () => unknown[]): (() => void) | undefined {
    return this.packages.followLocals(this.#manifest.tasks[id], own);
  }

  /** The same for the body of an `@unordered` task, which is given the responses and programs that its worker has had. */
  replayEffects(): (() => void) | undefined {
    return this.#repeats.beginReplay();
  }

  /** Whether an epoch should start before this statement. */
  due(point: number, isLoop = false): boolean {
    return !this.#nested.isInWhole && this.#runAhead.isDue(point, isLoop);
  }

  /**
   * `locals` is `this`, then the variables of the function. `rounds` counts the calls that the statement has made of
   * its callback. Gives a token for `leave`.
   */
  startEpoch(point: number, locals: unknown[], rounds = 0): Predictions | undefined {
    const runAhead = this.#runAhead;
    const variables = readVariables(this, this.#manifest.points[point].variables);
    const progress: Progress = { rounds, random: this.random.state, strides: this.strides.lengths };
    runAhead.startEpoch(point, [...locals, ...variables, JSON.stringify(progress)]);
    if (runAhead.epoch) this.watch?.open();
    if (this.#manifest.scoutUsesFiles) runAhead.epoch?.letScoutLead();
    return runAhead.epoch;
  }

  /** The function that started this epoch is over, so the calls that are left will not be made. */
  leave(epoch: Predictions | undefined): void {
    if (epoch === this.#runAhead.epoch) this.#runAhead.dropEpoch();
  }

  /** The program has left a `@speculate` loop, beyond which the scout never goes. */
  endEpoch(): void {
    if (!this.#nested.isInWhole) this.#runAhead.dropEpoch();
  }

  /** The same for a marked call of `find` or the like, which has given `result`. */
  endSearch<Result>(result: Result): Result {
    this.endEpoch();
    return result;
  }

  /** The program has caught an error, so the rest of that `try` will not run. */
  caught(bit: number): void {
    if (!this.#nested.isInWhole && this.#runAhead.epoch?.leaveTry(bit) === false) this.#runAhead.dropEpoch();
  }

  /**
   * The first line of a task. It gives true if a worker has done the call, false if the body must run, or
   * for an async task a promise of what to do next. It throws what the task threw.
   */
  retire(id: number, args: unknown[], surroundings?: CallClosure): boolean | Promise<Resumption> {
    const nested = this.#nested;
    if (nested.isReentering) return (nested.isReentering = false);
    const site = { id, task: this.#manifest.tasks[id], args, surroundings };
    const answer = this.#retirement.meet(site);
    if (answer !== false || surroundings?.again === undefined || !nested.takes(site)) return answer;
    this.result = nested.run(site);
    return true;
  }
}
