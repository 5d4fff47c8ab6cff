// The body of a record: three sections, each after its length, then the new contents of the call's typed arrays,
// then those of its large files.

import fs from 'node:fs';
import { deserialize, serialize } from 'node:v8';
import { chunksOf, mapFilePieces, sizeOf, type Written } from '../../../effects/files/store/content.js';
import { withDescriptor } from '../../../effects/files/store/disk.js';
import type { Staging } from '../../../effects/files/store/staging.js';
import type { Piece } from '../../../effects/files/types.js';
import type { StateClaim } from '../../../effects/packages/state.js';
import { digestOfBytes } from '../digest.js';
import { Damaged, Head, type BodyReader } from '../store/segment.js';
import type { RecordQuery } from './queries.js';

const LENGTH_BYTES = 4;
const NO_BYTES = new Uint8Array();

/** All that a call did, but for its typed arrays. Outcome and output are the payloads of its slot. */
export interface Effects {
  readonly outcome: Uint8Array;
  readonly output: Uint8Array | undefined;
  readonly earlyOutput: Uint8Array | undefined;
  readonly written: Written | undefined;
  /** A replay is compared with the main thread's packages, as the call itself was. */
  readonly state?: StateClaim | undefined;
}

export interface Body {
  /** The digest of its queries. */
  readonly questions: Buffer;
  readonly length: number;
  chunks(): Iterable<Uint8Array>;
}

/** The pieces of `written` are numbers among `sizes`, in place of paths. */
type StoredEffects = Omit<Effects, 'outcome'> & { readonly sizes: readonly number[] };

/** Most calls that use no file have the same queries. */
let last: { text: Buffer; digest: Buffer } | undefined;

function digestOfQueries(text: Buffer): Buffer {
  if (!last?.text.equals(text)) last = { text, digest: digestOfBytes([text]) };
  return last.digest.subarray(0, Head.answers - Head.questions);
}

export function encodeBody(
  queries: readonly RecordQuery[],
  effects: Effects,
  arrays: readonly Uint8Array[],
): Body {
  const { outcome, output, earlyOutput, state } = effects;
  const large: Piece[] = [];
  const numbers = new Map<string, number>();
  const written =
    effects.written &&
    mapFilePieces(effects.written, (piece) => {
      const name = `${piece.size} ${piece.file}`;
      if (!numbers.has(name)) numbers.set(name, large.push(piece) - 1);
      return { file: String(numbers.get(name)), size: piece.size };
    });
  const stored: StoredEffects = {
    output,
    earlyOutput,
    written,
    state,
    sizes: large.map((piece) => sizeOf([piece])),
  };
  const text = Buffer.from(JSON.stringify(queries));
  const rest = output || earlyOutput || written || state ? serialize(stored) : NO_BYTES;
  const sections = [text, rest, outcome].flatMap((section) => {
    const length = Buffer.allocUnsafe(LENGTH_BYTES);
    length.writeUInt32LE(section.length);
    return [length, section];
  });
  const content = [...sections, ...arrays, ...large];
  return { questions: digestOfQueries(text), length: sizeOf(content), chunks: () => chunksOf(content) };
}

/** The same bytes in one piece, for many small calls that have the same queries, and neither files nor arrays. */
export function plainBodies(queries: readonly RecordQuery[]): {
  questions: Buffer;
  encode(effects: Effects): Buffer;
} {
  const text = Buffer.from(JSON.stringify(queries));
  const encode = ({ outcome, output, earlyOutput }: Effects): Buffer => {
    const stored: StoredEffects = { output, earlyOutput, written: undefined, sizes: [] };
    const sections = [text, output || earlyOutput ? serialize(stored) : NO_BYTES, outcome];
    const body = Buffer.allocUnsafe(3 * LENGTH_BYTES + text.length + sections[1].length + outcome.length);
    for (let i = 0, at = 0; i < sections.length; at += sections[i++].length)
      body.set(sections[i], (at = body.writeUInt32LE(sections[i].length, at)));
    return body;
  };
  return { questions: digestOfQueries(text), encode };
}

function readSection(reader: BodyReader): Buffer {
  return reader.read(reader.read(LENGTH_BYTES).readUInt32LE());
}

/** Reads no further than it must. `questions` is from the record's head. */
export function decodeQueries(reader: BodyReader, questions: Uint8Array): RecordQuery[] {
  const text = readSection(reader);
  if (!digestOfQueries(text).equals(questions)) throw new Damaged();
  return JSON.parse(text.toString()) as RecordQuery[];
}

function decodeStored(bytes: Buffer): StoredEffects {
  if (bytes.length === 0) return { output: undefined, earlyOutput: undefined, written: undefined, sizes: [] };
  try {
    const stored = deserialize(bytes) as StoredEffects;
    return { ...stored, sizes: [...stored.sizes] };
  } catch {
    throw new Damaged();
  }
}

/** Fills `arrays`, and puts the large files in `staging`. */
export function decodeBody(reader: BodyReader, arrays: readonly Uint8Array[], staging: Staging): Effects {
  readSection(reader);
  const { output, earlyOutput, written, state, sizes } = decodeStored(readSection(reader));
  const outcome = readSection(reader);
  for (const array of arrays) reader.readInto(array);
  const large = sizes.map((size) => {
    const file = staging.newPath();
    const copy = (fd: number): void => {
      for (const chunk of reader.chunks(size)) fs.writeFileSync(fd, chunk);
    };
    withDescriptor(file, 'w', copy, 0o600);
    return staging.adopt(file, size);
  });
  reader.finish();
  return {
    outcome,
    output,
    earlyOutput,
    state,
    written: written && mapFilePieces(written, ({ file }) => large[Number(file)]),
  };
}
