import {
  CannotTravel,
  captureState,
  encodeInput,
  forEachChild,
  sharesMemoryWithBulk,
  type Apart,
  type Encoded,
} from '../memory/codec/index.js';
import type { Realm } from '../memory/realm.js';
import { encodePlans, type Span } from '../memory/span-plan.js';
import { LARGE_BYTES } from '../memory/tame.js';
import type { Access, Binding, Versions } from '../memory/versions.js';
import type { Step } from '../scheduler/scheduler.js';
import type { Board } from '../threads/board.js';
import { Payload, type Slots } from '../threads/slots.js';
import { Bulks } from './bulks.js';
import { Call } from './call.js';
import { Future, LOST, NotKnown, OPAQUE, valueOf } from './future.js';
import { spanOf, type Writers } from './writers.js';

export interface InputsHost {
  readonly realm: Realm;
  readonly slots: Slots;
  readonly writers: Writers;
  readonly versions: Versions<Call>;
  block(call: Call, producer: Step): void;
}

function isObject(value: unknown): value is object {
  return typeof value === 'object' ? value !== null : typeof value === 'function';
}

function sameSpan(a: Span, b: Span): boolean {
  return a.start === b.start && a.length === b.length && a.buffer === b.buffer;
}

/** Turns a call's inputs into bytes for a worker, as they were at the call, once they are all known. */
export class Inputs {
  readonly #host: InputsHost;
  readonly #board: Board;
  readonly #bulks: Bulks;

  constructor(host: InputsHost, board: Board) {
    this.#host = host;
    this.#board = board;
    this.#bulks = new Bulks(host, board);
  }

  /** Throws `CannotTravel`, or `NotKnown` if the inputs will never be known. */
  prepare(call: Call, finished: Step | undefined): void {
    if (call.inputs === undefined) return;
    this.#host.writers.mark(call);
    this.#bulks.noticeWrites(call);
    if (call.snapshot === undefined) {
      if (this.#awaitsPrimitives(call, finished)) return;
      const apart = this.#bulks.choose(call);
      if (this.#encodeAtOnce(call, apart)) return;
      call.snapshot = { states: new Map(), missing: new Map(), partlyKept: new Set(), apart };
      this.#capture(call, call.inputs.filter(isObject));
    } else if (finished) {
      const again = call.snapshot.missing.get(finished) ?? [];
      call.snapshot.missing.delete(finished);
      // Only what has just been made is sure to be as it was at the call.
      if (again.length > 0) call.snapshot.apart ??= this.#bulks.choose(call, call.snapshot.states);
      this.#capture(call, again);
    }
    if (call.snapshot.missing.size === 0) this.#encodeSnapshot(call);
  }

  /** A call that has only primitives so far needs no snapshot while it waits, since nothing can change them. */
  #awaitsPrimitives(call: Call, finished: Step | undefined): boolean {
    const inputs = call.inputs!;
    let isWaiting = false;
    for (let i = 0; i < inputs.length; i++) {
      const value = Future.peek(inputs[i]);
      if (!isObject(value)) continue;
      if (!Future.is(value) || Future.sourceOf(value).stage === 'failed') return false;
      isWaiting = true;
    }
    // A call gives values, but a derivation may give another future.
    for (let i = 0; isWaiting && !(finished instanceof Call) && i < inputs.length; i++) {
      const value = Future.peek(inputs[i]);
      if (Future.is(value)) this.#host.block(call, Future.sourceOf(value));
    }
    return isWaiting;
  }

  #encodeAtOnce(call: Call, apart: Apart | undefined): boolean {
    const { realm, writers } = this.#host;
    const { partial, wholeBuffers } = call.task;
    // A throw is dear, and a result that is passed straight on is common.
    if (call.inputs!.some((input) => Future.is(Future.peek(input)))) return false;
    const substitute = (found: object): unknown => {
      const value = valueOf(found);
      const writer = !writers.isEmpty && isObject(value) && writers.before(call.order, value);
      if (writer) throw new NotKnown(writer);
      return value;
    };
    try {
      const encoded = encodeInput(call.inputs!, realm, { substitute, partial, wholeBuffers, apart });
      if (sharesMemoryWithBulk(encoded)) return this.#encodeAtOnce(call, undefined);
      this.#publish(call, encoded, (span) => this.#bind(call, span));
      return true;
    } catch (error) {
      if (error instanceof NotKnown) return false;
      throw error;
    }
  }

