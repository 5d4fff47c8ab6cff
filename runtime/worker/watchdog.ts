// Runs on the coordinator, for code that wrong values have sent into an endless loop. It asks the threads only when the
// size of the process has leapt, or the main program finds a call overdue.
import type { Session } from 'node:inspector';
import { setTimeout as sleep } from 'node:timers/promises';
import { isMainThread } from 'node:worker_threads';
import type { Board } from '../shared/board.js';
import { MOST_LARGE_BYTES, PROBE, type ProbeCause } from '../shared/probe.js';
import { Field, Payload, type Conditions } from '../shared/slots.js';

const POLL_MS = 40;
/** The main thread passes the question on, and cannot while it waits for a child process. */
const ANSWER_PATIENCE_MS = 120;
const ANSWER_POLL_MS = 5;
const STEP_BYTES = 100 << 20;

/** How the process has grown while one thread has stayed at the same work. */
class Growth {
  work = -1;
  lowest = 0;
  #nextProbe = 0;

  /** `work` is negative if it has none. */
  hasLeapt(work: number, size: number): boolean {
    if (work !== this.work) [this.work, this.lowest, this.#nextProbe] = [work, size, 0];
    this.lowest = Math.min(this.lowest, size);
    this.#nextProbe = Math.min(this.#nextProbe, size + STEP_BYTES);
    // Some of it has come before the first look.
    return work >= 0 && size - this.lowest > MOST_LARGE_BYTES - 2 * STEP_BYTES && size >= this.#nextProbe;
  }

  noteProbe(size: number): void {
    this.#nextProbe = size + STEP_BYTES;
  }
}

/** Gives each thread's large bytes by its id. Those that have not answered in time are missing. */
async function probe(
  session: Session,
  threads: readonly number[],
  cause: ProbeCause,
): Promise<Map<number, number>> {
  const answers = new Map<number, number>();
  const expression = `globalThis[Symbol.for('${PROBE}')]?.(${JSON.stringify(cause)})`;
  const message = JSON.stringify({
    id: 1,
    method: 'Runtime.evaluate',
    params: { expression, returnByValue: true, silent: true },
  });
  session.on('NodeWorker.attachedToWorker', ({ params: { sessionId } }) =>
    session.post('NodeWorker.sendMessageToWorker', { sessionId, message }),
  );
  session.on('NodeWorker.receivedMessageFromWorker', ({ params }) => {
    const { result } = JSON.parse(params.message) as { result?: { result?: { value?: [number, number] } } };
    if (result?.result?.value) answers.set(...result.result.value);
  });
  session.post('NodeWorker.enable', { waitForDebuggerOnStart: false });
  const isDone = (): boolean => !cause.suspectsScout && threads.every((id) => answers.has(id));
  for (let waited = 0; waited < ANSWER_PATIENCE_MS && !isDone(); waited += ANSWER_POLL_MS)
    await sleep(ANSWER_POLL_MS);
  return answers;
}

export class Watchdog {
  readonly #board: Board;
  readonly #stop: (worker: number) => void;
  readonly #workers: Growth[];
  readonly #scout = new Growth();

  constructor(board: Board, stop: (worker: number) => void) {
    this.#board = board;
    this.#stop = stop;
    this.#workers = Array.from({ length: board.setup.workers }, () => new Growth());
  }

  async run(): Promise<never> {
    for (;;) {
      await sleep(POLL_MS);
      await this.#watchMemory();
      await this.#serveOverdue();
    }
  }

  /** Has the call's worker put what the call has seen so far in its feed. */
  async askAbout(overdue: number): Promise<void> {
    const worker = this.#workers.findIndex((_, each) => this.#callOf(each) === overdue);
    if (worker >= 0) await this.#ask([this.#threadOf(worker)], { overdue });
  }

  #callOf(worker: number): number {
    return this.#board.workers[worker].current.get() - 1;
  }

  #threadOf(worker: number): number {
    return this.#board.workers[worker].threadId.get();
  }

  async #watchMemory(): Promise<void> {
    const { scout } = this.#board;
    const size = process.memoryUsage.rss();
    const isRunning = scout.started.get() > scout.ended.get();
    const suspectsScout = this.#scout.hasLeapt(
      isRunning ? scout.issued.get() + scout.started.get() : -1,
      size,
    );
    const suspects = [...this.#workers.keys()].filter(
      (worker) =>
        this.#workers[worker].hasLeapt(this.#callOf(worker), size) &&
        !this.#hasTurn(this.#workers[worker].work),
    );
    if (suspects.length === 0 && !suspectsScout) return;
    const answers = await this.#ask(
      suspects.map((worker) => this.#threadOf(worker)),
      { suspectsScout },
    );
    if (answers.size > 0) this.#scout.noteProbe(size);
    for (const worker of suspects) {
      const growth = this.#workers[worker];
      const answer = answers.get(this.#threadOf(worker));
      if (answer !== undefined) growth.noteProbe(size);
      // Without an answer, all the growth may be its own.
      const bytes = answer ?? process.memoryUsage.rss() - growth.lowest - 2 * STEP_BYTES;
      if (bytes > MOST_LARGE_BYTES && this.#callOf(worker) === growth.work) this.#stop(worker);
    }
  }

  /** Whether the program has made the call, and stopping it might repeat an outside effect. */
  #hasTurn(call: number): boolean {
    const { slots, turns, setup } = this.#board;
    const isUnordered = setup.manifest.tasks[slots.get(call, Field.Task)]?.unordered === true;
    return (
      (isUnordered && turns.isReached(call)) ||
      slots.readData<Conditions>(call, Payload.Conditions)?.isInTurn === true
    );
  }

  async #serveOverdue(): Promise<void> {
    const { signals, futexes } = this.#board;
    const overdue = signals.overdue.get() - 1;
    if (overdue < 0) return;
    await this.askAbout(overdue);
    signals.overdue.exchange(overdue + 1, 0);
    futexes.main.wake();
  }

  /** While a session is connected, Node would wait for it at the exit. So the program first waits for `probing`. */
  async #ask(threads: readonly number[], cause: ProbeCause): Promise<Map<number, number>> {
    const { signals, program, futexes } = this.#board;
    let session: Session | undefined;
    signals.probing.set(1);
    try {
      if (program.exiting.get() === 1) return new Map();
      session = new (process.getBuiltinModule('node:inspector').Session)();
      // On a remote host, the pool belongs to the main thread.
      if (isMainThread) session.connect();
      else session.connectToMainThread();
      return await probe(session, threads, cause);
    } catch {
      // This Node has no inspector.
      return new Map();
    } finally {
      session?.disconnect();
      signals.probing.set(0);
      futexes.main.wake();
    }
  }
}
