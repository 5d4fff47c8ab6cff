// The main program, the scout and the workers on one thread, in a seeded order of steps. Retirement, the window, the
// task graph, frames, the queues and the slots are the real ones. Only the threads and the tasks' code are not.
import type { RunEvents } from '../../runtime/main/events.js';
import type { Pool } from '../../runtime/main/pool.js';
import { ProgramState } from '../../runtime/main/program.js';
import { Diagnosis } from '../../runtime/main/diagnosis.js';
import { NestedCalls } from '../../runtime/main/nested.js';
import { Retirement } from '../../runtime/main/retirement.js';
import { RunAhead } from '../../runtime/main/run-ahead.js';
import type { Manifest, TaskInfo } from '../../runtime/manifest.js';
import { Epoch, STOP } from '../../runtime/scout/epoch.js';
import { Framing } from '../../runtime/scout/framing.js';
import { Future } from '../../runtime/scout/future.js';
import { CallWindow } from '../../runtime/scout/window.js';
import { Board, Role, type Setup } from '../../runtime/shared/board.js';
import { now } from '../../runtime/shared/clock.js';
import { because } from '../../runtime/shared/reasons.js';
import { CallState, Field, HANDOVER, Payload } from '../../runtime/shared/slots.js';
import { Classes } from '../../runtime/values/classes.js';
import { borrowWriter, ByteWriter, returnWriter } from '../../runtime/values/codec/bytes.js';
import { decodeInput, encodeOutcome } from '../../runtime/values/codec/index.js';
import type { WorkerApi } from '../../runtime/worker/api.js';
import { runFrame } from '../../runtime/worker/frame.js';

const WORKERS = 3;
/** The scout would block in a full window, and nothing else could run on this thread. */
const MOST_SLOTS = 24;
const MOST_STEPS_IN_A_WAIT = 100_000;
const NO_SPANS = { memoryFor: () => new Uint8Array() };
const [SMALL, LONG] = [0, 1];

/** One call of the simulated program: its task takes the result of an earlier call, and a constant. */
export interface Statement {
  readonly task: number;
  readonly from: number | undefined;
  readonly constant: number;
  /** What the scout takes the constant to be. */
  readonly predicted: number;
  /** The program leaves its function before this call, which cancels the epoch. */
  readonly leaves: boolean;
}

export function randomNumbers(seed: number): () => number {
  let state = Math.imul(seed, 0x9e3779b1) | 1;
  return () => {
    state ^= state << 13;
    state ^= state >>> 17;
    state ^= state << 5;
    return (state >>> 0) / 2 ** 32;
  };
}

export function generateProgram(random: () => number, length: number): Statement[] {
  const [longShare, reach] = [random() < 0.5 ? 0.02 : 0.4, random() < 0.3 ? 3 : 200];
  return Array.from({ length }, (_, index) => {
    const constant = Math.floor(random() * 1000);
    const from = index - 1 - Math.floor(random() * reach);
    return {
      task: random() < longShare ? LONG : SMALL,
      from: from >= 0 && random() < 0.4 ? from : undefined,
      constant,
      predicted: random() < 0.004 ? constant + 1 : constant,
      leaves: random() < 0.004,
    };
  });
}

export function body(task: number, earlier: number, constant: number): number {
  if (constant === 0) throw new RangeError('zero');
  return (31 * earlier + constant + task) % 100_003;
}

function manifestOf(isAsync: boolean): Manifest {
  const task = (name: string, costMs: number): TaskInfo =>
    ({
      name,
      place: 'simulated.ts:1',
      costMs,
      code: { keepsState: false },
      variables: [],
      assigns: [],
      overwrites: [],
      writes: [],
      names: [],
    }) as unknown as TaskInfo;
  const tasks = [task('small', 0), task('long', 5)];
  const points = [{ variables: [], tasks: [SMALL, LONG] }];
  return { version: 0, taskModule: '', tasks, points, scoutUsesFiles: false, scoutIsAsync: isAsync };
}

