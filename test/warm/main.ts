// `npm run fuzz:warm`: series of edits, runs and kills with resident workers.
import { Command } from 'commander';
import { wholeNumber } from '../../scripts/harness/options.js';
import { fuzzSeries } from './series.js';

const { series, steps, seed } = new Command('npm run fuzz:warm --')
  .option('--series <count>', 'how many', wholeNumber, 10)
  .option('--steps <count>', 'the runs in each', wholeNumber, 20)
  .option('--seed <number>', 'that of the first', wholeNumber, 1)
  .parse()
  .opts<{ series: number; steps: number; seed: number }>();

for (let each = seed; each < seed + series; each++) {
  const runs = await fuzzSeries(each, steps);
  const reused = runs.filter(({ earlierRuns = 0 }) => earlierRuns > 0);
  const cut = runs.filter(({ report }) => report.includes('went on without'));
  const calls = reused.reduce((sum, { onWorkers }) => sum + onWorkers, 0);
  console.log(
    `Seed ${each}: ${runs.length} runs; ${reused.length} on used workers, with ${calls} calls retired; ${cut.length} went on cold.`,
  );
  const { difference } = runs.at(-1)!;
  if (difference === undefined) continue;
  console.log(`After\n${runs.map(({ step }) => `  ${step}\n`).join('')}the run differs: ${difference}`);
  process.exitCode = 1;
}
