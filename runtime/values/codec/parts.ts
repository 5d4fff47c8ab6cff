// Long strings, lists and buffers go straight from where they lie to shared memory, and through no scratch buffer.
import { copyBytes } from '../../shared/span-plan.js';
import { sameNumbers } from './scans.js';

/** From this many bytes on, a value is a part of its own. */
export const LONG_PART = 1 << 15;
const COMPARED_CHARACTERS = 1 << 20;

/** Some bytes that have not been copied yet. It may refer to the program's own objects, so it is for use at once. */
export interface Part {
  readonly length: number;
  write(buffer: ArrayBufferLike, at: number): void;
  equals(buffer: ArrayBufferLike, at: number): boolean;
}

export function partOfBytes(bytes: Uint8Array): Part {
  return {
    length: bytes.length,
    write: (buffer, at) => copyBytes(bytes, buffer, at),
    equals: (buffer, at) => Buffer.compare(bytes, new Uint8Array(buffer, at, bytes.length)) === 0,
  };
}

export function partOfNumbers(values: readonly number[], isInt32: boolean): Part {
  const viewAt = (buffer: ArrayBufferLike, at: number): Int32Array | Float64Array =>
    isInt32 ? new Int32Array(buffer, at, values.length) : new Float64Array(buffer, at, values.length);
  return {
    length: values.length * (isInt32 ? 4 : 8),
    write: (buffer, at) => viewAt(buffer, at).set(values),
    equals: (buffer, at) => sameNumbers(values, viewAt(buffer, at)),
  };
}

export function partOfText(text: string, isAscii: boolean): Part {
  const [width, encoding] = isAscii ? ([1, 'latin1'] as const) : ([2, 'utf16le'] as const);
  const length = text.length * width;
  return {
    length,
    write: (buffer, at) => void Buffer.from(buffer, at, length).write(text, encoding),
    equals(buffer, at) {
      const scratch = Buffer.allocUnsafe(Math.min(length, COMPARED_CHARACTERS * width));
      for (let from = 0; from < text.length; from += COMPARED_CHARACTERS) {
        const size = scratch.write(text.slice(from, from + COMPARED_CHARACTERS), encoding);
        if (scratch.compare(new Uint8Array(buffer, at + from * width, size), 0, size, 0, size) !== 0)
          return false;
      }
      return true;
    },
  };
}

export function partOf(bytes: Uint8Array | Part): Part {
  return bytes instanceof Uint8Array ? partOfBytes(bytes) : bytes;
}

export function joinParts(parts: readonly Part[]): Part {
  return {
    length: parts.reduce((sum, { length }) => sum + length, 0),
    write(buffer, at) {
      for (const part of parts) {
        part.write(buffer, at);
        at += part.length;
      }
    },
    equals: (buffer, at) => parts.every((part) => part.equals(buffer, (at += part.length) - part.length)),
  };
}
