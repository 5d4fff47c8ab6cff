// The trial thread. It is a worker like any other, but for the fact that no call of its ever retires.
import { on } from 'node:events';
import { workerData } from 'node:worker_threads';
import { prepareWorker } from '../../effects/prepare.js';
import { takeAbandonment } from '../../effects/io/abandon.js';
import { Examiner } from './examiner.js';
import type { TrialAnswer, ExaminedCall } from './protocol.js';
import { TrialApi } from './trial-api.js';
import { ring, type TrialSetup } from './trial-thread.js';

const { watchlist, terminal, port, bell } = workerData as TrialSetup;
const api = new TrialApi();
const examiner = new Examiner(watchlist, api);
const calls = on(port, 'message') as AsyncIterable<[ExaminedCall]>;

function answer(message: TrialAnswer): void {
  port.postMessage(message);
  ring(bell);
}

/** Gives the reason if it fails. */
async function loadTasks(): Promise<string | undefined> {
  try {
    const code = (await import(watchlist.taskModule)) as { worker(api: TrialApi): Promise<void> };
    await code.worker(api);
    return undefined;
  } catch (error) {
    return `needs a package that cannot be loaded for a trial (${takeAbandonment() ?? String(error)})`;
  }
}

// A trial must leave no trace, so it is never permitted an outside effect.
prepareWorker({ terminal });

const loadFailure = await loadTasks();
for await (const [call] of calls) {
  if (loadFailure === undefined) await examiner.examine(call, answer);
  else answer({ breaches: [], obstacle: loadFailure });
}
