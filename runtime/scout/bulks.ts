import {
  Bulk,
  CannotTravel,
  captureState,
  forEachChild,
  type Apart,
  type Encoded,
} from '../values/codec/index.js';
import { isObject, Kind } from '../values/codec/state.js';
import {
  encodeBulk,
  fieldsOf,
  follow,
  HEAVY,
  isShipped,
  makeLabel,
  mayBeBulky,
  MOST_BULKS,
  ship,
  shippedLength,
  type Path,
} from '../values/shipment.js';
import type { Binding } from '../values/versions.js';
import type { TaskInfo } from '../manifest.js';
import { Word, type Board } from '../shared/board.js';
import { Field } from '../shared/slots.js';
import type { IssuedCall } from './call.js';
import { Future, NotKnown, valueOf } from './future.js';
import type { InputsHost } from './inputs.js';
import { spanOf } from './writers.js';

const OBJECT_WEIGHT = 64;
const ITEM_WEIGHT = 8;
/** An object with a few properties may be made anew for each call, so its heavy parts are taken instead. */
const MOST_FIELDS = 32;
const LONGEST_PATH = 4;
const LONGEST_PAUSE = 256;

interface Shipped {
  readonly bulk: Bulk;
  readonly block: Binding<IssuedCall>;
  readonly length: number;
  uses: number;
  /** The value of `doubts` when it was last seen to have stayed the same. */
  checkedAt: number;
}

/** What the latest calls of a task have had. */
interface Habit {
  last: (Apart & { readonly paths: readonly Path[]; readonly shipped: Shipped }) | undefined;
  /** The heavy parts of the last call that was weighed. */
  parts: readonly unknown[] | undefined;
  isLight: boolean;
  /** For how many calls no bulk is tried, and how many that was the last time. */
  pause: number;
  lastPause: number;
}

const peek = (value: unknown): unknown => Future.peek(value);

/**
 * Sends the large parts that many calls share once. It only guesses that they stay the same: the main program
 * compares them with its own.
 */
export class Bulks {
  readonly #host: InputsHost;
  readonly #board: Board;
  readonly #habits = new Map<TaskInfo, Habit>();
  readonly #isOn: boolean;
  #shipped: Shipped[] = [];

  constructor(host: InputsHost, board: Board) {
    this.#host = host;
    this.#board = board;
    // All three need each call's input in one piece.
    const { cluster, checkpoint, tap } = board.setup;
    this.#isOn = !cluster && !checkpoint && !tap;
  }

