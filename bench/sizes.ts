// Speed-up against the size of a task, for five shapes of graph.
import { join } from 'node:path';
import { buildWithCommand } from '../scripts/harness/build.js';
import { drawChart, type Point } from './chart.js';
import { work } from './graphs/kernel.js';
import { measure, prepareWorkspace, writeJson, writeResult } from './measure.js';

export interface SweepOptions {
  readonly graphs: readonly string[];
  /** The sizes of a task. */
  readonly microseconds: readonly number[];
  /** The sequential work at each point. */
  readonly workMs: number;
  readonly repeats: number;
}

/** With one job for each task, a million tasks would take minutes. That peer gets a smaller graph. */
const mostJobs = 20_000;

function roundsPerMicrosecond(): number {
  const rounds = 20_000_000;
  const costs = [1, 2, 3, 4, 5].map((seed) => {
    const before = process.cpuUsage();
    work(seed, 0, rounds);
    return process.cpuUsage(before).user;
  });
  return rounds / Math.min(...costs);
}

export async function benchSizes({ graphs, microseconds, workMs, repeats }: SweepOptions): Promise<void> {
  const workspace = prepareWorkspace();
  const plain = (path: string) => join(workspace, 'plain/bench', path);
  const built = await buildWithCommand(join(workspace, 'bench/graphs/main.ts'), join(workspace, 'built'));
  const entries = {
    superscalar: built,
    'piscina, chunked': plain('peers/graphs-chunked.js'),
    'piscina, per task': plain('peers/graphs-per-task.js'),
  };
  type Name = keyof typeof entries;
  const speed = roundsPerMicrosecond();

  async function speedUps(names: Name[], graph: string, size: number, tasks: number): Promise<Point[]> {
    const args = [graph, `${tasks}`, `${Math.round(size * speed)}`];
    const sequential = { name: 'sequential', command: [plain('graphs/main.js'), ...args] };
    const variants = names.map((name) => ({ name, command: [entries[name], ...args] }));
    const timings = await measure(workspace, [sequential, ...variants], repeats);
    return names.map((variant) => {
      const speedUp = timings.sequential.medianMs / timings[variant].medianMs;
      return { graph, variant, microseconds: size, tasks, speedUp, ...timings[variant] };
    });
  }

  const points: Point[] = [];
  for (const graph of graphs) {
    const table: Record<string, object> = {};
    for (const size of microseconds) {
      const tasks = Math.ceil((1000 * workMs) / size);
      const names = Object.keys(entries) as Name[];
      const row = await speedUps(tasks > mostJobs ? names.slice(0, -1) : names, graph, size, tasks);
      if (tasks > mostJobs) row.push(...(await speedUps(names.slice(-1), graph, size, mostJobs)));
      table[`${size} µs`] = Object.fromEntries(
        row.map(({ variant, speedUp }) => [variant, Number(speedUp.toFixed(2))]),
      );
      points.push(...row);
    }
    console.log(
      `\n${graph}: speed-ups over the sequential run, from medians of ${repeats}. All outputs are equal.`,
    );
    console.table(table);
  }
  writeJson('sizes.json', { repeats, workMs, points });
  writeResult('sizes.svg', drawChart(points));
}
