// The one table of results that `superscalar results` prints.
import { hash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import path from 'node:path';
import { stringify } from 'csv-stringify/sync';
import { adviseOnName, evaluate, holds, namesIn, PI, UnknownName } from '../gricol/expression.js';
import { numberOf, plainOf, textOf, type Value, type Values } from '../values.js';
import { ReadRecords } from './read-records.js';
import { ExperimentError, type RunRecord } from './runs.js';
import { publish, type Run, type RunFilter, Store } from './store.js';

export interface ResultsQuery extends Omit<RunFilter, 'id' | 'isWritten'> {
  /** Each is `name=value`, or `name=one,other`. */
  readonly matches?: readonly string[];
  readonly where?: string;
  /** An expression, lowest first. */
  readonly sort?: string;
  readonly isDescending?: boolean;
  readonly limit?: number;
  readonly columns?: readonly string[];
  readonly format?: 'table' | 'csv' | 'json';
}

/** The columns that every run has. A parameter or result of the same name wins, and these are then `run.NAME`. */
const OWN = ['block', 'status', 'error', 'host', 'started', 'seconds', 'folder'] as const;
const QUALIFIED = OWN.map((name) => [name, `run.${name}`] as const);
const WIDEST_CELL = 60;

export interface RunRow {
  readonly run: Run;
  readonly values: Values;
}

function toRow(record: RunRecord, folder: string): RunRow {
  const run = publish(record, folder);
  const values: Record<string, Value> = {};
  for (const [name, qualified] of QUALIFIED)
    if (run[name] !== undefined) values[name] = values[qualified] = run[name];
  return { run, values: Object.assign(values, record.parameters, run.results, { run: run.id }) };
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

/** `3.10` finds the runs that spell it so, or if there are none, those with that number. */
function matcherOf(
  all: readonly (Value | undefined)[],
  given: string,
): (value: Value | undefined) => boolean {
  const spellings = new Set(all.flatMap((value) => (value === undefined ? [] : textOf(value))));
  const wanted = [given, ...given.split(',')];
  const others = wanted.filter((text) => !spellings.has(text)).map((text) => numberOf(text) ?? text);
  return (value) => {
    if (value === undefined) return false;
    const plain = plainOf(value);
    return (
      wanted.includes(textOf(value)) ||
      (typeof plain !== 'string' && others.includes(numberOf(plain) ?? String(plain)))
    );
  };
}

export function assertDatabase(folder: string): void {
  if (!Store.existsIn(folder))
    throw new ExperimentError(
      `There is no experiment database in ${folder}.`,
      'Run the study first, or name the folder that it was given with --output.',
    );
}

/** What has changed since the study last ran, so that its runs may no longer be current. */
export function changeSinceRun(folder: string, file: string): string | undefined {
  const store = Store.forReading(folder);
  const latest = store.studies().find(({ study }) => path.basename(study) === path.basename(file));
  store.close();
  if (!latest) return undefined;
  if (hash('sha256', new TextDecoder().decode(readFileSync(file))) !== latest.sha256)
    return `${path.basename(file)} has changed`;
  const records = new ReadRecords(path.resolve(folder), file);
  for (const names of new Set(latest.reads)) {
    const why = records.whyStale(names);
    if (why !== undefined) return why;
  }
  return undefined;
}

export function readRows(folder: string, { block, status, last, all, isBrief }: ResultsQuery): RunRow[] {
  assertDatabase(folder);
  const store = Store.forReading(folder);
  try {
    const blocks = store.blocks();
    if (block !== undefined && !blocks.includes(block))
      throw new ExperimentError(`The database has no run of ${block}.`, adviseOnName(block, blocks));
    return Array.from(store.runs({ block, status, last, all, isBrief }), (run) => toRow(run, folder));
  } finally {
    store.close();
  }
}

function sortKeyOf(value: Value): string | number | boolean {
  return numberOf(value) ?? plainOf(value);
}

export function choose(all: readonly RunRow[], query: ResultsQuery): RunRow[] {
  const { where, sort, columns = [] } = query;
  const wanted = (query.matches ?? []).map((text) => {
    const [, name, given] = /^([^=<>!]+)=(?!=)(.*)$/s.exec(text) ?? [];
    if (!name)
      throw new ExperimentError(`${text} is not of the form name=value.`, 'Give other tests with --where.');
    return {
      name,
      fits: matcherOf(
        all.map(({ values }) => values[name]),
        given,
      ),
    };
  });
  const known = new Set<string>([...OWN, PI]);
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
      wanted.every(({ name, fits }) => fits(values[name])) &&
      (where === undefined || unlessUnknown(() => holds(where, values))),
  );
  if (sort === undefined) return rows.slice(0, query.limit);
  const keyed = rows.map((row) => ({ row, key: unlessUnknown(() => sortKeyOf(evaluate(sort, row.values))) }));
  const sign = query.isDescending ? -1 : 1;
  const ranked = keyed
    .filter(({ key }) => key !== undefined)
    .sort(
      (a, b) =>
        Number(typeof a.key === 'string') - Number(typeof b.key === 'string') ||
        sign * (Number(a.key! > b.key!) - Number(a.key! < b.key!)),
    );
  return [...ranked, ...keyed.filter(({ key }) => key === undefined)]
    .map(({ row }) => row)
    .slice(0, query.limit);
}

function defaultColumns(rows: readonly RunRow[]): string[] {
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
  return typeof value === 'string' &&
    numberOf(value) === undefined &&
    /^(\s*[-=+@＝＋－＠]|[\t\r])/.test(value)
    ? `'${value}`
    : textOf(value ?? '');
}

function alignedTable(rows: readonly (readonly (Value | undefined)[])[]): string {
  const cells = rows.map((row) => row.map((value) => textOf(value ?? '').replace(/\p{Cc}+/gu, ' ')));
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
  return formatRows(choose(readRows(folder, query), query), query);
}

export function formatRows(rows: readonly RunRow[], query: Pick<ResultsQuery, 'columns' | 'format'>): string {
  const columns = query.columns ?? defaultColumns(rows);
  const cells = rows.map(({ values }) =>
    columns.map((name) => (Object.hasOwn(values, name) ? values[name] : undefined)),
  );
  if (query.format === 'json') {
    const picked = cells.map((row) =>
      Object.fromEntries(columns.map((name, i) => [name, row[i] && plainOf(row[i])])),
    );
    return `${JSON.stringify(query.columns ? picked : rows.map(({ run }) => run), undefined, 2)}\n`;
  }
  if (query.format !== 'csv') return alignedTable([columns, ...cells]);
  // Some spreadsheets split at semicolons or tabs, and would find the start of a formula behind one.
  return stringify(
    [columns, ...cells].map((row) => row.map(safeCell)),
    { quoted_match: /[;\t]/ },
  );
}
