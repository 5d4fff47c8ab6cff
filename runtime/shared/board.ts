import { performance } from 'node:perf_hooks';
import type { Terminal } from '../effects/io/output.js';
import type { Manifest } from '../manifest.js';
import { Arena } from './arena.js';
import { Feed } from './feed.js';
import { BREAKDOWN, Field, Payload, Slots, CallState, WINDOW } from './slots.js';
import { Turns } from './turns.js';
import { because, decodeReason, encodeReason, type Reason } from './reasons.js';
import { FED_PER_WORKER, CROWDED_BYTES } from './policy.js';

/** All that a thread needs to join a run. Plugins add members of their own. */
export interface Setup {
  readonly manifest: Manifest;
  /** Local ones. */
  readonly workers: number;
  /** A thread takes every call from the queues, as the worker after the last, and has it run here or on another host. */
  readonly hasDispatcher?: boolean;
  /** Outcomes are kept beyond the run. Only workers keep them, so every call insists on one. */
  readonly keepsOutcomes?: boolean;
  readonly terminal: Terminal;
  /** The folder for versions of files. It is made when it is first needed. */
  readonly staging: string;
  readonly control: SharedArrayBuffer;
  readonly slots: SharedArrayBuffer;
  readonly arena: SharedArrayBuffer;
  readonly feeds: SharedArrayBuffer;
  readonly turns: SharedArrayBuffer;
}

/** Workers are numbered from 0, and the other threads from here down. */
export const enum Role {
  Scout = -1,
  Main = -2,
  Coordinator = -3,
}

export const enum Word {
  /** Epochs are numbered from 1. These hold the number of the latest to reach that stage. */
  Requested,
  Started,
  Ended,
  Cancelled,
  /** The scout is back, and has nothing more to do for it. */
  Closed,
  /** The number of the first call of the epoch that has started. */
  FirstCall,
  /** Calls below these numbers have been issued, and are no longer needed by the main program. */
  Issued,
  Retired,
  /** The call whose progress, or the count of retired calls which, a sleeping thread wants to hear of. */
  MainAwaits,
  ScoutAwaits,
  /** The number, plus 1, of the call that the main program is waiting for the scout to issue. */
  MainStarves,
  /** The latest call of a long run in which each has had to wait for the one before it. */
  ChainEnd,
  /** How many members the frame has that the scout will issue next. */
  Filling,
  /** Counts up while the scout is in a long loop. */
  Strides,
  /** 1 if a call that others wait for has finished, and the scout has not been woken for it. */
  Unheard,
  IdleWorkers,
  /** How many calls can run at once, and how many are running on remote workers. */
  Capacity,
  BusyAbroad,
  /** Counts the remote calls that must be stopped. */
  Cancellations,
  /** 1 once the dispatcher has taken leave of the other hosts. */
  Parted,
  /** 1 once the process is ending, after which no call may start. */
  Exiting,
  /** 1 once a thread that the run needs has failed. `BREAKDOWN` holds the reason. */
  Broken,
  /** Milliseconds for which small tasks run in place. The coordinator clears it when they are over. */
  BackOff,
  /** 1 while so many versions of files wait to retire that workers should make no more. */
  StagingIsFull,
  /** A bit for each task whose large inputs have changed where the scout took them to stay the same. */
  Restless,
  /** The `TableTrouble` of the present epoch. */
  TableTrouble,
  /** The number, plus 1, of an abandoned call that the scout must send round again, now that its turn has come. */
  Turn,
  /** The latest epoch in which the scout must issue no more calls. */
  Drained,
  /** Threads sleep on these. */
  MainFutex,
  AsyncFutex,
  ScoutFutex,
  WorkerFutex,
  CoordinatorFutex,
  HandedFutex,
  /** Calls that had to wait are older than the others, so they have their own queue, which goes first. */
  UrgentHead,
  UrgentTail,
  FreshHead,
  FreshTail,
  /** The calls that the dispatcher hands to local workers. */
  HandedHead,
  HandedTail,
  Count,
}

