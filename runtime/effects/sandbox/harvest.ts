import type { Stats } from 'node:fs';
import { abandon } from '../io/abandon.js';
import { contentIncludes } from '../files/store/content.js';
import { disk, lstatIfPresent } from '../files/store/disk.js';
import { childOf } from '../files/store/resolve.js';
import type { Content } from '../files/types.js';
import { describeFile, type Mirror, type Need, type Placed, UNREAD } from './mirror.js';

/** What the program reached for and the mirror lacked. Its run counts only if this is empty. */
export function unmetNeeds({ root, placed }: Mirror): Map<string, Need> {
  const needs = new Map<string, Need>();
  for (const [path, what] of placed) {
    const stats = lstatIfPresent(root + path);
    const wasRead = stats?.atimeMs !== UNREAD * 1000;
    if (what.kind === 'tripwire' && (wasRead || !stats.isSymbolicLink())) needs.set(path, 'named');
    if (what.kind !== 'dir' || what.need === 'whole' || path === '/') continue;
    if (!stats?.isDirectory() || wasRead) needs.set(path, 'whole');
  }
  return needs;
}

function isStill(placed: Placed, copy: string, stats: Stats | undefined): boolean {
  if (stats === undefined) return false;
  if (placed.kind === 'dir') return stats.isDirectory();
  if (placed.kind === 'file') return stats.isFile() && describeFile(copy).identity === placed.identity;
  return stats.isSymbolicLink() && (placed.kind === 'tripwire' || disk.readlinkSync(copy) === placed.target);
}

function takeContent({ root, scope }: Mirror, path: string): Content {
  const content = scope.files.staging.take(root + path);
  if (contentIncludes(content, root)) abandon(`starts a program that writes its own directory into ${path}`);
  return content;
}

function harvestFile(mirror: Mirror, path: string, stats: Stats): void {
  const { files, descriptors } = mirror.scope;
  const placed = mirror.placed.get(path);
  const before = placed?.kind === 'file' ? placed : undefined;
  const { state, mode } = describeFile(mirror.root + path);
  if (stats.nlink > 1) abandon(`starts a program that makes a hard link to ${path}`);
  if (state === before?.state && mode === before.mode) return;
  descriptors.beforeChanging(path);
  const hasOwnMode = mode !== (before?.mode ?? 0o666 & ~files.staging.currentUmask());
  if (!before && (hasOwnMode || !mirror.isOutput(path))) requireAbsent(mirror, path);
  // The new mode may be made from the old one.
  if (before && hasOwnMode && files.modeBits(path) !== before.mode)
    abandon(`met an early version of ${path}`);
  if (state !== before?.state)
    files.write(path, takeContent(mirror, path), 'write', undefined, stats.mtimeMs);
  if (hasOwnMode) files.changeMode(path, mode);
}

function requireAbsent({ scope }: Mirror, path: string): void {
  if (scope.files.kind(path) !== 'absent')
    abandon(`starts a program that writes ${path} without seeing the older version`);
}

function harvestDirectory(mirror: Mirror, folder: string, found: [string, Stats][]): void {
  const { files } = mirror.scope;
  for (const name of disk.readdirSync(mirror.root + folder)) {
    const path = childOf(folder, name);
    const placed = mirror.placed.get(path);
    const stats = disk.lstatSync(mirror.root + path);
    if (stats.isFile()) {
      found.push([path, stats]);
    } else if (stats.isDirectory()) {
      const mode = stats.mode & 0o7777;
      if (placed?.kind === 'dir' && placed.mode !== mode)
        abandon(`starts a program that changes the mode of ${path}`);
      if (placed === undefined) {
        if (mode & (files.staging.currentUmask() | 0o7000))
          abandon(`starts a program that sets the mode of ${path}`);
        if (!mirror.isOutput(path) || mirror.namedOutputs.has(path)) requireAbsent(mirror, path);
        files.ensureDirectory(path, mode);
      }
      harvestDirectory(mirror, path, found);
    } else if (placed === undefined) {
      const target = stats.isSymbolicLink() ? disk.readlinkSync(mirror.root + path) : undefined;
      if (target === undefined || target.includes(mirror.root))
        abandon(`starts a program that makes the special file ${path}`);
      requireAbsent(mirror, path);
      files.makeLink(path, target);
    }
  }
}

/** Makes what the program changed in the mirror a part of the transaction. */
export function harvest(mirror: Mirror): void {
  const { files, descriptors } = mirror.scope;
  for (const path of mirror.namedOutputs) {
    // A program that leaves its output alone may have done so because the file was there, or have removed it.
    const placed = mirror.placed.get(path);
    const stats = lstatIfPresent(mirror.root + path);
    const isUntouched =
      placed?.kind === 'file'
        ? stats && describeFile(mirror.root + path).state === placed.state
        : !placed && !stats;
    if (isUntouched && files.kind(path) !== (placed?.kind ?? 'absent'))
      abandon(`met an early version of ${path}`);
  }
  // Entries were placed after their directories, so this takes them out first.
  for (const [path, placed] of [...mirror.placed].reverse()) {
    if (isStill(placed, mirror.root + path, lstatIfPresent(mirror.root + path))) continue;
    descriptors.beforeChanging(path);
    files.remove(path, placed.kind === 'dir' ? 'rmdir' : 'unlink');
    mirror.placed.delete(path);
  }
  const found: [string, Stats][] = [];
  harvestDirectory(mirror, '/', found);
  for (const [path, stats] of found.sort(([, a], [, b]) => a.mtimeMs - b.mtimeMs))
    harvestFile(mirror, path, stats);
}
