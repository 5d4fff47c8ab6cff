// Piscina is driven by its owner's event loop, and the main program blocks. So this thread owns the pool.
import { once } from 'node:events';
import { createRequire } from 'node:module';
import { workerData } from 'node:worker_threads';
import type * as piscina from 'piscina';
import { Board, LOST_WORKER, Role, STACK_MB, Word, WorkerWord, type Setup } from './board.js';
import { State } from './slots.js';

const setup = workerData as Setup;
const board = new Board(setup, Role.Coordinator);
const stoppers = new Map<number, AbortController>();

process.on('uncaughtExceptionMonitor', (error) => board.breakDown(error));

// Loaded here, so that a failure is heard of.
const { Piscina } = createRequire(import.meta.url)('piscina') as typeof piscina;
const pool = new Piscina({
  filename: new URL('job-entry.cjs', import.meta.url).href,
  minThreads: setup.workers,
  maxThreads: setup.workers,
  idleTimeout: Infinity,
  atomics: 'disabled',
  recordTiming: false,
  execArgv: [],
  resourceLimits: { stackSizeMb: STACK_MB },
});
// A thread that dies is reported through its job.
pool.on('error', () => {});

async function stopProgramsOf(worker: number): Promise<void> {
  const current = board.getOf(worker, WorkerWord.Current);
  if (current > 0) (await import('../files/retire.js')).stopPrograms(board.folderOf(current - 1));
}

/** Each worker is one long-lived job, which drains the queues in shared memory. */
async function keepRunning(worker: number): Promise<never> {
  for (;;) {
    const stopper = new AbortController();
    stoppers.set(worker, stopper);
    // It stays 0 if the thread cannot even start.
    board.setOf(worker, WorkerWord.ThreadId, 0);
    const failure = await pool
      .run({ setup, thread: worker }, { signal: stopper.signal })
      .catch((error: Error) => error);
    await stopProgramsOf(worker);
    await stopping.get(worker);
    board.arena.releaseLockOf(Board.lockOwner(worker));
    const lost = !stopper.signal.aborted;
    const reason = lost ? `${LOST_WORKER} (${(failure as Error).message})` : 'was stopped';
    const current = board.getOf(worker, WorkerWord.Current) - 1;
    board.setOf(worker, WorkerWord.Current, 0);
    // It may have died while it looked at a squashed call, which it did not get.
    const state = current >= 0 ? board.slots.state(current) : undefined;
    if (state === State.Running || state === State.Suspended) giveBack(worker, current, reason);
    else if (lost && board.getOf(worker, WorkerWord.ThreadId) === 0) throw failure;
  }
}

function giveBack(worker: number, call: number, reason: string): void {
  board.explain(call, reason);
  board.finish(worker, call, State.Abandoned);
}

/** Until a thread has really ended, it may still write to its call's blocks. */
const stopping = new Map<number, Promise<unknown>>();

function stopIfDoomed(worker: number): void {
  const doomed = board.getOf(worker, WorkerWord.Doomed);
  const stopper = stoppers.get(worker)!;
  if (doomed === 0 || doomed !== board.getOf(worker, WorkerWord.Current) || stopper.signal.aborted) return;
  const thread = pool.threads.find(({ threadId }) => threadId === board.getOf(worker, WorkerWord.ThreadId));
  if (thread)
    stopping.set(
      worker,
      once(thread, 'exit').catch(() => {}),
    );
  stopper.abort();
}

let rest: NodeJS.Timeout | undefined;

/** The main program only glances at the word, since a clock would cost it more than a tiny task does. */
function timeRest(): void {
  if (rest || board.get(Word.Rest) === 0) return;
  rest = setTimeout(() => {
    rest = undefined;
    board.set(Word.Rest, 0);
  }, board.get(Word.Rest));
}

for (let worker = 0; worker < setup.workers; worker++) void keepRunning(worker);
if (setup.screen) (await import('../monitor/progress/line.js')).showProgress(board, setup.screen);
for (;;) {
  const rings = board.get(Word.CoordinatorBell);
  for (let worker = 0; worker < setup.workers; worker++) stopIfDoomed(worker);
  timeRest();
  await board.sleepAsync(Word.CoordinatorBell, rings);
}
