#!/usr/bin/env node
import { Command, InvalidArgumentError, Option } from 'commander';
import { VERSION } from '../compiler/build/own-package.js';
import { type Options, SETTINGS } from '../runtime/options.js';
import type { BenchFlags } from './bench.js';
import type { BuildFlags } from './build.js';
import type { CheckFlags } from './check.js';
import { parserOf, withBrokerOptions } from './flags.js';
import type { ReportFlags } from './report.js';
import type { WarmFlags } from './warm.js';
import type { WatchFlags } from './watch/watch.js';
import type { SuggestFlags } from './suggest.js';
import type { WorkerFlags } from './worker.js';

type RunFlags = Partial<Options> & WatchFlags & { readonly watch?: boolean };

const WRONG_COMMAND_LINE = 2;

function parseWorkerList(text: string): number[] {
  const counts = text.split(',').map(parserOf('workers')) as number[];
  if (counts.includes(0)) throw new InvalidArgumentError('Each count must be at least 1.');
  return [...new Set(counts)].sort((a, b) => a - b);
}

function collect(text: string, earlier: string[] = []): string[] {
  return [...earlier, text];
}

function parseRepeats(text: string): number {
  if (!/^[1-9]\d{0,2}$/.test(text))
    throw new InvalidArgumentError('It must be a whole number from 1 to 999.');
  return Number(text);
}

function parseCount(text: string): number {
  if (!/^\d+$/.test(text)) throw new InvalidArgumentError('It must be a whole number.');
  return Number(text);
}

function parsePort(text: string): number {
  if (parseCount(text) > 65535) throw new InvalidArgumentError('It must be at most 65535.');
  return Number(text);
}

function requireOneProgram(command: Command): void {
  const hasProject = command.getOptionValue('project') !== undefined;
  const hasEntry = command.args.length > 0;
  if (hasProject === hasEntry) command.error('error: give either a program or -p tsconfig.json');
}

function parseSlots(text: string): number {
  const count = SETTINGS.workers.parse(text);
  if (!count) throw new InvalidArgumentError('It must be a whole number from 1 to 1024.');
  return count;
}

function parseTrialWorkers(text: string): number {
  const count = SETTINGS.workers.parse(text) ?? 0;
  if (count < 2) throw new InvalidArgumentError('It must be a whole number from 2 to 1024.');
  return count;
}

function parseSpeedUp(text: string): number {
  if (!/^\d+(\.\d+)?$/.test(text)) throw new InvalidArgumentError('It must be a number such as 1.5.');
  return Number(text);
}

const cli = new Command('superscalar')
  .description('Makes a sequential TypeScript program parallel from @task, @in and @out comments.')
  .version(VERSION, '-v, --version')
  .enablePositionalOptions()
  .showHelpAfterError('Add --help to see the options.')
  .exitOverride(({ exitCode }) => process.exit(exitCode === 0 ? 0 : WRONG_COMMAND_LINE));

// Commands load on demand, because `run` must not pay for the compiler.
withBrokerOptions(cli.command('run'))
  .description('compile a program (cached) and run it')
  .showHelpAfterError('Add --help to see the options. Those of a program or a workflow go after its name.')
  .argument('<program>', 'the file that starts the program')
  .argument('[arguments...]', 'passed to the program, options too')
  .option(
    '--workers <count>',
    'worker threads; 0 runs every call in place (default: one per core, or none with --cluster)',
    parserOf('workers'),
  )
  .option('--report', 'list at exit the calls that ran on the main thread (default: if stderr is a terminal)')
  .option('--no-report', 'never list them')
  .option(
    '--checkpoint <folder>',
    'record calls there, and replay those that earlier runs recorded',
    parserOf('checkpoint'),
  )
  .option(
    '--checkpoint-limit <size>',
    'the most that its records may take (default: 10GB)',
    parserOf('checkpointLimit'),
  )
  .option(
    '--trace <file>',
    'write a trace of the run, which Perfetto and the report command open',
    parserOf('trace'),
  )
  .option('--explain', 'say at exit where workers were idle, and why')
  .option('--monitor', 'serve a live page of the run, and print its address')
  .option(
    '--cluster-wait <seconds>',
    'how long a call waits for a worker that fits it (default: 30)',
    parserOf('clusterWait'),
  )
  .option(
    '--withhold <names>',
    'environment variables that never travel, such as GITHUB_TOKEN,AWS_*',
    parserOf('withhold'),
  )
  .option('-q, --quiet', 'show no progress line, and no report that was not asked for')
  .option(
    '--warm <time>',
    'keep the workers for later runs, until they have been idle so long, as in 10m',
    parserOf('warm'),
  )
  .option(
    '--warm-limit <size>',
    'the most memory that idle workers may hold (default: a quarter of all, up to 4GB)',
    parserOf('warmLimit'),
  )
  .option('-w, --watch', 'run again whenever a source changes, or a file that the program has read')
  .option('--include <path>', 'with --watch: a file or a folder to watch as well; may be repeated', collect)
  .option('--exclude <glob>', 'with --watch: paths not to watch; may be repeated', collect)
  .option('--no-clear-screen', 'with --watch: leave the output of earlier runs on the screen')
  .passThroughOptions()
  .action(async (entry: string, programArguments: string[], all: RunFlags, command: Command) => {
    const { watch, include, exclude, clearScreen, ...flags } = all;
    if (watch)
      await (
        await import('./watch/watch.js')
      ).watch(entry, programArguments, flags, { include, exclude, clearScreen });
    else if (include || exclude) command.error('error: --include and --exclude need --watch');
    else await (await import('./run.js')).run(entry, programArguments, flags);
  });

