import { deserialize } from 'node:v8';
import type { Board } from '../../../shared/board.js';
import { now } from '../../../shared/clock.js';
import { Field, WriteBack, Payload, CallState, type Conditions } from '../../../shared/slots.js';
import { decodeReason, type Reason } from '../../../shared/reasons.js';
import type { Report, Results } from '../messages.js';
import { messageOf } from '../problem.js';
import type { CheckpointThread } from './checkpoint-thread.js';
import type { Transfers } from './transfers.js';
import { MOST_LOSSES, type RemoteCall } from './remote-call.js';
import type { Peer } from './host.js';
import { RemoteResults } from './write-back.js';
import type { Supplies } from './supplies.js';
import type { Variables } from './variables.js';

/** What the dispatcher does for a call that comes back. */
export interface ReturnListener {
  leaveHost(remoteCall: RemoteCall, closes: boolean, tookMs?: number): void;
  settled(remoteCall: RemoteCall, reason: Reason | string): void;
  abandoned(remoteCall: RemoteCall, reason: Reason): void;
  remake(remoteCall: RemoteCall): void;
  forget(remoteCall: RemoteCall): void;
}

interface ReturnsOptions {
  readonly supplies: Supplies;
  readonly transfers: Transfers;
  readonly checkpoint: CheckpointThread | undefined;
  readonly variables: Variables;
  readonly sources: readonly string[];
}

/** A remote call's way from its report to the moment when the main program may retire it. */
export class Returns {
  readonly #board: Board;
  readonly #listener: ReturnListener;
  readonly #supplies: Supplies;
  readonly #transfers: Transfers;
  readonly #checkpoint: CheckpointThread | undefined;
  readonly #variables: Variables;
  /** Until the checkpoint thread has been told of them. */
  #sources: readonly string[] | undefined;

  constructor(
    board: Board,
    listener: ReturnListener,
    { supplies, transfers, checkpoint, variables, sources }: ReturnsOptions,
  ) {
    this.#board = board;
    this.#listener = listener;
    this.#supplies = supplies;
    this.#transfers = transfers;
    this.#checkpoint = checkpoint;
    this.#variables = variables;
    this.#sources = sources;
  }

  take(remoteCall: RemoteCall, peer: Peer, report: Report): void {
    const { attempt, made, started, ended, state } = report;
    if (ended > 0) peer.clockOffset = Math.min(peer.clockOffset, now() - ended);
    for (const { digest } of made) this.#transfers.noteHolder(digest, peer);
    const take = (results: Results | undefined): void => {
      if (results === undefined || remoteCall.host !== peer || remoteCall.attempt !== attempt) return;
      if (state === CallState.Abandoned) return this.#giveUp(remoteCall, results);
      peer.tally.calls++;
      this.#listener.leaveHost(remoteCall, false, ended - started);
      const close = (): void => (made.length > 0 ? peer.send({ kind: 'close', attempt }) : undefined);
      if (remoteCall.writeBack || this.#publish(remoteCall, peer, report, results))
        void this.#writeBack(remoteCall, peer, report).finally(close);
      else close();
    };
    const results = this.#transfers.resultsOf(peer, report);
    if (results instanceof Promise) void results.then(take);
    else take(results);
  }

  /** A local worker would need the call's turn too, or would repeat its outside effects. */
  #giveUp(remoteCall: RemoteCall, { outcome, conditions }: Results): void {
    const reason = decodeReason(outcome);
    const { needsTurn, hadOutsideEffect } = (conditions ? deserialize(conditions) : {}) as Conditions;
    if (remoteCall.writeBack || !(needsTurn || hadOutsideEffect))
      return this.#listener.abandoned(remoteCall, reason);
    this.#board.slots.put(remoteCall.call, Payload.Conditions, conditions!);
    this.#listener.settled(remoteCall, reason);
  }

  /** Lets the calls that follow start. Gives true if the main program must still wait. */
  #publish(
    remoteCall: RemoteCall,
    peer: Peer,
    { state, thread, started, ended }: Report,
    results: Results,
  ): boolean {
    const board = this.#board;
    const { slots } = board;
    const { call, needs } = remoteCall;
    const writeBack = new RemoteResults(this.#supplies);
    try {
      writeBack.fill(board, call, results);
    } catch (error) {
      if (writeBack.missing.size > 0) writeBack.end();
      this.#listener.settled(
        remoteCall,
        `made results that this machine cannot take (${messageOf(error) || 'too little shared memory'})`,
      );
      return false;
    }
    const isRecorded = this.#checkpoint !== undefined && state === CallState.Returned;
    const isPending = writeBack.missing.size > 0 || isRecorded || needs.some(({ awaits }) => awaits);
    if (isPending) Object.assign(remoteCall, { writeBack, stage: 'writing back' });
    else this.#listener.forget(remoteCall);
    slots.setWriteBack(call, isPending ? WriteBack.Pending : WriteBack.Done);
    slots.set(call, Field.Worker, peer.laneOf(thread));
    slots.setTimes(call, started + peer.clockOffset, ended + peer.clockOffset);
    board.finish(board.setup.workers, call, state, true);
    return isPending;
  }

  async #writeBack(remoteCall: RemoteCall, maker: Peer, { made, state }: Report): Promise<void> {
    const writeBack = remoteCall.writeBack!;
    remoteCall.stage = 'writing back';
    writeBack.isBeingRemade = false;
    // A task that draws random numbers does not make the same again.
    const isThere = [...writeBack.missing].every(({ digest }) =>
      made.some((object) => object.digest === digest),
    );
    const canWriteBack = isThere && (await this.#transfers.fetchResults(writeBack, maker));
    if (writeBack.isOver) return;
    if (canWriteBack && writeBack.missing.size > 0 && ++remoteCall.losses < MOST_LOSSES)
      return this.#listener.remake(remoteCall);
    // Retirement compares the program's arrays with the blocks here, so those must hold what the call was given.
    for (const { awaits } of canWriteBack ? remoteCall.needs : []) await awaits?.ended;
    if (writeBack.isOver) return;
    const isWhole = writeBack.missing.size === 0 && remoteCall.needs.every(({ awaits }) => !awaits);
    if (isWhole && state === CallState.Returned) await this.#record(remoteCall);
    if (!writeBack.isOver) this.endWriteBack(remoteCall, isWhole);
  }

  /** The lock keeps the scout from emptying the slot, to send the call round again. */
  async #record(remoteCall: RemoteCall): Promise<void> {
    const { slots } = this.#board;
    const { call } = remoteCall;
    if (this.#checkpoint === undefined || !slots.lock(call)) return;
    remoteCall.isBeingRecorded = true;
    if (slots.state(call) === CallState.Returned) {
      const reads = { ...this.#variables.reads, sent: this.#sources };
      this.#sources = undefined;
      await this.#checkpoint.ask({ kind: 'record', call, reads });
    }
    slots.unlock(call);
  }

  endWriteBack(remoteCall: RemoteCall, isWhole: boolean): void {
    const board = this.#board;
    remoteCall.writeBack!.end();
    this.#listener.forget(remoteCall);
    board.slots.setWriteBack(remoteCall.call, isWhole ? WriteBack.Done : WriteBack.Failed);
    board.tellMain(remoteCall.call);
    board.futexes.async.wake();
    board.futexes.scout.wake();
  }
}
