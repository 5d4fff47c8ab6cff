import { FIXES } from '../../../shared/catalogue.js';
import { adviceOn, because, isAboutState, isMisprediction, type Reason } from '../../../shared/reasons.js';
import { measureRun, type Measures } from '../measure.js';
import { isAuthors } from '../outline.js';
import {
  durationOf,
  madeCalls,
  MAIN,
  placeOfCall,
  type TracedCall,
  type MadeCall,
  type Place,
  type TracedRun,
  type Visit,
} from '../run.js';
import { formatPlace } from '../words.js';
import { Causes, STARTING, type Blame } from './causes.js';
import { Idleness } from './idle.js';
import { inAuthorsTerms } from './workflow.js';

/** Of the wall time. */
const SMALLEST_SHARE = 0.01;
const MOST_LOSSES = 5;

export interface Loss extends Blame {
  readonly lostMs: number;
}

/** Calls of one task, from one place, that shared a fate. */
export interface Tally extends Place {
  readonly task: string;
  /** It completes "The task ...". */
  readonly reason: string;
  /** Absent if there is nothing to change. */
  readonly fix: string | undefined;
  count: number;
  ms: number;
}

export interface Explanation extends Measures {
  readonly calls: number;
  /** Those of them that travelled in frames. */
  readonly framed: number;
  /** Lost while modules loaded and threads started. */
  readonly startMs: number;
  /** The largest first. */
  readonly losses: readonly Loss[];
  readonly inPlace: readonly Tally[];
  readonly repeated: readonly Tally[];
  readonly cancelled: readonly Tally[];
  /** The writes that did not have to wait for the users of the old version, by what they wrote. */
  readonly renamed: readonly (readonly [name: string, count: number])[];
}

/** Goes through the main program's time, and charges each idle worker to a cause. */
function findLosses(run: TracedRun, made: readonly MadeCall[]): Pick<Explanation, 'startMs' | 'losses'> {
  const causes = new Causes(run, made);
  const [whileWaiting, whileWorking] = [new Idleness(run, false), new Idleness(run, true)];
  /** By kind and line, and then by fix. The largest charge gives a part its words. */
  const found = new Map<string, Map<string, { blame: Blame; largestMs: number; lostMs: number }>>();
  let startMs = 0;

  function charge(ms: number, why: () => Blame | typeof STARTING): void {
    if (ms <= 0) return;
    const cause = why();
    if (cause === STARTING) return void (startMs += ms);
    const blame = inAuthorsTerms(cause, run.header.outline);
    const key = `${blame.kind} ${formatPlace(blame)}`;
    if (!found.has(key)) found.set(key, new Map());
    const parts = found.get(key)!;
    const loss = parts.get(blame.fix) ?? { blame, largestMs: 0, lostMs: 0 };
    if (ms > loss.largestMs) Object.assign(loss, { blame, largestMs: ms });
    loss.lostMs += ms;
    parts.set(blame.fix, loss);
  }

  for (const stretch of run.stretches) {
    const idleness = stretch.kind === 'program' ? whileWorking : whileWaiting;
    charge(idleness.lostBetween(stretch.start, stretch.end), () => causes.ofStretch(stretch));
  }
  // Async calls overlap, and no moment is charged twice.
  let charged = 0;
  made.forEach((call, index) => {
    const { ran, visit } = call;
    const start = Math.max(charged, visit.reached);
    charged = Math.max(start, visit.retired);
    const begun = Math.min(Math.max(start, ran.start), charged);
    if (ran.worker === MAIN) {
      const why = (): Blame => causes.ofInPlace(index);
      charge(whileWorking.lostBetween(start, begun), () =>
        call.issued && causes.isStarting(start) ? STARTING : why(),
      );
      return charge(whileWorking.lostBetween(begun, charged), why);
    }
    const over = Math.min(Math.max(start, ran.end), charged);
    for (const [from, to] of [
      [start, begun],
      [begun, over],
    ])
      charge(whileWaiting.lostBetween(from, to), () => causes.ofWait(index, whileWaiting.middleOf(from, to)));
    charge(whileWorking.lostBetween(over, charged), () => causes.ofTransfer(call));
  });

  // A line is described by what has cost most there in all. One wait, as that of the last round, may have another cause.
  const losses = [...found.values()]
    .map((byFix) => [...byFix.values()].sort((a, b) => b.lostMs - a.lostMs))
    .map((parts) => ({ blame: parts[0].blame, lostMs: parts.reduce((sum, { lostMs }) => sum + lostMs, 0) }))
    .filter(({ lostMs }) => lostMs >= SMALLEST_SHARE * run.wallMs)
    .sort((a, b) => b.lostMs - a.lostMs)
    .slice(0, MOST_LOSSES);
  return { startMs, losses: losses.map(({ blame, lostMs }) => ({ ...blame, lostMs })) };
}

