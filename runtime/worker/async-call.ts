import { createHook } from 'node:async_hooks';
import { performance } from 'node:perf_hooks';
import { setImmediate } from 'node:timers';
import { inspect } from 'node:util';
import { isReporting } from '../effects/files/calls/asynchronous.js';
import { scopeSource, type Scope } from '../effects/files/calls/scope.js';
import { isOfWrite } from '../effects/files/independence.js';
import type { Observation } from '../effects/files/types.js';
import { isAbandoned, markAbandoned } from '../effects/io/abandon.js';
import { CHANGES_EARLY, type Opening, type Waits } from '../effects/io/awaits.js';
import { asyncTaskLeftWorkBehind, onInterrupt } from '../effects/io/guards.js';
import { peekOutput, takeOutput } from '../effects/io/capture.js';
import { currentNotes } from '../effects/io/responses.js';
import { isPlainWrite, type Output } from '../effects/io/transcript.js';
import {
  hadOutsideEffect,
  hasBegunOutsideEffect,
  mayHaveOutsideEffects,
  revokePermit,
} from '../effects/io/turn.js';
import { currentRunNotes } from '../effects/sandbox/past-runs.js';
import type { Board } from '../shared/board.js';
import { now } from '../shared/clock.js';
import { Field, Payload, CallState, type Conditions } from '../shared/slots.js';
import { because } from '../shared/reasons.js';
import type { Attempt } from './attempt.js';

const BESIDE = 'while other code of the program can run';
const TIMER = `waits for a timer ${BESIDE}`;
const POLLS = `may be polling ${BESIDE}`;
const TICK = `waits for process.nextTick ${BESIDE}`;
const PRINTS = `prints between two awaits ${BESIDE}`;
const CONSOLE = `uses the console's state and awaits ${BESIDE}`;
const MEMORY = `changes memory and awaits ${BESIDE}`;
const FILES = `uses files synchronously and awaits ${BESIDE}`;
import { isImporting } from './late-imports.js';

/** A call that goes on for longer may be waiting for a change that only the main thread would see. */
const MOST_ROUNDS = 1000;
const MOST_TURNS = 10_000;
/** The order of events that lie further apart is the same in every sequential run. */
const LONG_WAIT_MS = 20;
/** For how long the main thread is kept waiting for a call that may prove to be whole. */
const WHOLE_PATIENCE_MS = 20;

/** The same for one that may prove to be silent, in its timers' delays and in their number. */
const SILENT_PATIENCE_MS = 50;
const MOST_SILENT_TIMERS = 16;

const MICROTASKS = new Set(['PROMISE', 'Microtask', 'TickObject']);

const idleMs = (): number => performance.nodeTiming.idleTime;
const files = (): Scope | undefined => scopeSource()?.scope;
const printed = (): number => peekOutput()?.actions.length ?? 0;

function hasWritten(): boolean {
  const scope = files();
  return scope !== undefined && scope.files.revision + scope.descriptors.count > 0;
}

