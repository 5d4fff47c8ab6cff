// A batch is a run of small calls whose inputs are primitives. It makes one trip to a worker.
// Its input is a count, and for each member its task and its inputs. Its outcome is their results, after a flag.
import type { Realm } from '../realm.js';
import { ByteReader, ByteWriter } from './bytes.js';
import { Tag } from './format.js';
import { mixedArray } from './graph-reader.js';
import type { Decoded } from './input.js';
import { applyOutcome, encodeOutcome } from './outcome.js';
import { readPrimitive, writePrimitive } from './primitives.js';
import { CannotTravel, NONE } from './state.js';

const NO_INPUT: Decoded = { roots: [], objects: NONE, spans: NONE, watched: NONE };
/** For the inputs, and again for the results. */
const MOST_BYTES = 4 << 20;

/** Not the thread's usual one, which a result that is an object needs meanwhile. */
let scratch: ByteWriter | undefined;

function rewoundScratch(): ByteWriter {
  (scratch ??= new ByteWriter()).rewind();
  return scratch;
}

function checkLength({ length }: ByteWriter): void {
  if (length > MOST_BYTES) throw new CannotTravel('too much for a batch');
}

/** Whether the value is written as itself, with no graph. */
export function isScalar(value: unknown): boolean {
  return typeof value === 'object'
    ? value === null
    : typeof value !== 'function' && typeof value !== 'symbol';
}

export class MemberWriter {
  readonly #bytes = rewoundScratch();

  constructor(count: number) {
    this.#bytes.count(count);
  }

  member(task: number, isAfterGap: boolean, inputCount: number): void {
    this.#bytes.count(2 * task + (isAfterGap ? 1 : 0));
    this.#bytes.count(inputCount);
  }

  /** Throws `CannotTravel` at too many bytes, since a result may prove long after its users have joined. */
  scalar(value: unknown): void {
    writePrimitive(this.#bytes, value);
    checkLength(this.#bytes);
  }

  /** An input that is the result of an earlier member. */
  resultOf(member: number): void {
    this.#bytes.byte(Tag.earlierObject);
    this.#bytes.count(member);
  }

  /** Valid until the next batch is written on this thread. */
  written(): Uint8Array {
    return this.#bytes.written();
  }
}

export class MemberReader {
  readonly count: number;
  /** These describe the member that was read last. */
  task = 0;
  isAfterGap = false;
  readonly #bytes: ByteReader;
  readonly #inputs = mixedArray();

  constructor(bytes: Uint8Array) {
    this.#bytes = new ByteReader(bytes);
    this.count = this.#bytes.count();
  }

  /** The inputs of the next member, given the results of those before it. The list is used again for the one after. */
  next(results: readonly unknown[]): unknown[] {
    const bytes = this.#bytes;
    const header = bytes.count();
    this.task = header >> 1;
    this.isAfterGap = (header & 1) === 1;
    const inputs = this.#inputs;
    const count = bytes.count();
    for (let i = 0; i < count; i++) {
      const tag = bytes.byte();
      const input = tag === Tag.earlierObject ? results[bytes.count()] : readPrimitive(bytes, tag);
      // The caller could change an object on its way from one member to another.
      if (tag === Tag.earlierObject && !isScalar(input)) throw new CannotTravel('an object within a batch');
      inputs[i] = input;
    }
    if (inputs.length > count) inputs.length = count;
    return inputs;
  }
}

/** Each result is written as its call returns, and shares nothing with another. */
export class ResultWriter {
  readonly #bytes = rewoundScratch();
  readonly #realm: Realm;
  #hasObjects = false;

  constructor(realm: Realm) {
    this.#realm = realm;
    this.#bytes.byte(0);
  }

  add(result: unknown): void {
    const bytes = this.#bytes;
    if (isScalar(result)) {
      writePrimitive(bytes, result);
    } else {
      const outcome = encodeOutcome([result], NO_INPUT, this.#realm);
      bytes.byte(Tag.nextObject);
      bytes.count(outcome.length);
      bytes.raw(outcome);
      this.#hasObjects = true;
    }
    checkLength(bytes);
  }

  written(): Uint8Array {
    const bytes = this.#bytes.written();
    bytes[0] = Number(this.#hasObjects);
    return bytes;
  }
}

export function resultsHaveObjects(outcome: Uint8Array): boolean {
  return outcome[0] === 1;
}

export class ResultReader {
  readonly #bytes: ByteReader;
  readonly #realm: Realm;

  constructor(outcome: Uint8Array, realm: Realm) {
    this.#bytes = new ByteReader(outcome, 1);
    this.#realm = realm;
  }

  /** If it throws `CannotTravel`, the results that follow can still be read. */
  next(): unknown {
    const bytes = this.#bytes;
    const tag = bytes.byte();
    if (tag !== Tag.nextObject) return readPrimitive(bytes, tag);
    return applyOutcome(bytes.raw(bytes.count()), NO_INPUT, this.#realm)[0];
  }
}
