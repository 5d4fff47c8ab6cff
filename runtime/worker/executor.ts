import { whyUnguarded } from '../effects/io/allow-list/install.js';
import { hasUsedNetwork } from '../effects/io/allow-list/network.js';
import { takeAbandonment } from '../effects/io/abandon.js';
import { hasSparedTimers } from '../effects/io/leftovers.js';
import { drainNativeWork, hasNativeWork } from '../effects/io/native.js';
import { takeOutput } from '../effects/io/output.js';
import { setImmediate } from 'node:timers/promises';
import { hasEndedNamespaces } from '../effects/sandbox/watched/namespace.js';
import { prepareFirstSandbox } from '../effects/sandbox/watched/privilege.js';
import { needsWorker, type TaskInfo } from '../manifest.js';
import type { Board } from '../shared/board.js';
import { CallState, Field, Payload } from '../shared/slots.js';
import type { WorkerApi } from './api.js';
import { AsyncCall } from './async-call.js';
import { Attempt } from './attempt.js';
import { runFrame } from './frame.js';
import { loadTasks } from './load.js';

/** A prediction. An async task's programs each have a namespace of their own. */
const startsPrograms = ({ names, isAsync }: TaskInfo): boolean =>
  !isAsync && names.includes('node:child_process');

/** Puts the outcome of a running call or frame in its slot, and gives the state that describes it. */
export interface Executor {
  /** Comes once, before the first call. */
  load(): Promise<void>;
  execute(call: number): CallState | Promise<CallState>;
}

/** Whatever a task has left behind runs now, and not during the next one. */
export async function drainEventLoop(): Promise<void> {
  if (hasNativeWork()) await drainNativeWork();
  await setImmediate();
  takeOutput();
  takeAbandonment();
}

/** Runs the tasks' code on this thread, and tries again where a tag or a package's cache calls for it. */
export class LocalExecutor implements Executor {
  readonly #board: Board;
  readonly #api: WorkerApi;
  /** The latest call that was made again because it changed a package. */
  #repeated = -1;
  /** The latest call was async, and the event loop has had no turn since its end. */
  #isAfterAsync = false;
  #expectsPrograms = false;
  #loadFailure: string | undefined;

  constructor(board: Board, api: WorkerApi) {
    this.#board = board;
    this.#api = api;
  }

  async load(): Promise<void> {
    this.#expectsPrograms = !this.#api.lowerLayerFor && this.#board.setup.manifest.tasks.some(startsPrograms);
    this.#loadFailure = await loadTasks(this.#board.setup.manifest, this.#api);
  }

  execute(call: number): CallState | Promise<CallState> {
    this.#prepareSandbox(call);
    // The server may have closed a connection that was kept alive while this thread slept.
    const needsDrain = hasUsedNetwork() || hasEndedNamespaces();
    if (needsDrain) this.#isAfterAsync = false;
    return needsDrain ? drainEventLoop().then(() => this.#start(call)) : this.#start(call);
  }

  /** The first try may only begin to make the program's settings. */
  #start(call: number): CallState | Promise<CallState> {
    const state = this.#try(call, 0);
    if (!this.#api.isSettingUp) return state;
    return Promise.resolve(state)
      .then(() => this.#api.finishSettings())
      .then(() => this.#start(call));
  }

  /** It is made ready while the task computes. */
  #prepareSandbox(call: number): void {
    if (!this.#expectsPrograms) return;
    const board = this.#board;
    const task = board.setup.manifest.tasks[board.slots.get(call, Field.Task)];
    if (!startsPrograms(task)) return;
    this.#expectsPrograms = false;
    prepareFirstSandbox(board.folderOf(call), task.unordered === true);
  }

  #try(call: number, tries: number): CallState | Promise<CallState> {
    const isAfterAsync = this.#isAfterAsync;
    this.#isAfterAsync = false;
    const failure = this.#loadFailure ?? whyUnguarded();
    if (failure !== undefined) {
      this.#board.explain(call, failure);
      return CallState.Abandoned;
    }
    if (this.#board.slots.get(call, Field.Members) > 0) return runFrame(this.#board, this.#api, call);
    const attempt = new Attempt(this.#board, this.#api, call, this.#repeated === call);
    if (attempt.task.isAsync && !isAfterAsync) this.#api.packages.noteEventLoop();
    if (attempt.task.isAsync) return this.#tryAsync(attempt, call, tries);
    let value: unknown;
    try {
      value = attempt.run();
    } catch (error) {
      return this.#retry(attempt, attempt.conclude(error, true), call, tries);
    }
    if (attempt.mayRunLeftCallbacks(value))
      return attempt.concludeWithCallbacks(value).then((state) => this.#retry(attempt, state, call, tries));
    return this.#retry(attempt, attempt.conclude(value, false), call, tries);
  }

  async #tryAsync(attempt: Attempt, call: number, tries: number): Promise<CallState> {
    const { task } = attempt;
    const choosesHost = this.#board.setup.hasDispatcher || this.#api.lowerLayerFor !== undefined;
    const insists = needsWorker(task) || (choosesHost && task.requires !== undefined);
    let state = await new AsyncCall(this.#board, attempt, call, insists).run();
    if (state !== CallState.Abandoned && hasSparedTimers()) state = await attempt.trySparedTimers(state);
    else this.#isAfterAsync = state === CallState.Returned;
    return this.#retry(attempt, state, call, tries);
  }

  #retry(attempt: Attempt, state: CallState, call: number, tries: number): CallState | Promise<CallState> {
    const isRetried = (state === CallState.Threw || attempt.hasFailed) && tries < (attempt.task.retries ?? 0);
    // If it has only filled a cache or a table, the main thread will have done so too by this call's turn.
    const isRepeated = attempt.hasChangedState && this.#repeated !== call && !this.#isLeftToProgram(call);
    if (!isRetried && !isRepeated) return state;
    if (isRepeated) this.#repeated = call;
    for (const payload of [Payload.FileRecord, Payload.Output]) this.#board.slots.discard(call, payload);
    return this.#try(call, isRepeated ? tries : tries + 1);
  }

  /** The program waits for its oldest call, so that is repeated only for a worker that may be behind for the first time. */
  #isLeftToProgram(call: number): boolean {
    return this.#isOldest(call) && (this.#repeated >= 0 || call === this.#board.scout.firstCall.get());
  }

  #isOldest(call: number): boolean {
    const board = this.#board;
    return (
      this.#api.lowerLayerFor === undefined &&
      call <= Math.max(board.program.retired.get(), board.scout.firstCall.get())
    );
  }
}
