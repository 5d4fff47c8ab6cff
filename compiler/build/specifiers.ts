import { existsSync, realpathSync } from 'node:fs';
import { createRequire, isBuiltin } from 'node:module';
import path from 'node:path';
import { pathToFileURL } from 'node:url';
import { moduleResolve } from 'import-meta-resolve';
import { activeConditions, preservesSymlinks } from '../../runtime/node-flags.js';
import { builtFile, PACKAGE_ROOT } from './own-package.js';
import { isRuntimeCopy } from './runtime-copy.js';
import { packageNameOf } from './package-maps.js';
import { isRelative } from './resolver.js';
import type { ModuleReference } from './transpile.js';

/** How the module at `from` names the file `to`. `import` takes a URL and `require` a path. */
export function relativeSpecifier(from: string, to: string, by: ModuleReference['by']): string {
  const relative = path.relative(path.dirname(from), to);
  // On Windows, another drive has no relative path.
  if (path.isAbsolute(relative)) return by === 'import' ? pathToFileURL(to).href : to;
  const slashed = relative.replaceAll(path.sep, '/');
  const escaped = by === 'import' ? slashed.replace(/[%#?\\\t\n\r]/g, encodeURIComponent) : slashed;
  return escaped.startsWith('../') ? escaped : `./${escaped}`;
}

export function installedPackage(name: string, folder: string): string | undefined {
  const candidate = path.join(folder, 'node_modules', name);
  if (existsSync(candidate)) return realpathSync.native(candidate);
  return path.dirname(folder) === folder ? undefined : installedPackage(name, path.dirname(folder));
}

/** Whether the name of a package means the same to the module at `from` as it does to `source`. */
export function isSeenAlike(specifier: string, source: string, from: string): boolean {
  if (isBuiltin(specifier) || path.relative(source, from) === '') return true;
  if (isRelative(specifier)) return false;
  const name = packageNameOf(specifier);
  const wanted = installedPackage(name, path.dirname(source));
  return wanted !== undefined && wanted === installedPackage(name, path.dirname(from));
}

/** The place of what `source` calls `specifier`, which is no file of the program, under this process's flags. */
export function absoluteSpecifier(specifier: string, source: string, by: ModuleReference['by']): string {
  try {
    if (by === 'require') return createRequire(path.resolve(source)).resolve(specifier);
    const conditions = new Set([...activeConditions(), by]);
    return moduleResolve(specifier, pathToFileURL(source), conditions, preservesSymlinks()).href;
  } catch {
    // The program gets Node's own error if it ever loads this.
    return specifier;
  }
}

/** For `superscalar/NAME`, the folder of the runtime that a workflow's module means by it. */
export function supportName(specifier: string): string | undefined {
  return /^superscalar\/(\w+)$/.exec(specifier)?.[1];
}

/** The runtime, or a folder of it: by the package's name where that leads to this installation or a copy of its runtime. */
export function runtimeSpecifier(folder: string, part?: string): string {
  const found = installedPackage('superscalar', folder);
  return found !== undefined && (found === realpathSync.native(PACKAGE_ROOT) || isRuntimeCopy(found))
    ? `superscalar/${part ?? 'runtime'}`
    : pathToFileURL(builtFile('runtime', part ? `workflows/${part}` : '', 'index.js')).href;
}
