import { fstatSync, ftruncateSync, writeSync } from 'node:fs';
import {
  durationOf,
  MAIN,
  MOST_WORKERS,
  type TracedCall,
  type TracedExecution,
  type TracedRun,
} from '../run.js';
import { workerName } from '../words.js';
import { Category, CLOSING, ENDING_EVENT, FACTS_EVENT } from './format.js';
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

/** A place in the file, with how much of the run comes before it. */
interface Progress {
  position: number;
  workers: number;
  stretches: number;
  samples: number;
  facts: string;
}

/**
 * Writes a run as it goes. The file is complete JSON after every step, so a crash leaves a trace that opens. It ends
 * with the calls that have begun and not settled, which the next step takes back.
 */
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
  #written: Progress;
  /** Where the first of the calls that are `done` stands. They stay as long as no call settles, which may be hours. */
  #beforeDone: Progress | undefined;
  readonly #done = new Set<TracedCall>();
  #hasTail = false;
  #arrows = 0;

  /** The file has its beginning already. */
  constructor(descriptor: number, run: TracedRun) {
    this.#descriptor = descriptor;
    this.#run = run;
    const { header } = run;
    this.#openings = header.outline.tasks.map(({ name }) => openingOf(name));
    const facts = JSON.stringify({ totals: [], hosts: [] });
    this.#written = {
      position: fstatSync(descriptor).size - CLOSING.length,
      workers: 0,
      stretches: 0,
      samples: 0,
      facts,
    };
    this.#add(metadata('process_name', { name: header.program }));
    this.#nameTrack(PROGRAM_TRACK, 'main program');
  }

  /** Adds these calls, and whatever else is new in the run. */
  append(settled: readonly TracedCall[], unsettled: readonly TracedCall[] = []): void {
    const isStale = settled.length > 0 || [...this.#done].some(({ state }) => state !== 'done');
    if (this.#beforeDone && isStale) {
      [this.#written, this.#beforeDone, this.#hasTail] = [this.#beforeDone, undefined, true];
      this.#done.clear();
    }
    const written = this.#written;
    const { position } = written;
    const { hosts = [] } = this.#run.facts ?? {};
    while (written.workers < this.#run.header.workers)
      this.#nameTrack(PROGRAM_TRACK + 1 + written.workers, workerName(written.workers++, hosts));
    for (const call of settled) this.#addCall(call);
    this.#addRest();
    for (const call of unsettled) {
      if (call.state !== 'done' || this.#done.has(call)) continue;
      this.#beforeDone ??= { ...written, position: position + this.#out.length };
      this.#done.add(call);
      this.#addUnsettled(call);
    }
    written.position = position + this.#out.length;
    const others = unsettled.filter(({ state }) => state !== 'done');
    for (const call of others) this.#addUnsettled(call);
    // What is cut short can be read, whereas the remains of an older end could not.
    if (this.#hasTail) ftruncateSync(this.#descriptor, position);
    if (this.#hasTail || this.#out.length > 0) this.#flush(position);
    this.#hasTail = others.length > 0;
  }

  #addRest(): void {
    const { stretches, samples, facts, ending, wallMs, header } = this.#run;
    const written = this.#written;
    for (const stretch of stretches.slice(written.stretches)) {
      const { kind, mark } = stretch;
      const place = mark === undefined ? undefined : header.outline.marks[mark];
      const name =
        kind === 'scout' ? 'waiting for the next calls' : place ? `${place.file}:${place.line}` : 'loading';
      this.#add(slice(name, Category[kind], PROGRAM_TRACK, stretch, { mark }));
    }
    for (const { time, ...args } of samples.slice(written.samples))
      this.#add(event('C', 'host', Category.sample, 0, micro(time), withArgs(args)));
    const text = JSON.stringify(facts);
    if (facts && text !== written.facts) this.#add(metadata(FACTS_EVENT, facts));
    Object.assign(written, { stretches: stretches.length, samples: samples.length, facts: text });
    if (ending) this.#add(metadata(ENDING_EVENT, { ...ending, wallMs }));
  }

  #add(text: string): void {
    this.#out.text(`,\n${text}`);
  }

  #flush(position: number): void {
    const bytes = this.#out.text(CLOSING).take();
    for (let done = 0; done < bytes.length;)
      done += writeSync(this.#descriptor, bytes, done, bytes.length - done, position + done);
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

  /** As it would stand if the process were killed now. */
  #addUnsettled(call: TracedCall): void {
    const ran = call.ran!;
    const { name } = this.#run.header.outline.tasks[call.task];
    const tid = PROGRAM_TRACK + 1 + ran.worker;
    if (call.state !== 'running' && call.state !== 'interrupted')
      return this.#add(slice(name, Category.task, tid, ran, call));
    // Version 1 has no such state.
    const stored = { ...call, state: 'cancelled', isInterrupted: true };
    this.#add(slice(`${name} (interrupted)`, Category.cancelled, tid, ran, stored));
  }

  #addCall(call: TracedCall): void {
    if (call.state === 'interrupted') return this.#addUnsettled(call);
    const { name } = this.#run.header.outline.tasks[call.task];
    const { ran, visit, issued, discarded = [] } = call;
    for (const attempt of discarded)
      this.#add(slice(`${name} (discarded)`, 'discarded', this.#trackOf(attempt), attempt));
    if (ran === undefined) {
      const ts = micro(issued?.time ?? 0);
      this.#add(event('i', `${name} (cancelled)`, Category.cancelled, PROGRAM_TRACK, ts, withArgs(call)));
      return;
    }
    // A call with inner calls is written after them, and its own execution has overlapped none.
    const tid = visit?.until === undefined ? this.#trackOf(ran) : PROGRAM_TRACK;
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
