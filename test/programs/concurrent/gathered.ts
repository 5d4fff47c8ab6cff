// overlap: 2
// Calls that take objects and await no I/O run on workers if they are gathered at once, in any of the usual ways.
import { pause } from '../lib/pause.js';

async function weigh(job: { n: number }): Promise<number> {
  await Promise.resolve();
  pause(50);
  return job.n * 3;
}

/** @task */
async function score(job: { n: number }): Promise<number> {
  return (await weigh(job)) + 1;
}

const jobs = [0, 1, 2, 3].map((n) => ({ n }));
console.log(await Promise.all(jobs.map(score)));
console.log(await Promise.all([score(jobs[0]), score(jobs[1])]));
const mapped = jobs.map((job) => score(job));
console.log(await Promise.allSettled(mapped));
const pushed: Promise<number>[] = [];
for (const job of jobs) pushed.push(score(job));
console.log(await Promise.all(pushed));
