import { copyBytes } from '../../../shared/span-plan.js';
import type { Content, FileRecord, Piece } from '../types.js';
import { disk, withDescriptor } from './disk.js';

/** Contents up to this size travel inside records. Larger ones are staged, in memory or as files. */
export const INLINE_BYTES = 8 * 1024;
const CHUNK_BYTES = 256 * 1024;
const LONGEST_READ = 1 << 30;
/** A new buffer costs a page fault for each of its pages. */
const spareBuffers: Buffer[] = [];

export function isInline(piece: Piece): piece is Uint8Array {
  return !('file' in piece);
}

/** Whether it lies in the run's shared memory, where it lasts only while a call that was given it does. */
export function isShared(piece: Piece): piece is Uint8Array {
  return isInline(piece) && piece.buffer instanceof SharedArrayBuffer;
}

export function sizeOf(content: Content): number {
  return content.reduce((sum, piece) => sum + (isInline(piece) ? piece.length : piece.size), 0);
}

/** Whether a part of the content is the file at `path` itself, which the main program can change at any time. */
export function isRealFile(path: string, content: Content): boolean {
  return content.some((piece) => !isInline(piece) && piece.file === path);
}

export type Written = Pick<FileRecord, 'changes' | 'entries'>;

/** What a call has written, with other pieces in place of those that are files. */
export function mapFilePieces(
  { changes, entries }: Written,
  map: (piece: Exclude<Piece, Uint8Array>) => Piece,
): Written {
  const mapped = <Holder extends object>(holder: Holder): Holder =>
    'content' in holder
      ? { ...holder, content: (holder.content as Content).map((one) => (isInline(one) ? one : map(one))) }
      : holder;
  return { changes: changes.map(mapped), entries: entries.map(([path, entry]) => [path, mapped(entry)]) };
}

/** Each chunk is valid only until the next one is asked for. */
export function* chunksOf(content: Content): Generator<Uint8Array> {
  for (const piece of content) {
    if (isInline(piece)) {
      yield piece;
      continue;
    }
    const buffer = spareBuffers.pop() ?? Buffer.allocUnsafe(CHUNK_BYTES);
    const fd = disk.openSync(piece.file, 'r');
    try {
      for (let done = 0; done < piece.size;) {
        const length = disk.readSync(fd, buffer, 0, Math.min(buffer.length, piece.size - done), done);
        if (length === 0) throw new Error(`${piece.file} was cut short while it was being read`);
        done += length;
        yield buffer.subarray(0, length);
      }
    } finally {
      spareBuffers.push(buffer);
      disk.closeSync(fd);
    }
  }
}

function readFileInto(file: string, bytes: Uint8Array): void {
  withDescriptor(file, 'r', (fd) => {
    for (let done = 0; done < bytes.length;) {
      const length = disk.readSync(fd, bytes, done, Math.min(bytes.length - done, LONGEST_READ), done);
      if (length === 0) throw new Error(`${file} was cut short while it was being read`);
      done += length;
    }
  });
}

export function readInto(content: Content, bytes: Uint8Array): void {
  let offset = 0;
  for (const piece of content) {
    if (isInline(piece)) copyBytes(piece, bytes.buffer, bytes.byteOffset + offset);
    else readFileInto(piece.file, bytes.subarray(offset, offset + piece.size));
    offset += isInline(piece) ? piece.length : piece.size;
  }
}

export function bytesOf(content: Content): Buffer {
  const bytes = Buffer.allocUnsafe(sizeOf(content));
  readInto(content, bytes);
  return bytes;
}

/** Writes into the file that is there, so that its mode and the descriptors open on it stay with it. */
export function writeContent(path: string, content: Content, flags: 'w' | 'a', mode?: number): void {
  const write = (fd: number): void => {
    for (const chunk of chunksOf(content)) disk.writeFileSync(fd, chunk);
  };
  withDescriptor(path, flags, write, mode);
}

/** SHA-256, in hex. */
export function digestOf(content: Content): string {
  const [first] = content;
  if (content.length === 1 && !isInline(first) && first.digest !== undefined) return first.digest;
  const sum = process.getBuiltinModule('node:crypto').createHash('sha256');
  for (const chunk of chunksOf(content)) sum.update(chunk);
  return sum.digest('hex');
}

function samePiece(a: Piece, b: Piece): boolean {
  if (isInline(a) || isInline(b)) return a === b;
  return a.file === b.file && a.size === b.size;
}

export function sameContent(a: Content, b: Content): boolean {
  if (sizeOf(a) !== sizeOf(b)) return false;
  if (a.length === b.length && a.every((piece, i) => samePiece(piece, b[i]))) return true;
  const others = chunksOf(b);
  let other: Uint8Array = new Uint8Array();
  try {
    for (let chunk of chunksOf(a)) {
      while (chunk.length > 0) {
        while (other.length === 0) other = others.next().value as Uint8Array;
        const length = Math.min(chunk.length, other.length);
        if (Buffer.compare(chunk.subarray(0, length), other.subarray(0, length)) !== 0) return false;
        chunk = chunk.subarray(length);
        other = other.subarray(length);
      }
    }
    return true;
  } finally {
    others.return(undefined);
  }
}

export function contentIncludes(content: Content, text: string): boolean {
  const overlap = Buffer.byteLength(text);
  let window = Buffer.alloc(0);
  for (const chunk of chunksOf(content)) {
    window = Buffer.concat([window.subarray(-overlap), chunk]);
    if (window.includes(text)) return true;
  }
  return false;
}
