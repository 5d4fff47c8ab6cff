import { copyBytes } from '../../shared/span-plan.js';
import { MEMO } from '../memos.js';
import type { Realm } from '../realm.js';
import { borrowWriter, ByteReader, returnWriter } from './bytes.js';
import { captureState } from './capture.js';
import { FEW_OBJECTS, KnownLayouts } from './known-layouts.js';
import { bareViewId } from './flat.js';
import { Tag } from './format.js';
import { GraphReader } from './graph-reader.js';
import { GraphWriter } from './graph-writer.js';
import type { Decoded, Graph } from './input.js';
import { LONG_PART, type Part } from './parts.js';
import { readPrimitive, writePrimitive } from './primitives.js';
import { BUFFER } from './prototypes.js';
import { byteLengthOf, layOut, type LaidOutSpan, type Window } from './spans.js';
import { CannotTravel, isObject, Kind, NONE, sameList, sameState, type State } from './state.js';
import { updateObject } from './update.js';

// An outcome is: the changed input objects, the roots, the new objects, and the new buffers.

/** From this many bytes on, threads take care to make no copy of an outcome that they can do without. */
export const LARGE_OUTCOME = 32 << 20;

interface ObjectChange {
  readonly number: number;
  readonly state: State;
}

function checkChange(object: object, before: State, after: State): void {
  if (before.prototypeId !== after.prototypeId)
    throw new CannotTravel('an object whose prototype was changed');
  if (after.kind === Kind.regExp && !sameList(before.items, after.items)) {
    throw new CannotTravel('a regular expression that was compiled anew');
  }
  if (after.kind === Kind.function && after.items[0] !== MEMO && !sameList(before.items, after.items))
    throw new CannotTravel('a class whose static fields it has changed');
  if (after.only && Reflect.ownKeys(object).length !== after.keys.length) {
    throw new CannotTravel('an object that gained an unforeseen property');
  }
}

function findChanges({ objects, watched }: Decoded, realm: Realm): readonly ObjectChange[] {
  if (watched.length === 0) return NONE;
  const changes: ObjectChange[] = [];
  for (let number = 0; number < watched.length; number++) {
    const before = watched[number];
    if (before === undefined) continue;
    const wasBare = before.kind === Kind.view && before.locks === 0;
    if (wasBare && bareViewId(objects[number], realm) === before.prototypeId) continue;
    const state = captureState(objects[number], realm, before.only, true);
    checkChange(objects[number], before, state);
    if (!sameState(before, state)) changes.push({ number, state });
  }
  return changes;
}

/** Node cuts small `Buffer`s from a common pool, of which the rest is nobody's business. */
function isPool(buffer: ArrayBufferLike, windows: readonly Window[]): boolean {
  const isSmallBuffer = ({ prototypeId, length }: Window) =>
    prototypeId === BUFFER.id && length < Buffer.poolSize / 2;
  return byteLengthOf(buffer) === Buffer.poolSize && windows.every(isSmallBuffer);
}

/** For each window, the index of the input span that holds it, or -1 if its memory is new. */
function findInputSpans(windows: readonly Window[], spans: readonly LaidOutSpan[]): number[] {
  const byBuffer = new Map<ArrayBufferLike, number[]>();
  for (const { buffer } of windows) byBuffer.set(buffer, []);
  spans.forEach(({ buffer }, i) => byBuffer.get(buffer)?.push(i));
  return windows.map((window) => {
    const { buffer, start, length, bare } = window;
    const candidates = byBuffer.get(buffer)!;
    const found = candidates.find((i) => {
      const span = spans[i];
      return bare ? span.whole : start >= span.start && start + length <= span.start + span.length;
    });
    if (candidates.length > 0 && found === undefined && (bare || !isPool(buffer, [window]))) {
      throw new CannotTravel('memory from beyond the views that were passed');
    }
    return found ?? -1;
  });
}

function allSpans({ spans, block }: Graph): readonly LaidOutSpan[] {
  return block ? spans.concat(block.spans) : spans;
}

function writeMemory({ bytes, windows }: GraphWriter, inputSpans: readonly LaidOutSpan[]): void {
  const inputIndices = findInputSpans(windows, inputSpans);
  const fresh = layOut(
    windows.filter((_, i) => inputIndices[i] < 0),
    (buffer, members) => !isPool(buffer, members),
  );
  bytes.count(fresh.spans.length);
  for (const { buffer, start, length, whole } of fresh.spans) {
    bytes.count(length * 2 + (whole ? 1 : 0));
    bytes.raw(new Uint8Array(buffer, start, length));
  }
  const spans = inputSpans.concat(fresh.spans);
  let freshCount = 0;
  windows.forEach(({ start, length }, i) => {
    const index = inputIndices[i] < 0 ? inputSpans.length + fresh.spanIndices[freshCount++] : inputIndices[i];
    bytes.count(index);
    bytes.count(start - spans[index].start);
    bytes.count(length);
  });
}

function isShortPrimitive(value: unknown): boolean {
  return typeof value === 'string' ? value.length < LONG_PART : !isObject(value) && typeof value !== 'symbol';
}

