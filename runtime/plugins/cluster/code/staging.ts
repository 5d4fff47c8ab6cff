import { hash, randomUUID } from 'node:crypto';
import fs from 'node:fs';
import { join } from 'node:path';
import { cachePath, isTrustedCache } from '../../../cache-folder.js';
import type { Reference } from '../objects/reference.js';
import { writeArchive } from './archive.js';

/** Smaller archives are made again in a moment. */
const KEPT_FROM_BYTES = 256 * 1024;
const KEPT_FOR_MS = 14 * 24 * 3_600_000;
/** A file that is newer could change again within one tick of the file system's clock. */
const SETTLED_MS = 2100;

export interface Archive extends Reference {
  readonly file: string;
}

/** Inside the compiler's cache. Undefined if that is not this user's to write. */
function openFolder(): string | undefined {
  const cache = cachePath();
  const folder = join(cache, 'archives');
  try {
    fs.mkdirSync(cache, { recursive: true, mode: 0o700 });
    if (!isTrustedCache(cache)) return undefined;
    fs.mkdirSync(folder, { recursive: true, mode: 0o700 });
    fs.accessSync(folder, fs.constants.W_OK);
    return folder;
  } catch {
    return undefined;
  }
}

/** Makes archives on the master, and keeps the large ones for later runs as `STAMP.DIGEST`. */
export class ArchiveStaging {
  readonly #scratch: string;
  #opened: { folder: string | undefined; names: string[] } | undefined;

  constructor(scratch: string) {
    this.#scratch = scratch;
  }

  async archiveOf(place: string, files: ReadonlyMap<string, fs.Stats>): Promise<Archive> {
    const sorted = [...files].sort(([a], [b]) => (a < b ? -1 : 1));
    const members = sorted.map(([name]) => name);
    const bytes = sorted.reduce((sum, [, { size }]) => sum + size, 0);
    const isSettled = sorted.every(([, { ctimeMs }]) => Date.now() - ctimeMs > SETTLED_MS);
    const { folder, names = [] } = bytes >= KEPT_FROM_BYTES && isSettled ? this.#open() : {};
    const file = join(folder ?? this.#scratch, randomUUID());
    if (folder === undefined) return { ...(await writeArchive(place, members, file)), file };

    const versions = sorted.map(([name, { size, ino, mtimeMs, ctimeMs }]) => [
      name,
      size,
      ino,
      mtimeMs,
      ctimeMs,
    ]);
    const stamp = hash('sha1', JSON.stringify([place, versions]));
    const name = names.find((each) => each.startsWith(stamp));
    if (name !== undefined) {
      const kept = join(folder, name);
      fs.utimesSync(kept, new Date(), new Date());
      return { digest: name.slice(stamp.length + 1), size: fs.statSync(kept).size, file: kept };
    }
    const reference = await writeArchive(place, members, file);
    const kept = join(folder, `${stamp}.${reference.digest}`);
    fs.renameSync(file, kept);
    return { ...reference, file: kept };
  }

  /** Removes what no run has used for two weeks. */
  #open(): { folder?: string | undefined; names?: string[] } {
    if (this.#opened) return this.#opened;
    const folder = openFolder();
    const names: string[] = [];
    for (const name of folder === undefined ? [] : fs.readdirSync(folder)) {
      const file = join(folder!, name);
      const usedAt = fs.statSync(file, { throwIfNoEntry: false })?.mtimeMs ?? 0;
      if (Date.now() - usedAt < KEPT_FOR_MS) names.push(name);
      else fs.rmSync(file, { force: true });
    }
    return (this.#opened = { folder, names });
  }
}
