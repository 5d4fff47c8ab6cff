// Records of files are plain data with bytes in it. They travel as JSON, followed by those bytes. Pieces that lie in
// the arena travel as their address. V8's serializer would keep all that it has read alive until a full collection.
import type { Arena } from './arena.js';

/** Bytes at the start of a private buffer, and the address of their copy in the arena. */
export interface Moved {
  readonly from: ArrayBufferLike;
  readonly to: number;
}

/** Where some bytes lie: in the arena, or at the end of the record. */
interface PieceAddress {
  readonly $at: number;
  readonly length: number;
  readonly isShared: boolean;
}

const HEADER_BYTES = 4;
// Taken before the program can replace them.
const { parse, stringify } = JSON;

/** Records have only a few dozen keys between them. */
const quoted = new Map<string, string>();

function quote(key: string): string {
  let text = quoted.get(key);
  if (text === undefined) quoted.set(key, (text = stringify(key)));
  return text;
}

export function encodeRecord(data: unknown, arena: Arena, moved?: Moved): Uint8Array {
  const pieces = new Map<Uint8Array, number>();
  let size = 0;
  const placeOf = (piece: Uint8Array): [at: number, isShared: boolean] => {
    if (piece.buffer === arena.buffer) return [piece.byteOffset, true];
    if (piece.buffer === moved?.from) return [moved.to + piece.byteOffset, true];
    if (!pieces.has(piece)) pieces.set(piece, (size += piece.length) - piece.length);
    return [pieces.get(piece)!, false];
  };
  // By hand, so that no `toJSON` of the program's is asked.
  const write = (value: unknown): string => {
    if (typeof value !== 'object' || value === null) return stringify(value ?? null);
    if (Array.isArray(value)) return `[${value.map(write).join()}]`;
    if (value instanceof Uint8Array) {
      const [at, isShared] = placeOf(value);
      return `{"$at":${at},"length":${value.length},"isShared":${isShared}}`;
    }
    let members = '';
    for (const key of Object.keys(value)) {
      const member = (value as Record<string, unknown>)[key];
      if (member !== undefined) members += `${members && ','}${quote(key)}:${write(member)}`;
    }
    return `{${members}}`;
  };
  const text = write(data);
  const end = HEADER_BYTES + Buffer.byteLength(text);
  const bytes = Buffer.allocUnsafe(end + size);
  bytes.writeUInt32LE(end);
  bytes.write(text, HEADER_BYTES);
  for (const [piece, at] of pieces) bytes.set(piece, end + at);
  return bytes;
}

/** The result shares no memory with `encoded`. */
export function decodeRecord(encoded: Uint8Array, arena: Arena): unknown {
  const bytes = Buffer.from(encoded.buffer, encoded.byteOffset, encoded.length);
  const end = bytes.readUInt32LE();
  let own: Uint8Array | undefined;
  const revive = (value: unknown): unknown => {
    if (typeof value !== 'object' || value === null) return value;
    if (Object.hasOwn(value, '$at')) {
      const { $at: at, length, isShared } = value as PieceAddress;
      if (isShared) return arena.view(at, length);
      return (own ??= new Uint8Array(bytes.subarray(end))).subarray(at, at + length);
    }
    const holder = value as Record<string | number, unknown>;
    for (const key of Array.isArray(value) ? value.keys() : Object.keys(value))
      holder[key] = revive(holder[key]);
    return value;
  };
  return revive(parse(bytes.toString('utf8', HEADER_BYTES, end)));
}
