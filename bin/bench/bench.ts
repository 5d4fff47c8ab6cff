import fs from 'node:fs';
import os from 'node:os';
import { readTrace } from '../../runtime/plugins/monitor/trace/read.js';
import { Failure } from '../../compiler/diagnostics/failure.js';
import { type Agreement, compareOutcomes, judge } from './agreement.js';
import { predict, type Prediction } from './predict.js';
import { type BenchOutcome, BenchRunner, type BenchSubject } from './runner.js';
import type { BenchOrder } from './start.js';
import { median } from './statistics.js';

const REPORT_VERSION = 1;
/** Up to so many cores, every count of workers is tried. */
const FEW_CORES = 8;
/** Recording sends even the smallest calls to a worker, which can take very long. */
const RECORDING_PATIENCE = { factor: 5, ms: 30_000 };
const LAST_LINES = 20;

export interface BenchPlan extends BenchSubject {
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

function timingOf(runsMs: readonly number[]): BenchTiming {
  const medianMs = median(runsMs);
  return { medianMs, runsMs, spread: (Math.max(...runsMs) - Math.min(...runsMs)) / medianMs };
}

function requireSuccess({ status, stderr }: BenchOutcome): void {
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
  runner: BenchRunner,
  modules: BenchOrder['modules'],
  sequentialMs: number,
): Promise<Pick<BenchReport, 'prediction' | 'noPrediction'>> {
  const [trace, ageFile] = [runner.file('trace.json'), runner.file('age')];
  const settings = { SUPERSCALAR_WORKERS: '1', SUPERSCALAR_INLINE: 'never', SUPERSCALAR_TRACE: trace };
  const patienceMs = RECORDING_PATIENCE.factor * sequentialMs + RECORDING_PATIENCE.ms;
  const { status, ms } = await runner.run({ modules, ageFile }, settings, patienceMs);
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
  const runner = new BenchRunner(plan);
  announce('compiling');
  const [compiled, plain] = [runner.compile(false).modules, runner.compile(true).modules];
  announce('a first, untimed run');
  const reference = await runner.runGuarded(plain);
  requireSuccess(reference);

  const [sequential, ...parallel] = [0, ...(plan.workers ?? defaultWorkers(cores))].map((workers) => ({
    workers,
    name: workers === 0 ? 'sequential' : workersName(workers),
    runsMs: [] as number[],
    differences: [] as ReturnType<typeof compareOutcomes>,
  }));
  // The variants take turns, so that a drift in the machine's speed touches all alike.
  for (let round = 1; round <= plan.repeats; round++) {
    for (const variant of [sequential, ...parallel]) {
      announce(`round ${round} of ${plan.repeats}, ${variant.name}`);
      const modules = variant === sequential ? plain : compiled;
      const outcome = await runner.run({ modules }, { SUPERSCALAR_WORKERS: `${variant.workers}` });
      if (variant === sequential) requireSuccess(outcome);
      variant.runsMs.push(outcome.ms);
      variant.differences = variant.differences.concat(compareOutcomes(reference, outcome));
    }
  }

  const base = timingOf(sequential.runsMs);
  announce('recording the graph of calls');
  return {
    version: REPORT_VERSION,
    command: [plan.entry, ...plan.programArguments],
    machine: { cpu: os.cpus()[0]?.model ?? '', cores, node: process.version },
    sequential: base,
    parallel: parallel.map(({ workers, runsMs }) => {
      const speedUp = base.medianMs / median(runsMs);
      return { workers, ...timingOf(runsMs), speedUp, efficiency: speedUp / workers };
    }),
    ...judge(sequential.differences, new Map(parallel.map(({ name, differences }) => [name, differences]))),
    ...(await record(runner, compiled, base.medianMs)),
  };
}
