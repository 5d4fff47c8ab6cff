import { hostname } from 'node:os';
import { isWithin } from '../../../effects/files/store/disk.js';
import { MOST_WORKERS } from '../../monitor/run.js';
import type { Channel } from '../channel.js';
import { ownFacts, ownLibc } from '../identity.js';
import type { ToMaster, ToWorker } from '../messages.js';
import { DepotClient } from '../objects/client.js';
import type { Advert, HostFacts } from '../roster.js';
import type { PlacementHost } from './placement.js';

/** What one host has done for the run. It outlasts a loss of touch. */
export class HostTally {
  calls = 0;
  /** Bytes that went to it, by where they came from, and bytes that came home from it. */
  readonly bytes = { master: 0, peer: 0, home: 0 };

  /** `lane` is the number that its first slot has as a worker, in events and traces. */
  constructor(
    readonly name: string,
    readonly lane: number,
  ) {}
}

/** The master's own machine. */
export class LocalHost implements PlacementHost {
  readonly isLocal = true;
  readonly taken = 0;
  readonly cacheLimit = Infinity;
  readonly facts: HostFacts;
  readonly libc = ownLibc();
  readonly tally = new HostTally('this machine', 0);

  constructor(readonly slots: number) {
    this.facts = ownFacts(hostname(), slots, []);
  }

  shares(): boolean {
    return true;
  }
}

/** A remote worker, for as long as one channel to it lasts. */
export class Peer implements PlacementHost {
  readonly isLocal = false;
  readonly facts: HostFacts;
  readonly depot: DepotClient;
  readonly tally: HostTally;
  /** Aborted when it is lost. */
  readonly life = new AbortController();
  advert: Advert;
  channel: Channel<ToWorker, ToMaster> | undefined;
  stage: 'opening' | 'ready' | 'draining' | 'unusable' | 'lost' = 'opening';
  /** Why it is unusable. */
  flaw = '';
  taken = 0;
  /** How many of our calls it has. */
  held = 0;
  absentMs = 0;
  ageMs = 0;
  /** What to add to a time on its clock. It is too much by the shortest delay of a message. */
  clockOffset = Infinity;

  constructor(advert: Advert, tally: HostTally) {
    const { name, cores, slots, memoryGb, platform, arch, node, tags } = advert;
    this.advert = advert;
    this.facts = { name, cores, slots, memoryGb, platform, arch, node, tags };
    this.depot = new DepotClient(advert.depot);
    this.tally = tally;
    process.getBuiltinModule('node:events').setMaxListeners(0, this.life.signal);
  }

  get slots(): number {
    return this.advert.slots;
  }

  get cacheLimit(): number {
    return this.advert.cacheLimit;
  }

  shares(path: string): boolean {
    return this.advert.shared.some((folder) => isWithin(path, folder));
  }

  /** The number that one of its threads has in events and traces. */
  laneOf(thread: number): number {
    return (this.tally.lane + thread) % MOST_WORKERS;
  }

  send(message: ToWorker): void {
    this.channel!.send(message);
  }
}

export type Host = LocalHost | Peer;
