// A change can fail for a reason that nothing reports in advance, such as a quota. Only the task knows what to make of
// that, so the changes that were made before it are taken back, and the task runs in place.
import type { Stats } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname } from 'node:path';
import type { Change, Content } from '../types.js';
import { writeContent } from './content.js';
import { disk, lstatIfPresent, withDescriptor } from './disk.js';

const MOST_BYTES_IN_MEMORY = 64 << 20;
/** A larger file that loses its name is held open, which keeps its contents without a copy. */
const LEAST_HELD_BYTES = 64 << 10;
const MOST_HELD_FILES = 128;

export class FileUndo {
  readonly #steps: (() => void)[] = [];
  readonly #held: number[] = [];
  #bytes = 0;
  /** For the copies that do not fit in memory. */
  #folder: string | undefined;

  /** Comes before the change is made. The old contents of its file are kept only if they `matter`. */
  prepare(change: Change, matter: boolean): void {
    const { path } = change;
    const stats = lstatIfPresent(path);
    const later = (step: () => void): void => void this.#steps.push(step);
    switch (change.action) {
      case 'write':
      case 'append':
        return later(this.#restorer(path, stats, matter && change.action === 'write'));
      case 'unlink':
      case 'rmdir':
      case 'symlink':
        return later(this.#restorer(path, stats, matter, true));
      case 'rename':
        later(this.#restorer(change.to, lstatIfPresent(change.to), matter, true));
        return later(() => lstatIfPresent(path) ?? disk.renameSync(change.to, path));
      case 'mkdir': {
        const missing: string[] = [];
        for (let folder = path; !lstatIfPresent(folder); folder = dirname(folder)) missing.push(folder);
        return later(() => missing.forEach((folder) => lstatIfPresent(folder) && disk.rmdirSync(folder)));
      }
      case 'chmod':
        return later(() => disk.chmodSync(path, stats!.mode & 0o7777));
      case 'utimes':
        return later(() => restoreTimes(path, stats!));
    }
  }

  run(): void {
    for (const step of this.#steps.splice(0).reverse()) {
      try {
        step();
      } catch {
        // What the disk has refused to do, it may also refuse to undo. The other steps must still be taken.
      }
    }
  }

  dispose(): void {
    for (const fd of this.#held) disk.closeSync(fd);
    if (this.#folder) disk.rmSync(this.#folder, { recursive: true, force: true });
  }

  #restorer(path: string, stats: Stats | undefined, keepsContent: boolean, isAtomic = false): () => void {
    if (stats === undefined) return () => lstatIfPresent(path) && disk.unlinkSync(path);
    const target = stats.isSymbolicLink() ? disk.readlinkSync(path) : undefined;
    const content = stats.isFile() && keepsContent ? this.#keep(path, stats.size, isAtomic) : undefined;
    return () => {
      const isGone = lstatIfPresent(path) === undefined;
      if (!isGone && (isAtomic || !stats.isFile())) return;
      if (target !== undefined) return disk.symlinkSync(target, path);
      if (!isGone && refusesWrites(path)) return;
      if (stats.isDirectory()) disk.mkdirSync(path);
      else if (content) content();
      else withDescriptor(path, 'a', (fd) => disk.ftruncateSync(fd, stats.size));
      if (isGone) disk.chmodSync(path, stats.mode & 0o7777);
      restoreTimes(path, stats);
    };
  }

  /** Gives a way to write the present contents back. */
  #keep(path: string, size: number, losesName: boolean): () => void {
    if (!losesName || size < LEAST_HELD_BYTES || this.#held.length >= MOST_HELD_FILES) {
      const content = this.#copy(path, size);
      return () => writeContent(path, content, 'w');
    }
    const held = disk.openSync(path, 'r');
    this.#held.push(held);
    return () =>
      withDescriptor(path, 'w', (fd) => {
        const chunk = Buffer.allocUnsafe(LEAST_HELD_BYTES);
        for (let length; (length = disk.readSync(held, chunk)) > 0;)
          disk.writeFileSync(fd, chunk.subarray(0, length));
      });
  }

  #copy(path: string, size: number): Content {
    if ((this.#bytes += size) <= MOST_BYTES_IN_MEMORY) return [disk.readFileSync(path)];
    this.#folder ??= disk.mkdtempSync(`${tmpdir()}/superscalar-${process.pid}-`);
    const file = `${this.#folder}/${this.#steps.length}`;
    disk.copyFileSync(path, file);
    return [{ file, size }];
  }
}

/** Then the change has not touched it either, as with a program that is running. */
function refusesWrites(path: string): boolean {
  try {
    return withDescriptor(path, 'a', () => false);
  } catch {
    return true;
  }
}

function restoreTimes(path: string, { atimeMs, mtimeMs }: Stats): void {
  try {
    disk.lutimesSync(path, atimeMs / 1000, mtimeMs / 1000);
  } catch {
    // It is another user's.
  }
}
