// A trace is Chrome trace-event JSON. Our own record of the run rides in the `args` of its events.

import type { Header } from '../run.js';

export const TRACE_VERSION = 1;

/** The names of the metadata events that open and end a run. */
export const HEADER_EVENT = 'superscalar';
export const ENDING_EVENT = 'superscalar_exit';
/** The latest of these holds. */
export const FACTS_EVENT = 'superscalar_facts';

/** The categories of the events that hold a call, a stretch and a sample. The others only repeat these. */
export const Category = {
  task: 'task',
  cancelled: 'cancelled',
  program: 'program',
  scout: 'scout',
  sample: 'sample',
} as const;

export const OPENING = '{"traceEvents":[\n';
export const CLOSING = '\n]}\n';

/** With `CLOSING`, it is the trace of a run in which nothing has happened yet. */
export function beginningOf(header: Header): string {
  const args = { version: TRACE_VERSION, ...header };
  return (
    OPENING + JSON.stringify({ name: HEADER_EVENT, cat: '__metadata', ph: 'M', pid: 1, tid: 0, ts: 0, args })
  );
}
