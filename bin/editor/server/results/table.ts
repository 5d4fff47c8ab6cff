// The runs of one block, as columns that can be filtered and sorted.
import { choose, type Row } from '../../../../runtime/workflows/experiments/results.js';
import { numberOf, textOf, type Value } from '../../../../runtime/workflows/values.js';
import type {
  BlockResults,
  RecordedStatus,
  ResultColumn,
  ResultsSelection,
} from '../../model/results-protocol.js';

const MOST_CHOICES = 40;
const OWN_COLUMNS = ['seconds', 'host', 'started', 'error'];
const collator = new Intl.Collator('en', { numeric: true });

export function valueIn({ values }: Row, name: string): Value | undefined {
  return Object.hasOwn(values, name) ? values[name] : undefined;
}

export function textIn(row: Row, name: string): string {
  return textOf(valueIn(row, name) ?? '');
}

function columnOf(name: string, kind: ResultColumn['kind'], rows: readonly Row[]): ResultColumn {
  const texts = new Set<string>();
  let [isNumeric, width] = [true, 0];
  for (const row of rows) {
    const value = valueIn(row, name);
    if (value === undefined) continue;
    const text = textOf(value);
    // A code such as 007 is text, although it spells a number.
    isNumeric &&= typeof value !== 'string' && numberOf(value) !== undefined;
    width = Math.max(width, text.length);
    if (texts.size <= MOST_CHOICES) texts.add(text);
  }
  const compare = isNumeric ? (a: string, b: string): number => Number(a) - Number(b) : collator.compare;
  return {
    name,
    kind,
    isNumeric,
    width,
    values: texts.size > MOST_CHOICES ? undefined : [...texts].sort(compare),
  };
}

export class BlockTable {
  readonly overview: BlockResults;
  /** Scrolling asks for the same selection again and again. */
  #last: { key: string; rows: readonly Row[] } | undefined;

  constructor(
    name: string,
    readonly rows: readonly Row[],
  ) {
    const counts: Record<RecordedStatus, number> = { finished: 0, failed: 0, superseded: 0 };
    for (const { run } of rows) counts[run.status]++;
    // What only superseded runs have is of no interest while there are others.
    const current =
      counts.superseded < rows.length ? rows.filter(({ run }) => run.status !== 'superseded') : rows;
    const kinds = new Map<string, ResultColumn['kind']>();
    for (const { run } of current) for (const key in run.parameters) kinds.set(key, 'parameter');
    for (const { run } of current) for (const key in run.results) kinds.set(key, 'result');
    for (const own of OWN_COLUMNS) kinds.set(kinds.has(own) ? `run.${own}` : own, 'own');
    const columns = [...kinds].map(([key, kind]) => columnOf(key, kind, current));
    this.overview = {
      name,
      ...counts,
      columns: columns.filter(({ kind, width }) => kind !== 'own' || width > 0),
    };
  }

  select({ status, filter = '', values = {}, order }: ResultsSelection): readonly Row[] {
    const key = JSON.stringify([status, filter, values, order]);
    if (this.#last?.key === key) return this.#last.rows;
    const wanted = Object.entries(values);
    const chosen = this.#filter(
      this.rows.filter(({ run }) => (status ? run.status === status : run.status !== 'superseded')),
      filter.trim(),
    ).filter((row) => wanted.every(([name, text]) => textIn(row, name) === text));
    const rows = order ? choose(chosen, { sort: order.column, isDescending: order.isDescending }) : chosen;
    this.#last = { key, rows };
    return rows;
  }

  #filter(rows: Row[], filter: string): Row[] {
    if (!filter) return rows;
    // People write one sign for "equals".
    if (/^[\w.]+\s*=\s*[^=<>']+$/.test(filter))
      return choose(rows, { matches: [filter.replace(/\s*=\s*/, '=')] });
    if (/[<>=]/.test(filter)) return choose(rows, { where: filter });
    const words = filter.toLowerCase().split(/\s+/);
    const searched = this.overview.columns.filter(
      ({ name, kind }) => kind !== 'own' || /(host|error)$/.test(name),
    );
    return rows.filter((row) => {
      const text = [row.run.id, ...searched.map(({ name }) => textIn(row, name))].join('\n').toLowerCase();
      return words.every((word) => text.includes(word));
    });
  }
}
