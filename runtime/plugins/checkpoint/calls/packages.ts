import fs from 'node:fs';
import { createRequire, isBuiltin } from 'node:module';
import { dirname, join, sep } from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';
import type { PackageUse } from '../../../manifest.js';
import { activeConditions } from '../../../node-flags.js';
import { digestOfBytes, digestOfData } from '../digest.js';

// A static import would be hoisted in the bundle, and load for tasks that use no package too.
const { moduleResolve } = await import('import-meta-resolve');

export const LOAD = /\b(?:from|import|require)\s*\(?\s*['"]([^'"\n]+)['"]/g;
export const INSTALLED = /^.*[\\/]node_modules[\\/](?:@[^\\/]+[\\/])?[^\\/]+/;

export interface PackageFile {
  name?: string;
  version?: string;
  files?: unknown;
  dependencies?: object;
  optionalDependencies?: object;
  peerDependencies?: object;
}

/** The files that `specifier` can mean in `parent`, to `import` and to `require`. */
export function resolveAll(specifier: string, parent: string): string[] {
  if (isBuiltin(specifier)) return [];
  const ways = [
    () =>
      fileURLToPath(moduleResolve(specifier, new URL(parent), new Set([...activeConditions(), 'import']))),
    () => createRequire(parent).resolve(specifier),
  ];
  return ways.flatMap((resolve) => {
    try {
      const file = fs.realpathSync(resolve());
      return fs.statSync(file).isFile() ? [file] : [];
    } catch {
      return []; // It can be loaded only the other way, or is optional.
    }
  });
}

export function readPackageFile(folder: string): PackageFile | undefined {
  const file = join(folder, 'package.json');
  if (!fs.existsSync(file)) return undefined;
  return JSON.parse(new TextDecoder().decode(fs.readFileSync(file))) as PackageFile;
}

export function dependenciesOf(about: PackageFile): string[] {
  return Object.keys({ ...about.dependencies, ...about.optionalDependencies, ...about.peerDependencies });
}

function findInstalled(name: string, folder: string): string[] {
  const candidate = join(folder, 'node_modules', name);
  if (fs.existsSync(`${candidate}${sep}package.json`)) return [fs.realpathSync(candidate)];
  return dirname(folder) === folder ? [] : findInstalled(name, dirname(folder));
}

/**
 * An installed package is known by its entry file, its version and the versions of all that it depends on.
 * One that is linked, as in a workspace, changes without a new version, so its imports are followed.
 */
function digestOfEntries(entries: readonly string[]): string {
  const files = new Set(entries);
  const folders = new Set<string>();
  const found: unknown[] = [];
  for (const file of files) {
    const bytes = fs.readFileSync(file);
    found.push(digestOfBytes([bytes]).toString('hex'));
    const installed = INSTALLED.exec(file)?.[0];
    if (installed) folders.add(installed);
    for (const [, specifier] of installed ? [] : bytes.toString().matchAll(LOAD))
      for (const next of resolveAll(specifier, pathToFileURL(file).href)) files.add(next);
  }
  for (const folder of folders) {
    const about = readPackageFile(folder);
    if (about === undefined) continue;
    found.push([about.name, about.version]);
    for (const next of dependenciesOf(about).flatMap((name) => findInstalled(name, folder)))
      folders.add(next);
  }
  return digestOfData(found).toString('hex');
}

/** Tells one state of the packages that tasks use from another. */
export class Packages {
  readonly #taskModule: string;
  readonly #known = new Map<string, string>();

  constructor(taskModule: string) {
    this.#taskModule = taskModule;
  }

  digestOf({ specifier, from }: PackageUse): string {
    const name = `${from} ${specifier}`;
    if (!this.#known.has(name)) {
      const parents = [this.#taskModule, new URL(from, this.#taskModule).href];
      const entries = parents.flatMap((parent) => resolveAll(specifier, parent));
      // A bundler may have put the package inside the task module.
      this.#known.set(
        name,
        digestOfEntries(entries.length > 0 ? entries : [fileURLToPath(this.#taskModule)]),
      );
    }
    return this.#known.get(name)!;
  }
}
