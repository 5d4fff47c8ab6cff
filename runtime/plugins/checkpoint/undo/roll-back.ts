import fs from 'node:fs';
import { uptime } from 'node:os';
import { dirname, join } from 'node:path';
import { writeContent } from '../../../effects/files/store/content.js';
import { lstatIfPresent, withDescriptor } from '../../../effects/files/store/disk.js';
import {
  ABSENT,
  checksumOf,
  decodeLog,
  logFile,
  NO_FILE,
  sameStamp,
  stampOf,
  writeCell,
  type UndoEntry,
  type UndoStamp,
} from './format.js';
import { BEAT_MS } from '../store/lock.js';
import { KeptCopies } from './kept.js';

/** The times of two writes that follow one another. */
const MOMENT_MS = 100;
/** How long the system may keep a write in memory. */
const WRITE_BACK_MS = 60_000;
const MOST_NAMED = 5;

function list(paths: readonly string[]): string {
  const more = paths.length > MOST_NAMED ? ` and ${paths.length - MOST_NAMED} more` : '';
  return paths.slice(0, MOST_NAMED).join(', ') + more;
}

/** Paths in the log lead through no link, so there is nothing at one whose folder has become a link. */
function isReachable(path: string): boolean {
  return fs.existsSync(dirname(path)) && fs.realpathSync(dirname(path)) === dirname(path);
}

function statsAt(path: string): fs.Stats | undefined {
  return isReachable(path) ? lstatIfPresent(path) : undefined;
}

function stampAt(path: string): UndoStamp {
  return stampOf(statsAt(path));
}

/** Who has made the path what it is. The run was last seen alive at `lastSeen`, and died within a beat. */
function authorOf({ path, cell }: UndoEntry, lastSeen: number): 'run' | 'both' | 'other' {
  const stamp = stampAt(path);
  const lateMs = stamp.mtimeMs - lastSeen;
  // After a loss of power, the log may lack the last changes, or the file may.
  const bootMs = Date.now() - 1000 * uptime();
  const mayBeLost = lastSeen < bootMs && stamp.size >= 0 && stamp.mtimeMs < bootMs;
  if (!sameStamp(stamp, cell) && mayBeLost && Math.abs(lateMs) < WRITE_BACK_MS) return 'run';
  if (!sameStamp(stamp, cell) && (!cell.isBusy || lateMs > 2 * BEAT_MS)) return 'other';
  return cell.isShared || (cell.isBusy && lateMs > MOMENT_MS) ? 'both' : 'run';
}

function isOriginal({ path, original }: UndoEntry): boolean {
  const stats = statsAt(path);
  switch (original.kind) {
    case 'file':
      return (
        stats?.size === original.size &&
        stats.mtimeMs === original.mtimeMs &&
        (stats.mode & 0o7777) === original.mode
      );
    case 'dir':
      return stats?.isDirectory() === true && (stats.mode & 0o7777) === original.mode;
    case 'link':
      return stats?.isSymbolicLink() === true && fs.readlinkSync(path) === original.target;
    default:
      return stats === undefined;
  }
}

function hasWholeCopy(folder: string, { original }: UndoEntry): boolean {
  if (original.kind !== 'file' || !original.copy) return true;
  const copy = join(folder, original.copy.name);
  return stampAt(copy).size === original.size && checksumOf(copy, original.size) === original.copy.checksum;
}

/** Removes what stands at the path, unless the original can be made from it. A folder with other files stays. */
function clear({ path, original }: UndoEntry): void {
  const stats = statsAt(path);
  if (
    stats === undefined ||
    (original.kind === 'file' && stats.isFile() && !(original.copy && stats.ino !== original.ino))
  )
    return;
  if (!stats.isDirectory()) fs.unlinkSync(path);
  else if (original.kind !== 'dir' && fs.readdirSync(path).length === 0) fs.rmdirSync(path);
}

function restore(folder: string, { path, original }: UndoEntry): void {
  if (original.kind === 'absent' || original.kind === 'lost') return;
  fs.mkdirSync(original.kind === 'dir' ? path : dirname(path), { recursive: true });
  if (!isReachable(path)) throw new Error('Its folder has become a link.');
  if (original.kind === 'link') return fs.symlinkSync(original.target, path);
  if (original.kind === 'file') {
    const { copy, size } = original;
    const stamp = stampAt(path);
    if (stamp.size >= 0) fs.chmodSync(path, original.mode | 0o200);
    if (copy) writeContent(path, [{ file: join(folder, copy.name), size }], 'w', 0o600);
    else if (stamp.size > size) fs.truncateSync(path, size);
    else if (stamp.size === ABSENT || stamp.size === NO_FILE) return;
    fs.utimesSync(path, original.atimeMs / 1000, original.mtimeMs / 1000);
  }
  fs.chmodSync(path, original.mode);
}

