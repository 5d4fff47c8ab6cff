// The runs that `suggest` makes: one with probes, and one for each set of tags. All are made on a copy of the user's files.
import fs from 'node:fs';
import os from 'node:os';
import { setTimeout } from 'node:timers/promises';
import { pathToFileURL } from 'node:url';
import type { ProfileOrder } from '../../../runtime/plugins/suggest/start.js';
import type { RunTally } from '../../../runtime/plugins/suggest/tally.js';
import type { Profile } from '../../../runtime/plugins/suggest/types.js';
import { CompileError } from '../../build/loader/cache.js';
import { builtFile } from '../../build/own-package.js';
import { Failure } from '../../diagnostics/failure.js';
import type { Obstacle } from '../../types.js';
import { type Agreement, judge } from '../trials/agreement.js';
import { type TrialOutcome, TrialRunner } from '../trials/runner.js';
import { textsToTry } from './changes.js';
import type { Proposal } from './choose.js';
import { instrument } from './instrument.js';
import { obstacleInTrial } from './spread.js';
import type { Subject } from './subjects.js';

/** Probes that add less than this share leave the profiled run fit to compare times with. */
const SLIGHT_OVERHEAD = 0.02;
/** A trial may take a multiple of the profiled run, and some more. It is given longer where even a slow one may be offered. */
const PATIENCE = { usual: { factor: 1.5, ms: 2000 }, long: { factor: 4, ms: 60_000 } };
/** With fewer cores free, no program can show what it would gain. */
const LEAST_FREE_CORES = 1.3;
const LOAD_SAMPLE_MS = 150;
const LAST_LINES = 20;

export interface TrialPlan {
  readonly entry: string;
  readonly programArguments: readonly string[];
  readonly workers: number;
  readonly minSpeedUp?: number | undefined;
  /** The first run may have outside effects. */
  readonly allowEffects?: boolean | undefined;
}

export interface Measurement {
  readonly beforeMs: number;
  readonly afterMs: number;
  readonly agreement: Agreement;
  /** The machine had no core to spare. */
  readonly isBusy: boolean;
}

export interface Trial {
  readonly proposals: readonly Proposal[];
  /** The proposals whose calls did not run side by side. */
  readonly obstacles: ReadonlyMap<Subject, Obstacle>;
  /** Absent if that is so for all of them. */
  readonly measurement?: Measurement;
}

export class Trials {
  /** The profiled run, and then other sequential ones. */
  readonly #sequential: TrialOutcome[] = [];
  #profile!: Profile;
  #beforeMs: number | undefined;
  #knowsTimes = false;
  #isBusy = false;
  readonly #runner: TrialRunner;

  constructor(
    private readonly plan: TrialPlan,
    private readonly hasTasks: boolean,
  ) {
    this.#runner = new TrialRunner({ entry: plan.entry, programArguments: plan.programArguments, input: 0 });
  }

  /** Runs the program in order, with a probe in each subject. Throws a `Failure` unless it succeeds. */
  async profile(subjects: readonly Subject[]): Promise<Profile> {
    const runner = this.#runner;
    const data: ProfileOrder = {
      subjects: subjects.map(({ probed }) => probed),
      profileFile: runner.file('profile.json'),
    };
    const outcome = await runner.run({
      modules: runner.compile({ sequential: true, texts: instrument(subjects) }).modules,
      preload: { url: pathToFileURL(builtFile('runtime', 'plugins', 'suggest', 'start.js')).href, data },
      effects: this.plan.allowEffects ? 'once' : 'none',
    });
    this.#requireSuccess(outcome);
    if (!fs.existsSync(data.profileFile))
      throw new Failure(
        'The program ended without running its exit handlers, so it gave no profile.',
        'Let it end by itself, or with process.exit.',
      );
    this.#sequential.push(outcome);
    this.#isBusy = await lacksCores();
    this.#profile = JSON.parse(fs.readFileSync(data.profileFile, 'utf8')) as Profile;
    const { overheadMs } = this.#profile;
    // Replies that are replayed come sooner than the real ones did.
    const isLikeLaterRuns = !this.hasTasks && outcome.outside.length === 0;
    if (isLikeLaterRuns && overheadMs < SLIGHT_OVERHEAD * outcome.ms)
      this.#beforeMs = outcome.ms - overheadMs;
    return this.#profile;
  }

