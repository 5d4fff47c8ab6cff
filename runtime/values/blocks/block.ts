import type { Arena } from '../../shared/arena.js';
import type { ArenaPiece } from '../../shared/span-plan.js';

let blocksMade = 0;

/**
 * Bytes in the arena that are written once, and that any number of calls may then read: a version of a typed array or
 * of some files, an object graph or a table. One thread counts its holders. A call is among them until it has left
 * the window, since even a squashed call must not see the bytes change.
 */
export class Block implements ArenaPiece {
  /** Unlike its address, no later block has it. Workers, hosts and checkpoints know a block by this. */
  readonly number = ++blocksMade;
  readonly at: number;
  readonly length: number;
  readonly #arena: Arena;
  #holders = 1;

  /** The maker is the first holder. With `at`, it takes over what another thread has allocated. */
  constructor(arena: Arena, length: number, at = arena.allocate(length)) {
    this.#arena = arena;
    this.at = at;
    this.length = length;
  }

  hold(): this {
    this.#holders++;
    return this;
  }

  /** Gives true if that was the last holder. */
  release(): boolean {
    if (--this.#holders > 0) return false;
    this.#arena.free(this.at, this.length);
    return true;
  }
}
