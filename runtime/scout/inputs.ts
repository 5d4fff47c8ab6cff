import {
  CannotTravel,
  captureState,
  encodeInput,
  forEachChild,
  sharesMemoryWithBlock,
  type Encoded,
} from '../values/codec/index.js';
import { NONE } from '../values/codec/state.js';
import type { Realm } from '../values/realm.js';
import type { Span } from '../shared/span-plan.js';
import type { Block } from '../values/blocks/block.js';
import { putPlans } from '../values/blocks/references.js';
import type { Access, Binding, Versions } from '../values/blocks/versions.js';
import type { Vertex } from './scheduler.js';
import type { Board } from '../shared/board.js';
import { Payload, type Slots } from '../shared/slots.js';
import { GraphBlocks, type ChosenGraph } from './graph-blocks.js';
import { IssuedCall, type WrittenView } from './call.js';
import { Future, LOST, NotKnown, OPAQUE, valueOf } from './future.js';
import { Overlaps, SpanMap } from './span-lookup.js';
import type { EpochTables } from './tables.js';
import { spanOf, type Writers } from './writers.js';

/** So few written views are searched one by one. */
const FEW_VIEWS = 16;

export interface InputsHost {
  readonly realm: Realm;
  readonly slots: Slots;
  readonly writers: Writers;
  readonly versions: Versions<IssuedCall>;
  readonly tables: EpochTables;
  readonly holdsOwnState: boolean;
  block(call: IssuedCall, producer: Vertex): void;
}

function isObject(value: unknown): value is object {
  return typeof value === 'object' ? value !== null : typeof value === 'function';
}

function sameSpan(a: Span, b: Span): boolean {
  return a.start === b.start && a.length === b.length && a.buffer === b.buffer;
}

/** Turns a call's inputs into bytes for a worker, as they were at the call, once they are all known. */
export class InputEncoder {
  readonly #host: InputsHost;
  readonly #board: Board;
  readonly #graphs: GraphBlocks;
  /** That of the call which is being encoded. */
  #order = 0;
  /** The same call's, if it writes many views. */
  #written: Overlaps<WrittenView> | undefined;

  constructor(host: InputsHost, board: Board) {
    this.#host = host;
    this.#board = board;
    this.#graphs = new GraphBlocks(host, board);
  }

  /** Throws `CannotTravel`, or `NotKnown` if the inputs will never be known. */
  prepare(call: IssuedCall, finished: Vertex | undefined): void {
    if (call.inputs === undefined) return;
    this.#host.writers.mark(call);
    this.#graphs.noticeWrites(call);
    this.#written = undefined;
    if (call.snapshot === undefined) {
      if (this.#awaitsPrimitives(call, finished)) return;
      const apart = this.#graphs.choose(call);
      if (this.#encodeAtOnce(call, apart)) return;
      call.snapshot = {
        states: new Map(),
        missing: new Map(),
        partlyKept: new Set(),
        bound: new SpanMap(call.bindings),
        apart,
      };
      this.#capture(call, call.inputs.filter(isObject));
    } else if (finished) {
      const again = call.snapshot.missing.get(finished) ?? [];
      call.snapshot.missing.delete(finished);
      // Only what has just been made is sure to be as it was at the call.
      if (again.length > 0) call.snapshot.apart ??= this.#graphs.choose(call, call.snapshot.states);
      this.#capture(call, again);
    }
    if (call.snapshot.missing.size === 0) this.#encodeSnapshot(call);
  }

  close(): void {
    this.#graphs.close();
  }

  /** A call that has only primitives so far needs no snapshot while it waits, since nothing can change them. */
  #awaitsPrimitives(call: IssuedCall, finished: Vertex | undefined): boolean {
    const inputs = call.inputs!;
    let isWaiting = false;
    for (let i = 0; i < inputs.length; i++) {
      const value = isObject(inputs[i]) ? Future.peek(inputs[i]) : undefined;
      if (!isObject(value)) continue;
      if (!Future.is(value) || Future.sourceOf(value).stage === 'failed') return false;
      isWaiting = true;
    }
    // A call gives values, but a derivation may give another future.
    for (let i = 0; isWaiting && !(finished instanceof IssuedCall) && i < inputs.length; i++) {
      const value = Future.peek(inputs[i]);
      if (Future.is(value)) this.#host.block(call, Future.sourceOf(value));
    }
    return isWaiting;
  }

  #encodeAtOnce(call: IssuedCall, apart: ChosenGraph | undefined): boolean {
    const inputs = call.inputs!;
    const { partial, wholeBuffers } = call.task;
    // A throw is dear, and a result that is passed straight on is common.
    for (let i = 0; i < inputs.length; i++)
      if (Future.is(inputs[i]) && Future.is(Future.peek(inputs[i]))) return false;
    this.#order = call.order;
    try {
      const encoded = encodeInput(inputs, this.#host.realm, {
        substitute: this.#known,
        partial,
        wholeBuffers,
        apart,
      });
      if (sharesMemoryWithBlock(encoded)) return this.#encodeAtOnce(call, undefined);
      const { spans } = encoded;
      const bindings: Binding<IssuedCall>[] = [];
      for (let i = 0; i < spans.length; i++) bindings.push(this.#bind(call, spans[i]));
      this.#publish(call, encoded, bindings, apart);
      return true;
    } catch (error) {
      if (error instanceof NotKnown) return false;
      throw error;
    }
  }

