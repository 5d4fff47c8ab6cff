// Changes out: a program's calls are made again in the call's transaction, and the contents come from the overlay.
import { dirname } from 'node:path';
import { abandon } from '../../io/abandon.js';
import { outsideEffect } from '../../io/turn.js';
import { CallFailure } from '../../files/calls/failure.js';
import type { Scope } from '../../files/calls/scope.js';
import { atOneGlance, disk, isWithin, lstatIfPresent } from '../../files/store/disk.js';
import { resolvePath } from '../../files/store/resolve.js';
import type { Transaction } from '../../files/store/transaction.js';
import type { FileKind } from '../../files/types.js';
import type { SandboxRequest } from '../sandbox.js';
import type { DirectoryLooks } from './directories.js';
import { checkKernelPath } from './kernel-paths.js';
import { KERNEL_PATH, type UpperLayer } from './upper-layer.js';
import type { Mounts } from './mounts.js';
import { changed, type Reads } from './reads.js';
import type { TracedAccess, Trace } from './trace.js';

/** The observations explain these. Any other error may be the sandbox's doing. */
const ORDINARY_ERROR = /^(ENOENT|EEXIST|ENOTDIR|EISDIR|EINVAL|ENOTEMPTY|ENODATA|ERANGE|ENOEXEC|EOPNOTSUPP)$/;
/** Shells sort the names that a pattern matches, and `rm` removes them all. */
const IGNORES_ORDER = /^(\/usr)?\/bin\/((ba|da)?sh|rm)$/;

/** What is left to take from the overlay for a path. */
interface Marks {
  /** It was made or emptied, or only opened for writing. */
  content?: 'new' | 'opened';
  mode?: boolean;
  owner?: boolean;
  times?: boolean;
}

export interface ReplayParts {
  readonly scope: Scope;
  readonly mounts: Mounts;
  readonly layer: UpperLayer;
  readonly reads: Reads;
  readonly looks: DirectoryLooks;
  readonly trace: Trace;
  readonly request: SandboxRequest;
  /** Whether the order of a listing may differ, because running in place would be worse. */
  readonly toleratesOrder: boolean;
}

export class Replay {
  readonly #setting: ReplayParts;
  readonly #files: Transaction;
  readonly #marks = new Map<string, Marks>();
  readonly #extended: Set<string>;
  /** Directories that paths have led through, since a name was last removed. */
  readonly #entered = new Set<string>();

  constructor(setting: ReplayParts) {
    this.#setting = setting;
    this.#files = setting.scope.files;
    this.#extended = new Set(setting.layer.extended);
  }

  run(): void {
    atOneGlance(() => {
      for (const access of this.#setting.trace.accesses) {
        this.#step(access);
        if (/^(unlink|rmdir|rename)$/.test(access.action)) this.#entered.clear();
      }
    });
    this.#setting.reads.settleOutputs();
    this.#setting.reads.settleTimes([...this.#marks.values()].some(({ times }) => times));
    this.#takeFiles();
  }

  /** Undefined if the way ends early. */
  #resolve(spelling: string, follows: boolean): string | undefined {
    const { layer, reads } = this.#setting;
    const linkTarget = (path: string): string => {
      if (this.#entered.has(path)) return '';
      if (!layer.isHosts(path)) return reads.linkTarget(path);
      return !KERNEL_PATH.test(path) && lstatIfPresent(path)?.isSymbolicLink() ? disk.readlinkSync(path) : '';
    };
    const enter = (path: string): void => {
      if (this.#entered.has(path) || layer.isHosts(path)) return;
      if (reads.kind(path) !== 'dir') throw new CallFailure('ENOENT');
      this.#entered.add(path);
    };
    try {
      return resolvePath({ linkTarget, enter }, '/', spelling, follows || spelling.endsWith('/'));
    } catch (error) {
      if (error instanceof CallFailure) return undefined;
      throw error;
    }
  }

  #step(access: TracedAccess): void {
    const { layer, mounts, trace, request } = this.#setting;
    const { action, error } = access;
    const path = this.#resolve(access.path, access.follows);
    if (path === undefined) return error ? undefined : changed(access.path);
    if (KERNEL_PATH.test(path)) return checkKernelPath(path, access, trace.ids, request);
    if (action === 'connect') {
      // An overlay does not lead to the socket behind it.
      if (mounts.isOverlaid(path) && (!error || lstatIfPresent(path)))
        abandon(`starts a program that uses the socket ${path}`);
      return;
    }
    const isAskingLeave =
      error === 'EACCES' && /^f?access/.test(access.flags) && !access.flags.includes('W_OK');
    if (error && !ORDINARY_ERROR.test(error) && !isAskingLeave)
      abandon(`starts a program that meets ${error} at ${path}`);
    if (!layer.isHosts(path)) return error ? this.#explain(path, access) : this.#repeat(path, access);
    if (!error && !/^(look|read|run|list|lock)$/.test(action))
      abandon(`starts a program that changes the worker's own ${path}`);
  }

