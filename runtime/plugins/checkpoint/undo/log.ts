import fs from 'node:fs';
import { dirname, join } from 'node:path';
import { performance } from 'node:perf_hooks';
import { lstatIfPresent, withDescriptor } from '../../../effects/files/store/disk.js';
import { formatSize } from '../sizes.js';
import {
  CELL_BYTES,
  checksumOf,
  encodeEntry,
  flushFolder,
  logFile,
  sameStamp,
  SIGNATURE,
  stampOf,
  writeCell,
  type Cell,
  type UndoEntry,
  type Original,
  type OriginalFile,
} from './format.js';

/** `adds` leaves the bytes that are there as they are. `made` is something new whose name was not known before. */
export type Effect = 'adds' | 'replaces' | 'made';

/** The log waits for the disk before a first change to a path, for as long as that costs no more than this. */
const FLUSH_SHARE = 0.05;
const FLUSH_ALLOWANCE_MS = 200;

/** Written ahead of each change that this process makes to files, so that the next run can take them all back. */
export class UndoLog {
  readonly #folder: string;
  readonly #limit: number;
  readonly #warn: (message: string) => void;
  readonly #entries = new Map<string, UndoEntry>();
  /** How many changes to each path are under way. */
  readonly #busy = new Map<string, number>();
  /** By inode, the paths in the log that are hard links to one file. */
  readonly #links = new Map<number, Set<string>>();
  /** The other names of each path that is being changed. */
  readonly #aliases = new Map<string, string[][]>();
  #flushedMs = 0;
  #fd: number | undefined;
  #length = 0;
  #copies = 0;
  #copiedBytes = 0;
  #isOver = false;

  constructor(folder: string, limit: number, warn: (message: string) => void) {
    this.#folder = folder;
    this.#limit = limit;
    this.#warn = warn;
  }

