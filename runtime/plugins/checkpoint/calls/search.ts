import type { Ledger } from '../shared.js';
import type { Catalogue } from '../store/catalogue.js';
import { Head } from '../store/segment.js';
import type { Identity } from './identity.js';

/** Equal calls that each looked at other paths, such as a temporary folder, must not make a search endless. */
const MOST_QUERY_LISTS = 64;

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
    const [start, end] = this.#catalogue.range(identity.key());
    for (let from = start, lists = 0; from < end && lists < MOST_QUERY_LISTS;) {
      const [, to] = this.#catalogue.range(this.#catalogue.label(from, Head.answers));
      const unspent = this.#firstUnspent(from, to);
      if (unspent < to) lists++;
      if (unspent < to) yield [unspent, to];
      from = to;
    }
  }

  /** The rows in the group of `row` that have these answers, in the order in which their calls were made. */
  matches(row: number, answers: Buffer): [from: number, to: number] {
    const [from, to] = this.#catalogue.range(
      Buffer.concat([this.#catalogue.label(row, Head.answers), answers]),
    );
    return [this.#firstUnspent(from, to), to];
  }

  /** For a member of a frame: the rows with its key whose queries hold. `cursors` keeps equal members from sharing one. */
  *rowsOf(
    key: string,
    cursors: Map<number, number>,
    holds: (row: number) => boolean,
  ): Generator<[row: number, hasEquals: boolean]> {
    const [from, to] = this.#catalogue.range(Buffer.from(key, 'latin1'));
    if (from === to) return;
    for (let row = Math.max(cursors.get(from) ?? 0, this.#firstUnspent(from, to)); row < to;) {
      if (!holds(row)) row = this.#catalogue.range(this.#catalogue.label(row, Head.call))[1];
      else {
        cursors.set(from, row + 1);
        yield [row++, to - from > 1];
      }
    }
  }

  #firstUnspent(from: number, to: number): number {
    let row = this.#unspent.get(from) ?? from;
    while (row < to && this.#ledger.isSpent(row)) row++;
    if (row > from + 1) this.#unspent.set(from, row);
    return row;
  }
}
