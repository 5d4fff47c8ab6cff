// Joins a study's description to its command line and its tables.
import { existsSync, readFileSync, realpathSync, writeSync } from 'node:fs';
import path from 'node:path';
import { fileURLToPath } from 'node:url';
import { readOptions } from '../../options.js';
import { type EnvironmentRequest, prepareEnvironment } from '../environments.js';
import { ReadRecords } from '../experiments/read-records.js';
import { exitOnError, ExperimentError, runFolder } from '../experiments/runs.js';
import { Store } from '../experiments/store.js';
import type { BlockDigests } from '../experiments/superseding.js';
import { fromText, numberOf, plainOf, type Value, type Values } from '../values.js';
import { adviseOnName } from './expression.js';
import { asAncestor } from './lineage.js';
import { MOST_RUNS, type Source } from './modules.js';
import { type Item, pick } from './points.js';
import { digestOfParts } from './receipt.js';
import type { SelectedSetting, Stored } from './selection.js';
import { countRuns, isRange, type Sweep, tooManyRuns } from './sweep.js';
import { rowsIn } from './rows.js';
import { namesOf, narrow, trialFolder } from './trial.js';

export interface PlannedSweep extends Sweep {
  /** In the study. */
  readonly line: number;
  /** Hashes of the block's modules, and of the connections that lead to it. */
  readonly digests: readonly [modules: string, connections: string];
  /** The columns of its table that the study uses. */
  readonly used?: readonly string[];
  /** The nearest solver blocks whose points or messages come to it. */
  readonly follows?: readonly string[];
}

export interface PlanDescription {
  /** The study's file name, and the hash of its text. */
  readonly file: string;
  readonly sha256: string;
  readonly home: URL;
  readonly output: string;
  readonly constants: Values;
  /** In the order of their connections. */
  readonly sweeps: readonly PlannedSweep[];
  readonly environments?: readonly EnvironmentRequest[];
  /** The blocks that `stored` selections name, and the files that they take. */
  readonly stored?: Readonly<Record<string, readonly string[]>>;
}

export interface Plan {
  readonly file: string;
  readonly sha256: string;
  readonly keepsGoing: boolean;
  readonly printsJson: boolean;
  /** The blocks that `--try` names. */
  readonly tried: readonly string[] | undefined;
  readonly setting: SelectedSetting;
  readonly sweeps: Readonly<Record<string, PlannedSweep>>;
  readonly digests: BlockDigests;
  readonly stored: Stored;
  /** The point that the first blocks get. */
  readonly start: Item;
}

const WRONG_COMMAND_LINE = 2;
const USAGE =
  'Arguments: [name=value ...] [--dry-run [--json]] [--try [BLOCK]] [--force [BLOCK]] [--keep-going] [--output FOLDER]';

function readArguments(given: readonly string[], blocks: readonly string[]) {
  const options = {
    overrides: new Map<string, string>(),
    flags: new Set<string>(),
    forced: [] as string[],
    tried: undefined as readonly string[] | undefined,
    output: undefined as string | undefined,
  };
  for (const queue = [...given]; queue.length > 0;) {
    const word = queue.shift()!;
    const [, name, value] = /^([^=]*)(?:=(.*))?$/s.exec(word)!;
    if (name === '--output') {
      options.output = value ?? queue.shift();
      if (!options.output || options.output.startsWith('--'))
        throw new ExperimentError('--output needs a folder.', USAGE);
    } else if (name === '--force' || name === '--try') {
      const named = (value ?? (/^[^-=][^=]*$/.test(queue[0] ?? '') ? queue.shift() : undefined))?.split(',');
      const unknown = named?.find((block) => !blocks.includes(block));
      if (unknown !== undefined)
        throw new ExperimentError(
          `The study has no solver block called ${unknown}.`,
          adviseOnName(unknown, blocks),
        );
      if (name === '--try') options.tried = named ?? blocks;
      else options.forced.push(...(named ?? blocks));
    } else if (['--dry-run', '--json', '--keep-going', '--help'].includes(word)) options.flags.add(word);
    else if (value === undefined || name.startsWith('-')) {
      const order = word.startsWith('-') ? " Options of superscalar itself go before the study's name." : '';
      throw new ExperimentError(`A study does not take the argument ${word}.`, `${USAGE}.${order}`);
    } else if (options.overrides.has(name))
      throw new ExperimentError(`${name} is given twice.`, `Give a parameter's values as ${name}=1,2,3.`);
    else options.overrides.set(name, value);
  }
  if (options.flags.has('--json') && !options.flags.has('--dry-run'))
    throw new ExperimentError(
      '--json needs --dry-run.',
      'For results, use "superscalar results --format json".',
    );
  return options;
}

