import type { Channel } from '../channel.js';
import type { AttemptId, ToMaster, ToWorker, Urge } from '../messages.js';
import type { ObjectCache } from '../objects/cache.js';
import type { SharedFile } from './shares.js';

/** The objects that one attempt holds in the cache, and those that it waits for. */
export class Claim {
  readonly attempt: AttemptId;
  readonly channel: Channel<ToMaster, ToWorker>;
  stage: 'fetching' | 'ready' | 'admitted' | 'reported' = 'fetching';
  isOver = false;
  /** The files that it reads on shared disks. */
  readonly borrowed: SharedFile[] = [];
  urge: Urge | undefined;
  readonly #cache: ObjectCache;
  readonly #pinned = new Set<string>();
  readonly #asked = new Map<string, (error: Error) => void>();

  constructor(attempt: AttemptId, cache: ObjectCache, channel: Channel<ToMaster, ToWorker>) {
    this.attempt = attempt;
    this.#cache = cache;
    this.channel = channel;
  }

  /** Gives the object's file, if the cache has it. */
  pin(digest: string): string | undefined {
    if (this.isOver || this.#pinned.has(digest)) return this.#cache.fileOf(digest);
    const file = this.#cache.pin(digest, this.channel.id, this.attempt === 0);
    if (file) this.#pinned.add(digest);
    return file;
  }

  /** Asks the master to send the object. Rejects if that will not happen. */
  askMaster(digest: string): Promise<never> {
    return new Promise((_, reject) => {
      this.#asked.set(digest, reject);
      if (this.isOver) this.refuse(digest);
      else this.channel.send({ kind: 'supply', attempt: this.attempt, digest });
    });
  }

  refuse(digest: string): void {
    this.#asked.get(digest)?.(new Error('it could not be sent, or changed meanwhile'));
  }

  end(): void {
    this.isOver = true;
    for (const digest of this.#asked.keys()) this.refuse(digest);
    if (this.#pinned.size > 0) this.#cache.unpin(this.#pinned);
    this.#pinned.clear();
  }
}
