import { readFileSync, statSync } from 'node:fs';
import { z } from 'zod';
import {
  countWorkersOf,
  MAIN,
  MOST_WORKERS,
  NEED_KINDS,
  STATES,
  type TracedCall,
  type Header,
  type TracedRun,
} from '../run.js';
import {
  Category,
  CLOSING,
  ENDING_EVENT,
  FACTS_EVENT,
  HEADER_EVENT,
  OPENING,
  TRACE_VERSION,
} from './format.js';
import { isReasonCode, type ReasonCode } from '../../../shared/reasons.js';

const LARGEST_MB = 500;
const RECORD_AGAIN = 'Record one with superscalar run --trace FILE program.ts.';

export class BadTrace extends Error {
  readonly fix: string;

  constructor(message: string, fix = RECORD_AGAIN) {
    super(message);
    this.fix = fix;
  }
}

/** The first release stored only the words of a reason. */
const OLD_REASONS: readonly (readonly [RegExp, ReasonCode])[] = [
  [/^has nothing to run beside/, 'alone'],
  [/too early/, 'tooEarly'],
  [/foreseen/, 'unforeseen'],
  [/^is given/, 'input'],
  [/^gives back/, 'result'],
  [/^is called only if/, 'passedOver'],
  [/^mostly waits/, 'mostlyWaits'],
  [/other code of the program|before a long wait/, 'otherCodeRuns'],
  [/^had its inputs changed/, 'inputsChanged'],
  [/shared memory/, 'noMemory'],
  [/^lost its worker/, 'lostWorker'],
];

function codeOf({ reason, code }: { reason?: string; code?: string }): ReasonCode | undefined {
  if (code !== undefined && isReasonCode(code)) return code;
  return reason ? (OLD_REASONS.find(([pattern]) => pattern.test(reason))?.[1] ?? 'needsMain') : undefined;
}

const count = z.int().min(0);
const time = z.number().min(0);
const below = (length: number) => count.max(length - 1);
const place = { file: z.string(), line: count };
const cause = z.object({ ...place, reason: z.string(), fix: z.string() }).optional();

const lines = z.array(z.tuple([count, z.string()]));
const words = z.array(z.string());

const workflowSchema = z.object({
  stepNoun: z.string(),
  callNoun: z.string(),
  parameters: words,
  steps: z.array(
    z.object({
      ...place,
      name: z.string(),
      kind: z.string(),
      task: count.optional(),
      parameters: words.optional(),
      after: z.array(z.object({ name: z.string(), label: z.string().optional() })),
    }),
  ),
});

const factsSchema = z.object({
  totals: z.array(z.object({ step: z.string(), count: z.int(), isEstimate: z.boolean() })),
  hosts: z.array(z.object({ name: z.string(), first: count, workers: count })),
});

const headerSchema: z.ZodType<Header> = z.object({
  program: z.string(),
  host: z.string(),
  cores: count,
  workers: count.max(MOST_WORKERS),
  localWorkers: count.optional(),
  outline: z.object({
    tasks: z.array(
      z.object({
        ...place,
        name: z.string(),
        inputs: words,
        arity: count.optional(),
        variables: z.array(count).optional(),
        obstacle: cause,
      }),
    ),
    marks: z.array(z.object({ ...place, tasks: z.array(count), fence: cause, obstacle: cause, exit: cause })),
    sources: z.array(z.object({ file: z.string(), lines })),
    workflow: workflowSchema.optional(),
  }),
});

function schemasFor({ workers, localWorkers, outline }: Header) {
  const mark = below(outline.marks.length).optional();
  const text = z.string().optional();
  const execution = z
    .object({
      worker: z
        .int()
        .min(MAIN)
        .lt(localWorkers === undefined ? workers : MOST_WORKERS),
      start: time,
      end: time,
    })
    .refine(({ start, end }) => start <= end, 'it ends before it starts');
  const visit = z
    .object({
      order: count,
      reached: time,
      retired: time,
      mark,
      fence: mark,
      args: z.string(),
      result: text,
      error: text,
      causes: words.optional(),
      thrownAt: z.object({ ...place, lines }).optional(),
      output: text,
      parent: count.optional(),
      until: time.optional(),
      step: z
        .object({
          state: z.enum(['reused', 'failed', 'skipped']).optional(),
          line: count.optional(),
          command: text,
          folder: text,
          fix: text,
        })
        .optional(),
      reason: text,
      code: text,
      bytes: count.optional(),
      frame: count.optional(),
      renamed: z.array(z.string()).optional(),
    })
    .transform((found) => ({ ...found, code: codeOf(found) }));
  const call: z.ZodType<TracedCall> = z
    .object({
      id: count,
      task: below(outline.tasks.length),
      state: z.enum(STATES),
      issued: z.object({ time, flight: count }).optional(),
      ran: execution.optional(),
      discarded: z.array(execution.safeExtend({ reason: z.string() })).optional(),
      args: text,
      isInterrupted: z.boolean().optional(),
      visit: visit.optional(),
      needs: z.array(z.object({ call: count, kind: z.enum(NEED_KINDS), name: z.string() })),
    })
    .transform(({ isInterrupted, ...found }) =>
      isInterrupted ? { ...found, state: 'interrupted' as const } : found,
    );
  return {
    call: z.object({ args: call }),
    stretch: z.object({ ts: time, dur: time, args: z.object({ mark }) }),
    sample: z.object({ ts: time, args: z.object({ load: time, sharedBytes: count }) }),
    ending: z.object({ args: z.object({ exitCode: z.int(), unrecorded: count, wallMs: time }) }),
  };
}

