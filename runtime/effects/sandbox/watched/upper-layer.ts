// Files in: the versions that stand in front of the real disk in a sandbox.
import type { Stats } from 'node:fs';
import { dirname } from 'node:path';
import { abandon } from '../../io/abandon.js';
import type { Scope } from '../../files/calls/scope.js';
import { isRealFile, sizeOf, writeContent } from '../../files/store/content.js';
import { disk, isWithin, lookAgainAt, lstatIfPresent } from '../../files/store/disk.js';
import { type LowerLayer, SYSTEM_FOLDER } from '../../files/store/lower-layer.js';
import { childOf, resolvePath } from '../../files/store/resolve.js';
import { requireRoomToStage } from '../../files/store/room.js';
import { hasOwnClock } from '../../files/store/stamps.js';
import type { Content, FileKind } from '../../files/types.js';
import type { Mounts } from './mounts.js';

/** A version up to this size is put in before it is known to be needed. */
const SMALL_BYTES = 256 * 1024;
export const KERNEL_PATH = /^\/(proc|sys|dev(?!\/shm(\/|$)))(\/|$)/;
const wallClock = Date.now;

/** What a program needs of a path: to write there, to know what is there, or to list it. */
export type LayerNeed = 'room' | 'entry' | 'listing';

/** A file that was put in. Its content is that of the lower layer, unless it is the call's own. */
export interface PutFile {
  readonly content: Content;
  readonly mode: number;
  readonly mtimeMs: number | undefined;
}

export class UpperLayer {
  readonly copies = new Map<string, PutFile>();
  /** What was at each path that was looked at before the start. */
  readonly #kinds = new Map<string, FileKind>();
  readonly #folders = new Map<string, { mode: number; mtimeMs: number }>();
  /** Directories that hold a name which the real one lacks, and so list their names in another order. */
  readonly extended = new Set<string>();
  /** Directories in which the call itself has made something new. */
  readonly ownFolders = new Set<string>();
  /** What the program looked for in vain, before it wrote there. */
  readonly missed = new Set<string>();
  /** Real files that the program must not find. */
  readonly removed: string[] = [];
  readonly #scope: Scope;
  readonly #lower: LowerLayer;
  readonly #mounts: Mounts;
  readonly #folder: string;
  #startedMs: number | undefined;

  constructor(scope: Scope, folder: string, mounts: Mounts) {
    this.#scope = scope;
    this.#lower = scope.files.observer.lower;
    this.#folder = folder;
    this.#mounts = mounts;
  }

