import { mayBeFramed } from '../manifest.js';
import { MemberReader, ResultReader } from '../values/codec/frame.js';
import { mixedArray } from '../values/codec/graph-reader.js';
import { CannotTravel } from '../values/codec/state.js';
import { now } from '../shared/board.js';
import { Field, Payload, type Slots } from '../shared/slots.js';
import type { ProgramState, ActualCall } from './program.js';

export const enum Match {
  /** It is not the call that was predicted. */
  Other,
  Retired,
  InPlace,
}

/** The members of a frame, as the main program makes their calls one by one. It needs no slot. */
export interface Members {
  /** How many have not been taken. */
  readonly left: number;
  /** Whether calls that the scout passed over may come before the next. */
  readonly isAfterGap: boolean;
  /** The time that has gone on comparing their objects. */
  readonly codecMs: number;
  /** Takes the next, if the call at `site` is that. */
  take(site: ActualCall): Match;
}

/** Those of a frame that was abandoned, or that the scout is slow to issue. They need no comparison. */
export class UnrunMembers implements Members {
  left: number;
  readonly isAfterGap = true;
  readonly codecMs = 0;

  constructor(count: number) {
    this.left = count;
  }

  take({ task }: ActualCall): Match {
    if (!mayBeFramed(task)) return Match.Other;
    this.left--;
    return Match.InPlace;
  }
}

/** Those of a frame that has returned. */
export class FinishedMembers implements Members {
  left: number;
  /** That of the member which has just retired. */
  result: unknown;
  codecMs = 0;
  readonly size: number;
  readonly worker: number;
  /** The mean time of a member. */
  readonly callMs: number;
  readonly #ended: number;
  readonly #program: ProgramState;
  readonly #members: MemberReader;
  readonly #outcome: ResultReader;
  readonly #results = mixedArray();
  #expected: unknown[];

  /** The first `made` members have run in place already. */
  constructor(slots: Slots, call: number, program: ProgramState, made: number) {
    this.left = this.size = slots.get(call, Field.Members);
    this.worker = slots.get(call, Field.Worker);
    this.#ended = slots.ended(call);
    this.callMs = slots.tookMs(call) / this.left;
    this.#program = program;
    this.#members = new MemberReader(slots.read(call, Payload.Input).slice());
    this.#outcome = new ResultReader(slots.read(call, Payload.Outcome).slice(), program);
    this.#expected = this.#members.next(this.#results);
    while (this.#results.length < made) this.#advance(undefined);
  }

  get isAfterGap(): boolean {
    return this.#members.isAfterGap;
  }

  /** When the member that was taken `ago` members back ended, had all taken equally long. */
  endOf(ago: number): number {
    return this.#ended - (this.left + ago) * this.callMs;
  }

  take(site: ActualCall): Match {
    const { task, hasObjects } = this.#members;
    if (task !== site.id) return Match.Other;
    const start = hasObjects ? now() : 0;
    const objects = this.#program.matchTokens(site, this.#expected, hasObjects);
    const verdict = objects ? this.#advance(objects) : Match.Other;
    if (hasObjects) this.codecMs += now() - start;
    return verdict;
  }

  #advance(objects: readonly object[] | undefined): Match {
    let verdict = Match.Retired;
    try {
      this.result = this.#outcome.next(objects);
    } catch (error) {
      if (!(error instanceof CannotTravel)) throw error;
      verdict = Match.InPlace;
    }
    // No member takes an object from another, so what stands in the place of one does not matter.
    this.#results.push(this.result);
    if (--this.left > 0) this.#expected = this.#members.next(this.#results);
    return verdict;
  }
}
