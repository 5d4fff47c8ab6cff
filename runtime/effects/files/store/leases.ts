import { dirname } from 'node:path';
import type { FileRecord, Inherited } from '../types.js';
import { isInline } from './content.js';
import { removeFolder } from './staging.js';
import type { StagedPlace } from './versions.js';

/** Keeps each staging folder until the last call that may read it has retired. */
export class Leases {
  bytes = 0;
  readonly #folders = new Map<string, { until: StagedPlace; bytes: number }>();

  get count(): number {
    return this.#folders.size;
  }

  add({ folder, stagedBytes, entries }: FileRecord, until: StagedPlace): void {
    if (stagedBytes !== undefined) {
      const lease = this.#folders.get(folder) ?? { until, bytes: 0 };
      lease.bytes += stagedBytes;
      this.bytes += stagedBytes;
      this.#folders.set(folder, lease);
    }
    this.extend(entries, until);
  }

  extend(entries: Inherited, until: StagedPlace): void {
    for (const [, entry] of entries) {
      for (const piece of entry.kind === 'file' ? entry.content : []) {
        const lease = isInline(piece) ? undefined : this.#folders.get(dirname(piece.file));
        if (lease) lease.until = Math.max(lease.until, until);
      }
    }
  }

  expireThrough(place: StagedPlace): void {
    for (const [folder, { until, bytes }] of this.#folders) {
      if (until > place) continue;
      removeFolder(folder);
      this.#folders.delete(folder);
      this.bytes -= bytes;
    }
  }
}
