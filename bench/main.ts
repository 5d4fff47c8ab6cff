// `npm run bench`: the command line of the benchmarks.
import { Argument, Command } from 'commander';
import { wholeNumber } from '../scripts/harness/options.js';
import { benchBuild } from './build.js';
import { benchCalls } from './calls.js';
import { benchCheckpoint } from './checkpoint.js';
import { benchCluster, clusterParts } from './cluster/cluster.js';
import { graphNames } from './graphs/kernel.js';
import { benchInput } from './input.js';
import { benchKinds, kindNames } from './kinds.js';
import { benchMonitor } from './monitor.js';
import { benchOverhead } from './overhead.js';
import { benchPackages } from './packages.js';
import { benchReal, realNames, type RealOptions } from './real/suite.js';
import { benchWarm, type WarmOptions } from './real/warm.js';
import { benchWatch, type WatchOptions } from './real/watch.js';
import { benchSamples, sampleNames, samples } from './samples.js';
import { benchShapes, shapeNames } from './shapes.js';
import { benchSizes, type SweepOptions } from './sizes.js';
import { benchStart } from './start.js';
import { benchSnakemake, type PipelineOptions } from './snakemake.js';
import { benchStudy } from './study.js';
import { benchSuggest } from './suggest.js';
import { printTargets, type Target, writeTargets } from './targets.js';
import { benchWays } from './ways.js';
import { benchWorkflows, type WorkflowOptions } from './workflows.js';

interface Repeats {
  readonly repeats: number;
}

const command = new Command('npm run bench --');
const targets: Target[] = [];
const someOf = (name: string, choices: readonly string[]) =>
  new Argument(`[${name}...]`, 'which to measure').choices(choices).default(choices, 'all');

function suite(name: string, description: string, repeats: number): Command {
  return command
    .command(name)
    .description(description)
    .option('--repeats <count>', 'runs of each variant', wholeNumber, repeats);
}

async function record(measuring: Promise<Target[]>): Promise<void> {
  const found = await measuring;
  printTargets(found);
  targets.push(...found);
}

suite('real', 'twelve programs made of real libraries: sequential, superscalar, and piscina by hand', 1)
  .addArgument(someOf('programs', realNames))
  .option(
    '--seconds <list>',
    'lengths of the sequential run, with commas between',
    (list) => list.split(',').map(Number),
    [0.3, 3, 30],
  )
  .action((names: string[], options: RealOptions) => record(benchReal(names, options)));

suite('warm', 'repeated runs of the real programs on warm workers, against cold ones and piscina', 3)
  .addArgument(someOf('programs', realNames))
  .option('--seconds <time>', 'the length of the sequential run', Number, 3)
  .action((names: string[], options: WarmOptions) => record(benchWarm(names, options)));

suite('watch', 'run --watch, warm: from an edit of one input to the end, and of the source to the start', 3)
  .addArgument(new Argument('[program]', 'which to measure').choices(realNames).default('minify'))
  .option('--files <count>', 'how many inputs it has', wholeNumber, 1000)
  .action((name: string, options: WatchOptions) => record(benchWatch(name, options)));

suite('samples', 'each sample: sequential, superscalar, piscina by hand, and the ceiling of the machine', 3)
  .addArgument(someOf('samples', sampleNames))
  .action((names: string[], { repeats }: Repeats) => record(benchSamples(names, repeats, 'samples')));

suite(
  'blocks',
  'Cholesky and the stencil in blocks of about 1 ms, against piscina by message and on shared memory',
  3,
)
  .addArgument(
    someOf(
      'samples',
      sampleNames.filter((name) => 'smallBlocks' in samples[name]),
    ),
  )
  .action((names: string[], { repeats }: Repeats) => record(benchSamples(names, repeats, 'blocks')));

suite('shapes', 'recursion, a loop over rows and a running total against the ceiling; the smallest task', 1)
  .addArgument(someOf('shapes', shapeNames))
  .action((names: string[], { repeats }: Repeats) => record(benchShapes(names, repeats)));

suite('kinds', 'what a call with objects, files, updates or a package costs the serial threads', 1)
  .addArgument(someOf('kinds', kindNames))
  .action((names: string[], { repeats }: Repeats) => record(benchKinds(names, repeats)));

suite('ways', 'one program built, run, through the loader and bundled', 3).action(({ repeats }: Repeats) =>
  record(benchWays(repeats)),
);

