import type { TaskInfo } from '../manifest.js';
import { WINDOW } from './slots.js';

const enum TaskWord {
  /** The first of the latest calls that all needed their turn, plus 1. */
  FirstRefused,
  /** Calls below this number are not tried ahead of their turn. */
  HeldUntil,
  /** 1 once a call has had an outside effect on a worker and could not retire. */
  IsBarred,
  /** As the first two, for calls that the state of packages has kept in place. */
  FirstDiffering,
  DiffersUntil,
  Count,
}

/** One call that needs its turn says little of the next. */
const FEWEST_REFUSALS = 2;

/** `what` is an outside effect, and completes "The task ...". */
export function explainTurn(what: string, { unordered }: TaskInfo): string {
  return unordered
    ? `${what}, and an earlier call that did so could not end on its worker`
    : `${what}, and so waits for its turn`;
}

/** What the workers and the main program learn of each task's outside effects. What it keeps by task only predicts. */
export class Turns {
  readonly #words: Int32Array;

  /** Only the main thread writes these two. The latest epoch in which no more `@unordered` calls may start. */
  readonly #closed: Int32Array;
  /** For each slot, the number, plus 1, of the last call in it that the program has made. */
  readonly #reached: Int32Array;

  static createBuffer(tasks: number): SharedArrayBuffer {
    return new SharedArrayBuffer(4 * (1 + WINDOW + TaskWord.Count * tasks));
  }

  constructor(buffer: SharedArrayBuffer) {
    this.#closed = new Int32Array(buffer, 0, 1);
    this.#reached = new Int32Array(buffer, 4, WINDOW);
    this.#words = new Int32Array(buffer, 4 * (1 + WINDOW));
  }

  get closedEpoch(): number {
    return Atomics.load(this.#closed, 0);
  }

  /** A worker asks after it has claimed a call, and the main thread then looks for claimed calls, so none slips through. */
  close(epoch: number): void {
    Atomics.store(this.#closed, 0, epoch);
  }

  noteReached(call: number): void {
    Atomics.store(this.#reached, call % WINDOW, call + 1);
  }

  isReached(call: number): boolean {
    return Atomics.load(this.#reached, call % WINDOW) === call + 1;
  }

  /** Whether trying the call ahead of its turn would most likely be wasted. */
  isHeld(task: number, call: number): boolean {
    return call < this.#words[task * TaskWord.Count + TaskWord.HeldUntil];
  }

  noteRefusal(task: number, call: number): void {
    this.#backOff(task * TaskWord.Count + TaskWord.FirstRefused, call);
  }

  /** The same for the state of its packages. */
  keepsDiffering(task: number, call: number): boolean {
    return call < this.#words[task * TaskWord.Count + TaskWord.DiffersUntil];
  }

  noteDifference(task: number, call: number): void {
    this.#backOff(task * TaskWord.Count + TaskWord.FirstDiffering, call);
  }

  noteAgreement(task: number): void {
    const at = task * TaskWord.Count + TaskWord.FirstDiffering;
    this.#words[at] = this.#words[at + 1] = 0;
  }

  /** The longer a task has kept failing, the more of its calls are passed over before the next try. */
  #backOff(at: number, call: number): void {
    const first = (this.#words[at] ||= call + 1) - 1;
    const until = call - first + 1 >= FEWEST_REFUSALS ? Math.min(call + 2 * (call - first), 2 ** 31 - 1) : 0;
    if (until > this.#words[at + 1]) this.#words[at + 1] = until;
  }

  noteSuccess(task: number): void {
    const at = task * TaskWord.Count;
    if (this.#words[at + TaskWord.FirstRefused] !== 0) this.#words.fill(0, at, at + TaskWord.IsBarred);
  }

  /** Whether its outside effects must stay on the main thread, where nothing makes them happen twice. */
  isBarred(task: number): boolean {
    return Atomics.load(this.#words, task * TaskWord.Count + TaskWord.IsBarred) === 1;
  }

  bar(task: number): void {
    Atomics.store(this.#words, task * TaskWord.Count + TaskWord.IsBarred, 1);
  }
}
