import { isAbsolute } from 'node:path';
import { fileURLToPath } from 'node:url';
import type { Gate } from '../../../effects/files/calls/patch.js';
import { isWithin } from '../../../effects/files/store/disk.js';
import { callersOf } from './callers.js';
import type { InstalledCode, Miss } from './copy.js';
import { OWN_CODE } from './paths.js';

/** By these, a package chooses the build of its add-on that suits this machine's C library. */
const DESCRIBES_HOST = new Set(['/usr/bin/ldd', '/etc/alpine-release', '/proc/self/exe']);
const LISTS = new Set(['readdir', 'opendir']);
const WATCHES = new Set(['glob', 'statfs', 'watch', 'watchFile']);

function pathOf(value: unknown): string | undefined {
  if (value instanceof URL) return fileURLToPath(value);
  if (value instanceof Uint8Array) return Buffer.from(value).toString();
  return typeof value === 'string' ? value : undefined;
}

/** Serves what packages read as they load from the files that were sent. */
export class LoadTimeReads implements Gate {
  readonly #copy: InstalledCode;
  readonly #miss: (missed: Miss) => never;

  constructor(copy: InstalledCode, miss: (missed: Miss) => never) {
    this.#copy = copy;
    this.#miss = miss;
  }

  translate(path: string): string {
    return this.#copy.there(path);
  }

  /** Node looks for the source map of a CommonJS module beside the place where that seems to lie. */
  forLoader(args: unknown[]): unknown[] {
    const path = pathOf(args[0]);
    return path?.endsWith('.map') && !this.#copy.holds(path) ? args.with(0, this.#copy.here(path)) : args;
  }

  read(name: string, args: unknown[], callee: Function, real: (args: unknown[]) => unknown): unknown {
    const spelling = pathOf(args[0]);
    if (spelling === undefined || DESCRIBES_HOST.has(spelling)) return real(args);
    const [caller = ''] = callersOf(callee, 1);
    if (isWithin(caller, OWN_CODE)) return real(args);
    if (/^node:internal\/(modules|source_map)\//.test(caller)) return real(this.forLoader(args));

    const path = this.#copy.there(isAbsolute(spelling) ? spelling : `${process.cwd()}/${spelling}`);
    if (!this.#canAnswer(name, path, args[1]))
      this.#miss({ reason: `reads ${path} as it loads, which was not sent to the worker`, by: undefined });
    const [, ...rest] = args;
    const done = rest.at(-1);
    if (typeof done === 'function')
      rest[rest.length - 1] = (...results: unknown[]): unknown =>
        done(...results.map((result) => this.#mapPaths(name, result)));
    const fail = (error: unknown): never => {
      throw this.#mapPaths(name, error);
    };
    try {
      // The path is made plain first, so that no `..` leads out of the copy.
      const result = real([
        this.#copy.here(this.#copy.realPath(path, name !== 'lstat' && name !== 'readlink')),
        ...rest,
      ]);
      return result instanceof Promise
        ? result.then((value) => this.#mapPaths(name, value), fail)
        : this.#mapPaths(name, result);
    } catch (error) {
      return fail(error);
    }
  }

  #canAnswer(name: string, path: string, options: unknown): boolean {
    const presence = this.#copy.presenceOf(path);
    if (presence === 'unknown' || WATCHES.has(name) || name === 'readlink') return false;
    const isRecursive = (options as { recursive?: boolean } | undefined)?.recursive === true;
    return presence !== 'folder' || !LISTS.has(name) || this.#copy.isComplete(path, isRecursive);
  }

  #mapPaths(name: string, result: unknown): unknown {
    if (name === 'realpath' && typeof result === 'string') return this.#copy.there(result);
    const holders: unknown[] = name === 'readdir' && Array.isArray(result) ? result : [result];
    for (const holder of holders.filter(
      (each) => each instanceof Error || (name === 'readdir' && each instanceof Object),
    )) {
      for (const key of ['message', 'path', 'parentPath']) {
        const text: unknown = Reflect.get(holder as object, key);
        if (typeof text === 'string') Reflect.set(holder as object, key, this.#copy.mapPaths(text));
      }
    }
    return result;
  }
}
