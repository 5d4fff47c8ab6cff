import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { keep, piecesOf, readEntry, type Store, withFile, writeEntry } from './contents.js';
import { type Entries, type Entry, FOLDER, isSame, REMOVED } from './directory.js';
import { problem } from './errors.js';

/** What stands on the stage under one name. */
interface Placed {
  readonly entry: Entry;
  /** A file's state when it was last known to match its entry. */
  readonly stamp?: Stamp;
}

interface Stamp {
  readonly ino: number;
  readonly size: number;
  readonly ctimeMs: number;
  readonly mtimeMs: number;
  /** Whether any later change will show in the stamp. One in the same tick of the file system's clock would not. */
  readonly isSettled: boolean;
}

const SHELVED_BYTES = 256 * 1024;
const SHELVED_FILES = 32;
const FIRST_MS = Date.UTC(2000, 0);
/** The coarsest clock that a file system has. */
const TICK_MS = 2000;

/** `checkedAt` is a time before the file's contents were read. */
function stampOf({ ino, size, ctimeMs, mtimeMs }: fs.Stats, checkedAt: number): Stamp {
  const tickMs = ctimeMs % 1000 === 0 ? TICK_MS : 20;
  return { ino, size, ctimeMs, mtimeMs, isSettled: checkedAt > ctimeMs + tickMs };
}

function isUnchanged(stamp: Stamp | undefined, { ino, size, ctimeMs }: fs.Stats): boolean {
  return stamp?.isSettled === true && stamp.ino === ino && stamp.size === size && stamp.ctimeMs === ctimeMs;
}

/** Tools such as `make` compare these, so they follow the order of the jobs and not that of the copying. */
function modifiedMs({ time = 0 }: Entry): number {
  return FIRST_MS + time * TICK_MS;
}

function isProgram(file: string): boolean {
  const start = withFile(file, 'r', (fd) => piecesOf(fd).next().value as Buffer | undefined);
  return ['#!', '\x7FELF'].some((magic) => start?.toString('latin1', 0, magic.length) === magic);
}

/**
 * The directory in which one thread runs its jobs. Its files are private copies, which stay from one job to the
 * next: only what differs is copied.
 */
export class Stage {
  readonly folder: string;
  readonly #home: string;
  readonly #folderMode: number;
  readonly #placed = new Map<string, Placed>();
  /** Large files that the last jobs had no use for, by path. */
  readonly #shelf = new Map<string, Entry>();
  #names = 0;

  constructor(home: string) {
    this.#home = home;
    this.folder = path.join(home, 'job');
    fs.mkdirSync(this.folder);
    this.#folderMode = fs.statSync(this.folder).mode;
  }

