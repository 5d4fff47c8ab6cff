import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';

export const OWN_PACKAGE = dirname(createRequire(import.meta.url).resolve('superscalar/package.json'));
export const OWN_CODE = join(OWN_PACKAGE, 'dist');

/** Beside the code on a worker. */
export const PLAN_FILE = '/.superscalar-plan.json';

/** `folder` itself, and each one above it. */
export function foldersUp(folder: string): string[] {
  return dirname(folder) === folder ? [folder] : [folder, ...foldersUp(dirname(folder))];
}

/** Where a module in `folder` looks for packages. */
export function lookupFolders(folder: string): string[] {
  return foldersUp(folder).map((each) => join(each, 'node_modules'));
}

/** Undefined for a path, a URL or an entry of `imports`. */
export function packageNameOf(specifier: string): string | undefined {
  if (/^(\.\.?(\/|$)|[/#]|[a-z][\w+.-]*:|$)/i.test(specifier)) return undefined;
  return specifier.split('/', specifier.startsWith('@') ? 2 : 1).join('/');
}
