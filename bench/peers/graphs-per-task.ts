// The graphs with one piscina job for each task.
import { isMainThread } from 'node:worker_threads';
import { work } from '../graphs/kernel.js';
import { type Job, jobForEachTask, timeRuns } from './graph-jobs.js';
import { createPool } from './pool.js';

export default function doTask([a, b, rounds]: Job): number {
  return work(a, b, rounds);
}

if (isMainThread) {
  const pool = createPool<Job, number>(import.meta.url);
  await timeRuns(jobForEachTask((job) => pool.run(job)));
}
