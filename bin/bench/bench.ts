import fs from 'node:fs';
import os from 'node:os';
import { readTrace } from '../../runtime/plugins/monitor/trace/read.js';
import { Failure } from '../../compiler/diagnostics/failure.js';
import { type Agreement, judge } from '../../compiler/tools/trials/agreement.js';
import {
  type TrialOrder,
  type TrialOutcome,
  TrialRunner,
  type TrialSubject,
} from '../../compiler/tools/trials/runner.js';
import { predict, type Prediction } from './predict.js';
import { median } from './statistics.js';

const REPORT_VERSION = 1;
/** Up to so many cores, every count of workers is tried. */
const FEW_CORES = 8;
/** Recording sends even the smallest calls to a worker, which can take very long. */
const RECORDING_PATIENCE = { factor: 5, ms: 30_000 };
const LAST_LINES = 20;

export interface BenchPlan extends TrialSubject {
  readonly workers?: readonly number[] | undefined;
  readonly repeats: number;
}

export interface BenchTiming {
  readonly medianMs: number;
  readonly runsMs: readonly number[];
  /** From the fastest run to the slowest, as a share of the median. */
  readonly spread: number;
}

export interface ParallelTiming extends BenchTiming {
  readonly workers: number;
  readonly speedUp: number;
  readonly efficiency: number;
}

export interface BenchReport extends Agreement {
  readonly version: typeof REPORT_VERSION;
  readonly command: readonly string[];
  readonly machine: { readonly cpu: string; readonly cores: number; readonly node: string };
  readonly sequential: BenchTiming;
  readonly parallel: readonly ParallelTiming[];
  /** What every run did outside the copy, or may have. Each completes "The program ...". */
  readonly outside: readonly string[];
  /** One of these two is present. */
  readonly prediction?: Prediction;
  readonly noPrediction?: string;
}

export function workersName(count: number): string {
  return count === 1 ? '1 worker' : `${count} workers`;
}

export function defaultWorkers(cores: number): number[] {
  const all = Array.from({ length: cores }, (_, index) => index + 1);
  return all.filter((count) => cores <= FEW_CORES || count === cores || Number.isInteger(Math.log2(count)));
}

function timingOf(outcomes: readonly TrialOutcome[]): BenchTiming {
  const runsMs = outcomes.map(({ ms }) => ms);
  const medianMs = median(runsMs);
  return { medianMs, runsMs, spread: (Math.max(...runsMs) - Math.min(...runsMs)) / medianMs };
}

function requireSuccess({ status, stderr, stopped }: TrialOutcome): void {
  if (stopped)
    throw new Failure(
      `The program was stopped in time: it ${stopped}.`,
      'Run from a folder that holds all that it writes, and let it reach those files by relative paths or through its arguments.',
    );
  if (status === 0) return;
  const ending = typeof status === 'string' ? status : `exit code ${status}`;
  const printed = stderr.toString().trimEnd().split('\n').slice(-LAST_LINES).join('\n');
  throw new Failure(
    `The sequential run ended with ${ending}.${printed && `\n${printed}`}`,
    'Give it arguments on which it succeeds, after its name, and its standard input with --input.',
  );
}

/** On one worker, so that the calls do not slow each other down. */
async function record(
  runner: TrialRunner,
  modules: TrialOrder['modules'],
  sequentialMs: number,
): Promise<Pick<BenchReport, 'prediction' | 'noPrediction'>> {
  const [trace, ageFile] = [runner.file('trace.json'), runner.file('age')];
  const settings = { SUPERSCALAR_WORKERS: '1', SUPERSCALAR_INLINE: 'never', SUPERSCALAR_TRACE: trace };
  const patienceMs = RECORDING_PATIENCE.factor * sequentialMs + RECORDING_PATIENCE.ms;
  const { status, ms } = await runner.run(
    { modules, ageFile, effects: 'unwatched' },
    { settings, timeoutMs: patienceMs },
  );
  if (ms >= patienceMs) return { noPrediction: 'its calls are too small to be recorded in good time' };
  if (status !== 0) return { noPrediction: `the recorded run ended with ${status}` };
  if (!fs.existsSync(trace)) return { noPrediction: 'it has no task' };
  const run = readTrace(trace);
  if (run.ending?.unrecorded !== 0) return { noPrediction: 'it makes more calls than a recording holds' };
  if (run.calls.length === 0) return { noPrediction: 'it calls no task' };
  return { prediction: predict(run, Math.max(0, Number(fs.readFileSync(ageFile, 'utf8')) - run.wallMs)) };
}

/** Throws a `Failure`, or a `CompileError`. `announce` hears of each run before it starts. */
export async function benchProgram(plan: BenchPlan, announce: (run: string) => void): Promise<BenchReport> {
  const cores = os.availableParallelism();
  const runner = new TrialRunner(plan);
  announce('compiling');
  const [compiled, plain] = [runner.compile().modules, runner.compile({ sequential: true }).modules];
  announce('a first, untimed run');
  const reference = await runner.run({ modules: plain, effects: 'once' });
  requireSuccess(reference);

  const [sequential, ...parallel] = [0, ...(plan.workers ?? defaultWorkers(cores))].map((workers) => ({
    workers,
    name: workers === 0 ? 'sequential' : workersName(workers),
    outcomes: [] as TrialOutcome[],
  }));
  // The variants take turns, so that a drift in the machine's speed touches all alike.
  for (let round = 1; round <= plan.repeats; round++) {
    for (const variant of [sequential, ...parallel]) {
      announce(`round ${round} of ${plan.repeats}, ${variant.name}`);
      const modules = variant === sequential ? plain : compiled;
      const outcome = await runner.run(
        { modules, effects: 'unwatched' },
        { settings: { SUPERSCALAR_WORKERS: `${variant.workers}` } },
      );
      if (variant === sequential) requireSuccess(outcome);
      variant.outcomes.push(outcome);
    }
  }

  const variants = new Map(parallel.map(({ name, outcomes }) => [name, outcomes]));
  let agreement = judge(reference, sequential.outcomes, variants);
  if (agreement.verdict === 'differ') {
    announce('a sequential run with fast clocks');
    const skewed = await runner.run({ modules: plain, effects: 'unwatched', skewsClock: true });
    agreement = judge(reference, [...sequential.outcomes, skewed], variants);
  }

  const base = timingOf(sequential.outcomes);
  announce('recording the graph of calls');
  return {
    version: REPORT_VERSION,
    command: [plan.entry, ...plan.programArguments],
    machine: { cpu: os.cpus()[0]?.model ?? '', cores, node: process.version },
    sequential: base,
    parallel: parallel.map(({ workers, outcomes }) => {
      const timing = timingOf(outcomes);
      const speedUp = base.medianMs / timing.medianMs;
      return { workers, ...timing, speedUp, efficiency: speedUp / workers };
    }),
    ...agreement,
    outside: reference.outside,
    ...(await record(runner, compiled, base.medianMs)),
  };
}
