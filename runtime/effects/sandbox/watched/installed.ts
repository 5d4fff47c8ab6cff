// Most of what a program uses is its libraries and locales, which lie where it cannot write and are older than the run.
// One stamp stands for all that it can learn of such a file, so these accesses need no replay.
import type { Stats } from 'node:fs';
import { disk, lstatIfPresent, withDescriptor } from '../../files/store/disk.js';
import { SYSTEM_FOLDER } from '../../files/store/lower-layer.js';
import { resolvePath, type PathTree } from '../../files/store/resolve.js';
import { RUN_START_MS, stampOf } from '../../files/store/stamps.js';
import type { Transaction } from '../../files/store/transaction.js';
import { KERNEL_PATH, type UpperLayer } from './upper-layer.js';
import type { Mounts } from './mounts.js';
import type { TracedAccess } from './trace.js';

const NEEDS_REPLAY = Symbol('needs replay');
const MISSING = Symbol('missing');

/** What stood at a path for the whole of the program's run. */
type Installed =
  | { kind: 'dir' | 'absent' }
  | { kind: 'link'; target: string }
  | { kind: 'file'; stamp: string; stats: Stats };

function isScript(path: string): boolean {
  const start = Buffer.alloc(2);
  withDescriptor(path, 'r', (fd) => disk.readSync(fd, start));
  return start.toString() === '#!';
}

export class InstalledFiles implements PathTree {
  /** The accesses that are left to the replay. */
  readonly others: readonly TracedAccess[];
  readonly #found = new Map<string, Installed | undefined>();
  /** The paths on the way of the present access, and of all that are settled. */
  #way: string[] = [];
  readonly #used = new Set<string>();

  constructor(
    private readonly files: Transaction,
    private readonly layer: UpperLayer,
    private readonly mounts: Mounts,
    private readonly isMapped: boolean,
    accesses: readonly TracedAccess[],
  ) {
    this.others = files.observer.lower.isLocal ? accesses.filter((one) => !this.#settles(one)) : accesses;
  }

  /** Makes the call rely on them. Gives the times of the files. */
  observe(): Map<string, number> {
    const { observer } = this.files;
    const times = new Map<string, number>();
    for (const path of this.#used) {
      const found = this.#found.get(path)!;
      if (found.kind === 'file') {
        const { mode, mtimeMs } = found.stats;
        times.set(path, mtimeMs);
        observer.note('stamp', path, found.stamp);
        // A checkpoint keeps only the contents in place of a stamp.
        observer.note('mode', path, mode & 0o7777);
        observer.note('stat:mtimeMs', path, mtimeMs);
      } else if (found.kind === 'link') observer.note('link', path, found.target);
      else observer.note('kind', path, found.kind);
    }
    return times;
  }

  linkTarget(path: string): string {
    const found = this.#at(path);
    return found.kind === 'link' ? found.target : '';
  }

  enter(path: string): void {
    const { kind } = this.#found.get(path)!;
    if (kind !== 'dir') throw kind === 'absent' ? MISSING : NEEDS_REPLAY;
  }

  #settles({ action, path: spelling, follows, error }: TracedAccess): boolean {
    if (action !== 'look' && action !== 'read' && action !== 'run') return false;
    if ((error && error !== 'ENOENT') || spelling.endsWith('/')) return false;
    this.#way = [];
    try {
      const path = resolvePath(this, '/', spelling, follows);
      const found = this.#at(path);
      if ((found.kind === 'absent') !== (error !== undefined)) return false;
      if (found.kind === 'dir' || found.kind === 'link') return false;
      if (found.kind === 'file' && this.isMapped && !SYSTEM_FOLDER.test(path)) return false;
      if (found.kind === 'file' && action === 'run' && (found.stats.mode & 0o6000 || isScript(path)))
        return false;
    } catch (thrown) {
      if (thrown !== MISSING || error === undefined) return false;
    }
    for (const path of this.#way) this.#used.add(path);
    return true;
  }

  #at(path: string): Installed {
    if (!this.#found.has(path)) this.#found.set(path, this.#look(path));
    this.#way.push(path);
    const found = this.#found.get(path);
    if (found === undefined) throw NEEDS_REPLAY;
    return found;
  }

  #look(path: string): Installed | undefined {
    const { files } = this;
    if (this.mounts.isOverlaid(path) || KERNEL_PATH.test(path)) return undefined;
    if (files.observer.lower.overlay.get(path) || files.own(path)) return undefined;
    const stats = lstatIfPresent(path);
    if (stats === undefined) return { kind: 'absent' };
    if (stats.isDirectory()) return this.layer.hasStayed(stats) ? { kind: 'dir' } : undefined;
    if (Math.max(stats.ctimeMs, stats.mtimeMs) >= RUN_START_MS) return undefined;
    if (stats.isSymbolicLink()) return { kind: 'link', target: disk.readlinkSync(path) };
    const stamp = stats.isFile() ? stampOf(path, RUN_START_MS) : undefined;
    return stamp === undefined ? undefined : { kind: 'file', stamp, stats };
  }
}