export class Simulation {
  readonly board: Board;
  readonly window: CallWindow;
  /** How often each thing of interest has happened. */
  readonly counts = { retired: 0, members: 0, inPlace: 0, deaths: 0, cancellations: 0 };
  readonly #random: () => number;
  readonly #statements: readonly Statement[];
  readonly #manifest: Manifest;
  readonly #realm = new Classes();
  readonly #framing: Framing;
  readonly #writer = new ByteWriter();
  /** The results so far, which the scout copies when an epoch starts. */
  readonly #results: number[] = [];
  #scout: { epoch: Epoch; id: number; values: unknown[] } | undefined;

  constructor(random: () => number, statements: readonly Statement[]) {
    this.#random = random;
    this.#statements = statements;
    const manifest = (this.#manifest = manifestOf(random() < 0.3));
    const buffers = Board.createBuffers(WORKERS, manifest.tasks.length);
    this.board = new Board({ manifest, workers: WORKERS, staging: '', ...buffers } as Setup, Role.Main);
    this.board.hosts.capacity.set(WORKERS);
    this.window = new CallWindow(this.board);
    this.#framing = new Framing(this.board);
  }

  /** Gives the result of each call, or -1 for one that has thrown. */
  run(): number[] {
    const { counts } = this;
    const manifest = this.#manifest;
    const program = new ProgramState();
    // There are no packages, and no coordinator to ask about the built-ins.
    program.packages.objectionTo = () => undefined;
    const events: RunEvents = {
      retired: () => counts.retired++,
      memberTaken: (_site, _members, hasRetired) => void (counts.members += Number(hasRetired)),
      runsInPlace: () => counts.inPlace++,
    };
    const options = { events, inlines: false, backsOff: false, choosesHosts: false, keepsOutcomes: false };
    const places = { workers: WORKERS, plugins: [] };
    const runAhead = new RunAhead(manifest, program, { ...options, places, onChange() {} });
    const retirement = new Retirement(manifest, program, runAhead, {
      ...options,
      nested: new NestedCalls(runAhead, { inlines: false, watch: undefined, onChange() {} }),
      diagnosis: new Diagnosis(program, () => runAhead),
      entry: body,
      onFilter() {},
    });
    runAhead.pool = this.#pool();
    for (const { task, from, constant, leaves } of this.#statements) {
      if (leaves) runAhead.dropEpoch();
      if (runAhead.isDue(0, false)) runAhead.startEpoch(0, []);
      while (this.#random() < 0.5) this.#step();
      const earlier = from === undefined ? 0 : this.#results[from];
      const site = {
        id: task,
        task: manifest.tasks[task],
        args: [earlier, constant],
        surroundings: undefined,
      };
      try {
        this.#results.push(
          retirement.meet(site) ? (program.result as number) : body(task, earlier, constant),
        );
      } catch (error) {
        if (!(error instanceof RangeError)) throw error;
        this.#results.push(-1);
      }
    }
    runAhead.dropEpoch();
    this.#stepUntil(() => this.#scout === undefined && this.window.oldest === this.window.next);
    return this.#results;
  }

  #pool(): Pool {
    const { board } = this;
    const pool = {
      board,
      sleptMs: 0,
      hasRunAhead: true,
      running: () => [],
      isFit: () => this.#stepUntil(() => board.scout.closed.get() === board.program.requested.get()),
      startEpoch: () => {
        const id = board.program.requested.get() + 1;
        board.program.requested.set(id);
        this.#stepUntil(() => board.scout.started.get() === id);
        return id;
      },
      // Time is steps here, so a short wait may well run out.
      waitUntil: (done: () => boolean, timeoutMs: number) => {
        for (let left = Math.min(timeoutMs * this.#random(), 2000); left > 0 && !done(); left--) this.#step();
        return done();
      },
    };
    return pool as unknown as Pool;
  }

  #stepUntil(done: () => boolean): true {
    for (let steps = 0; !done(); steps++) {
      if (steps === MOST_STEPS_IN_A_WAIT) throw new Error('The threads are waiting for each other.');
      this.#step();
    }
    return true;
  }

  #step(): void {
    const actor = Math.floor(this.#random() * (WORKERS + 2));
    // Each real thread has its own scratch buffer, and the main program's may hold the input of its call.
    const mainWriter = borrowWriter();
    returnWriter(this.#writer);
    if (actor < WORKERS) this.#stepWorker(actor);
    else this.#stepScout();
    returnWriter(mainWriter);
  }

  #stepScout(): void {
    const { board, window } = this;
    const id = board.program.requested.get();
    window.update();
    if (this.#scout === undefined) return id > board.scout.started.get() ? this.#startEpoch(id) : undefined;
    const { epoch, values } = this.#scout;
    if (epoch.isCancelled) {
      epoch.end();
      epoch.close();
      board.scout.closed.set(this.#scout.id);
      this.#scout = undefined;
      return;
    }
    try {
      for (let left = 40 * this.#random(); left > 0 && !epoch.ended; left--) {
        if (window.next - window.oldest >= MOST_SLOTS) return epoch.sealFrame();
        if (values.length === this.#statements.length) return epoch.end();
        const { task, from, predicted } = this.#statements[values.length];
        const inputs = [from === undefined ? 0 : values[from], predicted];
        values.push(epoch.join(task, inputs) ?? new Future(epoch.issue(task, inputs, { declared: [] }), 0));
      }
    } catch (error) {
      if (error !== STOP) throw error;
    }
  }

  #startEpoch(id: number): void {
    const { board, window } = this;
    board.slots.clear(HANDOVER);
    this.#scout = {
      id,
      epoch: new Epoch(id, board, window, this.#framing, this.#realm),
      values: [...this.#results],
    };
    board.scout.firstCall.set(window.next);
    board.scout.started.set(id);
  }

  #stepWorker(worker: number): void {
    const { board, counts } = this;
    const call = board.workers[worker].current.get() - 1;
    if (call < 0) return void board.claim(worker, this.#random() < 0.3);
    // The scout gives a squashed call some milliseconds, which is many steps.
    const isSquashed = this.window.at(call)?.squashedAt !== undefined;
    if (isSquashed && this.#random() < 0.5) board.cancel(call);
    const isStopping = board.isStopping(worker);
    if (isStopping || this.#random() < 0.01) {
      counts[isStopping ? 'cancellations' : 'deaths']++;
      board.recover(worker, because('stopped'));
    } else if (this.#random() < 0.5) {
      const state = this.#execute(call);
      const tookMs =
        board.slots.get(call, Field.Task) === LONG ? 5 : 0.01 * (board.slots.get(call, Field.Members) || 1);
      board.slots.setTimes(call, now() - tookMs, now());
      board.finish(worker, call, state);
    }
  }

  #execute(call: number): CallState {
    const { slots } = this.board;
    const tasks = [SMALL, LONG].map((task) => (inputs: unknown[]) => ({
      run: () => body(task, inputs[0] as number, inputs[1] as number),
    }));
    if (slots.get(call, Field.Members) > 0) {
      const packages = { cleanUp() {}, undoPatches() {}, metNoPatch: () => true };
      return runFrame(this.board, { tasks, packages } as unknown as WorkerApi, call) as CallState;
    }
    const input = decodeInput(slots.read(call, Payload.Input), this.#realm, NO_SPANS);
    let [value, state]: [unknown, CallState] = [undefined, CallState.Returned];
    try {
      value = tasks[slots.get(call, Field.Task)](input.roots).run();
    } catch (error) {
      [value, state] = [error, CallState.Threw];
    }
    slots.put(call, Payload.Outcome, encodeOutcome([value], input, this.#realm));
    return state;
  }
}
