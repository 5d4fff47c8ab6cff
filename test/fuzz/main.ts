// `npm run fuzz`: compares many generated programs with their sequential runs.
import { writeFileSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { join } from 'node:path';
import { Command } from 'commander';
import { createLanes } from '../../scripts/harness/lanes.js';
import { wholeNumber } from '../../scripts/harness/options.js';
import { createWorkspace } from '../../scripts/harness/workspace.js';
import { Fuzzer, workerCounts, writePrograms } from './batch.js';

const options = new Command('npm run fuzz --')
  .option('--programs <count>', 'how many programs to check', wholeNumber, 1000)
  .option('--seed <number>', 'the seed of the first; the others count up from it', wholeNumber, 1)
  .option('--batch <count>', 'how many share one build and one process', wholeNumber, 100)
  .option('--out-dir <folder>', 'where to write the programs that differ', 'out/fuzz')
  .parse()
  .opts<{ programs: number; seed: number; batch: number; outDir: string }>();

const fuzzer = new Fuzzer(createWorkspace());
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
  await fuzzer.check(batch);
  reportNewFailures();
  checked += batch.length;
  const seconds = ((performance.now() - start) / 1000).toFixed(0);
  console.log(`${checked} of ${seeds.length} programs in ${seconds} s, ${reported} differ`);
}

const batches = Math.ceil(seeds.length / options.batch);
await Promise.all(Array.from({ length: batches }, (_, index) => inLane(() => checkBatch(index))));

console.log(
  `\nSeeds ${seeds[0]} to ${seeds.at(-1)}, with ${workerCounts.join(', ')} workers: ${reported} differ.`,
);
const percent = (100 * fuzzer.workerShare).toFixed(1);
console.log(
  `With ${workerCounts.at(-1)} workers, ${percent}% of ${fuzzer.calls} calls ran on one. The commonest places:`,
);
for (const [place, count] of [...fuzzer.places].sort((a, b) => b[1] - a[1]).slice(0, 12)) {
  console.log(`${String(count).padStart(9)}  ${place}`);
}
process.exitCode = reported > 0 ? 1 : 0;
