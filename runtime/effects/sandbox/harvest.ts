import { abandon } from '../io/abandon.js';
import { contentIncludes } from '../files/store/content.js';
import { disk, lstatIfPresent } from '../files/store/disk.js';
import type { Content } from '../files/types.js';
import type { Mirror, MirrorNeed } from './mirror.js';
import { type Found, isStill, isWritten } from './private-folder.js';

/** What the program reached for and the mirror lacked. Its run counts only if this is empty. */
export function unmetNeeds({ folder, whole }: Mirror): Map<string, MirrorNeed> {
  const needs = new Map<string, MirrorNeed>(folder.tripped().map((path) => [path, 'named']));
  for (const [path, { kind }] of folder.placed)
    if (kind === 'dir' && !whole.has(path) && path !== '/' && folder.wasRead(path)) needs.set(path, 'whole');
  return needs;
}

function takeContent({ root, scope }: Mirror, path: string): Content {
  const content = scope.files.staging.take(root + path);
  if (contentIncludes(content, root)) abandon(`starts a program that writes its own directory into ${path}`);
  return content;
}

function harvestFile(mirror: Mirror, found: Found): void {
  const { files, descriptors } = mirror.scope;
  const { path, before } = found;
  const stats = found.stats!;
  const mode = stats.mode & 0o7777;
  const oldMode = before?.kind === 'file' ? before.stats.mode & 0o7777 : undefined;
  if (stats.nlink > 1) abandon(`starts a program that makes a hard link to ${path}`);
  if (!isWritten(found) && mode === oldMode) return;
  descriptors.beforeChanging(path);
  const hasOwnMode = mode !== (oldMode ?? 0o666 & ~files.staging.currentUmask());
  if (!before && (hasOwnMode || !mirror.isOutput(path))) requireAbsent(mirror, path);
  // The new mode may be made from the old one.
  if (before && hasOwnMode && files.modeBits(path) !== oldMode) abandon(`met an early version of ${path}`);
  if (isWritten(found)) files.write(path, takeContent(mirror, path), 'write', undefined, stats.mtimeMs);
  if (hasOwnMode) files.changeMode(path, mode);
}

function requireAbsent({ scope }: Mirror, path: string): void {
  if (scope.files.kind(path) !== 'absent')
    abandon(`starts a program that writes ${path} without seeing the older version`);
}

function harvestDirectory(mirror: Mirror, { path, before, stats }: Found): void {
  const { files } = mirror.scope;
  const mode = stats!.mode & 0o7777;
  if (before?.kind === 'dir' && before.mode !== mode)
    abandon(`starts a program that changes the mode of ${path}`);
  if (before) return;
  if (mode & (files.staging.currentUmask() | 0o7000))
    abandon(`starts a program that sets the mode of ${path}`);
  if (!mirror.isOutput(path) || mirror.namedOutputs.has(path)) requireAbsent(mirror, path);
  files.ensureDirectory(path, mode);
}

function harvestLink(mirror: Mirror, { path, stats }: Found): void {
  const target = stats?.isSymbolicLink() ? disk.readlinkSync(mirror.root + path) : undefined;
  if (target === undefined || target.includes(mirror.root))
    abandon(`starts a program that makes the special file ${path}`);
  requireAbsent(mirror, path);
  mirror.scope.files.makeLink(path, target);
}

/** Makes what the program changed in the mirror a part of the transaction. */
export function harvest(mirror: Mirror): void {
  const { root, folder } = mirror;
  const { files, descriptors } = mirror.scope;
  for (const path of mirror.namedOutputs) {
    // A program that leaves its output alone may have done so because the file was there, or have removed it.
    const found = { path, before: folder.placed.get(path), stats: lstatIfPresent(root + path) };
    const isLeftAlone = found.before ? !isWritten(found) : !found.stats;
    if (isLeftAlone && files.kind(path) !== (found.before?.kind ?? 'absent'))
      abandon(`met an early version of ${path}`);
  }
  const all = [...folder.scan()];
  const replaced = new Set(all.filter((found) => found.before && !isStill(root, found)));
  // What a directory holds goes before it.
  for (const { path, before } of [...replaced].sort((a, b) => b.path.length - a.path.length)) {
    descriptors.beforeChanging(path);
    files.remove(path, before!.kind === 'dir' ? 'rmdir' : 'unlink');
  }
  const left = all.flatMap((found) =>
    !replaced.has(found) ? found : found.stats ? { ...found, before: undefined } : [],
  );
  for (const found of left) {
    if (found.stats?.isDirectory()) harvestDirectory(mirror, found);
    else if (!found.stats?.isFile() && !found.before) harvestLink(mirror, found);
  }
  const written = left.filter(({ stats }) => stats?.isFile());
  for (const found of written.sort((a, b) => a.stats!.mtimeMs - b.stats!.mtimeMs)) harvestFile(mirror, found);
}
