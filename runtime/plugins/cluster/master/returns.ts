import { deserialize } from 'node:v8';
import { MOST_WORKERS } from '../../monitor/run.js';
import { now, Word, type Board } from '../../../shared/board.js';
import { Field, Landing as Stage, Payload, State, type Conditions } from '../../../shared/slots.js';
import type { Report, Results } from '../messages.js';
import { messageOf } from '../problem.js';
import type { Clerk } from './clerk.js';
import type { Couriers } from './couriers.js';
import { MOST_LOSSES, type Errand } from './errand.js';
import type { Peer } from './host.js';
import { Landing } from './landing.js';
import type { Supplies } from './supplies.js';
import type { Variables } from './variables.js';

/** What the dispatcher does for a call that comes back. */
export interface Office {
  leaveHost(errand: Errand, closes: boolean, tookMs?: number): void;
  settled(errand: Errand, reason: string): void;
  abandoned(errand: Errand, reason: string): void;
  remake(errand: Errand): void;
  forget(errand: Errand): void;
}

interface Parts {
  readonly supplies: Supplies;
  readonly couriers: Couriers;
  readonly clerk: Clerk | undefined;
  readonly variables: Variables;
  readonly sources: readonly string[];
}

/** A remote call's way from its report to the moment when the main program may retire it. */
export class Returns {
  readonly #board: Board;
  readonly #office: Office;
  readonly #supplies: Supplies;
  readonly #couriers: Couriers;
  readonly #clerk: Clerk | undefined;
  readonly #variables: Variables;
  /** Until the clerk has been told of them. */
  #sources: readonly string[] | undefined;

  constructor(board: Board, office: Office, { supplies, couriers, clerk, variables, sources }: Parts) {
    this.#board = board;
    this.#office = office;
    this.#supplies = supplies;
    this.#couriers = couriers;
    this.#clerk = clerk;
    this.#variables = variables;
    this.#sources = sources;
  }

  take(errand: Errand, peer: Peer, report: Report): void {
    const { ticket, made, started, ended, state } = report;
    if (ended > 0) peer.clockOffset = Math.min(peer.clockOffset, now() - ended);
    for (const { digest } of made) this.#couriers.noteHolder(digest, peer);
    const take = (results: Results | undefined): void => {
      if (results === undefined || errand.host !== peer || errand.ticket !== ticket) return;
      if (state === State.Abandoned) return this.#giveUp(errand, results);
      peer.tally.calls++;
      this.#office.leaveHost(errand, false, ended - started);
      const close = (): void => (made.length > 0 ? peer.send({ kind: 'close', ticket }) : undefined);
      if (errand.landing || this.#publish(errand, peer, report, results))
        void this.#land(errand, peer, report).finally(close);
      else close();
    };
    const results = this.#couriers.resultsOf(peer, report);
    if (results instanceof Promise) void results.then(take);
    else take(results);
  }

  /** A local worker would need the call's turn too, or would repeat its outside effects. */
  #giveUp(errand: Errand, { outcome, conditions }: Results): void {
    const reason = Buffer.from(outcome).toString();
    const { needsTurn, hadOutsideEffect } = (conditions ? deserialize(conditions) : {}) as Conditions;
    if (errand.landing || !(needsTurn || hadOutsideEffect)) return this.#office.abandoned(errand, reason);
    this.#board.slots.put(errand.call, Payload.Conditions, conditions!);
    this.#office.settled(errand, reason);
  }

  /** Lets the calls that follow start. Gives true if the main program must still wait. */
  #publish(errand: Errand, peer: Peer, { state, thread, started, ended }: Report, results: Results): boolean {
    const board = this.#board;
    const { slots } = board;
    const { call, needs } = errand;
    const landing = new Landing(this.#supplies);
    try {
      landing.fill(board, call, results);
    } catch (error) {
      if (landing.missing.size > 0) landing.end();
      this.#office.settled(
        errand,
        `made results that this machine cannot take (${messageOf(error) || 'too little shared memory'})`,
      );
      return false;
    }
    const isRecorded = this.#clerk !== undefined && state === State.Returned;
    const isPending = landing.missing.size > 0 || isRecorded || needs.some(({ awaits }) => awaits);
    if (isPending) Object.assign(errand, { landing, stage: 'landing' });
    else this.#office.forget(errand);
    slots.setLanding(call, isPending ? Stage.Pending : Stage.Done);
    slots.set(call, Field.Worker, (peer.tally.lane + thread) % MOST_WORKERS);
    slots.setTimes(call, started + peer.clockOffset, ended + peer.clockOffset);
    board.finish(board.setup.workers, call, state, true);
    return isPending;
  }

  async #land(errand: Errand, maker: Peer, { made, state }: Report): Promise<void> {
    const landing = errand.landing!;
    errand.stage = 'landing';
    landing.isBeingRemade = false;
    // A task that draws random numbers does not make the same again.
    const isThere = [...landing.missing].every(({ digest }) =>
      made.some((object) => object.digest === digest),
    );
    const canLand = isThere && (await this.#couriers.bringHome(landing, maker));
    if (landing.isOver) return;
    if (canLand && landing.missing.size > 0 && ++errand.losses < MOST_LOSSES)
      return this.#office.remake(errand);
    // Retirement compares the program's arrays with the blocks here, so those must hold what the call was given.
    for (const { awaits } of canLand ? errand.needs : []) await awaits?.ended;
    if (landing.isOver) return;
    const isWhole = landing.missing.size === 0 && errand.needs.every(({ awaits }) => !awaits);
    if (isWhole && state === State.Returned) await this.#record(errand);
    if (!landing.isOver) this.endLanding(errand, isWhole);
  }

  /** The lock keeps the scout from emptying the slot, to send the call round again. */
  async #record(errand: Errand): Promise<void> {
    const { slots } = this.#board;
    const { call } = errand;
    if (this.#clerk === undefined || !slots.lock(call)) return;
    errand.isBeingRecorded = true;
    if (slots.state(call) === State.Returned) {
      const reads = { ...this.#variables.reads, sent: this.#sources };
      this.#sources = undefined;
      await this.#clerk.ask({ kind: 'record', call, reads });
    }
    slots.unlock(call);
  }

  endLanding(errand: Errand, isWhole: boolean): void {
    const board = this.#board;
    errand.landing!.end();
    this.#office.forget(errand);
    board.slots.setLanding(errand.call, isWhole ? Stage.Done : Stage.Failed);
    board.tellMain(errand.call);
    board.ring(Word.AsyncBell);
    board.ring(Word.ScoutBell);
  }
}
