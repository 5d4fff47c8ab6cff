import { fileURLToPath } from 'node:url';
import type { Declared } from './effects/files/view.js';

/** A file tag of one call: its direction and kind, and the value of its expression. */
export type PathTag = readonly [Declared['direction'], Declared['kind'], unknown];

/** A tag may give a path, a list of paths, or nothing. `resolve` turns stand-ins into values. */
export function declaredPaths(
  tags: readonly PathTag[],
  resolve: (value: unknown) => unknown = (value) => value,
): Declared[] {
  return tags.flatMap(([direction, kind, tagged]) => {
    const value = resolve(tagged);
    const listed = Array.isArray(value) || value instanceof Set ? [...value].map(resolve) : [value];
    return listed
      .map((path) => (path instanceof URL && path.protocol === 'file:' ? fileURLToPath(path) : path))
      .filter((path): path is string => typeof path === 'string' && path !== '')
      .map((path) => ({ path, direction, kind }));
  });
}

/** The paths that a call of the main program declares. A tag such as `job.source` may fail on these arguments, which the task itself need not. */
export function pathsOf({ surroundings }: { surroundings?: { paths?(): PathTag[] } }): Declared[] {
  try {
    return declaredPaths(surroundings?.paths?.() ?? []);
  } catch {
    return [];
  }
}
