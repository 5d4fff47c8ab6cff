// Programs that a pool has no plain version of, against the most that the machine can give.
import { availableParallelism } from 'node:os';
import { join } from 'node:path';
import { roundsPerMicrosecond } from './graphs/calibrate.js';
import { measure, prepareProgram, prepareWorkspace, rounded, writeJson } from './measure.js';
import { smallestGainingSize } from './sizes.js';
import { atLeast, type Target } from './targets.js';

/** Each size takes a few seconds. */
const SHAPES = {
  queens: { size: 15, goal: 0.85 },
  'merge-sort': { size: 6_000_000, goal: 0.85 },
  rows: { size: 2800, goal: 0.9 },
  'running-total': { size: 4000, goal: 0.9 },
};
const SHORT_PROGRAM_MS = 1000;
const MICROSECONDS = [3, 10, 30, 100, 300, 1000, 3000];

export const shapeNames = [...Object.keys(SHAPES), 'smallest'];

async function measureShape(workspace: string, name: keyof typeof SHAPES, repeats: number) {
  const { plain, built } = await prepareProgram(workspace, `programs/shapes/${name}`);
  const [size, cores] = [`${SHAPES[name].size}`, availableParallelism()];
  const { sequential, superscalar, ceiling } = await measure(
    workspace,
    [
      { name: 'sequential', command: [plain, size] },
      { name: 'superscalar', command: [built, size] },
      { name: 'ceiling', command: [plain, size], copies: cores },
    ],
    repeats,
  );
  return {
    'sequential s': rounded(sequential.medianMs / 1000),
    superscalar: rounded(sequential.medianMs / superscalar.medianMs),
    ceiling: rounded((cores * sequential.medianMs) / ceiling.medianMs),
  };
}

/** Speed-ups of a short program from start to exit, by the size of its independent tasks. */
async function sweep(workspace: string, repeats: number) {
  const { plain, built } = await prepareProgram(workspace, 'graphs/main');
  const files = { plain, built, peer: join(workspace, 'plain/bench/peers/graphs-per-task.js') };
  const speed = roundsPerMicrosecond();
  const points = [];
  for (const microseconds of MICROSECONDS) {
    const run = `${Math.round((1000 * SHORT_PROGRAM_MS) / microseconds)}:${Math.round(microseconds * speed)}`;
    const variants = Object.entries(files).map(([name, file]) => ({
      name,
      command: [file, 'independent', run],
    }));
    const timings = await measure(workspace, variants, repeats);
    const speedUpOf = (name: string): number => rounded(timings.plain.medianMs / timings[name].medianMs);
    points.push({ microseconds, superscalar: speedUpOf('built'), piscina: speedUpOf('peer') });
  }
  return points;
}

export async function benchShapes(names: readonly string[], repeats: number): Promise<Target[]> {
  const workspace = prepareWorkspace();
  const shapes: Record<string, object> = {};
  const targets: Target[] = [];
  for (const name of (Object.keys(SHAPES) as (keyof typeof SHAPES)[]).filter((each) =>
    names.includes(each),
  )) {
    const { superscalar, ceiling } = (shapes[name] = await measureShape(workspace, name, repeats));
    targets.push(atLeast(`${name}: share of the ceiling`, superscalar / ceiling, SHAPES[name].goal));
  }
  console.log(`\nSpeed-ups from start to exit, from medians of ${repeats}. All outputs are equal.`);
  console.table(shapes);
  const points = names.includes('smallest') ? await sweep(workspace, repeats) : [];
  writeJson('shapes.json', { repeats, shapes, points });
  if (points.length === 0) return targets;
  console.table(points);
  const [ours, theirs] = (['superscalar', 'piscina'] as const).map((variant) =>
    smallestGainingSize(
      points.map((point) => ({ microseconds: point.microseconds, speedUp: point[variant] })),
    ),
  );
  return [
    ...targets,
    atLeast("smallest task for 1.5x in a program of 1 s: piscina's over ours", theirs / ours, 20),
  ];
}
