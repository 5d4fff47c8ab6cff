import { Payload, WINDOW, type Slots } from '../../shared/slots.js';
import type { Engine } from './engine.js';
import type { InputSetup } from './undo/inputs.js';

declare module '../../shared/board.js' {
  interface Setup {
    readonly checkpoint?: CheckpointSetup;
  }
}

/** All that a worker needs to join a checkpoint. */
export interface CheckpointSetup {
  /** The URL of the module that exports `Recorder`. */
  readonly module: string;
  readonly folder: string;
  readonly run: number;
  /** The same for a run and its resumptions. */
  readonly runId: string;
  readonly engine: Engine;
  readonly inputs: InputSetup;
  readonly limit: number;
  readonly catalogue: SharedArrayBuffer;
  readonly ledger: SharedArrayBuffer;
}

/** Why workers have run a call again, or have stopped recording. The main thread warns of each once. */
export const Trouble = { damaged: 1, full: 2, unwritable: 4 } as const;

/** What the checkpoint has done for a call. */
export type Receipt =
  | { readonly kind: 'none' | 'recorded' }
  | { readonly kind: 'replayed'; readonly row: number }
  /** The record counts once the call has retired. */
  | { readonly kind: 'pending'; readonly thread: number; readonly offset: number };

const KINDS = ['none', 'recorded', 'replayed', 'pending'] as const;
const RECEIPT_FIELDS = 3;
const HEADER_BYTES = 16;
const STAGES_AT = HEADER_BYTES + 8 * RECEIPT_FIELDS * WINDOW;
const CLAIMS_AT = STAGES_AT + 4 * WINDOW;
const FREE = 0;
const SPENT = -1;

/** The receipts of a frame's members are a payload of its slot: the row of each that is replayed, or one of these. */
export const NOT_RECORDED = -1;
export const RECORDED = -2;

export function receiptsOf(slots: Slots, call: number): Int32Array | undefined {
  return slots.has(call, Payload.Receipts)
    ? new Int32Array(slots.read(call, Payload.Receipts).slice().buffer)
    : undefined;
}

/** What the threads of one run tell each other about its checkpoint. */
export class Ledger {
  readonly #bytes: BigInt64Array;
  readonly #troubles: Int32Array;
  readonly #receipts: Float64Array;
  /** For each slot, the number, plus 1, of the last call in it whose search is over. It is negated after a miss. */
  readonly #stages: Int32Array;
  /** For each row of the catalogue, the number, plus 1, of the call that has replayed it. */
  readonly #claims: Int32Array;

  static createBuffer(rows: number): SharedArrayBuffer {
    return new SharedArrayBuffer(CLAIMS_AT + 4 * rows);
  }

  constructor(buffer: SharedArrayBuffer) {
    this.#bytes = new BigInt64Array(buffer, 0, 1);
    this.#troubles = new Int32Array(buffer, 8, 1);
    this.#receipts = new Float64Array(buffer, HEADER_BYTES, RECEIPT_FIELDS * WINDOW);
    this.#stages = new Int32Array(buffer, STAGES_AT, WINDOW);
    this.#claims = new Int32Array(buffer, CLAIMS_AT);
  }

  get troubles(): number {
    return Atomics.load(this.#troubles, 0);
  }

  report(trouble: number): void {
    Atomics.or(this.#troubles, 0, trouble);
  }

  /** Gives the new size of all records. */
  addBytes(bytes: number): number {
    return Number(Atomics.add(this.#bytes, 0, BigInt(bytes))) + bytes;
  }

  /** The change of the call's state publishes it. */
  setReceipt(call: number, receipt: Receipt): void {
    const at = RECEIPT_FIELDS * (call % WINDOW);
    this.#receipts[at] = KINDS.indexOf(receipt.kind);
    if (receipt.kind === 'replayed') this.#receipts[at + 1] = receipt.row;
    if (receipt.kind === 'pending') this.#receipts.set([receipt.thread, receipt.offset], at + 1);
  }

  receiptOf(call: number): Receipt {
    const at = RECEIPT_FIELDS * (call % WINDOW);
    const [kind, first, second] = [KINDS[this.#receipts[at]], this.#receipts[at + 1], this.#receipts[at + 2]];
    if (kind === 'replayed') return { kind, row: first };
    return kind === 'pending' ? { kind, thread: first, offset: second } : { kind };
  }

  setStage(call: number, stage: 'replaying' | 'running'): void {
    Atomics.store(this.#stages, call % WINDOW, stage === 'running' ? -call - 1 : call + 1);
  }

  /** Of a call that is on a worker. */
  stageOf(call: number): 'searching' | 'replaying' | 'running' {
    const stage = Atomics.load(this.#stages, call % WINDOW);
    return stage === call + 1 ? 'replaying' : stage === -call - 1 ? 'running' : 'searching';
  }

  /**
   * A record serves one call in a run, so that equal calls of a task that draws random numbers keep their
   * different results. A call below `firstLive` that has not spent its record was squashed, and loses it.
   */
  claim(row: number, call: number, firstLive: number): boolean {
    const held = Atomics.load(this.#claims, row);
    const isFree = held === FREE || (held !== SPENT && (held - 1 < firstLive || held - 1 === call));
    return isFree && Atomics.compareExchange(this.#claims, row, held, call + 1) === held;
  }

  spend(row: number): void {
    Atomics.store(this.#claims, row, SPENT);
  }

  /** For a record that was spent on a member of a frame, whose call the program has not made after all. */
  free(row: number): void {
    Atomics.store(this.#claims, row, FREE);
  }

  isSpent(row: number): boolean {
    return Atomics.load(this.#claims, row) === SPENT;
  }
}
