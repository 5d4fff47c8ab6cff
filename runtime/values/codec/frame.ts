// A frame is a run of small calls that makes one trip to a worker.
// Its input is a count, and for each member its task and its inputs as tokens. Its outcome is their results, after a flag.
import type { Realm } from '../realm.js';
import { ByteReader, ByteWriter } from './bytes.js';
import { Tag } from './format.js';
import type { Decoded } from './input.js';
import { mixedArray } from './graph-reader.js';
import { applyOutcome, encodeOutcome } from './outcome.js';
import { readPrimitive, writePrimitive } from './primitives.js';
import { CannotTravel, NONE, type State } from './state.js';
import type { LaidOutSpan } from './spans.js';
import { build, flattenResult, isScalar, spanOfView, TokenReader, TokenWriter } from './tree.js';

/** For the inputs, and again for the results. */
const MOST_BYTES = 4 << 20;
/** A result that is no primitive starts with one of these. */
const TREE = Tag.nextObject;
const GRAPH = Tag.earlierObject;
/** Comes before the result of a member that has awaited, printed, written to typed arrays or has conditions, or in place of one that is not known. */
const NOTE = Tag.hole;
const UNKNOWN_ROUNDS = -1;

/** Not the thread's usual one, which a result that is a graph needs meanwhile. */
let scratch: ByteWriter | undefined;

function rewoundScratch(): ByteWriter {
  (scratch ??= new ByteWriter()).rewind();
  return scratch;
}

function checkLength({ length }: ByteWriter): void {
  if (length > MOST_BYTES) throw new CannotTravel('too much for a frame');
}

/** A result may be a part of a typed array among the inputs. */
function spansOf(inputs: readonly object[]): LaidOutSpan[] {
  return inputs.filter((input) => ArrayBuffer.isView(input)).map(spanOfView);
}

/** The new contents of the typed array that is this one among a member's objects. */
export interface WrittenArray {
  readonly index: number;
  readonly contents: Uint8Array;
}

export class MemberWriter {
  readonly #bytes = rewoundScratch();
  readonly #tokens = new TokenWriter(this.#bytes);

  constructor(count: number) {
    this.#bytes.count(count);
  }

  member(task: number, isAfterGap: boolean, tokenCount: number): void {
    this.#bytes.count(2 * task + (isAfterGap ? 1 : 0));
    this.#bytes.count(tokenCount);
  }

  /** Throws `CannotTravel` at too many bytes, since a result may prove long after its users have joined. */
  token(token: unknown): void {
    this.#tokens.write(token);
    checkLength(this.#bytes);
  }

  /** A token that is the result of an earlier member. */
  resultOf(member: number): void {
    this.#bytes.byte(Tag.earlierObject);
    this.#bytes.count(member);
  }

  /** Valid until the next frame is written on this thread. */
  written(): Uint8Array {
    return this.#bytes.written();
  }
}

export class MemberReader {
  readonly count: number;
  /** These describe the member that was read last. Without objects, its tokens are its inputs. */
  task = 0;
  isAfterGap = false;
  hasObjects = false;
  readonly #bytes: ByteReader;
  readonly #reader: TokenReader;
  readonly #tokens = mixedArray();

  constructor(bytes: Uint8Array) {
    this.#bytes = new ByteReader(bytes);
    this.#reader = new TokenReader(this.#bytes);
    this.count = this.#bytes.count();
  }

  /** The tokens of the next member, given the results of those before it. The list is used again for the one after. */
  next(results: readonly unknown[]): unknown[] {
    const bytes = this.#bytes;
    const header = bytes.count();
    this.task = header >> 1;
    this.isAfterGap = (header & 1) === 1;
    this.hasObjects = false;
    const tokens = this.#tokens;
    const count = bytes.count();
    for (let i = 0; i < count; i++) {
      const tag = bytes.byte();
      const token = tag === Tag.earlierObject ? results[bytes.count()] : this.#reader.read(tag);
      // The caller could change an object on its way from one member to another.
      if (tag === Tag.earlierObject && !isScalar(token)) throw new CannotTravel('an object within a frame');
      if (tag === Tag.nextObject) this.hasObjects = true;
      tokens[i] = token;
    }
    if (tokens.length > count) tokens.length = count;
    return tokens;
  }
}

/** Each result is written as its call returns. It shares objects only with that call's inputs, which are `known`. */
export class ResultWriter {
  readonly #bytes = rewoundScratch();
  readonly #tokens = new TokenWriter(this.#bytes);
  readonly #realm: Realm;
  #hasObjects = false;

  constructor(realm: Realm) {
    this.#realm = realm;
    this.#bytes.byte(0);
  }

