// As one would write it by hand, each peer loads its library only on the workers.
import { createPool } from '../../peers/pool.js';

/** Runs the default export of `url` on each job. `_work` is that function, for its types. */
export function runAll<Job, Result>(
  url: string,
  _work: (job: Job) => Result | Promise<Result>,
  jobs: readonly NoInfer<Job>[],
): Promise<Result[]> {
  const pool = createPool<Job, Result>(url);
  return Promise.all(jobs.map((job) => pool.run(job)));
}
