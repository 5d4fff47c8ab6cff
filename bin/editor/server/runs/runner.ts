// The runs, trials and forecasts of one workflow. Only one of them is under way at a time.
import { hash } from 'node:crypto';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { z } from 'zod';
import { Failure } from '../../../../compiler/diagnostics/failure.js';
import { describeBroker } from '../../../../runtime/plugins/cluster/settings.js';
import { usableCores } from '../../../../runtime/shared/cores.js';
import { readJson } from '../../../../runtime/workflows/gel/records.js';
import {
  isUnderWay,
  type RunForecast,
  type RunSettings,
  type RunState,
  type TrialChoice,
} from '../../model/run-protocol.js';
import type { EditorContext } from '../context.js';
import { writeAtomically } from '../folder.js';
import { configuredValue } from '../hosts/configuration.js';
import { forecast } from './forecast.js';
import {
  besideWorkflow,
  forecastInvocation,
  runInvocation,
  type RunInvocation,
  trialInvocation,
} from './invocation.js';
import { DetachedRun } from './detached-run.js';

const KINDS = ['run', 'trial'] as const;
type LaunchKind = (typeof KINDS)[number];

const WORKERS_RULE = 'The number of workers must be a whole number from 1 to 1024.';
const settingsSchema = z
  .object({
    place: z.enum(['local', 'cluster']),
    // 0 brings the default back.
    workers: z.int(WORKERS_RULE).min(0, WORKERS_RULE).max(1024, WORKERS_RULE),
    keepsGoing: z.boolean(),
    input: z.string().trim(),
    output: z.string().trim().min(1, 'The results need a folder.'),
  })
  .partial();

/** It is the user's and this machine's, so that the workflow's folder gets no file but the workflow's own. */
function stateFolderOf(file: string): string {
  const root = process.env.XDG_STATE_HOME || path.join(os.homedir(), '.local', 'state');
  return path.join(root, 'superscalar', 'editor', hash('sha256', `${os.hostname()} ${file}`).slice(0, 32));
}

export class WorkflowRunner {
  readonly #context: EditorContext;
  readonly #folder: string;
  readonly #launches: Partial<Record<LaunchKind, DetachedRun>> = {};
  #forecasting = new AbortController();
  #forecast: Promise<RunForecast | null> | undefined;
  #queue: Promise<unknown> = Promise.resolve();

  constructor(context: EditorContext) {
    this.#context = context;
    this.#folder = stateFolderOf(context.file);
  }

  get state(): RunState {
    const { folder, language } = this.#context;
    const [run, trial] = KINDS.map((kind) => {
      this.#launches[kind] = DetachedRun.attach(path.join(this.#folder, kind), this.#launches[kind], () =>
        this.#tell(),
      );
      return this.#launches[kind]?.status;
    });
    const settings = this.#settings;
    if (language === 'gel') this.#admit(settings.output);
    for (const call of [...(run?.calls ?? []), ...(trial?.calls ?? [])])
      if (call.folder) this.#admit(call.folder);
    const cluster = configuredValue(folder.root, 'cluster');
    return { settings, cluster: cluster && describeBroker(cluster), cores: usableCores(), run, trial };
  }

  configure(changes: Partial<RunSettings>): RunState {
    const { data, error } = settingsSchema.safeParse(changes);
    if (error) throw new Failure(error.issues[0].message, '');
    this.#makeFolder();
    writeAtomically(this.#settingsFile, JSON.stringify({ ...this.#chosen, ...data }));
    return this.#tell();
  }

  start(force?: string): Promise<RunState> {
    return this.#launch('run', runInvocation(this.#context, this.#settings, force));
  }

  try(choice: TrialChoice): Promise<RunState> {
    return this.#launch('trial', trialInvocation(this.#context, this.#settings, choice), choice.step);
  }

  stop(): RunState {
    if (this.#isBusy) for (const launch of Object.values(this.#launches)) launch?.stop();
    return this.#tell();
  }

  /** One that is under way is given up, and its askers get this one. */
  async forecast(): Promise<RunForecast | null> {
    this.#forecasting.abort();
    const { signal } = (this.#forecasting = new AbortController());
    this.#forecast = this.#inTurn(async () => {
      if (this.#isBusy) return null;
      this.#makeFolder();
      const invocation = forecastInvocation(
        this.#context,
        this.#settings,
        path.join(this.#folder, 'checkpoint'),
      );
      return forecast(this.#context.folder.root, invocation, signal);
    });
    for (;;) {
      const latest: Promise<RunForecast | null> = this.#forecast;
      const answer = await latest;
      if (latest === this.#forecast) return answer;
    }
  }

  get #isBusy(): boolean {
    const { run, trial } = this.state;
    return isUnderWay(run) || isUnderWay(trial);
  }

  get #settingsFile(): string {
    return path.join(this.#folder, 'settings.json');
  }

  get #chosen(): Partial<RunSettings> | undefined {
    return settingsSchema.safeParse(readJson(this.#settingsFile)).data;
  }

  get #settings(): RunSettings {
    const { file, folder } = this.#context;
    const hasInput = fs.statSync(path.join(folder.root, 'input'), { throwIfNoEntry: false })?.isDirectory();
    const defaults = { input: hasInput ? 'input' : '', output: besideWorkflow(file, 'results') };
    return { place: 'local', keepsGoing: false, ...defaults, ...this.#chosen };
  }

  #admit(name: string): void {
    try {
      this.#context.folder.admit(name);
    } catch {
      // A path that cannot be followed has no files to show, and a run says what is wrong with it.
    }
  }

  #makeFolder(): void {
    fs.mkdirSync(this.#folder, { recursive: true, mode: 0o700 });
  }

  #launch(kind: LaunchKind, invocation: RunInvocation, tried?: string): Promise<RunState> {
    this.#forecasting.abort();
    return this.#inTurn(async () => {
      if (this.#isBusy)
        throw new Failure('The workflow is running already.', 'Wait for it to end, or stop it.');
      this.#makeFolder();
      await DetachedRun.start(path.join(this.#folder, kind), this.#context.folder.root, invocation, tried);
      return this.#tell();
    });
  }

  #inTurn<Result>(work: () => Promise<Result>): Promise<Result> {
    const result = this.#queue.then(work);
    this.#queue = result.catch(() => {});
    return result;
  }

  #tell(): RunState {
    const { state } = this;
    this.#context.send('runs.changed', state);
    return state;
  }
}
