// Makes a run in a private folder, which the main program then records and puts in place.
import { existsSync, lstatSync, rmSync } from 'node:fs';
import path from 'node:path';
import { digestOf, ExperimentError, type RunFile, type RunRecord } from '../experiments/runs.js';
import { outsideView } from '../outside-view.js';
import { type Remote, remoteWorker } from '../remote.js';
import type { PlainValues, Values } from '../values.js';
import { commandOf, invocationOf, runFunction, runProgram, type UserFunction } from './computation.js';
import { argumentOf, type RunDefinition } from './definition.js';
import { type Footprint, recordFootprint } from './footprint.js';
import { watchingUses } from './function-reads.js';
import { type Modules, RECEIPT, stdoutOf } from './modules.js';
import { writeReceipt } from './receipt.js';
import { readResults } from './results.js';
import type { StudyReport } from './run.js';
import { filesBelow, LARGE_BYTES, type RunInputs } from './selection.js';
import { attemptIn, newAttempt, putInStaging, stagingOf } from './workshop.js';

export class RunAttempt {
  readonly #run: RunDefinition;
  /** By module. */
  readonly #calls: readonly (UserFunction | undefined)[];
  readonly #remote = remoteWorker();
  #footprint!: Footprint;
  #folder: string | undefined;

  constructor(run: RunDefinition, calls: readonly (UserFunction | undefined)[] = []) {
    this.#run = run;
    this.#calls = calls;
  }

  compute(retries = this.#run.modules.compute.retries ?? 0): PlainValues {
    const { compute } = this.#run.modules;
    const isMixed = this.#hasFunction && compute.modules.some((module) => !module.function);
    if (isMixed) this.#remote?.leaveToMaster('has both a function and a command');
    this.#footprint = this.#run.footprint();
    try {
      let results: PlainValues = {};
      for (const index of compute.modules.keys())
        results = { ...results, ...this.#runModule(index, { ...this.#run.selected.values, ...results }) };
      return results;
    } catch (error) {
      if (retries === 0 || !(error instanceof ExperimentError)) throw error;
      return this.compute(retries - 1);
    }
  }

  finish(computed: RunRecord): StudyReport {
    const { output } = this.#run.setting;
    const { code } = this.#run.modules;
    const [attempt, remote] = [this.#folder!, this.#remote];
    // A function must see the master's files, and so has its folder there.
    const atAttempt = <Result>(action: () => Result): Result =>
      this.#hasFunction ? action() : outsideView(action);
    const run: RunRecord = {
      ...computed,
      status: 'finished',
      files: [...computed.files, ...atAttempt(() => outputsIn(attempt, this.#run.selected))],
      reads: remote ? undefined : recordFootprint(this.#footprint, code, this.#run.records),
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
        ...outsideView(() => send(remote, attempt, place, run, this.#run.selected, this.#run.modules)),
      };
    }
    return { ...report, made: putInStaging(attempt, staged) ? staged : attempt };
  }

  /** The folder of a run that has failed, on the master. */
  remains(): string | undefined {
    const [attempt, remote] = [this.#folder, this.#remote];
    if (!attempt || !remote || this.#hasFunction) return attempt;
    return outsideView(() => remote.deliver(attempt, attemptIn(this.#run.setting.output)));
  }

  get #hasFunction(): boolean {
    return this.#run.modules.code !== undefined;
  }

  /** Makes a new folder with the run's inputs. */
  #stage(): string {
    const { output } = this.#run.setting;
    if (this.#folder) rmSync(this.#folder, { recursive: true, force: true });
    return outsideView(() => {
      const folder = newAttempt(output);
      this.#folder = folder.root;
      this.#run.selected.write(folder);
      if (this.#hasFunction && this.#remote)
        this.#folder = this.#remote.deliver(folder.root, attemptIn(output));
      return this.#folder;
    });
  }

  #runModule(index: number, values: Values): PlainValues {
    const { compute } = this.#run.modules;
    const { home } = this.#run.setting;
    const [module, call] = [compute.modules[index], this.#calls[index]];
    let starts = 0;
    const stage = (): string => {
      if (index === 0) return this.#stage();
      // What the modules before it have made cannot be staged afresh.
      if (starts++ > 0)
        this.#remote!.leaveToMaster("has a later module that needs more of the master's files");
      return this.#folder!;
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
    const { nodeOptions } = this.#run.setting;
    const env = { ...(nodeOptions && !this.#remote && { NODE_OPTIONS: nodeOptions }), ...stated.env };
    const invocation = { ...stated, env };
    const stdout = module.stdout ?? invocation.stdout ?? stdoutOf(compute, index);
    const environment = this.#run.environmentOf(module);
    const outputs = [...(module.outputs ?? []), ...(invocation.makes ?? [])];
    const cores = this.#run.slot.resources?.cores;
    return outsideView((marker) => {
      const place = { home, marker, filled: this.#run.selected.filled, cores, stdout, environment, stage };
      const uses = runProgram(compute, module, invocation, place);
      this.#footprint.programs.push({ ...commandOf(invocation, home, cores), uses });
      return readResults({ ...module, outputs }, this.#folder!, stdout);
    });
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

function outputsIn(folder: string, { inputs }: RunInputs): RunFile[] {
  return filesBelow(folder, false)
    .map((name): RunFile => ({ name, role: 'output', ...digestOf(path.join(folder, name)) }))
    .filter(({ name, sha256 }) => name !== RECEIPT && inputs.get(name)?.sha256 !== sha256);
}
