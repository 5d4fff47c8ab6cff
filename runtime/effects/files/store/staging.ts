import { dirname } from 'node:path';
import { startJanitor } from '../../sandbox/janitor.js';
import { readProcessFile, stopPrograms } from '../../sandbox/processes.js';
import type { Content, Piece } from '../types.js';
import { bytesOf, INLINE_BYTES, sizeOf, writeContent } from './content.js';
import { codeOf, disk } from './disk.js';
import { requireRoomToStage } from './room.js';
import type { MemoryStaging } from './memory-staging.js';
import { findStaleRoots } from './stale.js';

export function ensureRoot(root: string): void {
  try {
    disk.mkdirSync(root, 0o700);
  } catch (error) {
    if (codeOf(error) !== 'EEXIST') throw error;
    const stats = disk.lstatSync(root);
    if (stats.isDirectory() && stats.uid === process.geteuid?.() && (stats.mode & 0o077) === 0) return;
    throw new Error(`${root} is not a private directory of this user`, { cause: error });
  }
  startJanitor(root);
  try {
    for (const stale of findStaleRoots(root)) {
      stopPrograms(stale);
      removeFolder(stale);
    }
  } catch {
    // A temporary directory need not be readable.
  }
}

/** The kernel, and some programs, leave folders that their owner may not enter. */
function unlock(folder: string): void {
  disk.chmodSync(folder, 0o700);
  for (const entry of disk.readdirSync(folder, { withFileTypes: true }))
    if (entry.isDirectory()) unlock(`${folder}/${entry.name}`);
}

/** Never throws: a squashed worker may still be writing there, and the janitor removes what is left. */
export function removeFolder(folder: string): void {
  for (const isLocked of [false, true]) {
    try {
      if (isLocked && disk.lstatSync(folder).isDirectory()) unlock(folder);
      return disk.rmSync(folder, { recursive: true, force: true });
    } catch {
      // Left to the second try, and then to the janitor.
    }
  }
}

/** Measured, because `process.umask()` clears the mask for a moment, for every thread. */
export function measureUmask(folder: string): number {
  const status = process.platform === 'linux' ? readProcessFile('self', 'status') : '';
  const shown = /^Umask:\s*(\d+)/m.exec(status)?.[1];
  if (shown !== undefined) return parseInt(shown, 8);
  const probe = `${folder}/umask`;
  disk.mkdirSync(probe, 0o777);
  const { mode } = disk.lstatSync(probe);
  disk.rmdirSync(probe);
  return ~mode & 0o777;
}

/** The private folder of one call. It is made when it is first needed. */
export class Staging {
  /** Undefined until the folder is made. */
  bytes: number | undefined;
  /** Undefined until something depends on it. */
  umask: number | undefined;
  #names = 0;

  constructor(
    readonly folder: string,
    private readonly inMemory?: MemoryStaging,
  ) {}

  newPath(): string {
    this.#make();
    return `${this.folder}/${this.#names++}`;
  }

  currentUmask(): number {
    this.#make();
    return (this.umask ??= measureUmask(this.folder));
  }

  /** A copy that later changes to the bytes or files of `content` do not reach. */
  keep(content: Content): Piece {
    if (sizeOf(content) <= INLINE_BYTES) return new Uint8Array(bytesOf(content));
    return this.inMemory?.put(content) ?? this.keepInFile(content);
  }

  keepInFile(content: Content): Piece {
    const size = sizeOf(content);
    const file = this.newPath();
    requireRoomToStage(this.folder, size);
    writeContent(file, content, 'w', 0o600);
    return this.adopt(file, size);
  }

  /** Takes over a finished file that is already in the folder. */
  adopt(file: string, size: number): Piece {
    this.bytes = (this.bytes ?? 0) + size;
    return { file, size };
  }

  /** Takes over a file that a program has left in a sandbox. */
  take(path: string): Content {
    const file = this.newPath();
    disk.renameSync(path, file);
    disk.chmodSync(file, 0o600);
    const { size } = disk.lstatSync(file);
    return [size > INLINE_BYTES ? this.adopt(file, size) : this.keep([{ file, size }])];
  }

  #make(): void {
    if (this.bytes !== undefined) return;
    ensureRoot(dirname(this.folder));
    // A call that is run again may be given the same folder, whose files others may still be reading.
    if (disk.mkdirSync(this.folder, { recursive: true }) === undefined) {
      this.#names = Math.max(-1, ...disk.readdirSync(this.folder).map((name) => Number(name) || 0)) + 1;
    }
    this.bytes = 0;
  }
}
