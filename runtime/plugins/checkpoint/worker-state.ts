import type { TaskInfo } from '../../manifest.js';
import { passGuards } from '../../values/codec/layout.js';
import type { Realm } from '../../values/realm.js';
import type { Board } from '../../shared/board.js';
import { Field } from '../../shared/slots.js';
import { digestOfCode, Identity } from './calls/identity.js';
import type { LoadLists } from './calls/load-lists.js';
import type { LoadHost, Loads } from './calls/loads.js';
import type { Packages } from './calls/packages.js';
import { Answers, filesSeenIn, type RecordQuery } from './calls/queries.js';
import { type FrameContext } from './frames.js';
import { Ledger, type CheckpointSetup } from './shared.js';
import { InputLog } from './undo/inputs.js';
/** This module is a bundle of its own, so it is handed the parts of the worker that hold state. */
export interface RecorderHost extends LoadHost {
  readonly realm: Realm;
  readonly unguarded: Parameters<typeof passGuards>[0];
}

/** What only a program with packages or `@local` variables needs. */
interface Kept {
  readonly packages: Packages;
  readonly lists: LoadLists;
  readonly loads: Loads;
}

/** What the look-up and the recording of calls share on one thread. */
export class WorkerState {
  readonly board: Board;
  readonly setup: CheckpointSetup;
  readonly host: RecorderHost;
  readonly ledger: Ledger;
  readonly answers: Answers;
  readonly inputs: InputLog;
  readonly kept: Kept | undefined;
  readonly #codes: readonly (string | undefined)[];
  /** Of the present call, once it is needed. */
  #identity: Identity | undefined;
  #isLoaded = false;

  /** It must be made before the tasks' packages load. */
  static async create(board: Board, setup: CheckpointSetup, host: RecorderHost): Promise<WorkerState> {
    passGuards(host.unguarded);
    const { tasks, taskModule } = board.setup.manifest;
    if (!tasks.some(({ code }) => code?.keepsState)) return new WorkerState(board, setup, host, undefined);
    const packages = new (await import('./calls/packages.js')).Packages(taskModule);
    const lists = new (await import('./calls/load-lists.js')).LoadLists(setup.folder);
    const loads = new (await import('./calls/loads.js')).Loads(lists, host, taskModule);
    return new WorkerState(board, setup, host, { packages, lists, loads });
  }

  private constructor(board: Board, setup: CheckpointSetup, host: RecorderHost, kept: Kept | undefined) {
    const { tasks, taskModule } = board.setup.manifest;
    this.board = board;
    this.setup = setup;
    this.host = host;
    this.ledger = new Ledger(setup.ledger);
    this.#codes = tasks.map(({ code }) =>
      this.attempt(() => code && digestOfCode(code, taskModule, kept?.packages)),
    );
    this.kept = kept;
    this.answers = new Answers(setup);
    this.inputs = new InputLog(setup.inputs);
  }

  get frameContext(): FrameContext {
    return { board: this.board, realm: this.host.realm, codes: this.#codes };
  }

  begin(call: number): void {
    this.ledger.setReceipt(call, { kind: 'none' });
    this.#identity = undefined;
    this.kept?.loads.hearImports(this.#isLoaded);
    this.#isLoaded = true;
  }

  taskOf(call: number): TaskInfo {
    return this.board.setup.manifest.tasks[this.board.slots.get(call, Field.Task)];
  }

  identityOf(call: number): Identity {
    const code = this.#codes[this.board.slots.get(call, Field.Task)];
    if (code === undefined) throw new Error('Its packages cannot be read.');
    return (this.#identity ??= new Identity(this.board, call, this.taskOf(call), code, this.host.realm));
  }

  /** Whatever goes wrong here, such as a file that changes under a squashed call, costs only a run of the call. */
  attempt<Result>(action: () => Result): Result | undefined {
    try {
      return this.host.bypassingView(action);
    } catch {
      return undefined;
    }
  }

  /** The queries of a member are about neither files nor its context. */
  answerForMember(queries: readonly RecordQuery[]): Buffer {
    const { terminal } = this.board.setup;
    const files = filesSeenIn([], undefined);
    return this.answers.digest(queries, { context: undefined, terminal, files, loads: () => '' });
  }
}
