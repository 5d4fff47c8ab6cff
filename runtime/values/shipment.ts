// A bulk lies in one block of the arena: its graph's bytes, its long lists of numbers, and the contents of its spans.
import type { TaskInfo } from '../manifest.js';
import type { Arena } from '../shared/arena.js';
import {
  Bulk,
  captureState,
  decodeInput,
  encodeInput,
  type Encoded,
  type EncodeOptions,
} from './codec/index.js';
import { holdsList, listBytes, readList, writeList, type NumberList } from './codec/lists.js';
import { isObject } from './codec/state.js';
import type { Realm } from './realm.js';
import { bytesOf, copyBytes } from '../shared/span-plan.js';

/** An input's number, and then positions among the properties and private fields of plain objects. */
export type Path = readonly number[];

/** What the bytes of an input start with if it has a bulk. */
export interface Label {
  /** No other bulk of this pool has it. */
  readonly number: number;
  readonly at: number;
  readonly length: number;
  /** Where the call has the bulk's roots. */
  readonly paths: readonly Path[];
  readonly bytes: Uint8Array;
}

/** How many bulks each thread keeps. */
export const MOST_BULKS = 4;

/** A part of an input is worth sending apart from this weight on. It is about the bytes that would cost as much. */
export const HEAVY = 8192;

export function mayBeBulky(input: unknown): boolean {
  return typeof input === 'string' ? input.length >= HEAVY : isObject(input) && !ArrayBuffer.isView(input);
}

/** Two zeros start no other input, which always has a root. Then come the sizes, all as int32s. */
const HEAD_WORDS = 5;

export function makeLabel(number: number, at: number, length: number, paths: readonly Path[]): Label {
  const steps = paths.flatMap((path) => [path.length, ...path]);
  const words = Int32Array.of(0, number, at, length, steps.length, ...steps);
  return { number, at, length, paths, bytes: new Uint8Array(words.buffer) };
}

export function readLabel(input: Uint8Array): Label | undefined {
  if (input.length < 4 * HEAD_WORDS || input[0] !== 0 || input[1] !== 0) return undefined;
  const words = new Int32Array(input.buffer, input.byteOffset, input.length >> 2);
  const end = HEAD_WORDS + words[4];
  const paths: Path[] = [];
  for (let at = HEAD_WORDS; at < end; at += 1 + words[at])
    paths.push(Array.from(words.subarray(at + 1, at + 1 + words[at])));
  return { number: words[1], at: words[2], length: words[3], paths, bytes: input.subarray(0, 4 * end) };
}

/** The values among which a path chooses. Throws `CannotTravel`. */
export function fieldsOf(object: object, realm: Realm, keys: readonly string[] | undefined): unknown[] {
  const { values, privates } = captureState(object, realm, keys, true);
  return [...values, ...privates];
}

/** What lies at the end of each path. `resolve` gives the values for which others stand. */
export function follow(
  paths: readonly Path[],
  inputs: readonly unknown[],
  { partial }: TaskInfo,
  realm: Realm,
  resolve = (value: unknown): unknown => value,
): unknown[] {
  return paths.map(([input, ...steps]) =>
    steps.reduce(
      (holder, step, depth) =>
        isObject(holder)
          ? resolve(fieldsOf(holder, realm, depth === 0 ? partial?.[input] : undefined)[step])
          : undefined,
      resolve(inputs[input]),
    ),
  );
}

/** The bulk for these roots, in the form in which it is shipped and compared. */
export function encodeBulk(
  roots: readonly unknown[],
  realm: Realm,
  substitute?: EncodeOptions['substitute'],
): Encoded {
  return encodeInput(roots, realm, { substitute, listsApart: true });
}

function padded(length: number): number {
  return Math.ceil(length / 8) * 8;
}

/** Visits each part with its offset in the block, for as long as the visitors give true. Gives the end, or else -1. */
function walk(
  { bytes, lists = [], spans }: Encoded,
  onBytes: (piece: Uint8Array, offset: number) => boolean,
  onList: (list: NumberList, offset: number) => boolean,
): number {
  if (!onBytes(bytes, 0)) return -1;
  let offset = padded(bytes.length);
  for (const list of lists) {
    if (!onList(list, offset)) return -1;
    offset += listBytes(list.values.length, list.isInt32);
  }
  for (const span of spans) {
    if (!onBytes(bytesOf(span), offset)) return -1;
    offset += span.length;
  }
  return offset;
}

export function shippedLength(encoded: Encoded): number {
  const goOn = (): boolean => true;
  return walk(encoded, goOn, goOn);
}

/** The bytes that its objects take, as opposed to its typed arrays. */
export function graphLength(encoded: Encoded): number {
  return shippedLength({ ...encoded, spans: [] });
}

export function ship(encoded: Encoded, { buffer }: Arena, at: number): void {
  walk(
    encoded,
    (piece, offset) => {
      copyBytes(piece, buffer, at + offset);
      return true;
    },
    (list, offset) => {
      writeList(list, buffer, at + offset);
      return true;
    },
  );
}

/** Whether the block holds just this. The graph's bytes say how long its lists and spans are. */
export function isShipped(
  encoded: Encoded,
  arena: Arena,
  { at, length }: Pick<Label, 'at' | 'length'>,
): boolean {
  if (encoded.bytes.length !== length) return false;
  const end = walk(
    encoded,
    (piece, offset) => Buffer.compare(piece, arena.view(at + offset, piece.length)) === 0,
    (list, offset) => holdsList(list, arena.buffer, at + offset),
  );
  return end >= 0;
}

/** A private copy. */
export function unload({ at, length }: Label, arena: Arena, realm: Realm): Bulk {
  let next = at + padded(length);
  const take = (size: number): number => (next += size) - size;
  const graph = decodeInput(arena.view(at, length), realm, {
    nextList: (count, isInt32) => readList(arena.buffer, take(listBytes(count, isInt32)), count, isInt32),
    memoryFor: (_, size) => {
      const memory = new Uint8Array(size);
      copyBytes(arena.view(take(size), size), memory.buffer, 0);
      return memory;
    },
  });
  return new Bulk(graph.roots, graph);
}
