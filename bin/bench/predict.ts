// Plays a recorded run again on more workers than the machine has.
import { measureRun } from '../../runtime/plugins/monitor/measure.js';
import {
  durationOf,
  MAIN,
  madeCalls,
  type MadeCall,
  type TracedRun,
} from '../../runtime/plugins/monitor/run.js';
import { WINDOW } from '../../runtime/shared/slots.js';
import { scheduler, type ScheduledCall } from './schedule.js';
import { median, sum } from './statistics.js';

const PREDICTED_WORKERS = [4, 8, 16, 32, 64, 128, 256, 512, 1024];
/** With fewer calls that the main program did not wait for, its cost must include the time to wake it. */
const FEWEST_UNAWAITED = 5;

export interface Prediction {
  readonly calls: number;
  /** Those that could not run on a worker. */
  readonly callsInPlace: number;
  readonly workMs: number;
  readonly criticalPathMs: number;
  /** The main program's own code, with the start of Node.js. */
  readonly programMs: number;
  readonly poolStartMs: number;
  /** What a call costs the scout and the main thread, on average. */
  readonly issueMicroseconds: number;
  readonly retireMicroseconds: number;
  readonly speedUps: readonly { readonly workers: number; readonly speedUp: number }[];
}

interface Cost {
  readonly issueMs: number;
  readonly retireMs: number;
}

const isOnWorker = ({ ran }: MadeCall): boolean => ran.worker !== MAIN;

/** Medians, because a thread may have waited or been preempted at any one call. */
function costOf(task: number, calls: readonly MadeCall[]): Cost {
  const gaps = calls.flatMap(({ task: own, issued }, index) => {
    const before = calls[index - 1]?.issued;
    return own === task && issued && before?.flight === issued.flight
      ? Math.max(0, issued.time - before.time)
      : [];
  });
  const own = calls.filter((call) => call.task === task);
  const unawaited = own.filter(({ ran, visit }) => ran.end <= visit.reached);
  const retirements = (unawaited.length >= FEWEST_UNAWAITED ? unawaited : own).map(({ ran, visit }) =>
    Math.max(0, visit.retired - Math.max(visit.reached, ran.end)),
  );
  const retireMs = median(retirements);
  // A scout that waits for each result shows that wait, and not its cost.
  const waits = median(gaps) >= median(own.map(({ ran }) => durationOf(ran))) / 2;
  return { issueMs: waits ? Math.min(median(gaps), retireMs) : median(gaps), retireMs };
}

/** The main program's own time before each call, and then after the last. */
function programTimes({ stretches }: TracedRun, calls: readonly MadeCall[]): number[] {
  const times = Array.from({ length: calls.length + 1 }, () => 0);
  let next = 0;
  for (const stretch of stretches
    .filter(({ kind }) => kind === 'program')
    .toSorted((a, b) => a.start - b.start)) {
    while (next < calls.length && calls[next].visit.reached <= stretch.start) next++;
    times[next] += durationOf(stretch);
  }
  return times;
}

/** The scout issues calls in order, workers run them, and the main program reaches and retires them in order. */
function stepsOf(
  calls: readonly MadeCall[],
  costs: readonly Cost[],
  program: readonly number[],
): ScheduledCall[] {
  const steps: ScheduledCall[] = [];
  const add = (ms: number, after: (number | undefined)[], needsWorker = false): number =>
    steps.push({ ms, needsWorker, after: after.filter((step) => step !== undefined) }) - 1;
  const executions = new Map<number, number>();
  const retirements: number[] = [];
  let issue: number | undefined;
  let flight: number | undefined;

  for (const [index, call] of calls.entries()) {
    const reach = add(program[index], [retirements.at(-1)]);
    const { issueMs, retireMs } = isOnWorker(call) ? costs[call.task] : { issueMs: 0, retireMs: 0 };
    const isLaunched =
      call.visit.fence !== undefined || (call.issued !== undefined && call.issued.flight !== flight);
    flight = call.issued?.flight ?? flight;
    issue = add(issueMs, [issue, isLaunched ? reach : retirements[index - WINDOW]]);
    const needed = call.needs.map((need) => executions.get(need.call));
    const execution = add(
      durationOf(call.ran),
      isOnWorker(call) ? [issue, ...needed] : [reach],
      isOnWorker(call),
    );
    executions.set(call.id, execution);
    retirements.push(add(retireMs, [reach, execution]));
  }
  add(program[calls.length], [retirements.at(-1)]);
  return steps;
}

/** `bootMs` is the time that the process took before the recording began. */
export function predict(run: TracedRun, bootMs: number, counts = PREDICTED_WORKERS): Prediction {
  const calls = madeCalls(run);
  const { workMs, criticalPathMs, programMs } = measureRun(run, calls);
  const onWorkers = calls.filter(isOnWorker);
  const costs = run.header.outline.tasks.map((_, task) => costOf(task, onWorkers));
  const program = programTimes(run, calls);
  const first = calls.findIndex(isOnWorker);
  const beforeFirst =
    sum(program.slice(0, first + 1)) +
    sum(calls.slice(0, Math.max(0, first)).map(({ ran }) => durationOf(ran)));
  const poolStartMs = first < 0 ? 0 : Math.max(0, calls[first].ran.start - beforeFirst);
  const timeOn = scheduler(stepsOf(calls, costs, program));
  const mean = (key: keyof Cost): number =>
    (1000 * sum(onWorkers.map(({ task }) => costs[task][key]))) / Math.max(1, onWorkers.length);

  return {
    calls: calls.length,
    callsInPlace: calls.length - onWorkers.length,
    workMs,
    criticalPathMs,
    programMs: bootMs + programMs,
    poolStartMs,
    issueMicroseconds: mean('issueMs'),
    retireMicroseconds: mean('retireMs'),
    speedUps: counts.map((workers) => ({
      workers,
      speedUp: (bootMs + programMs + workMs) / (bootMs + poolStartMs + timeOn(workers)),
    })),
  };
}
