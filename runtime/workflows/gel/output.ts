import fs from 'node:fs';
import path from 'node:path';
import { lstatIfPresent } from '../../effects/files/store/disk.js';
import { digestOfText } from '../reads/facts.js';
import type { Arguments } from './arguments.js';
import { type ContentStore, readEntry, writeEntry } from './contents.js';
import type { Entries, LayerEntry } from './directory.js';
import { problem } from './errors.js';
import { readJson, writeWhole } from './records.js';

const PARTIAL = '.superscalar-partial';
export const OUTPUT_LIST = 'output-';

/** What an earlier run has put in the output: a digest of each entry, and the stamp that it had there. */
type Written = Map<string, readonly [digest: string, stamp: string]>;

/** The earlier results that the workflow no longer makes. */
export interface Superseded {
  /** They are now in `folder`. */
  readonly moved: string[];
  readonly folder: string;
  /** They have been edited, so they stay. */
  readonly edited: string[];
}

/** Each file appears whole. */
export function writeEntries(entries: Entries, folder: string): void {
  fs.mkdirSync(folder, { recursive: true });
  const partial = path.join(folder, PARTIAL);
  fs.rmSync(partial, { force: true });
  try {
    for (const [name, entry] of entries) {
      const file = path.join(folder, name);
      if (entry.kind === 'folder') {
        fs.mkdirSync(file, { recursive: true });
        continue;
      }
      if (entry.kind === 'link') fs.symlinkSync(entry.content, partial);
      else writeEntry(partial, entry);
      fs.renameSync(partial, file);
    }
  } finally {
    fs.rmSync(partial, { force: true });
  }
}

function digestOf({ kind, mode, content }: LayerEntry): string {
  return kind === 'folder' ? kind : digestOfText(`${kind} ${mode} ${content}`);
}

function stampOf(file: string): string {
  const stats = lstatIfPresent(file);
  return stats ? `${stats.ino} ${stats.size} ${stats.mtimeMs} ${stats.ctimeMs}` : '';
}

function digestAt(file: string): string | undefined {
  const stats = fs.lstatSync(file);
  if (stats.isSymbolicLink()) return digestOf({ kind: 'link', content: fs.readlinkSync(file) });
  return stats.isFile() ? digestOf(readEntry(file, stats)) : undefined;
}

function move(from: string, to: string): void {
  fs.rmSync(to, { recursive: true, force: true });
  fs.mkdirSync(path.dirname(to), { recursive: true });
  try {
    fs.renameSync(from, to);
  } catch {
    fs.cpSync(from, to, { verbatimSymlinks: true });
    fs.unlinkSync(from);
  }
}

/** Nothing is deleted, since the input that it was made from may be gone too. */
function supersede(written: Written, entries: Entries, output: string, folder: string): Superseded {
  const superseded: Superseded = { moved: [], edited: [], folder };
  const gone = [...written].filter(
    ([name, [digest]]) =>
      !entries.has(name) || (entries.get(name)!.kind === 'folder') !== (digest === 'folder'),
  );
  // A folder's contents go before it.
  for (const [name, [digest]] of gone.sort(([a], [b]) => (a < b ? 1 : -1))) {
    const file = path.join(output, name);
    const stats = lstatIfPresent(file);
    if (!stats) continue;
    if (stats.isDirectory()) {
      if (digest === 'folder' && fs.readdirSync(file).length === 0) fs.rmdirSync(file);
    } else if (digestAt(file) === digest) {
      move(file, path.join(folder, name));
      superseded.moved.unshift(name);
    } else superseded.edited.unshift(name);
  }
  return superseded;
}

function requireRoom(entries: Entries, { input, output }: Arguments): void {
  const refuse = (file: string, why: string): Error =>
    problem(`The result ${file} cannot be written: ${why}.`, 'Choose an empty output folder.');
  for (const [name, { kind }] of fs.existsSync(output) ? entries : []) {
    const file = path.join(output, name);
    const old = lstatIfPresent(file);
    if (!old) continue;
    // No link is followed, so this is the only way into the input.
    if (file === input) throw refuse(file, 'that is the input folder');
    if (old.isDirectory() !== (kind === 'folder'))
      throw refuse(
        file,
        old.isDirectory() ? 'a folder has its name' : 'it is a folder, and a file or a link has its name',
      );
  }
}

/**
 * Puts the last directory into the output folder, where other files stay. A checkpoint knows which of them an earlier
 * run has made from the same input folder, and which need not be written again.
 */
export function writeOutput(entries: Entries, given: Arguments, store: ContentStore): Superseded | undefined {
  const { input, output } = given;
  if (!store.lasts) {
    requireRoom(entries, given);
    writeEntries(entries, output);
    return undefined;
  }
  const places = [output, input].map((folder) => folder && path.relative(store.folder, folder));
  const list = path.join(store.folder, `${OUTPUT_LIST}${digestOfText(JSON.stringify(places))}.json`);
  const written: Written = new Map(readJson<[string, [string, string]][]>(list));
  const superseded = supersede(written, entries, output, path.join(store.folder, '../superseded'));
  const now: Written = new Map();
  const due = new Map<string, LayerEntry>();
  for (const [name, entry] of entries) {
    const [digest, [oldDigest, oldStamp] = []] = [digestOf(entry), written.get(name)];
    const isThere = digest === oldDigest && stampOf(`${output}/${name}`) === oldStamp;
    now.set(name, [digest, isThere ? oldStamp : 'unfinished']);
    if (!isThere) due.set(name, entry);
  }
  requireRoom(due, given);
  // A run that is killed in between must know which files may be its own, and must not vouch for them.
  writeWhole(list, JSON.stringify([...now]));
  writeEntries(due, output);
  for (const name of due.keys()) now.set(name, [now.get(name)![0], stampOf(`${output}/${name}`)]);
  writeWhole(list, JSON.stringify([...now]));
  return superseded;
}