export const enum WorkerWord {
  /** Its call's number plus 1, or 0. */
  Current,
  /** The same, for a call that must be stopped. */
  Cancelled,
  FinishedCount,
  ThreadId,
  /** Counts up while its async task leaves the thread idle. */
  Pulse,
  /** Whether an add-on is at work on its thread. */
  Native,
  /** As `Current`, for an async call beside which the program has turned out to run other code, and timers. */
  Accompanied,
  Watched,
}

export const PULSE_MS = 2;

/** As `MainAwaits`: the thread in the main program's role wants to hear of every call. */
export const ANY_CALL = -2;

/** A call that was squashed, or taken out of turn, keeps its place for a while. */
const QUEUE_LENGTH = 2 * WINDOW;
const CHOICE = 64;

/** A cache line for each word, so that threads do not contend for their neighbours. */
const LINE = 16;
const URGENT_QUEUE = Word.Count * LINE;
const FRESH_QUEUE = URGENT_QUEUE + QUEUE_LENGTH;
const HANDED_QUEUE = FRESH_QUEUE + QUEUE_LENGTH;
const WORKERS = HANDED_QUEUE + QUEUE_LENGTH;
const WORKER_WORDS = LINE + WINDOW;

const origin = performance.timeOrigin;
/** Fake clocks replace the global, or give it a `now` of its own. */
const sinceOrigin = (Reflect.getPrototypeOf(performance) as typeof performance).now.bind(performance);

/** Milliseconds on a clock that all threads share. */
export function now(): number {
  return origin + sinceOrigin();
}

/** Taken before the guards. Unlike `process.exit`, it calls no listener that a package has added. */
const endThread = (process as unknown as { reallyExit(code: number): void }).reallyExit.bind(process, 0);

/** The shared memory through which the main program, the scout and the workers talk. */
export class Board {
  readonly setup: Setup;
  readonly arena: Arena;
  readonly slots: Slots;
  readonly turns: Turns;
  readonly #words: Int32Array;
  readonly #runsUserCode: boolean;

  static createBuffers(
    workers: number,
    tasks: number,
  ): Pick<Setup, 'control' | 'slots' | 'arena' | 'feeds' | 'turns'> {
    const control = new SharedArrayBuffer(4 * (WORKERS + (workers + 1) * WORKER_WORDS + tasks));
    return {
      control,
      slots: Slots.createBuffer(),
      arena: Arena.createBuffer(),
      feeds: Feed.createBuffer(workers + 1),
      turns: Turns.createBuffer(tasks),
    };
  }

  constructor(setup: Setup, thread: number) {
    this.setup = setup;
    this.arena = new Arena(setup.arena, Board.lockOwner(thread));
    this.slots = new Slots(setup.slots, this.arena);
    this.turns = new Turns(setup.turns);
    this.#words = new Int32Array(setup.control);
    this.#runsUserCode = thread >= (Role.Scout as number) && thread < setup.workers;
  }

  static lockOwner(thread: number): number {
    return thread - Role.Coordinator + 1;
  }

