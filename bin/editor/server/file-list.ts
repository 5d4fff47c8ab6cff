import { readdirSync, statSync } from 'node:fs';
import path from 'node:path';
import type { FolderEntry } from '../model/protocol.js';
import type { ConfinedFolder } from './folder.js';

const MOST_ENTRIES = 3000;
const MOST_IN_ONE_FOLDER = 500;
const LEFT_OUT = /^\.|^node_modules$|\.(results|failed|checkpoint)$/;

/** What cannot be read, or leads out of the folder, is left out. */
function attempt<Result>(read: () => Result[]): Result[] {
  try {
    return read();
  } catch {
    return [];
  }
}

/** Nearest first, so that a large folder of data does not crowd out the rest. */
export function listFiles(folder: ConfinedFolder): FolderEntry[] {
  const entries: FolderEntry[] = [];
  const folders = new Map([[folder.root, '']]);
  for (const [real, prefix] of folders) {
    if (entries.length >= MOST_ENTRIES) break;
    const names = attempt(() => readdirSync(real)).filter((name) => !LEFT_OUT.test(name));
    for (const name of names.sort().slice(0, MOST_IN_ONE_FOLDER)) {
      const found = attempt((): FolderEntry[] => {
        const file = folder.resolve(path.join(real, name));
        const stats = statSync(file);
        if (stats.isDirectory() && !folders.has(file)) folders.set(file, `${prefix}${name}/`);
        const kind = stats.isDirectory() ? 'folder' : stats.mode & 0o111 ? 'program' : 'file';
        return [{ path: prefix + name, kind, bytes: stats.size }];
      });
      entries.push(...found);
    }
  }
  return entries;
}
