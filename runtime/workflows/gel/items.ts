// What loops go over: numbers, the files that match a pattern, and the rows of a table.
import fs from 'node:fs';
import { createRequire } from 'node:module';
import path from 'node:path';
import type Picomatch from 'picomatch';
import { closest } from '../../spelling.js';
import type * as Tables from '../tables/table.js';
import { textOf } from '../values.js';
import type { Entries } from './directory.js';
import { atLine, problem } from './errors.js';
import { MOST_BRANCHES, WHOLE_NUMBER } from './limits.js';

/** One row of a table, by the names of the columns. */
export interface Row {
  readonly table: string;
  readonly cells: ReadonlyMap<string, string>;
  /** What is wrong with a column, if it is used. */
  readonly doubts: Tables.TableContents['doubts'];
}

// What is loaded through it, workers have no use for.
const load = createRequire(import.meta.url);

function wholeNumber(text: string): number {
  if (WHOLE_NUMBER.test(text)) return Number(text);
  throw problem(
    `The loop's bound ${JSON.stringify(text)} is not a whole number.`,
    'Give one of at most 15 digits.',
  );
}

export function requireFew(count: number): void {
  if (count <= MOST_BRANCHES) return;
  throw problem(
    `The loop would have ${count} parallel rounds, and the limit is ${MOST_BRANCHES}.`,
    'Give each job more of the work.',
  );
}

export function range(from: string, to: string): Iterable<string> & { readonly length: number } {
  const [first, last] = [wholeNumber(from), wholeNumber(to)];
  return {
    length: Math.max(0, last - first + 1),
    *[Symbol.iterator]() {
      for (let value = first; value <= last; value++) yield String(value);
    },
  };
}

export function filesMatching(pattern: string, files: Entries): string[] {
  if (pattern === '') return [];
  // It would take these for parts of a regular expression.
  const glob = pattern.replace(/\\.|[()|"]/g, (found) => (found.length > 1 ? found : `\\${found}`));
  const matches = (load('picomatch') as typeof Picomatch)(glob, {
    nonegate: true,
    noextglob: true,
    posix: true,
  });
  return [...files].flatMap(([name, { kind }]) => (kind !== 'folder' && matches(name) ? name : [])).sort();
}

function bytesOf(table: string, files: Entries, home: string): Buffer | undefined {
  const entry = files.get(path.posix.normalize(table));
  if (entry?.kind === 'link')
    return bytesOf(
      path.isAbsolute(entry.content) ? entry.content : path.join(path.dirname(table), entry.content),
      new Map([...files].filter(([, each]) => each !== entry)),
      home,
    );
  if (entry?.kind === 'file')
    return entry.source === undefined ? Buffer.from(entry.content, 'base64') : fs.readFileSync(entry.source);
  const file = path.resolve(home, table);
  return fs.statSync(file, { throwIfNoEntry: false })?.isFile() ? fs.readFileSync(file) : undefined;
}

/** The table is a file in the directory, or else one beside the workflow. Undefined if it is neither. */
export function rowsOf(table: string, files: Entries, home: string): Row[] | undefined {
  const bytes = bytesOf(table, files, home);
  if (!bytes) return undefined;
  const { rows, doubts } = (load('../tables/table.js') as typeof Tables).readTable({ file: table }, bytes);
  // A cell is only text here, so a gap among numbers is no slip.
  const broken = new Map([...doubts].filter(([, { fix }]) => fix.includes('formula')));
  return rows.map((row) => ({
    table,
    doubts: broken,
    cells: new Map(Object.entries(row).map(([name, value]) => [name, textOf(value)])),
  }));
}

/** A column is found in any letter case. */
export function cell(line: number, { table, cells, doubts }: Row, column: string): string {
  const names = [...cells.keys()];
  const name = cells.has(column) ? column : names.find((each) => each.toLowerCase() === column.toLowerCase());
  if (name !== undefined && doubts.has(name)) throw atLine(line, doubts.get(name));
  if (name !== undefined) return cells.get(name)!;
  const meant = closest(column, names);
  throw atLine(
    line,
    problem(
      `${table} has no column ${column}.`,
      meant ? `Did you mean ${meant}?` : `It has ${names.join(', ')}.`,
    ),
  );
}
