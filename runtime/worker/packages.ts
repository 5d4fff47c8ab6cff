import fs from 'node:fs';
import { isBuiltin, Module } from 'node:module';
import { dirname, isAbsolute, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { scopeSource } from '../effects/files/calls/scope.js';
import { abandon } from '../effects/io/abandon.js';
import { onOutput } from '../effects/io/output.js';

import { mayHaveOutsideEffects } from '../effects/io/turn.js';
import { mayActOnWorker, type TaskInfo } from '../manifest.js';
import { isWatched, loadedModules } from '../effects/packages/builtin-roots.js';
import { AddedEntries, CellWatch } from '../effects/packages/cells.js';
import { Incomparable } from '../effects/packages/inspector.js';
import { PositionWatch } from '../effects/packages/positions.js';
import { isObject } from '../effects/packages/shape.js';
import type { Snapshot } from '../effects/packages/snapshot.js';
import { summaryOf, TrackedState, type StateClaim, type StateReaders } from '../effects/packages/state.js';
import { readersOnPoolThread, RUNTIME } from '../effects/packages/threads.js';
import { childrenOf } from '../values/children.js';
import { CannotTravel } from '../values/codec/state.js';
import { PLUG_IN, type PlugInPlace } from '../values/plug-ins.js';
import { PlugInLoader } from './plug-ins.js';
import type { Prepared, WorkerApi } from './api.js';
import { watchForImports } from './late-imports.js';
import { CellLearner } from './cell-learner.js';
import { because } from '../shared/reasons.js';

/** Gives the values that go back to the main program. It is told which objects the packages hold. */
export type Results = (isHeld: (object: object) => boolean) => readonly unknown[];

/** Code that names none of these can change only the built-ins that it names. */
const REFLECTION = [
  'prototype',
  '__proto__',
  'getPrototypeOf',
  'constructor',
  'assign',
  'defineProperty',
  'Reflect',
];

const OWN_FILES = fileURLToPath(RUNTIME);

const loader = Module as unknown as {
  _cache: NodeJS.Dict<NodeJS.Module>;
  _extensions: object;
  _resolveFilename(request: string, parent: NodeJS.Module): string;
};

/** The claim that the main thread has seen does not cover what the call prints from here on. */
function stopLiveOutput(): void {
  onOutput(() => {});
}

/** Modules come from the real disk, where an earlier call may have yet to put one. What the view shows is checked. */
function mayBeOnItsWay(request: string, { filename }: NodeJS.Module): boolean {
  if (!scopeSource() || !filename) return true;
  const path = isAbsolute(request) ? request : join(dirname(filename), request);
  return ['', ...Object.keys(loader._extensions)].some((ending) => fs.existsSync(path + ending));
}

function resolve(request: string, parent: NodeJS.Module): string {
  try {
    return loader._resolveFilename(request, parent);
  } catch (error) {
    if ((request.startsWith('.') || isAbsolute(request)) && mayBeOnItsWay(request, parent))
      abandon(`requires ${request}, which is not on the disk`);
    throw error;
  }
}

class TaskState {
  tracked: TrackedState;
  readonly cells = new CellLearner();
  readonly withoutRequired: TrackedState;
  readonly required: string[] = [];
  /** Those among the latest call's inputs. */
  readonly plugIns: object[] = [];
  readonly reflects: boolean;

  constructor(readers: StateReaders, { names }: TaskInfo) {
    this.tracked = new TrackedState(readers, names);
    this.withoutRequired = new TrackedState(readers, names);
    this.reflects = REFLECTION.some((name) => names.includes(name));
  }
}

/** Says what state a worker's packages and built-ins have before a call, and whether the call has left it alone. */
export class PackageWatch {
  readonly #api: WorkerApi;
  readonly #readers: StateReaders;
  readonly #tasks = new Map<TaskInfo, TaskState>();
  /** The digests of `@local` variables, from before any call used them. */
  readonly #locals = new Map<number, string>();
  /** The task whose state is known to be as its last call found it. */
  #settled: { state: TaskState; shared: string } | undefined;
  /** The call that is running, or one that has not ended cleanly. */
  #running: { state: TaskState; version: number; claim: StateClaim | undefined } | undefined;
  #positions: PositionWatch | undefined;
  #cells: CellWatch | undefined;
  readonly #added = new AddedEntries();
  /** Then what packages require belongs to those that `@local` names. */
  #hasOnlyLocals = false;
  #isSpoilt = false;
  readonly #plugIns = new PlugInLoader();
  /** The task whose inputs are being decoded. */
  #admitted: TaskState | undefined;
  #hasBegun = false;
  #hasKeptInputs = false;
  /** Where the files go that code requires. */
  #required: string[] | undefined;
  /** The names in the large inputs that this thread keeps from call to call. */
  readonly #keptNames = new Set<number>();

  constructor(api: WorkerApi) {
    this.#api = api;
    this.#readers = readersOnPoolThread(api);
    this.#watchRequire();
    api.functions.define(PLUG_IN, (place) => [this.#takePlugIn(place as PlugInPlace), () => [...place]]);
  }

  /** For code whose result is compared by itself, with all that it has kept of the modules that it requires. */
  withoutNotingRequires<Result>(action: () => Result): Result {
    const required = this.#required;
    this.#required = undefined;
    try {
      return action();
    } finally {
      this.#required = required;
    }
  }

  #takePlugIn(place: PlugInPlace): object {
    if (this.#admitted === undefined) throw new CannotTravel('a function');
    const plugIn = this.#plugIns.find(place, (load) => {
      this.#readers.builtins.watchAllGlobals();
      this.withoutNotingRequires(load);
      this.noteSetUp();
    });
    this.#admitted.plugIns.push(plugIn);
    this.#settled = undefined;
    return plugIn;
  }

  /** Comes before any code of the program's or its packages' runs, and notes what the built-ins hold. */
  expect(tasks: readonly TaskInfo[]): void {
    const { builtins } = this.#readers;
    builtins.holdersFor(new Set(tasks.flatMap(({ names }) => names)));
    if (tasks.some(({ code }) => code?.packages.length)) builtins.watch(loadedModules().filter(isWatched));
    if (tasks.some(({ code, packages, locals }) => code?.packages.length || packages || locals))
      builtins.watchAllGlobals();
  }

  /** Packages have loaded, or settings have been made. */
  noteSetUp(): void {
    this.#settled = undefined;
    this.#readers.builtins.refresh();
    this.#readers.builtins.keep();
  }

  /** The timers of packages may have run since the last call. */
  noteEventLoop(): void {
    this.#settled = undefined;
  }

  /** Comes before other code runs. A patch that stayed could hide a later call's, which the main thread must see. */
  cleanUp(): void {
    if (this.#running) this.undoPatches();
  }

  undoPatches(): void {
    this.#positions?.end();
    this.#cells?.stop();
    this.#running = this.#settled = this.#required = this.#positions = this.#cells = undefined;
    this.#isSpoilt ||= !this.#readers.builtins.undo();
  }

  /** The calls of an epoch that a setting has ended will be made again, and must not find their own entries. */
  forgetEntries(): void {
    this.#added.remove();
  }

  /** The `@local` variables have been made anew. */
  forgetLocals(): void {
    this.#locals.clear();
  }

  /** Comes before any of the task's code runs. May abandon. */
  open(task: TaskInfo): void {
    this.cleanUp();
    if (!this.#tasks.has(task)) this.#tasks.set(task, new TaskState(this.#readers, task));
    this.#required = this.#tasks.get(task)!.required;
    if (this.#tasks.get(task)!.plugIns.splice(0).length > 0) this.#settled = undefined;
    this.#hasOnlyLocals = task.locals !== undefined && task.packages === undefined;
    if (this.#isSpoilt) abandon('ran on a worker whose built-ins an earlier call had changed for good');
    for (const id of this.#api.failures.size > 0 ? [...(task.packages ?? []), ...(task.locals ?? [])] : []) {
      const failure = this.#api.failures.get(id);
      if (failure !== undefined) abandon(`needs a package that cannot be loaded on a worker (${failure})`);
    }
  }

  /** Comes after `open`, and lets the values of the task's packages travel with this call. */
  admitValues(task: TaskInfo): void {
    const { packageValues } = this.#api;
    const state = this.#tasks.get(task)!;
    packageValues.used.clear();
    this.#admitted = state;
    // Once the call has begun, it is the state at its start that counts.
    packageValues.search = () => {
      if (!this.#hasBegun && task.packages) return state.tracked.walks(this.#rootsOf(task, state));
      return state.tracked.snapshot ? [state.tracked.snapshot] : [];
    };
    this.#hasBegun = false;
  }

  /** Says in the claim what the names in the call's input and outcome have stood for. May abandon. */
  vouch(task: TaskInfo, claim: StateClaim | undefined): void {
    const { packageValues } = this.#api;
    if (packageValues.used.size === 0) return;
    const { snapshot } = this.#tasks.get(task)!.tracked;
    const names = [...packageValues.used].map((name): [number, number] => [
      name,
      (claim && snapshot?.numberOf(packageValues.valueNamed(name))) ??
        abandon(because('input', 'a part of a package that the task was not seen to use')),
    ]);
    claim!.names = names;
  }

  /** The call has large inputs, which an earlier call may have decoded. */
  noteKeptInputs(): void {
    this.#hasKeptInputs = true;
    for (const name of this.#keptNames) this.#api.packageValues.used.add(name);
  }

  /** The call is over, however it has ended. */
  close(): void {
    const { packageValues } = this.#api;
    if (this.#hasKeptInputs) for (const name of packageValues.used) this.#keptNames.add(name);
    this.#hasKeptInputs = false;
    packageValues.search = this.#admitted = undefined;
  }

  /** Comes before the body runs. May abandon. */
  begin(task: TaskInfo, prepared?: Prepared): StateClaim | undefined {
    const state = this.#tasks.get(task)!;
    const isBare = !task.packages && !task.locals && !prepared?.locals && state.required.length === 0;
    this.#admitted = undefined;
    const claim =
      isBare && state.plugIns.length === 0 && state.tracked.isStillEmpty()
        ? undefined
        : this.#claim(task, state, prepared);
    this.#hasBegun = true;
    this.#running = { state, version: this.#readers.builtins.version, claim };
    const mayImport = task.isAsync && state.tracked.snapshot?.importsLate === true;
    // Giving up after an outside effect would repeat it.
    if (mayImport && mayActOnWorker(task)) abandon('uses a package that may import another out of sight');
    watchForImports(mayImport);
    if (state.tracked.snapshot?.hidesState) abandon(because('changesState'));
    const patterns = claim && state.tracked.snapshot?.patterns;
    if (patterns?.length)
      claim!.reads = (this.#positions = new PositionWatch(patterns, stopLiveOutput)).reads;
    if (state.cells.rules)
      this.#cells = new CellWatch(state.tracked.snapshot!, this.#api, this.#added, stopLiveOutput);
    return claim;
  }

  /** Abandons a call that may have outside effects, unless the main thread had the state that this one has. */
  confirm(task: TaskInfo, expected: string | undefined): void {
    if (expected === undefined) abandon(because('unconfirmed'));
    const { state, claim } = this.#running!;
    if (state.plugIns.length > 0) abandon(because('otherState'));
    const locals = task.locals?.map((id) => this.#locals.get(id)!) ?? [];
    const shared =
      state.required.length === 0
        ? (claim?.shared ?? '')
        : this.#digest(state.withoutRequired, this.#api.roots.read(task.packages));
    if (summaryOf(shared, locals) !== expected) abandon(because('otherState'));
  }

  /** Whether the call has changed the state. May abandon. */
  end(task: TaskInfo, tookMs: number, results: Results): boolean {
    const { state, version, claim } = this.#running!;
    if (this.#positions) claim!.writes = this.#positions.end();
    const [cells, before, settled] = [this.#cells, state.tracked.snapshot, this.#settled];
    cells?.stop();
    this.#settled = this.#required = this.#positions = this.#cells = undefined;
    if (state.required.length !== (claim?.required.length ?? 0)) return true;
    const isBrief = !claim && !state.reflects && state.tracked.seemsEmptyAfter(tookMs);
    const shared = isBrief ? '' : this.#digest(state.tracked, this.#rootsOf(task, state));
    if (version !== this.#readers.builtins.version) return true;
    if (shared !== (claim?.shared ?? '')) {
      // Other code may run between the reads and writes of an async call, and an outside effect comes before their check.
      const mayTrack = before !== undefined && !task.isAsync && !mayActOnWorker(task);
      if (mayTrack && state.cells.noteChange(() => before.explainChanges())) {
        before.removeNewEntries();
        this.#retrack(task, state);
      }
      return true;
    }
    if (cells && !(claim!.cells = cells.describe(results(() => true)))) {
      state.cells.giveUp();
      this.#retrack(task, state);
      return true;
    }
    this.#running = undefined;
    // A call without packages has left those of the task before it alone, unless it has let their timers run.
    this.#settled = claim ? { state, shared } : task.isAsync ? undefined : settled;
    if (isBrief) return false;
    const { snapshot } = state.tracked;
    if (snapshot && this.#api.packageValues.isActive) this.#api.packageValues.learn(snapshot);
    if (
      snapshot &&
      this.#reachesState(
        results((object) => snapshot.involves(object)),
        snapshot,
      )
    )
      abandon(because('result', 'an object that a package holds'));
    return false;
  }

  #retrack({ names }: TaskInfo, state: TaskState): void {
    state.tracked = new TrackedState(this.#readers, names, state.cells.rules);
  }

  /** Comes after `end`, once more of the call's code has run. */
  isAsClaimed(task: TaskInfo, claim: StateClaim | undefined): boolean {
    const state = this.#tasks.get(task)!;
    const { version } = this.#readers.builtins;
    const shared = this.#digest(state.tracked, this.#rootsOf(task, state));
    if (!claim?.cellRules && shared === (claim?.shared ?? '') && version === this.#readers.builtins.version)
      return true;
    this.undoPatches();
    return false;
  }

  /** For tasks without packages whose small calls have just run: whether they have neither met nor made a patch. */
  metNoPatch(tasks: readonly TaskInfo[]): boolean {
    const { version } = this.#readers.builtins;
    const isBare = (task: TaskInfo): boolean => {
      this.open(task);
      return this.begin(task) === undefined && !this.end(task, 0, () => []);
    };
    return tasks.every(isBare) && version === this.#readers.builtins.version;
  }

  #claim(task: TaskInfo, state: TaskState, prepared: Prepared | undefined): StateClaim | undefined {
    // Making a variable may have changed anything.
    const isSettled = this.#settled?.state === state && !task.locals && !prepared?.locals;
    const shared = isSettled
      ? this.#settled!.shared
      : this.#digest(state.tracked, this.#rootsOf(task, state));
    const digestOf = (value: unknown): string => this.#digest(new TrackedState(this.#readers, []), [value]);
    const local = (task.locals ?? []).map((id) => {
      if (!this.#locals.has(id)) this.#locals.set(id, digestOf(this.#api.roots.read([id])[0]));
      return this.#locals.get(id)!;
    });
    local.push(...(prepared?.locals?.() ?? []).map(digestOf));
    return shared === '' && local.length === 0
      ? undefined
      : {
          shared,
          local: local.join(),
          required: [...state.required],
          cellRules: state.cells.rules,
          plugIns: state.plugIns.length || undefined,
        };
  }

  #rootsOf({ packages }: TaskInfo, { required, plugIns }: TaskState): unknown[] {
    return [
      ...this.#api.roots.read(packages),
      ...required.map((file) => loader._cache[file]?.exports as unknown),
      ...plugIns,
    ];
  }

  #digest(tracked: TrackedState, roots: readonly unknown[]): string {
    try {
      return tracked.digest(roots);
    } catch (error) {
      if (error instanceof Incomparable) abandon(because('incomparable', error.message));
      throw error;
    }
  }

  /** The main program would get a copy, where the sequential run shares one object with the package, unless it has a name. */
  #reachesState(values: readonly unknown[], snapshot: Snapshot): boolean {
    const reached = new Set(values.filter(isObject));
    for (const object of reached) {
      if (this.#api.functions.isPlugIn(object)) continue;
      if (snapshot.involves(object) && !this.#api.packageValues.share(object, snapshot)) return true;
      for (const child of childrenOf(object, this.#api)) reached.add(child);
    }
    return false;
  }

  /** What a call requires need not be held by any variable. */
  #watchRequire(): void {
    const original = Reflect.get(Module.prototype, 'require') as (request: string) => unknown;
    const note = (request: string, parent: NodeJS.Module): void => {
      const required =
        this.#hasOnlyLocals && parent.filename?.includes('node_modules') ? undefined : this.#required;
      const file = required && !isBuiltin(request) ? resolve(request, parent) : undefined;
      if (file === undefined || required!.includes(file) || file.startsWith(OWN_FILES)) return;
      required!.push(file);
      stopLiveOutput();
      // Its outcome will not be used, so it must not go on to an outside effect.
      if (this.#running && mayHaveOutsideEffects()) abandon(because('changesState'));
    };
    let depth = 0;
    Module.prototype.require = function (this: NodeJS.Module, request: string): unknown {
      if (depth === 0) note(request, this);
      depth++;
      try {
        return original.call(this, request);
      } finally {
        depth--;
      }
    };
  }
}
