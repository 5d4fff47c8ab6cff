// The body of every solver block's task. It uses files alone: the main program keeps the database.
import { existsSync, lstatSync, rmSync, statSync } from 'node:fs';
import { hostname } from 'node:os';
import path from 'node:path';
import type { JobEnvironment } from '../environments.js';
import { ReadRecords } from '../experiments/read-records.js';
import {
  digestOf,
  ExperimentError,
  keyOf,
  REPLICATE,
  runFolder,
  type RunFile,
  type RunRecord,
} from '../experiments/runs.js';
import { outsideView } from '../outside-view.js';
import { recordFiles, recordReads, type Uses } from '../reads/index.js';
import { type Remote, remoteWorker } from '../remote.js';
import { type PlainValues, plainValues, type Values } from '../values.js';
import {
  commandOf,
  invocationOf,
  type ModuleInvocation,
  pathsNamed,
  runFunction,
  runProgram,
  type UserFunction,
  withHome,
} from './computation.js';
import { namesIn } from './expression.js';
import { filesOfFunction, type SeenUses, watchingUses } from './function-reads.js';
import { type ComputingModule, CONVERGED, type Modules, RECEIPT, resultNames, stdoutOf } from './modules.js';
import { type Ancestor, pick, type Point, type RunSlot } from './points.js';
import {
  differenceOf,
  digestOfParts,
  filesMentioned,
  lostOutput,
  readReceipt,
  type Receipt,
  writeReceipt,
  writtenSince,
} from './receipt.js';
import { readResults } from './results.js';
import {
  digestOfSource,
  filesBelow,
  LARGE_BYTES,
  RunInputs,
  type SelectedSetting,
  sourceFiles,
  type Stored,
} from './selection.js';
import { holesIn } from './template.js';
import { attemptIn, type InputFile, newAttempt, putInStaging, stagingOf } from './workshop.js';

/** What a run has used outside its folder, as far as that is known where it ran. */
export interface Footprint {
  readonly programs: (ReturnType<typeof commandOf> & { readonly uses?: Uses | undefined })[];
  /** What its functions were given, and what they were seen to use. */
  readonly calls: PlainValues[];
  readonly seen: SeenUses;
  /** They count in any case. */
  readonly files: readonly string[];
  readonly skeletons: readonly string[];
}

/** What became of a run. In a dry run, it is `due` if it would be made, or `pending` if one before it would. */
export interface StudyReport {
  readonly state: 'ran' | 'reused' | 'failed' | 'due' | 'pending';
  readonly run: RunRecord;
  readonly fix?: string;
  /** Completes "It runs because ...". */
  readonly why?: string;
  /** The folder that the main program is to put in place. */
  readonly made?: string | undefined;
  /** The inputs that it is to add there, since a remote worker has not sent them back. */
  readonly unsent?: readonly (readonly [name: string, input: InputFile])[];
  /** What it is to record, and to add to the receipt, since that takes the master's disk. */
  readonly unrecorded?: { readonly footprint: Footprint; readonly code: Modules['code'] };
}

/** Empty if the point had ended before it got here. */
export interface Outcome {
  readonly report?: StudyReport;
  readonly point?: Point;
}

export interface Extras {
  /** By module. */
  readonly calls?: readonly (UserFunction | undefined)[];
  readonly stored?: Stored;
}

export function solve(
  modules: Modules,
  slot: RunSlot,
  input: Point | undefined,
  setting: SelectedSetting,
  extras: Extras = {},
): Outcome {
  if (!input) return {};
  const make = (): StudyReport => makeRun(modules, slot, input, setting, extras);
  // A remote worker has the study and its results only through the view.
  const report = remoteWorker() ? make() : outsideView(make);
  return report.state === 'failed' ? { report } : { report, point: advance(modules, input, report) };
}

