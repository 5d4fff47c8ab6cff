// Node's rules for `exports` and `imports`. Unlike Node, they read through a build's host, and want no file to exist.
import { isBuiltin } from 'node:module';
import path from 'node:path';
import { unescape } from 'node:querystring';
import { ts } from '../typescript.js';

type ManifestHost = Pick<ts.ModuleResolutionHost, 'fileExists' | 'readFile' | 'directoryExists'>;
type PackageMapEntry = string | null | PackageMapEntry[] | { readonly [key: string]: PackageMapEntry };
type ConditionTest = (condition: string) => boolean;

interface PackageManifest {
  readonly name?: string;
  readonly main?: string;
  readonly exports?: PackageMapEntry;
  readonly imports?: PackageMapEntry;
}

/** A path or a built-in module, null where nothing is offered, or a fork on one condition. */
export type ConditionalTarget =
  | string
  | null
  | { readonly condition: string; readonly met: ConditionalTarget; readonly unmet: ConditionalTarget };

export function packageNameOf(specifier: string): string {
  return specifier.split('/', specifier.startsWith('@') ? 2 : 1).join('/');
}

export function outcomesOf(choice: ConditionalTarget): string[] {
  if (choice === null) return [];
  return typeof choice === 'string' ? [choice] : [...outcomesOf(choice.met), ...outcomesOf(choice.unmet)];
}

/** All that `resolve` can give, when any condition that is not in `known` may be met. */
export function explore(
  resolve: (test: ConditionTest) => string | null,
  known: ReadonlyMap<string, boolean>,
): ConditionalTarget {
  let condition: string | undefined;
  const outcome = resolve((name) => known.get(name) ?? ((condition ??= name), false));
  if (condition === undefined) return outcome;
  const [met, unmet] = [true, false].map((value) => explore(resolve, new Map(known).set(condition!, value)));
  return JSON.stringify(met) === JSON.stringify(unmet) ? met : { condition, met, unmet };
}

export class PackageMaps {
  readonly #disk: ManifestHost;
  readonly #manifests = new Map<string, PackageManifest>();

  constructor(disk: ManifestHost) {
    this.#disk = disk;
  }

  /** The folder of the package.json that governs this one. */
  scopeOf(folder: string): string | undefined {
    if (path.basename(folder) === 'node_modules') return undefined;
    if (this.#disk.fileExists(path.join(folder, 'package.json'))) return folder;
    return path.dirname(folder) === folder ? undefined : this.scopeOf(path.dirname(folder));
  }

  /** Where a name that is not relative leads from `folder`. Without `exports`, the path may lack its ending. */
  resolve(specifier: string, folder: string, test: ConditionTest): string | null {
    if (isBuiltin(specifier)) return specifier;
    const scope = this.scopeOf(folder);
    if (specifier.startsWith('#')) {
      const target = this.#imported(specifier, scope, test);
      return target === null || path.isAbsolute(target) ? target : this.resolve(target, scope!, test);
    }
    const name = packageNameOf(specifier);
    const isSelf = scope && this.#manifestIn(scope).name === name && this.#manifestIn(scope).exports;
    const root = isSelf ? scope : this.#find(name, folder);
    if (root === undefined) return null;
    const { exports, main } = this.#manifestIn(root);
    const subpath = `.${specifier.slice(name.length)}`;
    if (exports === undefined || exports === null)
      return path.join(root, subpath === '.' ? main || 'index' : subpath);
    const hasSubpaths =
      typeof exports === 'object' && Object.keys(exports).some((key) => key.startsWith('.'));
    return this.#follow(hasSubpaths ? exports : { '.': exports }, subpath, root, test);
  }

  /** The package that an `#import` stands for under all conditions, if there is one. */
  packageBehind(specifier: string, folder: string): string | undefined {
    const choice = explore(
      (test) => this.#imported(specifier, this.scopeOf(folder), test),
      new Map([
        ['node', true],
        ['types', false],
      ]),
    );
    return typeof choice === 'string' && !path.isAbsolute(choice) ? choice : undefined;
  }

  /** A path, or the name of a package. */
  #imported(specifier: string, scope: string | undefined, test: ConditionTest): string | null {
    return scope ? this.#follow(this.#manifestIn(scope).imports, specifier, scope, test) : null;
  }

  #find(name: string, folder: string): string | undefined {
    const root = path.join(folder, 'node_modules', name);
    if (this.#disk.directoryExists?.(root)) return root;
    return path.dirname(folder) === folder ? undefined : this.#find(name, path.dirname(folder));
  }

  #follow(map: PackageMapEntry | undefined, name: string, root: string, test: ConditionTest): string | null {
    const entries = Object.entries(map ?? {}) as [string, PackageMapEntry][];
    const [match] = entries
      .map(([key, entry]) => ({ key, entry, parts: key.split('*') }))
      .filter(({ key, parts: [start, end] }) =>
        end === undefined
          ? key === name
          : name.length >= key.length && name.startsWith(start) && name.endsWith(end),
      )
      .sort(
        (a, b) =>
          a.parts.length - b.parts.length ||
          b.parts[0].length - a.parts[0].length ||
          b.key.length - a.key.length,
      );
    const target = match && choose(match.entry, test);
    if (typeof target !== 'string') return null;
    const [start, end = ''] = match.parts;
    const filled = target.replaceAll('*', () => name.slice(start.length, name.length - end.length));
    if (filled.startsWith('./')) return path.join(root, unescape(filled));
    return name.startsWith('#') && !/^[#./]/.test(filled) ? filled : null;
  }

  #manifestIn(folder: string): PackageManifest {
    if (!this.#manifests.has(folder)) {
      const file = path.join(folder, 'package.json');
      const text = this.#disk.readFile(file) ?? '';
      this.#manifests.set(folder, (ts.parseConfigFileTextToJson(file, text).config ?? {}) as PackageManifest);
    }
    return this.#manifests.get(folder)!;
  }
}

/** Undefined if no condition is met, which lets the search go on. */
function choose(entry: PackageMapEntry, test: ConditionTest): string | null | undefined {
  if (entry === null || typeof entry !== 'object') return entry;
  for (const [key, next] of Object.entries(entry)) {
    const isList = Array.isArray(entry);
    const target = isList || key === 'default' || test(key) ? choose(next, test) : undefined;
    if (isList ? typeof target === 'string' : target !== undefined) return target;
  }
  return undefined;
}