/** The commonest outcome, in the same bytes as the general code would write. */
function encodeLonePrimitive(value: unknown): Uint8Array {
  const bytes = borrowWriter();
  returnWriter(bytes);
  bytes.byte(0);
  bytes.byte(1);
  writePrimitive(bytes, value);
  return bytes.written();
}

/** Whether the call has changed no object and assigned no variable. */
export function outcomeIsLoneResult(bytes: Uint8Array): boolean {
  return bytes[0] === 0 && bytes[1] === 1;
}

export function outcomeIsLoneScalar(bytes: Uint8Array): boolean {
  return outcomeIsLoneResult(bytes) && bytes[2] !== Tag.nextObject && bytes[2] !== Tag.earlierObject;
}

/** The bytes are a view of a scratch buffer, valid until the next encoding on this thread. */
export function encodeOutcome(roots: readonly unknown[], input: Decoded, realm: Realm): Uint8Array {
  return encodeOutcomeInParts(roots, input, realm, false) as Uint8Array;
}

/** As `encodeOutcome`, but long values in it stay where they are until it is written. */
export function encodeOutcomeInParts(
  roots: readonly unknown[],
  input: Decoded,
  realm: Realm,
  inParts = true,
): Uint8Array | Part {
  const changes = findChanges(input, realm);
  const isLone = changes.length === 0 && roots.length === 1;
  if (isLone && isShortPrimitive(roots[0])) return encodeLonePrimitive(roots[0]);
  const writer = new GraphWriter(realm, input.objects, input.block);
  try {
    if (inParts) writer.bytes.leaveLongParts();
    writer.bytes.count(changes.length);
    for (let i = 0; i < changes.length; i++) {
      writer.bytes.count(changes[i].number);
      writer.state(changes[i].state);
    }
    writer.list(roots);
    const { objects } = writer;
    let layouts: KnownLayouts | undefined;
    for (let i = 0; i < objects.length; i++) {
      if (i === FEW_OBJECTS) layouts = new KnownLayouts(realm);
      writer.record(layouts?.capture(objects[i]) ?? captureState(objects[i], realm, undefined, true));
    }
    input.checkNew?.(objects);
    realm.checkNew?.(objects);
    if (writer.windows.length > 0) writeMemory(writer, allSpans(input));
    return inParts ? writer.bytes.takeWritten() : writer.bytes.written();
  } finally {
    writer.release();
  }
}

/** Whether any input object changes. The contents of spans are not counted. */
export function outcomeChangesInput(bytes: Uint8Array): boolean {
  return bytes[0] !== 0;
}

function readMemory({ bytes }: GraphReader, inputSpans: readonly LaidOutSpan[]): LaidOutSpan[] {
  const spans = [...inputSpans];
  for (let count = bytes.count(); count > 0; count--) {
    const header = bytes.count();
    const length = Math.floor(header / 2);
    const whole = header % 2 === 1;
    const memory = whole ? new Uint8Array(length) : Buffer.allocUnsafe(length);
    copyBytes(bytes.raw(length), memory.buffer, memory.byteOffset);
    spans.push({ buffer: memory.buffer, start: memory.byteOffset, length, whole });
  }
  return spans;
}

function stateBefore(object: object, { only, prototypeId }: State, realm: Realm): State {
  const before = captureState(object, realm, only);
  if (before.prototypeId !== prototypeId) throw new CannotTravel('an object whose prototype was changed');
  return before;
}

/**
 * Changes the input's objects in place, and returns the roots. If it throws, nothing has changed.
 * `beforeChange` is called once nothing else can fail.
 */
export function applyOutcome(
  bytes: Uint8Array,
  input: Graph,
  realm: Realm,
  beforeChange?: (result: unknown) => void,
): unknown[] {
  if (outcomeIsLoneScalar(bytes)) {
    const result = readPrimitive(new ByteReader(bytes, 3), bytes[2]);
    beforeChange?.(result);
    return [result];
  }
  const { roots, change } = readOutcome(bytes, input, realm);
  beforeChange?.(roots[0]);
  change();
  return roots;
}

/** As `applyOutcome`, but the input's objects stay as they are until `change` is called. */
export function readOutcome(
  bytes: Uint8Array,
  input: Graph,
  realm: Realm,
): { roots: unknown[]; change: () => void } {
  const reader = new GraphReader(bytes, realm, input.objects, input.block);
  const changes: ObjectChange[] = [];
  for (let count = reader.bytes.count(); count > 0; count--) {
    changes.push({ number: reader.bytes.count(), state: reader.state() });
  }
  const roots = reader.list();
  if (reader.records()) reader.windows(readMemory(reader, allSpans(input)));
  reader.finish();
  const befores = changes.map(({ number, state }) => stateBefore(input.objects[number], state, realm));
  const memos = changes.filter(({ state }) => state.kind === Kind.function);
  const isAlone = memos.length === changes.length && roots.length === 1;
  const fills = memos.map(({ number, state }) =>
    realm.functions!.memos.check(input.objects[number], state.items.at(-1) as unknown[], isAlone),
  );
  const change = (): void => {
    for (const fill of fills) fill();
    changes.forEach(({ number, state }, i) => updateObject(input.objects[number], befores[i], state, realm));
  };
  return { roots, change };
}
