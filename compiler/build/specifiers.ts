import { existsSync, realpathSync } from 'node:fs';
import { createRequire, isBuiltin } from 'node:module';
import path from 'node:path';
import { pathToFileURL } from 'node:url';
import { resolve as resolveImport } from 'import-meta-resolve';
import { builtFile, PACKAGE_ROOT } from './own-package.js';
import { isRelative } from './resolver.js';
import type { Reference } from './transpile.js';

/** How the module at `from` names the file `to`. `import` takes a URL and `require` a path. */
export function relativeSpecifier(from: string, to: string, by: Reference['by']): string {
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

/** How the module at `from` names what `source` calls `specifier`, which is no file of the program. */
export function packageSpecifier(
  specifier: string,
  source: string,
  from: string,
  by: Reference['by'],
): string {
  if (isBuiltin(specifier) || path.relative(source, from) === '') return specifier;
  if (!isRelative(specifier)) {
    const name = specifier.split('/', specifier.startsWith('@') ? 2 : 1).join('/');
    const wanted = installedPackage(name, path.dirname(source));
    if (wanted !== undefined && wanted === installedPackage(name, path.dirname(from))) return specifier;
  }
  try {
    return by === 'import'
      ? resolveImport(specifier, pathToFileURL(source).href)
      : createRequire(path.resolve(source)).resolve(specifier);
  } catch {
    // The program gets Node's own error if it ever loads this.
    return specifier;
  }
}

/** For `superscalar/NAME`, the folder of the runtime that a workflow's module means by it. */
export function supportName(specifier: string): string | undefined {
  return /^superscalar\/(\w+)$/.exec(specifier)?.[1];
}

/** The runtime, or a folder of it: by the package's name where that leads to this very copy of it. */
export function runtimeSpecifier(folder: string, part?: string): string {
  const isInstalled = installedPackage('superscalar', folder) === realpathSync.native(PACKAGE_ROOT);
  return isInstalled
    ? `superscalar/${part ?? 'runtime'}`
    : pathToFileURL(builtFile('runtime', part ?? '', 'index.js')).href;
}
