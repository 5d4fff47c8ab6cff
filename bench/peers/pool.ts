// Each peer is one file that is both its main program and, by its default export, its worker.
import { availableParallelism } from 'node:os';
import { Piscina } from 'piscina';

export const threads = availableParallelism();

/** A second job waits at each worker, so that none idles while the main thread is busy. */
export function createPool<Job, Result>(filename: string): Piscina<Job, Result> {
  return new Piscina({ filename, minThreads: threads, maxThreads: threads, concurrentTasksPerWorker: 2 });
}

export function share(array: Float64Array): Float64Array {
  const shared = new Float64Array(new SharedArrayBuffer(array.byteLength));
  shared.set(array);
  return shared;
}

export function range(length: number): number[] {
  return Array.from({ length }, (_, i) => i);
}
