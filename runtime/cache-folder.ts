import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';

/** Where compiled programs, bytecode and archives are kept between runs. It may not exist yet. */
export function cachePath(): string {
  const chosen = process.env.SUPERSCALAR_CACHE_DIR;
  return chosen
    ? path.resolve(chosen)
    : path.join(os.tmpdir(), `superscalar-cache-${process.getuid?.() ?? 'user'}`);
}

/** We run the code that we find there, and anyone can make a folder in the temporary directory. */
export function isTrustedCache(folder: string): boolean {
  const user = process.getuid?.();
  return (
    Boolean(process.env.SUPERSCALAR_CACHE_DIR) || user === undefined || fs.lstatSync(folder).uid === user
  );
}