  /** The call's expected writes have been marked. */
  noticeWrites({ writtenObjects, writtenViews }: IssuedCall): void {
    if (this.#shipped.length === 0 || (!writtenObjects && !writtenViews)) return;
    const buffers = writtenViews?.map(({ span }) => span.buffer) ?? [];
    const written = [...(writtenObjects ?? []), ...buffers];
    for (const shipped of this.#shipped)
      if (written.some((object) => shipped.bulk.holds(object))) this.#drop(shipped);
  }

  /** The call has been encoded in one piece. */
  noticeSize({ task }: IssuedCall, { bytes, objects }: Encoded): void {
    if (bytes.length + OBJECT_WEIGHT * objects.length < HEAVY) return;
    const habit = this.#habits.get(task);
    if (habit) habit.isLight = false;
  }

  /** The bulk for this call, if it should have one. Its block stays until the call is released. */
  choose(call: IssuedCall, captured?: ReadonlyMap<object, unknown>): Apart | undefined {
    const { task } = call;
    if (!this.#isOn || task.isAsync || task.wholeBuffers || !call.inputs!.some(mayBeBulky)) return undefined;
    let habit = this.#habits.get(task);
    if (habit === undefined)
      this.#habits.set(
        task,
        (habit = { last: undefined, parts: undefined, isLight: false, pause: 0, lastPause: 0 }),
      );
    if (habit.isLight || habit.pause-- > 0) return undefined;
    try {
      habit.last = this.#again(call, habit) ?? this.#afresh(call, habit);
    } catch (error) {
      if (!(error instanceof NotKnown || error instanceof CannotTravel)) throw error;
      habit.last = undefined;
      this.#pause(habit);
    }
    if (habit.last === undefined) return undefined;
    const { shipped } = habit.last;
    if (shipped.bulk.roots.some((root) => captured?.has(root as object))) return undefined;
    if (++shipped.uses > 2) habit.lastPause = 0;
    (call.bindings ??= []).push(this.#host.versions.share(shipped.block));
    return habit.last;
  }

  #pause(habit: Habit): void {
    habit.pause = habit.lastPause;
    habit.lastPause = Math.min(2 * habit.lastPause + 1, LONGEST_PAUSE);
  }

  #again(call: IssuedCall, { last }: Habit): Habit['last'] {
    if (last === undefined || !this.#shipped.includes(last.shipped)) return undefined;
    const roots = follow(last.paths, call.inputs!, call.task, this.#host.realm, peek);
    return last.bulk.hasRoots(roots) && this.#isCurrent(last.shipped, call) ? last : undefined;
  }

  #afresh(call: IssuedCall, habit: Habit): Habit['last'] {
    const inputs = call.inputs!.map(peek);
    const heavy = inputs.flatMap((input, index) => this.#partsOf(input, [index], call.task.partial?.[index]));
    const before = habit.parts;
    habit.isLight = heavy.length === 0 && !inputs.some((input) => Future.is(input));
    if (heavy.length === 0) return undefined;
    habit.parts = heavy.map(({ part }) => part);
    // What differs from call to call would gain nothing.
    const chosen = heavy.filter(({ part }) => before?.includes(part) ?? true);
    const roots = chosen.map(({ part }) => part);
    const known = this.#shipped.find(({ bulk }) => bulk.hasRoots(roots));
    if (chosen.length === 0 || (habit.last && habit.last.shipped.uses < 2)) this.#pause(habit);
    if (chosen.length === 0) return undefined;
    const shipped = known && this.#isCurrent(known, call) ? known : this.#ship(roots, call);
    const paths = chosen.map(({ path }) => path);
    const [{ number, at }] = shipped.block.blocks;
    return { bulk: shipped.bulk, label: makeLabel(number, at, shipped.length, paths).bytes, paths, shipped };
  }

  #partsOf(part: unknown, path: Path, keys?: readonly string[]): { part: unknown; path: Path }[] {
    if (typeof part === 'string') return part.length < HEAVY ? [] : [{ part, path }];
    if (!isObject(part) || Future.is(part) || spanOf(part)) return [];
    const { realm } = this.#host;
    if (keys === undefined && !this.#isHeavy(part)) return [];
    const fields =
      captureState(part, realm, keys, true).kind === Kind.object ? fieldsOf(part, realm, keys) : [];
    const isOpened = keys !== undefined || (fields.length <= MOST_FIELDS && path.length < LONGEST_PATH);
    const parts = isOpened
      ? fields.flatMap((field, step) => this.#partsOf(peek(field), [...path, step]))
      : [];
    return parts.length > 0 || (keys !== undefined && (fields.length > 0 || !this.#isHeavy(part)))
      ? parts
      : [{ part, path }];
  }

  #isHeavy(root: object): boolean {
    const reached = new Set([root]);
    let weight = 0;
    for (const object of reached) {
      if (object instanceof Map || object instanceof Set) if (ITEM_WEIGHT * object.size >= HEAVY) return true;
      const state = captureState(object, this.#host.realm, undefined, true);
      weight += OBJECT_WEIGHT + ITEM_WEIGHT * (state.items.length + state.values.length);
      if (weight >= HEAVY) return true;
      for (const value of [...state.values, ...state.items])
        if (typeof value === 'string') weight += value.length;
      forEachChild(state, (found) => {
        const child = peek(found);
        if (isObject(child) && !Future.is(child)) reached.add(child);
      });
    }
    return weight >= HEAVY;
  }

  /** One that has stayed the same from one call to another is trusted until the next loop starts. */
  #isCurrent(shipped: Shipped, call: IssuedCall): boolean {
    const board = this.#board;
    const { doubts } = this.#host.writers;
    const isRestless = (board.get(Word.Restless) & (1 << board.slots.get(call.number, Field.Task))) !== 0;
    if (shipped.bulk.objects.length === 0 || (shipped.checkedAt === doubts && !isRestless)) return true;
    const encoded = this.#encode(shipped.bulk.roots, call);
    const isSame =
      isShipped(encoded, board.arena, { at: shipped.block.blocks[0].at, length: shipped.length }) &&
      shipped.bulk.hasObjects(encoded);
    if (isSame) shipped.checkedAt = doubts;
    else this.#drop(shipped);
    return isSame;
  }

  #ship(roots: readonly unknown[], call: IssuedCall): Shipped {
    const encoded = this.#encode(roots, call);
    if (this.#shipped.length >= MOST_BULKS) this.#drop(this.#shipped[0]);
    const { versions, writers } = this.#host;
    const block = versions.reserve(shippedLength(encoded));
    ship(encoded, this.#board.arena, block.blocks[0].at);
    const shipped = {
      bulk: new Bulk(roots, encoded),
      block,
      length: encoded.bytes.length,
      uses: 0,
      checkedAt: writers.isQuiet ? writers.doubts : -1,
    };
    this.#shipped.push(shipped);
    return shipped;
  }

  /** Throws `NotKnown` if a call, this one included, has yet to change any of it. */
  #encode(roots: readonly unknown[], call: IssuedCall): Encoded {
    const { realm, writers, versions } = this.#host;
    const substitute = (found: object): unknown => {
      const value = valueOf(found);
      // The variables that it has captured change without a trace.
      if (typeof value === 'function') throw new CannotTravel('a function');
      const writer = !writers.isEmpty && isObject(value) && writers.before(Infinity, value);
      if (writer) throw new NotKnown(writer);
      return value;
    };
    const encoded = encodeBulk(roots, realm, substitute);
    const written = new Set(call.writtenViews?.map(({ span }) => span.buffer));
    for (const span of encoded.spans) {
      const writer = written.has(span.buffer) ? call : versions.writerOf(span);
      if (writer) throw new NotKnown(writer);
      versions.copyBack(span);
    }
    return encoded;
  }

  #drop(shipped: Shipped): void {
    this.#shipped = this.#shipped.filter((other) => other !== shipped);
    this.#host.versions.giveUp(shipped.block);
  }
}
