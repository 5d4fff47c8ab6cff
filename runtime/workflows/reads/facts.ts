// Questions about the disk, whose answers are short texts that can be stored and compared.
import { createHash, hash } from 'node:crypto';
import { constants, type Stats } from 'node:fs';
import path from 'node:path';
import { codeOf, disk, withDescriptor } from '../../effects/files/store/disk.js';
import { SYSTEM_FOLDER } from '../../effects/files/store/lower-layer.js';
import { stampOf } from '../../effects/files/store/stamps.js';
import type { Aspect } from './uses.js';

/** Where a workflow lies. All are real paths. */
export interface WorkflowPlace {
  /** Paths in this folder are stored relative to it, so that it can be moved. */
  readonly home: string;
  /** The folders that the workflow writes, which are no part of any other. */
  readonly ours: readonly string[];
}

export const ABSENT = 'absent';
/** A larger file counts by its size and time, as does an installed one. */
const MOST_HASHED_BYTES = 256 << 20;
const MOST_TREE_ENTRIES = 20_000;
const MOST_DIGESTS = 50_000;
const chunk = Buffer.allocUnsafeSlow(256 * 1024);
const digests = new Map<string, string>();

export function digestOfText(text: string): string {
  return hash('sha256', text).slice(0, 32);
}

/** Undefined if nothing can be reached there. */
export function statsOf(file: string): Stats | undefined {
  try {
    return disk.statSync(file, { throwIfNoEntry: false });
  } catch (error) {
    if (codeOf(error) === undefined) throw error;
    return undefined;
  }
}

export function isExecutable(file: string): boolean {
  if (!statsOf(file)?.isFile()) return false;
  try {
    disk.accessSync(file, constants.X_OK);
    return true;
  } catch {
    return false;
  }
}

export function findTool(name: string, searchPath: string): string | undefined {
  return searchPath
    .split(path.delimiter)
    .map((folder) => path.resolve(folder, name))
    .find(isExecutable);
}

export function isInstalled(file: string, { home }: WorkflowPlace): boolean {
  return SYSTEM_FOLDER.test(file) && !file.startsWith(`${home}/`);
}

/** A thread reads each version of a file once. */
function digestOfFile(file: string): string {
  const stamp = stampOf(disk.realpathSync(file));
  const known = stamp && digests.get(stamp);
  if (known) return known;
  const sum = createHash('sha256');
  withDescriptor(file, 'r', (fd) => {
    for (let count; (count = disk.readSync(fd, chunk)) > 0;) sum.update(chunk.subarray(0, count));
  });
  const digest = sum.digest('hex').slice(0, 32);
  if (digests.size === MOST_DIGESTS) digests.clear();
  if (stamp) digests.set(stamp, digest);
  return digest;
}

function describeEntry(file: string, place: WorkflowPlace): string {
  const stats = statsOf(file);
  if (!stats) return ABSENT;
  if (!stats.isFile()) return stats.isDirectory() ? 'folder' : 'special';
  const kind = stats.mode & 0o111 ? 'program' : 'file';
  const isHashed = stats.size <= MOST_HASHED_BYTES && !isInstalled(file, place);
  return `${kind} ${stats.size} ${isHashed ? digestOfFile(file) : stats.mtimeMs}`;
}

function namesIn(folder: string, { ours }: WorkflowPlace): string[] {
  return disk
    .readdirSync(folder)
    .filter((name) => name !== '__pycache__' && !ours.includes(path.join(folder, name)))
    .sort();
}

/** Of the names in a folder, those that Python could import. `has` tells whether a relative path exists. */
export function modulesAmong(names: readonly string[], has: (name: string) => boolean): string[] {
  return names.filter((name) => /\.(pyc?|so|(dist|egg)-info)$/.test(name) || has(`${name}/__init__.py`));
}

export function namesListed(aspect: 'listing' | 'modules', folder: string, place: WorkflowPlace): string[] {
  const names = namesIn(folder, place);
  return aspect === 'modules'
    ? modulesAmong(names, (name) => disk.existsSync(path.join(folder, name)))
    : names;
}

/** Undefined if there is too much to look at. */
function describeTree(root: string, place: WorkflowPlace): string | undefined {
  const lines: string[] = [];
  const folders = new Set([disk.realpathSync(root)]);
  for (const folder of folders) {
    for (const name of namesIn(folder, place).filter((each) => each !== '.git' && each !== 'node_modules')) {
      const file = path.join(folder, name);
      const entry = describeEntry(file, place);
      if (lines.push(`${path.relative(root, file)} ${entry}`) > MOST_TREE_ENTRIES) return undefined;
      if (entry === 'folder') folders.add(disk.realpathSync(file));
    }
  }
  return digestOfText(lines.join('\0'));
}

/** Undefined if it cannot be told, which equals no other answer. */
export function answerOf(aspect: Aspect, file: string, place: WorkflowPlace): string | undefined {
  try {
    if (aspect === 'entry') return describeEntry(file, place);
    if (aspect === 'tree') return describeTree(file, place);
    if (aspect === 'target') return disk.readlinkSync(file);
    return digestOfText(namesListed(aspect, file, place).join('/'));
  } catch (error) {
    if (codeOf(error) === undefined) throw error;
    return codeOf(error);
  }
}

/** The text of a file that is small enough to be a script, and has no byte that a script would lack. */
export function scriptText(file: string): string | undefined {
  const stats = statsOf(file);
  if (!stats?.isFile() || stats.size > 1 << 20) return undefined;
  try {
    const text = disk.readFileSync(file, 'utf8');
    return text.includes('\0') ? undefined : text;
  } catch {
    return undefined;
  }
}
