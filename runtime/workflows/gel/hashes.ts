import type fs from 'node:fs';
import path from 'node:path';
import { stampOf } from '../../effects/files/store/stamps.js';
import { type ContentStore, readEntry } from './contents.js';
import type { LayerEntry } from './directory.js';
import { readJson, writeWhole } from './records.js';

export const HASHES = 'hashes.json';
/** A smaller file is read as quickly as its stamp is. */
const LEAST_BYTES = 64 * 1024;
const MOST_UNUSED = 10_000;

/** The hashes of the user's large files by their stamps, so that a run reads only those that are new or changed. */
export class KnownHashes {
  readonly #file: string | undefined;
  readonly #earlier: ReadonlyMap<string, string>;
  readonly #used = new Map<string, string>();
  #hasNew = false;

  constructor({ folder, lasts }: ContentStore) {
    this.#file = lasts ? path.join(folder, HASHES) : undefined;
    this.#earlier = new Map(this.#file === undefined ? [] : readJson<[string, string][]>(this.#file));
  }

  /** As `readEntry`. The path is real. */
  entryOf(file: string, stats: fs.Stats): LayerEntry {
    // It is taken before the file is read, so that a change in between gives another.
    const stamp = this.#file !== undefined && stats.size >= LEAST_BYTES ? stampOf(file) : undefined;
    if (stamp === undefined) return readEntry(file, stats);
    const entry = readEntry(file, stats, this.#earlier.get(stamp));
    this.#hasNew ||= !this.#earlier.has(stamp);
    this.#used.set(stamp, entry.content);
    return entry;
  }

  save(): void {
    // A run that has not come to all of its folders must not lose their hashes.
    const all = new Map([...this.#earlier].filter(([stamp]) => !this.#used.has(stamp)).slice(-MOST_UNUSED));
    if (this.#hasNew) writeWhole(this.#file!, JSON.stringify([...all, ...this.#used]));
    this.#hasNew = false;
  }
}
