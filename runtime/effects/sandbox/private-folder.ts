// Files in and changes out, for every program that is not watched: a task's, a job of a workflow, and a job on a remote
// worker. Nothing in the folder is linked to a real file.
import type { Stats } from 'node:fs';
import { bypassingView, disk, lstatIfPresent, withDescriptor } from '../files/store/disk.js';
import { childOf } from '../files/store/resolve.js';

/** The access time, in seconds, of what has not been read. It is so old that the first read changes it. */
const UNREAD = 1;
/** The ticks of the clock by which files are timed, on most file systems and on the coarsest. */
const [TICK_MS, LONG_TICK_MS] = [20, 2000];
// Taken before the program can replace them.
const wallClock = Date.now;
const { PATH: SEARCH_PATH = '' } = process.env;

/** A tripwire is a dangling link, whose access time tells afterwards whether the program wanted that name. */
export type Placed =
  | { readonly kind: 'dir'; readonly mode: number }
  | { readonly kind: 'link'; readonly target: string }
  | { readonly kind: 'tripwire' }
  | {
      readonly kind: 'file';
      readonly stats: Stats;
      /** Whether any later change will show in its times. One in the same tick of the clock would not. */
      readonly isSettled: boolean;
    };

/** What a program has left at a path. */
export interface Found {
  readonly path: string;
  readonly before: Placed | undefined;
  /** Undefined if it is gone, or if its name is not UTF-8. */
  readonly stats: Stats | undefined;
}

/** Whether it is the same thing as before. A file may have other contents. */
export function isStill(root: string, { path, before, stats }: Found): boolean {
  if (before === undefined || stats === undefined) return false;
  if (before.kind === 'dir') return stats.isDirectory();
  if (before.kind === 'file')
    return stats.isFile() && stats.ino === before.stats.ino && stats.birthtimeMs === before.stats.birthtimeMs;
  return (
    stats.isSymbolicLink() && (before.kind === 'tripwire' || disk.readlinkSync(root + path) === before.target)
  );
}

/** For a file that was given a time in the past, so that any write shows. */
export function isWritten({ before, stats }: Found): boolean {
  return (
    before?.kind !== 'file' || before.stats.size !== stats?.size || before.stats.mtimeMs !== stats.mtimeMs
  );
}

/** Whether its times vouch for a file, even against a program that sets them back. */
export function isUntouched({ before, stats }: Found): boolean {
  if (before?.kind !== 'file' || !before.isSettled) return false;
  return (
    before.stats.ino === stats?.ino &&
    before.stats.size === stats.size &&
    before.stats.ctimeMs === stats.ctimeMs
  );
}

/** The first four bytes, which tell a script or a program. */
export function startOf(file: string): string {
  const start = Buffer.alloc(4);
  withDescriptor(file, 'r', (fd) => disk.readSync(fd, start));
  return start.toString('latin1');
}

function isProgram(file: string): boolean {
  const start = startOf(file);
  return start.startsWith('#!') || start === '\x7FELF';
}

/** Paths begin with a slash, and lie beneath `root`. A folder must be put in before what it holds. */
export class PrivateFolder {
  readonly placed = new Map<string, Placed>();

  constructor(readonly root: string) {
    this.putFolder('/');
  }

  putFolder(path: string): void {
    this.#clear(path);
    disk.mkdirSync(this.root + path);
    this.note(path);
  }

  putLink(path: string, target: string): void {
    this.#clear(path);
    disk.symlinkSync(target, this.root + path);
    this.placed.set(path, { kind: 'link', target });
  }

  /** `write` makes the file, with its mode. */
  putFile(path: string, write: (file: string) => void, mtimeMs?: number): void {
    const file = this.root + path;
    this.#clear(path);
    write(file);
    if (mtimeMs !== undefined) disk.lutimesSync(file, mtimeMs / 1000, mtimeMs / 1000);
    const stats = disk.lstatSync(file);
    if (process.platform !== 'linux' || (stats.mode & 0o111) === 0 || !isProgram(file))
      return this.note(path, stats);
    this.#copyElsewhere(file);
    if (mtimeMs === undefined) this.note(path);
    else this.setTime(path, mtimeMs);
  }

