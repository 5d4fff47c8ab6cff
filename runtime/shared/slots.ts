import { deserialize, serialize } from 'node:v8';
import type { FileRecord } from '../effects/files/types.js';
import type { Waits } from '../effects/io/awaits.js';
import { copyBytes, decodePlans, type ArenaPiece, type SpanPlan } from './span-plan.js';
import type { PastRun } from '../effects/sandbox/past-runs.js';
import type { Exchange } from '../effects/io/responses.js';
import type { StateClaim } from '../effects/packages/state.js';
import type { Arena } from './arena.js';
import { decodeRecord, encodeRecord } from './records.js';

/** The most calls that can be issued and not yet retired. A power of two. */
export const WINDOW = 2048;

/** The most calls that one slot can hold, as the members of a frame. */
export const MOST_MEMBERS = 512;

/** The slot through which the main program hands its state to the scout. */
export const HANDOVER = -1;
/** The slot that says why the threads cannot go on. */
export const BREAKDOWN = -2;

/**
 * The one state machine of a call or a frame. Each step is a method of `Slots`, and has one kind of thread that takes it.
 *
 *     open       (free)              -> Waiting                      the scout
 *     makeReady  Waiting             -> Ready                        the scout, once the inputs are there
 *     start      Ready               -> Running                      a worker, or the dispatcher
 *     suspend    Running             -> Suspended                    its worker, or the dispatcher
 *     end        Running, Suspended  -> Returned, Threw, Abandoned   its worker, or the coordinator for a dead one
 *     end        Waiting             -> Abandoned, Void              the scout, for a call that cannot travel or start
 *     withdraw   Ready               -> Void                         the main program or the scout
 *     reopen     Returned, Threw     -> Waiting                      the scout, for a call that read a file too early
 *     makeReady  Abandoned           -> Ready                        the scout, for a call whose turn has come
 *
 * Two marks lie beside the state: a running call may be cancelled, and a remote call that has ended has a `WriteBack`.
 * That is no further state, since the scout goes on from `Returned` or `Threw` while the results are still on their way.
 */
export const enum CallState {
  /** Issued, but some of its inputs are still being made. */
  Waiting,
  Ready,
  Running,
  /** An async call that is waiting for the event loop. */
  Suspended,
  Returned,
  Threw,
  /** It gave no outcome that can be used, and the slot holds the reason. */
  Abandoned,
  /** The scout could not learn its inputs, or it was squashed before it started. */
  Void,
}

export const enum Field {
  State,
  Task,
  /** 1 if calls that the scout passed over may come before this one. */
  AfterGap,
  /** A bit for each `try` that has been open since the call before. */
  OpenTries,
  /** The scout's `Interest` in it. */
  Awaited,
  Worker,
  /** 1 once the main program is retiring it, and for a moment while the scout sends it round again. */
  Locked,
  WriteBack,
  /** 1 if it must be stopped. */
  Cancelled,
  /** How many calls it holds if it is a frame, and otherwise 0. */
  Members,
}

/** A remote call finishes, for the calls that follow it, before its files and typed arrays have come home. */
export const enum WriteBack {
  Done,
  Pending,
  Failed,
}

/** Why the scout must hear at once that a call has finished. */
export const enum Interest {
  None,
  Files,
  /** Other calls wait for it. */
  Blocks,
}

export const enum Payload {
  Input,
  Outcome,
  /** Where the contents of its typed arrays are, and its other blocks. */
  Spans,
  /** The paths that it declared, and the versions of files that it must see. */
  Files,
  Inherited,
  FileRecord,
  /** The pieces of its `FileRecord` that were staged in memory. */
  Staged,
  Output,
  /** The `Opening` of an async call, with what it printed before its first `await`. */
  EarlyOutput,
  /** What it sees of the process, if it looks. */
  Context,
  /** For a cluster, or beside blocks that are read whole: each span's length, and the numbers of the blocks of its pieces and its target. */
  Blocks,
  /** For a cluster: its `Hints`. On a remote worker: what it is known to see of the master's files. */
  Hints,
  /** Its `Conditions`, if it has any. */
  Conditions,
  /** For a frame: the results of some members, which need not run. A plugin gives them, and notes where from. */
  Known,
  Receipts,
}

