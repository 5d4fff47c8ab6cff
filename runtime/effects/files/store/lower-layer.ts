import { constants, type Stats } from 'node:fs';
import { basename, dirname } from 'node:path';
import type { Answer, Content, Entry, InheritedEntries, FileKind, Observation, Question } from '../types.js';
import { digestOf, INLINE_BYTES, isInline, isRealFile, sameContent, sizeOf } from './content.js';
import { disk, isPlainFolder, lstatIfPresent, withDescriptor } from './disk.js';
import { folderOf } from './path-map.js';
import { presentStamp, stampOf } from './stamps.js';

/** Linux's flag for a file without a name. */
const O_TMPFILE = 0o20000000 | constants.O_DIRECTORY;
const SETGID = 0o2000;

export const SYSTEM_FOLDER = /^\/(usr|s?bin|lib\w*|etc|opt|nix|snap|proc|sys|dev(?!\/shm))(\/|$)/;

/** Versions that stand in front of the real disk. */
export interface Overlay {
  get(path: string): Entry | undefined;
  keys(): Iterable<string>;
  /** Whether the first of two versions was written after the second. */
  isAfter(path: string, other: string): boolean;
}

export function overlayOf(inherited: InheritedEntries = []): Overlay {
  const entries = 'get' in inherited ? inherited : new Map(inherited);
  const rankOf = (path: string): number => [...entries.keys()].indexOf(path);
  return {
    get: (path) => entries.get(path),
    keys: () => entries.keys(),
    isAfter: (path, other) => rankOf(path) > rankOf(other),
  };
}

export type LowerLayerMaker = (umask: () => number) => LowerLayer;

export function lowerLayerOver(overlay: Overlay): LowerLayerMaker {
  return (umask) => new LowerLayer(overlay, umask);
}

/** The order in which the system lists a directory. */
function byBytes(a: string, b: string): number {
  return Buffer.compare(Buffer.from(a), Buffer.from(b));
}

/** The names in `folder`, given those that it had before the overlay. */
export function listThrough(
  overlay: Pick<Overlay, 'get' | 'keys'>,
  folder: string,
  older: readonly string[],
): readonly string[] {
  let names: Set<string> | undefined;
  for (const path of overlay.keys()) {
    const entry = dirname(path) === folder ? overlay.get(path) : undefined;
    if (entry === undefined) continue;
    names ??= new Set(older);
    if (entry.kind === 'absent') names.delete(basename(path));
    else names.add(basename(path));
  }
  return names ? [...names].sort(byBytes) : older;
}

function kindOf(stats: Stats | undefined): FileKind {
  if (stats === undefined) return 'absent';
  if (stats.isFile()) return 'file';
  if (stats.isDirectory()) return 'dir';
  return stats.isSymbolicLink() ? 'link' : 'other';
}

function permits(path: string, mode: number): boolean {
  try {
    disk.accessSync(path, mode);
    return true;
  } catch {
    return false;
  }
}

/** The real directory that holds `path`, or the one in which that will be made. */
function nearestDirectory(path: string): string {
  const parent = dirname(path);
  return lstatIfPresent(parent)?.isDirectory() ? parent : nearestDirectory(parent);
}

function parentPermits(path: string): boolean {
  return permits(nearestDirectory(path), constants.W_OK | constants.X_OK);
}

/** What a default ACL leaves of a new file's mode, in place of the umask. A file without a name shows it unseen. */
function permittedIn(folder: string): number | undefined {
  if (process.platform !== 'linux') return undefined;
  try {
    return withDescriptor(
      folder,
      O_TMPFILE | constants.O_WRONLY,
      (fd) => disk.fstatSync(fd).mode & 0o777,
      0o777,
    );
  } catch {
    return undefined;
  }
}

/** The mode of something new, given the answer to `newMode`. */
export function maskedMode(bits: number, newMode: number, kind: FileKind): number {
  return (bits & (newMode | 0o7000)) | (kind === 'dir' ? newMode & SETGID : 0);
}

/** The files as they stand before a call: an overlay in front of the real disk. */
export class LowerLayer {
  /** Whether the disk behind it is this machine's, which native code would see. */
  readonly isLocal: boolean = true;

  constructor(
    readonly overlay: Overlay,
    private readonly umask: () => number,
  ) {}

  /** Undefined means that only the real disk, once it has got this far, can tell. */
  ask(question: Question, path: string): Answer {
    const entry = this.overlay.get(path);
    switch (question) {
      case 'kind':
        return this.kind(path);
      case 'link': // Its target, or '' if it is no link.
        if (entry) return entry.kind === 'link' ? entry.target : '';
        return this.kind(path) === 'link' ? disk.readlinkSync(path) : '';
      case 'folder': // It is a directory, and so is each name on the way to it.
        return this.#isFolder(path);
      case 'listing':
        return this.list(path).join('/');
      case 'size':
        return entry ? sizeOf(this.content(path)) : disk.lstatSync(path).size;
      case 'device': // The file system that holds it, or would.
        return disk.lstatSync(nearestDirectory(path)).dev;
      case 'mode':
        return this.#mode(path, entry);
      case 'newMode': {
        // The bits that something new may have there, and the one that a new directory inherits.
        const folder = nearestDirectory(path);
        return (permittedIn(folder) ?? 0o777 & ~this.umask()) | (disk.lstatSync(folder).mode & SETGID);
      }
      case 'stamp':
        return entry ? undefined : stampOf(path);
      case 'digest':
        return digestOf(this.content(path));
      case 'mayBeDirectory': // It is one, or one can be made there.
        return this.kind(path) === 'dir' || (this.kind(path) === 'absent' && parentPermits(path));
      case 'writable': // A file can be made there, or is there under this one name and can be read and written.
        return entry ? entry.kind === 'file' || entry.kind === 'absent' : this.#isWritable(path);
      case 'replaceable': // The name can be made, removed or given another mode.
        return entry ? true : this.#isReplaceable(path);
    }
    const [subject, detail] = question.split(/:(.*)/s);
    if (subject === 'after') return this.#isAfter(path, detail);
    if (subject === 'access') return entry ? true : permits(path, Number(detail));
    // Only a file with one name is written ahead.
    if (entry?.kind === 'file' && detail === 'nlink') return 1;
    return entry ? undefined : Number((lstatIfPresent(path) ?? disk.lstatSync(path))[detail as keyof Stats]);
  }

