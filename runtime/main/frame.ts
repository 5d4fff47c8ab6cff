import { deserialize } from 'node:v8';
import { canReplayOutput, replayOutput, type Output } from '../effects/io/output.js';
import { dependsOnState, mayBeFramed } from '../shared/members.js';
import { MemberReader, ResultReader, type WrittenArray } from '../values/codec/frame.js';
import { mixedArray } from '../values/codec/graph-reader.js';
import { spanOfView } from '../values/codec/tree.js';
import { bytesOf } from '../shared/span-plan.js';
import { CannotTravel } from '../values/codec/state.js';
import { now } from '../shared/clock.js';
import type { FileRecord } from '../effects/files/view.js';
import type { Board } from '../shared/board.js';
import { isReason, type Reason } from '../shared/reasons.js';
import { decodeRecord } from '../shared/records.js';
import { Field, Payload, type MemberConditions, type Slots } from '../shared/slots.js';
import { commitMember } from './commit.js';
import type { ProgramState, ActualCall } from './program.js';
import type { StoreReplay } from './stores/replay.js';

export const enum Match {
  /** It is not the call that was predicted. */
  Other,
  Retired,
  InPlace,
}

/** The members of a frame, as the main program makes their calls one by one. */
export interface Members {
  /** The number that its slot had, or will have. */
  readonly call: number;
  /** The place in the frame of the member that was taken last. */
  readonly index: number;
  /** How many have not been taken. */
  readonly left: number;
  /** Whether calls that the scout passed over may come before the next. */
  readonly isAfterGap: boolean;
  /** The time that has gone on comparing their objects and conditions, and on work that could not be used. */
  readonly codecMs: number;
  /** Whether the scout must keep their files until the last has been taken. Otherwise they need no slot. */
  readonly needsSlot: boolean;
  /** Why the member that was taken last must run in place, if its conditions did not hold. */
  readonly objection?: Reason | undefined;
  /** Takes the next, if the call at `site` is that. */
  take(site: ActualCall): Match;
}

/** Those of a frame that was abandoned, or that the scout is slow to issue. They need no comparison. */
export class UnrunMembers implements Members {
  readonly call: number;
  index: number;
  left: number;
  readonly isAfterGap = true;
  readonly codecMs = 0;
  readonly needsSlot = false;
  readonly objection: Reason | undefined;

  constructor(call: number, first: number, count: number, objection?: Reason) {
    this.objection = objection;
    this.call = call;
    this.index = first - 1;
    this.left = count;
  }

  take({ task }: ActualCall): Match {
    if (!mayBeFramed(task)) return Match.Other;
    this.left--;
    this.index++;
    return Match.InPlace;
  }
}

function writeArrays(arrays: readonly WrittenArray[], objects: readonly object[]): void {
  for (let i = 0; i < arrays.length; i++)
    bytesOf(spanOfView(objects[arrays[i].index])).set(arrays[i].contents);
}

/** Those of a frame that has returned. */
export class FinishedMembers implements Members {
  readonly call: number;
  left: number;
  /** Those of the member which has just retired. */
  result: unknown;
  output: Output | undefined;
  files: FileRecord | undefined;
  objection: Reason | undefined;
  codecMs = 0;
  readonly needsSlot: boolean;
  readonly size: number;
  readonly worker: number;
  /** The mean time of a member. */
  readonly callMs: number;
  readonly #ended: number;
  readonly #arena: Board['arena'];
  readonly #context: string | undefined;
  readonly #program: ProgramState;
  readonly #members: MemberReader;
  readonly #outcome: ResultReader;
  readonly #results = mixedArray();
  #expected: unknown[];

