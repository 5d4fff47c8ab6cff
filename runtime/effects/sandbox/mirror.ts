import { abandon } from '../io/abandon.js';
import { Failure } from '../files/calls/failure.js';
import type { Scope } from '../files/calls/scope.js';
import { contentIncludes, sizeOf, writeContent } from '../files/store/content.js';
import { disk, isWithin } from '../files/store/disk.js';
import { childOf, resolvePath } from '../files/store/resolve.js';
import type { Kind } from '../files/types.js';

const MAX_TRIPWIRES = 10_000;
/** A declared output directory with more entries than this has tripwires for its older files, and no copies. */
const MAX_OLD_OUTPUTS = 128;
const MAX_UNDECLARED_FILES = 512;
const MAX_UNDECLARED_BYTES = 64 * 1024 * 1024;
/** Files up to this size are searched for absolute paths, as scripts and settings are that small. */
const MAX_SCRIPT_BYTES = 64 * 1024;
/** The access time, in seconds, of what has not been read. It is so old that the first read changes it. */
export const UNREAD = 1;
const CLOCK_TICK_MS = 20;
const wallClock = Date.now;

/** How much of a path a program needs: `named` is a file, or a directory without its contents. */
export type Need = 'named' | 'whole';

export type Placed =
  | { kind: 'dir'; need: Need | undefined; mode: number }
  | { kind: 'file'; identity: string; state: string; mode: number }
  | { kind: 'link'; target: string }
  | { kind: 'tripwire' };

export function describeFile(file: string): { identity: string; state: string; mode: number } {
  const { ino, birthtimeMs, size, mtimeMs, mode } = disk.lstatSync(file);
  return { identity: `${ino} ${birthtimeMs}`, state: `${size} ${mtimeMs}`, mode: mode & 0o7777 };
}

class LeadsOutside {}

/**
 * A private copy of the files that one run of a program may use, under `root` at their absolute paths.
 * Nothing in it is linked to a real file. In place of every other entry stands a tripwire: a dangling
 * link, whose access time tells afterwards whether the program wanted it.
 */
export class Mirror {
  readonly placed = new Map<string, Placed>();
  /** Declared outputs that were named one by one, whether or not an older version is known. */
  readonly namedOutputs = new Set<string>();
  readonly #inputs: string[] = [];
  readonly #outputs: string[] = [];
  readonly #latestTime = wallClock() - CLOCK_TICK_MS;
  #undeclaredFiles = 0;
  #undeclaredBytes = 0;

  constructor(
    readonly scope: Scope,
    readonly root: string,
  ) {
    if (!/^[\w./-]+$/.test(this.root))
      abandon(`starts a program, and a shell could not be given ${this.root}`);
    this.#placeDirectory('/');
    const cwd = scope.options.cwd();
    const lenient = { linkTarget: (path: string) => scope.linkTarget(path), enter() {} };
    for (const { path, direction } of scope.options.declared) {
      (direction === 'out' ? this.#outputs : this.#inputs).push(resolvePath(lenient, cwd, path, true));
    }
    for (const { path, direction } of scope.options.declared)
      this.place(cwd, path, direction === 'out' ? 'named' : 'whole');
  }

  /** Whether the task has promised not to read what was at `path`. */
  isOutput(path: string): boolean {
    return (
      this.#outputs.some((output) => isWithin(path, output)) &&
      !this.#inputs.some((input) => isWithin(path, input))
    );
  }

  /** Whether programs use the real thing at this absolute path, and no copy. */
  isShared(path: string): boolean {
    if (this.#isDeclared(path) || this.scope.files.own(path)) return false;
    const cwd = this.scope.options.cwd();
    if (cwd !== '/' && isWithin(path, cwd)) return false;
    return this.scope.files.observer.ground.isInstalled(path);
  }

  /** Mirrors the way to the directory in which the program runs, and returns its resolved path. */
  enter(cwd: string, spelling: string): string {
    return (
      this.#placeWay(cwd, `${spelling}/.`) ??
      abandon(`starts a program in ${spelling}, which cannot be mirrored`)
    );
  }

  /** Mirrors the way to a path and what stands there. */
  place(cwd: string, spelling: string, need: Need): void {
    const path = this.#placeWay(cwd, spelling);
    if (path === undefined) return;
    if (need === 'named' && this.isOutput(path)) this.#placeOutput(path, true);
    else this.#placeInput(path, need);
  }

  /** The last step before the program starts. */
  arm(): void {
    const cwd = this.scope.options.cwd();
    const directories = [...this.placed].filter(([path, { kind }]) => kind === 'dir' && path !== '/');
    for (const [folder] of directories) {
      const names = this.scope.files.glance(folder);
      // Those above the working directory, such as /tmp, are seldom looked into.
      const isAbove = !isWithin(folder, cwd) && isWithin(cwd, folder);
      if (isAbove && names.length > MAX_OLD_OUTPUTS) continue;
      if (names.length > MAX_TRIPWIRES) abandon(`starts a program beside the many files of ${folder}`);
      for (const name of names) {
        const path = childOf(folder, name);
        if (this.placed.has(path) || this.namedOutputs.has(path)) continue;
        disk.symlinkSync(`${this.root}.nowhere/tripwire`, this.root + path);
        disk.lutimesSync(this.root + path, UNREAD, UNREAD);
        this.placed.set(path, { kind: 'tripwire' });
      }
    }
    for (const [folder] of directories) disk.lutimesSync(this.root + folder, UNREAD, wallClock() / 1000);
    const probe = `${this.root}.probe`;
    disk.symlinkSync('nowhere', probe);
    disk.lutimesSync(probe, UNREAD, UNREAD);
    disk.readlinkSync(probe);
    if (disk.lstatSync(probe).atimeMs === UNREAD * 1000)
      abandon('starts a program, and the disk of TMPDIR does not note what is read');
  }

  /** A program that finds such an absolute path anywhere but in its arguments would use the real file. */
  refuseAbsoluteNames(includes: (text: string) => boolean): void {
    const cwd = this.scope.options.cwd();
    for (const path of [...this.#inputs, ...this.#outputs, ...(cwd === '/' ? [] : [`${cwd}/`])]) {
      if (includes(path)) abandon(`hands a program the absolute path ${path} inside a file or its input`);
    }
  }

  #isDeclared(path: string): boolean {
    return [...this.#inputs, ...this.#outputs].some((declared) => isWithin(path, declared));
  }

  /** Returns the resolved path, unless the way ends early. */
  #placeWay(cwd: string, spelling: string): string | undefined {
    const tree = {
      linkTarget: (path: string): string => this.#placeLink(path),
      enter: (path: string): void => {
        this.scope.enter(path);
        this.#placeDirectory(path);
      },
    };
    try {
      return resolvePath(tree, cwd, spelling, true);
    } catch (error) {
      if (error instanceof Failure || error instanceof LeadsOutside) return undefined;
      throw error;
    }
  }

  #placeDirectory(path: string, need?: Need): void {
    const placed = this.placed.get(path);
    if (placed?.kind === 'dir' && (placed.need === 'whole' || need === undefined)) return;
    if (placed === undefined) disk.mkdirSync(this.root + path);
    if (need === 'whole') disk.chmodSync(this.root + path, this.scope.files.modeBits(path) | 0o700);
    this.placed.set(path, { kind: 'dir', need, mode: describeFile(this.root + path).mode });
  }

  #placeLink(path: string): string {
    const target = this.scope.linkTarget(path);
    if (target === '') return '';
    const isShared = target.startsWith('/') && this.isShared(target);
    if (!this.placed.has(path)) {
      const mirrored = target.startsWith('/') && !isShared ? this.root + target : target;
      disk.symlinkSync(mirrored, this.root + path);
      this.placed.set(path, { kind: 'link', target: mirrored });
    }
    if (isShared) throw new LeadsOutside();
    return target;
  }

