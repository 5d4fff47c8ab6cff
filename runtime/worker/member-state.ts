// A member that may use files, packages or the process is watched as if it had travelled alone. One look at the end of
// the frame would miss a change that a later member takes back, and the program may stop between the two.
import { FrameVersions } from '../effects/files/frame-versions.js';
import { beginTransaction, endTransaction, type Inherited } from '../effects/files/view.js';
import { abandon, isAbandoned } from '../effects/io/abandon.js';
import { channelsInUse } from '../effects/io/allow-list/channels.js';
import { nodeSettings } from '../effects/io/context.js';
import { beginTask, leftWorkBehind, noteContext } from '../effects/io/guards.js';
import { hasNativeWork } from '../effects/io/native.js';
import { adoptNodeSettings } from '../effects/io/node-settings.js';
import { takeOutput } from '../effects/io/output.js';
import type { StateClaim } from '../effects/packages/state.js';
import type { TaskInfo } from '../manifest.js';
import type { Board } from '../shared/board.js';
import { now } from '../shared/clock.js';
import { because } from '../shared/reasons.js';
import { encodeRecord } from '../shared/records.js';
import { Payload, type MemberConditions } from '../shared/slots.js';
import type { WorkerApi } from './api.js';

const DOES_MORE = because('frameFailed');

/** Conditions travel as JSON. */
function hasPlainPositions({ reads = [], writes = [] }: StateClaim): boolean {
  return [...reads, ...writes].every(([, position]) => Object.is(position, position | 0));
}

export class MemberState {
  /** What the program must check before it retires the member that has run last, and how long its body took. */
  conditions: Uint8Array | undefined;
  tookMs = 0;
  readonly #board: Board;
  readonly #api: WorkerApi;
  readonly #call: number;
  readonly #cwd: string;
  readonly #files: FrameVersions;
  /** The task of a member that has not ended cleanly. */
  #running: TaskInfo | undefined;

  /** Comes before any member runs, since it may repeat the program's settings. */
  constructor(board: Board, api: WorkerApi, call: number) {
    const { slots } = board;
    this.#board = board;
    this.#api = api;
    this.#call = call;
    this.#files = new FrameVersions(board.folderOf(call), slots.readData<Inherited>(call, Payload.Inherited));
    this.#cwd = api.enter(slots.readText(call, Payload.Context));
    const node = nodeSettings();
    if (node?.isObserved) abandon(DOES_MORE);
    if (node) adoptNodeSettings(node);
    api.checkLocals();
    takeOutput();
  }

  /** Gives the member's result. Throws if it has done more than a member may. */
  run(id: number, inputs: unknown[]): unknown {
    const api = this.#api;
    const task = this.#board.setup.manifest.tasks[id];
    if (leftWorkBehind() || this.#board.turns.keepsDiffering(id, this.#call)) abandon(DOES_MORE);
    this.#running = task;
    noteContext(task.seesContext);
    api.packages.open(task);
    const prepared = api.tasks[id](inputs);
    if (prepared.assigned) abandon(DOES_MORE);
    const state = api.packages.begin(task, prepared);
    // The main program has made its own `@local` variables, with their output.
    takeOutput();
    beginTask();
    if (task.seesContext) beginTransaction(this.#files.optionsFor(this.#cwd));
    const started = now();
    const result = prepared.run();
    this.tookMs = now() - started;
    const leftWork = leftWorkBehind() || hasNativeWork();
    const record = task.seesContext ? endTransaction() : undefined;
    const files = record && this.#files.add(record);
    if (leftWork || isAbandoned() || api.packages.end(task, this.tookMs, () => [result, ...inputs]))
      abandon(DOES_MORE);
    const node = task.seesContext ? nodeSettings() : undefined;
    if ((node && adoptNodeSettings(node)) || (state && !hasPlainPositions(state))) abandon(DOES_MORE);
    api.keepLocals();
    const channels = task.seesContext ? channelsInUse() : undefined;
    const conditions: MemberConditions = { state, channels, files };
    this.conditions = state || channels || files ? encodeRecord(conditions, this.#board.arena) : undefined;
    this.#running = undefined;
    noteContext(false);
    beginTask();
    return result;
  }

  /** Hands the members' files on to the calls after the frame. */
  store(): void {
    const { slots } = this.#board;
    const { record, staged } = this.#files.close();
    if (staged) slots.putFileRecord(this.#call, record, staged);
    else slots.putData(this.#call, Payload.FileRecord, record);
  }

  discard(): void {
    if (this.#running?.seesContext) endTransaction();
    this.#files.discard();
    this.#api.keepLocals();
    if (this.#running?.locals) this.#api.suspectLocals();
  }
}
