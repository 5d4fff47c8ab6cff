import type { Opening, Waits } from '../io/awaits.js';
import { sharesMemory } from '../manifest.js';
import { now, PULSE_MS, WorkerWord, type Board } from '../threads/board.js';
import { Field, Payload, State, type Conditions } from '../threads/slots.js';
import { commit, spansMatch, type Ending } from './commit.js';
import type { Pilot } from './pilot.js';
import type { Pool } from './pool.js';
import { slotHolds, type Input, type ProgramState, type Site } from './site.js';
import { Snapshot } from './snapshot.js';
import type { Suspended } from './suspended.js';
import { awaitsTurn, grantTurn } from './turn.js';
import { hasReached, timeLeft } from './waiting.js';

const CHANGED = 'had its inputs changed while it was awaiting';
const SHOWS = 'makes changes before a long wait, while other code of the program can run';
/** The inputs of a running call are compared this often, or less if that takes a share of the time. */
const COMPARE_MS = 20;
const COMPARE_FACTOR = 20;

export interface Meeting {
  readonly pilot: Pilot;
  readonly program: ProgramState;
  readonly call: number;
  readonly site: Site;
  readonly input: Input;
}

/** An async call from its first `await` until it retires, or is found to need a new start in place. */
export class HeldCall {
  readonly #meeting: Meeting;
  readonly #opening: Opening;
  readonly #pool: Pool;
  readonly #board: Board;
  readonly #call: number;
  /** Nothing else of the program can run before it ends. The first turn of the event loop must confirm that. */
  #isAlone: boolean;
  #hasTurned = false;
  #snapshot: Snapshot | undefined;
  /** Its worker's number, if that is local and is not waiting for the main thread. */
  #worker: number | undefined;
  #firstPulse = 0;
  #compareAt = 0;
  #end: { conditions: Conditions | undefined } | undefined;
  #reason: string | undefined;

  static waitsOf({ slots }: Board, call: number): Waits | undefined {
    return slots.readData<Conditions>(call, Payload.Conditions)?.waits;
  }

  constructor(meeting: Meeting, opening: Opening, isAlone: boolean) {
    this.#meeting = meeting;
    this.#opening = opening;
    this.#pool = meeting.pilot.pool!;
    this.#board = this.#pool.board;
    this.#call = meeting.call;
    this.#isAlone = isAlone;
    const worker = this.#board.slots.get(this.#call, Field.Worker);
    if (opening.staysOnWorker || worker >= this.#board.setup.workers) return;
    this.#worker = worker;
    this.#firstPulse = this.#pulses();
  }

  /** Why the program could tell, from what is known so far, that the call has not run in place. */
  objection(hasCompany: boolean): string | undefined {
    const { obstacle, staysOnWorker, isSilent } = this.#opening;
    if (this.#isAlone || staysOnWorker) return undefined;
    // Once it is held, company can only be other calls of its `Promise.all`.
    if (isSilent && (!hasCompany || this.#snapshot)) return undefined;
    // Its worker need not go on with it past an obstacle.
    if (this.#worker !== undefined && !this.#hasEnded())
      this.#board.setOf(this.#worker, WorkerWord.Accompanied, this.#call + 1);
    const waits = this.#hasEnded() ? this.#end!.conditions?.waits : undefined;
    return obstacle ?? waits?.obstacle ?? (hasCompany && waits?.changesEarly ? SHOWS : undefined);
  }

  /** The program goes on, and may change the call's inputs. */
  hold(): void {
    const { pilot, program, site, input } = this.#meeting;
    this.#snapshot = new Snapshot(program, site, input);
    pilot.flight!.hold(this.#call);
  }

  whenDue(settle: () => void): Suspended {
    const running = {
      check: (isAlone: boolean, hasCompany: boolean) => this.#check(isAlone, hasCompany),
      idleSoFarMs: () =>
        this.#worker === undefined ? undefined : (this.#pulses() - this.#firstPulse) * PULSE_MS,
      awaitPause: () => this.#awaitPause(),
    };
    return { board: this.#board, idleMs: () => this.#idleMs(), running, settle };
  }

  /** Retires it, or gives the reason why it must start again. */
  conclude(timeOut: () => Ending | string): Ending | string {
    const { program, site, input } = this.#meeting;
    if (this.#reason !== undefined) return this.#reason;
    if (!this.#hasEnded()) return timeOut();
    const isAbandoned = this.#board.slots.state(this.#call) === State.Abandoned;
    return isAbandoned || this.#inputsHold()
      ? commit(this.#board, this.#call, site, input, program)
      : CHANGED;
  }

  /** Shows the inputs as they were at the call, until the result is called. */
  rewind(): () => void {
    return this.#snapshot!.rewind(this.#board, this.#call);
  }

  #hasEnded(): boolean {
    const [board, call] = [this.#board, this.#call];
    if (this.#end !== undefined) return true;
    if (!hasReached(board, call, State.Returned)) return false;
    if (awaitsTurn(board, call, this.#meeting.site.task) && grantTurn(board, call)) return false;
    this.#end = { conditions: board.slots.readData<Conditions>(call, Payload.Conditions) };
    return true;
  }

  #idleMs(): number | undefined {
    if (!this.#hasEnded()) return undefined;
    const { waits, hadOutsideEffect } = this.#end!.conditions ?? {};
    // To overlap such waits in one chain is what `@unordered` is for.
    return hadOutsideEffect && this.#meeting.site.task.awaited === 'alone' ? 0 : (waits?.idleMs ?? 0);
  }

  #check(isAlone: boolean, hasCompany: boolean): boolean {
    if (!this.#hasTurned) this.#isAlone &&= isAlone;
    this.#hasTurned = true;
    this.#reason = this.objection(hasCompany);
    if (this.#reason !== undefined) return false;
    if (this.#hasEnded()) return true;
    if (this.#pool.failure || timeLeft(this.#board, this.#call, this.#meeting.site.task.timeoutMs) <= 0)
      return false;
    // It may be waiting for just such a change, which its worker never sees.
    const start = now();
    if (start < this.#compareAt) return true;
    if (!this.#inputsHold()) this.#reason = CHANGED;
    this.#compareAt = this.#isAlone
      ? Infinity
      : start + Math.max(COMPARE_MS, COMPARE_FACTOR * (now() - start));
    return this.#reason === undefined;
  }

  #inputsHold(): boolean {
    const { program, site, input } = this.#meeting;
    if (!input.context && !sharesMemory(site.task, input)) return true;
    const present = program.encode(site);
    if (typeof present === 'string' || !slotHolds(this.#board.slots, this.#call, present)) return false;
    // An equal object in the place of another would not get the call's changes.
    const isSame = present.objects.every((object, index) => object === input.objects[index]);
    return isSame && spansMatch(this.#board, this.#call, present);
  }

  #pulses(): number {
    return this.#board.getOf(this.#worker!, WorkerWord.Pulse);
  }

  #awaitPause(): void {
    const before = this.#pulses();
    const pauses = (): boolean =>
      this.#hasEnded() || this.#pulses() !== before || this.#pool.failure !== undefined;
    while (!this.#pool.waitUntil(pauses, 2 * PULSE_MS, this.#call));
  }
}
