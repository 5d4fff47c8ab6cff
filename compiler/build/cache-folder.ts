import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { Failure } from '../diagnostics/failure.js';

export function cacheFolder(): string {
  const user = process.getuid?.();
  const chosen = process.env.SUPERSCALAR_CACHE_DIR;
  const folder = chosen
    ? path.resolve(chosen)
    : path.join(os.tmpdir(), `superscalar-cache-${user ?? 'user'}`);
  const fix = 'Set SUPERSCALAR_CACHE_DIR to a folder of your own.';
  try {
    fs.mkdirSync(folder, { recursive: true, mode: 0o700 });
    fs.accessSync(folder, fs.constants.W_OK);
  } catch {
    throw new Failure(`Cannot write to the cache folder ${folder}.`, fix);
  }
  // We run the code that we find there, and anyone can make a folder in the temporary directory.
  if (!chosen && user !== undefined && fs.lstatSync(folder).uid !== user) {
    throw new Failure(`The cache folder ${folder} belongs to another user.`, fix);
  }
  return fs.realpathSync.native(folder);
}