/** For some spans, by their index: the start and end of each range of bytes that the call has read. */
export type ReadRanges = Readonly<Record<number, readonly number[]>>;

/** What limits the use of a call's outcome, besides its inputs and files. */
export interface Conditions {
  readonly state?: StateClaim | undefined;
  /** It must be neither recorded nor sent round again. */
  readonly hadOutsideEffect?: boolean | undefined;
  readonly reads?: ReadRanges | undefined;
  readonly waits?: Waits | undefined;
  /** What a run in place is given for the requests that it has made. */
  readonly responses?: readonly Exchange[] | undefined;
  /** The same for its programs. */
  readonly runs?: readonly PastRun[] | undefined;
  /** A request, a program or an add-on for which a run in place cannot be given anything. It completes "The task ...". */
  readonly unnoted?: string | undefined;
  /** It has had an effect of another kind, and has not thrown. */
  readonly hadLastingEffect?: boolean | undefined;
  /** It was abandoned only because it was ahead of its turn. */
  readonly needsTurn?: boolean | undefined;
  /** The main program sets this before the call starts again. */
  readonly isInTurn?: boolean | undefined;
  /** The diagnostics channels to which the main program must not have subscribed. */
  readonly channels?: readonly string[] | undefined;
}

/** The same for a member of a frame, which carries them beside its result. */
export interface MemberConditions extends Pick<Conditions, 'state' | 'channels'> {
  readonly files?: FileRecord | undefined;
}

/** Bytes that are made as they are written. */
interface UnwrittenBytes {
  readonly length: number;
  write(buffer: ArrayBufferLike, at: number): void;
}

const PAYLOADS = Payload.Receipts + 1;
const SLOT_BYTES = 512;
const SLOT_WORDS = SLOT_BYTES / 4;
const PAYLOADS_AT = 10;
/** In units of 8 bytes, after the payloads' headers. */
const READY_AT = 21;
const TIMES = 22;
/** Payloads of small calls stay in the slot, which spares the arena's lock. */
const INLINE_AT = Array.from({ length: PAYLOADS }, (_, payload) => [192, 304, 368][payload] ?? 0);
const INLINE_BYTES = Array.from({ length: PAYLOADS }, (_, payload) => [112, 64, 144][payload] ?? 0);

const NO_BYTES = new Uint8Array(0);

function isAboutFiles(payload: Payload): boolean {
  return payload === Payload.FileRecord || payload === Payload.Inherited || payload === Payload.Files;
}

function indexOf(call: number): number {
  return call < 0 ? WINDOW - 1 - call : call & (WINDOW - 1);
}

/** The reorder buffer: one record in shared memory for each call in the window. */
export class Slots {
  readonly #buffer: SharedArrayBuffer;
  readonly #words: Int32Array;
  readonly #bytes: Uint8Array;
  readonly #times: Float64Array;
  readonly #arena: Arena;

  static createBuffer(): SharedArrayBuffer {
    return new SharedArrayBuffer((WINDOW + 2) * SLOT_BYTES);
  }

  constructor(buffer: SharedArrayBuffer, arena: Arena) {
    this.#buffer = buffer;
    this.#words = new Int32Array(buffer);
    this.#bytes = new Uint8Array(buffer);
    this.#times = new Float64Array(buffer);
    this.#arena = arena;
  }

