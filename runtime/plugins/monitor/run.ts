// What is known of one run. Times are milliseconds since the program's start.
import type { Advice, ReasonCode } from '../../shared/reasons.js';
import type { StepNote } from '../../workflows/watch.js';

export interface Place {
  readonly file: string;
  /** It is 0 for what a workflow does on no line of its own. */
  readonly line: number;
}

/** A place, with the numbered lines round it. */
export interface Excerpt extends Place {
  readonly lines: readonly (readonly [number, string])[];
}

export interface Cause extends Place, Advice {}

/** A statement of the main program that calls tasks, holds them back, or may take time itself. */
export interface Mark extends Place {
  /** The tasks that it calls directly. */
  readonly tasks: readonly number[];
  /** Why later calls cannot start before the program has got here. */
  readonly fence?: Cause;
  /** What `check` says against its calls, or against the loop round them. */
  readonly obstacle?: Cause;
  /** The test of a result on which that loop ends. */
  readonly exit?: Cause;
}

export interface TaskOutline extends Place {
  readonly name: string;
  /** `this`, the parameters, and the outer variables. */
  readonly inputs: readonly string[];
  /** How many of those are parameters. Stored traces may lack it. */
  readonly arity?: number | undefined;
  /** For a statement, or a piece of a task: the inputs that are shown in place of arguments. */
  readonly variables?: readonly number[] | undefined;
  /** Why it runs on the main thread. */
  readonly obstacle?: Cause;
}

/** A block or a job. */
export interface StepOutline extends Place {
  readonly name: string;
  /** As its language calls it, such as `solver` or `cycle`. */
  readonly kind: string;
  /** The task that makes its runs. A task that belongs to no step is the language's own, and is not shown. */
  readonly task?: number | undefined;
  /** The names of its parameters, where their values are a list. */
  readonly parameters?: readonly string[] | undefined;
  /** The steps that lead straight to it. */
  readonly after: readonly { readonly name: string; readonly label?: string | undefined }[];
}

export interface WorkflowOutline {
  /** The words for a step and for one call of it, such as `block` and `run`. */
  readonly stepNoun: string;
  readonly callNoun: string;
  /** Where a call has its parameters: the name of one of the task's, then the properties that lead to a record or a list. */
  readonly parameters: readonly string[];
  readonly steps: readonly StepOutline[];
}

/** The global under which a workflow finds the monitor. */
export const WORKFLOW_WATCHER = Symbol.for('superscalar.workflowWatcher');

/** What the compiler tells the monitor of the source. */
export interface Outline {
  readonly tasks: readonly TaskOutline[];
  readonly marks: readonly Mark[];
  readonly workflow?: WorkflowOutline | undefined;
  /** The lines round every place that is named above. */
  readonly sources: readonly { file: string; lines: readonly (readonly [number, string])[] }[];
}

export interface Header {
  readonly program: string;
  readonly host: string;
  readonly cores: number;
  /** With a cluster, it grows as the slots of remote workers are seen. */
  workers: number;
  /** Set only with a cluster: the workers below this number are on `host`. */
  readonly localWorkers?: number | undefined;
  readonly outline: Outline;
}

export const NEED_KINDS = ['result', 'file', 'memory', 'decision', 'limit'] as const;

/** A call had to follow `call`: for data, because its result decided what the program did next, or for `@limit`. */
export interface Need {
  readonly call: number;
  readonly kind: (typeof NEED_KINDS)[number];
  /** The file, the parameter or the variable. */
  readonly name: string;
}

/** `done` has yet to retire. The last four are final, and `interrupted` was running when the program ended. */
export const STATES = [
  'waiting',
  'ready',
  'running',
  'done',
  'returned',
  'threw',
  'cancelled',
  'interrupted',
] as const;
export type CallStatus = (typeof STATES)[number];

/** Stands for the main thread where a worker's number is expected. */
export const MAIN = -1;

export interface TracedExecution {
  readonly worker: number;
  readonly start: number;
  readonly end: number;
}

/** What the main program saw when it made a call. */
export interface Visit {
  /** Its place in program order. */
  readonly order: number;
  readonly reached: number;
  readonly retired: number;
  readonly mark?: number;
  /** The mark of a fence that the program has passed since the call before. */
  readonly fence?: number;
  /** In a workflow, a line of `name=value` for each parameter. */
  readonly args: string;
  readonly result?: string;
  /** It is empty if the call has thrown, and the error was not seen. */
  readonly error?: string;
  /** The error's `cause`, and the cause of that. */
  readonly causes?: readonly string[];
  readonly thrownAt?: Excerpt;
  /** The end of what it printed. */
  readonly output?: string;
  /** The id of the call in whose body it was made. */
  readonly parent?: number;
  /** When its body ended, if its inner calls are recorded one by one. Its own execution then lasts only up to those. */
  readonly until?: number;
  /** What a workflow has said of it. */
  readonly step?: Pick<StepNote, 'state' | 'line' | 'command' | 'folder' | 'fix'>;
  /** Why it ran in place. It completes "The task ...". */
  readonly reason?: string;
  readonly code?: ReasonCode;
  /** The size of the inputs and the outcome that travelled. */
  readonly bytes?: number;
  /** The size of the frame in which it travelled with other small calls. Its time is an equal share of the frame's. */
  readonly frame?: number;
  /** What it wrote without waiting for the calls that used the old version. */
  readonly renamed?: readonly string[];
}

