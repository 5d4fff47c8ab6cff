import type { TaskInfo } from '../manifest.js';
import type { Board } from '../shared/board.js';
import { Block } from '../values/blocks/block.js';
import { CannotTravel, encodeInParts, encodeInput, type Graph } from '../values/codec/index.js';
import { outcomeIsLoneScalar } from '../values/codec/outcome.js';
import { isObject } from '../values/codec/state.js';
import type { Realm } from '../values/realm.js';
import type { HandedTables } from '../values/tables/format.js';
import { TableReader } from '../values/tables/reader.js';
import { mayReadTables, TableTrouble } from '../values/tables/readers.js';
import { repeatReads, splitOutcome } from '../values/tables/reads.js';
import { Scale } from '../values/tables/scale.js';
import { viewOf, VIEWS } from '../values/tables/view.js';
import { LOST, NotKnown, valueOf } from './future.js';
import { ChangeableView, type ViewListener } from './table-view.js';

/** With more, the main program had better write the table again. */
const MOST_CHANGES = 256;
/** So many of the objects that the slice has taken out since the last call are searched for changes. */
const MOST_RECENT = 32;
/** A slice that looks this often, besides a few times at each entry, is too slow without a real container. */
const FREE_LOOKS = 1 << 16;
const LOOKS_PER_ENTRY = 8;

/** In the units of `Scale`. */
const HUGE_WEIGHT = 100_000;
const FEWEST_SHARERS = 4;

/** By task: the latest call for which the scout has asked for a handover, or infinity if it asks no more. */
const handOvers = new Map<TaskInfo, number>();
/** The blocks that the main program may hand over again, by address. They outlast epochs. */
let kept = new Map<number, Block>();

function giveUp(board: Board, trouble: TableTrouble): never {
  board.signals.tableTrouble.set(trouble);
  throw new NotKnown(LOST);
}

/** The tables of one block in one epoch, and what the slice has changed in them. */
class OpenedBlock implements ViewListener {
  readonly block: Block;
  readonly #board: Board;
  readonly #realm: Realm;
  readonly #reader: TableReader;
  readonly #views = new Map<number, ChangeableView>();
  readonly #changes = new Map<ChangeableView, Set<unknown>>();
  /** For each table that calls have been given, the block with its number and the changes. */
  readonly #published = new Map<ChangeableView, Block>();
  #recent: [ChangeableView, unknown][] = [];
  #changeCount = 0;
  #looksLeft = FREE_LOOKS;

  constructor(block: Block, board: Board, realm: Realm) {
    this.block = block;
    this.#board = board;
    this.#realm = realm;
    this.#reader = new TableReader(board.arena, block, realm, (table) => this.viewOf(table).proxy);
  }

  viewOf(table: number): ChangeableView {
    let view = this.#views.get(table);
    if (view) return view;
    this.#views.set(table, (view = new ChangeableView(this.#reader, table, this)));
    this.#looksLeft += LOOKS_PER_ENTRY * view.size;
    owners.set(view, this);
    return view;
  }

