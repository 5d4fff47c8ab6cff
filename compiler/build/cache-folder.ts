import fs from 'node:fs';
import { cachePath, isTrustedCache } from '../../runtime/cache-folder.js';
import { Failure } from '../diagnostics/failure.js';

export function cacheFolder(): string {
  const folder = cachePath();
  const fix = 'Set SUPERSCALAR_CACHE_DIR to a folder of your own.';
  try {
    fs.mkdirSync(folder, { recursive: true, mode: 0o700 });
    fs.accessSync(folder, fs.constants.W_OK);
  } catch {
    throw new Failure(`Cannot write to the cache folder ${folder}.`, fix);
  }
  if (!isTrustedCache(folder)) throw new Failure(`The cache folder ${folder} belongs to another user.`, fix);
  return fs.realpathSync.native(folder);
}
