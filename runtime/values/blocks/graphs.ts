// A large object graph that calls share lies in one block: its bytes in the codec, and then the contents of its spans.
import type { TaskInfo } from '../../manifest.js';
import { bytesOf, type Span } from '../../shared/span-plan.js';
import {
  CannotTravel,
  captureState,
  encodeInParts,
  type Encoded,
  type EncodeOptions,
} from '../codec/index.js';
import { joinParts, partOfBytes, type Part } from '../codec/parts.js';
import { isObject } from '../codec/state.js';
import type { Realm } from '../realm.js';

/** An input's number, and then positions among the properties and private fields of plain objects. */
export type Path = readonly number[];

/** What the bytes of an input start with if some of its objects are in a block. */
export interface Label {
  /** Of the graph's bytes. */
  readonly length: number;
  /** Where the call has the graph's roots. */
  readonly paths: readonly Path[];
  /** How many objects and roots it has. */
  readonly size: number;
  readonly bytes: Uint8Array;
}

/** How many graphs each thread keeps. */
export const MOST_GRAPHS = 4;

/** A part of an input is worth sending apart from this weight on. It is about the bytes that would cost as much. */
export const HEAVY = 8192;

export function mayBeHeavy(input: unknown): boolean {
  return typeof input === 'string' ? input.length >= HEAVY : isObject(input) && !ArrayBuffer.isView(input);
}

/** Two zeros start no other input, which always has a root. Then come the sizes, all as int32s. */
const HEAD_WORDS = 4;

export function makeLabel(length: number, size: number, paths: readonly Path[]): Uint8Array {
  const steps = paths.flatMap((path) => [path.length, ...path]);
  return new Uint8Array(Int32Array.of(0, length, size, steps.length, ...steps).buffer);
}

export function readLabel(input: Uint8Array): Label | undefined {
  if (input.length < 4 * HEAD_WORDS || input[0] !== 0 || input[1] !== 0) return undefined;
  const words = new Int32Array(input.buffer, input.byteOffset, input.length >> 2);
  const end = HEAD_WORDS + words[3];
  const paths: Path[] = [];
  for (let at = HEAD_WORDS; at < end; at += 1 + words[at])
    paths.push(Array.from(words.subarray(at + 1, at + 1 + words[at])));
  return { length: words[1], size: words[2], paths, bytes: input.subarray(0, 4 * end) };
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

/** Throws `CannotTravel`. */
export function encodeGraph(
  roots: readonly unknown[],
  realm: Realm,
  substitute?: EncodeOptions['substitute'],
): Encoded<Part> {
  const encoded = encodeInParts(roots, realm, { substitute });
  if (encoded.tables) throw new CannotTravel('a table inside a large object');
  return encoded;
}

export function spansStart(length: number): number {
  return Math.ceil(length / 8) * 8;
}

export function contentsOfSpans(spans: readonly Span[]): Part {
  return joinParts(spans.map((span) => partOfBytes(bytesOf(span))));
}

/** All of the block. */
export function contentsOf({ bytes, spans }: Encoded<Part>): Part {
  const padding = new Uint8Array(spansStart(bytes.length) - bytes.length);
  return joinParts([bytes, partOfBytes(padding), contentsOfSpans(spans)]);
}
