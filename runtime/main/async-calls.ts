import type { Opening } from '../effects/io/awaits.js';
import { needsWorker, sharesMemory, type TaskInfo } from '../manifest.js';
import { now } from '../shared/clock.js';
import { Payload, CallState } from '../shared/slots.js';
import { because, isReason, type Reason } from '../shared/reasons.js';
import { TURN_MS } from '../shared/policy/index.js';
import { commit, filesHold, spansMatch, type Completion } from './commit.js';
import { hasTimers } from './event-loop.js';
import { HeldCall } from './held-call.js';
import { Microtasks } from './microtasks.js';
import type { RunAhead } from './run-ahead.js';
import type { Predictions } from './predictions.js';
import type { CallInput, ProgramState, ActualCall } from './program.js';
import { inRound } from './rounds.js';
import { Siblings } from './siblings.js';
import { countFrames } from './stack.js';
import { SuspendedCalls } from './suspended.js';
import { IdleWatch } from './waiting.js';

/** What a task's first line awaits. It gives true if the call has retired, with its `result`, and false to run the body. */
export type Resumption = () => boolean | Promise<Resumption>;

/** The steps that end any call, async or not. */
export interface Endings {
  timeOut(call: number, site: ActualCall): Completion | Reason;
  release(epoch: Predictions, call: number, site: ActualCall, ending: Completion | Reason): void;
  runInPlace(task: TaskInfo, reason: Reason, writes: number, entry: Function): void;
  deliver(ending: Completion | Reason, entry: Function): boolean;
}

const OPENS_WITH_PACKAGE = because(
  'otherCodeRuns',
  'uses a package and awaits, while other code of the program can change its settings',
);
const SHARES = because(
  'otherCodeRuns',
  'awaits no I/O, while other code of the program can change its inputs',
);

/** It goes on as soon as the call has begun. */
function hasOtherCaller({ knownFrames }: TaskInfo): boolean {
  return knownFrames !== undefined && countFrames() > knownFrames;
}

/** Decides at an async call whether its worker's run is one that the sequential program could have had. */
export class AsyncCalls {
  readonly #program: ProgramState;
  readonly #runAhead: RunAhead;
  readonly #endings: Endings;
  readonly #suspended = new SuspendedCalls();
  readonly #idleWatch = new IdleWatch();
  readonly #siblings = new Siblings();
  /** Only for a program in which the compiler expects a call to be awaited at once. */
  readonly #microtasks: Microtasks | undefined;
  /** Whether another chain of promises may be running. The calls of one `Promise.all` go by what the first has found. */
  #hasChain = false;
  /** Even calls that run ahead may wait for a server on the main thread. */
  #mayNeedMain: boolean | undefined;

  constructor(program: ProgramState, runAhead: RunAhead, endings: Endings) {
    this.#program = program;
    this.#runAhead = runAhead;
    this.#endings = endings;
    if (runAhead.hasWorkers && runAhead.manifest.tasks.some(({ awaited }) => awaited))
      this.#microtasks = new Microtasks();
  }