/** Reads text as a value of the type that the study has in its place. */
function convert(name: string, text: string, like: readonly Value[]): Value {
  const types = new Set(
    like.map((value) => (typeof value === 'string' && value.includes('${') ? 'any' : typeof plainOf(value))),
  );
  const allows = (type: string): boolean => types.has('any') || types.has(type as 'any');
  if (allows('number') && numberOf(text.trim()) !== undefined) return fromText(text.trim());
  if (allows('boolean') && /^(true|false)$/i.test(text)) return fromText(text);
  if (allows('string')) return text;
  const wanted = types.has('number') ? 'a number such as 1.5' : 'true or false';
  throw new ExperimentError(`${name} cannot be ${JSON.stringify(text)}.`, `Give ${wanted}.`);
}

function override(
  sources: Readonly<Record<string, Source>>,
  textsOf: (name: string) => readonly string[] | undefined,
): Record<string, Source> {
  const entries = Object.entries(sources).map(([name, source]): [string, Source] => {
    const like = isRange(source) ? [0] : [source].flat();
    const values = textsOf(name)?.map((text) => convert(name, text, like));
    return [
      name,
      values?.map((value) => (typeof value === 'string' ? value.replaceAll('${', () => '$${') : value)) ??
        source,
    ];
  });
  return Object.fromEntries(entries);
}

/** A trial's values replace those of a parameter too, but choose among the rows of a table or a zip. */
function forTrial(each: PlannedSweep): PlannedSweep {
  const { only, parameters = {} } = each;
  if (!only) return each;
  const chosen = Object.entries(only).filter(([name]) => !Object.hasOwn(parameters, name));
  return {
    ...each,
    parameters: override(parameters, (name) => (Object.hasOwn(only, name) ? [only[name]] : undefined)),
    only: Object.fromEntries(chosen),
  };
}

function applyOverrides(
  constants: Values,
  sweeps: readonly PlannedSweep[],
  { overrides, tried }: ReturnType<typeof readArguments>,
) {
  const names = [
    ...Object.keys(constants),
    ...sweeps.flatMap((each) => namesOf(tried ? each : { ...each, table: undefined, rows: undefined })),
  ];
  for (const name of overrides.keys()) {
    if (!names.includes(name))
      throw new ExperimentError(
        `The study has no constant or parameter called ${name} to set.`,
        adviseOnName(name, [...new Set(names)]),
      );
  }
  const set = ([name, value]: [string, Value]) => [
    name,
    overrides.has(name) ? convert(name, overrides.get(name)!, [value]) : value,
  ];
  const listOf = (name: string): string[] | undefined =>
    overrides
      .get(name)
      ?.split(',')
      .map((text) => text.trim());
  return {
    constants: Object.fromEntries(Object.entries(constants).map(set)) as Values,
    sweeps: tried
      ? narrow(sweeps, tried, overrides).map(forTrial)
      : sweeps.map((each) => ({
          ...each,
          zip: each.zip?.map((group) => override(group, listOf)),
          parameters: each.parameters && override(each.parameters, listOf),
        })),
  };
}

