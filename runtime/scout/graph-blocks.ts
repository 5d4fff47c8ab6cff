import { Block } from '../values/blocks/block.js';
import {
  contentsOf,
  encodeGraph,
  fieldsOf,
  follow,
  HEAVY,
  makeLabel,
  mayBeHeavy,
  MOST_GRAPHS,
  type Path,
} from '../values/blocks/graphs.js';
import {
  BlockGraph,
  CannotTravel,
  captureState,
  forEachChild,
  type Apart,
  type Encoded,
} from '../values/codec/index.js';
import type { Part } from '../values/codec/parts.js';
import { isObject, Kind } from '../values/codec/state.js';
import type { TaskInfo } from '../manifest.js';
import type { Board } from '../shared/board.js';
import { Field } from '../shared/slots.js';
import type { IssuedCall } from './call.js';
import { Future, LOST, NotKnown, valueOf } from './future.js';
import type { InputsHost } from './inputs.js';
import { spanOf } from './writers.js';

const OBJECT_WEIGHT = 64;
const ITEM_WEIGHT = 8;
/** An object with a few properties may be made anew for each call, so its heavy parts are taken instead. */
const MOST_FIELDS = 32;
const LONGEST_PATH = 4;
const LONGEST_PAUSE = 256;
/** Whether an input is still being made differs from run to run, and with it whether it can have a block. */
const HEAVY_IN_RECORDS = 1 << 20;
/** The block of an async call is compared at its first `await` too. */
const HEAVY_IF_ASYNC = 8 * HEAVY;

interface Published {
  readonly graph: BlockGraph;
  readonly block: Block;
  readonly length: number;
  uses: number;
  /** The value of `doubts` when it was last seen to have stayed the same. */
  checkedAt: number;
}

/** What the latest calls of a task have had. */
interface Habit {
  last: (Apart & { readonly paths: readonly Path[]; readonly published: Published }) | undefined;
  /** The heavy parts of the last call that was weighed. */
  parts: readonly unknown[] | undefined;
  isLight: boolean;
  /** For how many calls no block is tried, and how many that was the last time. */
  pause: number;
  lastPause: number;
}

export interface ChosenGraph extends Apart {
  readonly source: Block;
}

const NEEDS_HANDOVER = new NotKnown(LOST);

const peek = (value: unknown): unknown => Future.peek(value);

/**
 * Puts the large parts that many calls share in blocks. It only guesses that they stay the same: the main program
 * compares them with its own.
 */
export class GraphBlocks {
  readonly #host: InputsHost;
  readonly #board: Board;
  readonly #habits = new Map<TaskInfo, Habit>();
  /** A record is found again only if its call is encoded alike in each run, whatever came before it. */
  readonly #isRepeatable: boolean;
  /** For the call at hand. */
  #heavy = HEAVY;
  #published: Published[] = [];

  constructor(host: InputsHost, board: Board) {
    this.#host = host;
    this.#board = board;
    this.#isRepeatable = board.setup.keepsOutcomes === true;
  }

