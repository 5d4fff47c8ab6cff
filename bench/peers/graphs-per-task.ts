// The graphs with one job for each task, started as soon as its inputs are there.
import { isMainThread } from 'node:worker_threads';
import { butterflyPartner, type Graph, layerCount, width, work } from '../graphs/kernel.js';
import { createPool, range } from './pool.js';

type Job = [a: number, b: number, rounds: number];

export default function doTask([a, b, rounds]: Job): number {
  return work(a, b, rounds);
}

if (isMainThread) {
  const [count, rounds] = process.argv.slice(3).map(Number);
  const pool = createPool<Job, number>(import.meta.url);
  type Value = number | Promise<number>;
  const run = async (a: Value, b: Value) => pool.run([await a, await b, rounds]);
  const sum = async (values: Promise<number>[]) => (await Promise.all(values)).reduce((a, b) => a + b);

  const layers = (inputs: (i: number, layer: number) => [number, number]) => {
    let row = range(width).map((i) => Promise.resolve(i));
    for (let layer = 0; layer < layerCount(count); layer++) {
      row = range(width)
        .map((i) => inputs(i, layer))
        .map(([a, b]) => run(row[a], row[b]));
    }
    return sum(row);
  };
  const tree = (from: number, to: number): Value =>
    from === to ? from : run(tree(from, (from + to) >> 1), tree(((from + to) >> 1) + 1, to));

  const graphs: Record<Graph, () => Value> = {
    independent: () => sum(range(count).map((i) => run(i, 0))),
    chain: () => range(count).reduce<Value>((value, i) => run(value, i), 0),
    stencil: () => layers((i) => [Math.max(i - 1, 0), Math.min(i + 1, width - 1)]),
    tree: () => tree(0, count),
    fft: () => layers((i, layer) => [i, butterflyPartner(i, layer)]),
  };
  console.log(await graphs[process.argv[2] as Graph]());
}
