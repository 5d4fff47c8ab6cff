import type { Terminal } from '../effects/io/output.js';
import type { Manifest } from '../manifest.js';
import { Arena } from './arena.js';
import { now } from './clock.js';
import {
  futexWords,
  hostWords,
  programWords,
  scoutWords,
  signalWords,
  workerWords,
  ANY_CALL,
  CLAIMING,
} from './control.js';
import { CallQueue } from './queue.js';
import { SharingWords } from './sharing.js';
import { WordAllocator, type Futex } from './words.js';
import { Feed } from './feed.js';
import { BREAKDOWN, Field, Payload, Slots, CallState, WINDOW } from './slots.js';
import { Turns } from './turns.js';
import { because, decodeReason, encodeReason, type Reason } from './reasons.js';
import { FED_PER_WORKER, CROWDED_BYTES } from './policy/index.js';

/** All that a thread needs to join a run. Plugins add members of their own. */
export interface Setup {
  readonly manifest: Manifest;
  /** Local ones. */
  readonly workers: number;
  /** A thread takes every call from the queues, as the worker after the last, and has it run here or on another host. */
  readonly hasDispatcher?: boolean;
  /** The modules of plug-ins, which it sends to other hosts with the tasks' code. */
  readonly plugInFiles?: readonly string[];
  /** Outcomes are kept beyond the run. Only workers keep them, so every call insists on one. */
  readonly keepsOutcomes?: boolean;
  /** Some that were kept can be found only by an input in one piece, without blocks. */
  readonly needsWholeInputs?: boolean;
  /** Set if the main thread runs calls too: the time at which it began. */
  readonly sharesSince?: number | undefined;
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

export const PULSE_MS = 2;

function layOutControl(from: WordAllocator, workers: number, tasks: number) {
  return {
    program: programWords(from, tasks),
    scout: scoutWords(from),
    hosts: hostWords(from),
    signals: signalWords(from),
    futexes: futexWords(from),
    sharing: new SharingWords(from, tasks),
    /** The last is the dispatcher. */
    workers: Array.from({ length: workers + 1 }, () => workerWords(from)),
    /** Calls that had to wait are older than the others, so they have their own queue, which goes first. */
    urgent: new CallQueue(from),
    fresh: new CallQueue(from),
    /** The calls that the dispatcher hands to local workers. */
    handed: new CallQueue(from),
  };
}

type ControlWords = ReturnType<typeof layOutControl>;

/** Taken before the guards. Unlike `process.exit`, it calls no listener that a package has added. */
export const endThread = (process as unknown as { reallyExit(code: number): void }).reallyExit.bind(
  process,
  0,
);

/** One thread's view of the shared memory, and the steps by which a call goes from a queue to a worker and back. */
export class Board {
  readonly setup: Setup;
  readonly arena: Arena;
  readonly slots: Slots;
  readonly turns: Turns;
  readonly program: ControlWords['program'];
  readonly scout: ControlWords['scout'];
  readonly hosts: ControlWords['hosts'];
  readonly signals: ControlWords['signals'];
  readonly futexes: ControlWords['futexes'];
  readonly workers: ControlWords['workers'];
  readonly sharing: SharingWords;
  readonly urgent: CallQueue;
  readonly fresh: CallQueue;
  readonly #handed: CallQueue;
  readonly #runsUserCode: boolean;

