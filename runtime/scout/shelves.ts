import { isShared } from '../effects/files/store/content.js';
import type { Inherited } from '../effects/files/types.js';
import type { Piece } from '../shared/span-plan.js';
import type { Arena } from '../shared/arena.js';

interface Lease {
  readonly block: Piece;
  /** The addresses of the pieces in it that later calls can be given. */
  readonly pieces: number[];
  until: number;
}

function addressesIn(entries: Inherited): number[] {
  const addresses: number[] = [];
  for (const [, entry] of entries) {
    if (entry.kind !== 'file') continue;
    for (const piece of entry.content) if (isShared(piece)) addresses.push(piece.byteOffset);
  }
  return addresses;
}

/**
 * Keeps the versions of files that lie in shared memory until the last call that was given them has left the
 * window. Even a squashed call must not see its bytes change.
 */
export class Shelves {
  readonly #arena: Arena;
  readonly #byAddress = new Map<number, Lease>();
  /** A lease is listed under each call that has been its last. */
  readonly #byCall = new Map<number, Lease[]>();

  constructor(arena: Arena) {
    this.#arena = arena;
  }

  /** Takes over the block that holds what `call` has written. */
  add(block: Piece, entries: Inherited, call: number): void {
    const pieces = addressesIn(entries).filter((at) => at >= block.at && at < block.at + block.length);
    const lease = { block, pieces, until: -1 };
    for (const at of pieces) this.#byAddress.set(at, lease);
    this.#extend(lease, call);
  }

  lend(entries: Inherited, call: number): void {
    if (this.#byAddress.size === 0) return;
    for (const at of addressesIn(entries)) this.#extend(this.#byAddress.get(at)!, call);
  }

  /** Calls leave in their order. */
  release(call: number): void {
    const leases = this.#byCall.get(call);
    if (leases === undefined) return;
    this.#byCall.delete(call);
    for (const { block, pieces, until } of leases) {
      if (until > call) continue;
      for (const at of pieces) this.#byAddress.delete(at);
      this.#arena.free(block.at, block.length);
    }
  }

  #extend(lease: Lease, call: number): void {
    if (call <= lease.until) return;
    lease.until = call;
    const leases = this.#byCall.get(call);
    if (leases) leases.push(lease);
    else this.#byCall.set(call, [lease]);
  }
}