/** The changes of a run that was cut short. */
export class CutShort {
  readonly #folder: string;
  readonly #warn: (message: string) => void;
  readonly #entries: ReadonlyMap<string, UndoEntry>;
  readonly #isDamaged: boolean;
  readonly #lastSeen: number;

  constructor(folder: string, warn: (message: string) => void) {
    const stats = lstatIfPresent(logFile(folder));
    const entries = stats ? decodeLog(fs.readFileSync(logFile(folder))) : [];
    this.#folder = folder;
    this.#warn = warn;
    this.#entries = new Map(entries?.map((entry) => [entry.path, entry]));
    this.#isDamaged = entries === undefined;
    this.#lastSeen = stats?.mtimeMs ?? 0;
  }

  /** Whether the run has changed this path, and nothing else has since. */
  isAsLeft(path: string): boolean {
    const entry = this.#entries.get(path);
    return entry !== undefined && authorOf(entry, this.#lastSeen) !== 'other';
  }

  /** Undoes nothing. `reason` completes "The last run was cut short, and ...". */
  leave(reason: string): void {
    const changed = this.#changed();
    if (changed.length === 0 && !this.#isDamaged) return;
    const paths = changed.length > 0 ? `: ${list(changed.map(({ path }) => path))}` : '';
    this.#warn(
      `the last run was cut short, and ${reason}. Its changes to files stay, and this run may append to them again${paths}.${this.#keepOlder(changed)}`,
    );
  }

  /**
   * Puts the files back as they were before the run, except those that have been edited since. Gives the folder with
   * the versions that it has undone.
   */
  rollBack(): string | undefined {
    const entries = [...this.#entries.values()];
    const lost = entries.find(({ original }) => original.kind === 'lost');
    if (lost) this.leave(`cannot be undone, because ${lost.path} could not be kept`);
    else if (this.#isDamaged || !entries.every((entry) => hasWholeCopy(this.#folder, entry)))
      this.leave('cannot be undone, because its log is damaged');
    else if (entries.length > 0) return withDescriptor(logFile(this.#folder), 'r+', (fd) => this.#undo(fd));
    return undefined;
  }

  #changed(): UndoEntry[] {
    // A file that was moved over another may have its size and time.
    const isReplaced = ({ path, original }: UndoEntry): boolean => 'copy' in original && this.isAsLeft(path);
    return [...this.#entries.values()]
      .filter((entry) => isReplaced(entry) || !isOriginal(entry))
      .sort((a, b) => a.path.length - b.path.length);
  }

  #undo(fd: number): string | undefined {
    const changed = this.#changed();
    const ours = new Set(changed.filter(({ path }) => this.isAsLeft(path)));
    const edited = changed.filter((entry) => !ours.has(entry));
    const undone = [...ours].filter(({ path }) => stampAt(path).size > 0);
    const shared = undone.filter((entry) => authorOf(entry, this.#lastSeen) === 'both');

    const kept = new KeptCopies(dirname(this.#folder));
    for (const { path } of undone) kept.add(path);
    if (kept.folder) {
      const paths = list(undone.map(({ path }) => path));
      const others = list(shared.map(({ path }) => path));
      const caution = others && ` Another program may also have changed ${others}.`;
      this.#warn(
        `resuming the run that was cut short, and undoing its changes to ${paths}.${caution} Until they are written again, copies are under ${kept.folder}.`,
      );
    }
    // So that a kill in the middle leaves a log that still fits.
    for (const entry of edited) writeCell(fd, entry, { ...entry.cell, isBusy: false });
    const step = (entry: UndoEntry, change: () => void): void => {
      writeCell(fd, entry, { ...entry.cell, isBusy: true, isShared: false });
      try {
        change();
      } catch {
        // Something else stands in its way now.
        if (ours.delete(entry)) edited.push(entry);
      }
      writeCell(fd, entry, { ...entry.cell, ...stampAt(entry.path), isBusy: false });
    };
    for (const entry of [...ours].reverse()) step(entry, () => clear(entry));
    for (const entry of ours) step(entry, () => restore(this.#folder, entry));

    if (edited.length > 0) {
      const paths = list(edited.map(({ path }) => path));
      this.#warn(
        `these files have changed since the last run was cut short, so its changes to them are not undone: ${paths}.${this.#keepOlder(edited)}`,
      );
    }
    return kept.folder;
  }

  /** Keeps the versions that the run has overwritten, and gives a sentence that says where. */
  #keepOlder(entries: readonly UndoEntry[]): string {
    const kept = new KeptCopies(dirname(this.#folder));
    for (const entry of entries) {
      const { path, original } = entry;
      if (original.kind === 'file' && original.copy && hasWholeCopy(this.#folder, entry))
        kept.add(path, join(this.#folder, original.copy.name));
    }
    return kept.folder ? ` The versions from before that run are under ${kept.folder}.` : '';
  }
}
