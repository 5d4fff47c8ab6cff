import { types } from 'node:util';
import type { TaskInfo } from '../manifest.js';

const WORKER_FRAME = /^ +at Attempt\.run \(.*\/job(\.body)?\.js:/;

function listPlaces(_: Error, sites: NodeJS.CallSite[]): string[] {
  return sites.filter((site) => !site.isAsync()).map((site) => `${site.getFileName()}:${site.getPosition()}`);
}

/** The places on the stack, from the caller of `entry` outwards. They are only for comparing. */
export function callSites(entry: Function): string[] {
  const { stackTraceLimit, prepareStackTrace } = Error as {
    stackTraceLimit: number;
    prepareStackTrace: unknown;
  };
  Object.assign(Error, { stackTraceLimit: Infinity, prepareStackTrace: listPlaces });
  const holder = { stack: [] };
  Error.captureStackTrace(holder, entry);
  const { stack } = holder;
  Object.assign(Error, { stackTraceLimit, prepareStackTrace });
  return stack;
}

/** The places from the caller of `task` outwards. The first line of a bare task calls `entry` from an arrow. */
export function sitesAbove({ isBare }: TaskInfo, entry: Function): string[] {
  return callSites(entry).slice(isBare ? 2 : 1);
}

/** How many functions are running, from the one that has called the runtime to the microtask or the start of the thread. */
export function countFrames(): number {
  const all = callSites(countFrames);
  const runtime = all[0].replace(/\d+$/, '');
  const places = all.filter((place) => !place.startsWith(runtime) && !place.startsWith('null:'));
  const queue = places.findIndex((place) => place.startsWith('node:internal/process/task_queues:'));
  return queue < 0 ? places.length : queue;
}

/** The lines of the stack above the task that called `entry`. */
function callersOfTask(entry: Function): string[] {
  const holder = { stack: '' };
  Error.captureStackTrace(holder, entry);
  return String(holder.stack).split('\n').slice(2);
}

/** Where in the user's source that task was called, as `file:line:column`. */
export function callerOfTask(entry: Function): string | undefined {
  const placeOf = (line: string): string | undefined =>
    /(?:\(|at (?!.*\())(?!node:)(.+:\d+:\d+)\)?$/.exec(line)?.[1];
  return callersOfTask(entry).map(placeOf).find(Boolean);
}

/** Puts the task's callers in place of the worker's own frames, in the stack of an error that was made there. */
export function completeStack(error: unknown, entry: Function): unknown {
  const stack: unknown = types.isNativeError(error) && Object.hasOwn(error, 'stack') && error.stack;
  const lines = typeof stack === 'string' ? stack.split('\n') : [];
  const ours = lines.findIndex((line) => WORKER_FRAME.test(line));
  // The frame before it is the task module's, which calls the body.
  if (ours > 1)
    Reflect.set(error as Error, 'stack', [...lines.slice(0, ours - 1), ...callersOfTask(entry)].join('\n'));
  return error;
}
