// `npm run bench`: the command line of the benchmarks.
import { Argument, Command } from 'commander';
import { wholeNumber } from '../scripts/harness/options.js';
import { graphNames } from './graphs/kernel.js';
import { benchSamples, sampleNames } from './samples.js';
import { benchSizes, type SweepOptions } from './sizes.js';
import { benchSuggest } from './suggest.js';

const command = new Command('npm run bench --');
const someOf = (name: string, choices: readonly string[]) =>
  new Argument(`[${name}...]`, 'which to measure').choices(choices).default(choices, 'all');

command
  .command('samples', { isDefault: true })
  .description('each sample: sequential, superscalar, piscina by hand, and the ceiling of the machine')
  .addArgument(someOf('samples', sampleNames))
  .option('--repeats <count>', 'runs of each variant', wholeNumber, 3)
  .action((names: string[], { repeats }: { repeats: number }) => benchSamples(names, repeats));

command
  .command('sizes')
  .description('speed-up against the size of a task')
  .addArgument(someOf('graphs', graphNames))
  .option(
    '--microseconds <list>',
    'sizes of a task, with commas between',
    (list) => list.split(',').map(wholeNumber),
    [1, 3, 10, 30, 100, 300, 1000, 10_000],
  )
  .option('--work-ms <time>', 'sequential work at each point', wholeNumber, 2000)
  .option('--repeats <count>', 'runs of each variant', wholeNumber, 3)
  .action((graphs: string[], options: Omit<SweepOptions, 'graphs'>) => benchSizes({ graphs, ...options }));

command
  .command('suggest')
  .description("each sample without its tags: how much of the speed-up `suggest`'s own recover")
  .addArgument(someOf('samples', sampleNames))
  .option('--repeats <count>', 'runs of each variant', wholeNumber, 1)
  .action((names: string[], { repeats }: { repeats: number }) => benchSuggest(names, repeats));

await command.parseAsync();
