// Why workers were idle at some moment, and which line to change.
import {
  durationOf,
  MAIN,
  placeOfCall,
  type TracedCall,
  type Cause,
  type MadeCall,
  type Place,
  type TracedRun,
  type Stretch,
} from '../run.js';
import { formatBytes, formatTime } from '../words.js';
import { adviceOn, wordsFor, type WaitCode } from '../../../shared/reasons.js';

export type CauseKind =
  | 'chain'
  | 'decision'
  | 'fence'
  | 'limit'
  | 'uneven'
  | 'few'
  | 'unforeseen'
  | 'in place'
  | 'small'
  | 'transfer'
  | 'program'
  | 'scout';

export interface Blame extends Cause {
  readonly kind: CauseKind;
  /** The call that was waited for, or the declaration that kept it on the main thread. */
  readonly related?: Place;
}

/** The workers were not there yet, which no line can be blamed for. */
export const STARTING = 'starting';

const SMALL_CALL_MS = 1;
const CLOCK_STEP_MS = 0.001;
const LARGE_TRANSFER_BYTES = 1 << 20;
/** A call that takes so many times the usual time of its task is out of proportion. */
const UNEVEN_FACTOR = 4;
const SHORTEST_UNEVEN_MS = 20;
/** The calls that could have started are the nearest ones. */
const MOST_EXAMINED = 16;

/** By task. */
function medianTimes(made: readonly MadeCall[]): Map<number, number> {
  const times = new Map<number, number[]>();
  for (const { task, ran, visit } of made) {
    // Its time is that of its inner calls, and of the main program.
    if (visit.code === 'split') continue;
    if (!times.has(task)) times.set(task, []);
    times.get(task)!.push(durationOf(ran));
  }
  return new Map([...times].map(([task, all]) => [task, all.sort((a, b) => a - b)[(all.length - 1) >> 1]]));
}

export class Causes {
  readonly #run: TracedRun;
  readonly #made: readonly MadeCall[];
  readonly #usualMs: Map<number, number>;
  /** When the first worker, and the last of those that were ever used, began a call. */
  readonly #firstStart: number;
  readonly #lastStart: number;
  /** By id: the length of the longest chain that starts with the call. */
  readonly #behindMs: Float64Array;
  #issued = 0;

