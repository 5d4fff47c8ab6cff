// Keeps `import` within the code that was sent. It runs on a thread of its own, one for each of the pool's.
import { isBuiltin, type ResolveFnOutput, type ResolveHook } from 'node:module';
import { dirname } from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';
import type { MessagePort } from 'node:worker_threads';
import { codeOf, isWithin } from '../../../effects/files/store/disk.js';
import { InstalledCode, notSent } from './copy.js';
import { lookupFolders, OWN_CODE, packageNameOf } from './paths.js';

export interface HookData {
  readonly root: string;
  /** Takes each `Miss`. */
  readonly port: MessagePort;
}

let copy: InstalledCode;
let port: MessagePort;
/** The modules of the worker's own packages. */
const own = new Set<string>();

export function initialize(data: HookData): void {
  copy = new InstalledCode(data.root);
  port = data.port;
}

function urlHere(url: URL): string {
  return pathToFileURL(copy.here(fileURLToPath(url))).href + url.search + url.hash;
}

export const resolve: ResolveHook = async (specifier, context, next) => {
  if (isBuiltin(specifier) || specifier.startsWith('data:')) return next(specifier, context);
  const { parentURL = '' } = context;
  const parent = parentURL.startsWith('file:') ? fileURLToPath(parentURL) : undefined;
  if (parent !== undefined && (isWithin(parent, OWN_CODE) || own.has(parentURL))) {
    const found = await next(specifier, context);
    if (found.url.startsWith('file:') && !copy.holds(fileURLToPath(found.url))) own.add(found.url);
    return found;
  }

  const by = parent && copy.there(parent);
  function miss(): never {
    const missed = notSent(copy.mapPaths(specifier), by);
    port.postMessage(missed);
    throw new Error(`The task ${missed.reason}.`);
  }
  if (by === undefined) return miss();
  const name = packageNameOf(specifier);
  const place = name === undefined ? undefined : copy.findPackage(specifier, lookupFolders(dirname(by)));
  if (place?.presence === 'unknown') return miss();

  let found: ResolveFnOutput | undefined;
  try {
    const url = /^(file:|\/)/.test(specifier) ? urlHere(new URL(specifier, 'file:///')) : specifier;
    found = await next(url, { ...context, parentURL: pathToFileURL(copy.here(by)).href });
  } catch (error) {
    if (codeOf(error) !== 'ERR_MODULE_NOT_FOUND') {
      (error as Error).message = copy.mapPaths((error as Error).message);
      throw error;
    }
  }
  if (found && (!found.url.startsWith('file:') || copy.holds(fileURLToPath(found.url)))) return found;
  // The program may have written a module since the code was packed.
  if (name === undefined || place) return miss();
  const message = `Cannot find package '${name}' imported from ${by}`;
  throw Object.assign(new Error(message), { code: 'ERR_MODULE_NOT_FOUND' });
};
