// An undo log says how each path was before the run first changed it, and how the run has left it. An entry is
// a length, a checksum, a text that never changes, and a cell that is rewritten round each change.

import fs from 'node:fs';
import { join } from 'node:path';
import { crc32 } from 'node:zlib';
import { chunksOf } from '../../../effects/files/store/content.js';
import { withDescriptor } from '../../../effects/files/store/disk.js';

export const SIGNATURE = Buffer.from('superscalar undo 1\n');
export const CELL_BYTES = 32;
const PREFIX_BYTES = 8;
const CELL_CHECKSUM = CELL_BYTES - 4;

export interface OriginalFile {
  readonly kind: 'file';
  readonly size: number;
  readonly ino: number;
  readonly mode: number;
  readonly atimeMs: number;
  readonly mtimeMs: number;
  /** Absent while the run has only added to its end. */
  readonly copy?: { readonly name: string; readonly checksum: number };
}

export type Original =
  | OriginalFile
  | { readonly kind: 'absent' }
  | { readonly kind: 'dir'; readonly mode: number }
  | { readonly kind: 'link'; readonly target: string }
  /** It could not be kept, for this reason. */
  | { readonly kind: 'lost'; readonly reason: string };

/** Enough of the state of a path to tell that someone has changed it. Only a file has a size from 0 up. */
export interface UndoStamp {
  readonly size: number;
  readonly mtimeMs: number;
}

export interface Cell extends UndoStamp {
  /** A change is under way, so the stamp is that of its start. */
  readonly isBusy: boolean;
  /** Something else has changed the path between two changes of the run's. */
  readonly isShared: boolean;
}

export interface UndoEntry {
  readonly path: string;
  readonly original: Original;
  cell: Cell;
  /** Of the cell. */
  readonly offset: number;
}

export const ABSENT = -1;
export const NO_FILE = -2;
export const SYSTEM_PATH = /^\/(proc|sys|dev(?!\/shm\/))\//;

export function logFile(folder: string): string {
  return join(folder, 'log');
}

export function checksumOf(file: string, size: number): number {
  let checksum = 0;
  for (const chunk of chunksOf([{ file, size }])) checksum = crc32(chunk, checksum);
  return checksum;
}

/** Makes the names in it outlast a loss of power. */
export function flushFolder(folder: string): void {
  try {
    withDescriptor(folder, 'r', fs.fsyncSync);
  } catch {
    // Not every system can.
  }
}

export function stampOf(stats: fs.Stats | undefined): UndoStamp {
  if (stats?.isFile()) return { size: stats.size, mtimeMs: stats.mtimeMs };
  return { size: stats ? NO_FILE : ABSENT, mtimeMs: 0 };
}

export function sameStamp(a: UndoStamp, b: UndoStamp): boolean {
  return a.size === b.size && a.mtimeMs === b.mtimeMs;
}

export function encodeCell({ size, mtimeMs, isBusy, isShared }: Cell): Buffer {
  const cell = Buffer.alloc(CELL_BYTES);
  for (const [index, value] of [size, mtimeMs].entries()) cell.writeDoubleLE(value, 8 * index);
  cell.set([Number(isBusy), Number(isShared)], 16);
  cell.writeUInt32LE(crc32(cell.subarray(0, CELL_CHECKSUM)), CELL_CHECKSUM);
  return cell;
}

export function writeCell(fd: number, entry: UndoEntry, cell: Cell): void {
  entry.cell = cell;
  fs.writeSync(fd, encodeCell(cell), 0, CELL_BYTES, entry.offset);
}

/** For an entry at `start`. The text is padded so that no cell spans two pages, where a kill could cut a write. */
export function encodeEntry(path: string, original: Original, cell: Cell, start: number): Buffer {
  const json = JSON.stringify([path, original]);
  const end = start + PREFIX_BYTES + Buffer.byteLength(json);
  const text = Buffer.from(json + ' '.repeat((CELL_BYTES - (end % CELL_BYTES)) % CELL_BYTES));
  const prefix = Buffer.alloc(PREFIX_BYTES);
  // The length twice, so that damage to it is not taken for a torn tail.
  prefix.writeUInt16LE(text.length);
  prefix.writeUInt16LE(text.length, 2);
  prefix.writeUInt32LE(crc32(text), 4);
  return Buffer.concat([prefix, text, encodeCell(cell)]);
}

/** The latest entry of each path, or undefined if the log is damaged. A torn last entry came before its change. */
export function decodeLog(log: Buffer): UndoEntry[] | undefined {
  if (!log.subarray(0, SIGNATURE.length).equals(SIGNATURE.subarray(0, log.length))) return undefined;
  const entries = new Map<string, UndoEntry>();
  for (let at = SIGNATURE.length; at + PREFIX_BYTES <= log.length;) {
    if (log.readUInt16LE(at) !== log.readUInt16LE(at + 2)) return undefined;
    const offset = at + PREFIX_BYTES + log.readUInt16LE(at);
    if (offset + CELL_BYTES > log.length) break;
    const [text, cell] = [log.subarray(at + PREFIX_BYTES, offset), log.subarray(offset, offset + CELL_BYTES)];
    if (crc32(text) !== log.readUInt32LE(at + 4)) return undefined;
    if (crc32(cell.subarray(0, CELL_CHECKSUM)) !== cell.readUInt32LE(CELL_CHECKSUM)) return undefined;
    const [path, original] = JSON.parse(text.toString()) as [string, Original];
    const [size, mtimeMs] = [cell.readDoubleLE(0), cell.readDoubleLE(8)];
    entries.set(path, {
      path,
      original,
      cell: { size, mtimeMs, isBusy: cell[16] === 1, isShared: cell[17] === 1 },
      offset,
    });
    at = offset + CELL_BYTES;
  }
  return [...entries.values()];
}