  get(word: Word): number {
    return Atomics.load(this.#words, word * LINE);
  }

  set(word: Word, value: number): void {
    Atomics.store(this.#words, word * LINE, value);
  }

  add(word: Word, amount: number): void {
    Atomics.add(this.#words, word * LINE, amount);
  }

  /** Stores `to` if it finds `from`, and gives what it found. */
  exchange(word: Word, from: number, to: number): number {
    return Atomics.compareExchange(this.#words, word * LINE, from, to);
  }

  exchangeOf(worker: number, word: WorkerWord, from: number, to: number): number {
    return Atomics.compareExchange(this.#words, WORKERS + worker * WORKER_WORDS + word, from, to);
  }

  getOf(worker: number, word: WorkerWord): number {
    return Atomics.load(this.#words, WORKERS + worker * WORKER_WORDS + word);
  }

  setOf(worker: number, word: WorkerWord, value: number): void {
    Atomics.store(this.#words, WORKERS + worker * WORKER_WORDS + word, value);
  }

  /** Whether the scout should wait for a condition that guards a call of `task`, rather than pass it over. */
  isWorthWaitingFor(task: number): boolean {
    return Atomics.load(this.#words, this.#words.length - 1 - task) === 1;
  }

  setWorthWaitingFor(task: number): void {
    Atomics.store(this.#words, this.#words.length - 1 - task, 1);
  }

  /** As `get`, but it may lag: for a word that a hot loop polls. */
  load(word: Word): number {
    return this.#words[word * LINE];
  }

  /** As `set`, but others may see it late: for a word that a hot loop writes. */
  store(word: Word, value: number): void {
    this.#words[word * LINE] = value;
  }

  wake(futex: Word): void {
    this.add(futex, 1);
    Atomics.notify(this.#words, futex * LINE, 1);
  }

  /**
   * `seen` must have been read before the look that found nothing to do, or a wake-up could be missed.
   *
   * Once the run is over, the scout and the workers end here instead, and each wakes the next. Node would end them one
   * after another, and would wait for ever for one that has outlived its termination, as it can while it loads a module.
   */
  sleep(futex: Word, seen: number, timeoutMs = Infinity): void {
    if (this.#runsUserCode && this.get(Word.Exiting) === 1) {
      this.wake(futex);
      endThread();
    }
    Atomics.wait(this.#words, futex * LINE, seen, timeoutMs);
  }

  async sleepAsync(futex: Word, seen: number, timeoutMs = Infinity): Promise<void> {
    await Atomics.waitAsync(this.#words, futex * LINE, seen, timeoutMs).value;
  }

  tellMain(call: number): void {
    const awaited = this.get(Word.MainAwaits);
    if (awaited === call || awaited === ANY_CALL) this.wake(Word.MainFutex);
  }

  /** Whether so many results wait to retire that only the call which the main program needs may start. */
  get isCrowded(): boolean {
    return this.arena.liveBytes > CROWDED_BYTES || this.load(Word.StagingIsFull) === 1;
  }

  folderOf(call: number): string {
    return `${this.setup.staging}/${call}`;
  }

  /** Only the scout adds to the queues. */
  enqueue(call: number, urgent: boolean): void {
    const tailWord = urgent ? Word.UrgentTail : Word.FreshTail;
    const tail = this.get(tailWord);
    this.#words[(urgent ? URGENT_QUEUE : FRESH_QUEUE) + (tail & (QUEUE_LENGTH - 1))] = call;
    this.slots.setReadyAt(call, now());
    this.slots.setState(call, CallState.Ready);
    this.set(tailWord, tail + 1);
    if (urgent || this.get(Word.IdleWorkers) > 0) this.wake(Word.WorkerFutex);
  }

  /** Takes a ready call for `worker`, or gives -1. Choosing the oldest is worth its cost only between long calls. */
  claim(worker: number, chooses = false): number {
    for (;;) {
      let call = chooses ? this.#olderThanHead() : -1;
      if (call < 0) call = this.#dequeue(Word.UrgentHead, Word.UrgentTail, URGENT_QUEUE);
      if (call < 0) call = this.#dequeue(Word.FreshHead, Word.FreshTail, FRESH_QUEUE);
      if (call < 0 || this.get(Word.Exiting) === 1) return -1;
      // A squashed call stays in its queue, and its slot may since have gone to a later call.
      if (this.get(Word.Issued) - call > WINDOW) continue;
      this.setOf(worker, WorkerWord.Current, call + 1);
      if (this.slots.changeState(call, CallState.Ready, CallState.Running)) {
        this.slots.set(call, Field.Worker, worker);
        return call;
      }
      this.setOf(worker, WorkerWord.Current, 0);
    }
  }

  /** The dispatcher passes a call that it has claimed to the local workers. */
  hand(call: number): void {
    const tail = this.get(Word.HandedTail);
    this.#words[HANDED_QUEUE + (tail & (QUEUE_LENGTH - 1))] = call;
    this.set(Word.HandedTail, tail + 1);
    this.wake(Word.HandedFutex);
  }

  /** Takes such a call for `worker`, or gives -1. */
  takeHanded(worker: number): number {
    const call =
      this.get(Word.Exiting) === 1 ? -1 : this.#dequeue(Word.HandedHead, Word.HandedTail, HANDED_QUEUE);
    if (call < 0) return -1;
    this.setOf(worker, WorkerWord.Current, call + 1);
    this.slots.set(call, Field.Worker, worker);
    return call;
  }

  /** Called by the call's worker, or for it once it is dead. */
  finish(worker: number, call: number, state: CallState, isShort = false): void {
    const count = this.getOf(worker, WorkerWord.FinishedCount);
    this.#words[WORKERS + worker * WORKER_WORDS + LINE + (count & (WINDOW - 1))] = call;
    this.setOf(worker, WorkerWord.Current, 0);
    const suspended = this.slots.has(call, Payload.EarlyOutput);
    this.slots.setState(call, state);
    this.setOf(worker, WorkerWord.FinishedCount, count + 1);
    if (suspended) this.wake(Word.AsyncFutex);
    if (this.slots.get(call, Field.Awaited) > 0) this.set(Word.Unheard, 1);
    // Waking a thread costs as much as a short call, so the scout hears of several at once while workers are fed.
    if (!isShort || this.#queued() < FED_PER_WORKER * this.load(Word.Capacity)) this.tellScout();
    this.tellMain(call);
    if (this.setup.hasDispatcher && worker < this.setup.workers) this.wake(Word.WorkerFutex);
  }

  tellScout(): void {
    if (this.get(Word.Unheard) === 0) return;
    this.set(Word.Unheard, 0);
    this.wake(Word.ScoutFutex);
  }

  /** The call that was the `count`th that `worker` finished. */
  finishedBy(worker: number, count: number): number {
    return this.#words[WORKERS + worker * WORKER_WORDS + LINE + (count & (WINDOW - 1))];
  }

  /** The outcome of an abandoned call is the reason. */
  explain(call: number, reason: Reason | string): void {
    this.slots.put(call, Payload.Outcome, encodeReason(reason));
  }

  reasonOf(call: number): Reason {
    return decodeReason(this.slots.read(call, Payload.Outcome));
  }

  breakDown(error: unknown): void {
    const [cause] = (error instanceof Error ? error.message : String(error)).split('\n');
    this.explain(BREAKDOWN, because('lostWorker', ` (${cause})`));
    this.set(Word.Broken, 1);
    this.wake(Word.MainFutex);
  }

  /** Asks the coordinator to end the thread that runs `call`, or the dispatcher to call it back. */
  cancel(call: number): void {
    if (this.setup.hasDispatcher && this.slots.get(call, Field.Cancelled) === 0) {
      this.slots.set(call, Field.Cancelled, 1);
      this.add(Word.Cancellations, 1);
      this.wake(Word.WorkerFutex);
    }
    for (let worker = 0; worker < this.setup.workers; worker++) {
      if (this.getOf(worker, WorkerWord.Current) !== call + 1) continue;
      this.setOf(worker, WorkerWord.Cancelled, call + 1);
      this.wake(Word.CoordinatorFutex);
    }
  }

  /** The oldest ready call near the head of the urgent queue, unless that is the head. Retirement waits for it. */
  #olderThanHead(): number {
    const head = this.get(Word.UrgentHead);
    const count = Math.min(this.get(Word.UrgentTail) - head, CHOICE);
    const at = (place: number): number => this.#words[URGENT_QUEUE + ((head + place) & (QUEUE_LENGTH - 1))];
    const isReady = (call: number): boolean =>
      this.get(Word.Issued) - call <= WINDOW && this.slots.state(call) === CallState.Ready;
    let oldest = 0;
    for (let place = 1; place < count; place++)
      if (at(place) < at(oldest) && isReady(at(place))) oldest = place;
    return oldest > 0 ? at(oldest) : -1;
  }

  #queued(): number {
    return (
      this.get(Word.UrgentTail) -
      this.get(Word.UrgentHead) +
      this.get(Word.FreshTail) -
      this.get(Word.FreshHead)
    );
  }

  #dequeue(headWord: Word, tailWord: Word, queue: number): number {
    for (;;) {
      const head = this.get(headWord);
      if (head === this.get(tailWord)) return -1;
      const call = this.#words[queue + (head & (QUEUE_LENGTH - 1))];
      if (Atomics.compareExchange(this.#words, headWord * LINE, head, head + 1) === head) return call;
    }
  }
}
