import { lstatSync } from 'node:fs';
import { bytesOf, INLINE_BYTES, isInline, sizeOf } from '../../../effects/files/store/content.js';
import type { Content } from '../../../effects/files/types.js';
import type { Arena } from '../../../shared/arena.js';
import type { Cargo, SpanOrder } from '../messages.js';
import type { Reference } from '../objects/reference.js';
import { referenceTo } from '../objects/streams.js';
import type { RemoteCall, Supply } from './remote-call.js';

const MOST_KNOWN = 100_000;

/** A block that a remote call has written. */
export interface Produced extends Supply {
  readonly at: number;
}

/** Turns what calls read into objects. It hashes each thing once, and knows what has not come home yet. */
export class Supplies {
  readonly #arena: Arena;
  readonly #references = new Map<string, Promise<Reference>>();
  /** By the number of the block. */
  readonly #blocks = new Map<number, Produced>();
  /** By the file in which each will lie. */
  readonly #awayFiles = new Map<string, Supply>();

  constructor(arena: Arena) {
    this.#arena = arena;
  }

  noteBlock(number: number, produced: Produced): void {
    this.#blocks.set(number, produced);
    for (const [oldest, { awaits }] of this.#blocks) {
      if (this.#blocks.size <= MOST_KNOWN || awaits) break;
      this.#blocks.delete(oldest);
    }
  }

  /** For a block that does not hold what its call wrote. */
  forgetBlock(number: number): void {
    this.#blocks.delete(number);
  }

  noteFile(file: string, supply: Supply | undefined): void {
    if (supply) this.#awayFiles.set(file, supply);
    else this.#awayFiles.delete(file);
  }

  /** Returns once nothing of the content is still on its way. */
  async awaitFiles(content: Content): Promise<void> {
    for (const piece of content) if (!isInline(piece)) await this.#awayFiles.get(piece.file)?.awaits?.ended;
  }

  async awaitBlock(number: number): Promise<void> {
    await this.#blocks.get(number)?.awaits?.ended;
  }

  async cargoOfBytes(remoteCall: RemoteCall, bytes: Uint8Array, largest = INLINE_BYTES): Promise<Cargo> {
    return bytes.length <= largest
      ? bytes
      : remoteCall.need({ ...(await referenceTo([bytes])), content: [bytes] });
  }

  /** A part of the block with this number. */
  async pieceOf(
    remoteCall: RemoteCall,
    number: number,
    at: number,
    length: number,
  ): Promise<SpanOrder['pieces'][number]> {
    const produced = this.#blocks.get(number);
    // For a small part, such as the edge of a tile, waiting is cheaper than sending the whole.
    if (produced && 2 * length >= produced.size)
      return { cargo: remoteCall.need(produced), offset: at - produced.at, length };
    await this.awaitBlock(number);
    const content = [this.#arena.view(at, length)];
    if (length <= INLINE_BYTES) return { cargo: content[0], offset: 0, length };
    const reference = await this.#referenceTo(`${number} ${at} ${length}`, content);
    return { cargo: remoteCall.need({ ...reference, content }), offset: 0, length };
  }

  /** `stamp` and `path` are those of a file on the real disk that has a stamp. */
  async cargoOfFile(
    remoteCall: RemoteCall,
    content: Content,
    real?: { stamp: string; path: string },
  ): Promise<Cargo> {
    const [first] = content;
    if (content.length === 1 && !isInline(first) && first.digest !== undefined)
      return remoteCall.need(
        this.#awayFiles.get(first.file) ?? { digest: first.digest, size: first.size, content },
      );
    await this.awaitFiles(content);
    if (sizeOf(content) <= INLINE_BYTES) return bytesOf(content);
    // Without a stamp the digest may be stale, which the transfer or the retirement then finds.
    const key = real ? `stamp ${real.stamp}` : content.length === 1 && !isInline(first) && describe(first);
    const reference = await (key ? this.#referenceTo(key, content) : referenceTo(content));
    return remoteCall.need({ ...reference, content, path: real?.path });
  }

  #referenceTo(key: string, content: Content): Promise<Reference> {
    const reference = this.#references.get(key) ?? referenceTo(content);
    this.#references.delete(key);
    this.#references.set(key, reference);
    if (this.#references.size > MOST_KNOWN) this.#references.delete(this.#references.keys().next().value!);
    reference.catch(() => this.#references.delete(key));
    return reference;
  }
}

function describe({ file, size }: { file: string; size: number }): string {
  const { ino, ctimeNs } = lstatSync(file, { bigint: true });
  return `file ${ino} ${ctimeNs} ${size} ${file}`;
}
