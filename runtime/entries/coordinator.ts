// Piscina is driven by its owner's event loop, and the main program blocks. So this thread owns the pool.
import { setImmediate } from 'node:timers/promises';
import { parentPort, workerData } from 'node:worker_threads';
import { answerQuestions } from '../effects/packages/pristine.js';
import { Board, Role, type Setup } from '../shared/board.js';
import { now } from '../shared/clock.js';
import { BACK_OFF_STEP_MS, SECOND_CALL_PATIENCE_MS } from '../shared/policy/index.js';
import { Joining } from '../worker/joining.js';
import { Keeper, loadPiscina } from '../worker/keeper.js';
import { Watchdog } from '../worker/watchdog.js';

const setup = workerData as Setup;
const board = new Board(setup, Role.Coordinator);

process.on('uncaughtExceptionMonitor', (error) => board.breakDown(error));

async function stopPrograms(folder: string): Promise<void> {
  (await import('../effects/files/retire.js')).stopPrograms(folder);
}

let keeper: Keeper | undefined;

/** A lone call runs in place. If it is also short, the process ends sooner for having no worker to stop. */
async function startWorkers(): Promise<void> {
  // The main program may be waiting for an answer.
  await setImmediate();
  const joining = setup.sharesSince === undefined ? undefined : new Joining(board, setup.sharesSince);
  await joining?.awaitWork();
  void joining?.join();
  loadPiscina();
  const seen = board.futexes.coordinator.get();
  if (board.scout.issued.get() < 2) board.sleep(board.futexes.coordinator, seen, SECOND_CALL_PATIENCE_MS);
  keeper = new Keeper(board, new URL('job-entry.cjs', import.meta.url), stopPrograms);
}

// This also keeps the thread alive, which an asynchronous wait does not.
answerQuestions(parentPort!);
// The resident process gets ready while the workers here do.
if (setup.warm) new (await import('../plugins/warm/relay.js')).Relay(board);
if (setup.workers > 0) {
  startWorkers().catch((error: unknown) => board.breakDown(error));
  void new Watchdog(board, (worker) => keeper!.stopLarge(worker)).run();
}

let backOff: NodeJS.Timeout | undefined;

/** The main program only loads the word, since a clock would cost it more than a tiny task does. */
function timeBackOff(): void {
  if (backOff || board.signals.backOff.get() === 0) return;
  let counted = now();
  backOff = setInterval(() => {
    const word = board.signals.backOff;
    const [before, passed] = [word.get(), Math.floor(now() - counted)];
    counted += passed;
    // The main program may have ended it, or have set another.
    word.exchange(before, Math.max(0, before - passed));
    if (word.get() > 0) return;
    clearInterval(backOff);
    backOff = undefined;
  }, BACK_OFF_STEP_MS);
}

if (setup.screen) (await import('../plugins/monitor/progress/line.js')).showProgress(board, setup.screen);
for (;;) {
  const seen = board.futexes.coordinator.get();
  keeper?.startWanted();
  keeper?.stopCancelled();
  timeBackOff();
  await board.futexes.coordinator.sleepAsync(seen);
}
