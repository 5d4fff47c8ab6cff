// Speed-up against the size of a task, for five shapes of graph.
import { join } from 'node:path';
import { drawChart, type Point } from './chart.js';
import { roundsPerMicrosecond } from './graphs/calibrate.js';
import {
  measure,
  prepareProgram,
  prepareWorkspace,
  rounded,
  type Variant,
  writeJson,
  writeResult,
} from './measure.js';
import { atLeast, type Target } from './targets.js';

export interface SweepOptions {
  readonly graphs: readonly string[];
  /** The sizes of a task. */
  readonly microseconds: readonly number[];
  /** The sequential work at each point. */
  readonly workMs: number;
  readonly repeats: number;
}

/** With one job for each task, a million tasks would take minutes. Those peers get a smaller graph. */
const FEW_JOBS = 2000;
const peers = [
  { name: 'piscina, chunked', file: 'graphs-chunked.js', mostTasks: Infinity },
  { name: 'piscina, per task', file: 'graphs-per-task.js', mostTasks: FEW_JOBS },
  { name: 'workerpool, per task', file: 'graphs-workerpool.js', mostTasks: FEW_JOBS },
];

/** The share of a point's tasks that run first, untimed, while the pool starts and the code warms up. */
const WARM_UP = 0.4;
const GAIN = 1.5;
/** How many times smaller than piscina's our smallest gaining task should be. */
const goals: Readonly<Record<string, number>> = { independent: 20, stencil: 5 };

/** The size from which the speed-up stays at `GAIN` or more, interpolated on a logarithmic scale. */
export function smallestGainingSize(curve: readonly Pick<Point, 'microseconds' | 'speedUp'>[]): number {
  const points = curve.toSorted((a, b) => a.microseconds - b.microseconds);
  const losing = points.findLastIndex(({ speedUp }) => speedUp < GAIN);
  if (losing === points.length - 1) return NaN;
  if (losing < 0) return points[0].microseconds;
  const [below, above] = points.slice(losing);
  const share = (GAIN - below.speedUp) / (above.speedUp - below.speedUp);
  return below.microseconds * (above.microseconds / below.microseconds) ** share;
}

function resultOf(run: string, stdout: string): string | undefined {
  return stdout.split('\n').find((line) => line.startsWith(`${run} `));
}

export async function benchSizes({ graphs, microseconds, workMs, repeats }: SweepOptions): Promise<Target[]> {
  const workspace = prepareWorkspace();
  const { plain, built } = await prepareProgram(workspace, 'graphs/main');
  const speed = roundsPerMicrosecond();
  const tasksAt = (size: number, most = Infinity) => Math.min(most, Math.ceil((1000 * workMs) / size));
  const runOf = (size: number, tasks: number) => `${tasks}:${Math.round(size * speed)}`;
  const warmUp = (size: number, tasks: number) => `${runOf(size, Math.ceil(WARM_UP * tasks))}:warm-up`;
  const runsOf = (most: number) => microseconds.map((size) => runOf(size, tasksAt(size, most)));
  const start = warmUp(100, tasksAt(100));

  async function sweep(graph: string): Promise<Point[]> {
    const everyRun = new Set([...runsOf(Infinity), ...runsOf(FEW_JOBS)]);
    const variants: Variant[] = [
      { name: 'sequential', command: [plain, graph, start, ...everyRun] },
      // A process for each size, since the runtime would carry what it learns of one over to the next.
      ...microseconds.map((size) => ({
        name: `superscalar ${size}`,
        command: [built, graph, warmUp(size, tasksAt(size)), runOf(size, tasksAt(size))],
      })),
      ...peers.map(({ name, file, mostTasks }) => ({
        name,
        command: [join(workspace, 'plain/bench/peers', file), graph, start, ...runsOf(mostTasks)],
      })),
    ];
    const timings = await measure(
      workspace,
      variants.map((each) => ({ ...each, group: each.name })),
      repeats,
    );
    const sequential = timings.sequential.figures;
    return microseconds.flatMap((size) =>
      [{ name: 'superscalar', mostTasks: Infinity }, ...peers].map(({ name, mostTasks }) => {
        const tasks = tasksAt(size, mostTasks);
        const run = runOf(size, tasks);
        const { figures, stdout } = timings[name] ?? timings[`${name} ${size}`];
        if (resultOf(run, stdout) !== resultOf(run, timings.sequential.stdout))
          throw new Error(`${name} gave a wrong result for ${graph} ${run}.`);
        const times = { sequentialMs: sequential[run], medianMs: figures[run] };
        return {
          graph,
          variant: name,
          microseconds: size,
          tasks,
          ...times,
          speedUp: sequential[run] / figures[run],
        };
      }),
    );
  }

  const points: Point[] = [];
  const smallest: Record<string, Record<string, number>> = {};
  for (const graph of graphs) {
    const found = await sweep(graph);
    const table: Record<string, Record<string, number | string>> = {};
    for (const { microseconds: size, variant, speedUp } of found)
      (table[`${size} µs`] ??= {})[variant] = rounded(speedUp);
    for (const name of new Set(found.map(({ variant }) => variant))) {
      const size = smallestGainingSize(found.filter(({ variant }) => variant === name));
      (smallest[graph] ??= {})[name] = size;
      (table[`µs for ${GAIN}x`] ??= {})[name] = Number.isNaN(size) ? 'never' : rounded(size, 1);
    }
    console.log(
      `\n${graph}: speed-ups over the sequential run, from medians of ${repeats}. All results are equal.`,
    );
    console.table(table);
    points.push(...found);
  }
  writeJson('sizes.json', { repeats, workMs, smallestGainingMicroseconds: smallest, points });
  writeResult('sizes.svg', drawChart(points));

  return graphs
    .filter((graph) => graph in goals)
    .map((graph) => {
      // A piscina that never gains needs at least the largest size.
      const theirs = smallest[graph]['piscina, per task'] || Math.max(...microseconds);
      const name = `${graph}: piscina's smallest task for ${GAIN}x, over ours`;
      return atLeast(name, theirs / smallest[graph].superscalar, goals[graph]);
    });
}