  /**
   * Waits until a worker has taken a call of any task. Async calls that hold every worker may be waiting for the
   * main thread's event loop. Then this gives why the call runs in place, or a promise if it must have a worker.
   */
  awaitWorker(call: number, site: ActualCall, input: CallInput): Reason | Promise<Resumption> | undefined {
    const { epoch, pool } = this.#runAhead;
    const { slots, setup } = pool!.board;
    const { task } = site;
    if (slots.state(call) !== CallState.Ready) return undefined;
    this.#mayNeedMain ??= setup.manifest.tasks.some(({ isAsync, unordered }) => isAsync && unordered);
    const insists = needsWorker(task) ? !task.isAsync : setup.keepsOutcomes;
    if (!this.#mayNeedMain && (insists || !epoch!.holdsCalls)) return undefined;
    if (this.#idleWatch.awaitStart(pool!, call)) return undefined;
    if (!task.isAsync || !needsWorker(task)) return slots.withdraw(call) ? because('mostlyWaits') : undefined;
    while (!slots.lock(call));
    return this.suspend(call, site, input, { staysOnWorker: true });
  }

  /** For a call that has got to an `await`. Gives the reason if it must run in place. */
  suspend(call: number, site: ActualCall, input: CallInput, given?: Opening): Reason | Promise<Resumption> {
    const start = now();
    const epoch = this.#runAhead.epoch!;
    const pool = this.#runAhead.pool!;
    const { board, sleptMs } = pool;
    const opening = given ?? board.slots.readData<Opening>(call, Payload.EarlyOutput)!;
    const { rounds } = opening;
    const { task } = site;
    if (!spansMatch(board, call, input)) return because('unforeseen');
    if (opening.isWhole) return this.#retireWhole(call, site, input, rounds);
    const { packages } = this.#program;
    // Only its end counts for a call that has neither printed nor used a package yet.
    const isBound = !given && (opening.output !== undefined || task.opensWithPackage || !task.packages);
    const difference = isBound ? packages.objectionTo(site, opening.state, input.objects, 0) : undefined;
    if (difference !== undefined) return difference;
    const hasWork = this.#suspended.hasPendingWork;
    if (task.awaited === undefined) this.#hasChain = true;
    else if (!epoch.holdsCalls) this.#hasChain = this.#microtasks!.mayBeQueued() || hasOtherCaller(task);
    if (!epoch.holdsCalls) this.#siblings.noteFirst(pool, call);
    const isAlone =
      task.awaited === 'alone' && !hasWork && !this.#hasChain && this.#suspended.isEmpty && !epoch.holdsCalls;
    // What it has read of a table is compared only at its end, so nothing may change that or show it before.
    if (input.tables && !(isAlone && rounds !== undefined && opening.output === undefined))
      return because('needsWhole');
    const mayKeepFiles =
      opening.writeConditions !== undefined && task.awaited === 'together' && !this.#hasChain;
    const hasOwnFiles = mayKeepFiles && this.#siblings.allowFiles(pool, call, !epoch.holdsCalls);
    // Its reads belong here, whatever other code has done since the first call, or will do before this one ends.
    if (hasOwnFiles && !filesHold(board, call)) return because('tooEarly');
    const held = new HeldCall(
      { runAhead: this.#runAhead, program: this.#program, call, site, input },
      opening,
      isAlone || hasOwnFiles,
      hasOwnFiles ? opening.writeConditions : undefined,
    );
    const objection =
      held.objection(hasWork && hasTimers()) ??
      (isAlone ? undefined : this.#whyNotRestartable(call, task, input, opening));
    if (objection !== undefined) return objection;
    const unprintable = given ? undefined : held.printOpening(opening);
    if (unprintable !== undefined) return unprintable;
    held.hold();
    const holdMs = now() - start - (pool.sleptMs - sleptMs);

    const endings = this.#endings;
    /** The task must already be awaiting what `resolve` settles. */
    const restart = (reason: Reason, resolve: (resumption: Resumption) => void): void => {
      let undo: (() => void) | undefined;
      const resume = (): boolean => {
        undo = held.rewind();
        this.#release(epoch, call, site, reason, holdMs);
        endings.runInPlace(task, reason, held.writes, resume);
        return false;
      };
      resolve(resume);
      // This follows the body's first stretch directly, so no other code sees the old inputs.
      queueMicrotask(() => undo?.());
    };
    const retire: Resumption = () => {
      const resumed = now();
      const ending = held.conclude(() => endings.timeOut(call, site));
      if (isReason(ending)) return new Promise((resolve) => queueMicrotask(() => restart(ending, resolve)));
      this.#release(epoch, call, site, ending, holdMs + now() - resumed);
      return endings.deliver(ending, retire);
    };
    if (rounds !== undefined) return inRound(rounds, retire);
    return new Promise((resolve) => this.#suspended.add(held.whenDue(() => resolve(retire))));
  }

  /** A new start is too late for an exact order of microtasks, and cannot be shown a package's old state. */
  #whyNotRestartable(call: number, task: TaskInfo, input: CallInput, opening: Opening): Reason | undefined {
    if (opening.staysOnWorker) return undefined;
    if (opening.rounds === undefined) return task.opensWithPackage ? OPENS_WITH_PACKAGE : undefined;
    // It ends before the event loop turns, so only another chain of promises can come between.
    if (this.#hasChain)
      return sharesMemory(task, input) ? SHARES : task.opensWithPackage ? OPENS_WITH_PACKAGE : undefined;
    const { pool, epoch } = this.#runAhead;
    const isExposed = task.opensWithPackage && task.awaited === 'together';
    return isExposed && !this.#siblings.endOnWorkers(pool!, call, !epoch!.holdsCalls)
      ? OPENS_WITH_PACKAGE
      : undefined;
  }

  /** All that the call does happens at the call. Only its promise is settled later. */
  #retireWhole(
    call: number,
    site: ActualCall,
    input: CallInput,
    rounds: number | undefined,
  ): Reason | Promise<Resumption> {
    const { board } = this.#runAhead.pool!;
    const start = now();
    const ending = commit(board, call, site, input, this.#program);
    if (isReason(ending)) return ending;
    const idleMs = HeldCall.waitsOf(board, call)?.idleMs ?? 0;
    this.#release(this.#runAhead.epoch!, call, site, ending, now() - start);
    const deliver: Resumption = () => this.#endings.deliver(ending, deliver);
    if (rounds !== undefined) return inRound(rounds, deliver);
    return new Promise((resolve) =>
      this.#suspended.add({ board, idleMs: () => idleMs, settle: () => resolve(deliver) }),
    );
  }

  #release(
    epoch: Predictions,
    call: number,
    site: ActualCall,
    ending: Completion | Reason,
    busyMs: number,
  ): void {
    const runAhead = this.#runAhead;
    const { throttle, pool } = runAhead;
    const workMs = isReason(ending) ? 0 : pool!.board.slots.tookMs(call);
    throttle.policy.record(site.id, workMs, busyMs + TURN_MS, epoch.takeSleptMs());
    this.#endings.release(epoch, call, site, ending);
    runAhead.noticeRelease(epoch);
    if (epoch === runAhead.epoch) throttle.cutLosses(site.id, pool!);
  }
}
