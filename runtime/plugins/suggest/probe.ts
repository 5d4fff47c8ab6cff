// What the functions and loops of a profiled program call as they start and end. A built program never loads it.
import { resolve } from 'node:path';
import type { LoopRun } from './chains.js';
import type { FileListener } from './files.js';
import { ProbeRecorder, Usage } from './record.js';
import type { ObservedAccess, ProbeContext, ProbedCode, Profile } from './types.js';

/** After a streak of calls this short, only some are timed: the probe would take longer than they do. */
const SHORT_MS = 0.02;
const STREAK = 1000;
const LONGEST_GAP = 4095;
/** More calls than a recursion makes, and few enough to count down from exactly. */
const RECURSING = 2 ** 52;
/** What the probes cost beyond the time that they measure themselves. That includes what V8 no longer inlines. */
const COST_MS = { timed: 1e-3, counted: 2e-5 };

const now = performance.now.bind(performance);

class ProbedBranch {
  readonly children = new Map<number, ProbedBranch>();
  calls = 0;
  ms = 0;
  /** For the calls that were not timed. */
  estimatedMs = 0;
  /** The most calls that were under way at once. */
  peak = 0;
  #open = 0;
  #since = 0;

  constructor(readonly id: number) {}

  open(time: number): void {
    if (this.#open++ === 0) this.#since = time;
    this.peak = Math.max(this.peak, this.#open);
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

interface Activation extends LoopRun {
  readonly branch: ProbedBranch;
  readonly caller: Activation | undefined;
  readonly usage: Usage;
  readonly start: number;
  /** The calls before it that were not timed. */
  readonly gap: number;
  /** What was running when it started or came back. Undefined while it is away. */
  below: Activation | undefined;
  /** A loop counts them itself. */
  rounds: number;
  isOver: boolean;
  /** The paths of a loop's present round. */
  round?: Usage;
}

function loopsRound({ caller }: Activation): LoopRun[] {
  const loops: LoopRun[] = [];
  for (let frame = caller; frame; frame = frame.caller) if (frame.rounds > 0) loops.push(frame);
  return loops;
}

export class Probe implements FileListener {
  /** By function or loop, the calls to pass over. The program counts it down, and enters below zero. */
  readonly skips: Float64Array;
  /** From then on, loops tell `nameRound` of each round. */
  hasAddOn = false;
  readonly #gaps: Int32Array;
  readonly #streaks: Int32Array;
  readonly #recorders: ProbeRecorder[];
  readonly #root: Activation;
  #current: Activation;
  /** Our own work, which is kept out of the program's times. */
  #overheadMs = 0;
  #unmeasuredMs = 0;

  constructor(subjects: readonly ProbedCode[]) {
    this.skips = new Float64Array(subjects.length);
    this.#gaps = new Int32Array(subjects.length);
    this.#streaks = new Int32Array(subjects.length);
    this.#recorders = subjects.map((probed) => new ProbeRecorder(probed));
    this.#root = this.#current = this.#open(new ProbedBranch(-1), undefined, [], 0);
  }

  enter(id: number, inputs: readonly unknown[]): Activation | false {
    const caller = this.#current;
    for (let frame: Activation | undefined = caller; frame; frame = frame.caller) {
      if (frame.branch.id !== id) continue;
      frame.observed.innerCalls++;
      this.#unmeasuredMs += COST_MS.timed;
      return false;
    }
    // Until plain code ends, any other call of it is a recursive one.
    if (this.#kindOf(id) === 'plain') this.skips[id] = RECURSING;
    const branch = caller.branch.children.get(id) ?? new ProbedBranch(id);
    caller.branch.children.set(id, branch);
    const gap = this.#gaps[id];
    this.#gaps[id] = 0;
    if (!this.#recorders[id].probed.isLoop) branch.calls += gap + 1;
    this.#current = this.#open(branch, caller, inputs, gap);
    if (this.hasAddOn && inputs.length > 0) this.#recorders[id].watchInputs(this.#current.usage);
    return this.#current;
  }

  nameRound(frame: Activation, inputs: readonly unknown[]): void {
    const recorder = this.#recorders[frame.branch.id];
    if (frame.round) recorder.addFiles(frame.round);
    recorder.watchInputs((frame.round = new Usage(inputs)));
  }

  exit(frame: Activation, result?: unknown): void {
    const end = this.#time();
    const { branch, gap, usage, observed } = frame;
    const { id } = branch;
    const recorder = this.#recorders[id];
    const { kind, isLoop } = recorder.probed;
    const ms = end - frame.start;
    // An error thrown into it has brought it back without `resume`.
    if (frame.below || kind !== 'generator') branch.close(end);
    branch.estimatedMs += gap * Math.min(ms, SHORT_MS);
    branch.calls += (gap + 1) * frame.rounds;
    frame.isOver = true;
    this.#leave(frame);

    const innerCalls = kind === 'plain' ? RECURSING - this.skips[id] : 0;
    observed.innerCalls += (gap + 1) * innerCalls;
    this.#unmeasuredMs += COST_MS.timed + (gap + 1) * (1 + innerCalls + frame.rounds / 10) * COST_MS.counted;
    if (frame.round) recorder.addFiles(frame.round);
    if (!isLoop) {
      // Async calls that are under way together share their time.
      const ownMs = ms / branch.peak;
      observed.longestMs = Math.max(observed.longestMs, ownMs);
      if (gap === 0) recorder.add(usage, result, ownMs, loopsRound(frame));
    }
    this.#streaks[id] = ms < SHORT_MS ? this.#streaks[id] + 1 : 0;
    this.#gaps[id] = Math.min(Math.max(0, this.#streaks[id] - STREAK) >> 2, LONGEST_GAP);
    this.skips[id] = this.#gaps[id];
    this.#overheadMs += this.#time() - end;
  }

  /** Stands round the operand of an `await` or a `yield`. */
  suspend<T>(frame: Activation | false | undefined, value: T): T {
    if (!frame || !frame.below) return value;
    if (this.#kindOf(frame.branch.id) === 'generator') frame.branch.close(this.#time());
    this.#leave(frame);
    return value;
  }

  /** Stands round an `await` or a `yield`. */
  resume<T>(frame: Activation | false | undefined, value: T): T {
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

  loadedAddOn(): void {
    this.hasAddOn = true;
  }

  finish(): Profile {
    // `process.exit` runs no `finally`.
    while (this.#current !== this.#root) this.exit(this.#current);
    const time = this.#time();
    return {
      root: this.#root.branch.toContext(time, time - this.#root.start),
      observed: this.#recorders.map(({ observed }) => observed),
      hasAddOn: this.hasAddOn,
      overheadMs: this.#overheadMs + this.#unmeasuredMs,
    };
  }

  #open(
    branch: ProbedBranch,
    caller: Activation | undefined,
    inputs: readonly unknown[],
    gap: number,
  ): Activation {
    const [usage, start] = [new Usage(inputs), this.#time()];
    const observed = this.#recorders[branch.id]?.observed;
    branch.open(start);
    return { branch, caller, usage, observed, gap, start, below: caller, rounds: 0, isOver: false };
  }

  #leave(frame: Activation): void {
    if (this.#current === frame) this.#current = frame.below!;
    frame.below = undefined;
    // `for await` leaves a function unseen, so what ran below it may have gone since.
    if (!this.#current.below) this.#current = this.#root;
  }

  #kindOf(id: number): ProbedCode['kind'] {
    return this.#recorders[id].probed.kind;
  }

  #time(): number {
    return now() - this.#overheadMs;
  }
}
