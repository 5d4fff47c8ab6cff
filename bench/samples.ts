// Each sample: sequential, ours, piscina by hand, and the most that the machine can give.
import { availableParallelism } from 'node:os';
import { join } from 'node:path';
import { buildWithCommand } from '../scripts/harness/build.js';
import { writeCorpus } from '../scripts/harness/corpus.js';
import { measure, prepareWorkspace, type Variant, writeJson } from './measure.js';
import { atLeast, type Target } from './targets.js';

interface Sample {
  /** Arguments for `scale` times the usual work, which takes several seconds. */
  args(workspace: string, scale?: number): string[];
  /** The same in small blocks, whose time grows with `scale`. Its peer shares memory, and can also pass blocks by message. */
  smallBlocks?(scale: number): string[];
}

const whole = (...values: number[]): string[] => values.map((value) => `${Math.round(value)}`);

export const samples: Record<string, Sample> = {
  mandelbrot: { args: (_, scale = 1) => whole(2100 * Math.sqrt(scale)) },
  matmul: { args: (_, scale = 1) => whole(192 * Math.cbrt(scale), 7) },
  cholesky: {
    args: (_, scale = 1) => whole(16, 176 * Math.cbrt(scale)),
    smallBlocks: (scale) => whole(30, 94 * Math.cbrt(scale)),
  },
  heat: {
    args: (_, scale = 1) => whole(60 * scale, 1536),
    smallBlocks: (scale) => {
      const strips = Math.max(4, Math.round(7 * scale));
      return whole((60 * scale * 24 ** 2) / strips ** 2, 64 * strips);
    },
  },
  optimise: { args: (_, scale = 1) => whole(3800 * scale) },
  site: {
    args: (workspace, scale = 1) => [writeCorpus(join(workspace, `site-${scale}`), Math.round(280 * scale))],
  },
};

const WORK_MS = 5000;
const TRIAL_SCALE = 0.4;

/** The scale at which the sequential run takes about `WORK_MS` on this machine. */
async function calibrate(workspace: string, name: string, plain: string): Promise<number> {
  const command = [plain, ...samples[name].args(workspace, TRIAL_SCALE)];
  const { trial } = await measure(workspace, [{ name: 'trial', command }], 1);
  return (TRIAL_SCALE * WORK_MS) / trial.medianMs;
}

export const sampleNames = Object.keys(samples);

const goals = {
  samples: { ceiling: 0.9, piscina: 1 },
  blocks: { 'piscina by message': 1.3 },
};
type Suite = keyof typeof goals;

async function measureSample(workspace: string, name: string, repeats: number, suite: Suite) {
  const plain = join(workspace, 'plain/samples', name, 'main.js');
  const scale = await calibrate(workspace, name, plain);
  const args = suite === 'blocks' ? samples[name].smallBlocks!(scale) : samples[name].args(workspace, scale);
  const cores = availableParallelism();
  const sequential = [plain, ...args];
  const peer = [join(workspace, 'plain/bench/peers', `${name}.js`), ...args];
  const built = await buildWithCommand(
    join(workspace, 'samples', name, 'main.ts'),
    join(workspace, 'built', name),
  );

  const variants: Variant[] = [
    { name: 'sequential', command: sequential },
    { name: 'superscalar', command: [built, ...args] },
    { name: 'piscina', command: peer },
    suite === 'blocks'
      ? { name: 'piscina by message', command: [...peer, '--messages'] }
      : { name: 'ceiling', command: sequential, copies: cores },
  ];

  const timings = await measure(workspace, variants, repeats);
  const speedUps = Object.fromEntries(
    variants
      .slice(1)
      .map(({ name, copies = 1 }) => [name, (copies * timings.sequential.medianMs) / timings[name].medianMs]),
  );
  return { name, args, timings, speedUps };
}

export async function benchSamples(
  names: readonly string[],
  repeats: number,
  suite: Suite,
): Promise<Target[]> {
  const workspace = prepareWorkspace();
  const results = [];
  const table: Record<string, object> = {};
  for (const name of names) {
    console.log(`Measuring ${name}`);
    const result = await measureSample(workspace, name, repeats, suite);
    const { timings, speedUps } = result;
    results.push(result);
    table[name] = {
      'sequential s': Number((timings.sequential.medianMs / 1000).toFixed(2)),
      ...Object.fromEntries(
        Object.entries(speedUps).map(([variant, ratio]) => [variant, Number(ratio.toFixed(2))]),
      ),
      ...(suite === 'samples' && {
        '% of ceiling': Math.round((100 * speedUps.superscalar) / speedUps.ceiling),
      }),
    };
  }
  console.log(`\nSpeed-ups over the sequential run, from medians of ${repeats}. All outputs are equal.`);
  console.table(table);
  writeJson(`${suite}.json`, { repeats, samples: results });
  return results.flatMap(({ name, speedUps: { superscalar, ...others } }) =>
    Object.entries(goals[suite]).map(([variant, goal]) =>
      atLeast(`${name}: speed over ${variant}`, superscalar / others[variant], goal),
    ),
  );
}
