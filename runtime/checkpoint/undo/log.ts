import fs from 'node:fs';
import { join, resolve } from 'node:path';
import { crc32 } from 'node:zlib';
import { chunksOf } from '../../files/store/content.js';
import { lstatIfPresent } from '../../files/store/disk.js';
import { digestOfData } from '../digest.js';
import { formatSize } from '../sizes.js';
import {
  CELL_BYTES,
  encodeEntry,
  logFile,
  sameStamp,
  SIGNATURE,
  stampOf,
  writeCell,
  type Cell,
  type Entry,
  type Original,
  type OriginalFile,
} from './format.js';

/** `adds` leaves the bytes that are there as they are. `made` is something new whose name was not known before. */
export type Effect = 'adds' | 'replaces' | 'made';

const ARGUMENTS = 'arguments';

/** Programs that share a checkpoint do not undo each other's runs. */
export function undoFolderOf(program: string, cwd: string): string {
  return `undo-${digestOfData([resolve(program), cwd]).toString('hex', 0, 8)}`;
}

export function noteArguments(folder: string, programArguments: readonly string[]): void {
  fs.mkdirSync(folder, { recursive: true, mode: 0o700 });
  fs.writeFileSync(join(folder, ARGUMENTS), digestOfData(programArguments), { mode: 0o600 });
}

export function hadArguments(folder: string, programArguments: readonly string[]): boolean {
  const file = join(folder, ARGUMENTS);
  return fs.existsSync(file) && fs.readFileSync(file).equals(digestOfData(programArguments));
}

export function checksumOf(file: string, size: number): number {
  let checksum = 0;
  for (const chunk of chunksOf([{ file, size }])) checksum = crc32(chunk, checksum);
  return checksum;
}

/** Written ahead of each change that this process makes to files, so that the next run can take them all back. */
export class UndoLog {
  readonly #folder: string;
  readonly #limit: number;
  readonly #warn: (message: string) => void;
  readonly #entries = new Map<string, Entry>();
  /** How many changes to each path are under way. */
  readonly #busy = new Map<string, number>();
  #fd: number | undefined;
  #end = 0;
  #copies = 0;
  #copiedBytes = 0;
  #isOver = false;

  constructor(folder: string, limit: number, warn: (message: string) => void) {
    this.#folder = folder;
    this.#limit = limit;
    this.#warn = warn;
  }

  /** `path` leads through no symbolic link. */
  begin(path: string, effect: Effect): void {
    if (this.#isOver) return;
    const others = this.#busy.get(path) ?? 0;
    this.#busy.set(path, others + 1);
    this.#guard(path, () => {
      const entry = this.#entries.get(path);
      const stamp = stampOf(lstatIfPresent(path));
      const isShared =
        entry !== undefined && (entry.cell.isShared || (others === 0 && !sameStamp(stamp, entry.cell)));
      const cell = { ...stamp, isBusy: true, isShared };
      let original = entry?.original ?? (effect === 'made' ? { kind: 'absent' } : describe(path));
      if (original?.kind === 'file' && !original.copy && effect === 'replaces')
        original = this.#copy(path, original);
      if (entry && original === entry.original) writeCell(this.#fd!, entry, cell);
      else if (original) this.#append(path, original, cell);
    });
  }

  end(path: string): void {
    if (this.#isOver) return;
    const others = this.#busy.get(path)! - 1;
    if (others > 0) return void this.#busy.set(path, others);
    this.#busy.delete(path);
    const entry = this.#entries.get(path);
    if (entry)
      this.#guard(path, () =>
        writeCell(this.#fd!, entry, { ...entry.cell, ...stampOf(lstatIfPresent(path)), isBusy: false }),
      );
  }

  /** The run has finished, and its changes stay. */
  discard(): void {
    this.#isOver = true;
    // First, so that a kill leaves no log without its copies.
    fs.rmSync(logFile(this.#folder), { force: true });
    fs.rmSync(this.#folder, { recursive: true, force: true });
  }

  /** Half an undoing could remove a file that was moved and fail to bring it back, so one gap ends the log. */
  #guard(path: string, write: () => void): void {
    try {
      write();
    } catch (error) {
      const reason = (error as Error).message;
      this.#isOver = true;
      this.#warn(
        `the checkpoint cannot keep ${path} as it was (${reason}). If this run is cut short, the next will start from the files as they are then.`,
      );
      try {
        this.#append(path, { kind: 'lost', reason }, { size: 0, mtimeMs: 0, isBusy: false, isShared: false });
      } catch {
        fs.rmSync(logFile(this.#folder), { force: true });
      }
    }
  }

  #open(): number {
    if (this.#fd === undefined) {
      fs.mkdirSync(this.#folder, { recursive: true, mode: 0o700 });
      this.#fd = fs.openSync(logFile(this.#folder), 'w', 0o600);
      this.#write(SIGNATURE);
    }
    return this.#fd;
  }

  #write(bytes: Buffer): void {
    if (fs.writeSync(this.#open(), bytes, 0, bytes.length, this.#end) < bytes.length)
      throw new Error('its disk is full');
    this.#end += bytes.length;
  }

  #append(path: string, original: Original, cell: Cell): void {
    this.#open();
    this.#write(encodeEntry(path, original, cell, this.#end));
    this.#entries.set(path, { path, original, cell, offset: this.#end - CELL_BYTES });
  }

  #copy(path: string, original: OriginalFile): OriginalFile {
    if ((this.#copiedBytes += original.size) > this.#limit)
      throw new Error(`its copies would pass the limit of ${formatSize(this.#limit)}`);
    this.#open();
    const name = String(this.#copies++);
    const copy = join(this.#folder, name);
    const size = Math.min(original.size, stampOf(lstatIfPresent(path)).size);
    if (size > 0) {
      fs.copyFileSync(path, copy, fs.constants.COPYFILE_FICLONE);
      fs.chmodSync(copy, 0o600);
      fs.truncateSync(copy, size);
    } else fs.writeFileSync(copy, '', { mode: 0o600 });
    return {
      ...original,
      size: Math.max(0, size),
      copy: { name, checksum: checksumOf(copy, Math.max(0, size)) },
    };
  }
}

/** Undefined for a device, a pipe or a socket. */
function describe(path: string): Original | undefined {
  const stats = lstatIfPresent(path);
  if (stats === undefined) return { kind: 'absent' };
  const { size, ino, atimeMs, mtimeMs } = stats;
  const mode = stats.mode & 0o7777;
  if (stats.isFile()) return { kind: 'file', size, ino, mode, atimeMs, mtimeMs };
  if (stats.isDirectory()) return { kind: 'dir', mode };
  return stats.isSymbolicLink() ? { kind: 'link', target: fs.readlinkSync(path) } : undefined;
}
