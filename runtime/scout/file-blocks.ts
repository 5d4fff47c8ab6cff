import { isShared } from '../effects/files/store/content.js';
import type { Inherited } from '../effects/files/types.js';
import type { Block } from '../values/blocks/block.js';

function addressesIn(entries: Inherited): number[] {
  const addresses: number[] = [];
  for (const [, entry] of entries) {
    if (entry.kind !== 'file') continue;
    for (const piece of entry.content) if (isShared(piece)) addresses.push(piece.byteOffset);
  }
  return addresses;
}

/** Finds the blocks in which versions of files lie, so that the calls that are given those versions can hold them. */
export class FileBlocks {
  readonly #byAddress = new Map<number, Block>();
  readonly #addresses = new Map<Block, number[]>();
  readonly #byCall = new Map<number, Block[]>();

  /** Takes over the block that holds what `call` has written. */
  add(block: Block, entries: Inherited, call: number): void {
    const addresses = addressesIn(entries).filter((at) => at >= block.at && at < block.at + block.length);
    for (const at of addresses) this.#byAddress.set(at, block);
    this.#addresses.set(block, addresses);
    this.#give(block, call);
  }

  lend(entries: Inherited, call: number): void {
    if (this.#byAddress.size === 0) return;
    for (const at of addressesIn(entries)) this.#give(this.#byAddress.get(at)!.hold(), call);
  }

  release(call: number): void {
    for (const block of this.#byCall.get(call) ?? []) {
      if (!block.release()) continue;
      for (const at of this.#addresses.get(block)!) this.#byAddress.delete(at);
      this.#addresses.delete(block);
    }
    this.#byCall.delete(call);
  }

  #give(block: Block, call: number): void {
    const blocks = this.#byCall.get(call);
    if (blocks) blocks.push(block);
    else this.#byCall.set(call, [block]);
  }
}
