// Each version of Node, and each form of `readdir`, lists a tree in an order of its own. So the real function is
// asked, about an outline of the tree.
import fs, { type Dirent } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import { promisify } from 'node:util';
import { bypassingView, disk } from '../store/disk.js';
import { removeFolder } from '../store/staging.js';
import type { Invocation } from './operations.js';

type ListedName = (string | Dirent)[];
type Lister = (path: string, options: object) => ListedName | Promise<ListedName>;

const REAL = { sync: fs.readdirSync, callback: promisify(fs.readdir), promise: fs.promises.readdir };

export interface FoundName {
  /** From the top of the tree. */
  readonly path: string;
  readonly isDirectory: boolean;
  readonly result: string | Dirent;
}

/** `found` has the entries of each directory together and in order, after the directory itself. */
export function inRealOrder(
  { scope, form }: Invocation,
  found: readonly FoundName[],
  withFileTypes: boolean,
): ListedName | Promise<ListedName> {
  if (!found.some(({ isDirectory }) => isDirectory)) return found.map(({ result }) => result);
  const outline = scope.files.staging.newPath();
  disk.mkdirSync(outline);
  // One file stands for all that follow it in its directory, up to the next subdirectory.
  const groups = new Map<string, ListedName>();
  let group: ListedName = [];
  for (const [index, { path, isDirectory, result }] of found.entries()) {
    const last = found[index - 1] as FoundName | undefined;
    if (isDirectory || !last || last.isDirectory || dirname(last.path) !== dirname(path)) {
      if (isDirectory) disk.mkdirSync(join(outline, path));
      else disk.writeFileSync(join(outline, path), '');
      groups.set(path, (group = []));
    }
    group.push(result);
  }
  const expand = (listed: ListedName): ListedName => {
    removeFolder(outline);
    return listed.flatMap((one) =>
      groups.get(typeof one === 'string' ? one : relative(outline, join(one.parentPath, one.name)))!,
    );
  };
  const listed = bypassingView(() => (REAL[form] as Lister)(outline, { recursive: true, withFileTypes }));
  if (Array.isArray(listed)) return expand(listed);
  scope.pending++;
  return listed
    .then(expand)
    .catch(() => (scope.giveUpQuietly('could not list a tree ahead of its turn'), []))
    .finally(() => scope.pending--);
}
