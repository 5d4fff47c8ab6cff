// `npm run faults`: kills the samples and generated programs at random moments, and resumes them.
import { Command } from 'commander';
import { wholeNumber } from '../../scripts/harness/options.js';
import { createWorkspace } from '../../scripts/harness/workspace.js';
import { Random } from '../fuzz/random.js';
import { generated, ledger, sample, sampleNames, Trial, type Tally } from './trial.js';

const BATCHES = 5;
const PROGRAMS_PER_BATCH = 6;

const { kills, seed } = new Command('npm run faults --')
  .option('--kills <count>', 'how many runs to kill, at least', wholeNumber, 240)
  .option('--seed <number>', 'the seed of the moments and of the programs', wholeNumber, 1)
  .parse()
  .opts<{ kills: number; seed: number }>();

const workspace = createWorkspace('samples');
const firstSeeds = Array.from(
  { length: BATCHES },
  (_, batch) => (seed * BATCHES + batch) * PROGRAMS_PER_BATCH,
);
const subjects = [
  ledger(workspace),
  ...sampleNames.map((name) => sample(workspace, name)),
  ...firstSeeds.map((first) => generated(workspace, first, PROGRAMS_PER_BATCH)),
];
const random = new Random(seed);
const tally: Tally = { kills: 0, inSteps: 0, replayed: 0, failures: [] };

for (const subject of subjects) {
  const reported = tally.failures.length;
  await new Trial(workspace, subject, tally).run(random, Math.ceil(kills / subjects.length));
  for (const failure of tally.failures.slice(reported)) console.log(failure);
  console.log(`${subject.name}: ${tally.kills} kills so far, ${tally.failures.length} failures`);
}
console.log(
  `\n${tally.kills} kills, ${tally.inSteps} of them between two steps on the disk. ` +
    `${tally.replayed} calls were replayed, and ${tally.failures.length} runs failed.`,
);
process.exitCode = tally.failures.length > 0 ? 1 : 0;
