import { MemoryStaging } from '../effects/files/store/memory-staging.js';
import { followObservations } from '../effects/files/store/observer.js';
import { beginTransaction, endTransaction, type Declared, type Inherited } from '../effects/files/view.js';
import { abandon, ABANDONED, isAbandoned, takeAbandonment } from '../effects/io/abandon.js';
import { beginTask, leftWorkBehind, noteContext } from '../effects/io/guards.js';
import { leftCallbacks } from '../effects/io/leftovers.js';
import { hasNativeWork } from '../effects/io/native.js';
import { onOutput, takeOutput } from '../effects/io/output.js';
import { hadOutsideEffect } from '../effects/io/turn.js';
import { needsWorker, sharesMemory, type ReadKeys, type TaskInfo } from '../manifest.js';
import { CannotTravel, encodeOutcome, outcomeChangesInput } from '../values/codec/index.js';
import type { StateClaim } from '../effects/packages/state.js';
import { isObject } from '../values/codec/state.js';
import { bytesOf } from '../shared/span-plan.js';
import { ArenaFull } from '../shared/arena.js';
import type { Board } from '../shared/board.js';
import { now } from '../shared/clock.js';
import { Field, Payload, CallState, type Conditions } from '../shared/slots.js';
import { checksCostMore, FEWEST_TIMED_CHECKS } from '../shared/policy/index.js';
import { whenOverdue } from '../shared/probe.js';
import { locate } from '../values/paths.js';
import { because, type Reason } from '../shared/reasons.js';
import type { Prepared, WorkerApi } from './api.js';
import { Broadcast } from './broadcast.js';
import { watchForReturningKeys } from './collections.js';
import { CallEffects } from './effects.js';
import { putOutcome } from './large-outcomes.js';
import { CallMemory } from './memory.js';
import type { Results } from './packages.js';
import { prune } from './prune.js';
import { areLeftCallbacksIdle, areSparedTimersIdle } from './timers.js';
import { mayBeOurDoing } from './own-errors.js';

const LEAVES_WORK = 'leaves a timer, a promise or I/O behind';
const INLINES = process.env.SUPERSCALAR_INLINE !== 'never';
const SCHEDULERS = new Set(['nextTick', 'queueMicrotask', 'setImmediate', 'on', 'once']);
const CHANGING_PARTS = new Set(['env', 'argv', 'cwd']);
const NO_FILES: readonly Declared[] = [];
const RESULTS = [Payload.Outcome, Payload.Output, Payload.EarlyOutput, Payload.FileRecord];
/** While more than this is in shared memory, versions of files go to the disk. */
const MOST_STAGED_BYTES = 128 << 20;

/** By task. */
const timedChecks: { count: number; leastMs: number }[] = [];

/** One run of one call on a worker. Without a permit, nothing that it does shows before the main program has checked it. */
export class Attempt {
  readonly task: TaskInfo;
  /** It has changed the state of a package, and nothing outside. */
  hasChangedState = false;
  readonly #board: Board;
  readonly #api: WorkerApi;
  readonly #call: number;
  readonly #isSecondTry: boolean;
  readonly #effects: CallEffects;
  #memory: CallMemory | undefined;
  #prepared: Prepared | undefined;
  #broadcast: Broadcast | undefined;
  #inMemory: MemoryStaging | undefined;
  #state: StateClaim | undefined;
  #hasPutKeyBack: (() => boolean) | undefined;
  #inTransaction = false;
  #hasCallbacks = false;
  #started = 0;
  #value: unknown;

  /** `isSecondTry` says that the first has changed the state of a package. */
  constructor(board: Board, api: WorkerApi, call: number, isSecondTry = false) {
    this.#isSecondTry = isSecondTry;
    this.#board = board;
    this.#api = api;
    this.#call = call;
    this.task = board.setup.manifest.tasks[board.slots.get(call, Field.Task)];
    this.#effects = new CallEffects(board, call, this.task);
  }

