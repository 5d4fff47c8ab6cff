// `programs/one-task.ts` on bare piscina.
import { isMainThread } from 'node:worker_threads';
import { work } from '../graphs/kernel.js';
import { createPool } from './pool.js';

export default function doTask(i: number): number {
  return work(i, 0, 100_000);
}

if (isMainThread) console.log(await createPool<number, number>(import.meta.url).run(0));
