import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import { dirname } from 'node:path';
import { copyFrom } from '../../../effects/files/copies.js';
import { UNREAD } from '../../../effects/sandbox/mirror.js';
import type { Ground } from '../../../effects/files/store/ground.js';
import { childOf, resolvePath } from '../../../effects/files/store/resolve.js';
import { abandon } from '../../../effects/io/abandon.js';

/** Of the files beside a program, so many small ones come before it asks for them. */
const MOST_SIBLINGS = 64;
const SIBLING_BYTES = 256 << 10;
const MOST_TRIPWIRES = 4096;
const MOST_ENTRIES = 10_000;
/** Python keeps compiled modules there, and does without if they are gone. */
const BYTECODE = '__pycache__';

type Placed =
  { kind: 'tripwire' | 'link' } | { kind: 'file'; state: string } | { kind: 'dir'; names: number };

function stateOf(file: string): string | undefined {
  const stats = fs.lstatSync(file, { throwIfNoEntry: false });
  return stats && `${stats.ino} ${stats.size} ${stats.mtimeMs} ${stats.mode}`;
}

/**
 * One thread's copies of the master's files that the jobs of a workflow read where they lie: programs, their modules
 * and shared data. They are under `root` at their absolute paths. Unlike a `Mirror`, it lasts from job to job, and
 * takes no changes. Every other name in its folders is a tripwire, as in a mirror.
 */
export class Replica {
  readonly root: string;
  readonly #ground: () => Ground;
  readonly #isInstalled: (path: string) => boolean;
  readonly #placed = new Map<string, Placed>();
  /** The paths that need nothing more, each with how it was asked for. */
  readonly #done = new Set<string>();

  constructor(root: string, ground: () => Ground, isInstalled: (path: string) => boolean) {
    this.root = root;
    this.#ground = ground;
    this.#isInstalled = isInstalled;
    fs.mkdirSync(root);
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
      const ground = this.#ground();
      const path = this.#add(spelling);
      const kind = this.#placed.get(path)?.kind;
      if (kind === undefined) return;
      if (kind !== 'dir') return this.addWithSiblings(dirname(path));
      const names = this.#namesIn(path);
      for (const name of names.length <= MOST_SIBLINGS ? names : []) {
        const file = childOf(path, name);
        if (
          !name.startsWith('.') &&
          ground.kind(file) === 'file' &&
          Number(ground.ask('size', file)) <= SIBLING_BYTES
        )
          this.#place(file);
      }
    });
  }

  /** Adds what the last job reached for in vain, and gives the first such path. */
  addMissed(): string | undefined {
    const isTripped = (path: string): boolean => fs.lstatSync(this.root + path).atimeMs !== UNREAD * 1000;
    const missed = [...this.#placed].flatMap(([path, { kind }]) =>
      kind === 'tripwire' && isTripped(path) ? path : [],
    );
    for (const path of missed) {
      if (this.#placed.get(this.#add(path))?.kind === 'dir') this.addWithSiblings(path);
    }
    return missed[0];
  }

  /** A path that a job has changed. The replica is of no more use then. */
  findChange(): string | undefined {
    for (const [path, placed] of this.#placed) {
      const copy = this.root + path;
      const state = stateOf(copy);
      if (state === undefined || (placed.kind === 'file' && state !== placed.state)) return path;
      if (
        placed.kind === 'dir' &&
        fs.readdirSync(copy).filter((name) => name !== BYTECODE).length !== placed.names
      )
        return path;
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
    return this.#ground()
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
      const target = this.#ground().ask('link', path) as string;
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
    const ground = this.#ground();
    const copy = this.root + path;
    const kind = ground.kind(path);
    if (kind === 'absent' || kind === 'other') abandon(`hands a program ${path}, which is no file or folder`);
    if (old) fs.unlinkSync(copy);
    else this.#count(path);
    if (kind === 'dir') return this.#placeFolder(path);
    if (kind === 'link') {
      const target = ground.ask('link', path) as string;
      fs.symlinkSync(
        target.startsWith('/') && !this.#isInstalled(target) ? this.root + target : target,
        copy,
      );
      return void this.#placed.set(path, { kind });
    }
    copyFrom(ground, path, copy);
    if ((fs.statSync(copy).mode & 0o111) !== 0) {
      // Another thread may have forked while the file was open, and Linux runs no file that is open for writing.
      fs.renameSync(copy, `${this.root}.program`);
      const { status } = spawnSync('cp', ['-p', `${this.root}.program`, copy], {
        env: { PATH: '/usr/bin:/bin' },
      });
      fs.unlinkSync(`${this.root}.program`);
      if (status !== 0) abandon(`starts a program that could not be copied to its worker (${path})`);
    }
    this.#placed.set(path, { kind, state: stateOf(copy)! });
  }

  #placeFolder(folder: string): void {
    fs.mkdirSync(this.root + folder);
    this.#placed.set(folder, { kind: 'dir', names: 0 });
    const names = this.#namesIn(folder);
    for (const name of names.length <= MOST_TRIPWIRES ? names : []) {
      const path = childOf(folder, name);
      fs.symlinkSync(`${this.root}.nowhere/tripwire`, this.root + path);
      fs.lutimesSync(this.root + path, UNREAD, UNREAD);
      this.#placed.set(path, { kind: 'tripwire' });
      this.#count(path);
    }
    // Node looks for it above every script.
    if (names.includes('package.json')) this.#place(childOf(folder, 'package.json'));
  }

  #count(path: string): void {
    const folder = this.#placed.get(dirname(path));
    if (folder?.kind === 'dir') folder.names++;
  }
}
