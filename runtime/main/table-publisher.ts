import type { Arena } from '../shared/arena.js';
import { now } from '../shared/clock.js';
import type { ArenaPiece } from '../shared/span-plan.js';
import { FEW_OBJECTS, KnownLayouts } from '../values/codec/known-layouts.js';
import { CannotTravel, Kind, type State } from '../values/codec/state.js';
import type { Realm } from '../values/realm.js';
import { sizeOf, type HandedTables } from '../values/tables/format.js';
import { FEWEST_ENTRIES, Scale } from '../values/tables/scale.js';
import { mayBeTable, writeTable, type WrittenTable } from '../values/tables/writer.js';

/** A table is written again once it has been in use for this many times as long as that takes. */
const LIFETIME = 30;
/** What is charged against `mostCopied` for each unit of a table's weight, and for each key of a large record. */
const TABLE_PRICE = 0.05;
const KEY_PRICE = 0.15;

export interface PublishedTable extends ArenaPiece {
  readonly members: WrittenTable['members'];
  readonly weight: number;
  readonly costMs: number;
  readonly expiry: number;
  /** The time that has been lost, perhaps because the program has changed it. */
  lostMs: number;
}

/** The numbers are weights, in the units of `Scale`. */
export interface HandoverLimits {
  readonly leastTable: number;
  readonly mostCopied: number;
  /** A table is likely to be copied whole after all, so it is written only if that can be afforded. */
  readonly expectsScans: boolean;
}

/** Ends a walk over more than may be copied. */
export class TooHeavy extends Error {
  readonly weight: number;

  constructor(weight: number) {
    super();
    this.weight = weight;
  }
}

/** Chooses the tables among the objects of one handover, and writes the blocks that are missing. */
export class TablePublisher {
  /** By their containers. */
  readonly tables = new Map<object, PublishedTable>();
  /** The table in whose block each container is. */
  readonly members = new Map<object, PublishedTable>();
  readonly #arena: Arena;
  readonly #realm: Realm;
  readonly #earlier: ReadonlyMap<object, PublishedTable>;
  readonly #limits: HandoverLimits;
  readonly #scale: Scale;
  #layouts: KnownLayouts | undefined;
  #copied = 0;

  constructor(
    arena: Arena,
    realm: Realm,
    earlier: ReadonlyMap<object, PublishedTable>,
    limits: HandoverLimits,
  ) {
    this.#arena = arena;
    this.#realm = realm;
    this.#earlier = earlier;
    this.#limits = limits;
    this.#scale = new Scale(realm, (keys) => this.#afford(KEY_PRICE * keys));
  }

  /** The encoder asks this first of each object. Throws `TooHeavy`. */
  readonly consider = (object: object): object => {
    if (++this.#copied > this.#limits.mostCopied) throw new TooHeavy(2 * this.#copied);
    if (typeof object === 'function' || ArrayBuffer.isView(object) || this.members.has(object)) return object;
    const earlier = this.#earlier.get(object);
    const isCurrent = earlier !== undefined && earlier.lostMs <= earlier.costMs && now() < earlier.expiry;
    this.#realm.tables = undefined;
    try {
      const table = isCurrent && earlier.weight >= this.#limits.leastTable ? earlier : this.#publish(object);
      if (table) this.tables.set(object, table);
      if (table) for (const member of table.members.keys()) this.members.set(member, table);
    } finally {
      if (this.members.size > 0) this.#realm.tables = this.members;
    }
    return object;
  };

  describe(tables: readonly object[]): HandedTables {
    return {
      blocks: Array.from(this.tables.values(), ({ at, length }) => ({ at, length })),
      tables: tables.map((table) => {
        const { at, members } = this.members.get(table)!;
        return { at, number: members.get(table)! };
      }),
    };
  }

  /** For a handover that has failed. */
  withdraw(): void {
    this.#realm.tables = undefined;
    for (const [container, table] of this.tables)
      if (this.#earlier.get(container) !== table) this.#arena.free(table.at, table.length);
  }

  #publish(container: object): PublishedTable | undefined {
    const start = now();
    const state = this.#stateIfLarge(container);
    if (state === undefined) return undefined;
    const weight = this.#scale.weigh(state);
    const least = this.#scale.isSure ? weight : Math.min(weight, sizeOf(state));
    if (this.#limits.expectsScans) this.#afford(least);
    try {
      if (weight >= this.#limits.leastTable && mayBeTable(state, this.#realm)) {
        this.#afford(TABLE_PRICE * least);
        const { contents, members } = writeTable(container, weight, this.#realm, this.#scale);
        const { length } = contents;
        const at = this.#arena.allocate(length);
        contents.write(this.#arena.buffer, at);
        const costMs = now() - start;
        return { at, length, members, weight, costMs, expiry: now() + LIFETIME * costMs, lostMs: 0 };
      }
    } catch (error) {
      if (!(error instanceof CannotTravel)) throw error;
    }
    this.#afford(least);
    return undefined;
  }

  #afford(weight: number): void {
    if (this.#copied + weight > this.#limits.mostCopied) throw new TooHeavy(this.#copied + weight);
  }

  #stateIfLarge(object: object): State | undefined {
    if (this.#copied >= FEW_OBJECTS) this.#layouts ??= new KnownLayouts(this.#realm);
    const like = this.#layouts?.find(object)?.state;
    if (like && (like.kind === Kind.array ? (object as unknown[]).length : like.keys.length) < FEWEST_ENTRIES)
      return undefined;
    try {
      const state = this.#scale.capture(object);
      if (like === undefined && sizeOf(state) < FEWEST_ENTRIES) this.#layouts?.learn(object, state);
      return sizeOf(state) >= FEWEST_ENTRIES ? state : undefined;
    } catch (error) {
      if (error instanceof CannotTravel) return undefined;
      throw error;
    }
  }
}
