import { writeFileSync, writeSync } from 'node:fs';
import {
  durationOf,
  MAIN,
  MOST_WORKERS,
  type TracedCall,
  type TracedExecution,
  type TracedRun,
} from '../run.js';
import { Category, CLOSING, ENDING_EVENT, HEADER_EVENT, OPENING, TRACE_VERSION } from './format.js';
import { JsonBytes } from './json-bytes.js';
import { openingOf, writeMember } from './members.js';

/** The main program's track comes first, then one for each worker, then more for async calls in place. */
const PROGRAM_TRACK = 1;
const SHORTEST_WAIT_MS = 0.05;
/** More arrows would make the file too large to open. The needs themselves are all kept. */
const MOST_ARROWS = 500_000;

const micro = (ms: number): number => Math.round(1000 * ms);

// Events are put together as text, which is several times quicker than objects, and there are many.
function event(phase: string, name: string, category: string, track: number, ts: number, rest = ''): string {
  return `{"name":${JSON.stringify(name)},"cat":"${category}","ph":"${phase}","pid":1,"tid":${track},"ts":${ts}${rest}}`;
}

function withArgs(args: object | undefined): string {
  return args ? `,"args":${JSON.stringify(args)}` : '';
}

function slice(
  name: string,
  category: string,
  track: number,
  span: { start: number; end: number },
  args?: object,
): string {
  const ts = micro(span.start);
  return event('X', name, category, track, ts, `,"dur":${micro(span.end) - ts}${withArgs(args)}`);
}

function metadata(name: string, args: object, track = 0): string {
  return event('M', name, '__metadata', track, 0, withArgs(args));
}

/** Writes a run as it goes. The file is complete JSON after every step, so a crash leaves a trace that opens. */
export class TraceWriter {
  readonly #descriptor: number;
  readonly #run: TracedRun;
  /** By the id of each call. */
  readonly #tracks: (number | undefined)[] = [];
  /** When each track for calls in place is free again. */
  readonly #busyUntil: number[] = [];
  readonly #out = new JsonBytes();
  /** By task. */
  readonly #openings: Buffer[];
  #position = 0;
  #workers = 0;
  #stretches = 0;
  #samples = 0;
  #arrows = 0;

  constructor(descriptor: number, run: TracedRun) {
    this.#descriptor = descriptor;
    this.#run = run;
    const { header } = run;
    this.#openings = header.outline.tasks.map(({ name }) => openingOf(name));
    const first = OPENING + metadata(HEADER_EVENT, { version: TRACE_VERSION, ...header });
    writeFileSync(descriptor, first + CLOSING);
    this.#position = Buffer.byteLength(first);
    this.#add(metadata('process_name', { name: header.program }));
    this.#nameTrack(PROGRAM_TRACK, 'main program');
  }

  /** Adds these calls, and whatever else is new in the run. */
  append(calls: readonly TracedCall[]): void {
    const { stretches, samples, ending, wallMs, header } = this.#run;
    while (this.#workers < header.workers)
      this.#nameTrack(PROGRAM_TRACK + ++this.#workers, `worker ${this.#workers}`);
    for (const call of calls) this.#addCall(call);
    for (const stretch of stretches.slice(this.#stretches)) {
      const { kind, mark } = stretch;
      const place = mark === undefined ? undefined : header.outline.marks[mark];
      const name =
        kind === 'scout' ? 'waiting for the scout' : place ? `${place.file}:${place.line}` : 'loading';
      this.#add(slice(name, Category[kind], PROGRAM_TRACK, stretch, { mark }));
    }
    for (const { time, ...args } of samples.slice(this.#samples))
      this.#add(event('C', 'host', Category.sample, 0, micro(time), withArgs(args)));
    [this.#stretches, this.#samples] = [stretches.length, samples.length];
    if (ending) this.#add(metadata(ENDING_EVENT, { ...ending, wallMs }));
    this.#flush();
  }

  #add(text: string): void {
    this.#out.text(`,\n${text}`);
  }

  #flush(): void {
    if (this.#out.length === 0) return;
    const bytes = this.#out.text(CLOSING).take();
    for (let done = 0; done < bytes.length;)
      done += writeSync(this.#descriptor, bytes, done, bytes.length - done, this.#position + done);
    this.#position += bytes.length - CLOSING.length;
  }

  #nameTrack(tid: number, name: string): void {
    this.#add(metadata('thread_name', { name }, tid));
  }

  /** Slices on one track must not overlap, and async calls in place do. */
  #trackOf({ worker, start, end }: TracedExecution): number {
    if (worker !== MAIN) return PROGRAM_TRACK + 1 + worker;
    const free = this.#busyUntil.findIndex((time) => time <= start);
    const lane = free < 0 ? this.#busyUntil.length : free;
    const tid = lane === 0 ? PROGRAM_TRACK : PROGRAM_TRACK + MOST_WORKERS + lane;
    if (free < 0 && lane > 0) this.#nameTrack(tid, `main program, async ${lane}`);
    this.#busyUntil[lane] = end;
    return tid;
  }

  #addCall(call: TracedCall): void {
    const { name } = this.#run.header.outline.tasks[call.task];
    const { ran, visit, issued, discarded = [] } = call;
    for (const attempt of discarded)
      this.#add(slice(`${name} (discarded)`, 'discarded', this.#trackOf(attempt), attempt));
    if (ran === undefined) {
      const ts = micro(issued?.time ?? 0);
      this.#add(event('i', `${name} (cancelled)`, Category.cancelled, PROGRAM_TRACK, ts, withArgs(call)));
      return;
    }
    const tid = this.#trackOf(ran);
    if (visit === undefined)
      return this.#add(slice(`${name} (cancelled)`, Category.cancelled, tid, ran, call));
    if (!writeMember(this.#out, this.#openings[call.task], tid, call))
      this.#add(slice(name, Category.task, tid, ran, call));
    this.#tracks[call.id] = tid;
    if (call.needs.length > 0) this.#addArrows(call, ran, tid);
    if (ran.worker !== MAIN && visit.retired - visit.reached >= SHORTEST_WAIT_MS)
      this.#addWait(name, visit.reached, ran.end, visit.retired);
  }

  #addWait(name: string, reached: number, ended: number, retired: number): void {
    const start = Math.max(reached, this.#busyUntil[0] ?? 0);
    const middle = Math.min(Math.max(start, ended), retired);
    const parts = [
      [`waiting for ${name}`, 'wait', { start, end: middle }],
      [`retiring ${name}`, 'transfer', { start: middle, end: retired }],
    ] as const;
    for (const [label, category, span] of parts) {
      if (durationOf(span) >= SHORTEST_WAIT_MS) this.#add(slice(label, category, PROGRAM_TRACK, span));
    }
    this.#busyUntil[0] = Math.max(start, retired);
  }

  #addArrows({ needs }: TracedCall, { start }: TracedExecution, tid: number): void {
    for (const { call, kind, name } of needs) {
      const producer = this.#run.calls[call];
      const from = this.#tracks[call];
      if (from === undefined || this.#arrows >= MOST_ARROWS) continue;
      // An end of an arrow belongs to the slice that encloses it.
      const leaves = Math.max(
        micro(producer.ran!.start),
        Math.min(micro(producer.ran!.end) - 1, micro(start)),
      );
      const id = `,"id":${++this.#arrows}`;
      this.#add(event('s', name, kind, from, leaves, id));
      this.#add(event('f', name, kind, tid, micro(start), `${id},"bp":"e"`));
    }
  }
}
