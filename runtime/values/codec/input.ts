import type { Realm } from '../realm.js';
import type { BlockGraph } from './block-graph.js';
import { captureState, keysBesideEvents, narrowState } from './capture.js';
import { decodeFlat, encodeFlat, isFlat } from './flat.js';
import { GraphReader } from './graph-reader.js';
import { GraphWriter, isUniqueSymbol } from './graph-writer.js';
import { FEW_OBJECTS, KnownLayouts } from './known-layouts.js';
import { partOf, type Part } from './parts.js';
import { adoptBuffer, layOut, type LaidOutSpan } from './spans.js';
import { CannotTravel, isObject, Kind, NONE, State } from './state.js';

/** The objects and the bytes that some roots reach, numbered alike on every thread. */
export interface Graph {
  readonly objects: readonly object[];
  readonly spans: readonly LaidOutSpan[];
  /** More of them, which have travelled apart. */
  readonly block?: BlockGraph | undefined;
  /** Those of the objects that are tables, if any is. */
  readonly tables?: readonly object[] | undefined;
}

export interface Encoded<Bytes = Uint8Array> extends Graph {
  /** A view of a scratch buffer, valid until the next encoding on this thread. */
  readonly bytes: Bytes;
  /** The number of each object, where the encoding had to list them. */
  readonly numbers?: Map<object, number> | undefined;
}

export interface Decoded extends Graph {
  readonly roots: unknown[];
  /** With `watch`: what each object was like. An opaque one has no state. */
  readonly watched: readonly (State | undefined)[];
  /** Throws `CannotTravel` if an outcome must not hold copies of these. */
  readonly checkNew?: ((objects: readonly object[]) => void) | undefined;
}

export interface Apart {
  readonly block: BlockGraph;
  readonly label: Uint8Array;
}

export interface EncodeOptions {
  /** Asked before any other look at an object or function. Returns it or a replacement, or throws. */
  substitute?: ((value: object) => unknown) | undefined;
  /** These objects are encoded as they were captured, and not as they are. */
  states?: ReadonlyMap<object, State>;
  /** Each view's span is its whole buffer. */
  wholeBuffers?: boolean;
  /** What cannot travel becomes an opaque mark. */
  lenient?: boolean;
  /** For each root, the only properties and `#private` fields that count, unless it is also reached another way. */
  partial?: readonly (readonly string[] | undefined)[];
  /** What is in this is only referred to. The bytes start with the `label`, by which the reader finds it. */
  apart?: Apart | undefined;
}

export type SpanMemory = Pick<Uint8Array, 'buffer' | 'byteOffset'>;

export interface DecodeOptions {
  /**
   * The storage of a span, already filled. It starts at a multiple of 8 in its buffer, which may be shared.
   * If `whole` is set, it is all of that buffer.
   */
  memoryFor(index: number, length: number, whole: boolean): SpanMemory;
  /** Gives the next of the tables. They are all asked for before any span. */
  nextTable?: (() => object) | undefined;
  /** Gives the value for an opaque mark. */
  opaque?: () => unknown;
  /** Remember each object's state, for `encodeOutcome`. */
  watch?: boolean;
  apart?: Apart | undefined;
}

type Parts = Map<object, readonly string[]>;

const NO_OPTIONS: EncodeOptions = {};
const OPAQUE = new State(Kind.opaque, 0);

/** By the objects of an encoded input: those that it has as the names of what packages hold, and not as copies. */
export const namedAmong = new WeakMap<readonly object[], Set<object>>();

function noteNamed(objects: readonly object[], object: object): void {
  namedAmong.set(objects, (namedAmong.get(objects) ?? new Set<object>()).add(object));
}

function stateOf(
  object: object,
  realm: Realm,
  options: EncodeOptions,
  keys: readonly string[] | undefined,
  layouts: KnownLayouts | undefined,
): State {
  try {
    if (options.lenient) keys ??= keysBesideEvents(object, realm);
    const earlier = options.states?.get(object);
    const state = earlier
      ? narrowState(earlier, realm, keys)
      : layouts && !keys
        ? layouts.capture(object)
        : captureState(object, realm, keys, true);
    if (!options.lenient) return state;
    const isUnique = (key: unknown): boolean => isUniqueSymbol(key, realm);
    const needsSymbol = state.keys.some(isUnique) || (state.kind === Kind.boxed && isUnique(state.items[0]));
    return needsSymbol ? OPAQUE : state;
  } catch (error) {
    if (options.lenient && error instanceof CannotTravel) return OPAQUE;
    throw error;
  }
}

