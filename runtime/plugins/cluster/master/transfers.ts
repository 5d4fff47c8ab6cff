import { buffer } from 'node:stream/consumers';
import { deserialize } from 'node:v8';
import { isReference, type Report, type Results, type Sought, type ToMaster } from '../messages.js';
import { streamOf } from '../objects/streams.js';
import type { RemoteCall, Supply } from './remote-call.js';
import type { Host, Peer } from './host.js';
import { CannotWriteBack, type RemoteResults } from './write-back.js';
import type { Placement } from './placement.js';

const HOLDERS_NAMED = 2;

/** Moves objects between this machine and the workers. The master always makes the connection. */
export class Transfers {
  readonly #placement: Placement<Host, RemoteCall>;
  readonly #lose: (peer: Peer) => void;

  /** `lose` is told of a peer that cannot hand over what it has made. */
  constructor(placement: Placement<Host, RemoteCall>, lose: (peer: Peer) => void) {
    this.#placement = placement;
    this.#lose = lose;
  }

  noteHolder(digest: string, peer: Peer): void {
    this.#placement.noteHolder(digest, peer);
  }

  /** Tells `peer` where else these are, and counts on its having them. */
  soughtBy(peer: Peer, supplies: readonly Supply[]): Sought[] {
    return supplies.map(({ digest, size, path }) => {
      const others = this.#holdersOf(digest).filter((holder) => holder !== peer);
      // The first has had it longest. Another at random spreads the load of what all need.
      const chosen =
        others.length > HOLDERS_NAMED
          ? [others[Math.floor(Math.random() * others.length)], others[0]]
          : others;
      if (path === undefined || !peer.shares(path)) this.#placement.noteHolder(digest, peer);
      return { digest, size, path, holders: chosen.map(({ advert }) => advert.depot) };
    });
  }

  /** Sends an object that the worker has found nowhere else. */
  async supply(
    peer: Peer,
    remoteCall: RemoteCall | undefined,
    { attempt, digest }: Extract<ToMaster, { kind: 'supply' }>,
  ): Promise<void> {
    const supply = remoteCall?.needs.find((need) => need.digest === digest);
    await supply?.awaits?.ended;
    try {
      if (supply && !supply.awaits)
        return await peer.depot.put(supply, streamOf(supply.content), peer.life.signal);
    } catch {
      // The file has changed or gone, or the worker no longer wants it.
    }
    peer.send({ kind: 'unavailable', attempt, digest });
  }

  /** Gives nothing if the peer is lost over it. */
  resultsOf(peer: Peer, { body }: Report): Results | Promise<Results | undefined> {
    if (!isReference(body)) return deserialize(body) as Results;
    peer.tally.bytes.home += body.size;
    return buffer(peer.depot.get(body, peer.life.signal)).then(
      (bytes) => deserialize(bytes) as Results,
      () => (this.#lose(peer), undefined),
    );
  }

  /** Gives false if this machine cannot take the results. Otherwise, what is still missing is held by nobody. */
  async fetchResults(writeBack: RemoteResults, maker: Peer): Promise<boolean> {
    const fetch = async (supply: Supply): Promise<boolean> => {
      for (const peer of new Set([maker, ...this.#holdersOf(supply.digest)])) {
        const error = await writeBack.fetch(supply, peer).catch((error: unknown) => error);
        if (error === undefined || writeBack.isOver) return true;
        if (error instanceof CannotWriteBack) return false;
        if (peer === maker) this.#lose(maker);
      }
      return true;
    };
    return (await Promise.all([...writeBack.missing].map(fetch))).every(Boolean);
  }

  #holdersOf(digest: string): Peer[] {
    return [...this.#placement.holdersOf(digest)].filter(
      (host): host is Peer => !host.isLocal && host.stage !== 'lost',
    );
  }
}
