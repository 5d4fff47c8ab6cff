import { hash } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import { Failure } from '../../diagnostics/failure.js';

const MOST_ENTRIES = 200_000;
const MOST_GB = 4;
const ROOT = 'disk';
const CONFIG_FILE = 'superscalar.config.json';
/** Large, and not for a program to change. */
const LINKED = new Set(['node_modules', '.git']);

/** How the digest of a directory begins. */
export const FOLDER = 'folder';

export function isWithin(folder: string, file: string): boolean {
  const relative = path.relative(folder, file);
  return relative.split(path.sep)[0] !== '..' && !path.isAbsolute(relative);
}

/** The paths below a folder, parents first. It enters no link, and no folder that `enters` rejects. */
function* walk(folder: string, enters: (folder: string) => boolean = () => true): Generator<string> {
  for (const entry of fs.readdirSync(folder, { withFileTypes: true })) {
    const file = path.join(folder, entry.name);
    yield file;
    if (entry.isDirectory() && enters(file)) yield* walk(file, enters);
  }
}

function digest(file: string): string {
  const stats = fs.lstatSync(file);
  if (stats.isSymbolicLink()) return `link to ${fs.readlinkSync(file)}`;
  if (!stats.isFile()) return stats.isDirectory() ? `${FOLDER} ${stats.mode}` : `${stats.mode}`;
  const descriptor = fs.openSync(file, 'r');
  const block = Buffer.allocUnsafe(Math.min(stats.size, 1 << 24));
  let sum = `${stats.mode}`;
  for (let length; (length = fs.readSync(descriptor, block)) > 0;)
    sum = hash('sha1', sum + hash('sha1', block.subarray(0, length)));
  fs.closeSync(descriptor);
  return sum;
}

/**
 * A stand-in for the disk, always at the same path. The working directory is a copy, and the folders above it
 * hold links to their real entries, so that `../data` and packages further up are found.
 */
export class FolderCopy {
  readonly cwd: string;
  readonly #scratch: string;
  readonly #root: string;
  readonly #original: string;
  readonly #entries: string[] = [];
  /** Where the entries are copied from. */
  #source: string;
  #stamps: Map<string, string> | undefined;

  constructor(scratch: string, original: string) {
    this.#scratch = scratch;
    this.#root = path.join(scratch, ROOT);
    this.#original = this.#source = original;
    this.cwd = this.placeOf(original);
    let bytes = 0;
    for (const file of walk(original, (folder) => folder !== scratch && !LINKED.has(path.basename(folder)))) {
      if (file === scratch || path.basename(file) === CONFIG_FILE) continue;
      bytes += fs.lstatSync(file).size;
      if (this.#entries.push(file) <= MOST_ENTRIES && bytes <= MOST_GB * 1e9) continue;
      throw new Failure(
        `Each run gets a copy of the working directory, and ${original} holds over ${MOST_GB} GB or ${MOST_ENTRIES} files.`,
        'Run from a smaller folder. Files outside it can still be read.',
      );
    }
  }

  static placeOf(scratch: string, file: string): string {
    return path.join(scratch, ROOT, path.relative(path.parse(file).root, file));
  }

  placeOf(file: string): string {
    return FolderCopy.placeOf(this.#scratch, file);
  }

  /** An argument, or the value of an `--option=`, that is an absolute path into the working directory must lead to the copy. */
  redirect(argument: string): string {
    const [, option = '', value] = /^(-[\w-]+=)?(.*)$/s.exec(argument)!;
    const isCopied =
      path.isAbsolute(value) && isWithin(this.#original, value) && !isWithin(this.#root, value);
    return isCopied ? option + this.placeOf(value) : argument;
  }

  /** Keeps the files as they are now, since the real ones are about to change. */
  freeze(folder: string): void {
    fs.mkdirSync(folder);
    for (const file of this.#entries)
      this.#copy(file, path.join(folder, path.relative(this.#original, file)));
    this.#source = folder;
  }

  /** Undoes whatever a run has done. */
  restore(): void {
    if (this.#stamps) return;
    fs.rmSync(this.#root, { recursive: true, force: true, maxRetries: 3 });
    fs.mkdirSync(this.cwd, { recursive: true });
    for (const file of this.#entries) this.#copy(file, this.placeOf(file));
    for (let inner = this.#original; inner !== path.dirname(inner); inner = path.dirname(inner))
      this.#linkSiblingsOf(inner);
    // The nearest file counts, and the user's might replay checkpoints.
    fs.writeFileSync(path.join(this.#root, CONFIG_FILE), '{}');
    this.#stamps = this.#stamp();
  }

  /** A digest of each entry that has been made, changed or removed since `restore`, by its path from the working directory. */
  takeChanges(): Map<string, string> {
    const [before, after] = [this.#stamps!, this.#stamp()];
    const changed = [...new Set([...before.keys(), ...after.keys()])].filter(
      (file) => before.get(file) !== after.get(file),
    );
    if (changed.length > 0) this.#stamps = undefined;
    return new Map(
      changed.map((file) => [path.relative(this.cwd, file), after.has(file) ? digest(file) : 'removed']),
    );
  }

  #stamp(): Map<string, string> {
    return new Map(
      [...walk(this.#root)].map((file) => {
        const stats = fs.lstatSync(file);
        return [file, stats.isDirectory() ? `${stats.mode}` : `${stats.ctimeMs} ${stats.size}`];
      }),
    );
  }

  #copy(original: string, place: string): void {
    const file = path.join(this.#source, path.relative(this.#original, original));
    const stats = fs.lstatSync(file, { throwIfNoEntry: false });
    if (stats === undefined) return;
    if (LINKED.has(path.basename(file))) fs.symlinkSync(original, place, 'junction');
    else if (stats.isSymbolicLink()) fs.symlinkSync(this.redirect(fs.readlinkSync(file)), place);
    else if (stats.isDirectory()) fs.mkdirSync(place);
    else if (stats.isFile()) {
      fs.copyFileSync(file, place, fs.constants.COPYFILE_FICLONE);
      fs.utimesSync(place, stats.atime, stats.mtime);
    }
  }

  #linkSiblingsOf(inner: string): void {
    const parent = path.dirname(inner);
    try {
      for (const name of fs.readdirSync(parent)) {
        const file = path.join(parent, name);
        if (file !== inner && name !== CONFIG_FILE) fs.symlinkSync(file, this.placeOf(file), 'junction');
      }
    } catch {
      // A folder that we may pass through but not list.
    }
  }
}
