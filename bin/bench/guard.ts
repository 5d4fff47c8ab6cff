import fs from 'node:fs';
import path from 'node:path';
import { listenToFiles } from '../../runtime/effects/files/hook.js';
import { isChange, operandsOf, spellingOf, usesFiles } from '../../runtime/effects/files/operands.js';
import { isWithin } from './mirror.js';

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

/** Calls `stop` before this thread changes anything outside `folder` through `node:fs`. */
export function guardFiles(folder: string, stop: (file: string) => never): void {
  function check(name: string, target: unknown, followsLast: boolean): void {
    const spelling = spellingOf(target);
    if (spelling === undefined) return;
    const given = path.resolve(spelling);
    const isHarmless =
      /^\/dev\/(null|tty|std\w+|fd\/\d+)$/.test(given) || (name === 'mkdir' && fs.existsSync(given));
    const file = realPath(given, followsLast);
    if (!isHarmless && !isWithin(folder, file)) stop(file);
  }

  listenToFiles(usesFiles, ({ name, args }, proceed) => {
    for (const { given, follows } of operandsOf(name, args).filter(isChange)) check(name, given, follows);
    return proceed();
  });
}