  /** Other fields and payloads are published by the change of state that follows them. */
  state(call: number): CallState {
    return Atomics.load(this.#words, indexOf(call) * SLOT_WORDS);
  }

  makeReady(call: number, time: number): void {
    this.#times[indexOf(call) * (SLOT_BYTES / 8) + READY_AT] = time;
    this.set(call, Field.Cancelled, 0);
    this.#setState(call, CallState.Ready);
  }

  /** Gives false if another thread has taken it or taken it back. */
  start(call: number, worker: number): boolean {
    if (!this.#leaveQueue(call, CallState.Running)) return false;
    this.set(call, Field.Worker, worker);
    return true;
  }

  /** Takes back a call that no worker has started. With `Waiting`, that is to queue it again. */
  withdraw(call: number, state: CallState.Void | CallState.Waiting = CallState.Void): boolean {
    return this.#leaveQueue(call, state);
  }

  suspend(call: number): void {
    this.#setState(call, CallState.Suspended);
  }

  end(call: number, state: CallState): void {
    this.#setState(call, state);
  }

  reopen(call: number): void {
    this.#setState(call, CallState.Waiting);
  }

  /** Gives false if it has been cancelled before. */
  cancel(call: number): boolean {
    return Atomics.exchange(this.#words, indexOf(call) * SLOT_WORDS + Field.Cancelled, 1) === 0;
  }

  isCancelled(call: number): boolean {
    return Atomics.load(this.#words, indexOf(call) * SLOT_WORDS + Field.Cancelled) === 1;
  }

  #setState(call: number, state: CallState): void {
    Atomics.store(this.#words, indexOf(call) * SLOT_WORDS, state);
  }

  #leaveQueue(call: number, to: CallState): boolean {
    const found: CallState = Atomics.compareExchange(
      this.#words,
      indexOf(call) * SLOT_WORDS,
      CallState.Ready,
      to,
    );
    return found === CallState.Ready;
  }

  lock(call: number): boolean {
    return Atomics.compareExchange(this.#words, indexOf(call) * SLOT_WORDS + Field.Locked, 0, 1) === 0;
  }

  unlock(call: number): void {
    Atomics.store(this.#words, indexOf(call) * SLOT_WORDS + Field.Locked, 0);
  }

  /** Ask only after the state, which is set after this. */
  writeBack(call: number): WriteBack {
    return Atomics.load(this.#words, indexOf(call) * SLOT_WORDS + Field.WriteBack);
  }

  setWriteBack(call: number, writeBack: WriteBack): void {
    Atomics.store(this.#words, indexOf(call) * SLOT_WORDS + Field.WriteBack, writeBack);
  }

  get(call: number, field: Field): number {
    return this.#words[indexOf(call) * SLOT_WORDS + field];
  }

  set(call: number, field: Field, value: number): void {
    this.#words[indexOf(call) * SLOT_WORDS + field] = value;
  }

  /** When it joined a queue, with all of its inputs. */
  readyAt(call: number): number {
    return this.#times[indexOf(call) * (SLOT_BYTES / 8) + READY_AT];
  }

  started(call: number): number {
    return this.#times[indexOf(call) * (SLOT_BYTES / 8) + TIMES];
  }

  ended(call: number): number {
    return this.#times[indexOf(call) * (SLOT_BYTES / 8) + TIMES + 1];
  }

  setTimes(call: number, started: number, ended: number): void {
    const at = indexOf(call) * (SLOT_BYTES / 8) + TIMES;
    this.#times[at] = started;
    this.#times[at + 1] = ended;
  }

  /** The time for which it ran, or 0. */
  tookMs(call: number): number {
    const at = indexOf(call) * (SLOT_BYTES / 8) + TIMES;
    return Math.max(0, this.#times[at + 1] - this.#times[at]);
  }

  /** Gives the slot, which must be clear, to a new call. The count of issued calls publishes it. */
  open(
    call: number,
    task: number,
    members: number,
    isAfterGap: boolean,
    openTries: number,
    interest: Interest,
  ): void {
    const words = this.#words;
    const at = indexOf(call) * SLOT_WORDS;
    words[at + Field.Task] = task;
    words[at + Field.Members] = members;
    words[at + Field.AfterGap] = isAfterGap ? 1 : 0;
    words[at + Field.OpenTries] = openTries;
    words[at + Field.Awaited] = interest;
    words[at + Field.Locked] = words[at + Field.Cancelled] = 0;
    words[at + Field.WriteBack] = WriteBack.Done;
    this.setTimes(call, 0, 0);
    Atomics.store(words, at, CallState.Waiting);
  }

  has(call: number, payload: Payload): boolean {
    return this.#words[this.#header(call, payload) + 1] !== 0;
  }

  put(call: number, payload: Payload, bytes: Uint8Array | UnwrittenBytes): void {
    const header = this.#header(call, payload);
    if (this.#words[header + 1] !== 0) this.discard(call, payload);
    if (bytes.length <= INLINE_BYTES[payload]) {
      const at = indexOf(call) * SLOT_BYTES + INLINE_AT[payload];
      if (bytes instanceof Uint8Array) this.#bytes.set(bytes, at);
      else bytes.write(this.#buffer, at);
    } else {
      const at = this.#arena.allocate(bytes.length);
      if (bytes instanceof Uint8Array) copyBytes(bytes, this.#arena.buffer, at);
      else bytes.write(this.#arena.buffer, at);
      this.#words[header] = at;
    }
    this.#words[header + 1] = bytes.length;
  }

  /** A view, valid until the slot is cleared. It starts at a multiple of 8. */
  read(call: number, payload: Payload): Uint8Array {
    const header = this.#header(call, payload);
    const length = this.#words[header + 1];
    if (length > INLINE_BYTES[payload]) return this.#arena.view(this.#words[header], length);
    if (length === 0) return NO_BYTES;
    return new Uint8Array(this.#buffer, indexOf(call) * SLOT_BYTES + INLINE_AT[payload], length);
  }

  equals(call: number, payload: Payload, bytes: Uint8Array): boolean {
    const { length } = bytes;
    if (this.#words[this.#header(call, payload) + 1] !== length) return false;
    if (length > INLINE_BYTES[payload]) return Buffer.compare(this.read(call, payload), bytes) === 0;
    const own = this.#bytes;
    const at = indexOf(call) * SLOT_BYTES + INLINE_AT[payload];
    for (let i = 0; i < length; i++) if (own[at + i] !== bytes[i]) return false;
    return true;
  }

  /** Where the contents of the call's typed arrays are. */
  plans(call: number): readonly SpanPlan[] {
    const header = this.#header(call, Payload.Spans);
    const length = this.#words[header + 1];
    return length > INLINE_BYTES[Payload.Spans]
      ? decodePlans(this.#arena.words, this.#words[header], length)
      : decodePlans(this.#words, indexOf(call) * SLOT_BYTES + INLINE_AT[Payload.Spans], length);
  }

  readText(call: number, payload: Payload): string {
    const { buffer, byteOffset, length } = this.read(call, payload);
    return Buffer.from(buffer, byteOffset, length).toString();
  }

  /** For the runtime's own plain records; `undefined` is not stored. */
  putData(call: number, payload: Payload, data: unknown): void {
    if (data === undefined) return;
    this.put(call, payload, isAboutFiles(payload) ? encodeRecord(data, this.#arena) : serialize(data));
  }

  /** As `putData`, for a record some of whose pieces are in `staged`, which starts its buffer. */
  putFileRecord(call: number, record: unknown, staged: Uint8Array): void {
    this.put(call, Payload.Staged, staged);
    const moved = { from: staged.buffer, to: this.#words[this.#header(call, Payload.Staged)] };
    this.put(call, Payload.FileRecord, encodeRecord(record, this.#arena, moved));
  }

  /** The block of what the call has staged in memory, which the caller must free from now on. */
  takeStaged(call: number): ArenaPiece | undefined {
    const header = this.#header(call, Payload.Staged);
    const length = this.#words[header + 1];
    this.#words[header + 1] = 0;
    return length > 0 ? { at: this.#words[header], length } : undefined;
  }

  readData<Data>(call: number, payload: Payload): Data | undefined {
    if (!this.has(call, payload)) return undefined;
    const bytes = this.read(call, payload);
    return (isAboutFiles(payload) ? decodeRecord(bytes, this.#arena) : deserialize(bytes.slice())) as Data;
  }

  clear(call: number): void {
    const words = this.#words;
    const first = this.#header(call, 0) + 1;
    for (let payload = 0; payload < PAYLOADS; payload++)
      if (words[first + 2 * payload] !== 0) this.discard(call, payload);
  }

  #header(call: number, payload: Payload): number {
    return (call < 0 ? WINDOW - 1 - call : call & (WINDOW - 1)) * SLOT_WORDS + PAYLOADS_AT + 2 * payload;
  }

  discard(call: number, payload: Payload): void {
    const header = this.#header(call, payload);
    const length = this.#words[header + 1];
    if (length === 0) return;
    this.#words[header + 1] = 0;
    if (length > INLINE_BYTES[payload]) this.#arena.free(this.#words[header], length);
  }
}
