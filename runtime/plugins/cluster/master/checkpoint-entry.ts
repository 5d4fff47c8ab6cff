import { parentPort, workerData } from 'node:worker_threads';
import { openRecorder } from '../../checkpoint/join.js';
import { Board, type Setup } from '../../../shared/board.js';
import { prepareWorker } from '../../../effects/prepare.js';
import { WorkerApi } from '../../../worker/api.js';
import { loadTasks } from '../../../worker/load.js';
import type { CheckpointRequest } from './checkpoint-thread.js';

// The guards hide both from tasks.
const [port, setup] = [parentPort!, workerData as Setup];
const board = new Board(setup, setup.workers + 1);
const api = new WorkerApi();
prepareWorker(setup);
const recorder = await openRecorder(board, api);
await loadTasks(setup.manifest, api);

port.on('message', (request: CheckpointRequest) => {
  if (request.kind === 'record') recorder.record(request.call, request.reads);
  port.postMessage(request.kind === 'record' ? 'nothing' : recorder.lookUp(request.call, request.isInTurn));
});
