import { constants } from 'node:fs';
import { resolve } from 'node:path';
import { abandon } from '../../io/abandon.js';
import { disk, isWithin } from '../store/disk.js';
import { childOf, resolvePath } from '../store/resolve.js';
import {
  dataArgument,
  type Flags,
  flagsArgument,
  isCount,
  modeArgument,
  optionsArgument,
  pathArgument,
  unusual,
} from './arguments.js';
import { fail, CallFailure } from './failure.js';
import { exists, findFile, requireUtf8 } from './reading.js';
import type { Scope } from './scope.js';
import { writeStandardStream } from './standard-streams.js';

const TEMPORARY_LETTERS = 'abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789';

function requireAbsent(scope: Scope, path: string): void {
  if (!scope.options.forecasts && scope.files.kind(path) !== 'absent') fail('EEXIST');
}

function fileToWrite(scope: Scope, spelling: unknown, { creates, exclusive }: Flags): string {
  const path = scope.target(pathArgument(spelling), !exclusive);
  if (exclusive) requireAbsent(scope, path);
  if (!creates && scope.files.kind(path) === 'absent') fail('ENOENT');
  return path;
}

export function open(scope: Scope, spelling: unknown, flag: unknown, mode: unknown): number {
  const flags = flagsArgument(flag ?? 'r');
  const bits = modeArgument(mode, 0o666);
  if (flags.writes) return scope.descriptors.openForWriting(fileToWrite(scope, spelling, flags), flags, bits);
  const path = findFile(scope, spelling);
  if (scope.descriptors.isBeingWritten(path)) abandon(`opens ${path} while it is open for writing`);
  return scope.descriptors.openForReading(path);
}

export function writeFile(
  scope: Scope,
  file: unknown,
  data: unknown,
  options: unknown,
  usualFlag: 'w' | 'a',
): void {
  const { encoding, flag, mode } = optionsArgument(options, 'encoding', 'flag', 'mode', 'flush');
  const bytes = dataArgument(data, encoding);
  const flags = flagsArgument(flag ?? usualFlag);
  const bits = modeArgument(mode, 0o666);
  if (file === 1 || file === 2) return writeStandardStream(file, bytes);
  if (typeof file === 'number') {
    scope.descriptors.get(file);
    return disk.writeFileSync(file, bytes);
  }
  if (!flags.truncates && !flags.appends) {
    const fd = open(scope, file, flag, mode);
    disk.writeFileSync(fd, bytes);
    return scope.descriptors.close(fd);
  }
  const { files } = scope;
  const path = fileToWrite(scope, file, flags);
  files.write(path, [files.staging.keep([bytes])], flags.truncates ? 'write' : 'append', bits);
}

export function ftruncate(scope: Scope, fd: unknown, length: unknown = 0): void {
  if (scope.descriptors.get(fd).isTail) abandon('truncates a file that is open for appending');
  disk.ftruncateSync(fd as number, length as number);
}

export function truncate(scope: Scope, spelling: unknown, length: unknown = 0): void {
  if (!isCount(length)) unusual('a length');
  const fd = open(scope, spelling, 'r+', undefined);
  ftruncate(scope, fd, length);
  scope.descriptors.close(fd);
}

function withoutTrailingSlash(spelling: unknown): string {
  return pathArgument(spelling).replace(/(?<=[^/])\/+$/, '');
}

/** Makes every missing directory of a path, without depending on which were missing. */
function ensureDirectories(scope: Scope, spelling: string, mode?: number): void {
  const { files } = scope;
  const cwd = scope.options.cwd();
  const tree = {
    linkTarget(path: string): string {
      const target = scope.linkTarget(path);
      // A dangling link is an error, and not a request to make its target.
      if (target !== '' && scope.find(path).kind !== 'dir') fail('ENOTDIR');
      return target;
    },
    enter: (path: string): void =>
      isWithin(cwd, path) ? scope.enter(path) : files.ensureDirectory(path, mode),
  };
  resolvePath(tree, cwd, `${spelling}/.`, true);
}

/** Returns the first directory that it made, as spelled. */
function makeDirectories(scope: Scope, spelling: string, mode: number): string | undefined {
  if (spelling.includes('//') || spelling.split('/').includes('..')) unusual('a path');
  let first: string | undefined;
  for (const { index, 0: name } of spelling.matchAll(/[^/]+(\/$)?/g)) {
    const part = spelling.slice(0, index + name.length);
    const path = scope.resolve(part, false);
    if (scope.files.kind(path) === 'absent') {
      scope.files.makeDirectory(path, mode);
      first ??= part;
    } else if (scope.find(part).kind !== 'dir') fail('ENOTDIR');
  }
  return first;
}

export function mkdir(
  scope: Scope,
  spelling: unknown,
  options: unknown,
  isResultUsed = (): boolean => true,
): string | undefined {
  const { recursive, mode } = optionsArgument(
    typeof options === 'object' ? options : { mode: options },
    'recursive',
    'mode',
  );
  const bits = modeArgument(mode, 0o777);
  const text = pathArgument(spelling);
  if (scope.options.forecasts) {
    ensureDirectories(scope, text, bits);
  } else if (recursive) {
    try {
      // It costs nothing to depend on a directory that is there already, and finding out about the result does.
      const isThere = scope.files.observer.lower.kind(resolve(scope.options.cwd(), text)) === 'dir';
      if (isThere && exists(scope, `${text}/`)) return undefined;
      if (isResultUsed()) return makeDirectories(scope, text, bits);
      ensureDirectories(scope, text, bits);
    } catch (error) {
      if (error instanceof CallFailure) abandon(`cannot make ${text}`);
      throw error;
    }
  } else {
    const path = scope.resolve(text, false);
    if (scope.files.kind(path) !== 'absent') fail('EEXIST');
    scope.files.makeDirectory(path, bits);
  }
  return undefined;
}