type Event = { name?: unknown; cat?: unknown; ph?: unknown; args?: { version?: unknown } } | null;

function readText(file: string): string {
  try {
    if (statSync(file).size <= LARGEST_MB * 2 ** 20) return new TextDecoder().decode(readFileSync(file));
  } catch (error) {
    throw new BadTrace(`${file} cannot be read: ${(error as Error).message}`);
  }
  throw new BadTrace(`${file} is larger than ${LARGEST_MB} MB.`, 'Record a shorter run.');
}

function parse(text: string, file: string): unknown {
  try {
    return JSON.parse(text);
  } catch (error) {
    if (!text.startsWith(OPENING.trimEnd())) throw new BadTrace(`${file} is not a trace: it is not JSON.`);
    try {
      // A process that is killed as it writes leaves part of a line.
      return JSON.parse(text.slice(0, text.trimEnd().lastIndexOf('\n')).replace(/,\s*$/, '') + CLOSING);
    } catch {
      throw new BadTrace(`${file} is damaged: ${(error as Error).message.replace(/\s+/g, ' ')}`);
    }
  }
}

/** Throws `BadTrace`. The calls are numbered anew, so that an id is an index. */
export function readTrace(file: string): TracedRun {
  const listed = (parse(readText(file), file) as { traceEvents?: unknown } | null)?.traceEvents;
  const events = Array.isArray(listed) ? (listed as Event[]) : [];
  const first = events.findIndex((event) => event?.ph === 'M' && event.name === HEADER_EVENT);
  if (first < 0) throw new BadTrace(`${file} is not a trace that superscalar wrote.`);
  const version = events[first]!.args?.version;
  if (typeof version === 'number' && version > TRACE_VERSION) {
    throw new BadTrace(
      `${file} is a trace of version ${version}, and this superscalar reads version ${TRACE_VERSION}.`,
      'Update superscalar.',
    );
  }

  function check<T>(schema: z.ZodType<T>, index: number): T {
    const { data, error } = schema.safeParse(events[index]);
    if (error === undefined) return data;
    const [{ path, message }] = error.issues;
    throw new BadTrace(`${file} is damaged: event ${index + 1}, ${path.join('.')}: ${message}.`);
  }

  const header = check(z.object({ args: headerSchema }), first).args;
  const schemas = schemasFor(header);
  const run: TracedRun = { header, calls: [], stretches: [], samples: [], wallMs: 0 };
  const calls: TracedCall[] = [];
  events.forEach((event, index) => {
    const kind = event?.cat;
    if (kind === Category.task || kind === Category.cancelled) calls.push(check(schemas.call, index).args);
    else if (kind === Category.program || kind === Category.scout) {
      const { ts, dur, args } = check(schemas.stretch, index);
      run.stretches.push({ kind, ...args, start: ts / 1000, end: (ts + dur) / 1000 });
    } else if (kind === Category.sample) {
      const { ts, args } = check(schemas.sample, index);
      run.samples.push({ time: ts / 1000, ...args });
    } else if (event?.ph === 'M' && event.name === FACTS_EVENT) {
      run.facts = check(z.object({ args: factsSchema }), index).args;
    } else if (event?.ph === 'M' && event.name === ENDING_EVENT) {
      const { wallMs, ...ending } = check(schemas.ending, index).args;
      Object.assign(run, { wallMs, ending });
    }
  });

  const ids = new Map(calls.sort((a, b) => a.id - b.id).map(({ id }, index) => [id, index]));
  for (const [id, call] of calls.entries()) {
    const needs = call.needs.flatMap((need) =>
      ids.has(need.call) ? { ...need, call: ids.get(need.call)! } : [],
    );
    if (call.visit?.parent !== undefined) call.visit = { ...call.visit, parent: ids.get(call.visit.parent) };
    run.calls.push({ ...call, id, needs });
    countWorkersOf(call, header);
    run.wallMs = Math.max(run.wallMs, call.ran?.end ?? 0, call.visit?.retired ?? 0);
  }
  run.wallMs = Math.max(run.wallMs, run.samples.at(-1)?.time ?? 0, run.stretches.at(-1)?.end ?? 0);
  return run;
}
