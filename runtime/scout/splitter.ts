import { takeAbandonment } from '../effects/io/abandon.js';
import { mayActOnWorker } from '../manifest.js';
import { Unsplittable } from '../shared/control.js';
import { now } from '../shared/clock.js';
import {
  HEAVY_INPUT_BYTES,
  HEAVY_PIECES_PER_WORKER,
  LIGHT_INPUT_BYTES,
  MOST_LONE_INNER_CALLS,
  OUTLIER_FACTOR,
  PIECES_PER_WORKER,
  SHORTEST_SPLIT_MS,
  SPLIT_POLL_MS,
  SPLITTING_PATIENCE_MS,
} from '../shared/policy/index.js';
import { because } from '../shared/reasons.js';
import { CallState, Field, Interest, Payload, WINDOW } from '../shared/slots.js';
import { gather } from '../shared/span-plan.js';
import { readLabel } from '../values/blocks/graphs.js';
import { decodeInput } from '../values/codec/index.js';
import type { IssuedCall } from './call.js';
import type { Epoch } from './epoch.js';

const INLINES = process.env.SUPERSCALAR_INLINE !== 'never';

/** The slice of a task's own body. It takes the call's inputs. */
export type BodySlice = (inputs: unknown[]) => unknown;

/** A call whose body the scout is running. */
interface Split {
  readonly call: IssuedCall;
  /** How many of its calls have had all their inputs. */
  ready: number;
  /** The main program will run the body, so its calls may start. */
  isSettled: boolean;
  isOver: boolean;
}

/**
 * Splits calls of tasks that call tasks, while there are too few calls for the workers. It runs the slice of the task's
 * body on a copy of the call's inputs, and leaves the body itself to the main program, which retires the inner calls.
 */
export class Splitter {
  readonly #epoch: Epoch;
  readonly #bodies: readonly (BodySlice | undefined)[];
  /** Calls that are ready, and wait to be split or to start whole. */
  #held: IssuedCall[] = [];
  /** Calls that have started whole, and may be split yet. */
  #started: IssuedCall[] = [];
  readonly #tried = new WeakSet<IssuedCall>();
  #split: Split | undefined;
  /** How many splits have given a single call, since the scout last had nothing to do. */
  #links = 0;
  #wholeMs = 0;
  #wholeCalls = 0;

  constructor(epoch: Epoch, bodies: readonly (BodySlice | undefined)[]) {
    this.#epoch = epoch;
    this.#bodies = bodies;
  }

  /** The number, plus 1, of the call whose inner calls are being issued, or 0. */
  get parent(): number {
    return this.#split ? this.#split.call.number + 1 : 0;
  }

  /** How long the scout may sleep before it must look at the calls again. */
  get patienceMs(): number {
    return this.#started.length > 0 ? SPLIT_POLL_MS : Infinity;
  }

  /** Whether the slice that is running must issue no more. */
  get isOver(): boolean {
    return this.#split?.isOver === true;
  }