  /** Throws unless the value is there, and no earlier call has yet to change it. */
  readonly #known = (found: object): unknown => {
    const { writers } = this.#host;
    const value = valueOf(found);
    const writer = !writers.isEmpty && isObject(value) && writers.before(this.#order, value);
    if (writer) throw new NotKnown(writer);
    return value;
  };

  #encodeSnapshot(call: IssuedCall): void {
    const { partial, wholeBuffers } = call.task;
    const { states, bound, apart } = call.snapshot!;
    const options = { substitute: valueOf, states, partial, wholeBuffers, apart };
    const encoded = encodeInput(call.inputs!, this.#host.realm, options);
    if (sharesMemoryWithBlock(encoded)) throw new NotKnown(LOST);
    const bindings = encoded.spans.map((span) => {
      // Views that overlap have merged into a span for which no version was kept.
      const binding = bound.get(span);
      if (binding === undefined) throw new NotKnown(LOST);
      return binding;
    });
    this.#publish(call, encoded, bindings, apart);
  }

  #publish(
    call: IssuedCall,
    encoded: Encoded,
    bindings: readonly Binding<IssuedCall>[],
    apart: ChosenGraph | undefined,
  ): void {
    const { slots } = this.#host;
    // Preparing the tables takes the scratch buffer.
    const bytes = encoded.tables ? encoded.bytes.slice() : encoded.bytes;
    let blocks: readonly Block[] = apart ? [apart.source] : NONE;
    if (encoded.tables) {
      const ofTables = this.#host.tables.blocksFor(call.task, encoded.tables);
      (call.blocks ??= []).push(...ofTables);
      blocks = [...blocks, ...ofTables];
    }
    if (call.contents) blocks = [...blocks, ...call.contents];
    slots.put(call.number, Payload.Input, bytes);
    putPlans(slots, call.number, bindings, blocks, this.#board.setup.hasDispatcher === true);
    this.#graphs.noticeSize(call, encoded);
    call.graph = encoded;
    call.inputs = call.snapshot = call.writtenViews = this.#written = undefined;
  }

  /** Records the state of all that can be reached from `pending`, up to what is still being made. */
  #capture(call: IssuedCall, pending: object[]): void {
    const { realm, writers } = this.#host;
    const { states, missing, partlyKept, bound, apart } = call.snapshot!;
    const later = (found: object, producer: Vertex): void => {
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
      if (!isObject(value) || states.has(value) || apart?.block.numberOf(value) !== undefined) continue;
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
      } else if (!bound.get(span)) bound.add(this.#bind(call, span));
    }
  }

  #bind(call: IssuedCall, span: Span): Binding<IssuedCall> {
    const all = call.writtenViews;
    const views = all && all.length > FEW_VIEWS ? (this.#written ??= new Overlaps(all)).near(span) : all;
    const binding = this.#host.versions.bind(span, accessOf(call, span, views), call);
    (call.bindings ??= []).push(binding);
    const { blocks } = binding;
    for (let i = 0; i < blocks.length; i++) {
      const { producer } = blocks[i];
      if (producer && producer !== call) this.#host.block(call, producer);
    }
    return binding;
  }
}

function accessOf(call: IssuedCall, span: Span, views: readonly WrittenView[] | undefined): Access {
  let access: Access = 'read';
  for (let i = 0; views && i < views.length; i++) {
    const written = views[i].span;
    if (written.buffer !== span.buffer) continue;
    if (written.start >= span.start + span.length || span.start >= written.start + written.length) continue;
    if (views[i].access === 'change' || !sameSpan(written, span) || isAlsoRead(call, written))
      return 'change';
    access = 'overwrite';
  }
  return access;
}

/** An `@out` array cannot be renamed if another argument shows the same bytes, as in `copy(a, a)`. */
function isAlsoRead(call: IssuedCall, { buffer, start, length }: Span): boolean {
  const overlapping = call.inputs!.filter((input) => {
    const value = Future.peek(input);
    const other = isObject(value) && !Future.is(value) ? spanOf(value) : undefined;
    return other?.buffer === buffer && other.start < start + length && start < other.start + other.length;
  });
  return overlapping.length > 1;
}
