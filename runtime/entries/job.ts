// What piscina runs on each thread of the pool.
import { openRecorder, withCheckpoint } from '../plugins/checkpoint/join.js';
import { replayConnections, TRIAL_VARIABLE } from '../plugins/trial/network.js';
import { WarmExecutor } from '../plugins/warm/executor.js';
import { WorkerApi } from '../worker/api.js';
import { LocalExecutor } from '../worker/executor.js';
import { answerProbes } from '../shared/probe.js';
import { Worker } from '../worker/thread.js';
import { Board, type Setup } from '../shared/board.js';
import { prepareWorker } from '../effects/prepare.js';

export default function job({ setup, thread }: { setup: Setup; thread: number }): Promise<never> {
  const board = new Board(setup, thread);
  const worker = new Worker(board, thread);
  answerProbes();
  const trial = process.env[TRIAL_VARIABLE];
  if (trial) replayConnections(trial);
  prepareWorker(setup);
  const api = new WorkerApi();
  const local = new LocalExecutor(board, api);
  const warm = setup.warm && new WarmExecutor(board, thread, local);
  const executor = warm ?? local;
  if (!setup.checkpoint) return worker.run(executor);
  return worker.run(
    withCheckpoint(
      executor,
      () => openRecorder(board, api),
      () => warm?.takeReads(),
    ),
  );
}
