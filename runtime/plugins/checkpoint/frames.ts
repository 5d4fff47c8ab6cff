// The members of a frame are recorded one by one, as if each had travelled alone, since no two runs form the same frames.

import { deserialize, serialize } from 'node:v8';
import type { Opening } from '../../effects/io/awaits.js';
import { isDescriptorWrite, type Output } from '../../effects/io/transcript.js';
import type { TaskInfo } from '../../manifest.js';
import type { Board } from '../../shared/board.js';
import { Payload } from '../../shared/slots.js';
import { MemberReader, ResultReader, ResultWriter } from '../../values/codec/frame.js';
import { applyOutcome, encodeOutcome, type Graph } from '../../values/codec/index.js';
import { outcomeIsLoneResult } from '../../values/codec/outcome.js';
import { NONE } from '../../values/codec/state.js';
import { build } from '../../values/codec/tree.js';
import type { Realm } from '../../values/realm.js';
import type { plainBodies, Effects } from './calls/body.js';
import { identifyMember } from './calls/identity.js';
import { NOT_RECORDED, receiptsOf, RECORDED } from './shared.js';
import type { SmallRecord } from './store/segment.js';

export interface FrameContext {
  readonly board: Board;
  readonly realm: Realm;
  /** By task. */
  readonly codes: readonly (string | undefined)[];
}

/** Claims a record with this key whose queries still have their answers. */
export type FindRecord = (key: string, task: TaskInfo) => { row: number; effects: Effects } | undefined;

/** What the records of members with the same queries and answers have in common. */
export interface RecordForm {
  readonly bodies: ReturnType<typeof plainBodies>;
  /** The digests of the questions and the answers. */
  readonly seen: Buffer;
}

export type FormOf = (task: TaskInfo, output: Uint8Array | undefined) => RecordForm;

/** Stands for the result of a member that has no record. A member that takes it cannot be looked up. */
const MISSING = 'superscalar: a result that is not known \0';

interface Member {
  readonly task: TaskInfo;
  /** Those among its inputs, as the frame's codec numbers them. */
  readonly objects: readonly object[];
  readonly identity: { key: string; graph: Graph } | undefined;
}

function nextMember(
  members: MemberReader,
  results: unknown[],
  context: FrameContext,
  isWanted: boolean,
): Member {
  const { board, realm, codes } = context;
  const tokens = members.next(results);
  const [task, code] = [board.setup.manifest.tasks[members.task], codes[members.task]];
  const objects: object[] = [];
  const inputs = members.hasObjects ? build(tokens, objects, realm) : tokens;
  const isKnown = isWanted && code !== undefined && !tokens.includes(MISSING);
  return { task, objects, identity: isKnown ? identifyMember(inputs, task, code, realm) : undefined };
}

/** The round in which a recorded call settles, unless it has done more than a member may. */
function roundsOf(
  { outcome, output, earlyOutput, written, state }: Effects,
  member: Member,
): number | undefined {
  if (!outcomeIsLoneResult(outcome) || written || state) return undefined;
  if (output && (deserialize(output) as Output).actions.some(isDescriptorWrite)) return undefined;
  if (earlyOutput === undefined) return 0;
  const opening = deserialize(earlyOutput) as Opening;
  const isExposed = member.objects.length > 0 || member.task.readsVariables;
  return isExposed || output || opening.output || opening.obstacle ? undefined : opening.rounds;
}

/** Gives true if the slot now holds the whole outcome. If only some members have records, it holds those as known. */
export function replayFrame(context: FrameContext, call: number, find: FindRecord): boolean {
  const { board, realm } = context;
  const { slots } = board;
  const members = new MemberReader(slots.read(call, Payload.Input));
  const known = new ResultWriter(realm);
  const rows = new Int32Array(members.count).fill(NOT_RECORDED);
  const results: unknown[] = [];
  let missing = 0;
  for (let index = 0; index < rows.length; index++) {
    const member = nextMember(members, results, context, true);
    const found = member.identity && find(member.identity.key, member.task);
    const rounds = found && roundsOf(found.effects, member);
    if (found === undefined || rounds === undefined) {
      known.skip();
      results.push(MISSING);
      missing++;
      continue;
    }
    const [result] = applyOutcome(found.effects.outcome, member.identity!.graph, realm);
    known.add(result, member.objects, rounds, found.effects.output);
    results.push(result);
    rows[index] = found.row;
  }
  if (missing === rows.length) return false;
  slots.put(call, missing > 0 ? Payload.Known : Payload.Outcome, known.written());
  slots.put(call, Payload.Receipts, new Uint8Array(rows.buffer));
  return missing === 0;
}

/** For a frame that has returned. `append` gives false if it could not write the records. */
export function recordFrame(
  context: FrameContext,
  call: number,
  formOf: FormOf,
  append: (records: readonly SmallRecord[]) => boolean,
): void {
  const { board, realm } = context;
  const { slots } = board;
  const members = new MemberReader(slots.read(call, Payload.Input));
  const outcomes = new ResultReader(slots.read(call, Payload.Outcome), realm);
  const receipts = receiptsOf(slots, call) ?? new Int32Array(members.count).fill(NOT_RECORDED);
  const results: unknown[] = [];
  const records: SmallRecord[] = [];
  for (let index = 0; index < receipts.length; index++) {
    const { task, objects, identity } = nextMember(
      members,
      results,
      context,
      receipts[index] === NOT_RECORDED,
    );
    const result = outcomes.next(objects);
    results.push(result);
    if (identity === undefined) continue;
    const { output, rounds } = outcomes;
    const { bodies, seen } = formOf(task, output);
    const { objects: inputs, spans } = identity.graph;
    const outcome = encodeOutcome([result], { roots: [], objects: inputs, spans, watched: NONE }, realm);
    const earlyOutput = rounds > 0 ? serialize({ rounds } satisfies Opening) : undefined;
    const body = bodies.encode({ outcome, output, earlyOutput, written: undefined });
    records.push({ key: identity.key, seen, call, body });
    receipts[index] = RECORDED;
  }
  if (append(records)) slots.put(call, Payload.Receipts, new Uint8Array(receipts.buffer));
}
