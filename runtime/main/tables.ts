import type { Board } from '../shared/board.js';
import { now } from '../shared/clock.js';
import type { TaskInfo } from '../manifest.js';
import { because, isReason, type Reason } from '../shared/reasons.js';
import { Phase } from '../shared/sharing.js';
import { CallState } from '../shared/slots.js';
import { blocksOf } from '../values/blocks/references.js';
import { CannotTravel } from '../values/codec/index.js';
import type { Realm } from '../values/realm.js';
import { TableTrouble } from '../values/tables/readers.js';
import { Scale } from '../values/tables/scale.js';
import { writeTable } from '../values/tables/writer.js';
import type { Pool } from './pool.js';
import { TablePublisher, type PublishedTable } from './table-publisher.js';

/** In the units of `Scale`. A lighter container is copied whole. */
const LEAST_TABLE = 30_000;
/** What all the threads together take to copy one such unit. */
const COPY_MS = 0.003;
/** A copy that takes longer is put off until the calls have run in place for a multiple of its cost. */
const FREE_COPY_MS = 300;
const COPY_PATIENCE = 5;
/** A recursive task that goes through its input does so at each level, and no later call may come to wait for. */
const RECURSIVE_PASSES = 10;
/** How long the first call is watched, and the most that its start is waited for. */
const TRIAL_MS = 20;
const START_PATIENCE_MS = 1000;
const POLL_MS = 5;
/** A call that takes this much longer than the others may be in a loop that only stale entries have led it into. */
const OVERDUE_FACTOR = 8;
const LEAST_OVERDUE_MS = 1000;
/** A table of which this share of the calls go wrong, twice in a row, is given up. */
const MOST_FAILURES = 1 / 3;
/** A block of changes that is no longer holds only the number of its table. */
const NO_CHANGES_BYTES = 8;

/** What has been learnt at one resume point. */
interface TableHistory {
  leastTable: number;
  isTried: boolean;
  strikes: number;
  /** When a copy was first put off, and until when. */
  putOff?: { readonly since: number; readonly until: number } | undefined;
}

/** Decides which large containers go to the other threads as tables, which are copied whole, and when neither pays. */
export class Tables {
  readonly #realm: Realm;
  readonly #mayPutOff: boolean;
  readonly #histories: TableHistory[] = [];
  /** Those of the latest handover, which the scout keeps until the next. */
  #tables = new Map<object, PublishedTable>();
  #history: TableHistory | undefined;
  #board: Board | undefined;
  #calls = 0;
  #failures = 0;

  constructor(realm: Realm, mayPutOff: boolean) {
    this.#realm = realm;
    this.#mayPutOff = mayPutOff;
  }

  /** Whether the state at this resume point is not worth copying yet. */
  putsOff(point: number): boolean {
    const putOff = this.#histories[point]?.putOff;
    return putOff !== undefined && now() < putOff.until;
  }

  /** `tasks` are those that the point's statement calls. They are not given for a call that insists on a worker. */
  publisherFor(board: Board, point: number, tasks?: readonly TaskInfo[]): TablePublisher {
    if (board !== this.#board) this.#tables.clear();
    this.#board = board;
    this.#review(board);
    const history =
      (this.#history =
      this.#histories[point] ??=
        { leastTable: LEAST_TABLE, isTried: false, strikes: 0 });
    const waitedMs = history.putOff ? now() - history.putOff.since : 0;
    const statedMs = Math.max(0, ...(tasks ?? []).map(({ costMs = 0 }) => costMs));
    const isDivided = tasks?.some(({ scans, splitting }) => scans && splitting?.isRecursive) === true;
    const freeMs = FREE_COPY_MS * (isDivided ? RECURSIVE_PASSES : 1);
    const mostMs = this.#mayPutOff && tasks ? freeMs + statedMs + waitedMs / COPY_PATIENCE : Infinity;
    const expectsScans = tasks !== undefined && tasks.length > 0 && tasks.every(({ scans }) => scans);
    const leastTable = Math.max(history.leastTable, expectsScans ? FREE_COPY_MS / COPY_MS : 0);
    return new TablePublisher(board.arena, this.#realm, this.#tables, {
      leastTable: board.setup.needsWholeInputs || isDivided ? Infinity : leastTable,
      expectsScans,
      mostCopied: mostMs / COPY_MS,
    });
  }

  /** The scout has been told of these. */
  handedOver({ tables }: TablePublisher): void {
    this.#tables = tables;
  }

  get hasAny(): boolean {
    return this.#tables.size > 0;
  }

  /** The state weighs at least this much. */
  putOff(weight: number): void {
    const history = this.#history!;
    const since = history.putOff?.since ?? now();
    const waitMs = COPY_PATIENCE * Math.max(weight * COPY_MS - FREE_COPY_MS, FREE_COPY_MS);
    history.putOff = { since, until: Math.max(since + waitMs, 2 * now() - since) };
  }

