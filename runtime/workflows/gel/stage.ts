import fs from 'node:fs';
import path from 'node:path';
import { lstatIfPresent } from '../../effects/files/store/disk.js';
import { type Found, isUntouched, PrivateFolder } from '../../effects/sandbox/private-folder.js';
import type { Use } from '../reads/index.js';
import { keep, readEntry, type ContentStore, writeEntry } from './contents.js';
import { type Entries, type Files, type LayerEntry, FOLDER, isSame, REMOVED } from './directory.js';
import { problem } from './errors.js';
import { namesUsed } from './inputs.js';

const SPARE_BYTES = 256 * 1024;
const SPARE_FILES = 32;
const FIRST_MS = Date.UTC(2000, 0);
/** The coarsest clock that a file system has. */
const TICK_MS = 2000;

/** Tools such as `make` compare these, so they follow the order of the jobs and not that of the copying. */
function modifiedMs({ time = 0 }: LayerEntry): number {
  return FIRST_MS + time * TICK_MS;
}

/**
 * The directory in which one thread runs its jobs. Its files are private copies, which stay from one job to the
 * next: only what differs is copied.
 */
export class Stage {
  readonly folder: string;
  readonly #home: string;
  readonly #private: PrivateFolder;
  readonly #folderMode: number;
  /** What each name on the stage stands for. */
  readonly #entries = new Map<string, LayerEntry>();
  /** Large files that the last jobs had no use for, by path. */
  readonly #spares = new Map<string, LayerEntry>();
  /** The jobs of a loop share their first layer. The stage differs from it in no names but the departures. */
  #base: Entries | undefined;
  #departures = new Set<string>();
  #names = 0;

  constructor(home: string) {
    this.#home = home;
    this.folder = path.join(home, 'job');
    this.#private = new PrivateFolder(this.folder);
    this.#folderMode = fs.statSync(this.folder).mode;
  }

  /** Makes the directory hold these entries and no others. */
  arrange(wanted: Files): void {
    const [base, ...others] = wanted.layers;
    const own = others.flatMap((layer) => [...layer.keys()]);
    const doubtful = base === this.#base ? this.#departures : [...this.#entries.keys(), ...base.keys()];
    // A folder comes before its contents.
    const names = [...new Set([...doubtful, ...own])].sort();
    [this.#base, this.#departures] = [base, new Set(own)];
    const unwanted: string[] = [];
    for (const name of names) {
      const [entry, next] = [this.#entries.get(name), wanted.get(name)];
      if (!entry) continue;
      const placed = this.#private.placed.get(`/${name}`)!;
      if (!isSame(entry, next)) unwanted.push(name);
      else if (placed.kind === 'file' && placed.stats.mtimeMs !== modifiedMs(next!))
        this.#private.setTime(`/${name}`, modifiedMs(next!));
    }
    for (const name of unwanted.reverse()) this.#remove(name);
    for (const name of names) {
      const entry = wanted.get(name);
      if (entry && !this.#entries.has(name)) this.#place(name, entry);
    }
  }

  /** What a job has changed. Its larger files go to the store, if there is one. `uses` are all that it has touched. */
  collect(store?: ContentStore, uses?: readonly Use[]): Map<string, LayerEntry> {
    const changes = new Map<string, LayerEntry>();
    const now = Date.now();
    for (const found of (uses && this.#scanOnly(uses)) ?? this.#private.scan()) {
      if (isUntouched(found)) continue;
      const { before, stats } = found;
      const name = found.path.slice(1);
      this.#departures.add(name);
      if (!stats && !before)
        throw problem(`The name of ${JSON.stringify(name)} is not UTF-8.`, 'Have the job rename it.');
      const entry = stats ? this.#read(name, stats) : REMOVED;
      const isNew = !isSame(entry, this.#entries.get(name));
      const isMoved = stats && isNew && store && entry.source !== undefined;
      if (isMoved)
        changes.set(name, { ...entry, source: keep(store, this.folder + found.path, stats, entry.content) });
      else if (isNew) changes.set(name, entry);
      if (isMoved || !stats) {
        this.#entries.delete(name);
        this.#private.placed.delete(found.path);
        continue;
      }
      // The next job must not find two names joined, so such a file is to match nothing.
      const isJoined = stats.isFile() && stats.nlink > 1;
      this.#entries.set(name, isJoined ? { ...entry, mode: -1 } : entry);
      this.#private.note(found.path, stats, isJoined ? 0 : now);
    }
    return changes;
  }

  /** Undefined if a folder may have been moved or removed, which changes names that the job has never spelled. */
  #scanOnly(uses: readonly Use[]): Found[] | undefined {
    const found: Found[] = [];
    const folders = new Set(['.']);
    for (const name of namesUsed(uses)) {
      const stats = folders.has(path.dirname(name)) ? lstatIfPresent(`${this.folder}/${name}`) : undefined;
      const before = this.#private.placed.get(`/${name}`);
      if (stats?.isDirectory()) folders.add(name);
      if (stats || before) found.push({ path: `/${name}`, before, stats });
    }
    const isFolder = ({ before, stats }: Found): boolean =>
      before?.kind === 'dir' || stats?.isDirectory() === true;
    return uses.some(({ aspect }) => aspect === 'tree') && found.some(isFolder) ? undefined : found;
  }

  #read(name: string, stats: fs.Stats): LayerEntry {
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
    const entry = this.#entries.get(name)!;
    const placed = this.#private.placed.get(`/${name}`)!;
    this.#entries.delete(name);
    if (placed.kind !== 'file' || placed.stats.size < SPARE_BYTES || placed.stats.nlink > 1)
      return this.#private.remove(`/${name}`);
    const spare = path.join(this.#home, String(this.#names++));
    fs.renameSync(`${this.folder}/${name}`, spare);
    this.#private.placed.delete(`/${name}`);
    if (this.#spares.set(spare, entry).size <= SPARE_FILES) return;
    const [oldest] = this.#spares.keys();
    this.#spares.delete(oldest);
    fs.unlinkSync(oldest);
  }

  #place(name: string, entry: LayerEntry): void {
    const place = `/${name}`;
    const [spare] = [...this.#spares].find(([, other]) => isSame(entry, other)) ?? [];
    if (spare !== undefined) {
      this.#spares.delete(spare);
      fs.renameSync(spare, this.folder + place);
      this.#private.setTime(place, modifiedMs(entry));
    } else if (entry.kind === 'file')
      this.#private.putFile(place, (file) => writeEntry(file, entry), modifiedMs(entry));
    else if (entry.kind === 'folder') this.#private.putFolder(place);
    else this.#private.putLink(place, entry.content);
    this.#entries.set(name, entry);
  }
}
