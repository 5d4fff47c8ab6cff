import { hash } from 'node:crypto';
import path from 'node:path';
import { fileURLToPath } from 'node:url';
import { readOptions } from '../../options.js';
import { watcher } from '../watch.js';
import { type Arguments, readArguments, realFolder } from './arguments.js';
import { Batch, isChain, type Perform, performWith, type Planned } from './batch.js';
import { Branch, type Flow, TrialReached } from './branch.js';
import { commandOf, type JobFailure } from './call.js';
import { type Directory, flatten, FOLDER } from './directory.js';
import { DryRun } from './dry-run.js';
import { counted, isProblem, problem } from './errors.js';
import { Failures, folderBeside, shown } from './failures.js';
import { KnownHashes } from './hashes.js';
import { runJob } from './job.js';
import { type Superseded, writeOutput } from './output.js';
import { saveRecord } from './records.js';
import { Sources } from './sources.js';
import { Storage } from './storage.js';

export interface Workflow {
  readonly name: string;
  /** The folder from which its paths start. */
  readonly home: URL;
  readonly variables: readonly string[];
  readonly jobs: readonly string[];
  readonly flow: (branch: Branch) => Flow;
  readonly perform: Perform;
}

const MOST_NAMED = 3;

/** Only the main thread has one. */
let running: Batch | undefined;

/** Takes in the result of the latest step. */
export function retire(): void {
  running?.retire();
}

function some(names: readonly string[]): string {
  const more = names.length > MOST_NAMED ? ` and ${names.length - MOST_NAMED} more` : '';
  return names.slice(0, MOST_NAMED).join(', ') + more;
}

/** One run of a workflow, on the main thread. */
class WorkflowRun {
  readonly #options = readOptions();
  readonly #counts = { ran: 0, reused: 0, failed: 0, skipped: 0 };
  readonly #home: string;
  readonly #checkpoint: string | undefined;
  readonly #storage: Storage;
  readonly #failures: Failures;

