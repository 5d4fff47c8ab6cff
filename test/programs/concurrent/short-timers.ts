// overlap: 2
// Under Promise.all, nothing shows when a silent call's timer fires. The first error still goes by time.
import { setTimeout as sleep } from 'node:timers/promises';
import { pause } from '../lib/pause.js';

/** @task */
async function work(job: { n: number }): Promise<number> {
  console.log('start', job.n);
  await sleep(1);
  pause(150);
  return job.n * job.n;
}

/** @task */
async function check(ms: number): Promise<number> {
  await sleep(ms);
  if (ms > 1) throw new Error(`failed after ${ms} ms`);
  return ms;
}

const jobs = [0, 1, 2, 3, 4, 5, 6, 7].map((n) => ({ n }));
console.log(await Promise.all(jobs.map(work)));
try {
  await Promise.all([1, 900, 10, 1].map(check));
} catch (error) {
  console.log((error as Error).message);
}
