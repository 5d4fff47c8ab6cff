import { open } from 'node:fs/promises';
import { isInline, mapFilePieces } from '../../../effects/files/store/content.js';
import { requireRoomToStage } from '../../../effects/files/store/room.js';
import { Staging } from '../../../effects/files/store/staging.js';
import type { FileRecord } from '../../../effects/files/types.js';
import { copyBytes } from '../../../shared/span-plan.js';
import type { Board } from '../../../shared/board.js';
import { Payload } from '../../../shared/slots.js';
import { isReference, type Results } from '../messages.js';
import type { Chunks } from '../objects/streams.js';
import type { Supply } from './remote-call.js';
import type { Peer } from './host.js';
import { plansOf } from './orders.js';
import type { Supplies } from './supplies.js';

/** This machine cannot take what has come. */
export class CannotWriteBack extends Error {}

/** The results of one remote call. The small ones fill its slot at once, and the large ones follow. */
export class RemoteResults {
  /** What has not come home. */
  readonly missing = new Set<Supply>();
  /** Gives true if everything has come home. */
  readonly ended: Promise<boolean>;
  /** Set while no worker has what is missing. */
  isBeingRemade = false;
  readonly #supplies: Supplies;
  readonly #blocks = new Map<Supply, number>();
  readonly #stopper = new AbortController();
  #end!: (isWhole: boolean) => void;

  constructor(supplies: Supplies) {
    this.#supplies = supplies;
    this.ended = new Promise((resolve) => (this.#end = resolve));
  }

  get isOver(): boolean {
    return this.#stopper.signal.aborted;
  }

  /** Throws if there is no room. */
  fill(
    board: Board,
    call: number,
    { outcome, output, earlyOutput, conditions, targets, files }: Results,
  ): void {
    const { slots, arena } = board;
    const written = targets.length > 0 ? plansOf(slots, call).filter(({ target }) => target !== 0) : [];
    for (const [index, { target: at, length, blocks }] of written.entries()) {
      const cargo = targets[index];
      if ((isReference(cargo) ? cargo.size : cargo.length) !== length)
        throw new CannotWriteBack('an array has another size');
      if (!isReference(cargo)) {
        copyBytes(cargo, arena.buffer, at);
        continue;
      }
      const produced = { ...cargo, at, content: [arena.view(at, length)], awaits: this };
      this.missing.add(produced);
      this.#blocks.set(produced, blocks.at(-1)!);
      this.#supplies.noteBlock(blocks.at(-1)!, produced);
    }
    slots.put(call, Payload.Outcome, outcome);
    if (output) slots.put(call, Payload.Output, output);
    if (conditions) slots.put(call, Payload.Conditions, conditions);
    if (earlyOutput && !slots.has(call, Payload.EarlyOutput))
      slots.put(call, Payload.EarlyOutput, earlyOutput);
    slots.putData(call, Payload.FileRecord, files && this.#stage(files, board.folderOf(call)));
  }

  /** Rejects with `CannotWriteBack` if the fault is not the peer's. */
  async fetch(supply: Supply, peer: Peer): Promise<void> {
    const [piece] = supply.content;
    const chunks = peer.depot.get(supply, AbortSignal.any([this.#stopper.signal, peer.life.signal]));
    await (isInline(piece) ? this.#intoMemory(chunks, piece) : this.#intoFile(chunks, piece.file));
    peer.tally.bytes.home += supply.size;
    if (this.isOver) return;
    this.missing.delete(supply);
    this.#arrive(supply);
  }

  /** Nothing is written to the call's blocks after this. */
  end(): void {
    this.#stopper.abort();
    for (const supply of this.missing) {
      this.#arrive(supply);
      if (this.#blocks.has(supply)) this.#supplies.forgetBlock(this.#blocks.get(supply)!);
    }
    this.#end(this.missing.size === 0);
  }

  #arrive(supply: Supply): void {
    const [piece] = supply.content;
    if (!this.missing.has(supply)) supply.awaits = undefined;
    if (!isInline(piece)) this.#supplies.noteFile(piece.file, undefined);
  }

  #stage(record: FileRecord, folder: string): FileRecord {
    const staging = new Staging(folder);
    const pieces = new Map<string, Supply['content'][number]>();
    const written = mapFilePieces(record, ({ digest = '', size }) => {
      if (pieces.has(digest)) return pieces.get(digest)!;
      const file = staging.newPath();
      requireRoomToStage(folder, size);
      staging.adopt(file, size);
      const piece = { file, size, digest };
      const supply = { digest, size, content: [piece], awaits: this };
      pieces.set(digest, piece);
      this.missing.add(supply);
      this.#supplies.noteFile(file, supply);
      return piece;
    });
    // Retirement measures the umask in the folder.
    if (record.umask !== undefined) staging.currentUmask();
    return { ...record, ...written, folder, stagedBytes: staging.bytes };
  }

  async #intoMemory(chunks: Chunks, into: Uint8Array): Promise<void> {
    let at = into.byteOffset;
    for await (const chunk of chunks) {
      this.#stopper.signal.throwIfAborted();
      copyBytes(chunk, into.buffer, at);
      at += chunk.length;
    }
  }

  /** The file is opened late, since many write-backs may be waiting for a connection. */
  async #intoFile(chunks: Chunks, file: string): Promise<void> {
    const here = <Result>(action: Promise<Result>): Promise<Result> =>
      action.catch((error: Error) => Promise.reject(new CannotWriteBack(error.message)));
    let handle;
    try {
      for await (const chunk of chunks)
        await here((handle ??= await here(open(file, 'w', 0o600))).writeFile(chunk));
      handle ??= await here(open(file, 'w', 0o600));
    } finally {
      await handle?.close();
    }
  }
}