  /** Runs the task's body, up to its first `await` if it has one. */
  run(): unknown {
    const { slots } = this.#board;
    const call = this.#call;
    this.#effects.checkTurn();
    if (this.#board.turns.keepsDiffering(slots.get(call, Field.Task), call))
      abandon(because('keepsDiffering'));
    noteContext(this.task.seesContext);
    const { packages } = this.#api;
    const cwd = this.task.seesContext ? this.#api.enter(slots.readText(call, Payload.Context)) : undefined;
    this.#api.checkLocals();
    packages.open(this.task);
    packages.admitValues(this.task);
    if (slots.has(call, Payload.Blocks)) packages.noteKeptInputs();
    this.#memory = new CallMemory(this.#board, call, this.task, this.#api);
    const inputs = this.#memory.input.roots;
    this.#prepared = this.#api.tasks[slots.get(call, Field.Task)](inputs);
    this.#state = packages.begin(this.task, this.#prepared);
    if (this.#state && this.#isSecondTry) this.#state.isSecondTry = true;
    if (this.#effects.isPermitted && cwd !== undefined)
      packages.confirm(this.task, this.#api.setUp.states?.[slots.get(call, Field.Task)] ?? undefined);
    // The settings and `@local` variables, which the main program has made too, have had no permit.
    this.#effects.begin(this.sharesMemory);
    this.#hasPutKeyBack = watchForReturningKeys(this.task, this.#memory.input.objects);
    // The main program has made its own settings and `@local` variables, with their output.
    takeOutput();
    beginTask();
    // A try that fails or runs out of time must leave no output.
    if (
      !this.task.isAsync &&
      !this.task.retries &&
      this.task.timeoutMs === undefined &&
      !this.#memory.isCheckedLate
    ) {
      onOutput((output) =>
        (this.#broadcast ??= new Broadcast(this.#board, call, this.#state)).catchUp(output),
      );
    }
    if (cwd !== undefined) {
      whenOverdue(call, () => this.#showPremises());
      this.#inTransaction = true;
      this.#inMemory = this.#mayStageInMemory() ? new MemoryStaging() : undefined;
      const declared = slots.readData<Declared[]>(call, Payload.Files) ?? NO_FILES;
      const inherited = slots.readData<Inherited>(call, Payload.Inherited);
      beginTransaction({
        folder: this.#board.folderOf(call),
        cwd,
        declared,
        inherited,
        lower: this.#api.lowerLayerFor?.(call) ?? this.#effects.files?.lowerLayerOver(inherited, declared),
        inMemory: this.#inMemory,
        task: this.#mayRunInPlace() ? slots.get(call, Field.Task) : undefined,
      });
      if (!process.features.inspector && !this.#effects.isPermitted) this.#showPremisesAtOnce();
    }
    this.#started = now();
    slots.setTimes(call, this.#started, 0);
    const marks = this.#memory.readMarks?.marks;
    return marks ? this.#prepared.runMarking!(marks) : this.#prepared.run();
  }

  #showPremises(): boolean {
    return (this.#broadcast ??= new Broadcast(this.#board, this.#call, this.#state)).showPremises();
  }

  /** Without the inspector, nothing could ask the call for them once stale data had led it into a loop. */
  #showPremisesAtOnce(): void {
    const show = (): unknown =>
      this.#showPremises() ||
      abandon('reads more than can be checked as it runs, without the inspector of Node');
    show();
    followObservations(show);
  }

  /** What its packages were at its start. */
  get state(): StateClaim | undefined {
    return this.#state;
  }

  /** Whether the body threw after an outside effect, even if its error cannot travel. */
  get hasFailed(): boolean {
    return this.#effects.hasFailed;
  }

  get sharesMemory(): boolean {
    return this.#memory!.hasStores || sharesMemory(this.task, this.#memory!.input);
  }

  /** Whether the body has changed its inputs so far. */
  changesMemory(): boolean {
    const { input, changesSpans, hasStores } = this.#memory!;
    if (changesSpans || hasStores || this.#prepared!.assigned || this.#memory!.changesBlock) return true;
    try {
      return outcomeChangesInput(encodeOutcome([], input, this.#api));
    } catch {
      return true;
    }
  }

  /** Stores the outcome in the call's slot, and gives the state that describes it. */
  conclude(value: unknown, threw: boolean, leftWork = leftWorkBehind()): CallState {
    const { slots } = this.#board;
    const call = this.#call;
    whenOverdue();
    followObservations(undefined);
    slots.setTimes(call, this.#started, now());
    let reason: Reason | undefined;
    try {
      const files = this.#inTransaction ? endTransaction() : undefined;
      const staged = this.#inMemory?.close();
      this.#checkEnding(value, threw, leftWork);
      this.#memory!.store();
      this.#value = value;
      const keys = threw ? undefined : this.task.resultKeys;
      this.#checkState((isHeld) => {
        if (keys) this.#pruneResult(keys, isHeld);
        return [...this.#roots(), ...this.#memory!.input.roots];
      });
      // Without packages, nothing has asked for the results yet.
      if (keys && this.#value === value) this.#pruneResult(keys, () => false);
      const outcome = this.#memory!.outcome(this.#roots(), this.#api, slots.tookMs(call));
      this.#api.packages.vouch(this.task, this.#state);
      putOutcome(this.#board, call, outcome, this.#api.lowerLayerFor === undefined);
      if (staged) slots.putFileRecord(call, files, staged);
      else slots.putData(call, Payload.FileRecord, files);
      slots.putData(call, Payload.Output, takeOutput());
      if (this.#api.betrays && RESULTS.some((payload) => this.#api.betrays!(slots.read(call, payload))))
        abandon('shows where its code lies on the worker');
    } catch (error) {
      if (error instanceof CannotTravel)
        reason = because('result', locate(error, { values: [value], names: [''] }, this.#api));
      else if (error instanceof ArenaFull) reason = because('noMemory');
      else reason = because('needsMain', 'could not be recorded');
    }
    this.#api.keepLocals();
    if (!this.#hasCallbacks) this.#api.packages.close();
    reason = this.#effects.end(reason, threw && value !== ABANDONED, this.#state);
    const reads = reason === undefined ? this.#memory!.readMarks?.end(slots.tookMs(call)) : undefined;
    if (reads)
      slots.putData(call, Payload.Conditions, {
        ...slots.readData<Conditions>(call, Payload.Conditions),
        reads,
      } satisfies Conditions);
    if (reason === undefined) return threw ? CallState.Threw : CallState.Returned;
    takeOutput();
    if (this.#started !== 0 && this.task.locals && reason.code !== 'changesState') this.#api.suspectLocals();
    this.#board.explain(call, reason);
    return CallState.Abandoned;
  }

  /**
   * Whether a synchronous call has left callbacks, which can be tried here. Those of the program's own making must
   * have nothing to read that it could change before they run.
   */
  mayRunLeftCallbacks(value: unknown): boolean {
    const left = leftCallbacks();
    if (left === undefined || isAbandoned()) return false;
    const { names, variables, packages } = this.task;
    if (!left.ofPromise && !names.some((name) => SCHEDULERS.has(name))) return true;
    const seesProcess = names.some((name) => CHANGING_PARTS.has(name));
    return !this.sharesMemory && !isObject(value) && variables.length === 0 && !packages && !seesProcess;
  }

  /** Such a call retires if its callbacks, which run with no files and no permit, do nothing that could be seen. */
  async concludeWithCallbacks(value: unknown): Promise<CallState> {
    const { packages } = this.#api;
    this.#hasCallbacks = true;
    const state = this.conclude(value, false, false);
    try {
      const before = state === CallState.Abandoned ? undefined : this.#fingerprint();
      const isIdle = await areLeftCallbacksIdle();
      const isAsBefore = packages.isAsClaimed(this.task, this.#state);
      if (before === undefined || (isIdle && isAsBefore && before === this.#fingerprint())) return state;
    } catch {
      // A callback has added what cannot travel, or cannot be compared.
      takeAbandonment();
    } finally {
      packages.close();
    }
    if (state !== CallState.Abandoned) this.#board.explain(this.#call, LEAVES_WORK);
    return CallState.Abandoned;
  }

  #fingerprint(): string {
    const { input } = this.#memory!;
    const hash = process.getBuiltinModule('node:crypto').createHash('sha1');
    for (const span of input.spans) hash.update(bytesOf(span));
    return hash.update(encodeOutcome(this.#roots(), input, this.#api)).digest('base64');
  }

  /** For a call that has concluded in this state, although it has left timers. */
  async trySparedTimers(state: CallState): Promise<CallState> {
    const { slots, turns } = this.#board;
    const call = this.#call;
    try {
      const isIdle =
        (await areSparedTimersIdle()) && this.#memory!.input.spans.length === 0 && !this.#memory!.hasStores;
      if (
        isIdle &&
        slots.equals(call, Payload.Outcome, encodeOutcome(this.#roots(), this.#memory!.input, this.#api))
      )
        return state;
    } catch {
      // A timer has added what cannot travel.
    }
    turns.bar(slots.get(call, Field.Task));
    this.#board.explain(call, LEAVES_WORK);
    return CallState.Abandoned;
  }

  #pruneResult(keys: ReadKeys, isHeld: (object: object) => boolean): void {
    const { input, isCheckedLate } = this.#memory!;
    if (typeof this.#value !== 'object' || isCheckedLate || input.block || this.changesMemory()) return;
    const isOld = (object: object): boolean => input.objects.includes(object) || isHeld(object);
    this.#value = prune(this.#value, keys, isOld, this.#api);
  }

  #roots(): unknown[] {
    return this.#prepared!.assigned ? [this.#value, ...this.#prepared!.assigned()] : [this.#value];
  }

  /** A call on the main thread is not recorded, and cannot be stopped or retried. */
  #mayRunInPlace(): boolean {
    const isLocal = this.#api.lowerLayerFor === undefined;
    return INLINES && isLocal && !this.#board.setup.keepsOutcomes && !needsWorker(this.task);
  }

  /** Checkpoints and other machines take large contents as files, which they store once. */
  #mayStageInMemory(): boolean {
    const { setup, arena } = this.#board;
    const staysHere = !setup.keepsOutcomes && !setup.hasDispatcher && this.#api.lowerLayerFor === undefined;
    return staysHere && arena.liveBytes < MOST_STAGED_BYTES;
  }

  #checkState(results: Results): void {
    if (isAbandoned()) return;
    const start = now();
    if (!this.#api.packages.end(this.task, this.#board.slots.tookMs(this.#call), results))
      return this.#judgeCheck(now() - start);
    this.hasChangedState = !hadOutsideEffect();
    abandon(because('changesState'));
  }

  /** The program makes all the calls of a `Promise.all` before it retires one, so it would find out too late that they lose. */
  #judgeCheck(checkMs: number): void {
    const { isAsync, awaited, packages, unordered } = this.task;
    if (!isAsync || awaited === 'alone' || !packages || unordered || !this.#mayRunInPlace()) return;
    const { slots, turns } = this.#board;
    const id = slots.get(this.#call, Field.Task);
    const checks = (timedChecks[id] ??= { count: 0, leastMs: Infinity });
    checks.leastMs = Math.min(checks.leastMs, checkMs);
    if (++checks.count < FEWEST_TIMED_CHECKS) return;
    if (checksCostMore(checks.leastMs, slots.tookMs(this.#call))) turns.noteDifference(id, this.#call);
    else turns.noteAgreement(id);
  }

  #checkEnding(value: unknown, threw: boolean, leftWork: boolean): void {
    if (this.#started === 0) {
      const [failure] = this.#api.failures.values();
      if (failure && this.task.locals)
        abandon(`needs a package that cannot be loaded on a worker (${failure})`);
      const message = value instanceof Error ? value.message : 'no reason';
      abandon(value instanceof CannotTravel ? because('input', message) : `could not be set up (${message})`);
    }
    if (value === ABANDONED) abandon('uses what an abandoned call has left in a package');
    if (leftWork || hasNativeWork()) abandon(LEAVES_WORK);
    if (this.#hasPutKeyBack?.()) abandon('deletes a key of a map or a set, and adds it again');
    if (threw && mayBeOurDoing(value)) abandon(`throws a ${(value as Error).name}`);
    if (threw && this.#memory!.isRenamed) abandon('throws before it has filled its @out array');
  }
}
