// What a worker has in place of a memo table. `values/memos.ts` checks the uses that are noted here.
import { abandon } from '../effects/io/abandon.js';
import { onOutput, peekOutput } from '../effects/io/capture.js';
import { mayHaveOutsideEffects } from '../effects/io/turn.js';
import { isObject } from '../values/codec/state.js';
import { Shape, Use, type Memo, type MemoTables } from '../values/memos.js';

const MOST_TABLES = 64;

interface Entry {
  readonly value: unknown;
  /** The latest call whose uses list it. */
  listedBy: object | undefined;
}

/** A computation that is under way, or that ended without storing its value. */
interface Miss {
  readonly ownBefore: number;
  readonly allBefore: number;
  readonly printedBefore: number;
  hasEffects: boolean;
}

/** How many entries have been computed for all tables. */
let computedInAll = 0;

function printed(): number {
  return peekOutput()?.actions.length ?? 0;
}

/** One call's view of one table. */
class MemoUses {
  /** Whether the function that is looking a key up was given only primitives. */
  isPlain = true;
  readonly #kept: Map<unknown, Entry>;
  /** The entries that hold objects, which are this call's own. */
  readonly #own = new Map<unknown, Entry>();
  readonly #misses = new Map<unknown, Miss>();
  readonly #found: unknown[] = [];
  readonly #computed: unknown[] = [];
  readonly #token = {};
  #count = 0;

  constructor(kept: Map<unknown, Entry>) {
    this.#kept = kept;
  }

  has(key: unknown): boolean {
    return this.#lookUp(key) !== undefined;
  }

  get(key: unknown): unknown {
    return this.#lookUp(key)?.value;
  }

  set(key: unknown, value: unknown): void {
    const miss = this.#misses.get(key);
    if (miss === undefined) {
      // A test of the entry's truth computes a 0 again.
      const entry = this.#kept.get(key);
      if (entry && Object.is(entry.value, value)) return;
      abandon('replaces an entry of a memo table');
    }
    this.#misses.delete(key);
    const nested = this.#count++ - miss.ownBefore;
    const fillsOthers = computedInAll++ - miss.allBefore !== nested;
    const hasEffects = miss.hasEffects || fillsOthers || printed() !== miss.printedBefore;
    this.#computed.push(hasEffects ? Use.ComputedWithEffects : Use.Computed, key, value, nested);
    (isObject(value) || typeof value === 'symbol' ? this.#own : this.#kept).set(key, {
      value,
      listedBy: this.#token,
    });
  }

  list(): unknown[] {
    const missed = [...this.#misses.keys()].flatMap((key) => [Use.Missed, key, undefined, 0]);
    return missed.concat(this.#found, this.#computed);
  }

  #lookUp(key: unknown): Entry | undefined {
    const entry = this.#kept.get(key) ?? this.#own.get(key);
    if (entry === undefined) {
      if (isObject(key) || typeof key === 'symbol') abandon('uses an object as the key of a memo table');
      // With an entry in the real table, the earlier miss would have gone another way too.
      const hasEffects = !this.isPlain || this.#misses.has(key);
      this.#misses.set(key, {
        ownBefore: this.#count,
        allBefore: computedInAll,
        printedBefore: printed(),
        hasEffects,
      });
    } else if (entry.listedBy !== this.#token) {
      entry.listedBy = this.#token;
      this.#found.push(Use.Found, key, entry.value, 0);
    }
    return entry;
  }
}

function asRecord(uses: MemoUses, shape: Shape): object {
  const inherits = (key: string | symbol): boolean => shape === Shape.Record && key in Object.prototype;
  const own = (key: string | symbol): string | symbol =>
    inherits(key) ? abandon('uses a key of a memo table that every object has') : key;
  const hasOwnProperty = (key: unknown): boolean =>
    uses.has(own(typeof key === 'symbol' ? key : String(key)));
  return new Proxy(
    {},
    {
      has: (_, key) => uses.has(own(key)),
      get: (_, key) =>
        key === 'hasOwnProperty' && inherits(key) && !uses.has(key) ? hasOwnProperty : uses.get(own(key)),
      set: (_, key, value) => (uses.set(own(key), value), true),
    },
  );
}

export class WorkerMemos {
  readonly #tables: MemoTables;
  readonly #kept = new Map<number, Map<unknown, Entry>>();
  readonly #uses = new WeakMap<Memo, MemoUses>();
  #latest: { handle: unknown; uses: MemoUses; table: object } | undefined;

  constructor(tables: MemoTables) {
    this.#tables = tables;
  }

  /** Stands for the table in its own function, which has been given these values. */
  open(handle: unknown, ...given: unknown[]): unknown {
    if (typeof handle !== 'function') return handle;
    if (this.#latest?.handle !== handle) {
      const memo = this.#tables.memoOf(handle)!;
      this.#latest = { handle, uses: this.#uses.get(memo) ?? this.#begin(memo), table: memo.table! };
    }
    const { uses, table } = this.#latest;
    uses.isPlain = !given.some(isObject);
    return table;
  }

  /** Stands for the table anywhere else. */
  inspect(handle: unknown): unknown {
    return typeof handle === 'function' ? abandon('looks at a memo table outside its function') : handle;
  }

  #begin(memo: Memo): MemoUses {
    // Nothing may show before the entries have been compared.
    if (mayHaveOutsideEffects()) abandon('uses a memo table, and may have outside effects');
    onOutput(() => {});
    const kept = this.#kept.get(memo.label) ?? new Map<unknown, Entry>();
    if (memo.label > 0) this.#kept.set(memo.label, kept);
    if (this.#kept.size > MOST_TABLES) this.#kept.delete(this.#kept.keys().next().value!);
    const uses = new MemoUses(kept);
    this.#uses.set(memo, uses);
    memo.uses = () => uses.list();
    memo.table = memo.shape === Shape.Map ? uses : asRecord(uses, memo.shape);
    return uses;
  }
}
