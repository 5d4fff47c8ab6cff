// Between a call's slot on this worker, and the form in which it travels.
import { hash } from 'node:crypto';
import fs from 'node:fs';
import { deserialize, serialize } from 'node:v8';
import { digestOf, INLINE_BYTES, mapFilePieces, writeContent } from '../../../effects/files/store/content.js';
import { isWithin, withDescriptor } from '../../../effects/files/store/disk.js';
import type { FileRecord } from '../../../effects/files/types.js';
import { copyBytes, type ArenaPiece } from '../../../shared/span-plan.js';
import { Block } from '../../../values/blocks/block.js';
import { putPlans, type BoundPlan } from '../../../values/blocks/references.js';
import type { Board } from '../../../shared/board.js';
import { Field, Payload, CallState, type Conditions, type Slots } from '../../../shared/slots.js';
import {
  isReference,
  LARGEST_BODY_BYTES,
  type Cargo,
  type Inputs,
  type Order,
  type Results,
  type SpanOrder,
} from '../messages.js';
import type { Files, Knowledge, Made } from './talk.js';

const MOST_RECENT_BLOCKS = 8;

/** The shared memory that a call holds. */
export interface Holdings {
  readonly blocks: Block[];
  readonly targets: ArenaPiece[];
}

/** How the calls of a board come and go. */
export interface CallForm {
  load: typeof load;
  /** The body of the call's report, and the objects that it names. */
  pack(board: Board, call: number, held: Holdings): { body: Cargo; made: Made[] };
}

/** For a remote host. `folder` takes new objects, until the cache does. */
export function remoteForm(folder: string): CallForm {
  let files = 0;
  fs.mkdirSync(folder);
  return {
    load,
    pack(board, call, held) {
      const packer = new Packer(() => `${folder}/${files++}`);
      try {
        return { body: packer.pack(board, call, held), made: [...packer.made.values()] };
      } catch (error) {
        for (const { file } of packer.made.values()) fs.rmSync(file, { force: true });
        throw error;
      }
    },
  };
}

/** Those of a call's results that travel as they lie in its slot. */
export function payloadsOf(slots: Slots, call: number): Omit<Results, 'targets' | 'files'> {
  const payload = (kind: Payload): Uint8Array | undefined =>
    slots.has(call, kind) ? slots.read(call, kind) : undefined;
  return {
    outcome: slots.read(call, Payload.Outcome),
    output: payload(Payload.Output),
    earlyOutput: payload(Payload.EarlyOutput),
    conditions: payload(Payload.Conditions),
  };
}

export function bytesOfCargo(cargo: Cargo, files: Files): Uint8Array {
  return isReference(cargo) ? fs.readFileSync(files[cargo.digest]) : cargo;
}

function readInto(into: Uint8Array, file: string, position: number): void {
  withDescriptor(file, 'r', (fd) => {
    for (let done = 0; done < into.length;) {
      const length = fs.readSync(fd, into, done, into.length - done, position + done);
      if (length === 0) throw new Error(`${file} was cut short`);
      done += length;
    }
  });
}

function blockFor({ arena }: Board, { length, pieces }: SpanOrder, files: Files, held: Holdings): Block {
  const block = new Block(arena, length);
  held.blocks.push(block);
  let { at } = block;
  for (const { cargo, offset, length } of pieces) {
    if (isReference(cargo)) readInto(arena.view(at, length), files[cargo.digest], offset);
    else copyBytes(cargo, arena.buffer, at);
    at += length;
  }
  return block;
}

function planFor(board: Board, span: SpanOrder, files: Files, held: Holdings): BoundPlan {
  const pieces = span.pieces.length > 0 ? [blockFor(board, span, files, held)] : [];
  const targets = span.isWritten ? [blockFor(board, { ...span, pieces: [] }, files, held)] : [];
  held.targets.push(...targets);
  return { span, pieces, blocks: [...pieces, ...targets], target: targets[0]?.at ?? 0 };
}

/** The latest blocks that calls have read whole, by digest. The threads keep their copies by these blocks' numbers. */
const recentBlocks = new Map<string, Block>();