  /** Relies on what made a call fail. */
  #explain(path: string, { action, error, to }: TracedAccess): void {
    const kind = this.#look(path, error === 'ENOEXEC');
    const other = to !== undefined && action !== 'symlink' ? this.#resolve(to, false) : path;
    const otherKind = other === undefined ? 'absent' : this.#look(other, false);
    if (error === 'ENOENT' && kind !== 'absent' && other !== undefined) {
      if (action === 'run') abandon(`starts ${path}, whose interpreter is missing`);
      changed(path);
    }
    if (error !== 'ENOENT' && (error === 'EEXIST' ? otherKind : kind) === 'absent') changed(path);
    if (error === 'ENOTEMPTY') this.#setting.reads.list(other!);
  }

  #look(path: string, isRead: boolean): FileKind {
    const kind = this.#setting.reads.kind(path);
    if (kind === 'other')
      abandon(`starts a program that uses ${path}, which is a device, a pipe or a socket`);
    if (kind === 'link') this.#setting.reads.linkTarget(path);
    if (kind === 'file') this.#setting.reads.file(path, isRead);
    return kind;
  }

  #find(path: string, isRead = false): FileKind {
    const kind = this.#look(path, isRead);
    return kind === 'absent' ? changed(path) : kind;
  }

  #repeat(path: string, access: TracedAccess): void {
    const files = this.#files;
    switch (access.action) {
      case 'look':
      case 'read':
        if (this.#find(path, access.action === 'read') === 'dir')
          this.#setting.reads.directory(path, this.#setting.looks.useOf(access, path));
        return;
      case 'run': {
        this.#find(path, true);
        const interpreter = this.#setting.reads.interpreterOf(path);
        return interpreter === undefined ? undefined : this.#step({ ...access, path: interpreter });
      }
      case 'list':
        return this.#list(path, access);
      case 'update':
      case 'overwrite':
        return this.#open(path, access);
      case 'mkdir':
        this.#create(path);
        files.makeDirectory(path, access.mode! & ~(access.umask ?? 0));
        return this.#mark(path, { mode: this.#hasOwnUmask(access) });
      case 'symlink':
        this.#create(path);
        return files.makeLink(path, access.to!);
      case 'link':
        return this.#link(path, this.#resolve(access.to!, false) ?? changed(access.to!));
      case 'rename':
        return this.#rename(path, this.#resolve(access.to!, false) ?? changed(access.to!), access);
      case 'rmdir':
      case 'unlink':
        if (this.#setting.reads.kind(path) === 'absent') changed(path);
        if (access.action === 'rmdir') this.#setting.reads.list(path);
        return this.#remove(path, access.action);
      case 'lock':
        if (this.#marks.get(path)?.content === 'new') return;
        // Those who share a database tell each other what they do by locks, which an overlay keeps apart.
        if (access.flags.startsWith('fcntl')) abandon(`starts a program that locks ${path}`);
        return outsideEffect(`starts a program that locks ${path}`, 'program');
      case 'touch':
        if (this.#find(path, true) !== 'file') abandon(`starts a program that sets the time of ${path}`);
        return this.#mark(path, { content: 'new', times: false });
      case 'chmod':
      case 'chown':
      case 'setTimes':
        this.#find(path);
        return this.#mark(path, {
          [{ chmod: 'mode', chown: 'owner', setTimes: 'times' }[access.action]]: true,
        });
      case 'connect':
    }
  }

  #list(path: string, { program }: TracedAccess): void {
    const { reads, mounts, toleratesOrder } = this.#setting;
    reads.list(path);
    if (!this.#extended.has(path) || toleratesOrder || IGNORES_ORDER.test(program.file)) return;
    // A directory that lies wholly in the overlay has the order of the real one if both are on one file system.
    const own = this.#files.own(path);
    const isAlike =
      own?.kind === 'dir' &&
      !own.keeps &&
      lstatIfPresent(path) === undefined &&
      this.#files.observer.lower.isLocal &&
      this.#files.observer.ask('device', path) === disk.lstatSync(mounts.upper).dev;
    if (!isAlike && this.#files.list(path).length > 1)
      abandon(`starts a program that lists ${path}, whose new files have no order yet`);
  }

  #open(path: string, access: TracedAccess): void {
    const { flags, mode = 0o666 } = access;
    const files = this.#files;
    const creates = /O_CREAT|^creat/.test(flags);
    if (flags.includes('O_EXCL') && creates) this.#create(path);
    else if (!creates) this.#find(path, access.action === 'update');
    else if (access.action === 'update' && this.#look(path, true) === 'absent') {
      if (!files.own(path) && !this.#setting.layer.wasAbsent(path)) changed(path);
    }
    this.#setting.scope.descriptors.beforeChanging(path);
    if (access.action === 'update' && files.kind(path) !== 'absent')
      return this.#mark(path, { content: this.#marks.get(path)?.content ?? 'opened' });
    if (lstatIfPresent(path) === undefined) this.#extended.add(dirname(path));
    // Its contents come last, so until then it must stay writable.
    const hasOwnMode = (mode & 0o600) !== 0o600 || this.#hasOwnUmask(access);
    if (hasOwnMode) this.#look(path, false);
    files.write(path, [], 'write', mode | 0o600, 0);
    this.#mark(path, { content: 'new', times: false, ...(hasOwnMode && { mode: true }) });
  }

  #hasOwnUmask({ umask }: TracedAccess): boolean {
    return umask !== undefined && umask !== this.#files.staging.currentUmask();
  }

  #create(path: string): void {
    if (this.#setting.reads.kind(path) !== 'absent') changed(path);
    this.#extended.add(dirname(path));
  }

  #remove(path: string, action: 'unlink' | 'rmdir'): void {
    this.#setting.scope.descriptors.beforeChanging(path);
    this.#files.remove(path, action);
    this.#marks.delete(path);
  }

  /** A way to rename a new file without replacing another. One of the two names must be gone in the end. */
  #link(path: string, to: string): void {
    if (this.#marks.get(path)?.content !== 'new')
      abandon(`starts a program that makes a hard link to ${path}`);
    this.#create(to);
    this.#files.write(to, [], 'write', undefined, 0);
    this.#mark(to, { ...this.#marks.get(path), mode: true });
  }

  #rename(path: string, to: string, { flags }: TracedAccess): void {
    const files = this.#files;
    const kind = this.#find(path, true);
    if (path === to) return;
    if (kind === 'dir' || flags.includes('NOREPLACE')) this.#create(to);
    for (const name of [path, to]) this.#setting.scope.descriptors.beforeChanging(name);
    this.#extended.add(dirname(to)).add(to);
    if (kind === 'link') {
      const target = files.linkTarget(path);
      if (this.#setting.reads.kind(to) !== 'absent') this.#remove(to, 'unlink');
      this.#remove(path, 'unlink');
      return files.makeLink(to, target);
    }
    if (kind === 'dir') files.moveDirectory(path, to);
    else files.moveFile(path, to);
    this.#marks.delete(to);
    for (const other of kind === 'dir' ? Array.from(this.#marks.keys()) : [path]) {
      if (!isWithin(other, path) || !this.#marks.has(other)) continue;
      this.#marks.set(to + other.slice(path.length), this.#marks.get(other)!);
      this.#marks.delete(other);
    }
  }

  #mark(path: string, marks: Marks): void {
    this.#marks.set(path, { ...this.#marks.get(path), ...marks });
  }

  /** In the order of their times, which retirement keeps. */
  #takeFiles(): void {
    const { mounts, layer } = this.#setting;
    const files = this.#files;
    const left = [...this.#marks]
      .map(([path, marks]) => ({ path, marks, stats: disk.lstatSync(mounts.upper + path, { bigint: true }) }))
      .sort((a, b) => Number(a.stats.mtimeNs - b.stats.mtimeNs));
    for (const { path, marks, stats } of left) {
      const mode = Number(stats.mode) & 0o7777;
      const time = Number(stats.mtimeNs / 1000n) / 1000;
      if (
        marks.owner &&
        (Number(stats.uid) !== process.geteuid!() || Number(stats.gid) !== process.getegid!())
      )
        abandon(`starts a program that changes the owner of ${path}`);
      if (marks.content === 'new' || (marks.content && (marks.times || time >= layer.startedMs - 0.001))) {
        if (!stats.isFile() || stats.nlink > 1n)
          abandon(`starts a program that makes a hard link to ${path}`);
        files.write(path, files.staging.take(mounts.upper + path), 'write', undefined, time);
      }
      if (!marks.mode || stats.isSymbolicLink()) continue;
      if (stats.isFile()) files.changeMode(path, mode);
      else if (files.modeBits(path) !== mode) abandon(`starts a program that changes the mode of ${path}`);
    }
    for (const { path, marks, stats } of left) if (marks.times) files.setTime(path, String(stats.mtimeNs));
  }
}
