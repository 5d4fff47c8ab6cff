import { abandon } from '../io/abandon.js';
import type { TaskInfo } from '../manifest.js';
import { decodeInput, type Decoded } from '../memory/codec/index.js';
import { foresee, Loan } from '../memory/kept.js';
import type { Realm } from '../memory/realm.js';
import { bytesOf, copyBytes, decodePlans, gather, matches, type SpanPlan } from '../memory/span-plan.js';
import type { Arena } from '../threads/arena.js';
import type { Board } from '../threads/board.js';
import { Payload } from '../threads/slots.js';

const NO_PLANS: readonly SpanPlan[] = [];
const LARGEST_CAUTIOUS_COPY = 1 << 20;
const SCRATCH_BYTES = 32 << 20;
/** Filling with bytes is a plain memcpy. Filling with a number goes through shared memory a byte at a time. */
const ZEROS = new Uint8Array(4096);

/** For arrays that the present call reads, and whose bytes lie in several blocks. */
let scratch: ArrayBuffer | undefined;

/** A worker's copy of one call's inputs. Typed arrays stay in shared memory wherever the task cannot tell. */
export class CallMemory {
  readonly input: Decoded;
  readonly #arena: Arena;
  readonly #plans: readonly SpanPlan[];
  readonly #loan: Loan | undefined;
  /** It is proved to leave alone the typed arrays that have no target. */
  readonly #isHarmless: boolean;
  #borrowed = 0;

  constructor(board: Board, call: number, task: TaskInfo, realm: Realm) {
    const { slots, arena } = board;
    const plans = slots.has(call, Payload.Spans) ? decodePlans(slots.read(call, Payload.Spans)) : NO_PLANS;
    this.#arena = arena;
    this.#plans = plans;
    const bytes = slots.read(call, Payload.Input);
    this.#loan = Loan.for(bytes, arena, realm);
    this.input = decodeInput(bytes, realm, {
      watch: true,
      apart: this.#loan,
      memoryFor: (index, length, whole) => {
        const { pieces, target } = plans[index];
        const shared = !whole && !task.privateBuffers && !task.wholeBuffers;
        // A task that changed its input and put it back would disturb the others that share it.
        const isTrusted = task.fullyTagged || length > LARGEST_CAUTIOUS_COPY;
        if (shared && isTrusted && target === 0 && pieces.length === 1 && pieces[0].at % 8 === 0) {
          return arena.view(pieces[0].at, length);
        }
        let memory: Uint8Array;
        if (shared && target !== 0) memory = arena.view(target, length);
        else
          memory = shared && isTrusted && pieces.length > 1 ? this.#borrow(length) : new Uint8Array(length);
        if (pieces.length > 0) gather(plans[index], arena, memory);
        else Buffer.from(memory.buffer, memory.byteOffset, length).fill(ZEROS);
        return memory;
      },
    });
    this.#isHarmless =
      (this.#loan !== undefined || slots.has(call, Payload.Blocks)) &&
      foresee(board, call, task, this.input, plans, this.#loan, realm);
  }

  /** Fresh memory costs a fault for each page, which is more than the copy into it does. */
  #borrow(length: number): Uint8Array {
    const at = this.#borrowed;
    if (at + length > SCRATCH_BYTES) return new Uint8Array(length);
    this.#borrowed += Math.ceil(length / 8) * 8;
    return new Uint8Array((scratch ??= new ArrayBuffer(SCRATCH_BYTES)), at, length);
  }

  get isRenamed(): boolean {
    return this.#plans.some(({ pieces, target }) => target !== 0 && pieces.length === 0);
  }

  get changesSpans(): boolean {
    return this.#plans.some(
      (plan, index) => plan.pieces.length === 0 || !matches(plan, this.#arena, this.input.spans[index]),
    );
  }

  /** Moves private copies to their blocks. A change to shared input is caught at retirement. */
  store(): void {
    if (this.#loan?.giveBack() === false) abandon('changes an object that no tag names as changed');
    for (const [index, plan] of this.#plans.entries()) {
      const span = this.input.spans[index];
      if (span.buffer === this.#arena.buffer) continue;
      if (plan.target !== 0) copyBytes(bytesOf(span), this.#arena.buffer, plan.target);
      else if (!this.#isHarmless && !matches(plan, this.#arena, span))
        abandon('changes a typed array that no tag names as changed');
    }
  }
}
