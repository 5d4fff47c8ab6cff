// Node keeps modules under their paths on this machine. The modules themselves see the master's.
import fs from 'node:fs';
import Module, { isBuiltin } from 'node:module';
import { dirname, join, resolve } from 'node:path';
import { scopeSource } from '../../../effects/files/calls/scope.js';
import { codeOf, isWithin } from '../../../effects/files/store/disk.js';
import { callersOf } from './callers.js';
import { type InstalledCode, type Miss, notSent } from './copy.js';
import { hasModuleSyntax } from './meta.js';
import { lookupFolders, OWN_CODE, packageNameOf } from './paths.js';

const ENDINGS = ['', '.js', '.json', '.node', '/package.json', '/index.js', '/index.json', '/index.node'];

type Parent = NodeJS.Module | null | undefined;
type ResolveOptions = { paths?: string[] } | undefined;

const loader = Module as unknown as {
  _cache: Record<string | symbol, NodeJS.Module | undefined>;
  _load: (...args: unknown[]) => unknown;
  _resolveFilename: (request: string, parent: Parent, isMain: boolean, options: ResolveOptions) => string;
  prototype: { _compile: (this: NodeJS.Module, source: string, file: string, format?: string) => unknown };
};
const { _cache: cache, _load: load, _resolveFilename: resolveFilename } = loader;
const { _compile: compile } = loader.prototype;

/** Whether a module is the worker's own, and did not come from the master. */
export function isOwn(copy: InstalledCode, parent: Parent): boolean {
  if (!parent?.filename || isWithin(parent.filename, OWN_CODE)) return true;
  return !isWithin(parent.filename, copy.root) && cache[parent.filename] === parent;
}

function notFound(request: string, parent: NodeJS.Module, copy: InstalledCode): Error {
  const requireStack: string[] = [];
  for (let each: Parent = parent; each; each = Reflect.get(each, 'parent') as Parent)
    requireStack.push(copy.there(each.filename));
  const message = [`Cannot find module '${request}'\nRequire stack:`, ...requireStack].join('\n- ');
  return Object.assign(new Error(message), { code: 'MODULE_NOT_FOUND', requireStack });
}

/** Gives the file on this machine, or undefined if only the master can tell. */
function resolveSent(
  copy: InstalledCode,
  request: string,
  parent: NodeJS.Module,
  options: ResolveOptions,
): string | undefined {
  const by = copy.there(parent.filename);
  const starts = options?.paths?.map((path) => copy.there(resolve(path))) ?? [dirname(by)];
  const folders = [...starts.flatMap(lookupFolders), ...copy.plan.globalFolders];
  const isPackage = packageNameOf(request) !== undefined;
  const place = isPackage ? copy.findPackage(request, folders) : undefined;
  const paths = isPackage ? [] : starts.map((start) => copy.there(resolve(start, request)));
  const candidates = paths.flatMap((path) => ENDINGS.map((ending) => path + ending));
  const first = candidates.map((path) => copy.presenceOf(path)).find((each) => /file|unknown/.test(each));
  const isMapped = request.startsWith('#');
  if (!isMapped && (place?.presence ?? first) === 'unknown') return undefined;

  const standIn = Object.assign(new Module(copy.here(by)), {
    filename: copy.here(by),
    paths: folders.map((folder) => copy.here(folder)),
  });
  const asked = request.startsWith('/') ? copy.here(request) : request;
  const moved = options?.paths && !isPackage ? { paths: starts.map((start) => copy.here(start)) } : undefined;
  try {
    const file = resolveFilename.call(Module, asked, standIn, false, moved);
    if (copy.holds(file)) return file;
  } catch (error) {
    if (codeOf(error) !== 'MODULE_NOT_FOUND') {
      (error as Error).message = copy.mapPaths((error as Error).message);
      throw error;
    }
  }
  if (isMapped || first === 'file' || (place && !copy.isComplete(place.path, false))) return undefined;
  // The program may have written it since the code was packed, which the file view knows.
  const looked = isPackage ? folders.map((folder) => join(folder, request)) : candidates;
  if (scopeSource() && !place && looked.some((path) => fs.existsSync(path))) return undefined;
  throw notFound(request, parent, copy);
}

/** Whether `import` is following `module.exports = require(...)`, to read the names that are exported. */
function isSeekingExports(): boolean {
  const callers = callersOf(isSeekingExports, 10);
  const inNode = callers.slice(callers.findIndex((file) => file.startsWith('node:internal/modules/')));
  return inNode.find((file) => !file.endsWith('/cjs/loader')) === 'node:internal/modules/esm/translators';
}

/** `require.cache` answers to the master's paths too. */
function mapCache(copy: InstalledCode): void {
  const keyOf = (key: string | symbol): string | symbol =>
    typeof key === 'string' && !(key in cache) && copy.here(key) in cache ? copy.here(key) : key;
  loader._cache = new Proxy(cache, {
    get: (_, key) => cache[keyOf(key)],
    has: (_, key) => keyOf(key) in cache,
    deleteProperty: (_, key) => Reflect.deleteProperty(cache, keyOf(key)),
  });
}

/** Keeps `require` within the code that was sent, and makes CommonJS modules seem to lie on the master. */
export function mapRequire(copy: InstalledCode, miss: (missed: Miss) => never): void {
  /** The first name that a `require` resolves is its own. Any other is for `require.resolve`. */
  let isLoading = false;
  loader._load = (...args) => {
    isLoading = true;
    try {
      return load.apply(Module, args);
    } finally {
      isLoading = false;
    }
  };

  loader._resolveFilename = (request, parent, isMain, options) => {
    const loads = isLoading;
    isLoading = false;
    if (isBuiltin(request) || isOwn(copy, parent))
      return resolveFilename.call(Module, request, parent, isMain, options);
    const file =
      resolveSent(copy, request, parent!, options) ?? miss(notSent(copy.mapPaths(request), undefined));
    return loads || isSeekingExports() ? file : copy.there(file);
  };

  loader.prototype._compile = function (source, file, format) {
    if (!isWithin(file, copy.root)) return compile.call(this, source, file, format);
    if (format === 'module' || (format === undefined && hasModuleSyntax(source))) {
      try {
        return compile.call(this, source, file, format);
      } catch (error) {
        // Node 20 resolves the imports of a required ES module without the hooks.
        if (codeOf(error) !== 'ERR_MODULE_NOT_FOUND') throw error;
        return miss(notSent(`a module for ${copy.there(file)}`, copy.there(file)));
      }
    }
    const filename = copy.there(file);
    const paths = this.paths.filter((path) => isWithin(path, copy.root)).map((path) => copy.there(path));
    Object.assign(this, { id: filename, filename, path: dirname(filename), paths });
    return compile.call(this, source, filename, format);
  };

  mapCache(copy);
}