  #encodeSnapshot(call: Call): void {
    const { partial, wholeBuffers } = call.task;
    const { states, apart } = call.snapshot!;
    const options = { substitute: valueOf, states, partial, wholeBuffers, apart };
    const encoded = encodeInput(call.inputs!, this.#host.realm, options);
    if (sharesMemoryWithBulk(encoded)) throw new NotKnown(LOST);
    this.#publish(call, encoded, (span) => {
      // Views that overlap have merged into a span for which no version was kept.
      const binding = call.bindings?.find((bound) => sameSpan(bound.span, span));
      if (binding === undefined) throw new NotKnown(LOST);
      return binding;
    });
  }

  #publish(call: Call, encoded: Encoded, bindingOf: (span: Span) => Binding<Call>): void {
    const { slots } = this.#host;
    slots.put(call.number, Payload.Input, encoded.bytes);
    if (encoded.spans.length > 0) {
      const bindings = encoded.spans.map(bindingOf);
      slots.put(call.number, Payload.Spans, encodePlans(bindings));
      if (this.#board.setup.cluster || encoded.spans.some(({ buffer }) => buffer.byteLength >= LARGE_BYTES)) {
        const numbers = Float64Array.from(
          bindings.flatMap(({ span, blocks }) => [span.length, ...blocks.map(({ number }) => number)]),
        );
        slots.put(call.number, Payload.Blocks, new Uint8Array(numbers.buffer));
      }
    }
    this.#bulks.noticeSize(call, encoded);
    call.graph = encoded;
    call.inputs = call.snapshot = call.writtenViews = undefined;
  }

  /** Records the state of all that can be reached from `pending`, up to what is still being made. */
  #capture(call: Call, pending: object[]): void {
    const { realm, writers } = this.#host;
    const { states, missing, partlyKept, apart } = call.snapshot!;
    const later = (found: object, producer: Step): void => {
      if (producer.stage === 'failed') throw new NotKnown(producer);
      if (missing.has(producer)) return void missing.get(producer)!.push(found);
      missing.set(producer, [found]);
      this.#host.block(call, producer);
    };
    while (pending.length > 0) {
      const value = Future.peek(pending.pop());
      // An input that is also reached another way is needed whole.
      const isShared = partlyKept.delete(value);
      if (isShared) states.delete(value as object);
      if (!isObject(value) || states.has(value) || apart?.bulk.numberOf(value) !== undefined) continue;
      if (value === OPAQUE) throw new CannotTravel('a value with hidden state');
      if (Future.is(value)) {
        later(value, Future.sourceOf(value));
        continue;
      }
      const input = isShared ? -1 : call.inputs!.findIndex((other) => Future.peek(other) === value);
      const keys = call.task.partial?.[input];
      const writer = writers.before(call.order, value, keys);
      const span = spanOf(value, call.task.wholeBuffers);
      if (writer) later(value, writer);
      else if (!span) {
        const state = captureState(value, realm, keys);
        states.set(value, state);
        if (keys) partlyKept.add(value);
        forEachChild(state, (child) => pending.push(child));
      } else if (!call.bindings?.some((bound) => sameSpan(bound.span, span))) this.#bind(call, span);
    }
  }

  #bind(call: Call, span: Span): Binding<Call> {
    const binding = this.#host.versions.bind(span, accessOf(call, span), call);
    (call.bindings ??= []).push(binding);
    for (const { producer } of binding.blocks)
      if (producer && producer !== call) this.#host.block(call, producer);
    return binding;
  }
}

function accessOf(call: Call, span: Span): Access {
  let access: Access = 'read';
  for (const [view, wanted] of call.writtenViews ?? []) {
    const written = spanOf(view)!;
    if (written.buffer !== span.buffer) continue;
    if (written.start >= span.start + span.length || span.start >= written.start + written.length) continue;
    if (wanted === 'change' || !sameSpan(written, span) || isAlsoRead(call, view)) return 'change';
    access = wanted;
  }
  return access;
}

/** An `@out` array cannot be renamed if another argument shows the same bytes, as in `copy(a, a)`. */
function isAlsoRead(call: Call, view: object): boolean {
  const { buffer, start, length } = spanOf(view)!;
  const overlapping = call.inputs!.filter((input) => {
    const value = Future.peek(input);
    const other = isObject(value) && !Future.is(value) ? spanOf(value) : undefined;
    return other?.buffer === buffer && other.start < start + length && start < other.start + other.length;
  });
  return overlapping.length > 1;
}
