// A memo table stays where it is, and travels as a handle. Each worker fills a table of its own. A call gives back, as a
// change to the handle, the entries that it has used, and the program checks those against the real table.
import { CannotTravel, isObject } from './codec/state.js';

export const MEMO = 'memo';
/** A program with more tables makes one for each round, and what a worker had kept would be of no use. */
const MOST_KEPT = 32;
/** Each time that a table which is sent whole grows, the calls that ran ahead are lost. After this many they stay in place. */
const MOST_GROWTHS = 8;
/** It cannot travel. */
const UNSENT = new WeakSet();

/** What a call has done with one key. */
export enum Use {
  /** It found none, and stored none. */
  Missed,
  /** It found an entry that an earlier call had left on the worker. */
  Found,
  /** It computed the entry, which the program may have by now. */
  Computed,
  /** The same, but more than the value came of that, so the program must not have it. */
  ComputedWithEffects,
}

/** A use, its key, its value, and how many of the entries just before it were computed on the way to it. */
export const USE_LENGTH = 4;

export enum Shape {
  Map,
  Record,
  BareRecord,
}

type Table = Map<unknown, unknown> | Record<string, unknown>;

export interface Memo {
  /** Workers keep their entries under this number. With 0, each call starts with none. */
  label: number;
  shape: Shape;
  /** The real table, or what stands for it on this thread. */
  table: object | undefined;
  /** On a worker: all that the call has done with it. */
  uses?: () => unknown[];
}

const ABSENT = Symbol('absent');

function entryOf(table: Table, key: unknown): unknown {
  if (table instanceof Map) return table.has(key) ? table.get(key) : ABSENT;
  const entry = Reflect.getOwnPropertyDescriptor(table, key as string);
  // No worker has seen a getter, or a fixed entry.
  return entry ? (entry.writable ? entry.value : entry) : ABSENT;
}

function holdsObjects(table: Table): boolean {
  const values = table instanceof Map ? table.values() : Object.keys(table).map((key) => entryOf(table, key));
  for (const value of values) if (isObject(value)) return true;
  return false;
}

function shapeOf(table: object): Shape | undefined {
  const prototype = Reflect.getPrototypeOf(table);
  if (!Reflect.isExtensible(table)) return undefined;
  if (prototype === Map.prototype) return Reflect.ownKeys(table).length === 0 ? Shape.Map : undefined;
  return prototype === null ? Shape.BareRecord : prototype === Object.prototype ? Shape.Record : undefined;
}

export class MemoTables {
  /** Only the program's own tables are real. */
  isProgram = false;
  readonly #add: (handle: object, read: () => unknown[]) => void;
  readonly #memos = new WeakMap<object, Memo>();
  readonly #handles = new WeakMap<object, object>();
  /** Two calls have made an object for one key. Such a table travels as any input does, and calls overlap once it is full. */
  readonly #sharesObjects = new WeakMap<object, { size: number; growths: number }>();
  #tables = 0;
  #labels = 0;

  constructor(add: (handle: object, read: () => unknown[]) => void) {
    this.#add = add;
  }

  memoOf(handle: unknown): Memo | undefined {
    return typeof handle === 'function' ? this.#memos.get(handle) : undefined;
  }

  /** What is sent for a variable that holds a memo table, or already a handle. */
  handleOf(table: unknown): unknown {
    const shape = typeof table === 'object' && table !== null ? shapeOf(table) : undefined;
    if (shape === undefined) return table;
    if ((this.#sharesObjects.get(table as object)?.growths ?? 0) > MOST_GROWTHS) return UNSENT;
    const isShared = !this.isProgram || this.#sharesObjects.has(table as object);
    if (isShared && holdsObjects(table as Table)) return this.#keepsGrowing(table as Table) ? UNSENT : table;
    if (!this.#handles.has(table as object)) {
      const label = this.isProgram && this.#tables++ < MOST_KEPT ? ++this.#labels : 0;
      const [handle, read] = this.make({ label, shape, table: table as object });
      this.#add(handle, read);
      this.#handles.set(table as object, handle);
    }
    return this.#handles.get(table as object);
  }

  make(
    memo: Memo = { label: 0, shape: Shape.Map, table: undefined },
  ): [object, () => unknown[], (sent: unknown[]) => void] {
    const handle = (): void => {};
    this.#memos.set(handle, memo);
    return [
      handle,
      () => [memo.label, memo.shape, ...(memo.uses ? [memo.uses()] : [])],
      (sent) => void ([memo.label, memo.shape] = sent as number[]),
    ];
  }

  #keepsGrowing(table: Table): boolean {
    const history = this.#sharesObjects.get(table);
    if (history === undefined) return false;
    const size = table instanceof Map ? table.size : Object.keys(table).length;
    if (size !== history.size) history.growths++;
    history.size = size;
    return history.growths > MOST_GROWTHS;
  }

  /** For the scout, which computes its own entries. */
  tableOf(handle: unknown): unknown {
    const memo = this.memoOf(handle);
    if (memo === undefined) return handle;
    return (memo.table ??=
      memo.shape === Shape.Map ? new Map() : memo.shape === Shape.Record ? {} : Object.create(null));
  }

  /**
   * Gives the step that adds a call's entries to the real table. Throws `CannotTravel` if the call would have gone another
   * way with that table. Unless `isAlone`, the call has changed other things, and its computations may have.
   */
  check(handle: object, uses: readonly unknown[], isAlone: boolean): () => void {
    const memo = this.#memos.get(handle)!;
    if (!this.isProgram) return () => {};
    const table = memo.table as Table;
    const added: number[] = [];
    let sinceAdded = 0;
    for (let at = 0; at < uses.length; at += USE_LENGTH) {
      const [use, real] = [uses[at] as Use, entryOf(table, uses[at + 1])];
      if (use !== Use.Found && real === ABSENT) {
        if (use !== Use.Missed) added.push(at);
        sinceAdded = 0;
        continue;
      }
      const isSame = !isObject(real) && Object.is(real, uses[at + 2]);
      // In its turn the call would not have computed this one, nor those that it needed.
      const isSpared = use === Use.Computed && isAlone && (uses[at + 3] as number) <= sinceAdded++;
      if (isSame && (isSpared || use === Use.Found)) continue;
      if (isObject(real)) this.#sharesObjects.set(table, { size: 0, growths: 0 });
      if (use === Use.Found) memo.label = ++this.#labels;
      throw new CannotTravel('entries that do not fit its memo table as that is by now');
    }
    return () => {
      for (const at of added) {
        if (table instanceof Map) table.set(uses[at + 1], uses[at + 2]);
        else table[uses[at + 1] as string] = uses[at + 2];
      }
    };
  }
}
