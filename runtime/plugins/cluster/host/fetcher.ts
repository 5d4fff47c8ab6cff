import { createWriteStream } from 'node:fs';
import { pipeline } from 'node:stream/promises';
import type { Sought } from '../messages.js';
import type { ObjectCache } from '../objects/cache.js';
import { DepotClient } from '../objects/client.js';
import { isDigest, type Reference } from '../objects/reference.js';
import type { Stock } from '../objects/server.js';
import { checked, type Chunks } from '../objects/streams.js';
import type { Depot } from '../roster.js';
import type { Claim } from './claim.js';
import type { Shares } from './shares.js';

const MOST_PEERS = 256;

/** Gets objects into the cache: from a shared disk without a copy, or from another worker, or from a master. */
export class Fetcher implements Stock {
  readonly #cache: ObjectCache;
  readonly #shares: Shares;
  readonly #peers = new Map<string, DepotClient>();
  readonly #underWay = new Map<string, Promise<unknown>>();
  readonly #expected = new Map<string, (chunks: Chunks) => Promise<void>>();

  constructor(cache: ObjectCache, shares: Shares) {
    this.#cache = cache;
    this.#shares = shares;
  }

  fileOf(digest: string): string | undefined {
    return this.#cache.fileOf(digest);
  }

  take(digest: string, chunks: Chunks): Promise<void> | undefined {
    return this.#expected.get(digest)?.(chunks);
  }

  /** Gives the object's file. */
  async obtain(sought: Sought, claim: Claim): Promise<string> {
    const { digest } = sought;
    if (!isDigest(digest)) throw new Error('it has no proper digest');
    const shared = claim.pin(digest) ? undefined : await this.#shares.find(sought);
    if (shared) return claim.borrowed[claim.borrowed.push(shared) - 1].file;
    for (;;) {
      const file = claim.pin(digest);
      if (file !== undefined) return file;
      if (claim.isOver) throw new Error('it is no longer wanted');
      // Another's fetch may fail for reasons of its own.
      await (this.#underWay.get(digest) ?? this.#begin(sought, claim));
    }
  }

  #begin(sought: Sought, claim: Claim): Promise<void> {
    const fetched = this.#fetch(sought, claim).finally(() => this.#underWay.delete(sought.digest));
    this.#underWay.set(
      sought.digest,
      fetched.catch(() => {}),
    );
    return fetched;
  }

  async #fetch(sought: Sought, claim: Claim): Promise<void> {
    const { digest, size, holders } = sought;
    if (size > this.#cache.limit) throw new Error("it is larger than the worker's cache");
    for (const holder of holders) {
      const failed = await this.#store(sought, this.#peer(holder).get(sought), 'peer', claim).catch(
        () => true,
      );
      if (!failed) return;
    }
    const supplied = new Promise<void>((resolve) => {
      this.#expected.set(digest, (chunks) => {
        this.#expected.delete(digest);
        const stored = this.#store(sought, checked(chunks, sought), 'master', claim);
        resolve(stored);
        return stored;
      });
    });
    await Promise.race([supplied, claim.askMaster(digest)]).finally(() => this.#expected.delete(digest));
  }

  async #store(reference: Reference, chunks: Chunks, from: 'peer' | 'master', claim: Claim): Promise<void> {
    const start = performance.now();
    await this.#cache.receive(reference, (file) =>
      pipeline(chunks, createWriteStream(file, { mode: 0o400 })),
    );
    claim.pin(reference.digest);
    claim.channel.send({ kind: 'fetched', from, bytes: reference.size, tookMs: performance.now() - start });
  }

  #peer(depot: Depot): DepotClient {
    const client = this.#peers.get(depot.key) ?? new DepotClient(depot);
    this.#peers.delete(depot.key);
    this.#peers.set(depot.key, client);
    if (this.#peers.size > MOST_PEERS) {
      const [[key, oldest]] = this.#peers;
      oldest.close();
      this.#peers.delete(key);
    }
    return client;
  }
}