  constructor(
    private readonly workflow: Workflow,
    private readonly file: string,
    private readonly given: Arguments,
  ) {
    this.#home = realFolder(fileURLToPath(workflow.home));
    const checkpoint = (this.#checkpoint = this.#options.checkpoint && realFolder(this.#options.checkpoint));
    const name = checkpoint && hash('sha1', path.relative(checkpoint, path.join(this.#home, workflow.name)));
    this.#storage = new Storage(checkpoint && path.join(checkpoint, 'gel', name!));
    this.#failures = new Failures(folderBeside(given.output, given.trial ? 'trial' : 'failed'));
  }

  /** Gives the exit code. */
  run(): number {
    const { given, workflow } = this;
    const { store } = this.#storage;
    const dryRun = given.isDryRun ? new DryRun(this.file, given.printsJson) : undefined;
    if (!dryRun) this.#failures.forgetEarlier();
    const batch = (running = new Batch(this.#retired, this.#threw));
    const beside = (['failed', 'trial'] as const).map((ending) => folderBeside(given.output, ending));
    const ours = [given.output, ...beside, this.#checkpoint ?? store.folder];
    const hashes = new KnownHashes(store);
    const sources = new Sources(this.#home, given, ours, hashes);
    const layers = given.input === undefined ? [] : [sources.snapshot(given.input)];
    // The run may be cut short.
    if (!dryRun) hashes.save();
    const root = new Branch(
      {
        ...given,
        batch,
        sources,
        store,
        hasCluster: this.#options.cluster !== undefined,
        warn: (line, message) => report(this.file, line, `warning: ${message}`),
        noteReused: (key, record) => {
          this.#counts.reused++;
          this.#storage.noteUse(key, record);
        },
        cannotTell: (...words) => dryRun?.cannotTell(...words),
      },
      { variables: given.variables, folder: '.' },
      { value: { layers, clock: 0, obsolete: [] } },
    );
    const perform = dryRun?.perform ?? this.#perform;
    try {
      for (const wish of workflow.flow(root)) if (wish !== 'turn') batch.run(perform);
    } catch (error) {
      if (!(error instanceof TrialReached)) throw error;
      batch.narrowTo(error.result);
      batch.run(perform);
      sources.requireSharedUnchanged();
      this.#keepTried(error);
      return 0;
    }
    if (given.trial)
      throw problem(`The workflow does not come to ${given.trial.name}.`, 'Name a job that --dry-run lists.');
    batch.run(perform);
    if (dryRun) {
      dryRun.summarise();
      return 0;
    }

    hashes.save();
    sources.requireSharedUnchanged();
    this.#summarise(writeOutput(flatten(root.directory.value!.layers), given, store));
    if (this.#failures.count > 0) return 1;
    this.#storage.prune();
    return 0;
  }

  close(): void {
    this.#storage.close();
  }

  /** Jobs of which no two can overlap would gain nothing from threads, which take longer to start than many a job. */
  readonly #perform: Perform = (steps, directories) => {
    const needsTasks = this.#options.cluster !== undefined || watcher() !== undefined;
    const isAlone = !needsTasks && isChain(steps, directories.length);
    (isAlone ? performWith((input, { call }) => runJob(input, call), retire) : this.workflow.perform)(
      steps,
      directories,
    );
  };

  readonly #retired = ({ line, job, unrolling }: Planned, { obsolete, report: said }: Directory): void => {
    this.#storage.release(obsolete);
    if (!job) return;
    const { name, call } = job;
    if (said) {
      this.#counts[said.state]++;
      this.#storage.noteUse(call.key);
    }
    const isCounted = said !== undefined && said.state !== 'skipped';
    if (isCounted === Boolean(unrolling))
      watcher()?.({ type: 'expected', step: name, count: isCounted ? 1 : -1 });
    if (said?.state === 'failed')
      return report(this.file, line, `error: ${this.#failures.add(line, call, said.failure)}`);
    if (said?.state === 'ran' && said.unrecorded) saveRecord(call, said.unrecorded, undefined);
    watcher()?.({
      type: 'noted',
      note: {
        line,
        state: said?.state === 'ran' ? undefined : (said?.state ?? 'skipped'),
        command: commandOf(call),
      },
    });
  };

  /** Only what the job has written, since all that it was given may be large. */
  #keepTried({ call, result }: TrialReached): void {
    const { layers, clock, printed, report: said } = result.value!;
    if (call.isTest)
      return report(
        this.file,
        undefined,
        `The test ${call.label} prints ${printed ? 'something' : 'nothing'}.`,
      );
    const made = [...flatten(layers)].filter(
      ([, { by, time, isCopy }]) => by === call.label && time === clock && !isCopy,
    );
    const folders = made.map(([name]) => [path.dirname(name), FOLDER] as const);
    const folder = this.#failures.keepFiles(call.label, new Map([...folders, ...made]));
    const state = said?.state === 'reused' ? 'reused' : undefined;
    watcher()?.({ type: 'noted', note: { state, command: commandOf(call), folder } });
    report(this.file, undefined, `The files that ${call.label} has made are in ${shown(folder)}.`);
  }

  readonly #threw = ({ line, job }: Planned, error: unknown): unknown => {
    const { failure } = Object(error) as { failure?: JobFailure };
    if (job && failure) return problem(this.#failures.add(line, job.call, failure));
    watcher()?.({ type: 'noted', note: { state: 'failed', line, error: (error as Error).message } });
    return error;
  };

  #summarise(superseded: Superseded | undefined): void {
    const say = (text: string): void => report(this.file, undefined, text);
    const { ran, reused, failed, skipped } = this.#counts;
    const { moved = [], edited = [], folder = '' } = superseded ?? {};
    if (moved.length > 0)
      say(`This run has not made ${some(moved)}. The old results are moved to ${shown(folder)}.`);
    if (edited.length > 0)
      say(
        `warning: This run has not made ${some(edited)}. The old results stay, since they have been edited.`,
      );
    if (this.#options.report && this.#checkpoint)
      say(`${counted(ran, 'job')} ran, and ${reused} ${reused === 1 ? 'was' : 'were'} current.`);
    if (failed > 0) {
      const after = skipped > 0 ? `, and ${skipped} after ${failed === 1 ? 'it' : 'them'} did not run` : '';
      say(`${counted(failed, 'job')} failed${after}. The output has the results of the others.`);
    }
  }
}

function report(file: string, line: number | undefined, text: string): void {
  process.stderr.write(`${line === undefined ? 'superscalar' : `${file}:${line}`}: ${text}\n`);
}

/** Runs a workflow as the command line says, and gives the exit code. */
export function main(workflow: Workflow): number {
  const file = shown(path.join(fileURLToPath(workflow.home), workflow.name));
  // The records of whole calls would replay a job whose script has been edited, and repeat one for any new file.
  (Reflect.get(globalThis, Symbol.for('superscalar.keepOwnRecords')) as (() => void) | undefined)?.();
  const given = readArguments(file, workflow);
  // The results are files, so a reader that has had enough of the jobs' output is no reason to stop.
  process.stdout.on('error', () => {});

  let run: WorkflowRun | undefined;
  try {
    run = new WorkflowRun(workflow, file, given);
    return run.run();
  } catch (error) {
    if (!isProblem(error)) throw error;
    report(file, error.line, `error: ${error.message}`);
    return 1;
  } finally {
    run?.close();
  }
}