  looked(view: ChangeableView, key: unknown, value: unknown): void {
    if (--this.#looksLeft < 0) this.refuse();
    if (isObject(value) && this.#recent.push([view, key]) > 2 * MOST_RECENT)
      this.#recent = this.#recent.slice(MOST_RECENT);
  }

  changed(view: ChangeableView, key: unknown): void {
    if (--this.#looksLeft < 0) this.refuse();
    this.close();
    if (this.#changeCount > MOST_CHANGES) return;
    const keys = this.#changes.get(view) ?? new Set();
    if (keys.size < keys.add(key).size) this.#changeCount++;
    this.#changes.set(view, keys);
  }

  refuse(): never {
    return giveUp(this.#board, TableTrouble.NeededWhole);
  }

  changesFor(view: ChangeableView): Block {
    for (const [holder, key] of this.#recent.splice(0))
      if (this.#differs(holder, key)) this.changed(holder, key);
    if (this.#changeCount > MOST_CHANGES) giveUp(this.#board, TableTrouble.MuchChanged);
    let block = this.#published.get(view);
    if (block) return block;
    const changes = [...this.#changes].flatMap(([holder, keys]) =>
      [...keys].flatMap((key) =>
        this.#bytesOf(holder.peek(key)) ? [holder.number, key, holder.peek(key)] : [],
      ),
    );
    const { bytes } = encodeInParts([view.number, ...changes], this.#realm, { substitute: valueOf });
    this.#published.set(view, (block = new Block(this.#board.arena, bytes.length)));
    bytes.write(this.#board.arena.buffer, block.at);
    return block;
  }

  close(): void {
    for (const block of this.#published.values()) block.release();
    this.#published.clear();
  }

  #differs(view: ChangeableView, key: unknown): boolean {
    if (this.#changes.get(view)?.has(key)) return true;
    const present = this.#bytesOf(view.peek(key))?.slice();
    const published = present && this.#bytesOf(this.#reader.find(view.number, view.kind, key));
    return present !== undefined && (published === undefined || Buffer.compare(present, published) !== 0);
  }

  /** What has none is left out of the changes, in the hope that no call reads it. */
  #bytesOf(value: unknown): Uint8Array | undefined {
    try {
      const { bytes, spans, tables } = encodeInput([value], this.#realm, { substitute: valueOf });
      return spans.length > 0 || tables ? undefined : bytes;
    } catch (error) {
      if (error instanceof CannotTravel || error instanceof NotKnown) return undefined;
      throw error;
    }
  }
}

const owners = new WeakMap<object, OpenedBlock>();

/** The tables that the main program has handed over for one epoch. */
export class EpochTables {
  readonly #board: Board;
  readonly #realm: Realm;
  readonly #opened = new Map<number, OpenedBlock>();
  readonly #awaited = new Set<object>();
  /** The objects that the main program has sent whole. */
  handed: readonly object[] = [];

  constructor(board: Board, realm: Realm) {
    this.#board = board;
    this.#realm = realm;
  }

  /** Gives a source of the tables in the main program's state. */
  take({ blocks, tables }: HandedTables = { blocks: [], tables: [] }): () => object {
    const earlier = kept;
    kept = new Map(
      blocks.map(({ at, length }) => [
        at,
        earlier.get(at)?.hold() ?? new Block(this.#board.arena, length, at),
      ]),
    );
    for (const block of earlier.values()) block.release();
    this.#realm.tables = tables.length > 0 ? VIEWS : undefined;
    let next = 0;
    return () => {
      const { at, number } = tables[next++];
      if (!this.#opened.has(at))
        this.#opened.set(at, new OpenedBlock(kept.get(at)!, this.#board, this.#realm));
      return this.#opened.get(at)!.viewOf(number).proxy;
    };
  }

  /** Two for each table of a call's input, which the call must release. Throws `NotKnown` if it must wait for another epoch. */
  blocksFor(task: TaskInfo, tables: readonly object[]): Block[] {
    if (!mayReadTables(task)) giveUp(this.#board, TableTrouble.NeededWhole);
    return tables
      .flatMap((table) => {
        const view = viewOf(table) as ChangeableView;
        const owner = owners.get(view)!;
        return [owner.block, owner.changesFor(view)];
      })
      .map((block) => block.hold());
  }

  /**
   * For a part of a call's input that is about to be copied whole. If it is huge and has been made in this epoch, the
   * main program should first get there and hand it over, perhaps as a table. That is not worth doing for single calls.
   */
  awaitsHandOver(call: number, task: TaskInfo, part: unknown): boolean {
    if (!isObject(part) || handOvers.get(task) === Infinity) return false;
    const scale = new Scale(this.#realm);
    if (scale.weigh(scale.capture(part)) < HUGE_WEIGHT || this.handed.includes(part)) return false;
    // The calls that waited for the same result come one after another.
    if (this.#awaited.has(part)) return true;
    const isShared = call - (handOvers.get(task) ?? -Infinity) >= FEWEST_SHARERS;
    handOvers.set(task, isShared ? call : Infinity);
    if (isShared) this.#awaited.add(part);
    return isShared;
  }

  /** The outcome proper, and the input with what the call has read, unless the scout's tables have changed since. */
  follow(bytes: Uint8Array, input: Graph): { bytes: Uint8Array; graph: Graph } | undefined {
    const { outcome } = splitOutcome(bytes);
    try {
      const graph = outcomeIsLoneScalar(outcome)
        ? input
        : repeatReads(bytes, input, this.#realm, (table, question, key) => viewOf(table).ask(question, key));
      return graph && { bytes: outcome, graph };
    } catch (error) {
      if (error instanceof NotKnown) return undefined;
      throw error;
    }
  }

  close(): void {
    for (const opened of this.#opened.values()) opened.close();
  }
}
