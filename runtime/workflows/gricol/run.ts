// The body of every solver block's task. It uses files alone: the main program keeps the database.
import { hash } from 'node:crypto';
import { existsSync, lstatSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { hostname } from 'node:os';
import path from 'node:path';
import {
  digestOf,
  ExperimentError,
  keyOf,
  runFolder,
  type RunFile,
  type RunRecord,
  type Values,
} from '../experiments/runs.js';
import { outsideView } from '../outside-view.js';
import { type Remote, remoteWorker } from '../remote.js';
import {
  type ModuleInvocation,
  invocationOf,
  pathsNamed,
  runFunction,
  runProgram,
  type UserFunction,
  withHome,
} from './computation.js';
import { type Computation, type Modules, RECEIPT } from './modules.js';
import { type Ancestor, pick, type Point, type RunSlot } from './points.js';
import {
  digestOfSource,
  filesBelow,
  LARGE_BYTES,
  type SelectedSetting,
  sourceFiles,
  RunInputs,
  type Stored,
} from './selection.js';
import { attemptIn, newAttempt, type InputFile, stagingOf, putInStaging } from './workshop.js';

/** What became of a run. In a dry run, it is `due` if it would be made, or `pending` if one before it would. */
export interface StudyReport {
  readonly state: 'ran' | 'reused' | 'failed' | 'due' | 'pending';
  readonly run: RunRecord;
  readonly fix?: string;
  /** The folder that the main program is to put in place. */
  readonly made?: string | undefined;
  /** The inputs that it is to add there, since a remote worker has not sent them back. */
  readonly unsent?: readonly (readonly [name: string, input: InputFile])[];
}

/** Empty if the point had ended before it got here. */
export interface Outcome {
  readonly report?: StudyReport;
  readonly point?: Point;
}

export interface Extras {
  readonly call?: UserFunction;
  readonly stored?: Stored;
}

const RECEIPT_VERSION = 1;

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

function makeRun(
  modules: Modules,
  slot: RunSlot,
  input: Point,
  setting: SelectedSetting,
  { call, stored = {} }: Extras,
): StudyReport {
  const { block, compute } = modules;
  const { home, output } = setting;
  const began = new Date();
  const seconds = (): number => (Date.now() - began.getTime()) / 1000;
  let run: RunRecord = {
    id: slot.id,
    block,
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
  let attempt: string | undefined;
  /** Runs `action` on the disk that has the attempt. A function must see the master's files, and so has its folder there. */
  const atAttempt = <Result>(action: () => Result): Result => (call ? action() : outsideView(action));
  try {
    const selected = new RunInputs(modules, { slot, point: input }, setting, stored);
    const invocation = invocationOf(compute, selected.values);
    const fingerprint = fingerprintOf(modules, selected, invocation, home);
    const parents = [...input.parents, ...selected.parents];
    const staged = stagingOf(output, run.id, fingerprint);
    const found = (folder: string): StudyReport | undefined => {
      const earlier = readReceipt(folder, fingerprint);
      const isNew = earlier && folder === staged && earlier.started >= setting.began;
      return (
        earlier && {
          state: isNew ? 'ran' : 'reused',
          run: { ...earlier, parameters: slot.identity, parents },
          made: folder === staged ? staged : undefined,
        }
      );
    };
    const finished = found(staged) ?? found(runFolder(output, block, run.id));
    if (finished) return finished;
    const files = [...selected.inputs].map(([name, { size, sha256 }]): RunFile => ({
      name,
      role: 'input',
      size,
      sha256,
    }));
    const command = compute.function
      ? [`${compute.function.file}#${compute.function.name}`]
      : invocation.words.map((word) => withHome(word, '${study}'));
    run = { ...run, files, parents, command, fingerprint };
    if (setting.isDryRun) return { state: 'due', run };
    const stage = (): string => {
      if (attempt) rmSync(attempt, { recursive: true, force: true });
      return outsideView(() => {
        const folder = newAttempt(output);
        attempt = folder.root;
        selected.write(folder);
        return (attempt = call && remote ? remote.deliver(attempt, attemptIn(output)) : attempt);
      });
    };
    const results = withRetries(compute.retries ?? 0, () =>
      call
        ? runFunction(compute, call, argumentOf(compute, selected.values), stage())
        : outsideView((marker) =>
            runProgram(compute, invocation, { home, marker, filled: selected.filled, stage }),
          ),
    );
    run = {
      ...run,
      status: 'finished',
      results,
      files: [...files, ...atAttempt(() => outputsIn(attempt!, selected))],
      seconds: seconds(),
    };
    const receipt = `${JSON.stringify({ version: RECEIPT_VERSION, run })}\n`;
    atAttempt(() => writeFileSync(path.join(attempt!, RECEIPT), receipt));
    // A function may also print or change variables, which only a call that is made again can repeat.
    if (call) return { state: 'ran', run, made: attempt };
    if (remote) {
      const place = existsSync(staged) ? attemptIn(output) : staged;
      const sent = outsideView(() => send(remote, attempt!, place, run, selected, modules));
      return { state: 'ran', run, ...sent };
    }
    return putInStaging(attempt!, staged)
      ? { state: 'ran', run, made: staged }
      : (found(staged) ?? { state: 'ran', run, made: attempt });
  } catch (error) {
    if (!(error instanceof ExperimentError || (error instanceof Error && 'syscall' in error))) throw error;
    if (remote && !(error instanceof ExperimentError))
      remote.leaveToMaster(`fails on a worker (${error.message})`);
    if (remote && attempt && !call) attempt = outsideView(() => remote.deliver(attempt!, attemptIn(output)));
    const fix =
      error instanceof ExperimentError ? error.fix : 'Check that the file is there, and that it may be used.';
    return {
      state: 'failed',
      run: { ...run, status: 'failed', results: {}, error: error.message, seconds: seconds() },
      fix,
      made: attempt,
    };
  }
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

function argumentOf(compute: Computation, values: Values): Values {
  return pick(values, compute.values ?? Object.keys(values));
}

function withRetries(retries: number, attempt: () => Values): Values {
  try {
    return attempt();
  } catch (error) {
    if (retries === 0 || !(error instanceof ExperimentError)) throw error;
    return withRetries(retries - 1, attempt);
  }
}

/** Changes with anything that could change the run's results, and with nothing else. */
function fingerprintOf(
  { compute }: Modules,
  { inputs, values }: RunInputs,
  invocation: ModuleInvocation,
  home: string,
): string {
  const { function: called, stdin, outputs, results, depends = [] } = compute;
  const named = pathsNamed(invocation).filter((file) =>
    statSync(path.join(home, file), { throwIfNoEntry: false })?.isFile(),
  );
  const sources = [...named, ...depends, ...(called ? [called.file] : [])].flatMap((given) =>
    sourceFiles(home, given),
  );
  const parts = [
    invocation,
    { stdin, outputs, results },
    called && [called.name, keyOf(argumentOf(compute, values))],
    [...inputs].map(([name, { sha256 }]) => `${name} ${sha256}`).sort(),
    sources.map(({ source }) => digestOfSource(source).sha256),
  ];
  return hash('sha256', JSON.stringify(parts));
}

/** The run that finished in this folder, if it had the same inputs and its files are still there. */
function readReceipt(folder: string, fingerprint: string): RunRecord | undefined {
  const file = path.join(folder, RECEIPT);
  // Through the view, the call would depend on the block's folder, which an earlier run is about to make.
  if (!(remoteWorker()?.has(file) ?? existsSync(file))) return undefined;
  let receipt: { version: number; run: RunRecord };
  try {
    receipt = JSON.parse(readFileSync(file, 'utf8')) as typeof receipt;
  } catch (error) {
    // The machine went down before this was on the disk.
    if (error instanceof SyntaxError) return undefined;
    throw error;
  }
  if (receipt.version !== RECEIPT_VERSION || receipt.run.fingerprint !== fingerprint) return undefined;
  const isThere = ({ name, role, size }: RunFile): boolean =>
    role === 'input' || statSync(path.join(folder, name), { throwIfNoEntry: false })?.size === size;
  return receipt.run.files.every(isThere) ? receipt.run : undefined;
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
  const own = Object.keys(compute.results ?? {});
  const inherited = pick(
    input.results,
    Object.keys(input.results).filter((name) => !own.includes(name)),
  );
  const qualified = Object.entries(run.results).map(([name, value]) => [`${block}.${name}`, value]);
  const results = { ...inherited, ...run.results, ...Object.fromEntries(qualified) } as Values;
  const ancestors = input.ancestors
    .filter((ancestor) => Object.hasOwn(keep, ancestor.block))
    .map((ancestor): Ancestor => (ancestor.block === block ? { ...ancestor, isSuperseded: true } : ancestor));
  if (Object.hasOwn(keep, block)) ancestors.push({ ...asAncestor(run, keep[block], results), staged: made });
  return { results, ancestors, parents: [run.id], isPending: run.status !== 'finished' || undefined };
}