withBrokerOptions(cli.command('worker'))
  .description('run calls for the programs of a cluster, until stopped')
  .option('--slots <count>', 'how many calls run at once (default: one per core)', parseSlots)
  .option('--name <name>', 'how it is listed (default: the name of the host)')
  .option('--tags <names>', 'for @requires, with commas between', (text) =>
    text.split(/[\s,;]+/).filter(Boolean),
  )
  .option('--cache-dir <folder>', 'where it keeps code and data (default: TMPDIR)')
  .option('--cache-limit <size>', 'the most that they may take (default: 10GB)', parserOf('checkpointLimit'))
  .option(
    '--shared <folder[=here]>',
    "a folder of the master's that this host has too, and where; may be repeated",
    collect,
  )
  .option('--listen <host[:port]>', 'where it serves its cache (default: its address towards the broker)')
  .option('--advertise <addresses>', 'how others reach that, as host[:port], with commas between')
  .option('--encrypt', 'encrypt transfers of data (default: if the broker uses TLS)')
  .option('--idle-exit <seconds>', 'stop after so long without a run', parserOf('clusterWait'))
  .action(async (flags: WorkerFlags) => {
    await (await import('./worker.js')).worker(flags);
  });

const warm = cli.command('warm').description('show and end the workers that --warm keeps');
warm
  .command('status')
  .description("list this project's")
  .option('--all', 'those of every project')
  .option('--json', 'print the list as JSON')
  .action(async (flags: WarmFlags) => (await import('./warm.js')).status(flags));
warm
  .command('stop')
  .description("end this project's")
  .option('--all', 'those of every project')
  .action(async (flags: WarmFlags) => (await import('./warm.js')).stop(flags));

const deploy = cli.command('deploy').description('check hosts, and start and stop workers on them');
if (process.argv.includes('deploy')) (await import('./deploy-command.js')).addDeployCommands(deploy);

cli
  .command('build')
  .description('compile a program or a project to JavaScript that runs under plain node')
  .argument('[program]', 'the file that starts the program')
  .option('-p, --project <tsconfig>', 'build a project as tsc would')
  .option('-o, --out-dir <folder>', "where to write (default: the project's outDir, or dist for a program)")
  .option('--no-check', 'do not fail a project for type errors')
  .addOption(
    new Option('--emit <language>', 'ts writes the transformed TypeScript')
      .choices(['js', 'ts'])
      .default('js'),
  )
  .option(
    '--with-runtime',
    'copy the runtime into the output folder, so that it runs without superscalar installed',
  )
  .option('-w, --watch', 'build again whenever a source changes')
  .hook('preAction', requireOneProgram)
  .action(async (entry: string | undefined, flags: BuildFlags) => {
    await (await import('./build.js')).build(entry, flags);
  });

cli
  .command('check')
  .description('report wrong tags, and where the program waits')
  .argument('[program]', 'the file that starts the program')
  .option('-p, --project <tsconfig>', 'check all the files of a project')
  .option('--json', 'print the report as JSON')
  .option('--strict', 'exit with 1 if a loop of task calls is serial')
  .hook('preAction', requireOneProgram)
  .action(async (entry: string | undefined, flags: CheckFlags) => {
    (await import('./check.js')).check(entry, flags);
  });

cli
  .command('verify')
  .description('run a program in order, and test its tags against what its tasks do')
  .argument('<program>', 'the file that starts the program')
  .argument('[arguments...]', 'passed to the program, options too')
  .passThroughOptions()
  .action(async (entry: string, programArguments: string[]) => {
    await (await import('./verify.js')).verify(entry, programArguments);
  });

