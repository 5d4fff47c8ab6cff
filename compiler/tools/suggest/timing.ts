// What a profile says of a function or a loop, and a rough model of what it would gain as a task.
import type { ProbeContext, Observed, Profile, Size } from '../../../runtime/plugins/suggest/types.js';

/** Tags outlive the machine on which they were chosen, so its own cores do not count. */
const WORKERS = 8;

/** Roughly what the main thread pays to check and retire a call. One with few values travels in a batch. */
const TRIP_MS = { batched: 0.0025, alone: 0.1, file: 0.1, byte: 2e-7, item: 4e-4 };
const MOST_BATCHED_ITEMS = 256;
/** A shorter call of a recursive function is over before it has been split. */
const LEAST_SPLIT_MS = 20;

export interface Timing {
  /** Of a loop, its rounds. */
  readonly calls: number;
  readonly ms: number;
}

export interface Estimate extends Timing {
  /** Of the inputs and the result of a call. */
  readonly size: Size;
  readonly tripMs: number;
  /** How many calls could run at once, on average, given what they were seen to take from each other. */
  readonly width: number;
  /** Whether it owes that width to the calls that it makes of itself. */
  readonly isSplit: boolean;
  readonly gainMs: number;
}

/** The calls of a subject that are not made inside any of `tasks`. */
export function timeOutside(root: ProbeContext, id: number, tasks: ReadonlySet<number>): Timing {
  return total(contextsOf(root, id, tasks));
}

/** The part of that time which is not spent in any of `inner` either. `root.id` stands for the whole run. */
export function timeLeft(root: ProbeContext, id: number, tasks: ReadonlySet<number>, inner = tasks): number {
  const own = contextsOf(root, id, tasks);
  const below = own.flatMap(({ children }) =>
    children.flatMap((child) => outermost(child, (other) => inner.has(other))),
  );
  return Math.max(0, total(own).ms - total(below).ms);
}

/** The part of that time which is spent in the subject `inner`. */
export function timeInside(
  root: ProbeContext,
  id: number,
  tasks: ReadonlySet<number>,
  inner: number,
): number {
  return timeOutside(root, id, tasks).ms - timeLeft(root, id, tasks, new Set([inner]));
}

export function estimate(profile: Profile, id: number, tasks: ReadonlySet<number>): Estimate {
  const observed = profile.observed[id];
  const { calls, ms } = timeOutside(profile.root, id, tasks);
  const size = meanSize(observed);
  const files = mean(observed.files.map(({ accesses }) => Object.keys(accesses).length));
  const tripMs =
    (size.items > MOST_BATCHED_ITEMS ? TRIP_MS.alone : TRIP_MS.batched) +
    files * TRIP_MS.file +
    size.bytes * TRIP_MS.byte +
    size.items * TRIP_MS.item;
  const outerWidth = Math.min(calls, observed.chain > 1 ? observed.followed / observed.chain : Infinity);
  const wholeMs = Math.max(ms / Math.max(1, Math.min(WORKERS, outerWidth)), Math.min(ms, observed.longestMs));
  // A loop has no calls of its own to split, and `longestMs` is 0 for it.
  const isSplit =
    observed.innerCalls >= WORKERS && observed.longestMs >= LEAST_SPLIT_MS && wholeMs > (2 * ms) / WORKERS;
  const [width, parallelMs] = isSplit ? [WORKERS, ms / WORKERS] : [outerWidth, wholeMs];
  return { calls, ms, size, tripMs, width, isSplit, gainMs: ms - parallelMs - calls * tripMs };
}

function contextsOf(root: ProbeContext, id: number, tasks: ReadonlySet<number>): ProbeContext[] {
  return outermost(root, (other) => other === id || tasks.has(other)).filter((found) => found.id === id);
}

function outermost(context: ProbeContext, test: (id: number) => boolean): ProbeContext[] {
  return test(context.id) ? [context] : context.children.flatMap((child) => outermost(child, test));
}

function total(timings: readonly Timing[]): Timing {
  return {
    calls: timings.reduce((sum, { calls }) => sum + calls, 0),
    ms: timings.reduce((sum, { ms }) => sum + ms, 0),
  };
}

function meanSize({ sizes }: Observed): Size {
  return { bytes: mean(sizes.map(({ bytes }) => bytes)), items: mean(sizes.map(({ items }) => items)) };
}

function mean(values: readonly number[]): number {
  return values.reduce((sum, value) => sum + value, 0) / Math.max(1, values.length);
}
