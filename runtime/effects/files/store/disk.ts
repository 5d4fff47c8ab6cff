import fs from 'node:fs';

let depth = 0;

/** Whether the runtime itself is using `node:fs`, whose functions call each other through the patched exports. */
export function isBypassing(): boolean {
  return depth > 0;
}

/** Runs synchronous code on the real disk, whether or not this thread has the file view. */
export function bypassingView<Result>(action: () => Result): Result {
  depth++;
  try {
    return action();
  } finally {
    depth--;
  }
}

const USED = [
  'accessSync',
  'chmodSync',
  'closeSync',
  'copyFileSync',
  'existsSync',
  'fchmodSync',
  'fstatSync',
  'ftruncateSync',
  'lchownSync',
  'lstatSync',
  'lutimesSync',
  'mkdirSync',
  'mkdtempSync',
  'openSync',
  'readdirSync',
  'readFileSync',
  'readlinkSync',
  'readSync',
  'realpathSync',
  'renameSync',
  'rmdirSync',
  'rmSync',
  'statfsSync',
  'statSync',
  'symlinkSync',
  'unlinkSync',
  'writeFileSync',
  'writeSync',
] as const;

/** The real `node:fs`. */
export const disk = Object.fromEntries(
  USED.map((name) => {
    const original = fs[name];
    return [name, (...args: unknown[]): unknown => bypassingView(() => Reflect.apply(original, fs, args))];
  }),
) as unknown as Pick<typeof fs, (typeof USED)[number]>;

const realPath = fs.realpathSync.native;

/** True only if it is a directory, and no link leads to it. */
export function isPlainFolder(path: string): boolean {
  try {
    return bypassingView(() => realPath(`${path}/.`)) === path;
  } catch {
    return false;
  }
}

export function withDescriptor<Result>(
  path: string,
  flags: string | number,
  use: (fd: number) => Result,
  mode?: number,
): Result {
  const fd = disk.openSync(path, flags, mode);
  try {
    return use(fd);
  } finally {
    disk.closeSync(fd);
  }
}

export function codeOf(error: unknown): string | undefined {
  return (error as NodeJS.ErrnoException | undefined)?.code;
}

let seen: Map<string, fs.Stats | undefined> | undefined;

/** Runs code that changes no file, and to which the disk may as well stand still: each path is looked at once. */
export function atOneGlance<Result>(action: () => Result): Result {
  const outer = seen;
  seen ??= new Map();
  try {
    return action();
  } finally {
    seen = outer;
  }
}

/** Makes the next look at `path` a fresh one, even within a glance. */
export function lookAgainAt(path: string): void {
  seen?.delete(path);
}

/** Undefined if nothing is there, also because a file stands where a directory is needed. */
export function lstatIfPresent(path: string): fs.Stats | undefined {
  if (seen?.has(path)) return seen.get(path);
  const stats = lstatNow(path);
  seen?.set(path, stats);
  return stats;
}

function lstatNow(path: string): fs.Stats | undefined {
  try {
    return disk.lstatSync(path, { throwIfNoEntry: false });
  } catch (error) {
    if (codeOf(error) === 'ENOTDIR') return undefined;
    throw error;
  }
}

/** Whether `path` is `folder` or lies beneath it. */
export function isWithin(path: string, folder: string): boolean {
  return (
    path.startsWith(folder) &&
    (path.length === folder.length || path[folder.length] === '/' || folder === '/')
  );
}