  /** The first `made` members have run in place already. */
  constructor({ slots, arena }: Board, call: number, program: ProgramState, made: number) {
    this.call = call;
    this.left = this.size = slots.get(call, Field.Members);
    this.worker = slots.get(call, Field.Worker);
    this.#ended = slots.ended(call);
    this.callMs = slots.tookMs(call) / this.left;
    this.#program = program;
    this.#arena = arena;
    this.needsSlot = slots.has(call, Payload.Context);
    this.#context = this.needsSlot ? slots.readText(call, Payload.Context) : undefined;
    this.#members = new MemberReader(slots.read(call, Payload.Input).slice());
    this.#outcome = new ResultReader(slots.read(call, Payload.Outcome).slice(), program);
    this.#expected = this.#members.next(this.#results);
    while (this.#results.length < made) this.#advance(undefined);
  }

  get index(): number {
    return this.size - this.left - 1;
  }

  /** The round of microtasks in which the member that has just retired settles, if it is async and has awaited. */
  get rounds(): number {
    return this.#outcome.rounds;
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
    if (this.#context !== undefined && dependsOnState(site.task)) return this.#takeWithState(site);
    const start = hasObjects ? now() : 0;
    const objects = this.#program.matchTokens(site, this.#expected, hasObjects);
    const verdict = objects ? this.#advance(objects, site) : Match.Other;
    if (hasObjects) this.codecMs += now() - start;
    return verdict;
  }

  /** The program may have changed anything since the member before, so each is checked as a call alone is. */
  #takeWithState(site: ActualCall): Match {
    const start = now();
    const program = this.#program;
    const isSameProcess = !site.task.seesContext || program.contextText() === this.#context;
    const objects = isSameProcess && program.matchTokens(site, this.#expected, this.#members.hasObjects);
    const verdict = objects ? this.#advance(objects, site) : Match.Other;
    this.codecMs += now() - start + (verdict === Match.InPlace ? this.callMs : 0);
    return verdict;
  }

  #commit(site: ActualCall, objects: readonly object[]): Match {
    const program = this.#program;
    const cut = program.stores.latest;
    const hasState = this.#context !== undefined && dependsOnState(site.task);
    if (!hasState && cut === undefined) return Match.Retired;
    if (this.output && !canReplayOutput(this.output)) return Match.InPlace;
    const start = hasState ? 0 : now();
    const bytes = this.#outcome.conditions;
    const conditions = bytes ? (decodeRecord(bytes, this.#arena) as MemberConditions) : {};
    this.files = conditions.files;
    const replay = cut && program.stores.checkMember(site, cut, this.result, objects, conditions.state);
    if (isReason(replay)) this.objection = replay;
    else if (hasState)
      this.objection = commitMember(site, conditions, this.output, objects, this.callMs, program);
    if (this.objection) return Match.InPlace;
    if (replay) this.result = program.stores.apply(site, replay as StoreReplay, this.callMs);
    if (!hasState) this.codecMs += now() - start;
    return Match.Retired;
  }

  /** Without the objects and the call, the member is passed over. */
  #advance(objects: readonly object[] | undefined, site?: ActualCall): Match {
    let verdict = Match.Retired;
    this.files = this.objection = undefined;
    try {
      this.result = this.#outcome.next(objects);
      if (objects) writeArrays(this.#outcome.arrays, objects);
    } catch (error) {
      if (!(error instanceof CannotTravel)) throw error;
      verdict = Match.InPlace;
    }
    const printed = objects && this.#outcome.output;
    this.output = printed && (deserialize(printed) as Output);
    if (site && verdict === Match.Retired) verdict = this.#commit(site, objects!);
    if (this.output && verdict === Match.Retired) {
      if (canReplayOutput(this.output)) replayOutput(this.output);
      else verdict = Match.InPlace;
    }
    // No member takes an object from another, so what stands in the place of one does not matter.
    this.#results.push(this.result);
    if (--this.left > 0) this.#expected = this.#members.next(this.#results);
    return verdict;
  }
}

/** Whether the call at `site` is the first member of the frame at `call`, as far as can be told before that is over. */
export function opensFrame(slots: Slots, call: number, site: ActualCall, program: ProgramState): boolean {
  if (slots.get(call, Field.Task) !== site.id) return false;
  // The scout has left it to the main program.
  if (!slots.has(call, Payload.Input)) return true;
  const members = new MemberReader(slots.read(call, Payload.Input));
  const tokens = members.next([]);
  return program.matchTokens(site, tokens, members.hasObjects) !== undefined;
}