suite('sizes', 'speed-up against the size of a task', 3)
  .addArgument(someOf('graphs', graphNames))
  .option(
    '--microseconds <list>',
    'sizes of a task, with commas between',
    (list) => list.split(',').map(wholeNumber),
    [1, 3, 10, 30, 100, 300, 1000, 3000],
  )
  .option('--work-ms <time>', 'sequential work at each point', wholeNumber, 300)
  .action((graphs: string[], options: Omit<SweepOptions, 'graphs'>) =>
    record(benchSizes({ graphs, ...options })),
  );

suite('overhead', 'tiny tasks, a chain and hot loops, which cannot gain', 3)
  .option('--work-ms <time>', 'sequential work of the tasks', wholeNumber, 2000)
  .action(({ workMs, repeats }: Repeats & { workMs: number }) => record(benchOverhead(workMs, repeats)));

suite('packages', 'what it costs to compare the state of packages', 3).action(({ repeats }: Repeats) =>
  record(benchPackages(repeats)),
);
suite('start', 'start to exit with one short task, against piscina and tsx', 11).action(
  ({ repeats }: Repeats) => record(benchStart(repeats)),
);

suite('calls', 'the serial cost of a call, and 100,000 calls against 1,000,000', 3).action(
  ({ repeats }: Repeats) => record(benchCalls(repeats)),
);

suite('input', 'a 100 MB read-only input to 1,000 calls', 1).action(({ repeats }: Repeats) =>
  record(benchInput(repeats)),
);

suite('build', 'a build of a generated project, against tsc', 3)
  .option('--files <count>', 'the size of the project', wholeNumber, 500)
  .action(({ files, repeats }: Repeats & { files: number }) => record(benchBuild(files, repeats)));

suite('checkpoint', 'each sample: the cost of recording a checkpoint, and the time of its replay', 2)
  .addArgument(someOf('samples', sampleNames))
  .action((names: string[], { repeats }: Repeats) => record(benchCheckpoint(names, repeats)));

suite('suggest', "each sample without its tags: how much of the speed-up `suggest`'s own recover", 1)
  .addArgument(someOf('samples', sampleNames))
  .action((names: string[], { repeats }: Repeats) => record(benchSuggest(names, repeats)));

suite('workflows', 'short external runs as a GEL workflow, against xargs -P', 1)
  .option('--runs <count>', 'how many', wholeNumber, 3000)
  .option('--milliseconds <time>', 'the work of each', wholeNumber, 20)
  .action((options: WorkflowOptions) => record(benchWorkflows(options)));

suite('snakemake', 'a pipeline of short jobs in GEL, against Snakemake: fresh, and after one new sample', 1)
  .option('--jobs <count>', 'how many', wholeNumber, 1000)
  .action((options: PipelineOptions) => record(benchSnakemake(options)));

suite('study', 'short external runs as a GriCoL study, against xargs -P', 1)
  .option('--runs <count>', 'how many', wholeNumber, 3000)
  .option('--milliseconds <time>', 'the work of each', wholeNumber, 20)
  .action((options: WorkflowOptions) => record(benchStudy(options)));

suite('monitor', 'each sample plain, and with a trace, the explanation and a page that follows it', 3)
  .addArgument(someOf('samples', sampleNames))
  .action((names: string[], { repeats }: Repeats) => record(benchMonitor(names, repeats)));

suite(
  'cluster',
  'remote workers on loopback: scaling, throughput, bytes moved and memory; needs redis-server',
  1,
)
  .addArgument(someOf('parts', clusterParts))
  .action((names: string[], { repeats }: Repeats) => record(benchCluster(names, repeats)));

command
  .command('targets', { isDefault: true })
  .description('several suites at their defaults, and one table of their targets')
  .addArgument(
    someOf('suites', ['start', 'overhead', 'calls', 'build', 'input', 'sizes', 'blocks', 'samples']),
  )
  .option('--repeats <count>', 'runs of each variant, in every suite', wholeNumber)
  .action(async (names: string[], { repeats }: Partial<Repeats>) => {
    for (const name of names) {
      console.log(`\n=== ${name}`);
      const args = repeats === undefined ? [] : ['--repeats', `${repeats}`];
      // One suite that fails must not cost the figures of the others.
      await command.commands
        .find((each) => each.name() === name)!
        .parseAsync(args, { from: 'user' })
        .catch((error: Error) => {
          console.error(error.message);
          process.exitCode = 1;
        });
    }
    writeTargets(targets);
  });

await command.parseAsync();
