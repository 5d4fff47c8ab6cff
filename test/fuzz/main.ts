// `npm run fuzz`: compares many generated programs with their sequential runs.
import { writeFileSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { join } from 'node:path';
import { Command } from 'commander';
import { createLanes } from '../../scripts/harness/lanes.js';
import { wholeNumber } from '../../scripts/harness/options.js';
import { createWorkspace } from '../../scripts/harness/workspace.js';
import { Fuzzer, mainRuns, writePrograms } from './batch.js';

const options = new Command('npm run fuzz --')
  .option('--programs <count>', 'how many programs to check', wholeNumber, 1000)
  .option('--seed <number>', 'the seed of the first; the others count up from it', wholeNumber, 1)
  .option('--batch <count>', 'how many share one build and one process', wholeNumber, 100)
  .option('--out-dir <folder>', 'where to write the programs that differ', 'out/fuzz')
  .option('--one-run', 'run each batch only with default settings or only on 4 workers, in turn')
  .option('--reference', 'only check that each program gives the same result twice, sequentially')
  .parse()
  .opts<{
    programs: number;
    seed: number;
    batch: number;
    outDir: string;
    oneRun?: boolean;
    reference?: boolean;
  }>();

const fuzzer = new Fuzzer(createWorkspace(), options.reference);
const inLane = createLanes(availableParallelism() + 1);
const seeds = Array.from({ length: options.programs }, (_, i) => options.seed + i);
const start = performance.now();
let checked = 0;
let reported = 0;

function reportNewFailures(): void {
  for (const { seeds, difference } of fuzzer.failures.slice(reported)) {
    const folder = join(options.outDir, `seed-${seeds[0]}`);
    console.log(`${writePrograms(seeds, folder)} differs ${difference}`);
    writeFileSync(join(folder, 'difference.txt'), `${difference}\n`);
    reported++;
  }
}

async function checkBatch(index: number): Promise<void> {
  const batch = seeds.slice(index * options.batch, (index + 1) * options.batch);
  await fuzzer.check(batch, options.oneRun ? [mainRuns[index % mainRuns.length]] : undefined);
  reportNewFailures();
  checked += batch.length;
  const seconds = ((performance.now() - start) / 1000).toFixed(0);
  console.log(`${checked} of ${seeds.length} programs in ${seconds} s, ${reported} differ`);
}

const batches = Math.ceil(seeds.length / options.batch);
await Promise.all(Array.from({ length: batches }, (_, index) => inLane(() => checkBatch(index))));

console.log(`\nSeeds ${seeds[0]} to ${seeds.at(-1)}: ${reported} differ.`);
const percent = (100 * fuzzer.workerShare).toFixed(1);
if (fuzzer.calls > 0)
  console.log(`With most workers, ${percent}% of ${fuzzer.calls} calls ran on one. The commonest places:`);
for (const [place, count] of [...fuzzer.places].sort((a, b) => b[1] - a[1]).slice(0, 12)) {
  console.log(`${String(count).padStart(9)}  ${place}`);
}
process.exitCode = reported > 0 ? 1 : 0;