  /** `path` leads through no symbolic link. */
  begin(path: string, effect: Effect): void {
    if (this.#isOver) return;
    this.#guard(path, () => {
      const stats = lstatIfPresent(path);
      const known = stats?.isFile() && stats.nlink > 1 ? this.#links.get(stats.ino) : undefined;
      const isAlias = (other: string): boolean => other !== path && lstatIfPresent(other)?.ino === stats!.ino;
      const aliases = [...(known ?? [])].filter(isAlias);
      for (const alias of aliases) this.#begin(alias, effect, stats);
      this.#begin(
        path,
        effect,
        stats,
        aliases.map((alias) => this.#entries.get(alias)!.original),
      );
      this.#aliases.set(path, [...(this.#aliases.get(path) ?? []), aliases]);
    });
  }

  end(path: string): void {
    const stack = this.#aliases.get(path) ?? [];
    for (const name of [path, ...(stack.pop() ?? [])]) this.#end(name);
    if (stack.length === 0) this.#aliases.delete(path);
  }

  /** Nothing more is noted. */
  close(): void {
    this.#isOver = true;
  }

  /** Through another hard link the file may have changed already, so it was what `linked` says. */
  #begin(path: string, effect: Effect, stats: fs.Stats | undefined, linked: readonly Original[] = []): void {
    const others = this.#busy.get(path) ?? 0;
    this.#busy.set(path, others + 1);
    const entry = this.#entries.get(path);
    const stamp = stampOf(stats);
    const isShared =
      entry !== undefined && (entry.cell.isShared || (others === 0 && !sameStamp(stamp, entry.cell)));
    const cell = { ...stamp, isBusy: true, isShared };
    let original =
      entry?.original ??
      linked.find((other) => other.kind === 'file' && other.ino === stats!.ino) ??
      (effect === 'made' ? { kind: 'absent' } : describe(path, stats));
    if (original?.kind === 'file' && !original.copy && effect === 'replaces')
      original = this.#copy(path, original);
    if (entry && original === entry.original) writeCell(this.#fd!, entry, cell);
    else if (original) {
      this.#append(path, original, cell);
      this.#flush(original);
    }
  }

  #end(path: string): void {
    if (this.#isOver) return;
    const others = this.#busy.get(path)! - 1;
    if (others > 0) return void this.#busy.set(path, others);
    this.#busy.delete(path);
    const entry = this.#entries.get(path);
    if (entry === undefined) return;
    this.#guard(path, () => {
      const stats = lstatIfPresent(path);
      writeCell(this.#fd!, entry, { ...entry.cell, ...stampOf(stats), isBusy: false });
      if (stats?.isFile() && stats.nlink > 1)
        this.#links.set(stats.ino, (this.#links.get(stats.ino) ?? new Set<string>()).add(path));
    });
  }

  /** After a loss of power, the disk may hold a change only if it also holds the way to undo it. */
  #flush(original: Original): void {
    const start = performance.now();
    if (this.#flushedMs > FLUSH_ALLOWANCE_MS + FLUSH_SHARE * start) return;
    const copy = original.kind === 'file' && original.copy;
    if (copy) withDescriptor(join(this.#folder, copy.name), 'r+', fs.fdatasyncSync);
    fs.fdatasyncSync(this.#fd!);
    if (copy || this.#flushedMs === 0) flushFolder(this.#folder);
    if (this.#flushedMs === 0) flushFolder(dirname(this.#folder));
    this.#flushedMs += performance.now() - start;
  }

  /** Half an undoing could remove a file that was moved and fail to bring it back, so one gap ends the log. */
  #guard(path: string, write: () => void): void {
    try {
      write();
    } catch (error) {
      const reason = (error as Error).message;
      this.#isOver = true;
      this.#warn(
        `the checkpoint cannot keep ${path} as it was (${reason}). If this run is cut short, the next will start from the files as they are then.`,
      );
      try {
        this.#append(path, { kind: 'lost', reason }, { size: 0, mtimeMs: 0, isBusy: false, isShared: false });
      } catch {
        fs.rmSync(logFile(this.#folder), { force: true });
      }
    }
  }

  #open(): number {
    if (this.#fd === undefined) {
      fs.mkdirSync(this.#folder, { recursive: true, mode: 0o700 });
      this.#fd = fs.openSync(logFile(this.#folder), 'w', 0o600);
      this.#write(SIGNATURE);
    }
    return this.#fd;
  }

  #write(bytes: Buffer): void {
    if (fs.writeSync(this.#open(), bytes, 0, bytes.length, this.#length) < bytes.length)
      throw new Error('its disk is full');
    this.#length += bytes.length;
  }

  #append(path: string, original: Original, cell: Cell): void {
    this.#open();
    this.#write(encodeEntry(path, original, cell, this.#length));
    this.#entries.set(path, { path, original, cell, offset: this.#length - CELL_BYTES });
  }

  #copy(path: string, original: OriginalFile): OriginalFile {
    if ((this.#copiedBytes += original.size) > this.#limit)
      throw new Error(`its copies would pass the limit of ${formatSize(this.#limit)}`);
    this.#open();
    const name = String(this.#copies++);
    const copy = join(this.#folder, name);
    const size = Math.min(original.size, stampOf(lstatIfPresent(path)).size);
    if (size > 0) {
      fs.copyFileSync(path, copy, fs.constants.COPYFILE_FICLONE);
      fs.chmodSync(copy, 0o600);
      fs.truncateSync(copy, size);
    } else fs.writeFileSync(copy, '', { mode: 0o600 });
    return {
      ...original,
      size: Math.max(0, size),
      copy: { name, checksum: checksumOf(copy, Math.max(0, size)) },
    };
  }
}

/** Undefined for a device, a pipe or a socket. */
function describe(path: string, stats: fs.Stats | undefined): Original | undefined {
  if (stats === undefined) return { kind: 'absent' };
  const { size, ino, atimeMs, mtimeMs } = stats;
  const mode = stats.mode & 0o7777;
  if (stats.isFile()) return { kind: 'file', size, ino, mode, atimeMs, mtimeMs };
  if (stats.isDirectory()) return { kind: 'dir', mode };
  return stats.isSymbolicLink() ? { kind: 'link', target: fs.readlinkSync(path) } : undefined;
}