cli
  .command('suggest')
  .description('find tags that make a program faster, try them, and print them as a diff')
  .argument('<program>', 'the file that starts the program')
  .argument('[arguments...]', 'passed to the program, options too')
  .option('--write', 'apply the diff')
  .option(
    '--workers <count>',
    'worker threads in the trials (default: one per core, and at least 2)',
    parseTrialWorkers,
  )
  .option('--min-speed-up <factor>', 'the least measured speed-up to offer (default: 1.1)', parseSpeedUp)
  .option('--allow-effects', 'let the first run use the network and start programs for real')
  .passThroughOptions()
  .action(async (entry: string, programArguments: string[], flags: SuggestFlags) => {
    await (await import('./suggest.js')).suggest(entry, programArguments, flags);
  });

cli
  .command('bench')
  .description('time a program sequentially and on workers, and predict it on more')
  .argument('<program>', 'the file that starts the program')
  .argument('[arguments...]', 'passed to the program, options too')
  .option(
    '--workers <counts>',
    'the counts to try, such as 2,4,8 (default: up to one per core)',
    parseWorkerList,
  )
  .option('--repeats <count>', 'timed runs of each', parseRepeats, 3)
  .option('--input <file>', "each run's standard input (default: none)")
  .option('--json <file>', 'write the figures there')
  .option('--svg <file>', 'draw the speed-ups there')
  .passThroughOptions()
  .action(async (entry: string, programArguments: string[], flags: BenchFlags) => {
    await (await import('./bench.js')).bench(entry, programArguments, flags);
  });

cli
  .command('edit')
  .description('edit, run and inspect a workflow or a study in the browser')
  .argument('<workflow>', 'a .gel or .gricol.yaml file, which need not exist yet')
  .option('--port <number>', 'where to listen on 127.0.0.1 (default: any free port)', parsePort)
  .action(async (entry: string, flags: object) => {
    await (await import('./edit.js')).edit(entry, flags);
  });

cli
  .command('graph')
  .description('draw a workflow as SVG, without running it')
  .argument('<workflow>', 'a .gel or .gricol.yaml file')
  .option('-o, --output <file>', 'where to write (default: stdout)')
  .addOption(
    new Option('--level <level>', "control draws a study's blocks without their modules").choices([
      'control',
      'data',
    ]),
  )
  .action(async (entry: string, flags: object) => {
    (await import('./graph.js')).graph(entry, flags);
  });

cli
  .command('prune')
  .description("remove a study's superseded runs, or the records that a checkpoint's last run did not use")
  .argument('<folder>', 'a study or its folder of results, or the folder that was given to --checkpoint')
  .option('--all', 'remove every record of a checkpoint')
  .action(async (folder: string, flags: { all?: boolean }) => {
    await (await import('./prune.js')).prune(folder, flags);
  });

cli
  .command('results')
  .description("list the runs in a study's experiment database")
  .argument('<study>', 'a .gricol.yaml file, or a folder of results')
  .argument('[name=value...]', 'only the runs that have these values')
  .option('--block <name>', 'only the runs of this block')
  .addOption(
    new Option('--status <status>', 'only runs that ended so').choices(['finished', 'failed', 'superseded']),
  )
  .option('--where <test>', "only the runs for which it holds, such as 'energy < -3'")
  .option('--all', 'the superseded runs too')
  .option('--last', "only the runs that the study's latest execution made or reused")
  .option('--sort <expression>', 'lowest first')
  .option('--limit <count>', 'only the first so many', parseCount)
  .option('--columns <names>', 'which to show, with commas between', (text) => text.trim().split(/\s*,\s*/))
  .addOption(new Option('--format <format>').choices(['table', 'csv', 'json']).default('table'))
  .action(async (study: string, matches: string[], flags: object) => {
    (await import('./results.js')).results(study, { ...flags, matches });
  });

cli
  .command('report')
  .description('explain a traced run, make a page of it, or export its task graph')
  .argument('<trace>', 'a file that run --trace wrote')
  .option('-o, --output <file>', 'where to write (default: stdout)')
  .addOption(
    new Option('--format <name>', 'what to write (default: by the ending of the output, or text)').choices([
      'text',
      'html',
      'dot',
      'mermaid',
    ]),
  )
  .addOption(
    new Option('--nodes <kind>', 'what a node of an exported graph is (default: by its size)').choices([
      'calls',
      'sites',
    ]),
  )
  .action(async (trace: string, flags: ReportFlags) => {
    (await import('./report.js')).report(trace, flags);
  });

await cli.parseAsync();
