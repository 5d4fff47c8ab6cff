import { constants, Dirent, type Stats } from 'node:fs';
import { join, resolve } from 'node:path';
import { abandon } from '../../io/abandon.js';
import { bytesOf, sizeOf } from '../store/content.js';
import { disk } from '../store/disk.js';
import { childOf } from '../store/resolve.js';
import type { FileKind } from '../types.js';
import { flagsArgument, isCount, optionsArgument, pathArgument, unusual } from './arguments.js';
import { CallFailure } from './failure.js';
import { type FoundName, inRealOrder } from './listing-order.js';
import type { Invocation } from './operations.js';
import type { Scope } from './scope.js';
import { statsOf } from './stats.js';

const MAX_READ_BYTES = 2 ** 31 - 1;

export function findFile(scope: Scope, spelling: unknown): string {
  const { path, kind } = scope.find(pathArgument(spelling));
  return kind === 'file' ? path : abandon(`uses the directory ${path} as a file`);
}

export function readFile(scope: Scope, file: unknown, options: unknown): Buffer | string {
  const { encoding, flag } = optionsArgument(options, 'encoding', 'flag');
  if (flagsArgument(flag ?? 'r').writes) unusual('flags');
  if (typeof file === 'number') {
    scope.descriptors.get(file);
    return disk.readFileSync(file, { encoding });
  }
  const content = scope.files.content(findFile(scope, file));
  if (sizeOf(content) > MAX_READ_BYTES) unusual('a file');
  const bytes = bytesOf(content);
  return encoding ? bytes.toString(encoding) : bytes;
}

export function exists(scope: Scope, spelling: unknown): boolean {
  if (spelling === '' || spelling === undefined) return false;
  try {
    scope.find(pathArgument(spelling));
    return true;
  } catch (error) {
    if (error instanceof CallFailure) return false;
    throw error;
  }
}

export function access(scope: Scope, spelling: unknown, mode: unknown = constants.F_OK): void {
  if (!isCount(mode) || mode > 7) unusual('a mode');
  const { path } = scope.find(pathArgument(spelling));
  if (mode !== constants.F_OK) scope.requireAccess(path, mode);
}

export function stat(
  scope: Scope,
  spelling: unknown,
  options: unknown,
  follow: boolean,
  isSync: boolean,
): Stats | undefined {
  const { bigint, throwIfNoEntry = true } = optionsArgument(options, 'bigint', 'throwIfNoEntry');
  if (bigint || (!throwIfNoEntry && !isSync)) unusual('options');
  try {
    const { path, kind } = scope.find(pathArgument(spelling), follow);
    return statsOf(scope, path, kind);
  } catch (error) {
    if (!throwIfNoEntry && error instanceof CallFailure && error.code === 'ENOENT') return undefined;
    throw error;
  }
}

export function fstat(scope: Scope, fd: unknown, options: unknown): Stats {
  const { path, isTail } = scope.descriptors.get(fd);
  if (optionsArgument(options, 'bigint').bigint) unusual('options');
  const { size } = disk.fstatSync(fd as number);
  return statsOf(scope, path, 'file', isTail ? scope.files.size(path) + size : size);
}

export function realpath(scope: Scope, spelling: unknown, options: unknown): string {
  const text = pathArgument(spelling);
  // The forms of realpath disagree on whether `..` is taken before links are followed.
  if (text.split('/').includes('..')) unusual('a path');
  requireUtf8(optionsArgument(options, 'encoding').encoding);
  return scope.find(resolve(scope.options.cwd(), text) + (text.endsWith('/') ? '/' : '')).path;
}

export function readlink(scope: Scope, spelling: unknown, options: unknown): string {
  requireUtf8(optionsArgument(options, 'encoding').encoding);
  const { path } = scope.find(pathArgument(spelling), false);
  return scope.files.linkTarget(path) || abandon(`reads ${path} as a link`);
}

export function requireUtf8(encoding: string | undefined): void {
  if (encoding && !/^utf-?8$/i.test(encoding)) unusual('an encoding');
}

const { UV_DIRENT_FILE, UV_DIRENT_DIR, UV_DIRENT_LINK } = constants as unknown as Record<string, number>;
const DIRENT_TYPES: Partial<Record<FileKind, number>> = {
  file: UV_DIRENT_FILE,
  dir: UV_DIRENT_DIR,
  link: UV_DIRENT_LINK,
};

export function readdir(
  invocation: Invocation,
  spelling: unknown,
  options: unknown,
): (string | Dirent)[] | Promise<(string | Dirent)[]> {
  const { scope } = invocation;
  const { encoding, recursive, withFileTypes } = optionsArgument(
    options,
    'encoding',
    'recursive',
    'withFileTypes',
  );
  requireUtf8(encoding);
  if (spelling instanceof Uint8Array && (recursive || withFileTypes)) unusual('a path');
  const base = pathArgument(spelling);
  const top = scope.find(base);
  if (top.kind !== 'dir') abandon(`lists ${top.path}, which is no directory`);

  const found: FoundName[] = [];
  const folders = [{ path: top.path, relative: '' }];
  for (const folder of folders) {
    const parent = folder.relative === '' ? base : join(base, folder.relative);
    for (const name of scope.files.list(folder.path)) {
      const path = childOf(folder.path, name);
      const relative = join(folder.relative, name);
      const kind = recursive || withFileTypes ? scope.files.kind(path) : 'file';
      // Versions of Node differ in which links they follow, and join the names to the path as it was spelled.
      if (!(kind in DIRENT_TYPES) || (recursive && kind === 'link'))
        abandon(`lists ${path}, which is no plain file`);
      if (recursive && kind === 'dir') {
        if (scope.resolve(join(base, relative), true) !== path) unusual('a path');
        folders.push({ path, relative });
      }
      const result = withFileTypes
        ? (Reflect.construct(Dirent, [name, DIRENT_TYPES[kind], parent]) as Dirent)
        : relative;
      found.push({ path: relative, isDirectory: Boolean(recursive) && kind === 'dir', result });
    }
  }
  return inRealOrder(invocation, found, Boolean(withFileTypes));
}
