// The page reaches files only through this class.
import { randomBytes } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import { Failure } from '../../../compiler/diagnostics/failure.js';

/** The real path of a file that need not exist yet. A link that leads nowhere counts as where it leads. */
export function realPathOf(file: string): string {
  try {
    return fs.realpathSync.native(file);
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== 'ENOENT' || path.dirname(file) === file) throw error;
    const folder = realPathOf(path.dirname(file));
    const place = path.join(folder, path.basename(file));
    const isLink = fs.lstatSync(place, { throwIfNoEntry: false })?.isSymbolicLink();
    return isLink ? realPathOf(path.resolve(folder, fs.readlinkSync(place))) : place;
  }
}

function isWithin(folder: string, file: string): boolean {
  return file === folder || file.startsWith(path.join(folder, path.sep));
}

/** Only root can give a file away, but any member of its group can keep that. */
function keepOwners(file: string, { uid, gid }: fs.Stats): void {
  try {
    fs.chownSync(file, process.getuid?.() === 0 ? uid : -1, gid);
  } catch {
    // The text matters more, and some file systems have no owners.
  }
}

/**
 * Whatever happens, the file holds all of its old contents or all of the new. It keeps its permissions. Reaching the
 * disk can take seconds, so `isStillWanted` is asked after that. Gives its answer.
 */
export function writeAtomically(
  file: string,
  contents: string | Uint8Array,
  isStillWanted = (): boolean => true,
): boolean {
  const old = fs.statSync(file, { throwIfNoEntry: false });
  if (old) fs.accessSync(file, fs.constants.W_OK);
  fs.mkdirSync(path.dirname(file), { recursive: true });
  const draft = path.join(path.dirname(file), `.superscalar-${randomBytes(6).toString('hex')}.tmp`);
  try {
    fs.writeFileSync(draft, contents, { flag: 'wx', mode: old?.mode, flush: true });
    if (old) {
      keepOwners(draft, old);
      fs.chmodSync(draft, old.mode);
    }
    if (!isStillWanted()) return false;
    fs.renameSync(draft, file);
    return true;
  } finally {
    fs.rmSync(draft, { force: true });
  }
}

/** The workflow's folder, and the places outside it that the user has named. */
export class ConfinedFolder {
  readonly #named = new Set<string>();

  /** `root` is a real path. */
  constructor(readonly root: string) {}

  /** For a path that the user has typed, or that the workflow or its configuration names. Gives its real path. */
  admit(name: string): string {
    const real = realPathOf(path.resolve(this.root, name));
    this.#named.add(real);
    return real;
  }

  /** The real path, or a `Failure` if that lies outside. */
  resolve(name: string, folders = [this.root, ...this.#named]): string {
    const real = realPathOf(path.resolve(this.root, name));
    if (folders.some((folder) => isWithin(folder, real))) return real;
    throw new Failure(`${name} lies outside the workflow's folder.`, `Copy it into ${this.root}.`);
  }

  /** At most so many bytes of a file, and its whole size. A negative offset counts from its end. */
  read(name: string, mostBytes: number, offset = 0): { contents: Buffer; bytes: number } {
    const file = this.resolve(name);
    const stats = fs.statSync(file, { throwIfNoEntry: false });
    // Reading a pipe or a device might never end.
    if (!stats?.isFile()) throw new Failure(`${name} is not a file.`, 'Check its name.');
    const descriptor = fs.openSync(file, 'r');
    try {
      const buffer = Buffer.alloc(Math.min(stats.size, mostBytes));
      const position = offset < 0 ? Math.max(0, stats.size + offset) : offset;
      return {
        contents: buffer.subarray(0, fs.readSync(descriptor, buffer, { position })),
        bytes: stats.size,
      };
    } finally {
      fs.closeSync(descriptor);
    }
  }

  /** Never outside the folder itself, since a workflow can name any place. */
  write(name: string, contents: string | Uint8Array): void {
    writeAtomically(this.resolve(name, [this.root]), contents);
  }

  remove(name: string): void {
    fs.rmSync(this.resolve(name, [this.root]), { force: true });
  }
}
