// What a profile says of a function, and a rough model of what it would gain as a task.
import type { ProbeContext, Observed, Profile, Size } from '../../../runtime/plugins/suggest/types.js';

/** Tags outlive the machine on which they were chosen, so its own cores do not count. */
const WORKERS = 8;

/** Roughly what the main thread pays to check and retire a call. */
const TRIP_MS = { call: 0.03, file: 0.1, byte: 2e-7, item: 1e-4 };

export interface FunctionTiming {
  readonly calls: number;
  readonly ms: number;
}

export interface Estimate extends FunctionTiming {
  /** Of the inputs and the result of a call. */
  readonly size: Size;
  readonly tripMs: number;
  /** How many calls could run at once, on average, given what they were seen to take from each other. */
  readonly width: number;
  readonly gainMs: number;
}

/** The calls of a function that are not made inside any of `tasks`. */
export function timeOutside(root: ProbeContext, id: number, tasks: ReadonlySet<number>): FunctionTiming {
  return total(
    outermost(root, (other) => other === id || tasks.has(other)).filter((found) => found.id === id),
  );
}

/** The part of that time which is not spent in any of `inner` either. `root.id` stands for the whole run. */
export function timeLeft(root: ProbeContext, id: number, tasks: ReadonlySet<number>, inner = tasks): number {
  const own = outermost(root, (other) => other === id || tasks.has(other)).filter((found) => found.id === id);
  const below = own.flatMap(({ children }) =>
    children.flatMap((child) => outermost(child, (other) => inner.has(other))),
  );
  return Math.max(0, total(own).ms - total(below).ms);
}

export function estimate({ root, functions }: Profile, id: number, tasks: ReadonlySet<number>): Estimate {
  const observed = functions[id];
  const { calls, ms } = timeOutside(root, id, tasks);
  const size = meanSize(observed);
  const files = mean(observed.files.map(({ accesses }) => Object.keys(accesses).length));
  const tripMs = TRIP_MS.call + files * TRIP_MS.file + size.bytes * TRIP_MS.byte + size.items * TRIP_MS.item;
  const width = Math.min(calls, observed.followed / Math.max(1, observed.chain));
  const parallelMs = Math.max(ms / Math.max(1, Math.min(WORKERS, width)), Math.min(ms, observed.longestMs));
  return { calls, ms, size, tripMs, width, gainMs: ms - parallelMs - calls * tripMs };
}

function outermost(context: ProbeContext, test: (id: number) => boolean): ProbeContext[] {
  return test(context.id) ? [context] : context.children.flatMap((child) => outermost(child, test));
}

function total(timings: readonly FunctionTiming[]): FunctionTiming {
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
