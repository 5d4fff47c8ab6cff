import { butterflyPartner, type Graph, layerCount, readRuns, width } from '../graphs/kernel.js';
import { report } from '../programs/report.js';

export type Job = [a: number, b: number, rounds: number];
type Value = number | Promise<number>;
type Computation = (graph: Graph, count: number, rounds: number) => Value;

const range = (length: number) => Array.from({ length }, (_, i) => i);
const sum = async (values: Promise<number>[]) => (await Promise.all(values)).reduce((a, b) => a + b);

/** Takes the command line of `graphs/main.ts`, and reports what that does. */
export async function timeRuns(compute: Computation): Promise<void> {
  for (const { name, count, rounds } of readRuns()) {
    const start = performance.now();
    const result = await compute(process.argv[2] as Graph, count, rounds);
    report(name, performance.now() - start);
    console.log(name, result);
  }
}

/** The graphs with one job for each task, submitted as soon as its inputs are there. */
export function jobForEachTask(submit: (job: Job) => PromiseLike<number>): Computation {
  return (graph, count, rounds) => {
    const run = async (a: Value, b: Value) => submit([await a, await b, rounds]);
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
    return graphs[graph]();
  };
}