  async attempt(proposals: readonly Proposal[]): Promise<Trial> {
    const runner = this.#runner;
    const tallyFile = runner.file('tally.json');
    // A run that dies leaves it so.
    fs.writeFileSync(tallyFile, JSON.stringify({ tasks: [], overlap: 0 } satisfies RunTally));
    const patience = this.#isBusy || (this.plan.minSpeedUp ?? 1) < 1 ? PATIENCE.long : PATIENCE.usual;
    const timeoutMs = patience.factor * this.#sequential[0].ms + patience.ms;
    const failed = (reason: string, fix: string): Trial => {
      const { subject } = proposals[0];
      return { proposals, obstacles: new Map([[subject, { place: subject.place, reason, fix }]]) };
    };
    let modules;
    try {
      modules = runner.compile({ texts: textsToTry(proposals) }).modules;
    } catch (error) {
      // Words in a comment, such as JSDoc's `@requires`, become tags once `@task` stands beside them.
      if (!(error instanceof CompileError)) throw error;
      return failed(
        `with the tag it does not compile: ${error.message.split('\n')[0]}`,
        'Reword the comment before it.',
      );
    }
    const outcome = await runner.run(
      { modules },
      { settings: { ...this.#settings, SUPERSCALAR_TALLY: tallyFile }, timeoutMs },
    );
    if (outcome.stopped) throw cannotRepeat(outcome.stopped);
    if (outcome.ms >= timeoutMs) {
      return failed(
        `the trial was stopped, since it took over ${patience.factor} times as long as the sequential run`,
        'Tag it yourself, and superscalar run --explain says where the time goes.',
      );
    }

    const tally = JSON.parse(fs.readFileSync(tallyFile, 'utf8')) as RunTally;
    const obstacles = new Map<Subject, Obstacle>();
    const gaining = proposals.filter(({ serves }) => !serves);
    for (const { subject, estimate } of gaining) {
      const expectedMs = estimate.ms * Math.min(1, outcome.ms / this.#sequential[0].ms);
      const obstacle = obstacleInTrial(subject, expectedMs, tally);
      if (obstacle) obstacles.set(subject, obstacle);
    }
    // A run that has failed is explained by how it differs.
    if (outcome.status === 0 && obstacles.size === gaining.length) return { proposals, obstacles };

    const isBusy = (this.#isBusy ||= await lacksCores());
    const beforeMs = (this.#beforeMs ??= await this.#timeAsWritten());
    const measurement = { beforeMs, afterMs: outcome.ms, agreement: await this.#judge(outcome), isBusy };
    return { proposals, obstacles, measurement };
  }

  get #settings(): Record<string, string> {
    return { SUPERSCALAR_WORKERS: `${this.plan.workers}` };
  }

  async #timeAsWritten(): Promise<number> {
    const { modules } = this.#runner.compile({ sequential: !this.hasTasks });
    const outcome = await this.#runner.run({ modules }, { settings: this.#settings });
    if (outcome.stopped) throw cannotRepeat(outcome.stopped);
    this.#requireSuccess(outcome);
    if (!this.hasTasks) this.#sequential.push(outcome);
    return outcome.ms;
  }

  /** Most programs give the same output every time, and need no further run to show what varies by itself. */
  async #judge(outcome: TrialOutcome): Promise<Agreement> {
    const [reference, ...others] = this.#sequential;
    const agreement = judge(reference, others, new Map([['with the tags', [outcome]]]));
    if (agreement.verdict !== 'differ' || this.#knowsTimes) return agreement;
    this.#knowsTimes = true;
    const { modules } = this.#runner.compile({ sequential: true });
    this.#sequential.push(await this.#runner.run({ modules, skewsClock: true }));
    return this.#judge(outcome);
  }

  #requireSuccess({ status, stopped, stderr }: TrialOutcome): void {
    if (stopped) {
      throw new Failure(
        `The program ${stopped}. It was stopped before that, since suggest runs it more than once.`,
        this.plan.allowEffects
          ? 'Run from a folder that holds all that it writes, and let it reach those files by relative paths.'
          : 'Run from a folder that holds all that it writes. To let the first run use the network, add --allow-effects.',
      );
    }
    if (status === 0) return;
    const ending = typeof status === 'string' ? status : `exit code ${status}`;
    const printed = stderr.toString().trimEnd().split('\n').slice(-LAST_LINES).join('\n');
    throw new Failure(
      `The sequential run ended with ${ending}.${printed && `\n${printed}`}`,
      'Give it arguments and input on which it succeeds, after its name.',
    );
  }
}

function cannotRepeat(effect: string): Failure {
  return new Failure(
    `No tags can be tried: when it runs again, the program ${effect}. It was stopped before that.`,
    'Give it an input on which it has no such effect, or tag it yourself.',
  );
}

/** To be asked while nothing of ours runs. */
async function lacksCores(): Promise<boolean> {
  const idleMs = (): number => os.cpus().reduce((sum, { times }) => sum + times.idle, 0);
  const [before, start] = [idleMs(), performance.now()];
  await setTimeout(LOAD_SAMPLE_MS);
  return (
    Math.min(os.availableParallelism(), (idleMs() - before) / (performance.now() - start)) < LEAST_FREE_CORES
  );
}
