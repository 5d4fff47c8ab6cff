// A trace is Chrome trace-event JSON. Our own record of the run rides in the `args` of its events.

export const TRACE_VERSION = 1;

/** The names of the metadata events that open and end a run. */
export const HEADER_EVENT = 'superscalar';
export const ENDING_EVENT = 'superscalar_exit';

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
