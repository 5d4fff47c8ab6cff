import { dirname } from 'node:path';

const MAX_LINKS = 32;

/** The files among which a path is resolved. */
export interface PathTree {
  /** Empty if `path` is no link. */
  linkTarget(path: string): string;
  /** Told of each directory that the path leads through. It may throw. */
  enter(path: string): void;
}

export function childOf(folder: string, name: string): string {
  return folder === '/' ? `/${name}` : `${folder}/${name}`;
}

/** Resolves as the system does, one name at a time: `link/..` is the parent of the link's target. */
export function resolvePath(tree: PathTree, cwd: string, spelling: string, followLast: boolean): string {
  const namesOf = (path: string): string[] => path.split('/').filter(Boolean).reverse();
  const remaining = namesOf(spelling.startsWith('/') ? spelling : `${cwd}/${spelling}`);
  let path = '/';
  let links = 0;
  for (let name = remaining.pop(); name !== undefined; name = remaining.pop()) {
    if (name === '..') path = dirname(path);
    if (name === '..' || name === '.') continue;
    const next = childOf(path, name);
    const isLast = remaining.length === 0;
    const target = isLast && !followLast ? '' : tree.linkTarget(next);
    if (target === '') {
      if (!isLast) tree.enter(next);
      path = next;
      continue;
    }
    if (++links > MAX_LINKS) throw new Error(`${spelling} leads through too many symbolic links`);
    if (target.startsWith('/')) path = '/';
    remaining.push(...namesOf(target.endsWith('/') ? `${target}.` : target));
  }
  return path;
}
