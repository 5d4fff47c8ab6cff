import { basename, dirname, join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { disk, isWithin, lstatIfPresent } from '../../../effects/files/store/disk.js';
import { OWN_CODE, packageNameOf, PLAN_FILE } from './paths.js';
import type { CodeLayout } from './types.js';

/** `unknown` means that the master may have something there which was not sent. */
export type Presence = 'file' | 'folder' | 'absent' | 'unknown';

/** Code has looked for something that was not sent. `by` is the module that did, if that is known. */
export interface Miss {
  readonly reason: string;
  readonly by: string | undefined;
}

export function notSent(what: string, by: string | undefined): Miss {
  return { reason: `loads ${what}, which was not sent to the worker`, by };
}

/** The part of the master's disk that a worker has under `root`. Its methods take the master's paths. */
export class InstalledCode {
  readonly root: string;
  readonly plan: CodeLayout;
  readonly #rootUrl: string;

  constructor(root: string) {
    this.root = disk.realpathSync(root);
    this.#rootUrl = pathToFileURL(this.root).href;
    this.plan = JSON.parse(disk.readFileSync(this.root + PLAN_FILE, 'utf8')) as CodeLayout;
  }

  /** Whether a real path on this machine is code that the master has too. */
  holds(path: string): boolean {
    return isWithin(path, this.root) || isWithin(path, OWN_CODE);
  }

  /** Where a path of the master's is on this machine. One that is under `root` already stays as it is. */
  here(path: string): string {
    return isWithin(path, this.root) ? path : this.root + path;
  }

  /** The reverse of `here`. */
  there(path: string): string {
    if (isWithin(path, this.root)) return path.slice(this.root.length) || '/';
    return isWithin(path, OWN_CODE) ? this.plan.own + path.slice(OWN_CODE.length) : path;
  }

  /** A text with each path and URL in it as on the master. */
  mapPaths(text: string): string {
    return text.replaceAll(this.#rootUrl, 'file://').replaceAll(this.root, '');
  }

  presenceOf(path: string): Presence {
    const real = this.realPath(path);
    const place = this.here(real);
    if (disk.existsSync(place)) {
      if (!disk.lstatSync(disk.realpathSync(place)).isDirectory()) return 'file';
      // An empty one only hides a package of the worker's.
      if (!real.startsWith('/node_modules/') || disk.readdirSync(place).length > 0) return 'folder';
    }
    return !this.#mayBeWithheld(real) && this.#isKnown(dirname(real)) ? 'absent' : 'unknown';
  }

  /** Whether a folder has all that it has on the master, and with `deeply` those beneath it too. */
  isComplete(folder: string, deeply: boolean): boolean {
    const real = this.realPath(folder);
    const lacksSome = Object.entries(this.plan.scanned).some(
      ([each, names]) => names.length > 0 && (deeply ? isWithin(each, real) : each === real),
    );
    return !lacksSome && this.#isKnown(real);
  }

  /** The first of these folders that may have the package of `specifier`, and whether it was sent. */
  findPackage(
    specifier: string,
    folders: readonly string[],
  ): { path: string; presence: Presence } | undefined {
    const name = packageNameOf(specifier)!;
    for (const folder of folders) {
      for (const path of ['', '.js', '.json', '.node'].map((ending) => join(folder, name + ending))) {
        const presence = this.presenceOf(path);
        if (presence !== 'absent') return { path, presence };
      }
    }
    return undefined;
  }

  /** With the master's links followed, also where they lead to something that was not sent. */
  realPath(path: string, followLast = true): string {
    if (!followLast) return join(this.realPath(dirname(path)), basename(path));
    const { links } = this.plan;
    return path.split('/').reduce((real, name) => links[join(real, name)] ?? join(real, name), '/');
  }

  /** Whether the master has looked into this folder, or would have if it were there. */
  #isKnown(folder: string): boolean {
    if (this.plan.scanned[folder]) return true;
    const parent = dirname(folder);
    return parent !== folder && !this.#mayBeWithheld(folder) && this.#isKnown(parent);
  }

  #mayBeWithheld(path: string): boolean {
    const [folder, name] = [dirname(path), basename(path)];
    const withheld = this.plan.scanned[folder] ?? [];
    if (withheld.includes(name)) return true;
    if (!this.plan.foldsCase) return false;
    const sent = lstatIfPresent(this.here(folder))?.isDirectory() ? disk.readdirSync(this.here(folder)) : [];
    return [...withheld, ...sent].some((each) => each !== name && each.toLowerCase() === name.toLowerCase());
  }
}