function tally(
  run: TracedRun,
  fatesOf: (call: TracedCall) => (readonly [reason: Reason, ms: number])[],
): Tally[] {
  const { outline } = run.header;
  const tallies = new Map<string, Tally>();
  for (const call of run.calls) {
    if (!isAuthors(call.task, outline)) continue;
    for (const [cause, ms] of fatesOf(call)) {
      const reason = cause.text;
      const advice = adviceOn(cause, outline.tasks[call.task].obstacle).fix;
      const fix = advice === FIXES.none ? undefined : advice;
      const key = `${call.task} ${call.visit?.mark} ${reason}`;
      const task = outline.tasks[call.task].name;
      const found = tallies.get(key) ?? { ...placeOfCall(call, outline), task, reason, fix, count: 0, ms: 0 };
      found.count++;
      found.ms += ms;
      tallies.set(key, found);
    }
  }
  return [...tallies.values()].sort((a, b) => b.ms - a.ms);
}

function reasonOf(visit: Visit | undefined): Reason {
  return { code: visit?.code ?? 'stopped', text: visit?.reason ?? '' };
}

/** An epoch's calls are dropped either with a call that was mispredicted, or since the program has gone another way. */
function causesOfCancelling(
  run: TracedRun,
  made: readonly MadeCall[],
): (issued: TracedCall['issued']) => Reason {
  const byEpoch = new Map<number | undefined, Reason>();
  let epoch: number | undefined;
  for (const { issued, visit, task } of made) {
    epoch = issued?.flight ?? epoch ?? run.calls.find((call) => call.issued)?.issued?.flight;
    const reason = reasonOf(visit);
    const endsEpoch =
      isMisprediction(reason.code) || isAboutState(reason) || (!issued && reason.code === 'input');
    if (endsEpoch && !byEpoch.has(epoch))
      byEpoch.set(epoch, because('dropped', `${run.header.outline.tasks[task].name} ${reason.text}`));
  }
  return (issued) => byEpoch.get(issued?.flight) ?? because('notReached');
}

export function explainRun(run: TracedRun): Explanation {
  const made = madeCalls(run);
  const whyCancelled = causesOfCancelling(run, made);
  // Until workers join in, the scout issues calls only to count them, and the program makes them all the same.
  const countedUntil = made.findLast(({ visit }) => visit.code === 'tooShort')?.visit.retired ?? -1;
  const renamed = new Map<string, number>();
  for (const { visit } of made)
    for (const name of visit.renamed ?? []) renamed.set(name, (renamed.get(name) ?? 0) + 1);
  return {
    ...measureRun(run, made),
    ...findLosses(run, made),
    calls: made.length,
    framed: made.filter(({ visit }) => visit.frame !== undefined).length,
    inPlace: tally(run, ({ ran, visit }) =>
      ran?.worker === MAIN ? [[reasonOf(visit), durationOf(ran)]] : [],
    ),
    repeated: tally(run, ({ discarded = [], visit }) =>
      discarded.map((attempt) => [
        { code: visit?.reason === attempt.reason ? reasonOf(visit).code : 'stopped', text: attempt.reason },
        durationOf(attempt),
      ]),
    ),
    cancelled: tally(run, ({ state, ran, issued }) =>
      state === 'cancelled' && (ran || (issued?.time ?? Infinity) > countedUntil)
        ? [[whyCancelled(issued), ran ? durationOf(ran) : 0]]
        : [],
    ),
    renamed: [...renamed].sort((a, b) => b[1] - a[1]),
  };
}