  /** The call's expected writes have been marked. */
  noticeWrites({ writtenObjects, writtenViews }: IssuedCall): void {
    if (this.#published.length === 0 || (!writtenObjects && !writtenViews)) return;
    const buffers = writtenViews?.map(({ span }) => span.buffer) ?? [];
    const written = [...(writtenObjects ?? []), ...buffers];
    for (const published of this.#published)
      if (written.some((object) => published.graph.holds(object))) this.#drop(published);
  }

  /** The call has been encoded in one piece. */
  noticeSize({ task }: IssuedCall, { bytes, objects }: Encoded): void {
    if (bytes.length + OBJECT_WEIGHT * objects.length < this.#heavyFor(task)) return;
    const habit = this.#habits.get(task);
    if (habit) habit.isLight = false;
  }

  /** The block for this call, if it should have one. It stays until the call is released. */
  choose(call: IssuedCall, captured?: ReadonlyMap<object, unknown>): ChosenGraph | undefined {
    const { task } = call;
    const needsOwnCopy = this.#board.setup.needsWholeInputs || task.wholeBuffers || task.scratch;
    if (needsOwnCopy || !call.inputs!.some(mayBeHeavy)) return undefined;
    let habit = this.#isRepeatable ? undefined : this.#habits.get(task);
    if (habit === undefined)
      this.#habits.set(
        task,
        (habit = { last: undefined, parts: undefined, isLight: false, pause: 0, lastPause: 0 }),
      );
    if (habit.isLight || habit.pause-- > 0) return undefined;
    this.#heavy = this.#heavyFor(task);
    try {
      habit.last = this.#again(call, habit) ?? this.#afresh(call, habit);
    } catch (error) {
      if (error === NEEDS_HANDOVER || !(error instanceof NotKnown || error instanceof CannotTravel))
        throw error;
      habit.last = undefined;
      this.#pause(habit);
    }
    if (habit.last === undefined) return undefined;
    const { published } = habit.last;
    if (published.graph.roots.some((root) => captured?.has(root as object))) return undefined;
    if (++published.uses > 2) habit.lastPause = 0;
    (call.blocks ??= []).push(published.block.hold());
    return { ...habit.last, source: published.block };
  }

  close(): void {
    for (const published of this.#published) this.#drop(published);
  }

  #heavyFor({ isAsync }: TaskInfo): number {
    if (this.#isRepeatable) return HEAVY_IN_RECORDS;
    return isAsync ? HEAVY_IF_ASYNC : HEAVY;
  }

  #pause(habit: Habit): void {
    habit.pause = habit.lastPause;
    habit.lastPause = Math.min(2 * habit.lastPause + 1, LONGEST_PAUSE);
  }

  #again(call: IssuedCall, { last }: Habit): Habit['last'] {
    if (last === undefined || !this.#published.includes(last.published)) return undefined;
    const roots = follow(last.paths, call.inputs!, call.task, this.#host.realm, peek);
    return last.block.hasRoots(roots) && this.#isCurrent(last.published, call) ? last : undefined;
  }

  #afresh(call: IssuedCall, habit: Habit): Habit['last'] {
    const inputs = call.inputs!.map(peek);
    const heavy = inputs.flatMap((input, index) => this.#partsOf(input, [index], call.task.partial?.[index]));
    const before = habit.parts;
    habit.isLight = heavy.length === 0 && !inputs.some((input) => Future.is(input));
    if (heavy.length === 0) return undefined;
    const { tables, holdsOwnState } = this.#host;
    const isNew = (part: unknown): boolean =>
      !this.#published.some(({ graph }) => graph.roots.includes(part));
    if (
      !holdsOwnState &&
      heavy.some(({ part }) => isNew(part) && tables.awaitsHandOver(call.number, call.task, part))
    )
      throw NEEDS_HANDOVER;
    habit.parts = heavy.map(({ part }) => part);
    // What differs from call to call would gain nothing.
    const chosen = heavy.filter(({ part }) => before?.includes(part) ?? true);
    const roots = chosen.map(({ part }) => part);
    const known = this.#published.find(({ graph }) => graph.hasRoots(roots));
    if (chosen.length === 0 || (habit.last && habit.last.published.uses < 2)) this.#pause(habit);
    if (chosen.length === 0) return undefined;
    const published = known && this.#isCurrent(known, call) ? known : this.#publish(roots, call);
    const paths = chosen.map(({ path }) => path);
    return {
      block: published.graph,
      label: makeLabel(published.length, published.graph.size, paths),
      paths,
      published,
    };
  }

  #partsOf(part: unknown, path: Path, keys?: readonly string[]): { part: unknown; path: Path }[] {
    if (typeof part === 'string') return part.length < this.#heavy ? [] : [{ part, path }];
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
      if (this.#published.some(({ graph }) => graph.roots.includes(object))) return true;
      if (this.#host.realm.tables?.has(object)) continue;
      if (object instanceof Map || object instanceof Set)
        if (ITEM_WEIGHT * object.size >= this.#heavy) return true;
      const state = captureState(object, this.#host.realm, undefined, true);
      weight += OBJECT_WEIGHT + ITEM_WEIGHT * (state.items.length + state.values.length);
      if (weight >= this.#heavy) return true;
      for (const value of [...state.values, ...state.items])
        if (typeof value === 'string') weight += value.length;
      forEachChild(state, (found) => {
        const child = peek(found);
        if (isObject(child) && !Future.is(child)) reached.add(child);
      });
    }
    return weight >= this.#heavy;
  }

  /** One that has stayed the same from one call to another is trusted until the next loop starts. */
  #isCurrent(published: Published, call: IssuedCall): boolean {
    const board = this.#board;
    const { doubts } = this.#host.writers;
    const isRestless = (board.program.restless.get() & (1 << board.slots.get(call.number, Field.Task))) !== 0;
    if (published.graph.objects.length === 0 || (published.checkedAt === doubts && !isRestless)) return true;
    const encoded = this.#encode(published.graph.roots, call);
    const contents = contentsOf(encoded);
    const { at, length } = published.block;
    const isSame =
      contents.length === length &&
      contents.equals(board.arena.buffer, at) &&
      published.graph.hasObjects(encoded);
    if (isSame) published.checkedAt = doubts;
    else this.#drop(published);
    return isSame;
  }

  #publish(roots: readonly unknown[], call: IssuedCall): Published {
    const encoded = this.#encode(roots, call);
    if (this.#published.length >= MOST_GRAPHS) this.#drop(this.#published[0]);
    const { writers } = this.#host;
    const { arena } = this.#board;
    const contents = contentsOf(encoded);
    const block = new Block(arena, contents.length);
    contents.write(arena.buffer, block.at);
    const published = {
      graph: new BlockGraph(roots, encoded),
      block,
      length: encoded.bytes.length,
      uses: 0,
      checkedAt: writers.isQuiet ? writers.doubts : -1,
    };
    this.#published.push(published);
    return published;
  }

  /** Throws `NotKnown` if a call, this one included, has yet to change any of it. */
  #encode(roots: readonly unknown[], call: IssuedCall): Encoded<Part> {
    const { realm, writers, versions } = this.#host;
    const substitute = (found: object): unknown => {
      const value = valueOf(found);
      // The variables that it has captured change without a trace.
      if (typeof value === 'function') throw new CannotTravel('a function');
      const writer = !writers.isEmpty && isObject(value) && writers.before(Infinity, value);
      if (writer) throw new NotKnown(writer);
      return value;
    };
    const encoded = encodeGraph(roots, realm, substitute);
    const written = new Set(call.writtenViews?.map(({ span }) => span.buffer));
    for (const span of encoded.spans) {
      const writer = written.has(span.buffer) ? call : versions.writerOf(span);
      if (writer) throw new NotKnown(writer);
      versions.copyBack(span);
    }
    return encoded;
  }

  #drop(published: Published): void {
    this.#published = this.#published.filter((other) => other !== published);
    published.block.release();
  }
}