function sharedBlockFor(board: Board, order: SpanOrder, files: Files, held: Holdings): Block {
  const [{ cargo }] = order.pieces;
  const digest = isReference(cargo) ? cargo.digest : hash('sha256', cargo);
  const known = recentBlocks.get(digest);
  if (known) held.blocks.push(known.hold());
  const block = known ?? blockFor(board, order, files, held).hold();
  recentBlocks.delete(digest);
  recentBlocks.set(digest, block);
  for (const [oldest, unused] of recentBlocks) {
    if (recentBlocks.size <= MOST_RECENT_BLOCKS) break;
    recentBlocks.delete(oldest);
    unused.release();
  }
  return block;
}

/** Adds to `held` even if it throws. */
export function load(board: Board, call: number, { task, body }: Order, files: Files, held: Holdings): void {
  const { slots } = board;
  const {
    input,
    members = 0,
    known,
    spans = [],
    context,
    declared,
    isInTurn,
    facts = [],
    umask,
  } = deserialize(bytesOfCargo(body, files)) as Inputs;
  slots.set(call, Field.Task, task);
  slots.set(call, Field.Members, members);
  slots.setTimes(call, 0, 0);
  if (known) slots.put(call, Payload.Known, bytesOfCargo(known, files));
  slots.put(call, Payload.Input, bytesOfCargo(input, files));
  const plans = spans.filter(({ isBlock }) => !isBlock).map((span) => planFor(board, span, files, held));
  const blocks = spans
    .filter(({ isBlock }) => isBlock)
    .map((span) => sharedBlockFor(board, span, files, held));
  putPlans(slots, call, plans, blocks.reverse(), false);
  if (isInTurn) slots.putData(call, Payload.Conditions, { isInTurn } satisfies Conditions);
  if (context === undefined) return;
  process.umask(umask!);
  slots.put(call, Payload.Context, Buffer.from(context));
  slots.putData(call, Payload.Files, declared);
  slots.putData(call, Payload.Hints, { facts, files } satisfies Knowledge);
}

/** Turns what a call has made into objects for the cache. */
class Packer {
  readonly made = new Map<string, Made>();
  readonly #newFile: () => string;

  constructor(newFile: () => string) {
    this.#newFile = newFile;
  }

  /** The body of the call's report. */
  pack({ slots, arena }: Board, call: number, { targets }: Holdings): Cargo {
    const hasResults = slots.state(call) !== CallState.Abandoned;
    const record = hasResults ? slots.readData<FileRecord>(call, Payload.FileRecord) : undefined;
    const results: Results = {
      ...payloadsOf(slots, call),
      targets: hasResults
        ? targets.map(({ at, length }) => this.#cargoOf(arena.view(at, length), INLINE_BYTES))
        : [],
      files: record && this.#packFiles(record),
    };
    return this.#cargoOf(serialize(results), LARGEST_BODY_BYTES);
  }

  #cargoOf(bytes: Uint8Array, largest: number): Cargo {
    if (bytes.length <= largest) return bytes;
    const [digest, size] = [hash('sha256', bytes), bytes.length];
    this.#keep(digest, size, (file) => fs.writeFileSync(file, bytes));
    return { digest, size };
  }

  #packFiles(record: FileRecord): FileRecord {
    const digests = new Map<string, string>();
    const written = mapFilePieces(record, (piece) => {
      const { file, size } = piece;
      const name = `${size} ${file}`;
      if (!digests.has(name)) digests.set(name, digestOf([piece]));
      const digest = digests.get(name)!;
      const isOwn = isWithin(file, record.folder);
      this.#keep(digest, size, (to) =>
        isOwn && fs.statSync(file).size === size ? fs.linkSync(file, to) : writeContent(to, [piece], 'w'),
      );
      return { file: '', size, digest };
    });
    return { ...record, ...written };
  }

  #keep(digest: string, size: number, write: (file: string) => void): void {
    if (this.made.has(digest)) return;
    const file = this.#newFile();
    this.made.set(digest, { digest, size, file });
    write(file);
  }
}