  /** `rounds` is how many rounds of microtasks an async member took, and `output` is what it printed, serialised. */
  add(result: unknown, known: readonly object[], rounds = 0, output?: Uint8Array): void {
    if (rounds > 0 || output) this.#addNote(rounds, output);
    if (isScalar(result)) writePrimitive(this.#bytes, result);
    else this.#addObject(result, known);
    checkLength(this.#bytes);
  }

  /** For a member that has `conditions`, which the main program must check. `checkNew` sees the result's own objects. */
  addChecked(
    result: unknown,
    known: readonly object[],
    output: Uint8Array | undefined,
    conditions: Uint8Array | undefined,
    checkNew: Decoded['checkNew'],
  ): void {
    if (output || conditions) this.#addNote(0, output, NONE, conditions);
    if (isScalar(result)) writePrimitive(this.#bytes, result);
    else this.#addGraph(result, known, NONE, checkNew);
    checkLength(this.#bytes);
  }

  /** For a member that may have changed its inputs, which were like `watched` before it ran. */
  addChanges(
    result: unknown,
    known: readonly object[],
    watched: readonly (State | undefined)[],
    arrays: readonly WrittenArray[],
  ): void {
    if (arrays.length > 0) this.#addNote(0, undefined, arrays);
    this.#addGraph(result, known, watched);
    checkLength(this.#bytes);
  }

  /** For a member that has yet to run, among others whose results are known beforehand. */
  skip(): void {
    this.#addNote(UNKNOWN_ROUNDS, undefined);
  }

  written(): Uint8Array {
    const bytes = this.#bytes.written();
    bytes[0] = Number(this.#hasObjects);
    return bytes;
  }

  #addNote(
    rounds: number,
    output: Uint8Array | undefined,
    arrays: readonly WrittenArray[] = NONE,
    conditions?: Uint8Array,
  ): void {
    const bytes = this.#bytes;
    bytes.byte(NOTE);
    bytes.count(rounds - UNKNOWN_ROUNDS);
    for (const part of [output, conditions]) {
      bytes.count(part?.length ?? 0);
      if (part) bytes.raw(part);
    }
    bytes.count(arrays.length);
    for (const { index, contents } of arrays) {
      bytes.count(index);
      bytes.count(contents.length);
      bytes.raw(contents);
    }
  }

  #addObject(result: unknown, known: readonly object[]): void {
    const bytes = this.#bytes;
    const tokens = flattenResult(result, this.#realm, known);
    if (tokens === undefined) return this.#addGraph(result, known, NONE);
    this.#hasObjects = true;
    bytes.byte(TREE);
    bytes.count(tokens.length);
    for (let i = 0; i < tokens.length; i++) this.#tokens.write(tokens[i]);
  }

  #addGraph(
    result: unknown,
    known: readonly object[],
    watched: readonly (State | undefined)[],
    checkNew?: Decoded['checkNew'],
  ): void {
    const bytes = this.#bytes;
    const input = { roots: [], objects: known, spans: spansOf(known), watched, checkNew };
    const outcome = encodeOutcome([result], input, this.#realm);
    this.#hasObjects = true;
    bytes.byte(GRAPH);
    bytes.count(outcome.length);
    bytes.raw(outcome);
  }
}

export function resultsHaveObjects(outcome: Uint8Array): boolean {
  return outcome[0] === 1;
}

function readPart(bytes: ByteReader): Uint8Array | undefined {
  const length = bytes.count();
  return length > 0 ? bytes.raw(length) : undefined;
}

export class ResultReader {
  /** These describe the result that was read last, as they were given to its writer. */
  rounds = 0;
  output: Uint8Array | undefined;
  conditions: Uint8Array | undefined;
  arrays: readonly WrittenArray[] = NONE;
  readonly #bytes: ByteReader;
  readonly #reader: TokenReader;
  readonly #realm: Realm;

  constructor(outcome: Uint8Array, realm: Realm) {
    this.#bytes = new ByteReader(outcome, 1);
    this.#reader = new TokenReader(this.#bytes);
    this.#realm = realm;
  }

  get wasSkipped(): boolean {
    return this.rounds === UNKNOWN_ROUNDS;
  }

  /**
   * Changes the `known` objects as the member did, but for its `arrays`. Without them, an object is passed over. If it
   * throws `CannotTravel`, nothing has changed, and the results that follow can still be read.
   */
  next(known: readonly object[] | undefined): unknown {
    const bytes = this.#bytes;
    let tag = bytes.byte();
    this.rounds = 0;
    this.output = this.conditions = undefined;
    this.arrays = NONE;
    if (tag === NOTE) {
      this.rounds = bytes.count() + UNKNOWN_ROUNDS;
      this.output = readPart(bytes);
      this.conditions = readPart(bytes);
      const arrays: WrittenArray[] = [];
      for (let left = bytes.count(); left > 0; left--)
        arrays.push({ index: bytes.count(), contents: bytes.raw(bytes.count()) });
      this.arrays = arrays;
      if (this.wasSkipped) return undefined;
      tag = bytes.byte();
    }
    if (tag === GRAPH) {
      const outcome = bytes.raw(bytes.count());
      return known && applyOutcome(outcome, { objects: known, spans: spansOf(known) }, this.#realm)[0];
    }
    if (tag !== TREE) return readPrimitive(bytes, tag);
    const tokens = mixedArray();
    for (let left = bytes.count(); left > 0; left--) tokens.push(this.#reader.read(bytes.byte()));
    return known && build(tokens, known.slice(), this.#realm)[0];
  }
}