  static createBuffers(
    workers: number,
    tasks: number,
  ): Pick<Setup, 'control' | 'slots' | 'arena' | 'feeds' | 'turns'> {
    const measure = new WordAllocator();
    layOutControl(measure, workers, tasks);
    return {
      control: new SharedArrayBuffer(measure.usedBytes),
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
    const control = layOutControl(
      new WordAllocator(setup.control),
      setup.workers,
      setup.manifest.tasks.length,
    );
    this.program = control.program;
    this.scout = control.scout;
    this.hosts = control.hosts;
    this.signals = control.signals;
    this.futexes = control.futexes;
    this.workers = control.workers;
    this.sharing = control.sharing;
    this.urgent = control.urgent;
    this.fresh = control.fresh;
    this.#handed = control.handed;
    this.#runsUserCode = thread >= (Role.Scout as number) && thread < setup.workers;
  }

  static lockOwner(thread: number): number {
    return thread - Role.Coordinator + 1;
  }

  /**
   * Once the run is over, the scout and the workers end here instead, and each wakes the next. Node would end them one
   * after another, and would wait for ever for one that has outlived its termination, as it can while it loads a module.
   */
  sleep(futex: Futex, seen: number, timeoutMs = Infinity): void {
    if (this.#runsUserCode && this.program.exiting.get() === 1) {
      futex.wake();
      endThread();
    }
    futex.sleep(seen, timeoutMs);
  }

  tellMain(call: number): void {
    const awaited = this.program.awaits.get();
    if (awaited === call || awaited === ANY_CALL) this.futexes.main.wake();
  }

  /** Whether so many results wait to retire that only the call which the main program needs may start. */
  get isCrowded(): boolean {
    return this.arena.liveBytes > CROWDED_BYTES || this.scout.stagingIsFull.load() === 1;
  }

  folderOf(call: number): string {
    return `${this.setup.staging}/${call}`;
  }

  /** Only the scout adds to the queues, or on a remote host its session. */
  enqueue(call: number, urgent: boolean): void {
    this.slots.makeReady(call, now());
    (urgent ? this.urgent : this.fresh).push(call);
    if (urgent || this.signals.idleWorkers.get() > 0) this.futexes.workers.wake();
  }

  /**
   * Takes a ready call for `worker`, or gives -1. Choosing the oldest is worth its cost only between long calls. It
   * passes over `leaves` calls, for a main thread that runs them itself.
   */
  claim(worker: number, chooses = false, leaves = 0): number {
    const { current } = this.workers[worker];
    for (;;) {
      current.set(CLAIMING);
      let call = chooses ? this.urgent.olderThanHead(this.#isReady) : -1;
      if (call < 0) call = this.urgent.shift();
      if (call < 0) call = leaves > 0 ? this.fresh.behind(leaves, this.#isReady) : this.fresh.shift();
      if (call < 0 || this.program.exiting.get() === 1) break;
      // A squashed call stays in its queue, and its slot may since have gone to a later call.
      if (!this.#isInWindow(call)) continue;
      current.set(call + 1);
      if (this.slots.start(call, worker)) return call;
    }
    current.set(0);
    return -1;
  }

  /** The dispatcher passes a call that it has claimed to the local workers. */
  hand(call: number): void {
    this.#handed.push(call);
    this.futexes.handed.wake();
  }

  /** Takes such a call for `worker`, or gives -1. */
  takeHanded(worker: number): number {
    const call = this.program.exiting.get() === 1 ? -1 : this.#handed.shift();
    if (call < 0) return -1;
    this.workers[worker].current.set(call + 1);
    this.slots.set(call, Field.Worker, worker);
    return call;
  }

  /** Called by the call's worker, or for it once it is dead. */
  finish(worker: number, call: number, state: CallState, isShort = false): void {
    const count = this.workers[worker].finishedCount.get();
    this.workers[worker].finished[count & (WINDOW - 1)] = call;
    this.workers[worker].current.set(0);
    const suspended = this.slots.has(call, Payload.EarlyOutput);
    this.slots.end(call, state);
    this.workers[worker].finishedCount.set(count + 1);
    if (suspended) this.futexes.async.wake();
    if (this.slots.get(call, Field.Awaited) > 0) this.signals.unheard.set(1);
    // Waking a thread costs as much as a short call, so the scout hears of several at once while workers are fed.
    if (!isShort || this.urgent.length + this.fresh.length < FED_PER_WORKER * this.hosts.capacity.load())
      this.tellScout();
    this.tellMain(call);
    if (this.setup.hasDispatcher && worker < this.setup.workers) this.futexes.workers.wake();
  }

  tellScout(): void {
    if (this.signals.unheard.get() === 0) return;
    this.signals.unheard.set(0);
    this.futexes.scout.wake();
  }

  /** The call that was the `count`th that `worker` finished. */
  finishedBy(worker: number, count: number): number {
    return this.workers[worker].finished[count & (WINDOW - 1)];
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
    this.signals.broken.set(1);
    this.futexes.main.wake();
  }

  /** Asks the coordinator to end the thread that runs `call`, or the dispatcher to call it back. */
  cancel(call: number): void {
    if (this.slots.cancel(call)) this.signals.cancellations.add(1);
    if (this.setup.hasDispatcher) this.futexes.workers.wake();
    this.futexes.coordinator.wake();
  }

  /** Whether the call that `worker` is running must be stopped. */
  isStopping(worker: number): boolean {
    const call = this.workers[worker].current.get() - 1;
    return call >= 0 && this.slots.isCancelled(call);
  }

  /** For a worker whose thread has ended. Gives false if it had no call. */
  recover(worker: number, reason: Reason): boolean {
    const call = this.workers[worker].current.get() - 1;
    this.arena.releaseLockOf(Board.lockOwner(worker));
    this.workers[worker].current.set(0);
    // It may have died while it looked at a squashed call, which it did not get.
    const state = call >= 0 ? this.slots.state(call) : undefined;
    if (state !== CallState.Running && state !== CallState.Suspended) return false;
    this.explain(call, reason);
    this.finish(worker, call, CallState.Abandoned);
    return true;
  }

  #isInWindow(call: number): boolean {
    return this.scout.issued.get() - call <= WINDOW && call >= this.sharing.reached.get();
  }

  readonly #isReady = (call: number): boolean =>
    this.#isInWindow(call) && this.slots.state(call) === CallState.Ready;
}