/** Gives the names of the records. */
export function recordFootprint(
  { programs, calls, seen, files, skeletons }: Footprint,
  code: Modules['code'],
  records: ReadRecords,
): string {
  const { place } = records;
  const all = code ? [...files, ...filesOfFunction(code, calls, seen, place)] : files;
  return [
    ...(all.length > 0 || programs.length === 0
      ? [records.save(recordFiles(place, all), { command: [] })]
      : []),
    ...programs.map(({ uses, ...job }) =>
      records.save(recordReads({ ...place, ...job }, uses), job, skeletons),
    ),
  ].join(' ');
}

function makeRun(
  modules: Modules,
  slot: RunSlot,
  input: Point,
  setting: SelectedSetting,
  extras: Extras,
): StudyReport {
  const began = new Date();
  const seconds = (): number => (Date.now() - began.getTime()) / 1000;
  let run: RunRecord = {
    id: slot.id,
    block: modules.block,
    status: 'failed',
    parameters: slot.identity,
    results: {},
    files: [],
    parents: input.parents,
    host: hostname(),
    started: began.toISOString(),
  };
  if (input.isPending) return { state: 'pending', run };
  const remote = remoteWorker();
  let making: RunInMaking | undefined;
  try {
    const selected = new RunInputs(modules, { slot, point: input }, setting, extras.stored ?? {});
    making = new RunInMaking(modules, slot, selected, setting, extras.calls ?? []);
    run = { ...run, ...making.description(), parents: [...input.parents, ...selected.parents] };
    const earlier = making.findEarlier(run);
    if (typeof earlier !== 'string') return earlier;
    if (setting.isDryRun) return { state: 'due', run, why: earlier };
    return making.finish({ ...run, results: making.compute(), seconds: seconds() });
  } catch (error) {
    if (!(error instanceof ExperimentError || (error instanceof Error && 'syscall' in error))) throw error;
    if (remote && !(error instanceof ExperimentError))
      remote.leaveToMaster(`fails on a worker (${error.message})`);
    const fix =
      error instanceof ExperimentError ? error.fix : 'Check that the file is there, and that it may be used.';
    return {
      state: 'failed',
      run: { ...run, error: error.message, seconds: seconds() },
      fix,
      made: making?.remains(),
    };
  }
}

/** A run whose inputs have been selected. */
class RunInMaking {
  readonly #modules: Modules;
  readonly #slot: RunSlot;
  readonly #selected: RunInputs;
  readonly #setting: SelectedSetting;
  readonly #calls: NonNullable<Extras['calls']>;
  readonly #remote = remoteWorker();
  readonly #records: ReadRecords;
  /** Undefined for a module that needs the results of one before it. */
  readonly #invocations: readonly (ModuleInvocation | undefined)[];
  /** The study's own files that it names, by their paths from there. */
  readonly #named: readonly string[];
  #footprint: Footprint;
  #attempt: string | undefined;