export interface TracedCall {
  readonly id: number;
  readonly task: number;
  state: CallStatus;
  /** When the scout foresaw it, and in which epoch. Stored traces fix the name. */
  issued?: { readonly time: number; readonly flight: number };
  /** The execution that counts. It is absent if none began. */
  ran?: TracedExecution;
  /** Earlier executions, whose outcomes were thrown away. */
  discarded?: (TracedExecution & { readonly reason: string })[];
  /** Its arguments as they were foreseen, until there is a visit. */
  args?: string;
  /** Absent if the program has not made the call. */
  visit?: Visit;
  needs: Need[];
}

/** A time between calls, in which the main program ran its own code or waited for the scout. */
export interface Stretch {
  readonly kind: 'program' | 'scout';
  readonly mark?: number;
  readonly start: number;
  readonly end: number;
}

export interface Sample {
  readonly time: number;
  /** The cores that the process has used since the sample before. */
  readonly load: number;
  /** Inputs, results and versions of arrays that are held for the workers. */
  readonly sharedBytes: number;
}

export interface Ending {
  readonly exitCode: number;
  /** Calls beyond the limits of a recording. */
  readonly unrecorded: number;
}

/** What becomes known of a run as it goes. */
export interface RunFacts {
  /** By name: how many calls a workflow expects of each step. */
  readonly totals: { readonly step: string; count: number; isEstimate: boolean }[];
  /** The remote hosts, each with the number of its first worker. */
  readonly hosts: { readonly name: string; readonly first: number; readonly workers: number }[];
}

export interface TracedRun {
  readonly header: Header;
  readonly calls: TracedCall[];
  readonly stretches: Stretch[];
  readonly samples: Sample[];
  wallMs: number;
  facts?: RunFacts;
  /** Absent while it runs, and if it was killed. */
  ending?: Ending;
}

/** A call that the program made. */
export type MadeCall = TracedCall & { readonly visit: Visit; readonly ran: TracedExecution };

/** In program order. */
export function madeCalls({ calls }: Pick<TracedRun, 'calls'>): MadeCall[] {
  return calls
    .filter((call): call is MadeCall => call.visit !== undefined && call.ran !== undefined)
    .sort((a, b) => a.visit.order - b.visit.order);
}

/** For a run that was cut short. A call that is `done` stays so. */
export function interrupt(call: TracedCall): void {
  if (call.state === 'running') call.state = 'interrupted';
  else if (call.state === 'waiting' || call.state === 'ready') call.state = 'cancelled';
}

export function argumentsOf({ visit, args }: TracedCall): string | undefined {
  return (visit?.args ?? args)?.replaceAll('\n', ', ');
}

export const MOST_WORKERS = 1024;

export function countWorkersOf({ ran, discarded = [] }: TracedCall, header: Header): void {
  for (const { worker } of ran ? [ran, ...discarded] : discarded)
    header.workers = Math.max(header.workers, worker + 1);
}

/** Brings a copy of a live run up to date. */
export function applyUpdate(
  run: TracedRun,
  { calls, stretches, samples, ...rest }: Omit<TracedRun, 'header'>,
): void {
  for (const call of calls) countWorkersOf((run.calls[call.id] = call), run.header);
  for (const stretch of stretches) run.stretches.push(stretch);
  run.samples.push(...samples);
  Object.assign(run, rest);
}

export function durationOf({ start, end }: { readonly start: number; readonly end: number }): number {
  return end - start;
}

/** Where the program made the call. Until it has, that is known only if one statement calls the task. */
export function placeOfCall({ task, visit }: TracedCall, { marks, tasks }: Outline): Place {
  if (visit?.parent !== undefined && visit.mark === undefined)
    return { file: tasks[task].file, line: tasks[task].line };
  const candidates =
    visit?.mark === undefined ? marks.filter((mark) => mark.tasks.includes(task)) : [marks[visit.mark]];
  const { file, line } = candidates.length === 1 ? candidates[0] : tasks[task];
  return { file, line: visit?.step?.line ?? line };
}
