import { existsSync, mkdirSync, renameSync, rmSync } from 'node:fs';
import type { Reference } from './reference.js';

interface CacheEntry {
  readonly size: number;
  pins: number;
  /** The runs that have used it. */
  readonly users: Set<string>;
  /** Code outlasts its runs. */
  lasts: boolean;
}

/** A worker's objects, each in a file that is named by its digest and never changes. */
export class ObjectCache {
  readonly limit: number;
  bytes = 0;
  readonly #folder: string;
  /** The least recently used come first. */
  readonly #entries = new Map<string, CacheEntry>();
  /** For objects on their way. */
  #reservedBytes = 0;
  #names = 0;

  constructor(folder: string, limit: number) {
    this.#folder = folder;
    this.limit = limit;
    this.prepare();
  }

  /** Makes the folder, also after something has removed it. */
  prepare(): void {
    mkdirSync(this.#folder, { recursive: true, mode: 0o700 });
  }

  fileOf(digest: string): string | undefined {
    return this.#entries.has(digest) ? `${this.#folder}/${digest}` : undefined;
  }

  /** Makes room, and takes in the file that `write` leaves. Nothing is evicted before the caller's next turn. */
  async receive(reference: Reference, write: (file: string) => Promise<void>): Promise<void> {
    const file = `${this.#folder}/part-${this.#names++}`;
    this.#reservedBytes += reference.size;
    try {
      this.#evict();
      this.prepare();
      await write(file);
      this.adopt(reference, file);
    } finally {
      this.#reservedBytes -= reference.size;
      rmSync(file, { force: true });
    }
  }

  /** Takes over a file on the same disk. Pin it at once. */
  adopt({ digest, size }: Reference, file: string): void {
    if (this.#entries.has(digest)) return rmSync(file);
    renameSync(file, `${this.#folder}/${digest}`);
    this.#entries.set(digest, { size, pins: 0, users: new Set(), lasts: false });
    this.bytes += size;
  }

  /** Keeps an object until `unpin`, even past the limit. Gives its file, if it is here. */
  pin(digest: string, user: string, lasts = false): string | undefined {
    const entry = this.#entries.get(digest);
    if (entry === undefined) return undefined;
    // The system may clear out old temporary files.
    if (entry.pins === 0 && !existsSync(this.fileOf(digest)!)) {
      this.#remove(digest);
      return undefined;
    }
    entry.pins++;
    entry.lasts ||= lasts;
    entry.users.add(user);
    this.#entries.delete(digest);
    this.#entries.set(digest, entry);
    return this.fileOf(digest);
  }

  unpin(digests: Iterable<string>): void {
    for (const digest of digests) this.#entries.get(digest)!.pins--;
    this.#evict();
  }

  /** Removes what only this run has used. */
  forget(user: string): void {
    for (const [digest, { users, lasts, pins }] of this.#entries) {
      users.delete(user);
      if (users.size === 0 && !lasts && pins === 0) this.#remove(digest);
    }
  }

  #evict(): void {
    for (const [digest, { pins }] of this.#entries) {
      if (this.bytes + this.#reservedBytes <= this.limit) return;
      if (pins === 0) this.#remove(digest);
    }
  }

  #remove(digest: string): void {
    rmSync(this.fileOf(digest)!, { force: true });
    this.bytes -= this.#entries.get(digest)!.size;
    this.#entries.delete(digest);
  }
}
