import fs from 'node:fs';
import { dirname, join, parse } from 'node:path';
import { writeContent } from '../../files/store/content.js';
import { codeOf, lstatIfPresent, withDescriptor } from '../../files/store/disk.js';
import {
  ABSENT,
  decodeLog,
  logFile,
  NO_FILE,
  sameStamp,
  stampOf,
  writeCell,
  type Entry,
  type Stamp,
} from './format.js';
import { BEAT_MS } from '../store/lock.js';
import { checksumOf } from './log.js';

/** The times of two writes that follow one another. */
const MOMENT_MS = 100;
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

function stampAt(path: string): Stamp {
  return stampOf(statsAt(path));
}

/** Who has made the path what it is. The run was last seen alive at `lastSeen`, and died within a beat. */
function authorOf({ path, cell }: Entry, lastSeen: number): 'run' | 'both' | 'other' {
  const stamp = stampAt(path);
  const lateMs = stamp.mtimeMs - lastSeen;
  if (!sameStamp(stamp, cell) && (!cell.isBusy || lateMs > 2 * BEAT_MS)) return 'other';
  return cell.isShared || (cell.isBusy && lateMs > MOMENT_MS) ? 'both' : 'run';
}

function isOriginal({ path, original }: Entry): boolean {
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

function hasWholeCopy(folder: string, { original }: Entry): boolean {
  if (original.kind !== 'file' || !original.copy) return true;
  const copy = join(folder, original.copy.name);
  return stampAt(copy).size === original.size && checksumOf(copy, original.size) === original.copy.checksum;
}

/** Copies a file to the same path beneath `folder`. */
function setAside(path: string, folder: string, from = path): void {
  const copy = join(folder, path.slice(parse(path).root.length));
  try {
    fs.mkdirSync(dirname(copy), { recursive: true, mode: 0o700 });
    fs.rmSync(copy, { recursive: true, force: true });
  } catch (error) {
    // After an earlier crash, a file has been set aside where a folder is needed now.
    if (codeOf(error) !== 'ENOTDIR' && codeOf(error) !== 'EEXIST') throw error;
    return setAside(path, `${folder}+`, from);
  }
  fs.copyFileSync(from, copy, fs.constants.COPYFILE_FICLONE);
}

/** Removes what stands at the path, unless the original can be made from it. A folder with other files stays. */
function clear({ path, original }: Entry): void {
  const stats = statsAt(path);
  if (
    stats === undefined ||
    (original.kind === 'file' && stats.isFile() && !(original.copy && stats.ino !== original.ino))
  )
    return;
  if (!stats.isDirectory()) fs.unlinkSync(path);
  else if (original.kind !== 'dir' && fs.readdirSync(path).length === 0) fs.rmdirSync(path);
}

function restore(folder: string, { path, original }: Entry): void {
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

function undo(
  folder: string,
  fd: number,
  entries: readonly Entry[],
  warn: (message: string) => void,
  isRepeat: boolean,
): void {
  const kept = join(dirname(folder), `kept-${new Date().toISOString().replace(/\D/g, '').slice(0, 14)}`);
  const lastSeen = fs.fstatSync(fd).mtimeMs;
  // A file that was moved over another may have its size and time.
  const isReplaced = (entry: Entry): boolean =>
    'copy' in entry.original && authorOf(entry, lastSeen) !== 'other';
  const changed = entries
    .filter((entry) => isReplaced(entry) || !isOriginal(entry))
    .sort((a, b) => a.path.length - b.path.length);
  const ours = new Set(changed.filter((entry) => authorOf(entry, lastSeen) !== 'other'));
  const edited = changed.filter((entry) => !ours.has(entry));
  const shared = [...ours].filter(
    (entry) => authorOf(entry, lastSeen) === 'both' && stampAt(entry.path).size >= 0,
  );

  for (const { path } of shared) setAside(path, kept);
  // The run's own work is kept until a run finishes, and for good if this run may not do it again.
  const undone = [...ours].filter(
    ({ path, original }) =>
      stampAt(path).size >= 0 && (!isRepeat || original.kind !== 'file' || original.copy),
  );
  for (const { path } of undone) setAside(path, isRepeat ? join(folder, 'undone') : kept);
  if (!isRepeat && undone.length > 0) {
    const paths = list(undone.map(({ path }) => path));
    warn(
      `the last run had other arguments and did not finish. Its changes to these files are undone, and copies are under ${kept}: ${paths}.`,
    );
  }
  // So that a kill in the middle leaves a log that still fits.
  for (const entry of edited) writeCell(fd, entry, { ...entry.cell, isBusy: false });
  const step = (entry: Entry, change: () => void): void => {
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
  for (const entry of ours) step(entry, () => restore(folder, entry));

  const replaced = edited.flatMap(({ path, original }) =>
    original.kind === 'file' && original.copy ? { path, copy: join(folder, original.copy.name) } : [],
  );
  for (const { path, copy } of replaced) setAside(path, kept, copy);
  if (edited.length > 0) {
    const older = replaced.length > 0 ? ` The versions from before that run are under ${kept}.` : '';
    const paths = list(edited.map(({ path }) => path));
    warn(
      `these files have changed since the last run was cut short, so its changes to them are not undone: ${paths}.${older}`,
    );
  }
  if (shared.length > 0) {
    const paths = list(shared.map(({ path }) => path));
    warn(
      `another program may also have changed these files around the run that was cut short: ${paths}. They are put back as they were before it, and copies are under ${kept}.`,
    );
  }
}

/** Puts the files back as they were before a run that did not finish, except those that have been edited since. */
export function rollBack(folder: string, warn: (message: string) => void, isRepeat = true): void {
  const file = logFile(folder);
  if (!fs.existsSync(file)) return;
  const entries = decodeLog(fs.readFileSync(file));
  const lost = entries?.find(({ original }) => original.kind === 'lost');
  if (entries && !lost && entries.every((entry) => hasWholeCopy(folder, entry))) {
    withDescriptor(file, 'r+', (fd) => undo(folder, fd, entries, warn, isRepeat));
  } else {
    const reason = lost ? `${lost.path} could not be kept` : 'its log is damaged';
    warn(
      `the changes that the last run made to files cannot be undone, because ${reason}. This run starts from the files as they are, so it may append to some of them twice.`,
    );
  }
  fs.rmSync(file);
  for (const name of fs.readdirSync(folder)) if (/^\d+$/.test(name)) fs.rmSync(join(folder, name));
}
