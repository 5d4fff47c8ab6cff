import { workerData } from 'node:worker_threads';
import type { ClusterCheck } from './check.js';
import { messageOf } from './problem.js';

const { settings, port, done } = workerData as ClusterCheck;
try {
  (await (await import('./broker.js')).connect(settings)).disconnect();
  port.postMessage('');
} catch (error) {
  port.postMessage(messageOf(error));
}
Atomics.store(done, 0, 1);
Atomics.notify(done, 0);
