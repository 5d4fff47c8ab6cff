// Between a call's slot in the run, and the form in which it travels to the resident process.
import { basename } from 'node:path';
import { deserialize, serialize } from 'node:v8';
import { threadId } from 'node:worker_threads';
import { INLINE_BYTES } from '../../effects/files/store/content.js';
import { disk } from '../../effects/files/store/disk.js';
import { ensureRoot, measureUmask, Staging } from '../../effects/files/store/staging.js';
import type { Declared } from '../../effects/files/types.js';
import type { Board } from '../../shared/board.js';
import { Field, Payload } from '../../shared/slots.js';
import { copyBytes, type SpanPlan } from '../../shared/span-plan.js';
import { type BlockReference, blocksOf } from '../../values/blocks/references.js';
import type { Inputs, SpanOrder } from '../cluster/messages.js';
import type { WarmOrder, WarmResults } from './messages.js';

/** A block goes through a file, once. Beyond these sizes its calls stay in the program's process. */
const LARGEST_BLOCK_BYTES = 64 << 20;
const MOST_BLOCK_BYTES = 512 << 20;

const lengthOf = ({ pieces }: SpanPlan): number => pieces.reduce((sum, { length }) => sum + length, 0);

export class OrderWriter {
  readonly #board: Board;
  /** The umask is measured there. */
  readonly #own: Staging;
  #blockBytes = 0;

  constructor(board: Board) {
    this.#board = board;
    this.#own = new Staging(`${board.setup.staging}/warm-${threadId}`);
  }

  /** How many bytes must be copied for the call. It is infinite if the call cannot go. */
  weigh(call: number): number {
    const { slots } = this.#board;
    const [spans, blocks] = [this.#spansOf(call), blocksOf(slots, call)];
    // Nothing in the slot says how long a renamed array is.
    if (spans.some(({ pieces, target }) => target !== 0 && pieces.length === 0)) return Infinity;
    const fits = ({ length }: BlockReference): boolean =>
      length <= LARGEST_BLOCK_BYTES && this.#blockBytes <= MOST_BLOCK_BYTES;
    if (!blocks.every(fits)) return Infinity;
    return spans.reduce((sum, span) => sum + lengthOf(span), slots.read(call, Payload.Input).length);
  }

  write(call: number): Pick<WarmOrder, 'call' | 'folder' | 'task' | 'body' | 'files' | 'inherited'> {
    const board = this.#board;
    const { slots, arena } = board;
    const files: Record<string, string> = {};
    const spans = this.#spansOf(call).map((span): SpanOrder => ({
      length: lengthOf(span),
      pieces: span.pieces.map(({ at, length }) => ({ cargo: arena.view(at, length), offset: 0, length })),
      isWritten: span.target !== 0,
    }));
    for (const block of blocksOf(slots, call).reverse()) {
      const { number, length } = block;
      const cargo = { digest: `${basename(board.setup.staging)} ${number}`, size: length };
      files[cargo.digest] = this.#fileOf(block);
      spans.push({ length, pieces: [{ cargo, offset: 0, length }], isWritten: false, isBlock: true });
    }
    const hasContext = slots.has(call, Payload.Context);
    // The first use makes the run's folder, whose janitor must follow this process.
    if (hasContext) this.#own.currentUmask();
    const inputs: Inputs = {
      input: slots.read(call, Payload.Input),
      members: slots.get(call, Field.Members),
      known: slots.has(call, Payload.Known) ? slots.read(call, Payload.Known) : undefined,
      spans,
      context: hasContext ? slots.readText(call, Payload.Context) : undefined,
      declared: slots.readData<Declared[]>(call, Payload.Files),
      umask: hasContext ? measureUmask(this.#own.folder) : undefined,
    };
    const inherited = slots.readData(call, Payload.Inherited);
    return {
      call,
      folder: board.folderOf(call),
      task: slots.get(call, Field.Task),
      body: serialize(inputs),
      files,
      inherited: inherited === undefined ? undefined : serialize(inherited),
    };
  }

  /** Throws if there is no room, and leaves the slot as it was. */
  fill(call: number, { outcome, output, earlyOutput, conditions, targets, record }: WarmResults): void {
    const { slots, arena } = this.#board;
    const written = slots.plans(call).filter(({ target }) => target !== 0);
    for (const [index, bytes] of targets.entries()) copyBytes(bytes, arena.buffer, written[index].target);
    try {
      slots.put(call, Payload.Outcome, outcome);
      if (output) slots.put(call, Payload.Output, output);
      if (conditions) slots.put(call, Payload.Conditions, conditions);
      if (record) this.#putRecord(call, new Uint8Array(record));
      if (earlyOutput && !slots.has(call, Payload.EarlyOutput))
        slots.put(call, Payload.EarlyOutput, earlyOutput);
    } catch (error) {
      const payloads = [
        Payload.Outcome,
        Payload.Output,
        Payload.Conditions,
        Payload.FileRecord,
        Payload.Staged,
      ];
      for (const payload of payloads) slots.discard(call, payload);
      throw error;
    }
  }

  /** The pieces of the record are views of `bytes`. */
  #putRecord(call: number, bytes: Uint8Array): void {
    const { slots, setup } = this.#board;
    if (setup.keepsOutcomes || bytes.length <= INLINE_BYTES)
      slots.putData(call, Payload.FileRecord, deserialize(bytes));
    else slots.putFileRecord(call, deserialize(bytes), bytes);
  }

  #spansOf(call: number): readonly SpanPlan[] {
    const { slots } = this.#board;
    return slots.plans(call).slice(0, -blocksOf(slots, call).length || undefined);
  }

  #fileOf({ number, at, length }: BlockReference): string {
    const { setup, arena } = this.#board;
    const file = `${setup.staging}/block-${number}`;
    if (disk.existsSync(file)) return file;
    ensureRoot(setup.staging);
    disk.writeFileSync(`${file}-${threadId}`, arena.view(at, length), { mode: 0o600 });
    disk.renameSync(`${file}-${threadId}`, file);
    this.#blockBytes += length;
    return file;
  }
}
