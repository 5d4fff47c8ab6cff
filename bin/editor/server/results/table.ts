// The runs of one block, as columns that can be filtered and sorted.
import { choose, type RunRow } from '../../../../runtime/workflows/experiments/results.js';
import { plainOf, textOf, type Value } from '../../../../runtime/workflows/values.js';
import {
  columnsFor,
  type BlockResults,
  type RecordedStatus,
  type ResultColumn,
  type ResultsSelection,
} from '../../model/results-protocol.js';

const MOST_CHOICES = 40;
const OWN_COLUMNS = ['seconds', 'host', 'started', 'error'];
const collator = new Intl.Collator('en', { numeric: true });

export function valueIn({ values }: RunRow, name: string): Value | undefined {
  return Object.hasOwn(values, name) ? values[name] : undefined;
}

export function textIn(row: RunRow, name: string): string {
  return textOf(valueIn(row, name) ?? '');
}

function columnOf(name: string, kind: ResultColumn['kind'], rows: readonly RunRow[]): ResultColumn {
  // Each text is numbered as it first comes, so columns that vary together give the same series of numbers.
  const numbers = new Map<string, number>();
  let [isNumeric, width, factor] = [true, 0, 0];
  for (const row of rows) {
    const value = valueIn(row, name);
    if (value === undefined) continue;
    const text = textOf(value);
    // A code such as 007 is text, although it spells a number.
    isNumeric &&= typeof plainOf(value) === 'number';
    width = Math.max(width, text.length);
    if (!numbers.has(text) && (kind === 'parameter' || numbers.size <= MOST_CHOICES))
      numbers.set(text, numbers.size);
    factor = (Math.imul(factor, 0x01000193) + (numbers.get(text) ?? 0)) | 0;
  }
  const compare = isNumeric ? (a: string, b: string): number => Number(a) - Number(b) : collator.compare;
  const values = numbers.size > MOST_CHOICES ? undefined : [...numbers.keys()].sort(compare);
  return { name, kind, isNumeric, width, factor, values };
}

/** A parameter that never varies stands behind the results, so that it does not push them out of sight. */
function placeOf({ kind, values }: ResultColumn): number {
  return { parameter: values?.length === 1 ? 2 : 0, result: 1, own: 3 }[kind];
}

function columnsOf(rows: readonly RunRow[]): ResultColumn[] {
  const kinds = new Map<string, ResultColumn['kind']>();
  for (const { run } of rows) for (const key in run.parameters) kinds.set(key, 'parameter');
  for (const { run } of rows) for (const key in run.results) kinds.set(key, 'result');
  for (const own of OWN_COLUMNS) kinds.set(kinds.has(own) ? `run.${own}` : own, 'own');
  return [...kinds]
    .map(([key, kind]) => columnOf(key, kind, rows))
    .filter(({ kind, width }) => kind !== 'own' || width > 0)
    .sort((a, b) => placeOf(a) - placeOf(b));
}

export class BlockTable {
  readonly overview: BlockResults;
  /** Scrolling asks for the same selection again and again. */
  #last: { key: string; rows: readonly RunRow[] } | undefined;

  constructor(
    name: string,
    readonly rows: readonly RunRow[],
  ) {
    const counts: Record<RecordedStatus, number> = { finished: 0, failed: 0, superseded: 0 };
    for (const { run } of rows) counts[run.status]++;
    const [current, old] = [false, true].map((isOld) =>
      columnsOf(rows.filter(({ run }) => (run.status === 'superseded') === isOld)),
    );
    this.overview = { name, ...counts, columns: current, supersededColumns: old };
  }

  select({ status, filter = '', values = {}, order }: ResultsSelection): readonly RunRow[] {
    const key = JSON.stringify([status, filter, values, order]);
    if (this.#last?.key === key) return this.#last.rows;
    const wanted = Object.entries(values);
    const chosen = this.#filter(
      this.rows.filter(({ run }) => (status ? run.status === status : run.status !== 'superseded')),
      filter.trim(),
      columnsFor(this.overview, status),
    ).filter((row) => wanted.every(([name, text]) => textIn(row, name) === text));
    const rows = order ? choose(chosen, { sort: order.column, isDescending: order.isDescending }) : chosen;
    this.#last = { key, rows };
    return rows;
  }

  #filter(rows: RunRow[], filter: string, columns: readonly ResultColumn[]): RunRow[] {
    if (!filter) return rows;
    // People write one sign for "equals".
    if (/^[\w.]+\s*=\s*[^=<>']+$/.test(filter))
      return choose(rows, { matches: [filter.replace(/\s*=\s*/, '=')] });
    if (/[<>=]/.test(filter)) return choose(rows, { where: filter });
    const words = filter.toLowerCase().split(/\s+/);
    const searched = columns.filter(({ name, kind }) => kind !== 'own' || /(host|error)$/.test(name));
    return rows.filter((row) => {
      const text = [row.run.id, ...searched.map(({ name }) => textIn(row, name))].join('\n').toLowerCase();
      return words.every((word) => text.includes(word));
    });
  }
}