function isPending(promise: Promise<unknown>): boolean {
  const options = { depth: 0, maxArrayLength: 0, maxStringLength: 0, customInspect: false };
  return /^Promise \{\s*<pending>/.test(inspect(promise, options));
}

/** Runs one try of an async call, and finds out whether the program could tell that it did not run in place. */
export class AsyncCall {
  static #current: AsyncCall | undefined;
  static #isHooked = false;
  readonly #board: Board;
  readonly #attempt: Attempt;
  readonly #call: number;
  /** Its tags ask for what only a worker can do. */
  readonly #needsWorker: boolean;
  #phase: 'body' | 'microtasks' | 'turns' | 'over' = 'body';
  /** The resources of the opening whose callbacks need no turn of the event loop. */
  readonly #microtasks = new Set<number>();
  #microtasksRun = 0;
  #usesTicks = false;
  #rounds = 0;
  #turns = 0;
  #timers = 0;
  #delayMs = 0;
  #output: Output | undefined;
  #obstacle: string | undefined;
  /** What it had done by its first `await`. */
  #fileUses = 0;
  #printed = 0;
  /** It has changed a file, or has had one open, before its last round of microtasks. */
  #writesEarly = false;
  /** Whether it had used files by its first `await`. */
  #hadFiles = false;
  /** It may have outside effects. */
  #isPermitted = false;
  #isPublished = false;
  #isOwnTurn = false;
  #firstTurn = 0;
  /** The thread's idle time at its start, and when it was first seen to have printed, and changed a file. */
  #idleAtStart = 0;
  #idleAtPrint = Infinity;
  #idleAtChange = Infinity;
  /** The same when it was last searched for early changes. */
  #idleAtLook = 0;
  #stop: (() => void) | undefined;

  constructor(board: Board, attempt: Attempt, call: number, needsWorker: boolean) {
    this.#board = board;
    this.#attempt = attempt;
    this.#call = call;
    this.#needsWorker = needsWorker;
  }

  /** The hook stays on, since turning it on and off costs more than a short call. */
  static #watch(call: AsyncCall): void {
    AsyncCall.#current = call;
    if (AsyncCall.#isHooked) return;
    AsyncCall.#isHooked = true;
    const init = (id: number, type: string, _: number, resource: object): void => {
      const current = AsyncCall.#current;
      if (current === undefined) return;
      current.#noteWork(id, type, resource);
      if (type === 'PROMISE' && isImporting(init))
        markAbandoned('uses a package that imports another as it runs');
    };
    createHook({
      init,
      before(id) {
        if (AsyncCall.#current) AsyncCall.#current.#noteCallback(id);
      },
    }).enable();
  }

  /** Comes every few milliseconds in which this thread is free. */
  static pulse(): void {
    if (AsyncCall.#current) AsyncCall.#current.#pulse();
  }

  async run(): Promise<CallState> {
    const { slots } = this.#board;
    const call = this.#call;
    // The main thread goes by the opening of an earlier try, once it has been told of that.
    this.#isPublished = slots.state(call) === CallState.Suspended;
    if (!this.#isPublished) slots.discard(call, Payload.EarlyOutput);
    AsyncCall.#watch(this);
    let promise: Promise<unknown>;
    try {
      promise = this.#attempt.run() as Promise<unknown>;
    } catch (error) {
      AsyncCall.#current = undefined;
      return this.#attempt.conclude(error, true);
    }
    const suspends = isPending(promise);
    if (suspends) this.#suspend();
    const { value, threw, waits } = await new Promise<{ value: unknown; threw: boolean; waits?: Waits }>(
      (resolve) => {
        const end = (value: unknown, threw: boolean): void =>
          resolve({ value, threw, waits: this.#end(suspends, threw) });
        // After a callback of the task's has thrown, its promise may never settle.
        onInterrupt((this.#stop = () => end(undefined, false)));
        promise.then(
          (value) => end(value, false),
          (error) => end(error, true),
        );
      },
    );
    // A request that the body has not waited for is better never sent from here.
    if (!hadOutsideEffect()) revokePermit();
    const leftWork = (await asyncTaskLeftWorkBehind()) || currentNotes()?.isWaiting === true;
    if (this.#attempt.task.unordered && (leftWork || isAbandoned())) {
      // The run in place will want the responses and programs that are still under way.
      revokePermit();
      await Promise.all([currentNotes()?.finish(), currentRunNotes()?.finish()]);
    }
    const state = this.#attempt.conclude(value, threw, leftWork);
    if (waits && state !== CallState.Abandoned)
      slots.putData(call, Payload.Conditions, {
        ...slots.readData<Conditions>(call, Payload.Conditions),
        waits,
      });
    return state;
  }

  #pulse(): void {
    if (this.#phase !== 'turns') return;
    this.#noteEffects();
    if (idleMs() - this.#idleAtPrint > LONG_WAIT_MS) this.#object(PRINTS);
    const mayBeWhole = this.#mayBeWhole() && now() - this.#firstTurn < WHOLE_PATIENCE_MS;
    if (!mayBeWhole && !this.#mayBeSilent()) this.#publish();
    if (idleMs() - this.#idleAtLook > LONG_WAIT_MS && this.#isMarked('watched')) {
      this.#idleAtLook = idleMs();
      if (this.#changesEarly()) this.#object(CHANGES_EARLY);
    }
    if (this.#isPublished) this.#giveUpIfUseless();
  }

  /** The body has reached its first `await`. */
  #suspend(): void {
    const { retries, timeoutMs, awaited } = this.#attempt.task;
    this.#phase = 'microtasks';
    this.#isPermitted = mayHaveOutsideEffects();
    this.#idleAtStart = idleMs();
    if (this.#attempt.changesMemory()) this.#object(MEMORY);
    // Only a write to a stream can be left out again, if the call must run in place after all.
    const usesConsole = peekOutput()?.actions.every(isPlainWrite) === false;
    if (usesConsole) this.#object(CONSOLE);
    const usesFiles = this.#checkFiles();
    // Output must wait for the check of the files that it may show, and a failed try must leave none.
    const holdsOutput =
      usesConsole || usesFiles || retries || (timeoutMs !== undefined && awaited === 'alone');
    if (!holdsOutput) this.#output = takeOutput();
    this.#printed = printed();
    this.#fileUses = files()?.uses ?? 0;
    files()?.files.observer.beginPhase();
    this.#hadFiles = files() !== undefined;
    this.#writesEarly = hasWritten();
    this.#countRounds();
  }

  /** Follows the call's microtasks round by round, until they end or stop. */
  #countRounds(): void {
    let [seen, hadPrinted, hadWritten] = [this.#microtasksRun, false, false];
    const round = (): void => {
      if (this.#phase !== 'microtasks') return;
      // Nothing else has run in this round, so the call is waiting for something else.
      if (this.#microtasksRun === seen + 1) return this.#awaitTurn();
      if (hadPrinted) this.#object(PRINTS);
      this.#writesEarly ||= hadWritten;
      if (++this.#rounds > MOST_ROUNDS) {
        this.#object(POLLS);
        return this.#beginTurns();
      }
      [seen, hadPrinted, hadWritten] = [this.#microtasksRun, printed() > this.#printed, hasWritten()];
      queueMicrotask(round);
    };
    queueMicrotask(round);
  }

  #awaitTurn(): void {
    this.#isOwnTurn = true;
    setImmediate(() => {});
    this.#isOwnTurn = false;
  }

  #noteWork(id: number, type: string, resource: object): void {
    const isOpening = this.#phase !== 'turns';
    if (MICROTASKS.has(type)) {
      if (isOpening) this.#microtasks.add(id);
      if (type === 'TickObject') this.#usesTicks = true;
    } else if (type === 'Timeout')
      this.#noteTimer((resource as { _idleTimeout?: number })._idleTimeout ?? Infinity);
    else if (type !== 'Immediate' || this.#isOwnTurn) return;
    // After I/O, it is no longer fixed in which turn of the event loop the call is.
    else if ((isOpening || this.#timers > 0) && !isReporting()) this.#noteTimer(0);
    else if (++this.#turns > MOST_TURNS) this.#object(POLLS);
  }

  #noteTimer(delayMs: number): void {
    this.#delayMs += delayMs;
    this.#timers++;
    this.#object(TIMER);
  }

  #noteCallback(id: number): void {
    if (this.#phase === 'turns') this.#noteEffects();
    else if (this.#microtasks.has(id)) this.#microtasksRun++;
    else if (this.#phase === 'microtasks') this.#beginTurns();
  }

  #noteEffects(): void {
    if (this.#idleAtPrint === Infinity && printed() > this.#printed) this.#idleAtPrint = idleMs();
    if (this.#idleAtChange === Infinity && files()?.files.revision) this.#idleAtChange = idleMs();
  }

  /** Any other obstacle outweighs those that a whole or a silent call overcomes. */
  #object(obstacle: string): void {
    if (this.#obstacle === undefined || this.#obstacle === FILES || this.#obstacle === TIMER)
      this.#obstacle = obstacle;
  }

  #checkFiles(): boolean {
    const usesFiles = files()?.isUsedSynchronously === true;
    if (usesFiles) this.#obstacle ??= FILES;
    return usesFiles;
  }

  #beginTurns(): void {
    this.#phase = 'turns';
    this.#firstTurn = now();
    this.#checkFiles();
    if (printed() > this.#printed) this.#object(PRINTS);
    if (this.#rounds > 0 && this.#attempt.changesMemory()) this.#object(MEMORY);
    if (!this.#mayBeWhole() && !this.#mayBeSilent()) this.#publish();
  }

  /** Whether it would retire at the call, with the files that it has used there, if it ended now. */
  #mayBeWhole(): boolean {
    if (this.#obstacle !== FILES || this.#attempt.sharesMemory || this.#isPermitted) return false;
    return files()?.uses === this.#fileUses && printed() === this.#printed;
  }

  /** Whether short timers are all that it has waited for, and its result is all that can be seen of it. */
  #mayBeSilent(): boolean {
    if (this.#obstacle !== TIMER || this.#attempt.task.awaited !== 'together' || this.#isPermitted)
      return false;
    if (this.#timers > MOST_SILENT_TIMERS || this.#delayMs > SILENT_PATIENCE_MS) return false;
    return !files()?.uses && printed() === 0;
  }

  #writeConditions(): Observation[] | undefined {
    const { observer } = files()!.files;
    const late = this.#hadFiles ? observer.ofPhase : observer.observations;
    return !this.#writesEarly && late.every(isOfWrite) ? late : undefined;
  }

  #changesEarly(): boolean {
    const idle = idleMs();
    if (idle - this.#idleAtChange > LONG_WAIT_MS) return true;
    return idle - this.#idleAtStart > LONG_WAIT_MS && this.#attempt.changesMemory();
  }

  /** Whether the main thread has set this word for the call. */
  #isMarked(word: 'watched' | 'accompanied'): boolean {
    const board = this.#board;
    return board.workers[board.slots.get(this.#call, Field.Worker)][word].get() === this.#call + 1;
  }

  #giveUpIfUseless(): void {
    if (this.#obstacle === undefined || this.#needsWorker || hasBegunOutsideEffect()) return;
    if (this.#attempt.task.awaited === 'alone' && !this.#isMarked('accompanied')) return;
    markAbandoned(because('otherCodeRuns', this.#obstacle));
    this.#stop?.();
  }

  #describe(rest?: Opening): void {
    const opening: Opening = {
      state: this.#attempt.state,
      output: this.#output,
      obstacle: this.#obstacle,
      staysOnWorker: !isAbandoned() && (this.#needsWorker || this.#isPermitted),
      ...rest,
    };
    this.#isPublished = true;
    this.#board.slots.putData(this.#call, Payload.EarlyOutput, opening);
  }

  /** Lets the main program go on. */
  #publish(): void {
    if (this.#isPublished) return;
    this.#isPublished = true;
    this.#giveUpIfUseless();
    this.#describe();
    this.#board.slots.suspend(this.#call);
    this.#board.tellMain(this.#call);
  }

  #end(suspends: boolean, threw: boolean): Waits | undefined {
    const phase = this.#phase;
    // The promise of a call that was stopped may settle during a later call.
    if (phase === 'over') return undefined;
    this.#phase = 'over';
    AsyncCall.#current = undefined;
    // One of these is the callback that has led here.
    if (phase === 'body' && this.#microtasksRun > 1) markAbandoned('leaves a promise behind');
    if (!suspends) return undefined;
    const rounds = phase === 'microtasks' ? this.#rounds : undefined;
    if (rounds !== undefined) this.#checkFiles();
    if (rounds !== undefined && this.#usesTicks) this.#object(TICK);
    const idle = idleMs();
    if (idle - this.#idleAtPrint > LONG_WAIT_MS) this.#object(PRINTS);
    const isWhole = !this.#isPublished && this.#mayBeWhole();
    if (isWhole) this.#obstacle = undefined;
    const isSilent = !threw && this.#mayBeSilent() && !this.#attempt.changesMemory();
    const onlyUsesFiles = rounds !== undefined && this.#obstacle === FILES && this.#printed === 0;
    const writeConditions = onlyUsesFiles ? this.#writeConditions() : undefined;
    if (!this.#isPublished) this.#describe({ rounds, isWhole, isSilent, writeConditions });
    return { idleMs: idle - this.#idleAtStart, obstacle: this.#obstacle, changesEarly: this.#changesEarly() };
  }
}
