// Between a call's slot on this worker, and the form in which it travels.
import { hash } from 'node:crypto';
import fs from 'node:fs';
import { deserialize, serialize } from 'node:v8';
import { digestOf, INLINE_BYTES, mapFilePieces, writeContent } from '../../../effects/files/store/content.js';
import { isWithin, withDescriptor } from '../../../effects/files/store/disk.js';
import type { FileRecord } from '../../../effects/files/types.js';
import { copyBytes, encodePlans, type Piece, type SpanPlan } from '../../../shared/span-plan.js';
import type { Board } from '../../../shared/board.js';
import { Field, Payload, CallState, type Conditions } from '../../../shared/slots.js';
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

/** The shared memory that a call holds. */
export interface Holdings {
  readonly blocks: Piece[];
  readonly targets: Piece[];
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

function planFor(
  { arena }: Board,
  { length, pieces, isWritten }: SpanOrder,
  files: Files,
  held: Holdings,
): SpanPlan {
  const allocate = (): Piece => held.blocks[held.blocks.push({ at: arena.allocate(length), length }) - 1];
  const old = pieces.length > 0 ? allocate() : undefined;
  let at = old?.at ?? 0;
  for (const { cargo, offset, length } of pieces) {
    if (isReference(cargo)) readInto(arena.view(at, length), files[cargo.digest], offset);
    else copyBytes(cargo, arena.buffer, at);
    at += length;
  }
  const target = isWritten ? allocate() : undefined;
  if (target) held.targets.push(target);
  return { pieces: old ? [old] : [], target: target?.at ?? 0 };
}

/** Adds to `held` even if it throws. */
export function load(board: Board, call: number, { task, body }: Order, files: Files, held: Holdings): void {
  const { slots } = board;
  const {
    input,
    spans,
    context,
    declared,
    isInTurn,
    facts = [],
    umask,
  } = deserialize(bytesOfCargo(body, files)) as Inputs;
  slots.set(call, Field.Task, task);
  slots.setTimes(call, 0, 0);
  slots.put(call, Payload.Input, bytesOfCargo(input, files));
  if (spans)
    slots.put(call, Payload.Spans, encodePlans(spans.map((span) => planFor(board, span, files, held))));
  if (isInTurn) slots.putData(call, Payload.Conditions, { isInTurn } satisfies Conditions);
  if (context === undefined) return;
  process.umask(umask!);
  slots.put(call, Payload.Context, Buffer.from(context));
  slots.putData(call, Payload.Files, declared);
  slots.putData(call, Payload.Hints, { facts, files } satisfies Knowledge);
}

/** Turns what a call has made into objects for the cache. */
export class Packer {
  readonly made = new Map<string, Made>();
  readonly #newFile: () => string;

  constructor(newFile: () => string) {
    this.#newFile = newFile;
  }

  /** The body of the call's report. */
  pack({ slots, arena }: Board, call: number, { targets }: Holdings): Cargo {
    const payload = (kind: Payload): Uint8Array | undefined =>
      slots.has(call, kind) ? slots.read(call, kind) : undefined;
    const hasResults = slots.state(call) !== CallState.Abandoned;
    const record = hasResults ? slots.readData<FileRecord>(call, Payload.FileRecord) : undefined;
    const results: Results = {
      outcome: slots.read(call, Payload.Outcome),
      output: payload(Payload.Output),
      earlyOutput: payload(Payload.EarlyOutput),
      conditions: payload(Payload.Conditions),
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
