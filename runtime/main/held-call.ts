import type { Observation } from '../effects/files/types.js';
import { CHANGES_EARLY, type Opening, type Waits } from '../effects/io/awaits.js';
import { canReplayOutput, replayOutput } from '../effects/io/output.js';
import { countWrites } from '../effects/io/transcript.js';
import { sharesMemory } from '../manifest.js';
import { outcomeChangesInput } from '../values/codec/index.js';
import { PULSE_MS, type Board } from '../shared/board.js';
import { now } from '../shared/clock.js';
import { Field, Payload, CallState, type Conditions } from '../shared/slots.js';
import { because, isReason, type Reason } from '../shared/reasons.js';
import { commit, spansMatch, type Completion } from './commit.js';
import type { RunAhead } from './run-ahead.js';
import type { Pool } from './pool.js';
import { slotHolds, type CallInput, type ProgramState, type ActualCall } from './program.js';
import { InputSnapshot } from './snapshot.js';
import type { Suspended } from './suspended.js';
import { awaitsTurn, grantTurn, hasActed } from './turn.js';
import { hasReached, timeLeft } from './waiting.js';

/** The inputs of a running call are compared this often, or less if that takes a share of the time. */
const COMPARE_MS = 20;
const COMPARE_FACTOR = 20;
const WARMING_MS = 50;

export interface Meeting {
  readonly runAhead: RunAhead;
  readonly program: ProgramState;
  readonly call: number;
  readonly site: ActualCall;
  readonly input: CallInput;
}

/** An async call from its first `await` until it retires, or is found to need a new start in place. */
export class HeldCall {
  /** How many of its writes to the standard streams have been made. */
  writes = 0;
  readonly #meeting: Meeting;
  readonly #opening: Opening;
  /** As for `commit`. */
  readonly #unchecked: readonly Observation[] | undefined;
  readonly #pool: Pool;
  readonly #board: Board;
  readonly #call: number;
  /** Nothing else of the program can run before it ends. The first turn of the event loop must confirm that. */
  #isAlone: boolean;
  #hasTurned = false;
  /** False while a call that had to queue for a worker has not got to its first `await`. */
  #hasOpened = false;
  #snapshot: InputSnapshot | undefined;
  /** Its worker's number, if that is local and is not waiting for the main thread. */
  #worker: number | undefined;
  #firstPulse = 0;
  #compareAt = 0;
  #isStateOther: boolean | undefined;
  #end: { conditions: Conditions | undefined } | undefined;
  #reason: Reason | undefined;

  static waitsOf({ slots }: Board, call: number): Waits | undefined {
    return slots.readData<Conditions>(call, Payload.Conditions)?.waits;
  }

