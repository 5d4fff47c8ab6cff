// What the functions of a profiled program call as they start and end. A built program never loads it.
import { resolve } from 'node:path';
import type { FileListener } from './files.js';
import { ProbeRecorder, Usage } from './record.js';
import type { ObservedAccess, ProbeContext, ProbedFunction, Profile } from './types.js';

/** After a streak of calls this short, only some are timed: the probe would take longer than they do. */
const SHORT_MS = 0.02;
const STREAK = 1000;
const LONGEST_GAP = 4095;

const now = performance.now.bind(performance);

class ProbedBranch {
  readonly children = new Map<number, ProbedBranch>();
  calls = 0;
  ms = 0;
  /** For the calls that were not timed. */
  estimatedMs = 0;
  #open = 0;
  #since = 0;

  constructor(readonly id: number) {}

  open(time: number): void {
    if (this.#open++ === 0) this.#since = time;
  }

  close(time: number): void {
    if (--this.#open === 0) this.ms += time - this.#since;
  }

  /** A call may still be open at exit, and an estimate from samples may exceed its caller's time. */
  toContext(time: number, mostMs: number): ProbeContext {
    const own = this.ms + (this.#open > 0 ? time - this.#since : 0);
    const ms = Math.min(own + this.estimatedMs, Math.max(own, mostMs));
    const children = [...this.children.values()].map((child) => child.toContext(time, ms));
    return { id: this.id, calls: this.calls, ms, children };
  }
}

interface Activation {
  readonly branch: ProbedBranch;
  readonly caller: Activation | undefined;
  readonly usage: Usage;
  readonly start: number;
  /** The calls before it that were not timed. */
  readonly gap: number;
  /** What was running when it started or came back. Undefined while it is away. */
  below: Activation | undefined;
}

export class Probe implements FileListener {
  /** By function, the calls to pass over. The program counts it down, and enters below zero. */
  readonly skips: Float64Array;
  readonly #gaps: Int32Array;
  readonly #streaks: Int32Array;
  readonly #recorders: ProbeRecorder[];
  readonly #root: Activation;
  #current: Activation;
  /** Our own work, which is kept out of the program's times. */
  #overheadMs = 0;

  constructor(functions: readonly ProbedFunction[]) {
    this.skips = new Float64Array(functions.length);
    this.#gaps = new Int32Array(functions.length);
    this.#streaks = new Int32Array(functions.length);
    this.#recorders = functions.map((probed) => new ProbeRecorder(probed));
    const branch = new ProbedBranch(-1);
    const start = now();
    this.#root = { branch, caller: undefined, usage: new Usage([]), start, gap: 0, below: undefined };
    this.#current = this.#root;
    branch.open(start);
  }

  enter(id: number, inputs: readonly unknown[]): Activation | false {
    const caller = this.#current;
    for (let frame: Activation | undefined = caller; frame; frame = frame.caller) {
      if (frame.branch.id === id) return false;
    }
    // Until a plain function ends, any other call of it is a recursive one.
    if (this.#kindOf(id) === 'plain') this.skips[id] = Infinity;
    const branch = caller.branch.children.get(id) ?? new ProbedBranch(id);
    caller.branch.children.set(id, branch);
    const gap = this.#gaps[id];
    this.#gaps[id] = 0;
    branch.calls += gap + 1;
    this.#current = { branch, caller, usage: new Usage(inputs), gap, below: caller, start: this.#time() };
    branch.open(this.#current.start);
    return this.#current;
  }

  exit(frame: Activation, result: unknown): void {
    const end = this.#time();
    const { branch, gap, usage } = frame;
    const { id } = branch;
    const ms = end - frame.start;
    // An error thrown into it has brought it back without `resume`.
    if (frame.below || this.#kindOf(id) !== 'generator') branch.close(end);
    branch.estimatedMs += gap * Math.min(ms, SHORT_MS);
    this.#leave(frame);

    const recorder = this.#recorders[id];
    recorder.observed.longestMs = Math.max(recorder.observed.longestMs, ms);
    if (gap === 0) recorder.add(usage, result);
    this.#streaks[id] = ms < SHORT_MS ? this.#streaks[id] + 1 : 0;
    this.#gaps[id] = Math.min(Math.max(0, this.#streaks[id] - STREAK) >> 2, LONGEST_GAP);
    this.skips[id] = this.#gaps[id];
    this.#overheadMs += this.#time() - end;
  }

  /** Stands round the operand of an `await` or a `yield`. */
  suspend<T>(frame: Activation | false, value: T): T {
    if (!frame || !frame.below) return value;
    if (this.#kindOf(frame.branch.id) === 'generator') frame.branch.close(this.#time());
    this.#leave(frame);
    return value;
  }

  /** Stands round an `await` or a `yield`. */
  resume<T>(frame: Activation | false, value: T): T {
    if (!frame || frame.below) return value;
    if (this.#kindOf(frame.branch.id) === 'generator') frame.branch.open(this.#time());
    frame.below = this.#current;
    this.#current = frame;
    return value;
  }

  accessed(path: string, access: ObservedAccess): void {
    const absolute = resolve(path);
    for (let frame = this.#current; frame.caller; frame = frame.caller) frame.usage.access(absolute, access);
  }

  started(command: string): void {
    for (let frame = this.#current; frame.caller; frame = frame.caller) frame.usage.start(command);
  }

  finish(): Profile {
    const time = this.#time();
    return {
      root: this.#root.branch.toContext(time, time - this.#root.start),
      functions: this.#recorders.map(({ observed }) => observed),
    };
  }

  #leave(frame: Activation): void {
    if (this.#current === frame) this.#current = frame.below!;
    frame.below = undefined;
    // `for await` leaves a function unseen, so what ran below it may have gone since.
    if (!this.#current.below) this.#current = this.#root;
  }

  #kindOf(id: number): ProbedFunction['kind'] {
    return this.#recorders[id].probed.kind;
  }

  #time(): number {
    return now() - this.#overheadMs;
  }
}
