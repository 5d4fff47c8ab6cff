import type { Arena } from '../shared/arena.js';
import { Copy } from '../values/blocks/copy.js';
import { MOST_GRAPHS, type Label } from '../values/blocks/graphs.js';
import type { BlockReference } from '../values/blocks/references.js';
import type { Apart, BlockGraph } from '../values/codec/index.js';
import type { Realm } from '../values/realm.js';

/** By the number of the block. One that a call has is not among them. */
const copies = new Map<number, Copy>();

/** A worker's copy of a block, while one call has it. Later calls get it only if it is found to be as it came. */
export class BorrowedGraph implements Apart {
  readonly block: BlockGraph;
  readonly label: Uint8Array;
  readonly #copy: Copy;
  readonly #reference: BlockReference;
  readonly #arena: Arena;

  constructor(label: Label, reference: BlockReference, arena: Arena, realm: Realm) {
    const kept = copies.get(reference.number);
    if (kept) copies.delete(reference.number);
    else if (copies.size >= MOST_GRAPHS) copies.delete(copies.keys().next().value!);
    this.#copy = kept ?? Copy.read(arena, reference, label, realm);
    this.block = this.#copy.graph;
    this.label = label.bytes;
    this.#reference = reference;
    this.#arena = arena;
  }

  get isUnchanged(): boolean {
    return this.#copy.isUnchanged(this.#arena, this.#reference);
  }

  /** After the call. Gives false if that has changed it. */
  giveBack(): boolean {
    const { isUnchanged } = this;
    if (isUnchanged) copies.set(this.#reference.number, this.#copy);
    return isUnchanged;
  }
}