function withRows(each: PlannedSweep, home: string): PlannedSweep {
  if (!each.table || each.table.from) return each;
  let bytes: Buffer;
  try {
    bytes = readFileSync(path.resolve(home, each.table.file));
  } catch {
    throw new ExperimentError(`Cannot read the table ${each.table.file}.`, `Put it in ${home}.`);
  }
  return { ...each, rows: rowsIn(each.table, bytes, each.used) };
}

function readStored(output: string, wanted: PlanDescription['stored'] = {}): Stored {
  const store =
    Object.keys(wanted).length > 0 && Store.existsIn(output) ? Store.forReading(output) : undefined;
  const entries = Object.entries(wanted).map(([block, files]) => {
    const runs = [...(store?.runs({ block, status: 'finished' }) ?? [])];
    // A trial has another folder of results.
    const placed = runs.map((run) => ({
      ...asAncestor(run, files),
      staged: runFolder(output, block, run.id),
    }));
    if (runs.length > 0) return [block, placed];
    throw new ExperimentError(
      `The database in ${output} has no finished run of ${block} to select from.`,
      'First run the study or the program that records them, with the same folder of results.',
    );
  });
  store?.close();
  return Object.fromEntries(entries) as Stored;
}

/** The tracer knows files by their real paths. This one need not exist yet. */
function realPathOf(given: string): string {
  const file = path.resolve(given);
  return existsSync(file)
    ? realpathSync(file)
    : path.join(realPathOf(path.dirname(file)), path.basename(file));
}

/** Ends the process if the arguments or the tables are wrong. It writes nothing. */
export function readPlan(description: PlanDescription): Plan {
  const { file, sha256 } = description;
  const options = exitOnError(WRONG_COMMAND_LINE, () =>
    readArguments(
      process.argv.slice(2),
      description.sweeps.map(({ block }) => block),
    ),
  );
  if (options.flags.has('--help')) {
    writeSync(1, `${USAGE}\n`);
    process.exit(0);
  }
  return exitOnError(1, () => {
    const home = realPathOf(fileURLToPath(description.home));
    const results = realPathOf(options.output ?? path.resolve(home, description.output));
    const output = options.tried ? trialFolder(results) : results;
    const sweeps = description.sweeps.map((each) => withRows(each, home));
    const { constants, sweeps: filled } = exitOnError(WRONG_COMMAND_LINE, () =>
      applyOverrides(description.constants, sweeps, options),
    );
    const total = [...countRuns(filled, constants).values()].reduce((sum, count) => sum + count, 0);
    if (total > MOST_RUNS) throw tooManyRuns('These values make', total);
    const study = path.join(home, file);
    const isCluster = readOptions().cluster !== undefined;
    const digests = description.sweeps.map(
      ({ block, digests: [modules, connections], zip, parameters, where, uses = [] }, i) => [
        block,
        {
          run: digestOfParts([modules, pick(description.constants, uses)]),
          sweep: digestOfParts([connections, filled[i].rows, zip, parameters, where]),
        },
      ],
    );
    return {
      digests: Object.fromEntries(digests) as BlockDigests,
      file,
      sha256,
      keepsGoing: options.flags.has('--keep-going'),
      printsJson: options.flags.has('--json'),
      tried: options.tried,
      setting: {
        home,
        output,
        study,
        environments: Object.fromEntries(
          (description.environments ?? []).map((request) => [
            JSON.stringify(request),
            prepareEnvironment(request, home, !options.flags.has('--dry-run')),
          ]),
        ),
        nodeOptions: process.env.NODE_OPTIONS,
        forced: options.forced,
        stale: isCluster ? new ReadRecords(output, study).allStale() : {},
        isDryRun: options.flags.has('--dry-run'),
        inherits: isCluster ? [output] : [],
        began: new Date().toISOString(),
      },
      sweeps: Object.fromEntries(filled.map((each) => [each.block, each])),
      stored: readStored(results, description.stored),
      start: {
        slot: { constants, parameters: {}, settled: {} },
        point: { results: {}, ancestors: [], parents: [] },
      },
    };
  });
}
