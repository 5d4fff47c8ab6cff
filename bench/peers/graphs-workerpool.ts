// The graphs with one workerpool job for each task.
import { availableParallelism } from 'node:os';
import { isMainThread } from 'node:worker_threads';
import workerpool from 'workerpool';
import { work } from '../graphs/kernel.js';
import { jobForEachTask, timeRuns } from './graph-jobs.js';

if (isMainThread) {
  const pool = workerpool.pool(import.meta.filename, {
    minWorkers: 'max',
    maxWorkers: availableParallelism(),
  });
  await timeRuns(jobForEachTask(async (job) => (await pool.exec('work', job)) as number));
  await pool.terminate();
} else {
  workerpool.worker({ work });
}