  constructor(
    modules: Modules,
    slot: RunSlot,
    selected: RunInputs,
    setting: SelectedSetting,
    calls: NonNullable<Extras['calls']>,
  ) {
    this.#modules = modules;
    this.#slot = slot;
    this.#selected = selected;
    this.#setting = setting;
    this.#calls = calls;
    const { home, output, study } = setting;
    const { compute } = modules;
    this.#records = new ReadRecords(output, study);
    this.#invocations = compute.modules.map((module, i) => {
      const before = resultNames({ modules: compute.modules.slice(0, i) });
      return namesUsedBy(module).some((name) => before.includes(name))
        ? undefined
        : invocationOf(module, selected.values, home);
    });
    const named = this.#invocations.flatMap((invocation) => (invocation ? pathsNamed(invocation) : []));
    this.#named = [
      ...named.filter((file) => statSync(path.join(home, file), { throwIfNoEntry: false })?.isFile()),
      ...(compute.depends ?? []),
      ...compute.modules.flatMap((module) => module.function?.file ?? []),
    ];
    this.#footprint = this.#newFootprint();
  }

  /** The fingerprint changes with anything that the run is given, and with nothing else. */
  description(): Pick<RunRecord, 'files' | 'command' | 'fingerprint'> {
    const { inputs, values } = this.#selected;
    const { modules } = this.#modules.compute;
    const parts = modules.flatMap((module, i) => {
      const { function: called, stdin, stdout, outputs, results } = module;
      return [
        this.#invocations[i] ?? [module, keyOf(pick(values, namesUsedBy(module)))],
        { stdin, stdout, outputs, results, environment: this.#environmentOf(module)?.identity },
        called && [called.name, keyOf(argumentOf(module, values))],
      ];
    });
    const sources = this.#named.flatMap((given) => sourceFiles(this.#setting.home, given));
    const commands = modules.map(({ function: called, command, component }, i) =>
      called
        ? [`${called.file}#${called.name}`]
        : (this.#invocations[i]?.words ?? command ?? [component!.name]),
    );
    return {
      files: [...inputs].map(([name, { size, sha256 }]) => ({ name, role: 'input', size, sha256 })),
      command: commands
        .flatMap((words, i) => (i > 0 ? ['&&', ...words] : words))
        .map((word) => withHome(word, '${study}')),
      fingerprint: digestOfParts([
        ...parts,
        [...inputs].map(([name, { sha256 }]) => `${name} ${sha256}`).sort(),
        sources.map(({ source }) => digestOfSource(source).sha256),
      ]),
    };
  }

  /** The run as it has been made before, or else why it must be made. */
  findEarlier(wanted: RunRecord): StudyReport | string {
    const { output, began, forced } = this.#setting;
    const staged = stagingOf(output, wanted.id, wanted.fingerprint!);
    let why = 'it has not finished before';
    for (const folder of [staged, runFolder(output, wanted.block, wanted.id)]) {
      const receipt = readReceipt(folder);
      if (!receipt) continue;
      const isNew = folder === staged && receipt.run.started >= began;
      const flaw =
        !isNew && forced.includes(wanted.block) ? 'it is forced' : this.#whyStale(receipt, wanted, folder);
      why = flaw ?? why;
      if (flaw !== undefined) continue;
      const run = { ...receipt.run, parameters: wanted.parameters, parents: wanted.parents };
      const isOld = receipt.version === 1;
      const footprint = isOld && {
        ...this.#footprint,
        files: [...this.#selected.sources, ...this.#assumedFiles()],
      };
      return {
        state: isNew ? 'ran' : 'reused',
        run,
        made: folder === staged ? staged : undefined,
        ...(footprint && { unrecorded: { footprint, code: this.#modules.code } }),
      };
    }
    return why;
  }

  compute(retries = this.#modules.compute.retries ?? 0): PlainValues {
    const { compute } = this.#modules;
    const isMixed = this.#hasFunction && compute.modules.some((module) => !module.function);
    if (isMixed) this.#remote?.leaveToMaster('has both a function and a command');
    this.#footprint = this.#newFootprint();
    try {
      let results: PlainValues = {};
      for (const index of compute.modules.keys())
        results = { ...results, ...this.#runModule(index, { ...this.#selected.values, ...results }) };
      return results;
    } catch (error) {
      if (retries === 0 || !(error instanceof ExperimentError)) throw error;
      return this.compute(retries - 1);
    }
  }

  finish(computed: RunRecord): StudyReport {
    const { output } = this.#setting;
    const { code } = this.#modules;
    const [attempt, remote] = [this.#attempt!, this.#remote];
    // A function must see the master's files, and so has its folder there.
    const atAttempt = <Result>(action: () => Result): Result =>
      this.#hasFunction ? action() : outsideView(action);
    const run: RunRecord = {
      ...computed,
      status: 'finished',
      files: [...computed.files, ...atAttempt(() => outputsIn(attempt, this.#selected))],
      reads: remote ? undefined : recordFootprint(this.#footprint, code, this.#records),
    };
    atAttempt(() => writeReceipt(attempt, run, code?.digest));
    const report = { state: 'ran', run, unrecorded: remote && { footprint: this.#footprint, code } } as const;
    // A function may also print or change variables, which only a call that is made again can repeat.
    if (this.#hasFunction) return { ...report, made: attempt };
    const staged = stagingOf(output, run.id, run.fingerprint!);
    if (remote) {
      const place = existsSync(staged) ? attemptIn(output) : staged;
      return {
        ...report,
        ...outsideView(() => send(remote, attempt, place, run, this.#selected, this.#modules)),
      };
    }
    return { ...report, made: putInStaging(attempt, staged) ? staged : attempt };
  }

  /** The folder of a run that has failed, on the master. */
  remains(): string | undefined {
    const [attempt, remote] = [this.#attempt, this.#remote];
    if (!attempt || !remote || this.#hasFunction) return attempt;
    return outsideView(() => remote.deliver(attempt, attemptIn(this.#setting.output)));
  }

  get #hasFunction(): boolean {
    return this.#modules.code !== undefined;
  }

  #environmentOf({ environment }: ComputingModule): JobEnvironment | undefined {
    return environment && this.#setting.environments[JSON.stringify(environment)];
  }

  #newFootprint(): Footprint {
    const { sources, filled } = this.#selected;
    return {
      programs: [],
      calls: [],
      seen: { read: new Set(), written: new Set(), commands: [] },
      files: [...sources, ...this.#named.map((file) => path.resolve(this.#setting.home, file))],
      skeletons: filled.map(String),
    };
  }

  /** What a run of version 1 is taken to have read. */
  #assumedFiles(): string[] {
    const files = [...this.#named, ...(this.#modules.code?.files ?? [])];
    return filesMentioned(
      files.map((file) => path.resolve(this.#setting.home, file)),
      this.#records.place,
    );
  }

  #whyStale({ version, run, code }: Receipt, wanted: RunRecord, folder: string): string | undefined {
    const { home, stale } = this.#setting;
    const ofReads = (): string | undefined =>
      this.#remote
        ? run.reads
            ?.split(' ')
            .map((name) => stale[name])
            .find(Boolean)
        : run.reads && this.#records.whyStale(run.reads);
    if (run.fingerprint !== wanted.fingerprint)
      return differenceOf(run, wanted) ?? ofReads() ?? 'its values, definition or environment have changed';
    const lost = lostOutput(run, folder);
    if (lost) return `its output ${lost.name} has changed or is gone`;
    if (version === 1) {
      const file = writtenSince(run, folder, this.#assumedFiles());
      return file && `${path.relative(home, file)} has changed`;
    }
    if (run.reads === undefined) return 'it was never recorded';
    return ofReads() ?? (code === this.#modules.code?.digest ? undefined : 'its code has changed');
  }

  /** Makes a new folder with the run's inputs. */
  #stage(): string {
    const { output } = this.#setting;
    if (this.#attempt) rmSync(this.#attempt, { recursive: true, force: true });
    return outsideView(() => {
      const folder = newAttempt(output);
      this.#attempt = folder.root;
      this.#selected.write(folder);
      if (this.#hasFunction && this.#remote)
        this.#attempt = this.#remote.deliver(folder.root, attemptIn(output));
      return this.#attempt;
    });
  }

  #runModule(index: number, values: Values): PlainValues {
    const { compute } = this.#modules;
    const { home } = this.#setting;
    const [module, call] = [compute.modules[index], this.#calls[index]];
    let starts = 0;
    const stage = (): string => {
      if (index === 0) return this.#stage();
      // What the modules before it have made cannot be staged afresh.
      if (starts++ > 0)
        this.#remote!.leaveToMaster("has a later module that needs more of the master's files");
      return this.#attempt!;
    };
    if (call) {
      const [given, folder] = [argumentOf(module, values), stage()];
      this.#footprint.calls.push(given);
      const run = (): object => runFunction(call, given, folder);
      return readResults(
        module,
        folder,
        stdoutOf(compute, index),
        this.#remote ? run() : watchingUses(this.#footprint.seen, run),
      );
    }
    const stated = invocationOf(module, values, home);
    const { nodeOptions } = this.#setting;
    const env = { ...(nodeOptions && !this.#remote && { NODE_OPTIONS: nodeOptions }), ...stated.env };
    const invocation = { ...stated, env };
    const stdout = module.stdout ?? invocation.stdout ?? stdoutOf(compute, index);
    const environment = this.#environmentOf(module);
    const outputs = [...(module.outputs ?? []), ...(invocation.makes ?? [])];
    const cores = this.#slot.resources?.cores;
    return outsideView((marker) => {
      const place = { home, marker, filled: this.#selected.filled, cores, stdout, environment, stage };
      const uses = runProgram(compute, module, invocation, place);
      this.#footprint.programs.push({ ...commandOf(invocation, home, cores), uses });
      return readResults({ ...module, outputs }, this.#attempt!, stdout);
    });
  }
}

function namesUsedBy({ command = [], env = {}, with: given = {} }: ComputingModule): string[] {
  return [...command, ...Object.values(env), ...Object.values(given)]
    .flatMap(holesIn)
    .flatMap(({ expression }) => namesIn(expression));
}

/** What we add to a point is given only to a function that asks for it. */
function argumentOf(module: ComputingModule, values: Values): PlainValues {
  const isOwn = (name: string): boolean =>
    !name.endsWith(REPLICATE) && !(name.endsWith(CONVERGED) && !('converged' in values));
  return plainValues(pick(values, module.values ?? Object.keys(values).filter(isOwn)));
}

/** Large inputs that are as they were, and that no later run selects from this one, stay behind. */
function send(
  remote: Remote,
  attempt: string,
  place: string,
  { files }: RunRecord,
  { inputs }: RunInputs,
  { block, keep = {} }: Modules,
): Pick<StudyReport, 'made' | 'unsent'> {
  const needed = new Set([
    ...files.flatMap(({ name, role }) => (role === 'output' ? name : [])),
    ...(Object.hasOwn(keep, block) ? keep[block] : []),
  ]);
  const unsent = [...inputs].flatMap(([name, input]) => {
    const isSpare = 'places' in input && input.size >= LARGE_BYTES && !needed.has(name);
    const isThere = isSpare && lstatSync(path.join(attempt, name), { throwIfNoEntry: false })?.isFile();
    return isThere ? [[name, input] as const] : [];
  });
  for (const [name] of unsent) rmSync(path.join(attempt, name));
  return { made: remote.deliver(attempt, place), unsent };
}

function outputsIn(folder: string, { inputs }: RunInputs): RunFile[] {
  return filesBelow(folder, false)
    .map((name): RunFile => ({ name, role: 'output', ...digestOf(path.join(folder, name)) }))
    .filter(({ name, sha256 }) => name !== RECEIPT && inputs.get(name)?.sha256 !== sha256);
}

/** It has only the `wanted` files. An output hides the input that it has replaced. */
export function asAncestor(
  { id, block, parameters, results, files }: RunRecord,
  wanted: readonly string[],
  inherited: Values = {},
): Ancestor {
  const kept = files
    .filter(({ name }) => wanted.includes(name))
    .map(({ name, size, sha256 }) => [name, { size, sha256 }]);
  return { id, block, values: { ...inherited, ...results, ...parameters }, files: Object.fromEntries(kept) };
}

function advance({ block, compute, keep = {} }: Modules, input: Point, { run, made }: StudyReport): Point {
  const own = resultNames(compute);
  const inherited = pick(
    input.results,
    Object.keys(input.results).filter((name) => !own.includes(name)),
  );
  const qualified = Object.entries(run.results).map(([name, value]) => [`${block}.${name}`, value]);
  const results = { ...inherited, ...run.results, ...Object.fromEntries(qualified) } as Values;
  const ancestors = input.ancestors
    .filter((ancestor) => Object.hasOwn(keep, ancestor.block))
    .map((ancestor): Ancestor => (ancestor.block === block ? { ...ancestor, isOutdated: true } : ancestor));
  if (Object.hasOwn(keep, block)) ancestors.push({ ...asAncestor(run, keep[block], results), staged: made });
  return { results, ancestors, parents: [run.id], isPending: run.status !== 'finished' || undefined };
}
