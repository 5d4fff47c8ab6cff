// Piscina is driven by its owner's event loop, and the main program blocks. So this thread owns the pool.
import { parentPort, workerData } from 'node:worker_threads';
import { answerQuestions } from '../effects/packages/pristine.js';
import { Board, Role, type Setup } from '../shared/board.js';
import { SECOND_CALL_PATIENCE_MS } from '../shared/policy.js';
import { Keeper, loadPiscina } from '../worker/keeper.js';
import { Watchdog } from '../worker/watchdog.js';

const setup = workerData as Setup;
const board = new Board(setup, Role.Coordinator);

process.on('uncaughtExceptionMonitor', (error) => board.breakDown(error));

async function stopPrograms(folder: string): Promise<void> {
  (await import('../effects/files/retire.js')).stopPrograms(folder);
}

/** A lone call runs in place. If it is also short, the process ends sooner for having no worker to stop. */
function startWorkers(): Keeper {
  loadPiscina();
  const seen = board.futexes.coordinator.get();
  if (board.scout.issued.get() < 2) board.sleep(board.futexes.coordinator, seen, SECOND_CALL_PATIENCE_MS);
  return new Keeper(board, new URL('job-entry.cjs', import.meta.url), stopPrograms);
}

const keeper = setup.workers > 0 ? startWorkers() : undefined;
if (keeper) void new Watchdog(board, (worker) => keeper.stopLarge(worker)).run();
// This also keeps the thread alive, which an asynchronous wait does not.
answerQuestions(parentPort!);

let backOff: NodeJS.Timeout | undefined;

/** The main program only loads the word, since a clock would cost it more than a tiny task does. */
function timeBackOff(): void {
  if (backOff || board.signals.backOff.get() === 0) return;
  backOff = setTimeout(() => {
    backOff = undefined;
    board.signals.backOff.set(0);
  }, board.signals.backOff.get());
}

if (setup.screen) (await import('../plugins/monitor/progress/line.js')).showProgress(board, setup.screen);
for (;;) {
  const seen = board.futexes.coordinator.get();
  keeper?.stopCancelled();
  timeBackOff();
  await board.futexes.coordinator.sleepAsync(seen);
}