  /** By the clock of the files. */
  get startedMs(): number {
    return (this.#startedMs ??= disk.lstatSync(`${this.#folder}/started`).ctimeMs);
  }

  /** Whether this is a remote worker's own thing, such as an installed tool, of which the master knows nothing. */
  isHosts(path: string): boolean {
    if (KERNEL_PATH.test(path)) return true;
    if (this.#lower.isLocal || this.#kinds.has(path) || this.#scope.files.own(path)) return false;
    const cwd = this.#scope.options.cwd();
    if (cwd !== '/' && isWithin(path, cwd)) return false;
    if (SYSTEM_FOLDER.test(path) || path === process.execPath) return true;
    return lstatIfPresent(path) !== undefined && this.#kindOf(path) === 'absent';
  }

  /** Follows links as far as they are known now. `visit` hears of each name on the way that `targets` lacks. */
  resolve(
    cwd: string,
    spelling: string,
    follows: boolean,
    visit?: (path: string) => void,
    targets = new Map<string, string>(),
  ): string | undefined {
    const linkTarget = (path: string): string =>
      targets.get(path) ?? targets.set(path, find(path)).get(path)!;
    const find = (path: string): string => {
      if (KERNEL_PATH.test(path)) return '';
      if (this.isHosts(path)) return lstatIfPresent(path)?.isSymbolicLink() ? disk.readlinkSync(path) : '';
      visit?.(path);
      return this.#kindOf(path) === 'link' ? this.#targetOf(path) : '';
    };
    try {
      return resolvePath({ linkTarget, enter() {} }, cwd, spelling, follows);
    } catch (error) {
      if (error instanceof Error) return undefined; // The program will meet the same, if it goes there.
      throw error;
    }
  }

  /** Puts in what the call has written, and what earlier calls have that is small. */
  addVersions(): void {
    for (const path of this.#scope.files.ownPaths()) this.#put(path);
    for (const path of this.#lower.overlay.keys()) {
      const entry = this.#lower.overlay.get(path);
      const isLarge = entry?.kind === 'file' && sizeOf(entry.content) + (entry.prefix ?? 0) > SMALL_BYTES;
      if (!isLarge && this.#mounts.overlay(path)) this.#put(path);
    }
  }

  add(cwd: string, spelling: string, need: LayerNeed, isDeep = false): void {
    const path = this.resolve(cwd, spelling, true, (step) => {
      if (this.#kindOf(step) === 'link') this.#put(step);
    });
    if (path === undefined || KERNEL_PATH.test(path)) return;
    if (this.isHosts(path) && (this.#kindOf(path) === 'absent' || this.#lower.isInstalled(path))) return;
    const kind = this.#kindOf(path);
    if (kind === 'other') abandon(`hands a program ${path}, which is a device, a pipe or a socket`);
    if (need === 'room') {
      let folder = path;
      while (this.#kindOf(folder) !== 'dir') folder = dirname(folder);
      if (this.#mounts.overlay(folder)) this.#putFolder(folder);
      return;
    }
    this.#put(path);
    if (need !== 'listing' || kind !== 'dir') return;
    for (const child of this.#unlisted(path)) this.#put(child);
    if (!isDeep) return;
    if (this.#lower.isLocal) {
      for (const other of this.#lower.overlay.keys()) if (isWithin(other, path)) this.#put(other);
    } else {
      for (const child of this.#scope.files.glance(path).map((name) => childOf(path, name)))
        if (this.#kindOf(child) === 'dir') this.add('/', child, need, true);
    }
  }

  /** The last step before the start. Versions that are not on the disk yet get times in their order. */
  seal(): void {
    const { files } = this.#scope;
    const { upper } = this.#mounts;
    const timeless = [...this.copies].flatMap(([path, { mtimeMs }]) => (mtimeMs === undefined ? path : []));
    const order = [
      ...timeless.filter((path) => !files.own(path)).sort((a, b) => this.compareAges(a, b)),
      ...files.ownPaths().filter((path) => this.copies.has(path)),
    ];
    const now = wallClock() - 1;
    for (const [index, path] of order.entries()) setTime(upper + path, now + index / order.length);
    const times = new Map<string, number>();
    for (const path of files.ownPaths()) {
      if (files.own(path)!.kind === 'absent' || this.#lower.kind(path) !== 'absent') continue;
      this.ownFolders.add(dirname(path));
      const index = order.indexOf(path);
      times.set(
        dirname(path),
        Math.max(times.get(dirname(path)) ?? 0, index < 0 ? now : now + index / order.length),
      );
    }
    for (const [path, { mtimeMs }] of this.copies) if (mtimeMs !== undefined) setTime(upper + path, mtimeMs);
    for (const [path, { mode, mtimeMs }] of this.#folders) {
      disk.chmodSync(upper + path, mode | 0o700);
      setTime(upper + path, times.get(path) ?? mtimeMs);
    }
  }

  /** The time that a directory was given, if it is in the overlay. */
  timeOfFolder(path: string): number | undefined {
    return this.#folders.get(path)?.mtimeMs;
  }

  compareAges(a: string, b: string): number {
    return this.#lower.ask(`after:${b}`, a) ? 1 : -1;
  }

  /** Afterwards: whether the program saw at `path` what the lower layer has there now. */
  showed(path: string, need: LayerNeed): boolean {
    if (need === 'room' || this.isHosts(path)) return true;
    const kind = this.#lower.kind(path);
    const real = lstatIfPresent(path);
    const isOld = (): boolean => real !== undefined && real.ctimeMs < this.startedMs;
    if (need === 'listing') {
      const isReal = real?.isDirectory() === true;
      return (!isReal || isOld()) && (kind !== 'dir' || this.#unlisted(path).length === 0);
    }
    if (this.#kinds.has(path))
      return this.#kinds.get(path) === kind && (kind !== 'absent' || !real || isOld());
    if (kind === 'absent') return real === undefined;
    if (kind === 'dir') return real?.isDirectory() === true && this.hasStayed(real);
    return this.#isReal(path) && isOld();
  }

  /** Whether a directory has been where it is since the start. A new entry changes both of its times, and a rename one. */
  hasStayed({ ctimeMs, mtimeMs }: Stats): boolean {
    return ctimeMs === mtimeMs || ctimeMs < this.startedMs;
  }

  /** Whether nothing can have been at a path where nothing is now. */
  wasAbsent(path: string): boolean {
    lookAgainAt(dirname(path));
    const parent = lstatIfPresent(dirname(path));
    if (this.#kinds.has(path) || this.missed.has(path)) return true;
    return !this.#lower.isLocal || !parent || parent.ctimeMs < this.startedMs;
  }

  #kindOf(path: string): FileKind {
    return this.#scope.files.own(path)?.kind ?? this.#lower.kind(path);
  }

  #targetOf(path: string): string {
    const own = this.#scope.files.own(path);
    return own?.kind === 'link' ? own.target : (this.#lower.ask('link', path) as string);
  }

  /** Whether the program can be left the real thing, whose time will tell afterwards whether it has changed. */
  #isReal(path: string): boolean {
    if (!this.#lower.isLocal || this.#scope.files.own(path) || this.#lower.overlay.get(path)) return false;
    const stats = lstatIfPresent(path);
    return !stats?.isFile() || !hasOwnClock(path, stats);
  }

  /** The names in which a listing would be wrong so far. */
  #unlisted(folder: string): string[] {
    const real = new Set(lstatIfPresent(folder)?.isDirectory() ? disk.readdirSync(folder) : []);
    const right = new Set(this.#lower.list(folder));
    return [...new Set([...real, ...right])]
      .filter((name) => real.has(name) !== right.has(name))
      .map((name) => childOf(folder, name))
      .filter((path) => !this.#kinds.has(path) && !this.#scope.files.own(path));
  }

  #put(path: string): void {
    if (this.#kinds.has(path)) return;
    const { files, descriptors } = this.#scope;
    descriptors.beforeReading(path);
    const kind = this.#kindOf(path);
    const real = lstatIfPresent(path);
    if (kind === 'absent' && real === undefined) return void this.#kinds.set(path, kind);
    if (this.#isReal(path) || kind === 'other' || path === '/') return;
    if (!this.#mounts.overlay(path)) {
      if (kind === 'dir' && real?.isDirectory()) return;
      if (kind === 'link' && real?.isSymbolicLink() && disk.readlinkSync(path) === this.#targetOf(path))
        return void this.#kinds.set(path, kind);
      abandon(`starts a program that needs ${path}, over which nothing can be mounted`);
    }
    if (kind === 'dir') return void this.#putFolder(path);
    const hasFolder = this.#putFolder(dirname(path));
    this.#kinds.set(path, kind);
    if (!hasFolder) return;
    if (real === undefined) this.extended.add(dirname(path));
    const copy = this.#mounts.upper + path;
    if (kind === 'absent') this.removed.push(path);
    else if (kind === 'link') disk.symlinkSync(this.#targetOf(path), copy);
    else this.#putFile(path, copy, files.own(path) !== undefined);
  }

  #putFile(path: string, copy: string, isOwn: boolean): void {
    const { files } = this.#scope;
    const mtimeMs = isOwn ? undefined : (this.#lower.ask('stat:mtimeMs', path) as number | undefined);
    let content = isOwn ? files.content(path) : this.#lower.content(path);
    if (isRealFile(path, content)) content = [files.staging.keep(content)];
    const mode = files.likelyModeBits(path);
    if (sizeOf(content) > SMALL_BYTES) requireRoomToStage(this.#folder, sizeOf(content));
    writeContent(copy, content, 'w');
    disk.chmodSync(copy, mode);
    this.copies.set(path, { content, mode, mtimeMs });
  }

  /** Gives false if no directory is to be there. */
  #putFolder(path: string): boolean {
    if (this.#folders.has(path) || !this.#mounts.isOverlaid(path)) return true;
    if (this.#kindOf(path) !== 'dir' || !this.#putFolder(dirname(path))) return false;
    const real = lstatIfPresent(path);
    const isReal = real?.isDirectory() === true;
    disk.mkdirSync(this.#mounts.upper + path, { recursive: true });
    if (isReal && process.geteuid!() === 0) disk.lchownSync(this.#mounts.upper + path, real.uid, real.gid);
    if (!isReal) this.extended.add(dirname(path));
    if (!isReal || !this.#lower.isLocal) this.#kinds.set(path, 'dir');
    const mode = isReal ? real.mode & 0o7777 : this.#scope.files.likelyModeBits(path);
    this.#folders.set(path, { mode, mtimeMs: isReal ? real.mtimeMs : wallClock() });
    return true;
  }
}

function setTime(path: string, ms: number): void {
  disk.lutimesSync(path, ms / 1000, ms / 1000);
}
