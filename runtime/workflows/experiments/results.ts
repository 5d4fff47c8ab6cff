// The one table of results that `superscalar results` prints.
import { stringify } from 'csv-stringify/sync';
import { adviseOnName, evaluate, holds, namesIn, UnknownName } from '../gricol/expression.js';
import { ExperimentError, runFolder, type RunRecord, type Value, type Values } from './runs.js';
import { type RunFilter, Store } from './store.js';

export interface ResultsQuery extends Omit<RunFilter, 'id'> {
  /** Each is `name=value`, or `name=one,other`. */
  readonly matches?: readonly string[];
  readonly where?: string;
  /** An expression, lowest first. */
  readonly sort?: string;
  readonly limit?: number;
  readonly columns?: readonly string[];
  readonly format?: 'table' | 'csv' | 'json';
}

/** The columns that every run has. A parameter or result of the same name wins, and these are then `run.NAME`. */
const OWN = ['block', 'status', 'error', 'host', 'started', 'seconds', 'folder'] as const;
const WIDEST_CELL = 60;

interface Row {
  readonly run: RunRecord & { readonly folder: string };
  readonly values: Values;
}

function toRow(record: RunRecord, folder: string): Row {
  const run = { ...record, folder: runFolder(folder, record.block, record.id) };
  const own = OWN.flatMap((name) =>
    run[name] === undefined
      ? []
      : [
          [name, run[name]],
          [`run.${name}`, run[name]],
        ],
  );
  return { run, values: { ...Object.fromEntries(own), ...run.parameters, ...run.results, run: run.id } };
}

/** Runs of other blocks lack some names, and then have no value. */
function unlessUnknown<T>(compute: () => T): T | undefined {
  try {
    return compute();
  } catch (error) {
    if (error instanceof UnknownName) return undefined;
    throw error;
  }
}

function matches(value: Value | undefined, given: string): boolean {
  const isSame = (text: string): boolean =>
    typeof value === 'number' ? text !== '' && Number(text) === value : text === String(value);
  return value !== undefined && (isSame(given) || given.split(',').some(isSame));
}

function readRows(folder: string, { block, status, last }: ResultsQuery): Row[] {
  if (!Store.existsIn(folder))
    throw new ExperimentError(
      `There is no experiment database in ${folder}.`,
      'Run the study first, or name the folder that it was given with --output.',
    );
  const store = new Store(folder);
  try {
    const blocks = store.blocks();
    if (block !== undefined && !blocks.includes(block))
      throw new ExperimentError(`The database has no run of ${block}.`, adviseOnName(block, blocks));
    return Array.from(store.runs({ block, status, last }), (run) => toRow(run, folder));
  } finally {
    store.close();
  }
}

function choose(all: readonly Row[], query: ResultsQuery): Row[] {
  const { where, sort, columns = [] } = query;
  const wanted = (query.matches ?? []).map((text) => {
    const [, name, given] = /^([^=<>!]+)=(?!=)(.*)$/s.exec(text) ?? [];
    if (!name)
      throw new ExperimentError(`${text} is not of the form name=value.`, 'Give other tests with --where.');
    return { name, given };
  });
  const known = new Set<string>(OWN);
  for (const { values } of all) for (const name of Object.keys(values)) known.add(name);
  const named = [
    ...wanted.map(({ name }) => name),
    ...columns,
    ...[where, sort].flatMap((text) => (text === undefined ? [] : namesIn(text))),
  ];
  const unknown = named.find((name) => !known.has(name));
  if (unknown !== undefined && all.length > 0)
    throw new ExperimentError(`None of these runs has ${unknown}.`, adviseOnName(unknown, [...known]));
  const rows = all.filter(
    ({ values }) =>
      wanted.every(({ name, given }) => matches(values[name], given)) &&
      (where === undefined || unlessUnknown(() => holds(where, values))),
  );
  if (sort === undefined) return rows.slice(0, query.limit);
  const keyed = rows.map((row) => ({ row, key: unlessUnknown(() => evaluate(sort, row.values)) }));
  const ranked = keyed
    .filter(({ key }) => key !== undefined)
    .sort((a, b) => Number(a.key! > b.key!) - Number(a.key! < b.key!));
  return [...ranked, ...keyed.filter(({ key }) => key === undefined)]
    .map(({ row }) => row)
    .slice(0, query.limit);
}

function defaultColumns(rows: readonly Row[]): string[] {
  const names = new Set(
    ['parameters' as const, 'results' as const].flatMap((part) =>
      rows.flatMap(({ run }) => Object.keys(run[part])),
    ),
  );
  const own = (name: string): string => (names.has(name) ? `run.${name}` : name);
  const error = rows.some(({ run }) => run.error) ? [own('error')] : [];
  return [own('block'), 'run', own('status'), ...names, ...error];
}

/** A spreadsheet would take text that starts so for a formula. */
function safeCell(value: Value | undefined): string {
  return typeof value === 'string' && /^(\s*[-=+@＝＋－＠]|[\t\r])/.test(value)
    ? `'${value}`
    : String(value ?? '');
}

function alignedTable(rows: readonly (readonly (Value | undefined)[])[]): string {
  const cells = rows.map((row) => row.map((value) => String(value ?? '').replace(/\p{Cc}+/gu, ' ')));
  const widths = cells[0].map((_, i) =>
    cells.reduce((widest, row) => Math.max(widest, Math.min(WIDEST_CELL, row[i].length)), 0),
  );
  return cells
    .map(
      (row) =>
        `${row
          .map((cell, i) => cell.padEnd(widths[i]))
          .join('  ')
          .trimEnd()}\n`,
    )
    .join('');
}

export function formatResults(folder: string, query: ResultsQuery): string {
  const rows = choose(readRows(folder, query), query);
  const columns = query.columns ?? defaultColumns(rows);
  const cells = rows.map(({ values }) =>
    columns.map((name) => (Object.hasOwn(values, name) ? values[name] : undefined)),
  );
  if (query.format === 'json') {
    const picked = cells.map((row) => Object.fromEntries(columns.map((name, i) => [name, row[i]])));
    return `${JSON.stringify(query.columns ? picked : rows.map(({ run }) => run), undefined, 2)}\n`;
  }
  if (query.format !== 'csv') return alignedTable([columns, ...cells]);
  // Some spreadsheets split at semicolons or tabs, and would find the start of a formula behind one.
  return stringify(
    [columns, ...cells].map((row) => row.map(safeCell)),
    { quoted_match: /[;\t]/ },
  );
}