  /**
   * Watches the start of an epoch, the first time that it has tables. Gives false if it had better start again with
   * fewer, which costs less now than a call in place would later.
   */
  survivesTrial(pool: Pool, epoch: number): boolean {
    const history = this.#history!;
    if (!this.hasAny || history.isTried) return true;
    const { board } = pool;
    // The first call is the main thread's own, so no worker would start it.
    if (board.sharing.phase.get() !== Phase.Delegated) return true;
    const call = board.scout.firstCall.get();
    const loopTicks = board.scout.loopTicks.get();
    const state = (): CallState | undefined =>
      board.scout.issued.get() > call ? board.slots.state(call) : undefined;
    const isOver = (): boolean =>
      state() === undefined
        ? board.scout.ended.get() >= epoch || board.scout.loopTicks.get() !== loopTicks
        : state()! > CallState.Running || this.#hasRun(board, call, TRIAL_MS + this.#costMs);
    for (let left = START_PATIENCE_MS; left > 0 && !pool.waitUntil(isOver, POLL_MS, call);) left -= POLL_MS;
    const isRefused = state() === CallState.Abandoned && board.reasonOf(call).code === 'needsWhole';
    if (isRefused) board.signals.tableTrouble.set(TableTrouble.NeededWhole);
    return (history.isTried = board.signals.tableTrouble.get() !== (TableTrouble.NeededWhole as number));
  }

  /** For a call with tables, whose ending `finish` waits for. */
  judge<Ending extends object>(
    pool: Pool,
    call: number,
    usualMs: number,
    finish: () => Ending,
  ): Ending | Reason {
    const { board } = pool;
    const ending = this.#mayNeverEnd(pool, call, usualMs) ? because('needsWhole') : finish();
    if (!isReason(ending) || ending.code === 'unforeseen') return ending;
    if (ending.code === 'needsWhole') {
      board.signals.tableTrouble.set(TableTrouble.NeededWhole);
      return ending;
    }
    // Stale entries may also have made it give up, as on a `TypeError`. In place it would not be recorded.
    const isStale = ending.code === 'staleEntries';
    const lostMs = isStale && board.setup.keepsOutcomes ? Infinity : board.slots.tookMs(call);
    return this.#lose(lostMs) && isStale ? because('outdatedTable') : ending;
  }

  /** If the scout has issued calls that the program did not make, it may have read stale entries itself. */
  endEpoch(callsMade: number): void {
    if (this.#realm.tables === undefined) return;
    this.#realm.tables = undefined;
    this.#calls += callsMade;
    if (this.#board!.scout.issued.get() > this.#board!.program.retired.get()) this.#lose(this.#costMs / 3);
  }

  get #costMs(): number {
    return [...this.#tables.values()].reduce((sum, { costMs }) => sum + costMs, 0);
  }

  #hasRun({ slots }: Board, call: number, ms: number): boolean {
    return (
      slots.state(call) === CallState.Running && slots.started(call) > 0 && now() - slots.started(call) > ms
    );
  }

  /** Gives true if writing a table again would have been cheaper. */
  #lose(ms: number): boolean {
    this.#failures++;
    const tables = [...this.#tables.values()];
    for (const table of tables) table.lostMs += ms;
    return tables.some(({ lostMs, costMs }) => lostMs > costMs);
  }

  /** Learns from the last epoch. Since nobody knows which table was at fault, the lightest is given up first. */
  #review(board: Board): void {
    if (!this.hasAny) return;
    const history = this.#history!;
    const trouble: TableTrouble = board.signals.tableTrouble.get();
    board.signals.tableTrouble.set(TableTrouble.None);
    const tables = [...this.#tables.values()];
    if (tables.some(({ lostMs, costMs }) => lostMs > costMs)) {
      history.strikes = this.#failures > MOST_FAILURES * this.#calls ? history.strikes + 1 : 0;
      this.#calls = this.#failures = 0;
    }
    if (trouble === TableTrouble.MuchChanged) for (const table of tables) table.lostMs = Infinity;
    if (trouble !== TableTrouble.NeededWhole && history.strikes < 2) return;
    history.leastTable = Math.max(history.leastTable, 1.5 * Math.min(...tables.map(({ weight }) => weight)));
    history.strikes = 0;
  }

  /** Waits until the call is over or overdue. */
  #mayNeverEnd(pool: Pool, call: number, usualMs: number): boolean {
    const { board } = pool;
    const overdueMs = Math.max(
      LEAST_OVERDUE_MS,
      OVERDUE_FACTOR * Math.max(this.#costMs, usualMs === Infinity ? 0 : usualMs),
    );
    const isOver = (): boolean => board.slots.state(call) > CallState.Running || pool.failure !== undefined;
    for (let waitedMs = 0; !pool.waitUntil(isOver, overdueMs, call);)
      if (
        board.slots.state(call) === CallState.Running ||
        (waitedMs += overdueMs) > OVERDUE_FACTOR * overdueMs
      )
        return !this.#isAsPublished(board, call);
    return false;
  }

  #isAsPublished({ slots, arena }: Board, call: number): boolean {
    const blocks = blocksOf(slots, call);
    const hasChanges = (at: number): boolean =>
      blocks.some((block, index) => block.at === at && blocks[index + 1].length > NO_CHANGES_BYTES);
    const members = this.#realm.tables;
    this.#realm.tables = undefined;
    try {
      return [...this.#tables].every(([container, { at, length, weight }]) => {
        if (!blocks.some((block) => block.at === at)) return true;
        const { contents } = writeTable(container, weight, this.#realm, new Scale(this.#realm));
        return !hasChanges(at) && contents.length === length && contents.equals(arena.buffer, at);
      });
    } catch (error) {
      if (error instanceof CannotTravel) return false;
      throw error;
    } finally {
      this.#realm.tables = members;
    }
  }
}
