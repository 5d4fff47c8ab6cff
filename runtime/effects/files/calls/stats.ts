import { constants, type Stats } from 'node:fs';
import { abandon } from '../../io/abandon.js';
import { disk, lstatIfPresent } from '../store/disk.js';
import type { FileKind } from '../types.js';
import { currentScope, type Scope } from './scope.js';

const TYPE_BITS: Partial<Record<FileKind, number>> = {
  file: constants.S_IFREG,
  dir: constants.S_IFDIR,
  link: constants.S_IFLNK,
};
const DETAIL = /^(dev|nlink|uid|gid|rdev|blksize|ino|size|blocks|(a|m|c|birth)time(Ms)?)$/;

/**
 * Stats on which the call depends field by field, as it reads them. Most tasks want only a size or a
 * type, and those are the same in a version that the main program has yet to write.
 */
export function statsOf(scope: Scope, path: string, kind: FileKind, fileSize?: number): Stats {
  const { files } = scope;
  const stats = lstatIfPresent(path) ?? disk.lstatSync('/');
  const type = TYPE_BITS[kind] ?? 0;
  stats.mode = type | (stats.mode & 0o7777);
  if (kind === 'file') stats.size = fileSize ?? files.size(path);
  const revision = files.revision;

  const settle = (field: string | symbol): void => {
    if (typeof field !== 'string' || (field === 'size' && kind === 'file')) return;
    if (field !== 'mode' && !DETAIL.test(field)) return;
    if (currentScope() !== scope) abandon(`keeps the stats of ${path} from an earlier call`);
    scope.guarded(() => {
      // The stats are of the moment at which they were taken, and the answers are of now.
      if (files.hasChangedSince(revision, path))
        abandon(`reads the ${field} that ${path} had before it changed`);
      if (field === 'mode') return void (stats.mode = type | files.modeBits(path));
      if (files.own(path) || files.hasChangedSince(0, path))
        abandon(`reads the ${field} of ${path}, which it changed`);
      const isDate = field.endsWith('time');
      const value = files.observer.ask(`stat:${isDate ? `${field}Ms` : field}`, path) as number;
      Reflect.set(stats, field, isDate ? new Date(Math.round(value)) : value);
    });
  };
  return new Proxy(stats, {
    get(target, field) {
      settle(field);
      const value: unknown = Reflect.get(target, field);
      const isTypeTest = typeof value === 'function' && String(field).startsWith('is');
      return isTypeTest ? (value as () => boolean).bind(target) : value;
    },
    getOwnPropertyDescriptor(target, field) {
      settle(field);
      return Reflect.getOwnPropertyDescriptor(target, field);
    },
    set: () => abandon(`changes the stats of ${path}`),
  });
}
