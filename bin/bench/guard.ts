import fs from 'node:fs';
import { syncBuiltinESMExports } from 'node:module';
import path from 'node:path';
import { fileURLToPath } from 'node:url';
import { isWithin } from './mirror.js';

/** For each function of `node:fs`, the positions of the paths that it writes to, through a link if they are one. */
const WRITES_THROUGH = {
  ...Object.fromEntries(
    'appendFile chmod chown open truncate utimes writeFile'.split(' ').map((name) => [name, [0]]),
  ),
  copyFile: [1],
  cp: [1],
  // A second name would be a way to write to the first.
  link: [0, 1],
};
/** The same, for those that make or remove the entry itself. */
const WRITES_ENTRY = {
  ...Object.fromEntries('lchown lutimes mkdir mkdtemp rm rmdir unlink'.split(' ').map((name) => [name, [0]])),
  rename: [0, 1],
  symlink: [1],
};

function realPath(file: string, followsLast: boolean): string {
  const parent = path.dirname(file);
  if (parent === file) return file;
  const place = path.join(realPath(parent, true), path.basename(file));
  if (!followsLast) return place;
  try {
    return fs.realpathSync.native(place);
  } catch (error) {
    // A write through a broken link makes its target.
    const isBroken =
      (error as NodeJS.ErrnoException).code === 'ENOENT' && fs.lstatSync(place, { throwIfNoEntry: false });
    return isBroken ? realPath(path.resolve(path.dirname(place), fs.readlinkSync(place)), true) : place;
  }
}

function opensToRead(flags: unknown): boolean {
  const { O_WRONLY, O_RDWR, O_CREAT, O_TRUNC } = fs.constants;
  if (typeof flags === 'number') return (flags & (O_WRONLY | O_RDWR | O_CREAT | O_TRUNC)) === 0;
  return typeof flags !== 'string' || !/[wa+]/.test(flags);
}

/** Calls `stop` before this thread changes anything outside `folder` through `node:fs`. */
export function guardFiles(folder: string, stop: (file: string) => never): void {
  function check(name: string, target: unknown, followsLast: boolean): void {
    const isPath = typeof target === 'string' || target instanceof Buffer || target instanceof URL;
    if (!isPath) return;
    const given = path.resolve(target instanceof URL ? fileURLToPath(target) : target.toString());
    const isHarmless =
      /^\/dev\/(null|tty|std\w+|fd\/\d+)$/.test(given) || (name === 'mkdir' && fs.existsSync(given));
    const file = realPath(given, followsLast);
    if (!isHarmless && !isWithin(folder, file)) stop(file);
  }

  for (const table of [WRITES_THROUGH, WRITES_ENTRY]) {
    for (const [name, positions] of Object.entries(table)) {
      for (const [holder, key] of [
        [fs, name],
        [fs, `${name}Sync`],
        [fs.promises, name],
      ] as const) {
        const original = Reflect.get(holder, key) as (...args: unknown[]) => unknown;
        const apply = (_: unknown, self: unknown, args: unknown[]): unknown => {
          if (name !== 'open' || !opensToRead(args[1]))
            for (const position of positions) check(name, args[position], table === WRITES_THROUGH);
          return Reflect.apply(original, self, args);
        };
        Reflect.set(holder, key, new Proxy(original, { apply }));
      }
    }
  }
  syncBuiltinESMExports();
}