function writeSpans({ bytes, windows }: GraphWriter, wholeBuffers: boolean): readonly LaidOutSpan[] {
  if (windows.length === 0) return NONE;
  const { spans, spanIndices } = layOut(windows, () => wholeBuffers);
  bytes.count(spans.length);
  for (const { length, whole } of spans) bytes.count(length * 2 + (whole ? 1 : 0));
  windows.forEach(({ start, length }, i) => {
    bytes.count(spanIndices[i]);
    bytes.count(start - spans[spanIndices[i]].start);
    bytes.count(length);
  });
  return spans;
}

function findParts(
  roots: readonly unknown[],
  writer: GraphWriter,
  partial: EncodeOptions['partial'],
): Parts | undefined {
  let parts: Parts | undefined;
  partial?.forEach((keys, i) => {
    const root = keys && writer.resolve(roots[i]);
    if (keys && isObject(root)) (parts ??= new Map()).set(root, keys);
  });
  return parts;
}

export function encodeInput(
  roots: readonly unknown[],
  realm: Realm,
  options: EncodeOptions = NO_OPTIONS,
): Encoded {
  const { substitute, apart } = options;
  const flat = apart ? undefined : encodeFlat(roots, realm, options.wholeBuffers === true, substitute);
  return flat ?? (encodeGraph(roots, realm, options, false) as Encoded);
}

/** As `encodeInput`, for what is large and goes straight to shared memory. */
export function encodeInParts(
  roots: readonly unknown[],
  realm: Realm,
  options: EncodeOptions,
): Encoded<Part> {
  const encoded = encodeGraph(roots, realm, options, true);
  return { ...encoded, bytes: partOf(encoded.bytes) };
}

function encodeGraph(
  roots: readonly unknown[],
  realm: Realm,
  options: EncodeOptions,
  inParts: boolean,
): Encoded<Uint8Array | Part> {
  let parts: Parts | undefined;
  // A partial root that turns out to be shared is needed whole, and the encoding starts again.
  for (;;) {
    const writer = new GraphWriter(realm, NONE, options.apart?.block);
    try {
      if (options.apart) writer.bytes.raw(options.apart.label);
      writer.substitute = options.substitute;
      writer.lenient = options.lenient === true;
      if (inParts) writer.bytes.leaveLongParts();
      const assumed = (parts ??= findParts(roots, writer, options.partial));
      const partCount = assumed?.size;
      if (assumed) writer.onShared = (object) => assumed.delete(object);
      writer.parts(roots);
      const { objects } = writer;
      let layouts: KnownLayouts | undefined;
      let tables: object[] | undefined;
      for (let i = 0; i < objects.length && assumed?.size === partCount; i++) {
        if (i === FEW_OBJECTS) layouts = new KnownLayouts(realm);
        const state = stateOf(objects[i], realm, options, assumed?.get(objects[i]), layouts);
        if (state.kind === Kind.table) (tables ??= []).push(objects[i]);
        else if (state.kind === Kind.named) noteNamed(objects, objects[i]);
        writer.record(state);
      }
      if (assumed?.size !== partCount) continue;
      const spans = writeSpans(writer, options.wholeBuffers === true);
      return {
        objects,
        spans,
        block: options.apart?.block,
        tables,
        numbers: writer.numbers,
        bytes: inParts ? writer.bytes.takeWritten() : writer.bytes.written(),
      };
    } finally {
      writer.release();
    }
  }
}

function readSpans({ bytes }: GraphReader, options: DecodeOptions): LaidOutSpan[] {
  const spans: LaidOutSpan[] = [];
  for (let index = 0, count = bytes.count(); index < count; index++) {
    const header = bytes.count();
    const length = Math.floor(header / 2);
    const whole = header % 2 === 1;
    const { buffer, byteOffset } = options.memoryFor(index, length, whole);
    adoptBuffer(buffer);
    spans.push({ buffer, start: byteOffset, length, whole });
  }
  return spans;
}

/** A state that was read serves as the snapshot, unless its list of items became the array itself. */
function watch(object: object, state: State): State | undefined {
  if (state.items === object) state.items = state.items.slice();
  return state.kind === Kind.opaque || state.kind === Kind.table || state.kind === Kind.named
    ? undefined
    : state;
}

export function decodeInput(bytes: Uint8Array, realm: Realm, options: DecodeOptions): Decoded {
  const { apart } = options;
  if (!apart && isFlat(bytes)) return decodeFlat(bytes, realm, options);
  const reader = new GraphReader(bytes, realm, NONE, apart?.block, apart?.label.length);
  reader.nextTable = options.nextTable;
  const roots = reader.list();
  const spans = reader.records(options.opaque) ? readSpans(reader, options) : NONE;
  reader.windows(spans);
  reader.finish();
  const { objects, states } = reader;
  const watched =
    options.watch && objects.length > 0 ? objects.map((object, i) => watch(object, states[i])) : NONE;
  return { roots, objects, spans, block: apart?.block, watched };
}
