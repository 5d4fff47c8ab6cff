import fs from 'node:fs';
import { isBuiltin } from 'node:module';
import { dirname, join, relative, resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import {
  dependenciesOf,
  INSTALLED,
  LOAD,
  type PackageFile,
  readPackageFile,
  resolveAll,
} from '../../checkpoint/calls/packages.js';
import { isWithin } from '../../../effects/files/store/disk.js';
import { Inventory, isPrivate, statOf } from './inventory.js';
import { breathe } from './pace.js';
import { foldersUp, OWN_CODE, OWN_PACKAGE, packageNameOf } from './paths.js';

const SCRIPT = /(\.[cm]?js|\/[^./]+)$/;
const COMMENT_LINE = /^[ \t]*(\/\/|\/\*(?!.*\*\/.*\w)|\* ).*/gm;
/** Ways to name a module that `LOAD` leaves out. Bundlers rename `require`. */
const MENTION = /\b(?:(?:require|meta)\.resolve|_+require\d*|require\$\d+)\(\s*['"]([^'"\n]+)['"]/g;
/** A file's name, or the start of a computed path such as `./locales/${name}.js`. */
const NAMED = /['"`]([\w./@-]+\.\w+(?=['"`])|\.{0,2}[\w./@-]*\w\/(?=['"`$]))/g;
const MAX_NAMED_BYTES = 16 * 1024 * 1024;

/** The modules that a script names, but for Node's own. */
export function specifiersIn(source: string): string[] {
  const code = source.replace(COMMENT_LINE, '');
  const found = [...code.matchAll(LOAD), ...code.matchAll(MENTION)].map(([, specifier]) => specifier);
  return [...new Set(found)].filter((specifier) => !isBuiltin(specifier));
}

function scopeOf(folder: string): string | undefined {
  return foldersUp(folder).find((each) => statOf(join(each, 'package.json'))?.isFile());
}

function aboutPackage(folder: string): PackageFile {
  try {
    return readPackageFile(folder) ?? {};
  } catch {
    return {}; // Node will object to it on a worker, as it does here.
  }
}

/**
 * Finds what modules may load. An installed package goes whole, with all that it depends on. A linked one lives among
 * things that are not for workers, so only what it names or would publish goes.
 */
export class Gatherer {
  readonly inventory = new Inventory();
  readonly #program: readonly string[];
  /** From each package to those that it loads. */
  readonly #uses = new Map<string, Set<string>>();
  readonly #resolved = new Map<string, string[]>();
  readonly #followed = new Set<string>();
  readonly #pending: (() => void | Promise<void>)[] = [];

  /** `program` has the paths of the program's own modules. */
  constructor(program: readonly string[]) {
    this.#program = program;
  }

  /** Gives the packages that `specifier` leads to from one of the program's modules. */
  async enter(specifier: string, parent: string): Promise<string[]> {
    const scope = scopeOf(dirname(parent));
    // It decides what the program's own name, and those in its `imports`, mean.
    if (scope !== undefined) this.inventory.add(scope, join(scope, 'package.json'));
    this.inventory.scanLookups(dirname(parent));
    const owners = this.#resolve(specifier, parent);
    while (this.#pending.length > 0) {
      await this.#pending.pop()!();
      await breathe();
    }
    return owners;
  }

  /** These packages, and all that they may load. */
  closureOf(owners: readonly string[]): string[] {
    const found = new Set(owners);
    for (const owner of found) for (const next of this.#uses.get(owner) ?? []) found.add(next);
    return [...found];
  }

  #resolve(specifier: string, parent: string): string[] {
    const folder = dirname(parent);
    const name = packageNameOf(specifier);
    const isRelative = specifier.startsWith('.') && name === undefined;
    const key = isRelative ? join(folder, specifier) : `${folder}\0${specifier}`;
    if (!this.#resolved.has(key)) {
      const place = name === undefined ? undefined : this.inventory.findPackage(name, folder);
      const files =
        isRelative && statOf(key)?.isFile()
          ? [this.inventory.reach(key)]
          : resolveAll(specifier, pathToFileURL(parent).href);
      const owners = [
        ...(place ? this.#takePackage(place) : []),
        ...files.flatMap((file) => this.#take(file)),
      ];
      this.#resolved.set(key, [...new Set(owners)]);
    }
    return this.#resolved.get(key)!;
  }

  #take(file: string): string[] {
    if (isWithin(file, OWN_CODE)) return this.#takePackage(OWN_PACKAGE);
    const installed = INSTALLED.exec(dirname(file))?.[0];
    const owner = installed ?? this.#linkedOwnerOf(file);
    this.#takePackage(owner);
    if (installed === undefined || owner === OWN_PACKAGE) this.#addLoose(owner, file);
    if (!this.#followed.has(file) && SCRIPT.test(file)) {
      this.#followed.add(file);
      this.#pending.push(() => this.#follow(owner, file, installed === undefined));
    }
    return [owner];
  }

  /** A `package.json` without a name only sets the format of a folder. */
  #linkedOwnerOf(file: string): string {
    const scope = scopeOf(dirname(file));
    if (scope === undefined) return dirname(file);
    const owner = foldersUp(scope).find((folder) => aboutPackage(folder).name !== undefined) ?? scope;
    this.inventory.add(owner, join(scope, 'package.json'));
    return owner;
  }

  #addLoose(owner: string, file: string): void {
    this.inventory.add(owner, file);
    for (const folder of foldersUp(dirname(file))) if (isWithin(folder, owner)) this.inventory.scan(folder);
    this.inventory.scanLookups(dirname(file));
  }

  #takePackage(folder: string): string[] {
    if (this.#uses.has(folder)) return [folder];
    this.#uses.set(folder, new Set());
    const description = join(folder, 'package.json');
    if (statOf(description)) this.inventory.add(folder, description);
    if (folder === OWN_PACKAGE) return [folder];
    const isInstalled = INSTALLED.exec(folder)?.[0] === folder;
    this.#pending.push(() => (isInstalled ? this.#addInstalled(folder) : this.#addPublished(folder)));
    return [folder];
  }

  async #addInstalled(folder: string): Promise<void> {
    await this.inventory.addFolder(folder, folder);
    this.inventory.scanLookups(folder);
    for (const name of dependenciesOf(aboutPackage(folder))) {
      const place = name.startsWith('@types/') ? undefined : this.inventory.findPackage(name, folder);
      if (place === undefined) continue;
      this.#note(folder, this.#takePackage(place));
      if (!INSTALLED.test(place)) this.#note(folder, this.#resolve(name, join(folder, 'package.json')));
    }
  }

  async #addPublished(folder: string): Promise<void> {
    const { files } = aboutPackage(folder);
    if (!Array.isArray(files) || this.#isProject(folder)) return;
    for (const name of files) await this.#addNamed(folder, join(folder, String(name).replace(/\/\*.*/, '')));
  }

  async #follow(owner: string, file: string, isLinked: boolean): Promise<void> {
    const source = fs.readFileSync(file, 'latin1');
    for (const written of specifiersIn(source)) {
      this.#note(owner, this.#resolve(Buffer.from(written, 'latin1').toString(), file));
      await breathe();
    }
    if (!isLinked || this.#isProject(owner)) return;
    for (const name of new Set(Array.from(source.matchAll(NAMED), ([, text]) => text))) {
      const path = resolve(join(dirname(file), name));
      if ((statOf(path)?.size ?? Infinity) > MAX_NAMED_BYTES) continue;
      // What a computed name may load has imports of its own.
      for (const added of await this.#addNamed(owner, path)) this.#take(added);
    }
  }

  async #addNamed(owner: string, path: string): Promise<string[]> {
    const stats = statOf(path);
    const isInside =
      path !== owner && isWithin(path, owner) && !relative(owner, path).split('/').some(isPrivate);
    if (!stats || !isInside || fs.realpathSync.native(path) !== path) return [];
    if (stats.isDirectory()) return this.inventory.addFolder(owner, path);
    if (!stats.isFile()) return [];
    this.#addLoose(owner, path);
    return [path];
  }

  #isProject(folder: string): boolean {
    return this.#program.some((file) => isWithin(file, folder));
  }

  #note(owner: string, used: readonly string[]): void {
    for (const each of used) this.#uses.get(owner)!.add(each);
  }
}
