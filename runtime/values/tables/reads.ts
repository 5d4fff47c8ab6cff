// What a call has read of tables is a late part of its input. It goes in front of its outcome: the questions, and the
// answers in the codec. The main program asks its real containers the same, and must come to the same bytes.
import { types } from 'node:util';
import { bytesOf } from '../../shared/span-plan.js';
import { captureState } from '../codec/capture.js';
import { GraphWriter } from '../codec/graph-writer.js';
import { decodeInput, encodeInput, type Graph } from '../codec/input.js';
import * as intrinsics from '../codec/intrinsics.js';
import { joinParts, partOf, partOfBytes, type Part } from '../codec/parts.js';
import { layOut, type LaidOutSpan } from '../codec/spans.js';
import { CannotTravel, Kind, type State } from '../codec/state.js';
import type { Realm } from '../realm.js';
import { ABSENT, TableQuestion } from './format.js';

export type Asker = (table: object, question: TableQuestion, key: unknown) => unknown;

/** Two zeros start no outcome, which always has a root. */
const HEAD_BYTES = 16;

const padded = (length: number): number => Math.ceil(length / 8) * 8;

export class ReadLog {
  /** Those of the input, and then those that were found in others. */
  readonly tables: object[];
  /** What each new object was like when it was read. */
  readonly states: State[] = [];
  readonly spans: LaidOutSpan[] = [];
  readonly #input: Graph;
  readonly #realm: Realm;
  readonly #writer: GraphWriter;
  readonly #numbers = new Map<object, number>();
  /** In threes: a table's number, a question and a key. */
  readonly #questions: unknown[] = [];
  /** Where the contents of each span are among the answers. */
  readonly #spanStarts: number[] = [];

  constructor(input: Graph, realm: Realm) {
    this.tables = [...input.tables!];
    this.tables.forEach((table, number) => this.#numbers.set(table, number));
    this.#input = input;
    this.#realm = realm;
    this.#writer = new GraphWriter(realm, input.objects, input.block);
  }

  /** The number of questions and objects so far. */
  get weight(): number {
    return this.#questions.length / 3 + this.states.length;
  }

  /** The objects that the input did not have. */
  get objects(): readonly object[] {
    return this.#writer.objects;
  }

  /** The input, with all that has been read. */
  get graph(): Graph {
    const { objects, spans, block } = this.#input;
    return { objects: objects.concat(this.objects), spans: spans.concat(this.spans), block };
  }

  get answers(): Uint8Array {
    return this.#writer.bytes.written();
  }

  /** Whether typed arrays that were read share memory with each other, or with those of the input. */
  get hasOverlaps(): boolean {
    const { windows } = this.#writer;
    if (windows.length === 0) return false;
    const { spans, block } = this.#input;
    const buffers = new Set(spans.map(({ buffer }) => buffer));
    if (windows.some(({ buffer }) => buffers.has(buffer) || block?.holds(buffer))) return true;
    return layOut(windows, () => false).spans.length < windows.length;
  }

  get changedSpans(): LaidOutSpan[] {
    const { buffer } = this.answers;
    return this.spans.filter((span, i) => !partOfBytes(bytesOf(span)).equals(buffer, this.#spanStarts[i]));
  }

  /** Throws `CannotTravel`. */
  note(table: object, question: TableQuestion, key: unknown, answer: unknown): void {
    const writer = this.#writer;
    this.#questions.push(this.#numbers.get(table), question, key);
    if (answer === ABSENT) return writer.bytes.byte(0);
    writer.bytes.byte(1);
    writer.value(answer);
    while (this.states.length < writer.objects.length) {
      const object = writer.objects[this.states.length];
      const state = captureState(object, this.#realm);
      this.states.push(state);
      writer.record(state);
      if (state.kind === Kind.table) this.#numbers.set(object, this.tables.push(object) - 1);
      if (state.region === undefined) continue;
      writer.bytes.count(state.region.length);
      this.#spanStarts.push(writer.bytes.length);
      writer.bytes.raw(bytesOf(state.region));
      this.spans.push({ ...state.region, whole: false });
    }
  }

  /** The part that goes in front of the outcome. Throws `CannotTravel`. */
  encode(): Uint8Array {
    const questions = encodeInput(this.#questions, this.#realm).bytes;
    const { answers } = this;
    const bytes = new Uint8Array(HEAD_BYTES + padded(questions.length) + padded(answers.length));
    new Int32Array(bytes.buffer).set([0, questions.length, answers.length]);
    bytes.set(questions, HEAD_BYTES);
    bytes.set(answers, HEAD_BYTES + padded(questions.length));
    return bytes;
  }

  close(): void {
    this.#writer.release();
  }
}

export function withReads(reads: Uint8Array, outcome: Uint8Array | Part): Part {
  return joinParts([partOfBytes(reads), partOf(outcome)]);
}

/** For the outcome of a call that was given tables. */
export function splitOutcome(bytes: Uint8Array): Record<'questions' | 'answers' | 'outcome', Uint8Array> {
  const [, questionBytes, answerBytes] = new Int32Array(bytes.buffer, bytes.byteOffset, 3);
  const answersAt = HEAD_BYTES + padded(questionBytes);
  return {
    questions: bytes.subarray(HEAD_BYTES, HEAD_BYTES + questionBytes),
    answers: bytes.subarray(answersAt, answersAt + answerBytes),
    outcome: bytes.subarray(answersAt + padded(answerBytes)),
  };
}

/** The input with all that the call has read, unless this thread's tables give other answers. */
export function repeatReads(bytes: Uint8Array, input: Graph, realm: Realm, ask: Asker): Graph | undefined {
  const { questions, answers } = splitOutcome(bytes);
  const { roots } = decodeInput(questions, realm, { memoryFor: () => new Uint8Array(0) });
  const log = new ReadLog(input, realm);
  try {
    for (let i = 0; i < roots.length; i += 3) {
      const table = log.tables.at(roots[i] as number);
      if (table === undefined) return undefined;
      const [question, key] = [roots[i + 1] as TableQuestion, roots[i + 2]];
      log.note(table, question, key, ask(table, question, key));
      if (log.answers.length > answers.length) return undefined;
    }
    return Buffer.compare(log.answers, answers) === 0 && !log.hasOverlaps ? log.graph : undefined;
  } catch (error) {
    // A container may have another's prototype.
    if (error instanceof CannotTravel || error instanceof TypeError) return undefined;
    throw error;
  } finally {
    log.close();
  }
}

/** Asks a real container, and runs none of the program's code. */
export const askContainer: Asker = (table, question, key) => {
  if (question === TableQuestion.Property || question === TableQuestion.IsOrdinary) {
    const found = Reflect.getOwnPropertyDescriptor(table, key as string);
    if (found === undefined) return ABSENT;
    if (found.writable === undefined) throw new CannotTravel('an object with a getter or setter');
    return question === TableQuestion.Property
      ? found.value
      : found.writable && found.enumerable && found.configurable;
  }
  const isMap = types.isMap(table);
  if (question === TableQuestion.Size) return isMap ? intrinsics.mapSize(table) : intrinsics.setSize(table);
  if (!isMap) return intrinsics.setHas(table, key) || ABSENT;
  return intrinsics.mapHas(table, key) ? intrinsics.mapGet(table, key) : ABSENT;
};
