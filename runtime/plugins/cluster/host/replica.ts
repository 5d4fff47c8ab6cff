import { dirname } from 'node:path';
import { copyFrom } from '../../../effects/files/copies.js';
import { isStill, isWritten, type Placed, PrivateFolder } from '../../../effects/sandbox/private-folder.js';
import type { LowerLayer } from '../../../effects/files/store/lower-layer.js';
import { childOf, resolvePath } from '../../../effects/files/store/resolve.js';
import { abandon } from '../../../effects/io/abandon.js';

/** Of the files beside a program, so many small ones come before it asks for them. */
const MOST_SIBLINGS = 64;
const SIBLING_BYTES = 256 << 10;
const MOST_TRIPWIRES = 4096;
const MOST_ENTRIES = 10_000;
/** Python keeps compiled modules there, and does without if they are gone. */
const BYTECODE = '__pycache__';

/**
 * One thread's copies of the master's files that the jobs of a workflow read where they lie: programs, their modules
 * and shared data. They are under `root` at their absolute paths. It lasts from job to job, and takes no changes.
 * Every other name in its folders is a tripwire.
 */
export class Replica {
  readonly root: string;
  readonly #lower: () => LowerLayer;
  readonly #isInstalled: (path: string) => boolean;
  readonly #folder: PrivateFolder;
  readonly #placed: ReadonlyMap<string, Placed>;
  /** The paths that need nothing more, each with how it was asked for. */
  readonly #done = new Set<string>();

  constructor(root: string, lower: () => LowerLayer, isInstalled: (path: string) => boolean) {
    this.root = root;
    this.#lower = lower;
    this.#isInstalled = isInstalled;
    this.#folder = new PrivateFolder(root);
    this.#placed = this.#folder.placed;
  }

  /** A file, or a folder with all that it holds. */
  addWhole(spelling: string): void {
    this.#once(`whole ${spelling}`, () => {
      const path = this.#add(spelling);
      if (this.#placed.get(path)?.kind !== 'dir') return;
      for (const name of this.#namesIn(path)) this.addWhole(childOf(path, name));
    });
  }

  /** A file with the small ones beside it, or a folder with the small ones in it. */
  addWithSiblings(spelling: string): void {
    this.#once(`siblings ${spelling}`, () => {
      const lower = this.#lower();
      const path = this.#add(spelling);
      const kind = this.#placed.get(path)?.kind;
      if (kind === undefined) return;
      if (kind !== 'dir') return this.addWithSiblings(dirname(path));
      const names = this.#namesIn(path);
      for (const name of names.length <= MOST_SIBLINGS ? names : []) {
        const file = childOf(path, name);
        if (
          !name.startsWith('.') &&
          lower.kind(file) === 'file' &&
          Number(lower.ask('size', file)) <= SIBLING_BYTES
        )
          this.#place(file);
      }
    });
  }

  /** Adds what the last job reached for in vain, and gives the first such path. */
  addMissed(): string | undefined {
    const missed = this.#folder.tripped();
    for (const path of missed) {
      if (this.#placed.get(this.#add(path))?.kind === 'dir') this.addWithSiblings(path);
    }
    return missed[0];
  }

  /** A path that a job has changed. The replica is of no more use then. */
  findChange(): string | undefined {
    for (const found of this.#folder.scan((name) => name === BYTECODE)) {
      const { path, before, stats } = found;
      if (!isStill(this.root, found)) return path;
      if (before?.kind === 'file' && (isWritten(found) || before.stats.mode !== stats!.mode)) return path;
    }
    return undefined;
  }

  #once(key: string, action: () => void): void {
    if (this.#done.has(key)) return;
    // First, since links may lead in a circle.
    this.#done.add(key);
    action();
  }

  #namesIn(folder: string): string[] {
    return this.#lower()
      .list(folder)
      .filter((name) => name !== BYTECODE);
  }

  /** Places the way to a path and what stands there. Gives the path without links, or '' if it is the worker's own. */
  #add(spelling: string): string {
    let leadsOutside = false;
    const linkTarget = (path: string): string => {
      if (leadsOutside) return '';
      this.#place(path);
      if (this.#placed.get(path)?.kind !== 'link') return '';
      const target = this.#lower().ask('link', path) as string;
      leadsOutside = target.startsWith('/') && this.#isInstalled(target);
      return target;
    };
    const path = resolvePath({ linkTarget, enter() {} }, '/', spelling, true);
    return leadsOutside ? '' : path;
  }

  #place(path: string): void {
    const old = this.#placed.get(path);
    if (old && old.kind !== 'tripwire') return;
    if (this.#placed.size > MOST_ENTRIES) abandon('starts a program that needs too many files of the master');
    const lower = this.#lower();
    const kind = lower.kind(path);
    if (kind === 'absent' || kind === 'other') abandon(`hands a program ${path}, which is no file or folder`);
    if (kind === 'dir') return this.#placeFolder(path);
    if (kind === 'file') return this.#folder.putFile(path, (copy) => copyFrom(lower, path, copy));
    const target = lower.ask('link', path) as string;
    this.#folder.putLink(
      path,
      target.startsWith('/') && !this.#isInstalled(target) ? this.root + target : target,
    );
  }

  #placeFolder(folder: string): void {
    this.#folder.putFolder(folder);
    const names = this.#namesIn(folder);
    for (const name of names.length <= MOST_TRIPWIRES ? names : [])
      this.#folder.putTripwire(childOf(folder, name));
    // Node looks for it above every script.
    if (names.includes('package.json')) this.#place(childOf(folder, 'package.json'));
  }
}
