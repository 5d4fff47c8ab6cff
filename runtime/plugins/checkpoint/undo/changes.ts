// Which paths each function of `node:fs` is about to change, and which it reads.

import fs from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { isChange, operandsOf, spellingOf, useOfFlags } from '../../../effects/files/operands.js';
import { lstatIfPresent } from '../../../effects/files/store/disk.js';
import { resolvePath } from '../../../effects/files/store/resolve.js';
import { SYSTEM_PATH } from './format.js';
import { STDIN } from './inputs.js';
import type { Effect } from './log.js';

export type UndoChange = readonly [path: string, effect: Effect];

const { O_APPEND, O_TRUNC, O_WRONLY } = fs.constants;

/** What a write through each open descriptor does. */
export const descriptors = new Map<number, UndoChange>();

const realTree = {
  linkTarget: (path: string): string => (lstatIfPresent(path)?.isSymbolicLink() ? fs.readlinkSync(path) : ''),
  enter(): void {},
};

/** The real path behind an argument, if it is one that can be put back. */
export function locate(given: unknown, followLast = true): string[] {
  const spelling = spellingOf(given);
  if (spelling === undefined || SYSTEM_PATH.test(spelling)) return [];
  if (process.platform === 'win32') return [resolve(spelling)];
  // Nearly always the folder exists and the name is no link, which is quick to find out.
  if (!/(^|\/)\.{0,2}$/.test(spelling) && fs.existsSync(dirname(spelling))) {
    const path = join(fs.realpathSync.native(dirname(spelling)), basename(spelling));
    if (!followLast || realTree.linkTarget(path) === '') return [path];
  }
  return [resolvePath(realTree, process.cwd(), spelling, followLast)];
}

export function descriptorOf(given: unknown): number | undefined {
  const fd = typeof given === 'object' && given !== null && 'fd' in given ? given.fd : given;
  return typeof fd === 'number' ? fd : undefined;
}

/** For a path, a descriptor or a handle. Without an `effect`, it is a write through the descriptor. */
function target(given: unknown, effect: Effect | undefined, followLast = true): UndoChange[] {
  const fd = descriptorOf(given);
  if (fd === undefined) return effect ? locate(given, followLast).map((path) => [path, effect]) : [];
  const open = descriptors.get(fd);
  return open ? [[open[0], effect ?? open[1]]] : [];
}

/** What writing to a file that is opened with these flags does. Undefined if it is only read. */
export function effectOfFlags(flags: unknown): Effect | undefined {
  if (!isChange({ use: useOfFlags(flags) })) return undefined;
  const appends =
    typeof flags === 'string' ? flags.includes('a') : (Number(flags) & (O_APPEND | O_TRUNC)) === O_APPEND;
  return appends ? 'adds' : 'replaces';
}

function option(options: unknown, name: string): unknown {
  return typeof options === 'object' && options !== null ? Reflect.get(options, name) : undefined;
}

function wholeFile(flag: string): (args: unknown[]) => UndoChange[] {
  return ([file, , options]) =>
    target(
      file,
      descriptorOf(file) === undefined ? effectOfFlags(option(options, 'flag') ?? flag) : undefined,
    );
}

/** The path and all beneath it, relative to it. */
function namesIn(path: string): string[] {
  const names = [''];
  for (const name of names) {
    if (!lstatIfPresent(join(path, name))?.isDirectory()) continue;
    for (const child of fs.readdirSync(join(path, name))) names.push(join(name, child));
  }
  return names;
}

/** The paths that the tree at `from` has, or would have, at `to`. */
export function tree(from: unknown, to: unknown): UndoChange[] {
  const names = locate(from, false).flatMap(namesIn);
  return locate(to, false).flatMap((root) => names.map((name): UndoChange => [join(root, name), 'replaces']));
}

function missingFolders(path: string): UndoChange[] {
  return lstatIfPresent(path) ? [] : [...missingFolders(dirname(path)), [path, 'adds']];
}

function removal([path, options]: unknown[]): UndoChange[] {
  return option(options, 'recursive') ? tree(path, path) : target(path, 'replaces', false);
}

/** They change just the files that they are given. */
const PLAIN = ['truncate', 'ftruncate', 'chmod', 'fchmod', 'utimes', 'futimes', 'symlink', 'unlink'];

function plainChanges(name: string, args: unknown[]): UndoChange[] {
  return operandsOf(name, args).flatMap(({ given, use, follows }) =>
    target(given, use === 'describe' ? 'adds' : 'replaces', follows),
  );
}

/** By the name of the function, without `Sync`. */
export const CHANGES: Readonly<Record<string, (args: unknown[]) => UndoChange[]>> = {
  writeFile: wholeFile('w'),
  appendFile: wholeFile('a'),
  // A large file that is opened with `r+` is copied only when it is written.
  open: ([path, flags]) =>
    target(
      path,
      typeof flags === 'string' && flags.includes('r')
        ? effectOfFlags(flags) && 'adds'
        : effectOfFlags(flags),
    ),
  write: ([fd]) => target(fd, undefined),
  writev: ([fd]) => target(fd, undefined),
  ...Object.fromEntries(PLAIN.map((name) => [name, (args: unknown[]) => plainChanges(name, args)])),
  // A copy that fails removes the name, even that of a link.
  copyFile: ([, to]) => [...target(to, 'replaces'), ...target(to, 'replaces', false)],
  cp: ([from, to]) => [...locate(to).map(dirname).flatMap(missingFolders), ...tree(from, to)],
  // The file may be changed through its new name.
  link: ([from, to]) => [...target(from, 'adds', false), ...target(to, 'replaces', false)],
  mkdir: ([path]) => locate(path).flatMap(missingFolders),
  mkdtemp: () => [],
  rename: ([from, to]) => [...tree(from, from), ...tree(from, to)],
  rm: removal,
  rmdir: removal,
};

function source([given]: unknown[]): string[] {
  if (given === 0) return [STDIN];
  return typeof given === 'string' && /^\/dev\/(stdin|fd\/\d+)$/.test(given) ? [given] : locate(given);
}

export function wholeTree([given]: unknown[]): string[] {
  return locate(given).flatMap((root) => namesIn(root).map((name) => join(root, name)));
}

function listing([given, options]: unknown[]): string[] {
  if (!option(options, 'recursive')) return locate(given);
  return wholeTree([given]).filter((path) => lstatIfPresent(path)?.isDirectory());
}

function onlyWrites(flags: unknown): boolean {
  return typeof flags === 'string'
    ? /w|^[^+]*a[^+]*$/.test(flags)
    : (Number(flags) & (O_WRONLY | O_TRUNC)) > 0;
}

/** The files whose contents a function takes, and the folders whose names it does. */
export const READS: Readonly<Record<string, (args: unknown[]) => string[]>> = {
  readFile: source,
  open: (args) => (onlyWrites(args[1]) ? [] : source(args)),
  openAsBlob: source,
  read: ([fd]) => (fd === 0 ? [STDIN] : []),
  readdir: listing,
  opendir: listing,
  copyFile: source,
  cp: wholeTree,
  rename: wholeTree,
};
