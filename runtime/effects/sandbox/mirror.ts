import { abandon } from '../io/abandon.js';
import { CallFailure } from '../files/calls/failure.js';
import type { Scope } from '../files/calls/scope.js';
import { contentIncludes, sizeOf, writeContent } from '../files/store/content.js';
import { disk, isWithin } from '../files/store/disk.js';
import { childOf, resolvePath } from '../files/store/resolve.js';
import type { FileKind } from '../files/types.js';
import { PrivateFolder } from './private-folder.js';

const MAX_TRIPWIRES = 10_000;
/** A declared output directory with more entries than this has tripwires for its older files, and no copies. */
const MAX_OLD_OUTPUTS = 128;
const MAX_UNDECLARED_FILES = 512;
const MAX_UNDECLARED_BYTES = 64 * 1024 * 1024;
/** Files up to this size are searched for absolute paths, as scripts and settings are that small. */
const MAX_SCRIPT_BYTES = 64 * 1024;
const CLOCK_TICK_MS = 20;
const wallClock = Date.now;

/** How much of a path a program needs: `named` is a file, or a directory without its contents. */
export type MirrorNeed = 'named' | 'whole';

class LeadsOutside {}

/**
 * A private copy of the files that one run of a task's program may use, at their absolute paths. In place of every
 * other entry stands a tripwire.
 */
export class Mirror {
  readonly folder: PrivateFolder;
  /** The directories that are there with all that they hold. */
  readonly whole = new Set<string>();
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
    this.folder = new PrivateFolder(root);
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
    return this.scope.files.observer.lower.isInstalled(path);
  }

  /** Mirrors the way to the directory in which the program runs, and returns its resolved path. */
  enter(cwd: string, spelling: string): string {
    return (
      this.#placeWay(cwd, `${spelling}/.`) ??
      abandon(`starts a program in ${spelling}, which cannot be mirrored`)
    );
  }

  /** Mirrors the way to a path and what stands there. */
  place(cwd: string, spelling: string, need: MirrorNeed): void {
    const path = this.#placeWay(cwd, spelling);
    if (path === undefined) return;
    if (need === 'named' && this.isOutput(path)) this.#placeOutput(path, true);
    else this.#placeInput(path, need);
  }

  /** The last step before the program starts. */
  arm(): void {
    const cwd = this.scope.options.cwd();
    const directories = [...this.folder.placed].filter(([path, { kind }]) => kind === 'dir' && path !== '/');
    for (const [folder] of directories) {
      const names = this.scope.files.glance(folder);
      // Those above the working directory, such as /tmp, are seldom looked into.
      const isAbove = !isWithin(folder, cwd) && isWithin(cwd, folder);
      if (isAbove && names.length > MAX_OLD_OUTPUTS) continue;
      if (names.length > MAX_TRIPWIRES) abandon(`starts a program beside the many files of ${folder}`);
      for (const name of names) {
        const path = childOf(folder, name);
        if (this.folder.placed.has(path) || this.namedOutputs.has(path)) continue;
        this.folder.putTripwire(path);
      }
    }
    for (const [folder] of directories) this.folder.markUnread(folder);
    if (!this.folder.notesReads())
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
      if (error instanceof CallFailure || error instanceof LeadsOutside) return undefined;
      throw error;
    }
  }

  #placeDirectory(path: string, need?: MirrorNeed): void {
    if (!this.folder.placed.has(path)) this.folder.putFolder(path);
    if (need !== 'whole' || this.whole.has(path)) return;
    this.whole.add(path);
    disk.chmodSync(this.root + path, this.scope.files.modeBits(path) | 0o700);
    this.folder.note(path);
  }

  #placeLink(path: string): string {
    const target = this.scope.linkTarget(path);
    if (target === '') return '';
    const isShared = target.startsWith('/') && this.isShared(target);
    if (!this.folder.placed.has(path))
      this.folder.putLink(path, target.startsWith('/') && !isShared ? this.root + target : target);
    if (isShared) throw new LeadsOutside();
    return target;
  }

  #placeInput(path: string, need: MirrorNeed): void {
    const { files, descriptors } = this.scope;
    descriptors.beforeReading(path);
    const kind = files.kind(path);
    if (kind === 'other') abandon(`hands a program ${path}, which is a device, a pipe or a socket`);
    if (kind === 'file') this.#placeFile(path, true);
    if (kind !== 'dir') return;
    if (this.whole.has(path)) return;
    this.#placeDirectory(path, need);
    if (need === 'whole') for (const name of files.list(path)) this.place(path, name, 'whole');
  }

  /** The older version is there to be replaced or removed, so the call does not depend on it. */
  #placeOutput(path: string, isNamed: boolean): void {
    const { files } = this.scope;
    const kind: FileKind = files.own(path)?.kind ?? files.observer.lower.kind(path);
    if (isNamed) this.namedOutputs.add(path);
    if (kind === 'file') this.#placeFile(path, files.own(path) !== undefined);
    if (kind !== 'dir' || files.kind(path) !== 'dir') return;
    this.#placeDirectory(path, 'named');
    const names = files.glance(path);
    for (const name of names) {
      const child = childOf(path, name);
      if (names.length <= MAX_OLD_OUTPUTS || files.observer.lower.kind(child) === 'dir')
        this.#placeOutput(child, false);
    }
  }

  #placeFile(path: string, isObserved: boolean): void {
    const { files } = this.scope;
    if (this.folder.placed.has(path)) {
      if (isObserved) files.content(path);
      return;
    }
    const { lower } = files.observer;
    if (!this.#isDeclared(path)) this.#count(files.size(path));
    const content = isObserved ? files.content(path) : lower.content(path);
    if (isObserved && sizeOf(content) <= MAX_SCRIPT_BYTES)
      this.refuseAbsoluteNames((text) => contentIncludes(content, text));
    const write = (copy: string): void => {
      writeContent(copy, content, 'w');
      disk.chmodSync(copy, this.isOutput(path) ? files.likelyModeBits(path) : files.modeBits(path));
    };
    // Old enough for a write to show, and in the right order for programs that compare times.
    const realTime = files.own(path) ? undefined : (lower.ask('stat:mtimeMs', path) as number | undefined);
    this.folder.putFile(path, write, Math.min(realTime ?? Infinity, this.#latestTime));
  }

  #count(bytes: number): void {
    this.#undeclaredBytes += bytes;
    if (++this.#undeclaredFiles > MAX_UNDECLARED_FILES || this.#undeclaredBytes > MAX_UNDECLARED_BYTES) {
      abandon('starts a program that uses too many undeclared files');
    }
  }
}