  putTripwire(path: string): void {
    disk.symlinkSync(`${this.root}.nowhere/tripwire`, this.root + path);
    this.markUnread(path, UNREAD * 1000);
    this.placed.set(path, { kind: 'tripwire' });
  }

  setTime(path: string, mtimeMs: number): void {
    disk.lutimesSync(this.root + path, mtimeMs / 1000, mtimeMs / 1000);
    this.note(path);
  }

  /** Takes what stands at a path for what was put there. `checkedAtMs` is a time before a file's contents were read. */
  note(path: string, stats = disk.lstatSync(this.root + path), checkedAtMs = 0): void {
    const { ctimeMs } = stats;
    const isSettled = checkedAtMs > ctimeMs + (ctimeMs % 1000 === 0 ? LONG_TICK_MS : TICK_MS);
    if (stats.isDirectory()) this.placed.set(path, { kind: 'dir', mode: stats.mode & 0o7777 });
    else if (stats.isFile()) this.placed.set(path, { kind: 'file', stats, isSettled });
    else this.placed.set(path, { kind: 'link', target: disk.readlinkSync(this.root + path) });
  }

  /** A folder must be empty. */
  remove(path: string): void {
    if (this.placed.get(path)!.kind === 'dir') disk.rmdirSync(this.root + path);
    else disk.unlinkSync(this.root + path);
    this.placed.delete(path);
  }

  markUnread(path: string, mtimeMs = wallClock()): void {
    disk.lutimesSync(this.root + path, UNREAD, mtimeMs / 1000);
  }

  /** For a tripwire, or a folder that was marked. It is true as well of one that is gone. */
  wasRead(path: string): boolean {
    return lstatIfPresent(this.root + path)?.atimeMs !== UNREAD * 1000;
  }

  /** The tripwires that the program has reached for. */
  tripped(): string[] {
    return [...this.placed].flatMap(([path, { kind }]) =>
      kind === 'tripwire' && this.wasRead(path) ? path : [],
    );
  }

  /** Whether tripwires work on this disk. */
  notesReads(): boolean {
    const probe = `${this.root}.probe`;
    disk.symlinkSync('nowhere', probe);
    disk.lutimesSync(probe, UNREAD, UNREAD);
    disk.readlinkSync(probe);
    return disk.lstatSync(probe).atimeMs !== UNREAD * 1000;
  }

  /** All that is there now, each folder before what it holds, and then all that has gone. */
  *scan(isIgnored?: (name: string) => boolean): Generator<Found> {
    const gone = new Set(this.placed.keys());
    gone.delete('/');
    for (const folders = ['/']; folders.length > 0;) {
      const folder = folders.pop()!;
      for (const name of disk.readdirSync(this.root + folder)) {
        if (isIgnored?.(name)) continue;
        const path = childOf(folder, name);
        const stats = lstatIfPresent(this.root + path);
        gone.delete(path);
        yield { path, before: this.placed.get(path), stats };
        if (stats?.isDirectory()) folders.push(path);
      }
    }
    for (const path of gone) yield { path, before: this.placed.get(path), stats: undefined };
  }

  #clear(path: string): void {
    if (this.placed.get(path)?.kind === 'tripwire') this.remove(path);
  }

  /** Another thread may have forked while the file was open, and Linux runs no file that is open for writing. */
  #copyElsewhere(file: string): void {
    const { spawnSync } = process.getBuiltinModule('node:child_process');
    const first = `${this.root}.program`;
    disk.renameSync(file, first);
    const { status, stderr } = bypassingView(() =>
      spawnSync('cp', ['-p', first, file], { env: { PATH: `/usr/bin:/bin:${SEARCH_PATH}` } }),
    );
    disk.unlinkSync(first);
    if (status !== 0)
      throw Object.assign(new Error(`cannot copy the program ${file}. ${String(stderr)}`), { syscall: 'cp' });
  }
}