  /** Makes the directory hold these entries and no others. */
  arrange(wanted: Entries): void {
    const unwanted: string[] = [];
    for (const [name, { entry, stamp }] of this.#placed) {
      const next = wanted.get(name);
      if (!isSame(entry, next)) unwanted.push(name);
      else if (stamp && stamp.mtimeMs !== modifiedMs(next!)) this.#date(name, next!);
    }
    // A folder's contents go before it.
    for (const name of unwanted.sort().reverse()) this.#remove(name);
    if (this.#placed.size === wanted.size) return;
    for (const [name, entry] of wanted) if (!this.#placed.has(name)) this.#place(name, entry);
  }

  /** What a job has changed. Its larger files go to the store, if there is one. */
  collect(store?: Store): Map<string, Entry> {
    const placed = this.#placed;
    const changes = new Map<string, Entry>();
    const seen = new Set<string>();
    const now = Date.now();
    const visit = (name: string): void => {
      const file = `${this.folder}/${name}`;
      const stats = fs.lstatSync(file, { throwIfNoEntry: false });
      if (!stats)
        throw problem(`The name of ${JSON.stringify(name)} is not UTF-8.`, 'Have the job rename it.');
      const old = placed.get(name);
      seen.add(name);
      if (isUnchanged(old?.stamp, stats)) return;
      const entry = this.#read(name, stats);
      const isNew = !isSame(entry, old?.entry);
      if (isNew && store && entry.source !== undefined) {
        changes.set(name, { ...entry, source: keep(store, file, stats, entry.content) });
        placed.delete(name);
        return;
      }
      if (isNew) changes.set(name, entry);
      if (!stats.isFile()) placed.set(name, { entry });
      else if (stats.nlink === 1) placed.set(name, { entry, stamp: stampOf(stats, now) });
      // The next job must not find two names joined, so this one is to match nothing.
      else placed.set(name, { entry: { ...entry, mode: -1 } });
      if (stats.isDirectory()) for (const child of fs.readdirSync(file)) visit(`${name}/${child}`);
    };
    for (const name of fs.readdirSync(this.folder)) visit(name);
    for (const name of placed.keys()) {
      if (seen.has(name)) continue;
      changes.set(name, REMOVED);
      placed.delete(name);
    }
    return changes;
  }

  #read(name: string, stats: fs.Stats): Entry {
    const file = `${this.folder}/${name}`;
    if (stats.isFile()) return readEntry(file, stats);
    if (stats.isDirectory()) {
      // Modes of folders do not pass on, so the next job here must not see them either.
      if (stats.mode !== this.#folderMode) fs.chmodSync(file, this.#folderMode);
      return FOLDER;
    }
    if (!stats.isSymbolicLink()) {
      throw problem(
        `${JSON.stringify(name)} is a pipe, a socket or a device, which cannot be passed on.`,
        'Have the job remove it.',
      );
    }
    const target = fs.readlinkSync(file);
    if (!`${target}/`.startsWith(`${this.folder}/`)) return { kind: 'link', content: target };
    // The next job may run in another directory.
    const content = path.relative(path.dirname(file), target) || '.';
    fs.unlinkSync(file);
    fs.symlinkSync(content, file);
    return { kind: 'link', content };
  }

  #remove(name: string): void {
    const file = `${this.folder}/${name}`;
    const { entry, stamp } = this.#placed.get(name)!;
    this.#placed.delete(name);
    if (entry.kind === 'folder') return fs.rmdirSync(file);
    if (!stamp || stamp.size < SHELVED_BYTES) return fs.unlinkSync(file);
    const shelved = this.#newPath();
    fs.renameSync(file, shelved);
    if (this.#shelf.set(shelved, entry).size <= SHELVED_FILES) return;
    const [oldest] = this.#shelf.keys();
    this.#shelf.delete(oldest);
    fs.unlinkSync(oldest);
  }

  #place(name: string, entry: Entry): void {
    const file = `${this.folder}/${name}`;
    if (entry.kind === 'file') {
      this.#placeFile(file, entry);
      return this.#date(name, entry);
    }
    if (entry.kind === 'folder') fs.mkdirSync(file);
    else fs.symlinkSync(entry.content, file);
    this.#placed.set(name, { entry });
  }

  #date(name: string, entry: Entry): void {
    const file = `${this.folder}/${name}`;
    const seconds = modifiedMs(entry) / 1000;
    fs.utimesSync(file, seconds, seconds);
    this.#placed.set(name, { entry, stamp: stampOf(fs.lstatSync(file), 0) });
  }

  #placeFile(file: string, entry: Entry): void {
    const [shelved] = [...this.#shelf].find(([, other]) => isSame(entry, other)) ?? [];
    if (shelved !== undefined) {
      this.#shelf.delete(shelved);
      return fs.renameSync(shelved, file);
    }
    writeEntry(file, entry);
    if (process.platform !== 'linux' || (entry.mode! & 0o111) === 0 || !isProgram(file)) return;
    // Another thread may have forked while the file was open, and Linux runs no file that is open for writing.
    const first = this.#newPath();
    fs.renameSync(file, first);
    const { status, stderr } = spawnSync('cp', ['-p', first, file], { encoding: 'utf8' });
    if (status !== 0) throw problem(`Cannot copy a program to the job's directory. ${stderr}`);
    fs.unlinkSync(first);
  }

  #newPath(): string {
    return path.join(this.#home, String(this.#names++));
  }
}
