import { createHash, hash, randomUUID } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import { fetchFile, remoteWorker } from '../remote.js';
import type { LayerEntry } from './directory.js';
import { problem } from './errors.js';

/** The folder that keeps the larger files which jobs have made. */
export interface ContentStore {
  readonly folder: string;
  /** Whether it belongs to a checkpoint, and so outlives the run. */
  readonly lasts: boolean;
  /** The folder of this run's stages. It is on the store's file system, so that files can be moved there. */
  readonly stages: string;
}

/** Up to this size, a file takes little more room in its entry than a hash and a path would. */
const INLINE_BYTES = 256;
/** The time, in seconds, that a lasting file has until somebody changes it. */
const UNTOUCHED = 1;
const chunk = Buffer.allocUnsafeSlow(256 * 1024);

/** Each piece is valid until the next is asked for. */
export function* piecesOf(fd: number, from = 0): Generator<Buffer> {
  for (let at = from, count; (count = fs.readSync(fd, chunk, 0, chunk.length, at)) > 0; at += count)
    yield chunk.subarray(0, count);
}

export function withFile<Result>(file: string, flags: string, use: (fd: number) => Result): Result {
  const fd = fs.openSync(file, flags, 0o600);
  try {
    return use(fd);
  } finally {
    fs.closeSync(fd);
  }
}

function hashOf(file: string): string {
  const sum = createHash('sha256');
  withFile(file, 'r', (fd) => {
    for (const piece of piecesOf(fd)) sum.update(piece);
  });
  return sum.digest('hex');
}

/** The entry of a larger file has the file itself as its source. */
export function readEntry(file: string, stats: fs.Stats, knownHash?: string): LayerEntry {
  const mode = stats.mode & 0o777;
  return stats.size <= INLINE_BYTES
    ? { kind: 'file', content: fs.readFileSync(file, 'base64'), mode }
    : { kind: 'file', content: knownHash ?? hashOf(file), mode, source: file };
}

/** Makes a file that does not exist yet. It shares nothing that a write could reach with its source. */
export function writeEntry(file: string, { content, mode, source }: LayerEntry): void {
  if (source === undefined) fs.writeFileSync(file, content, { encoding: 'base64', flag: 'wx' });
  else if (copy(source, file) !== content) {
    fs.rmSync(file);
    throw problem(`${source} changed while the workflow ran.`, 'Run it again.');
  }
  fs.chmodSync(file, mode!);
}

/** Gives the hash of the copy. */
function copy(source: string, file: string): string {
  if (fetchFile(source, file)) return hashOf(file);
  remoteWorker()?.leaveToMaster(`needs ${source}, which the master does not have`);
  // A short file passes through memory, which spares reading it twice.
  const start = chunk.subarray(
    0,
    withFile(source, 'r', (fd) => fs.readSync(fd, chunk)),
  );
  if (start.length === chunk.length) {
    fs.copyFileSync(source, file, fs.constants.COPYFILE_FICLONE | fs.constants.COPYFILE_EXCL);
    return hashOf(file);
  }
  fs.writeFileSync(file, start, { flag: 'wx', mode: 0o600 });
  return hash('sha256', start);
}

export function isUntouched(kept: string, size: number): boolean {
  const stats = fs.statSync(kept, { throwIfNoEntry: false });
  return stats?.mtimeMs === UNTOUCHED * 1000 && stats.size === size;
}

/** Gives its size. What a remote job has made comes without the mark. */
export function markUntouched(kept: string): number {
  const { mtimeMs, size } = fs.statSync(kept);
  if (mtimeMs !== UNTOUCHED * 1000) fs.utimesSync(kept, UNTOUCHED, UNTOUCHED);
  return size;
}

/** Moves a job's file to the store, and gives its new path. */
export function keep({ folder, lasts }: ContentStore, file: string, stats: fs.Stats, digest: string): string {
  const remote = remoteWorker();
  if (remote) return remote.deliver(file, path.join(folder, randomUUID()));
  // A name of its own lets it be deleted as soon as its branch is done with it.
  const kept = path.join(folder, lasts ? digest : randomUUID());
  if (lasts && isUntouched(kept, stats.size)) {
    fs.unlinkSync(file);
    return kept;
  }
  const moved = stats.nlink > 1 ? `${file}.${randomUUID()}` : file;
  if (moved !== file) {
    // Another name for it could be used to change it.
    fs.copyFileSync(file, moved, fs.constants.COPYFILE_FICLONE);
    fs.unlinkSync(file);
  }
  if (lasts) fs.utimesSync(moved, UNTOUCHED, UNTOUCHED);
  fs.renameSync(moved, kept);
  return kept;
}
