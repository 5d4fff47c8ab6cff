import fs from 'node:fs';
import Module from 'node:module';
import { basename, dirname, join, relative, resolve } from 'node:path';
import { ClusterProblem } from '../problem.js';
import { breathe } from './pace.js';
import { lookupFolders } from './paths.js';

const MAX_BYTES = 2 * 1024 ** 3;
const MAX_FILES = 200_000;
const NEVER_SENT = /^(node_modules|\.git|\.hg|\.svn|\.npmrc|\.env(\..*)?)$/;

export const GLOBAL_FOLDERS = (Module as unknown as { globalPaths: string[] }).globalPaths.map((folder) =>
  resolve(folder),
);

/** Undefined if the path leads nowhere. */
export function statOf(path: string): fs.Stats | undefined {
  try {
    return fs.statSync(path, { throwIfNoEntry: false });
  } catch {
    return undefined;
  }
}

export function isPrivate(name: string): boolean {
  return NEVER_SENT.test(name);
}

/** What will be sent, the links that lead to it, and the names of what lies beside it. */
export class Inventory {
  /** By the folder of each package, then by the path within it. */
  readonly packages = new Map<string, Map<string, fs.Stats>>();
  readonly links = new Map<string, string>();
  readonly scanned = new Map<string, string[]>();
  #bytes = 0;
  #count = 0;

  add(owner: string, file: string, stats = fs.statSync(file)): void {
    const files = this.packages.get(owner) ?? new Map<string, fs.Stats>();
    const name = relative(owner, file);
    if (files.has(name)) return;
    this.packages.set(owner, files.set(name, stats));
    this.#bytes += stats.size;
    if (++this.#count <= MAX_FILES && this.#bytes <= MAX_BYTES) return;
    const limit = this.#count > MAX_FILES ? `${MAX_FILES.toLocaleString('en')} files` : '2 GB';
    throw new ClusterProblem(
      `The tasks' code and packages come to more than ${limit}, which is too much to send to workers. ` +
        `The limit was passed at ${file}. Keep data outside packages, or run without a cluster.`,
    );
  }

  /** Gives the files that it has found. */
  async addFolder(owner: string, top: string): Promise<string[]> {
    const found: string[] = [];
    const folders = [top];
    this.scanned.set(top, []);
    for (const folder of folders) {
      const withheld: string[] = [];
      const names = fs.readdirSync(folder).sort();
      for (const name of names) {
        const path = join(folder, name);
        const stats = isPrivate(name) ? undefined : fs.lstatSync(path);
        if (stats?.isDirectory()) folders.push(path);
        else if (stats?.isFile()) {
          this.add(owner, path, stats);
          found.push(path);
        } else {
          withheld.push(name);
          if (stats?.isSymbolicLink() && statOf(path)) this.reach(path);
        }
        await breathe();
      }
      // An empty folder is not made on a worker.
      if (folder !== top && names.length === 0)
        this.scanned.set(dirname(folder), [...(this.scanned.get(dirname(folder)) ?? []), basename(folder)]);
      else if (withheld.length > 0 || this.scanned.has(folder)) this.scanned.set(folder, withheld);
    }
    return found;
  }

  /** Gives the real path of something that exists, and notes the links on the way to it. */
  reach(path: string): string {
    const real = fs.realpathSync.native(path);
    if (real === path) return real;
    const last = join(this.reach(dirname(path)), basename(path));
    if (last !== real) this.links.set(last, real);
    return real;
  }

  /** Notes what a folder holds, so that a worker can tell what was not sent from what does not exist. */
  scan(folder: string): void {
    if (this.scanned.has(folder)) return;
    if (!statOf(folder)?.isDirectory()) return void this.scanned.set(folder, []);
    try {
      const real = this.reach(folder);
      if (!this.scanned.has(real)) this.scanned.set(real, fs.readdirSync(real).sort());
    } catch {
      // It cannot be listed, so a worker takes nothing in it for absent.
    }
  }

  /** The real folder of the package that a module in `folder` means by `name`. */
  findPackage(name: string, folder: string): string | undefined {
    for (const modules of [...lookupFolders(folder), ...GLOBAL_FOLDERS]) {
      const candidate = join(modules, name);
      if (name.startsWith('@') && statOf(dirname(candidate))) this.scan(dirname(candidate));
      if (statOf(candidate)?.isDirectory()) return this.reach(candidate);
    }
    return undefined;
  }

  /** Scans the places where a module in `folder` looks for packages. */
  scanLookups(folder: string): void {
    // The top folder answers for made-up paths, by which packages test the file system.
    for (const each of ['/', ...lookupFolders(folder), ...GLOBAL_FOLDERS]) this.scan(each);
  }
}
