import type { Content } from '../../../effects/files/types.js';
import type { Cargo, AttemptId } from '../messages.js';
import type { Demand } from './demand.js';
import type { Host } from './host.js';
import type { RemoteResults } from './write-back.js';
import type { Placeable, NeededObject } from './placement.js';

/** A call that has lost this many workers may be what kills them. */
export const MOST_LOSSES = 3;

/** An object, and where on the master it is or will be. */
export interface Supply extends NeededObject {
  readonly content: Content;
  /** Set while it is only on workers. */
  awaits?: RemoteResults | undefined;
}

export type RemoteStage =
  /** Its order has not been written, or is being written. */
  | 'claimed'
  | 'preparing'
  /** With the checkpoint thread, which may write to its slot. */
  | 'looking'
  | 'waiting'
  | 'placed'
  /** The scout has heard of it, and its results are on their way. */
  | 'writing back'
  | 'over';

/** The dispatcher's record of one call. */
export class RemoteCall implements Placeable<Host> {
  readonly call: number;
  readonly task: number;
  readonly costMs: number | undefined;
  readonly asks: Demand;
  readonly needs: Supply[] = [];
  stage: RemoteStage = 'claimed';
  /** The body of its order. */
  body: Cargo | undefined;
  host: Host | undefined;
  attempt: AttemptId = 0;
  avoids: Host | undefined;
  isRecalled = false;
  /** The main program is waiting for it, and the try whose worker has been told so. */
  isAwaited = false;
  urgedAttempt: AttemptId = 0;
  /** The main program may have printed some of its output. */
  isFollowed = false;
  /** A local worker has it, or the checkpoint thread. */
  isHanded = false;
  isBeingRecorded = false;
  /** A remote worker has given it up. */
  staysHere = false;
  losses = 0;
  /** Set once it has finished. If it is then placed again, that is to make what was lost. */
  writeBack: RemoteResults | undefined;

  constructor(call: number, task: number, costMs: number | undefined, asks: Demand) {
    this.call = call;
    this.task = task;
    this.costMs = costMs;
    this.asks = asks;
  }

  /** A local worker would print from the start, and would replace the results that are in the slot. */
  get demand(): Placeable<Host>['demand'] {
    if (this.staysHere) return this.asks.ofMaster;
    return this.isFollowed || this.writeBack ? this.asks.ofPeers : this.asks;
  }

  get size(): Demand['size'] {
    return this.asks.size;
  }

  get isPressing(): boolean {
    return this.isAwaited || this.writeBack !== undefined;
  }

  /** Gives the reference by which the object travels. */
  need(supply: Supply): Cargo {
    const { digest, size } = supply;
    if (!this.needs.some((known) => known.digest === digest)) this.needs.push(supply);
    return { digest, size };
  }
}