export function mkdtemp(scope: Scope, prefix: unknown, options: unknown): string {
  requireUtf8(optionsArgument(options, 'encoding').encoding);
  if (typeof prefix !== 'string' || prefix.endsWith('X')) unusual('a prefix');
  const { randomInt } = process.getBuiltinModule('node:crypto');
  const letters = Array.from({ length: 6 }, () => TEMPORARY_LETTERS[randomInt(TEMPORARY_LETTERS.length)]);
  const spelling = pathArgument(prefix + letters.join(''));
  const path = scope.target(spelling, false);
  if (scope.files.kind(path) !== 'absent') fail('EEXIST');
  scope.files.makeDirectory(path, 0o700);
  return spelling;
}

export function unlink(scope: Scope, spelling: unknown): void {
  const path = scope.target(pathArgument(spelling), false);
  const kind = scope.options.forecasts ? 'file' : scope.files.kind(path);
  if (kind === 'absent') fail('ENOENT');
  if (kind === 'dir') abandon(`unlinks the directory ${path}`);
  scope.files.remove(path, 'unlink');
}

function directoryToRemove(scope: Scope, spelling: unknown): string {
  const text = withoutTrailingSlash(spelling);
  const path = scope.target(text, false);
  if (isWithin(scope.options.cwd(), path)) abandon('removes the working directory');
  if (text !== pathArgument(spelling) && !['dir', 'absent'].includes(scope.files.kind(path)))
    unusual('a path');
  return path;
}

export function rmdir(scope: Scope, spelling: unknown, options: unknown): void {
  optionsArgument(options);
  const path = directoryToRemove(scope, spelling);
  const kind = scope.files.kind(path);
  if (kind === 'absent') return scope.options.forecasts ? undefined : fail('ENOENT');
  if (kind !== 'dir' || scope.files.list(path).length > 0)
    abandon(`removes ${path}, which is no empty directory`);
  scope.files.remove(path, 'rmdir');
}

function removeTree(scope: Scope, path: string): void {
  const { files } = scope;
  if (files.kind(path) !== 'dir') return files.remove(path, 'unlink');
  for (const name of files.list(path)) removeTree(scope, childOf(path, name));
  files.remove(path, 'rmdir');
}

export function rm(scope: Scope, spelling: unknown, options: unknown): void {
  const { recursive, force = scope.options.forecasts } = optionsArgument(
    options,
    'recursive',
    'force',
    'maxRetries',
    'retryDelay',
  );
  const { files } = scope;
  try {
    const path = directoryToRemove(scope, spelling);
    // Node walks the tree by the path as it was spelled, which must not lead through what is being removed.
    if (recursive && files.linkTarget(path) === '' && !files.isWritable(path))
      requireDirectWay(scope, spelling, path);
    if (force && files.isWritable(path)) return files.remove(path, 'unlink');
    const kind = files.kind(path);
    if (kind === 'absent') fail('ENOENT');
    if (kind === 'dir' && !recursive) abandon(`removes the directory ${path} as a file`);
    if (kind === 'link' && !exists(scope, path)) abandon(`removes the dangling link ${path}`);
    removeTree(scope, path);
  } catch (error) {
    if (!(force && error instanceof CallFailure && error.code === 'ENOENT')) throw error;
  }
}

function requireDirectWay(scope: Scope, spelling: unknown, removed: string): void {
  const tree = {
    linkTarget: (path: string): string => scope.linkTarget(path),
    enter: (path: string): void => (isWithin(path, removed) ? unusual('a path') : undefined),
  };
  resolvePath(tree, scope.options.cwd(), pathArgument(spelling), false);
}

export function rename(scope: Scope, from: unknown, to: unknown): void {
  const { files } = scope;
  const source = scope.target(pathArgument(from), false);
  const target = scope.target(pathArgument(to), false);
  const kind = files.kind(source);
  if (kind === 'absent' && scope.options.forecasts && files.kind(target) !== 'absent') return;
  if (kind === 'absent') fail('ENOENT');
  if (source === target) return;
  if (kind === 'file') files.moveFile(source, target);
  else if (kind === 'dir' && files.kind(target) === 'absent') files.moveDirectory(source, target);
  else abandon(`renames ${source}, which is no plain file`);
}

export function copyFile(scope: Scope, from: unknown, to: unknown, mode: unknown = 0): void {
  if (!isCount(mode) || mode & ~(constants.COPYFILE_EXCL | constants.COPYFILE_FICLONE)) unusual('a mode');
  const { files } = scope;
  const source = findFile(scope, from);
  const target = fileToWrite(scope, to, flagsArgument(mode & constants.COPYFILE_EXCL ? 'wx' : 'w'));
  if (source === target) abandon(`copies ${source} onto itself`);
  const bits = files.modeBits(source);
  files.write(target, files.lastingContent(source), 'write');
  files.changeMode(target, bits);
}

export function chmod(scope: Scope, spelling: unknown, mode: unknown): void {
  // A whole `stats.mode` is often passed, whose type bits the system ignores.
  const bits = modeArgument(isCount(mode) ? mode & 0o7777 : mode);
  const path = findFile(scope, spelling);
  scope.descriptors.beforeChanging(path);
  scope.files.changeMode(path, bits);
}

export function symlink(scope: Scope, target: unknown, spelling: unknown, type: unknown): void {
  if (type != null && type !== 'file' && type !== 'dir') unusual('a type');
  const text = pathArgument(target);
  const path = scope.target(pathArgument(spelling), false);
  requireAbsent(scope, path);
  scope.files.makeLink(path, text);
}
