// Each sample: sequential, ours, piscina by hand, and the most that the machine can give.
import { availableParallelism } from 'node:os';
import { join } from 'node:path';
import { buildWithCommand } from '../scripts/harness/build.js';
import { writeCorpus } from '../scripts/harness/corpus.js';
import { measure, prepareWorkspace, type Variant, writeJson } from './measure.js';
import { atLeast, type Target } from './targets.js';

interface Sample {
  /** Arguments for about 5 s of sequential work. */
  args(workspace: string): string[];
  /** Arguments for blocks of about 1 ms. Its peer shares memory, and can also pass blocks by message. */
  readonly smallBlocks?: string[];
}

export const samples: Record<string, Sample> = {
  mandelbrot: { args: () => ['2100'] },
  matmul: { args: () => ['192', '7'] },
  cholesky: { args: () => ['16', '176'], smallBlocks: ['30', '80'] },
  heat: { args: () => ['60', '1536'], smallBlocks: ['840', '384'] },
  optimise: { args: () => ['3800'] },
  site: { args: (workspace) => [writeCorpus(workspace, 280)] },
};

export const sampleNames = Object.keys(samples);

const goals = {
  samples: { ceiling: 0.9, piscina: 1 },
  blocks: { 'piscina by message': 1.3 },
};
type Suite = keyof typeof goals;

async function measureSample(workspace: string, name: string, repeats: number, suite: Suite) {
  const args = suite === 'blocks' ? samples[name].smallBlocks! : samples[name].args(workspace);
  const cores = availableParallelism();
  const sequential = [join(workspace, 'plain/samples', name, 'main.js'), ...args];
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
  return { name, timings, speedUps };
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
