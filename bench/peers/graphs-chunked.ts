// The graphs as an expert would cut them: ranges, whole subtrees, and a slice of each layer to a worker.
import { isMainThread } from 'node:worker_threads';
import type { Piscina } from 'piscina';
import { butterflyPartner, type Graph, layerCount, width, work } from '../graphs/kernel.js';
import { timeRuns } from './graph-jobs.js';
import { createPool, range, threads } from './pool.js';

interface Job {
  from: number;
  to: number;
  rounds: number;
  row?: number[];
  layer?: number;
}

export function independent({ from, to, rounds }: Job): number[] {
  let sum = 0;
  for (let i = from; i < to; i++) sum += work(i, 0, rounds);
  return [sum];
}

export function chain({ from, to, rounds }: Job): number[] {
  let value = 0;
  for (let i = from; i < to; i++) value = work(value, i, rounds);
  return [value];
}

export function tree({ from, to, rounds }: Job): number[] {
  const reduce = (low: number, high: number): number =>
    low === high ? low : work(reduce(low, (low + high) >> 1), reduce(((low + high) >> 1) + 1, high), rounds);
  return [reduce(from, to)];
}

export function stencil({ from, to, rounds, row = [] }: Job): number[] {
  return range(to - from).map((i) =>
    work(row[Math.max(from + i - 1, 0)], row[Math.min(from + i + 1, width - 1)], rounds),
  );
}

export function fft({ from, to, rounds, row = [], layer = 0 }: Job): number[] {
  return range(to - from).map((i) => work(row[from + i], row[butterflyPartner(from + i, layer)], rounds));
}

export { independent as default };

async function compute(
  pool: Piscina<Job, number[]>,
  name: Graph,
  count: number,
  rounds: number,
): Promise<number> {
  const inChunks = async (length: number, chunks: number, shared?: Partial<Job>) => {
    const edge = (chunk: number) => Math.floor((chunk * length) / chunks);
    const jobs = range(chunks).map((chunk) => ({
      from: edge(chunk),
      to: edge(chunk + 1),
      rounds,
      ...shared,
    }));
    return (await Promise.all(jobs.map((job) => pool.run(job, { name })))).flat();
  };
  const layers = async () => {
    let row = range(width);
    for (let layer = 0; layer < layerCount(count); layer++)
      row = await inChunks(width, threads, { row, layer });
    return row;
  };
  const subtrees = async (from: number, to: number): Promise<number[]> => {
    if (to - from <= count / (8 * threads)) return pool.run({ from, to, rounds }, { name });
    const middle = (from + to) >> 1;
    const [[left], [right]] = await Promise.all([subtrees(from, middle), subtrees(middle + 1, to)]);
    return [work(left, right, rounds)];
  };

  const graphs: Record<Graph, () => number[] | Promise<number[]>> = {
    independent: () => inChunks(count, 8 * threads),
    // Nothing in a chain can overlap, so it stays on the main thread.
    chain: () => chain({ from: 0, to: count, rounds }),
    stencil: layers,
    tree: () => subtrees(0, count),
    fft: layers,
  };
  return (await graphs[name]()).reduce((a, b) => a + b);
}

if (isMainThread) {
  const pool = createPool<Job, number[]>(import.meta.url);
  await timeRuns((graph, count, rounds) => compute(pool, graph, count, rounds));
}