  constructor(run: TracedRun, made: readonly MadeCall[]) {
    this.#run = run;
    this.#made = made;
    this.#usualMs = medianTimes(made);
    const behindMs = (this.#behindMs = new Float64Array(run.calls.length));
    for (const { id, ran, needs } of made.toReversed()) {
      behindMs[id] += durationOf(ran);
      for (const { call } of needs) behindMs[call] = Math.max(behindMs[call], behindMs[id]);
    }
    const starts = new Map<number, number>();
    for (const { ran, discarded } of run.calls) {
      const first = discarded?.[0] ?? ran;
      if (first && first.worker !== MAIN)
        starts.set(first.worker, Math.min(first.start, starts.get(first.worker) ?? Infinity));
    }
    this.#firstStart = Math.min(...starts.values());
    this.#lastStart = Math.max(...starts.values());
  }

  isStarting(time: number): boolean {
    return time < this.#firstStart;
  }

  ofStretch({ kind, mark, start }: Stretch): Blame | typeof STARTING {
    if (mark === undefined || (kind === 'scout' && this.isStarting(start))) return STARTING;
    const { file, line, tasks } = this.#run.header.outline.marks[mark];
    const small = tasks.find((task) => this.#usualMs.get(task)! < SMALL_CALL_MS);
    if (kind === 'program')
      return { kind, file, line, ...wordsFor('ownTime', 'here, with too few calls under way') };
    if (small !== undefined) return { ...this.#smallness(small), file, line };
    return { kind, file, line, ...wordsFor('slowScout') };
  }

  /** The main program is comparing and copying for a call that is over. */
  ofTransfer(call: MadeCall): Blame {
    const { bytes = 0 } = call.visit;
    if (bytes < LARGE_TRANSFER_BYTES && this.#usualMs.get(call.task)! < SMALL_CALL_MS)
      return this.#small(call);
    const size = bytes < LARGE_TRANSFER_BYTES ? '' : ` (${formatBytes(bytes)} in one call)`;
    return this.#blame('transfer', call, 'takeOver', this.#name(call) + size);
  }

  /** The call at this index runs in place. */
  ofInPlace(index: number): Blame {
    const call = this.#made[index];
    const { reason: text = '', code = 'alone' } = call.visit;
    const mark = this.#markOf(call);
    if (code === 'alone' || code === 'small' || code === 'smallLinks' || code === 'unseen') {
      const isSmall =
        this.#usualMs.get(call.task)! < SMALL_CALL_MS && durationOf(call.ran) < SHORTEST_UNEVEN_MS;
      if (isSmall) return this.#small(call);
      const next = this.#made[index + 1];
      const stopped = (next && this.#fence(next, call)) ?? this.#fence(call, call);
      const known = stopped ?? this.#foreseen('unforeseen', mark?.obstacle, call);
      if (known) return known;
      if (code === 'alone') return (next && this.#chain(next, call.ran.start)) ?? this.#unaccompanied(index);
    }
    const { obstacle } = this.#run.header.outline.tasks[call.task];
    const advice = adviceOn({ code, text }, obstacle);
    return {
      kind: 'in place',
      ...placeOfCall(call, this.#run.header.outline),
      reason: `${this.#name(call)} runs on the main thread: ${advice.reason}`,
      fix: advice.fix,
      promise: advice.promise,
      related: obstacle?.fix === advice.fix ? { file: obstacle.file, line: obstacle.line } : undefined,
    };
  }

  /** At `time` the main program waits for the call at this index. What keeps the calls after it from starting? */
  ofWait(index: number, time: number): Blame | typeof STARTING {
    if (this.isStarting(time)) return STARTING;
    const awaited = this.#made[index];
    const horizon = this.#horizonAt(index, time);
    const unissued = this.#made.at(horizon);
    let blocked: Blame | undefined;
    let longestMs = -1;
    for (let at = index; at < Math.min(horizon, index + MOST_EXAMINED); at++) {
      const call = this.#made[at];
      if (call.ran.start <= time) continue;
      const why = call.ran.worker === MAIN ? this.ofInPlace(at) : this.#chain(call, time);
      // It is ready, and on its way to a worker.
      if (why === undefined) return time < this.#lastStart ? STARTING : this.#handOver(call);
      // The call with the most behind it is the one that matters.
      if (this.#behindMs[call.id] > longestMs) [blocked, longestMs] = [why, this.#behindMs[call.id]];
    }
    // Letting the scout go further helps only if the calls there could start.
    const beyond = unissued && (this.#chain(unissued, time) ?? this.#whyUnissued(unissued, awaited));
    const uneven = this.#uneven(awaited, time);
    return (
      uneven ??
      (beyond?.kind === 'chain' ? (blocked ?? beyond) : (beyond ?? blocked)) ??
      this.#unaccompanied(index)
    );
  }

  /** The index of the first call that the scout had not issued by `time`. It is asked in the order of time. */
  #horizonAt(index: number, time: number): number {
    this.#issued = Math.max(this.#issued, index + 1);
    while ((this.#made[this.#issued]?.issued?.time ?? Infinity) <= time) this.#issued++;
    return this.#issued;
  }

  #chain(call: TracedCall, time: number): Blame | undefined {
    let latest: { producer: TracedCall; kind: string; name: string } | undefined;
    for (const { call: id, kind, name } of call.needs) {
      const producer = this.#run.calls[id];
      if (kind !== 'decision' && (producer?.ran?.end ?? 0) > (latest?.producer.ran!.end ?? time))
        latest = { producer, kind, name };
    }
    if (latest === undefined) return undefined;
    const { producer, kind, name } = latest;
    if (kind === 'limit') {
      const { file, line } = this.#run.header.outline.tasks[call.task];
      return this.#foreseen('limit', { file, line, ...wordsFor('limit', this.#name(call)) }, call);
    }
    const what = kind === 'result' ? 'the result' : kind === 'file' ? `the file ${name}` : name;
    if (producer.task !== call.task)
      return this.#blame(
        'chain',
        producer,
        'producer',
        `${this.#name(call)} waits for ${what} from ${this.#name(producer)}`,
      );
    // A result cannot be shared out as memory can.
    const fix = kind === 'result' ? { fix: wordsFor('carried').fix } : {};
    return { ...this.#blame('chain', producer, 'chain', `${this.#name(call)} needs ${what}`), ...fix };
  }

  #whyUnissued(call: MadeCall, awaited: MadeCall): Blame | undefined {
    const fence = this.#fence(call, awaited);
    if (fence) return fence;
    const decision = call.needs.find(({ kind }) => kind === 'decision');
    const decider = decision && this.#run.calls[decision.call];
    if (decider?.visit && decider.visit.order >= awaited.visit.order) {
      const { exit, obstacle } = this.#markOf(decider) ?? {};
      const foreseen = this.#foreseen('decision', exit ?? obstacle, decider);
      return foreseen ?? this.#blame('decision', decider, 'decision', this.#name(decider));
    }
    if (call.issued?.flight === awaited.issued?.flight) return undefined;
    const obstacle = this.#foreseen('unforeseen', this.#markOf(call)?.obstacle, awaited);
    if (obstacle) return obstacle;
    if (call.ran.worker === MAIN && call.visit.code !== 'alone') return this.ofInPlace(this.#issued);
    return this.#blame('unforeseen', call, 'late', this.#name(call));
  }

  #fence({ visit }: MadeCall, awaited: TracedCall): Blame | undefined {
    const mark = visit.fence === undefined ? undefined : this.#run.header.outline.marks[visit.fence];
    return this.#foreseen('fence', mark?.fence, awaited);
  }

  #uneven(call: MadeCall, time: number): Blame | undefined {
    const usualMs = this.#usualMs.get(call.task)!;
    const ms = durationOf(call.ran);
    if (ms < Math.max(SHORTEST_UNEVEN_MS, UNEVEN_FACTOR * usualMs) || time < call.ran.start + usualMs)
      return undefined;
    const reason = `${this.#name(call)}(${call.visit.args}) takes ${formatTime(ms)}, and most of its calls ${formatTime(usualMs)}`;
    return this.#blame('uneven', call, 'uneven', reason);
  }

  #handOver(call: MadeCall): Blame {
    if (this.#usualMs.get(call.task)! < SMALL_CALL_MS) return this.#small(call);
    return this.#blame('transfer', call, 'handOver', this.#name(call));
  }

  #small(call: TracedCall): Blame {
    return { ...this.#smallness(call.task), ...placeOfCall(call, this.#run.header.outline) };
  }

  #smallness(task: number): Omit<Blame, keyof Place> {
    const time = formatTime(Math.max(CLOCK_STEP_MS, this.#usualMs.get(task)!));
    const { reason, fix } = wordsFor('small', ` (about ${time})`);
    return { kind: 'small', reason: `${this.#name({ task })}: ${reason}`, fix };
  }

  /** Nothing ran beside the call at this index, and no call is known to have waited for it. */
  #unaccompanied(index: number): Blame {
    const call = this.#made[index];
    const { workers } = this.#run.header;
    // Calls are few only if the same statement makes few more before it is left.
    const later = this.#made.slice(index + 1, index + 1 + workers);
    const goesOn = later.length === workers && later.every(({ visit }) => visit.mark === call.visit.mark);
    if (!goesOn) return this.#blame('few', call, 'few', this.#name(call));
    if (this.#usualMs.get(call.task)! < SMALL_CALL_MS) return this.#small(call);
    const foreseen = this.#foreseen('unforeseen', this.#markOf(call)?.obstacle, call);
    return foreseen ?? this.#blame('unforeseen', call, 'late', this.#name(call));
  }

  #name({ task }: Pick<TracedCall, 'task'>): string {
    return this.#run.header.outline.tasks[task].name;
  }

  #markOf({ visit }: TracedCall) {
    return visit?.mark === undefined ? undefined : this.#run.header.outline.marks[visit.mark];
  }

  #blame(kind: CauseKind, call: TracedCall, code: WaitCode, detail: string): Blame {
    return { kind, ...placeOfCall(call, this.#run.header.outline), ...wordsFor(code, detail) };
  }

  /** A cause that the compiler has found, and the call at which it made the program wait. */
  #foreseen(kind: CauseKind, cause: Cause | undefined, call: TracedCall): Blame | undefined {
    return cause && { kind, ...cause, related: placeOfCall(call, this.#run.header.outline) };
  }
}