  kind(path: string): FileKind {
    return this.overlay.get(path)?.kind ?? kindOf(lstatIfPresent(path));
  }

  list(path: string): readonly string[] {
    return listThrough(this.overlay, path, lstatIfPresent(path)?.isDirectory() ? disk.readdirSync(path) : []);
  }

  /** The first piece may be the real file at `path`, which the main program can change at any time. */
  content(path: string): Content {
    const entry = this.overlay.get(path);
    if (entry && entry.kind !== 'file') throw new Error(`${path} is no file`);
    if (entry)
      return entry.appends && entry.prefix
        ? [{ file: path, size: entry.prefix }, ...entry.content]
        : entry.content;
    const stats = disk.lstatSync(path);
    if (!stats.isFile()) throw new Error(`${path} is no file`);
    disk.accessSync(path, constants.R_OK);
    return [{ file: path, size: stats.size }];
  }

  /** The question by whose answer the contents of a file are checked, if a copy of them is not needed. */
  voucherFor(path: string, content: Content): 'stamp' | 'digest' | undefined {
    return isRealFile(path, content) && sizeOf(content) > INLINE_BYTES ? 'stamp' : undefined;
  }

  /** Whether programs use the real thing at this absolute path: the system's files, and installed tools. */
  isInstalled(path: string): boolean {
    const top = path.split('/').find(Boolean);
    if (top === undefined || SYSTEM_FOLDER.test(path) || !disk.existsSync(`/${top}`)) return true;
    const stats = disk.existsSync(path) ? disk.lstatSync(disk.realpathSync(path)) : undefined;
    return stats !== undefined && stats.isFile() && (stats.mode & 0o111) !== 0;
  }

  /** The environment for a command with these words, if the task gives it this one. */
  environmentFor(_words: readonly string[], env: NodeJS.ProcessEnv): NodeJS.ProcessEnv {
    return env;
  }

  /** A path as the main program would spell it. */
  translate(spelling: string): string {
    return spelling;
  }

  confirms({ question, path, answer }: Observation): boolean {
    try {
      if (question === 'stamp' && !this.overlay.get(path)) return presentStamp(path) === answer;
      if (question !== 'content') return this.ask(question, path) === answer;
      // Reading the real file shows whether that is allowed.
      const stats = this.isLocal && !this.overlay.get(path) ? lstatIfPresent(path) : undefined;
      const isRead = stats?.isFile() === true && stats.size > 0 && answer.every(isInline);
      return sameContent(isRead ? [{ file: path, size: stats.size }] : this.content(path), answer);
    } catch {
      return false; // What could be looked at then cannot be now.
    }
  }

  #isFolder(path: string): boolean {
    const way: string[] = [];
    for (let folder: string | undefined = path; folder; folder = folderOf(folder)) way.push(folder);
    const isReal = way.every((folder) => this.overlay.get(folder) === undefined);
    return (isReal && isPlainFolder(path)) || way.every((folder) => this.kind(folder) === 'dir');
  }

  #mode(path: string, entry: Entry | undefined): Answer {
    if (entry && !('mode' in entry)) return undefined;
    const stats = !entry || entry.keeps ? lstatIfPresent(path) : undefined;
    if (stats || !entry) return stats && stats.mode & 0o7777;
    return entry.mode.masked
      ? maskedMode(entry.mode.bits, this.ask('newMode', path) as number, entry.kind)
      : entry.mode.bits;
  }

  /** Whether the file at `path` is no older than the other. */
  #isAfter(path: string, other: string): boolean {
    if (this.overlay.get(other))
      return this.overlay.get(path) !== undefined && this.overlay.isAfter(path, other);
    return (
      this.overlay.get(path) !== undefined || disk.lstatSync(path).mtimeMs >= disk.lstatSync(other).mtimeMs
    );
  }

  #isWritable(path: string): boolean {
    const stats = lstatIfPresent(path);
    if (stats === undefined) return parentPermits(path);
    return stats.isFile() && stats.nlink === 1 && permits(path, constants.R_OK | constants.W_OK);
  }

  #isReplaceable(path: string): boolean {
    const stats = lstatIfPresent(path);
    const user = process.geteuid?.();
    if (stats && user !== 0 && stats.uid !== user) return false;
    const isMountPoint = stats?.isDirectory() && stats.dev !== disk.lstatSync(dirname(path)).dev;
    return !isMountPoint && parentPermits(path);
  }
}