  /** Ends the slice of a split call. Gives false if the epoch's own is running. */
  end(): boolean {
    if (this.#split) this.#split.isOver = true;
    return this.#split !== undefined;
  }

  /** The first calls of a split may each be as long as many earlier ones together, so they share no frame. */
  keepsApart(task: number): boolean {
    const isFew = this.#split !== undefined && this.#split.ready < PIECES_PER_WORKER * this.#capacity;
    return isFew && this.#bodies[task] !== undefined;
  }

  /** A call has all its inputs. Gives true if it must not start yet. */
  holds(call: IssuedCall): boolean {
    const { board, slots } = this.#epoch;
    const split = this.#split;
    const isInner = split !== undefined && board.scout.parents[call.number % WINDOW] === this.parent;
    const canSplit = this.#canSplit(call);
    if (isInner) {
      // One recursive call may be all that can run, as in a search whose next move depends on the last.
      if (++split.ready > 1 || !canSplit || !call.task.splitting!.isRecursive) this.#settle(split);
      if (split.isOver && !split.isSettled) return true;
      if (canSplit && this.#held.length < WINDOW >> 4) return this.#hold(call);
      this.release();
    } else {
      const isWorthIt =
        canSplit && board.program.unsplittable[slots.get(call.number, Field.Task)] < Unsplittable.Small;
      // A checkpoint may have the whole call, and only a worker can find that out.
      const mayHold =
        (isWorthIt || this.#maySpreadInPlace(call)) && !board.setup.keepsOutcomes && split === undefined;
      const isNeeded =
        (mayHold || this.#held.length > 0) && this.#held.length + 1 + this.#busy() < this.#capacity;
      if (mayHold && isNeeded) return this.#hold(call);
      if (!isNeeded) this.release();
    }
    if (canSplit) this.#watch(call);
    return false;
  }

  /** The slice has issued `call`. */
  issued(call: IssuedCall): void {
    const { board, writers, versions } = this.#epoch;
    if (this.#split === undefined || !call.task.splitting?.takesBack || call.graph === undefined) return;
    if (
      board.program.unsplittable[this.#epoch.slots.get(call.number, Field.Task)] & Unsplittable.KeepsChanges
    )
      return;
    // So the next call need not wait for this one. The main program compares its inputs in any case.
    writers.unmark(call);
    for (const { span, target } of call.bindings ?? []) if (target !== 0) versions.forget(span);
  }

  /** The slice is about to wait, or is in a long loop. Those of a split that is in doubt stay held. */
  release(): void {
    if (this.#held.length === 0 || this.#split?.isSettled === false) return;
    const weights = new Map(this.#held.map((call) => [call, this.#weightOf(call)]));
    for (const call of this.#held.splice(0).sort((a, b) => weights.get(b)! - weights.get(a)!))
      this.#start(call);
  }

  /** Whether the slice that is running may wait for a result. */
  get mayWait(): boolean {
    return this.#split?.isSettled !== false;
  }

  /** The scout has nothing else to do. */
  balance(): void {
    if (this.#split) return this.release();
    this.#links = 0;
    if (this.#held.length === 0 && this.#started.length > 0) this.#splitStraggler();
    if (this.#held.length === 0) return;
    // A checkpoint finds the pieces again only if they do not depend on the clock.
    const deadline = this.#epoch.board.setup.keepsOutcomes ? Infinity : now() + SPLITTING_PATIENCE_MS;
    for (let call; (call = this.#choose(now() > deadline));) {
      this.#held.splice(this.#held.indexOf(call), 1);
      // Its slice may be long, and the main program can run only one such body at a time.
      if (!call.task.splitting!.isRecursive) this.release();
      if (!this.#trySplit(call)) this.#held.push(call);
    }
    if (this.#held.length === 1 && this.#isAlone(this.#held[0]))
      this.#epoch.leaveToMain(this.#held.pop()!, because('alone'));
    this.release();
  }

  get #capacity(): number {
    return this.#epoch.board.hosts.capacity.load();
  }

  #canSplit(call: IssuedCall): boolean {
    const { slots } = this.#epoch;
    const isWhole = call.task.splitting === undefined || slots.get(call.number, Field.Members) > 0;
    return (
      !isWhole && !this.#tried.has(call) && this.#bodies[slots.get(call.number, Field.Task)] !== undefined
    );
  }

  #hold(call: IssuedCall): true {
    this.#held.push(call);
    return true;
  }

  #start(call: IssuedCall): void {
    if (this.#epoch.window.at(call.number) !== call) return this.#epoch.fail(call);
    if (this.#canSplit(call)) this.#watch(call);
    this.#epoch.dispatch(call);
  }

  #watch(call: IssuedCall): void {
    if (this.#started.push(call) > WINDOW) this.#forgetFinished(call);
  }

  #forgetFinished(latest?: IssuedCall): void {
    const { window, slots } = this.#epoch;
    for (const call of this.#started) {
      if (call.stage !== 'done' || window.at(call.number) !== call) continue;
      this.#wholeMs += slots.tookMs(call.number);
      this.#wholeCalls++;
    }
    this.#started = this.#started.filter((call) => call.dispatched || call === latest);
  }

  /** The calls that are in a queue or on a worker, counted up to as many as it could make a difference to have. */
  #busy(): number {
    const { window } = this.#epoch;
    const enough = PIECES_PER_WORKER * this.#capacity;
    let count = 0;
    for (let number = window.next - 1; number >= window.oldest && count < enough; number--)
      if (window.at(number)!.dispatched && window.at(number)!.squashedAt === undefined) count++;
    return count;
  }

  /** The size of its inputs, as a power of two. It says how long a sort or a walk takes, unless it is small. */
  #weightOf({ number, graph }: IssuedCall): number {
    const input = this.#epoch.slots.read(number, Payload.Input);
    const own = input.length + (readLabel(input)?.length ?? 0);
    const bytes = (graph?.spans ?? []).reduce((sum, { length }) => sum + length, own);
    return Math.round(Math.log2(Math.max(bytes, LIGHT_INPUT_BYTES)));
  }

  /** The heaviest of the held calls that is worth splitting, and among equals the oldest. */
  #choose(isLate: boolean): IssuedCall | undefined {
    const count = this.#held.length + this.#busy();
    let best: IssuedCall | undefined;
    let heaviest = 0;
    for (const call of this.#held) {
      if (!this.#canSplit(call) || !this.#losesNothing(call, count)) continue;
      const weight = this.#weightOf(call);
      const pieces = 2 ** weight < HEAVY_INPUT_BYTES ? PIECES_PER_WORKER : HEAVY_PIECES_PER_WORKER;
      const wanted = this.#capacity * (call.task.splitting!.isRecursive && !isLate ? pieces : 1);
      if (count < wanted && weight > heaviest) [best, heaviest] = [call, weight];
    }
    return best;
  }

  /** The scout never learns a split call's result, so the epoch ends where that is needed, and the other calls with it. */
  #losesNothing(call: IssuedCall, runnable: number): boolean {
    const interest = this.#epoch.slots.get(call.number, Field.Awaited);
    return runnable === 1 || interest !== Interest.Blocks;
  }

  #maySpreadInPlace({ task, number }: IssuedCall): boolean {
    const { board, slots } = this.#epoch;
    const isFirst = number === board.scout.firstCall.get() && slots.get(number, Field.Members) === 0;
    return isFirst && task.spreadsInPlace === true && task.splitting === undefined && !mayActOnWorker(task);
  }

  /** Then the main program need not wait for a worker, and may find inner calls that the scout could not. */
  #isAlone(call: IssuedCall): boolean {
    const { board, ended } = this.#epoch;
    const isFirst = call.number === board.scout.firstCall.get() && !call.waiters && ended;
    return INLINES && isFirst && !board.setup.hasDispatcher && this.#busy() === 0;
  }

  /** Splits the call that the main program is waiting for, if it is far longer than the others and workers are idle. */
  #splitStraggler(): void {
    const { board, slots, window } = this.#epoch;
    this.#forgetFinished();
    const call = window.at(board.program.awaits.get());
    if (call === undefined || !this.#started.includes(call) || !this.#canSplit(call)) return;
    const { number } = call;
    const started = slots.state(number) === CallState.Running ? slots.started(number) : 0;
    const usualMs = this.#wholeMs / Math.max(1, this.#wholeCalls);
    if (started === 0 || now() - started < Math.max(SHORTEST_SPLIT_MS, OUTLIER_FACTOR * usualMs)) return;
    if (board.program.unsplittable[slots.get(number, Field.Task)] & Unsplittable.Serial) return;
    const busy = this.#busy();
    if (busy < this.#capacity && this.#losesNothing(call, busy)) this.#trySplit(call);
  }

  /** Gives false if the call stays whole, since its body has no calls that could run together. */
  #trySplit(call: IssuedCall): boolean {
    const epoch = this.#epoch;
    const { scout, futexes } = epoch.board;
    const body = this.#bodies[epoch.slots.get(call.number, Field.Task)]!;
    const split = (this.#split = { call, ready: 0, isSettled: false, isOver: false });
    const first = epoch.window.next;
    this.#tried.add(call);
    scout.splitting.set(this.parent);
    epoch.runNested(() => {
      body(this.#inputsOf(call));
      const isLink = split.ready === 1 && epoch.window.next === first + 1;
      if (isLink && this.#links++ < MOST_LONE_INNER_CALLS) this.#settle(split);
    });
    takeAbandonment();
    this.#split = undefined;
    scout.splitting.set(0);
    futexes.main.wake();
    const inner = Array.from({ length: Math.min(epoch.window.next - first, WINDOW) }, (_, back) =>
      epoch.window.at(epoch.window.next - 1 - back),
    ).filter((each) => each !== undefined);
    if (!split.isSettled) {
      this.#held = this.#held.filter(({ number }) => number < first);
      for (const each of inner) if (!each.dispatched && each.stage !== 'failed') epoch.squashed(each);
    } else if (inner.every(({ stage }) => stage !== 'waiting'))
      for (const each of inner) this.#ignoreResult(each);
    return split.isSettled;
  }

  /** Only the body's own result is made from it, and that is the main program's work. */
  #ignoreResult(call: IssuedCall): void {
    call.waiters = undefined;
    this.#epoch.slots.set(call.number, Field.Awaited, call.seesContext ? Interest.Files : Interest.None);
  }

  #settle(split: Split): void {
    if (split.isSettled || split.isOver) return;
    const { board, window } = this.#epoch;
    const { call } = split;
    // It may have ended on its worker in the meantime.
    split.isOver = window.at(call.number) !== call || call.stage !== 'running';
    if (split.isOver) return;
    split.isSettled = true;
    board.scout.splits[call.number % WINDOW] = call.number + 1;
    if (call.dispatched) board.cancel(call.number);
    else this.#epoch.leaveToMain(call, because('split'));
  }

  /** As they were at the call. The scout's own objects have moved on, apart from the large ones that calls share. */
  #inputsOf({ number, graph, task, uncut }: IssuedCall): unknown[] {
    const { slots, board, realm, window } = this.#epoch;
    const bytes = slots.read(number, Payload.Input);
    const label = readLabel(bytes);
    const plans = slots.plans(number);
    const tables = [...(graph!.tables ?? [])];
    if (plans.length > 0) window.awaitWriteBacks(0, number - 1, () => this.#epoch.isCancelled);
    const { roots } = decodeInput(bytes, realm, {
      apart: label && { block: graph!.block!, label: label.bytes },
      nextTable: () => tables.shift()!,
      memoryFor: (index, length) => {
        const memory = new Uint8Array(length);
        gather(plans[index], board.arena, memory.buffer, 0);
        return memory;
      },
    });
    if (uncut) for (const { input } of task.stores!.inputs) roots[input] = uncut[input];
    return roots;
  }
}
