// V8's bytecode for large scripts, in the cache. The compiler writes it, and a built program only reads it.
import { hash } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import { fileURLToPath } from 'node:url';
import { cachedDataVersionTag } from 'node:v8';
import { Script } from 'node:vm';
import { cachePath, isTrustedCache } from './cache-folder.js';

const CHECKSUM_BYTES = 20;

/** The bundles that every run loads, under `dist/runtime`. The build turns each into a script, `NAME.body.js`. */
export const PRECOMPILED_BUNDLES = ['index', 'entries/job', 'entries/scout', 'entries/coordinator'] as const;

/** V8 checks the version and flags of bytecode, but not the processor. */
export const PLATFORM = `${process.version} ${process.arch}`;

/** The name of a script's bytecode in the cache. V8 would take it for that of any source of the same length. */
export function bytecodeName(file: string): string {
  const identity = [file, fs.statSync(file).ctimeMs, PLATFORM, cachedDataVersionTag()];
  return `${hash('sha1', JSON.stringify(identity))}.bytecode`;
}

/** V8 does not check its bytecode, and would crash at every start if the file were damaged. */
export function withChecksum(bytecode: Buffer): Buffer {
  return Buffer.concat([bytecode, hash('sha1', bytecode, 'buffer')]);
}

/** Undefined if there is none that can be used. */
export function cachedBytecode(file: string): Buffer | undefined {
  try {
    const folder = cachePath();
    if (!isTrustedCache(folder)) return undefined;
    const bytes = fs.readFileSync(path.join(folder, bytecodeName(file)));
    const bytecode = bytes.subarray(0, -CHECKSUM_BYTES);
    return hash('sha1', bytecode, 'buffer').equals(bytes.subarray(bytecode.length)) ? bytecode : undefined;
  } catch {
    return undefined;
  }
}

/** Loads the bundle `name`, which lies beside `url`. The package holds its bytecode for the platform that built it. */
export function loadBundle(
  url: string,
  name: string,
  builtOn: string,
  importModule: (specifier: string) => Promise<unknown>,
): unknown {
  const body = new URL(`${name}.body.js`, url);
  const cachedData =
    builtOn === PLATFORM
      ? fs.readFileSync(new URL(`${name}.bytecode`, url))
      : cachedBytecode(fileURLToPath(body));
  const script = new Script(fs.readFileSync(body, 'utf8'), { filename: body.href, cachedData });
  const run = script.runInThisContext() as (url: string, require: (specifier: string) => unknown) => unknown;
  return run(url, (specifier) => ({
    // oxlint-disable-next-line unicorn/no-thenable -- esbuild copies what `require` gives, which would break a promise.
    then: (resolve: () => void, reject: () => void) => importModule(specifier).then(resolve, reject),
  }));
}
