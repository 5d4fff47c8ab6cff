import type { Ledger } from '../shared.js';
import type { Catalogue } from '../store/catalogue.js';
import { Head } from '../store/segment.js';
import type { Identity } from './identity.js';

/** Equal calls that each looked at other paths, such as a temporary folder, must not make a search endless. */
const MOST_QUERY_LISTS = 64;

export function encodeCall(call: number): Buffer {
  const bytes = Buffer.alloc(Head.length - Head.call);
  bytes.writeUInt32BE(call);
  return bytes;
}

/** Finds the records that a call may replay. */
export class Search {
  readonly #catalogue: Catalogue;
  readonly #ledger: Ledger;
  /** For the first of many equal rows, the first among them that was not spent at the last look. */
  readonly #unspent = new Map<number, number>();

  constructor(catalogue: Catalogue, ledger: Ledger) {
    this.#catalogue = catalogue;
    this.#ledger = ledger;
  }

  /** Among the records with this key, a range of rows for each list of queries. */
  *groups(identity: Identity): Generator<[from: number, to: number]> {
    const [first, last] = this.#catalogue.range(identity.sketch());
    if (first === last) return;
    let [from, end] = this.#catalogue.range(identity.key());
    for (let lists = 0; from < end && lists < MOST_QUERY_LISTS;) {
      const [, to] = this.#catalogue.range(this.#catalogue.label(from, Head.answers));
      const unspent = this.#firstUnspent(from, to);
      if (unspent < to) lists++;
      if (unspent < to) yield [unspent, to];
      from = to;
    }
  }

  /** The rows in the group of `row` that have these answers. One that had the call's own number comes first. */
  *matches(row: number, answers: Buffer, call: number): Generator<number> {
    const prefix = Buffer.concat([this.#catalogue.label(row, Head.answers), answers]);
    const [from, to] = this.#catalogue.range(prefix);
    if (to - from > 1) {
      const [same, end] = this.#catalogue.range(Buffer.concat([prefix, encodeCall(call)]));
      if (same < end) yield same;
    }
    for (let next = this.#firstUnspent(from, to); next < to; next++) yield next;
  }

  #firstUnspent(from: number, to: number): number {
    let row = this.#unspent.get(from) ?? from;
    while (row < to && this.#ledger.isSpent(row)) row++;
    if (row > from + 1) this.#unspent.set(from, row);
    return row;
  }
}
