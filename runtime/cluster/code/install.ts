import { copyFile, mkdir } from 'node:fs/promises';
import { dirname } from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';
import type { Code } from './types.js';

/**
 * On a worker. Lays the code out under `root`, each file at its path on the master, and gives the URL of the task
 * module there. `files` has the file of each parcel, in order.
 */
export async function installCode(code: Code, files: readonly string[], root: string): Promise<string> {
  const taskModule = root + fileURLToPath(code.taskModule);
  await mkdir(dirname(taskModule), { recursive: true });
  await copyFile(files[0], taskModule);
  return pathToFileURL(taskModule).href;
}