  constructor(meeting: Meeting, opening: Opening, isAlone: boolean, unchecked?: readonly Observation[]) {
    this.#unchecked = unchecked;
    this.#meeting = meeting;
    this.#opening = opening;
    this.#pool = meeting.runAhead.pool!;
    this.#board = this.#pool.board;
    this.#call = meeting.call;
    this.#isAlone = isAlone;
    const worker = this.#board.slots.get(this.#call, Field.Worker);
    if (opening.staysOnWorker || worker >= this.#board.setup.workers) return;
    this.#worker = worker;
    this.#firstPulse = this.#pulses();
  }

  /** Why the program could tell, from what is known so far, that the call has not run in place. */
  objection(hasTimers: boolean): Reason | undefined {
    const { obstacle, staysOnWorker, isSilent } = this.#opening;
    if (this.#isAlone || staysOnWorker) return undefined;
    // Once it is held, timers can only be those of other calls of its `Promise.all`.
    if (isSilent && (!hasTimers || this.#snapshot)) return undefined;
    // Its worker need not go on with it past an obstacle.
    if (this.#worker !== undefined && !this.#hasEnded()) {
      this.#board.workers[this.#worker].accompanied.set(this.#call + 1);
      if (hasTimers) this.#board.workers[this.#worker].watched.set(this.#call + 1);
    }
    const waits = this.#hasEnded() ? this.#end!.conditions?.waits : undefined;
    const found =
      obstacle ?? waits?.obstacle ?? (hasTimers && waits?.changesEarly ? CHANGES_EARLY : undefined);
    return found === undefined ? undefined : because('otherCodeRuns', found);
  }

  /** Gives the reason if it cannot. */
  printOpening({ output }: Opening): Reason | undefined {
    this.#hasOpened = true;
    if (output === undefined) return undefined;
    if (!canReplayOutput(output)) return because('otherConsole');
    replayOutput(output);
    this.writes = countWrites(output);
    return undefined;
  }

  /** The program goes on, and may change the call's inputs. */
  hold(): void {
    const { runAhead, program, site, input } = this.#meeting;
    this.#snapshot = new InputSnapshot(program, site, input);
    runAhead.epoch!.hold(this.#call);
  }

  whenDue(settle: () => void): Suspended {
    const running = {
      check: (isAlone: boolean, hasTimers: boolean) => this.#check(isAlone, hasTimers),
      idleSoFarMs: () =>
        this.#worker === undefined ? undefined : (this.#pulses() - this.#firstPulse) * PULSE_MS,
      awaitPause: () => this.#awaitPause(),
    };
    return { board: this.#board, idleMs: () => this.#idleMs(), running, settle };
  }

  /** Retires it, or gives the reason why it must start again. */
  conclude(timeOut: () => Completion | Reason): Completion | Reason {
    const { program, site, input } = this.#meeting;
    if (this.#reason !== undefined) return this.#reason;
    if (!this.#hasEnded()) return timeOut();
    const unprintable = this.#catchUp();
    if (unprintable !== undefined) return unprintable;
    const isAbandoned = this.#board.slots.state(this.#call) === CallState.Abandoned;
    return isAbandoned || this.#inputsHold() || this.#mustGoOn()
      ? commit(this.#board, this.#call, site, input, program, 0, this.#unchecked)
      : because('inputsChanged');
  }

  /** Shows the inputs as they were at the call, until the result is called. */
  rewind(): () => void {
    return this.#snapshot!.rewind(this.#board, this.#call);
  }

  #catchUp(): Reason | undefined {
    if (this.#hasOpened || !hasReached(this.#board, this.#call, CallState.Suspended)) return undefined;
    const opening = this.#board.slots.readData<Opening>(this.#call, Payload.EarlyOutput);
    return opening && this.printOpening(opening);
  }

  #hasEnded(): boolean {
    const [board, call] = [this.#board, this.#call];
    if (this.#end !== undefined) return true;
    if (!hasReached(board, call, CallState.Returned)) return false;
    if (awaitsTurn(board, call, this.#meeting.site.task) && this.#inputsHold() && grantTurn(board, call))
      return false;
    this.#end = { conditions: board.slots.readData<Conditions>(call, Payload.Conditions) };
    return true;
  }

  #idleMs(): number | undefined {
    if (!this.#hasEnded()) return undefined;
    const { waits, hadOutsideEffect } = this.#end!.conditions ?? {};
    // To overlap such waits in one chain is what `@unordered` is for.
    return hadOutsideEffect && this.#meeting.site.task.awaited === 'alone'
      ? 0
      : (waits?.idleMs ?? 0) + this.#warmingMs();
  }

  /** An earlier call that runs in place may be about to fill a package's caches, as this one's worker has done. */
  #warmingMs(): number {
    const { program, site, input } = this.#meeting;
    if (this.#isAlone || !site.task.packages) return 0;
    this.#isStateOther ??=
      program.packages.objectionTo(site, this.#end!.conditions?.state, input.objects, 0) !== undefined;
    return this.#isStateOther ? WARMING_MS : 0;
  }

  #check(isAlone: boolean, hasTimers: boolean): boolean {
    if (!this.#hasTurned) this.#isAlone &&= isAlone;
    this.#hasTurned = true;
    this.#reason = this.objection(hasTimers) ?? this.#catchUp();
    if (this.#reason !== undefined) return false;
    if (this.#hasEnded()) return true;
    if (this.#pool.failure || timeLeft(this.#board, this.#call, this.#meeting.site.task.timeoutMs) <= 0)
      return false;
    // It may be waiting for just such a change, which its worker never sees.
    const start = now();
    if (start < this.#compareAt) return true;
    if (!this.#inputsHold() && !this.#mustGoOn()) this.#reason = because('inputsChanged');
    this.#compareAt = this.#isAlone
      ? Infinity
      : start + Math.max(COMPARE_MS, COMPARE_FACTOR * (now() - start));
    return this.#reason === undefined;
  }

  /** A call with `@timeout` has its outside effects on a worker, and must not repeat them to see its caller's changes. */
  #mustGoOn(): boolean {
    const { task, surroundings } = this.#meeting.site;
    const { slots } = this.#board;
    if (task.timeoutMs === undefined || !hasActed(this.#board, this.#call)) return false;
    if (task.writes.length + task.assigns.length > 0 || surroundings?.setters) return false;
    return !this.#hasEnded() || !outcomeChangesInput(slots.read(this.#call, Payload.Outcome));
  }

  #inputsHold(): boolean {
    const { runAhead, program, site, input } = this.#meeting;
    if (!input.context && !sharesMemory(site.task, input)) return true;
    const present = program.encode(site, (_, inputs) =>
      runAhead.graphs.graphFor(this.#board, this.#call, site, inputs),
    );
    if (isReason(present) || !slotHolds(this.#board.slots, this.#call, present)) return false;
    // An equal object in the place of another would not get the call's changes.
    const isSame = present.objects.every((object, index) => object === input.objects[index]);
    const isSameGraph = present.block === input.block || present.block!.hasObjects(input.block!);
    return isSame && isSameGraph && spansMatch(this.#board, this.#call, present);
  }

  #pulses(): number {
    return this.#board.workers[this.#worker!].pulse.get();
  }

  #awaitPause(): void {
    const before = this.#pulses();
    const pauses = (): boolean =>
      this.#hasEnded() || this.#pulses() !== before || this.#pool.failure !== undefined;
    while (!this.#pool.waitUntil(pauses, 2 * PULSE_MS, this.#call));
  }
}