  #placeInput(path: string, need: Need): void {
    const { files, descriptors } = this.scope;
    descriptors.beforeReading(path);
    const kind = files.kind(path);
    if (kind === 'other') abandon(`hands a program ${path}, which is a device, a pipe or a socket`);
    if (kind === 'file') this.#placeFile(path, true);
    if (kind !== 'dir') return;
    const placed = this.placed.get(path);
    if (placed?.kind === 'dir' && placed.need === 'whole') return;
    this.#placeDirectory(path, need);
    if (need === 'whole') for (const name of files.list(path)) this.place(path, name, 'whole');
  }

  /** The older version is there to be replaced or removed, so the call does not depend on it. */
  #placeOutput(path: string, isNamed: boolean): void {
    const { files } = this.scope;
    const kind: Kind = files.own(path)?.kind ?? files.observer.ground.kind(path);
    if (isNamed) this.namedOutputs.add(path);
    if (kind === 'file') this.#placeFile(path, files.own(path) !== undefined);
    if (kind !== 'dir' || files.kind(path) !== 'dir') return;
    this.#placeDirectory(path, 'named');
    const names = files.glance(path);
    for (const name of names) {
      const child = childOf(path, name);
      if (names.length <= MAX_OLD_OUTPUTS || files.observer.ground.kind(child) === 'dir')
        this.#placeOutput(child, false);
    }
  }

  #placeFile(path: string, isObserved: boolean): void {
    const { files } = this.scope;
    if (this.placed.has(path)) {
      if (isObserved) files.content(path);
      return;
    }
    const { ground } = files.observer;
    if (!this.#isDeclared(path)) this.#count(files.size(path));
    const content = isObserved ? files.content(path) : ground.content(path);
    if (isObserved && sizeOf(content) <= MAX_SCRIPT_BYTES)
      this.refuseAbsoluteNames((text) => contentIncludes(content, text));
    const copy = this.root + path;
    writeContent(copy, content, 'w');
    disk.chmodSync(copy, this.isOutput(path) ? files.likelyModeBits(path) : files.modeBits(path));
    // Old enough for a write to show, and in the right order for programs that compare times.
    const realTime = files.own(path) ? undefined : (ground.ask('stat:mtimeMs', path) as number | undefined);
    disk.lutimesSync(copy, UNREAD, Math.min(realTime ?? Infinity, this.#latestTime) / 1000);
    this.placed.set(path, { kind: 'file', ...describeFile(copy) });
  }

  #count(bytes: number): void {
    this.#undeclaredBytes += bytes;
    if (++this.#undeclaredFiles > MAX_UNDECLARED_FILES || this.#undeclaredBytes > MAX_UNDECLARED_BYTES) {
      abandon('starts a program that uses too many undeclared files');
    }
  }
}
