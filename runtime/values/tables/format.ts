// A table is a large Map, Set, array or record whose entries can be read from its block one at a time. The block is
// only a prediction of the container: the main program repeats a call's reads on the real one before it retires.
//
// The block has a directory, an index for the table and for each one nested in it, the shapes of the objects, and the
// entries. An entry is a key, unless it is an array's, and then a tree of values.
import type { ArenaPiece } from '../../shared/span-plan.js';
import { Kind, type State } from '../codec/state.js';

/** The first words of the directory. */
export const Head = { shapes: 0, entries: 1, sharedEnd: 2, weight: 3, length: 4 } as const;

/**
 * Its words for each table. The index has where each entry starts, and then the hash buckets, each with an entry's
 * position plus 1. For an array of numbers it has just those.
 */
export const About = { prototypeId: 0, size: 1, buckets: 2, index: 3, isNumbers: 4, length: 5 } as const;

/** These take the values that the codec's tags leave free. */
export const RowTag = { object: 10, shared: 11, hole: 12, table: 13 } as const;

/** Stands for the value of an entry or a property that is not there. */
export const ABSENT = Symbol.for('superscalar.absent');
/** Among the changes to a table, the key of its new size. */
export const SIZE = Symbol.for('superscalar.size');

/** All that a call can learn of a table. */
export const enum TableQuestion {
  /** The value of an own property. */
  Property,
  /** Whether that is writable, enumerable and configurable. */
  IsOrdinary,
  /** The value for a key of a map, or `true` for one of a set. */
  Entry,
  Size,
}

/** What goes with the main program's state. */
export interface HandedTables {
  /** The scout lets go of any other that it has been handed before. */
  readonly blocks: readonly ArenaPiece[];
  /** In the order of the state: the address of each one's block, and its number there. */
  readonly tables: readonly { readonly at: number; readonly number: number }[];
}

export function sizeOf({ kind, keys, items }: State): number {
  return kind === Kind.object ? keys.length : kind === Kind.map ? items.length / 2 : items.length;
}

export function hashOf(key: unknown): number {
  let hash = 0x811c9dc5;
  if (typeof key === 'number' && (key | 0) === key) {
    hash = Math.imul(key, 0x9e3779b1);
  } else {
    const text = typeof key === 'string' ? key : String(key);
    for (let i = 0; i < text.length; i++) hash = Math.imul(hash ^ text.charCodeAt(i), 0x01000193);
  }
  return hash ^ (hash >>> 15);
}
