// Tables of points, as spreadsheets save them.
import { parse } from 'csv-parse/sync';
import { ExperimentError, NAME, NAME_RULE, type Value, type Values } from '../experiments/runs.js';
import { type ColumnType, MOST_RUNS, type Table } from './modules.js';

interface TableRow {
  readonly line: number;
  readonly cells: readonly string[];
}

const MOST_BYTES = 32 << 20;
const SEPARATORS = [',', ';', '\t', '|'];
/** Lines that are looked at to find the separator. */
const SAMPLE_ROWS = 50;

const NUMBER = /^[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?$/i;
/** Could be a number with decimals, or a whole one in thousands. */
const AMBIGUOUS = /^[-+]?[1-9]\d{0,2}[.,]\d{3}$/;
/** A number as it is shown, and not as it is stored: with a sign, a unit or its digits in groups. */
const DECORATED = /^(?:[-+('\s]|\p{Sc}|[A-Z]{3}\s)*\d[\d.,'’\s]*(?:[-)%\s]|\p{Sc}|(?<=\s)\S{1,4})*$/u;
/** Digits that a number would lose. */
const IDENTIFIER = /^(0\d+|\d{16,})$/;

class SheetReader {
  readonly #table: Table;
  readonly #rows: readonly TableRow[];
  readonly #separator: string;

  constructor(table: Table, bytes: Uint8Array) {
    this.#table = table;
    if (bytes.length > MOST_BYTES) this.#refuse('is larger than 32 MB', 'Split the study, or use ranges.');
    let text: string;
    try {
      text = new TextDecoder('utf-8', { fatal: true }).decode(bytes);
    } catch {
      this.#refuse('is not UTF-8 text', 'Save it as "CSV UTF-8".');
    }
    if (text.includes('\0')) this.#refuse('is not UTF-8 text', 'Save it as "CSV UTF-8".');
    const stated = /^"?sep=(.)"?(?=[\r\n])/i.exec(text);
    const body = text.slice(stated?.[0].length);
    this.#separator = stated?.[1] ?? findSeparator(body);
    try {
      this.#rows = split(body, this.#separator);
    } catch (error) {
      this.#refuse(
        `is not well-formed CSV: ${(error as Error).message}`,
        'Put "" for a quote inside a quoted cell.',
      );
    }
  }

  points(): Values[] {
    const at = this.#findHeader();
    const [header, ...rows] = this.#rows.slice(at);
    if (rows.length === 0) this.#refuse('has no points below its header', 'Add a row for each point.');
    if (rows.length > MOST_RUNS) this.#refuse(`has more than ${MOST_RUNS} rows`, 'Split the study.');
    for (const row of rows) this.#checkShape(row, header);
    const last = rows.at(-1)!;
    if (/^(grand |sub)?(totals?|sum|average):?$/i.test(last.cells.find(Boolean)!))
      this.#refuse('ends with a row of totals', 'Delete that row. If it is a point, move it up.', last);
    const columns = this.#columns(header);
    const numeric = columns.filter(({ type }) => type === undefined || type === 'number');
    const decimal = this.#table.decimal ?? this.#findDecimal(rows, numeric);
    const readers = columns.map(({ name, index, type }) => {
      const cellOf = (row: TableRow): string =>
        row.cells[index] ||
        this.#refuse(`has no value for ${name}`, 'Fill the cell in, or delete the row.', row);
      const kind = type ?? this.#inferType(name, rows, cellOf, decimal);
      return (row: TableRow): [string, Value] => [name, this.#convert(cellOf(row), kind, decimal, name, row)];
    });
    return rows.map((row) => Object.fromEntries(readers.map((read) => read(row))));
  }

  /** Titles and notes may stand above it. */
  #findHeader(): number {
    const wanted = Object.keys(this.#table.columns ?? {});
    const counts = this.#rows.slice(0, SAMPLE_ROWS).map(({ cells }) => cells.filter(Boolean).length);
    if (counts.length === 0) this.#refuse('is empty', 'Give it a header, and a row for each point.');
    const named = this.#rows.findIndex(({ cells }) =>
      wanted.every((name) => cells.some((cell) => isNamed(cell, name))),
    );
    if (wanted.length > 0 && named >= 0) return named;
    const widest = Math.max(...counts);
    const isHeader = (count: number, i: number): boolean => {
      const { cells } = this.#rows[i];
      return (
        (count > 1 || widest === 1) && !cells[0].startsWith('#') && cells.some((cell) => /^\p{L}/u.test(cell))
      );
    };
    return Math.max(0, counts.findIndex(isHeader));
  }

  #checkShape(row: TableRow, header: TableRow): void {
    if (row.cells.join().toLowerCase() === header.cells.join().toLowerCase())
      this.#refuse('repeats its header', 'Delete that row.', row);
    const stray = row.cells.find((cell, index) => cell && !header.cells[index]);
    if (stray === undefined || (this.#table.columns && row.cells.length <= header.cells.length)) return;
    this.#refuse(
      `has "${stray}" in a column that has no name on line ${header.line}`,
      `Name the column, quote cells that hold "${this.#separator}", and delete any notes above the header.`,
      row,
    );
  }

  #columns(header: TableRow): { name: string; index: number; type?: ColumnType }[] {
    const declared = this.#table.columns;
    return (declared ? Object.keys(declared) : header.cells.filter(Boolean)).map((name) => {
      if (!NAME.test(name))
        this.#refuse(
          `has "${name}" for a column's name`,
          `Start the table with a header. ${NAME_RULE}`,
          header,
        );
      const places = header.cells.flatMap((cell, index) => (isNamed(cell, name) ? [index] : []));
      if (places.length > 1) this.#refuse(`has two columns called ${name}`, 'Rename one.', header);
      if (places.length === 0)
        this.#refuse(`has no column called ${name}`, `Its header has ${header.cells.join(', ')}.`, header);
      return { name, index: places[0], type: declared?.[name] };
    });
  }

  /** A spreadsheet that separates with commas writes decimal points. Others show it in their numbers. */
  #findDecimal(rows: readonly TableRow[], columns: readonly { index: number }[]): string {
    if (this.#separator === ',') return '.';
    const marked = rows
      .flatMap((row) => columns.map(({ index }) => ({ row, cell: row.cells[index] ?? '' })))
      .filter(({ cell }) => /[.,]/.test(cell) && NUMBER.test(cell.replace(',', '.')));
    const markOf = (cell: string): string => (cell.includes(',') ? ',' : '.');
    const clear = marked.find(({ cell }) => !AMBIGUOUS.test(cell));
    const doubtful = marked.find(({ cell }) => !clear || markOf(cell) !== markOf(clear.cell));
    if (!doubtful) return clear ? markOf(clear.cell) : '.';
    this.#refuse(
      `has ${doubtful.cell}, whose "${markOf(doubtful.cell)}" may mark decimals or thousands`,
      'Give the table decimal: "." or decimal: ",", and save numbers without a mark for thousands.',
      doubtful.row,
    );
  }

  #inferType(
    name: string,
    rows: readonly TableRow[],
    cellOf: (row: TableRow) => string,
    decimal: string,
  ): ColumnType {
    const cells = rows.map(cellOf);
    if (cells.every((cell) => /^(true|false)$/i.test(cell))) return 'boolean';
    if (cells.some((cell) => IDENTIFIER.test(cell)) && cells.every((cell) => /^\d+$/.test(cell)))
      return 'text';
    const isNumeric = (cell: string): boolean =>
      toNumber(cell, decimal) !== undefined || DECORATED.test(cell);
    if (cells.some(isNumeric)) return 'number';
    const broken = rows.find((row) => /^#[A-Z/0]+[!?]?$/.test(cellOf(row)));
    if (broken)
      this.#refuse(`has the spreadsheet's error ${cellOf(broken)} for ${name}`, 'Mend the formula.', broken);
    return 'text';
  }

  #convert(cell: string, type: ColumnType, decimal: string, name: string, row: TableRow): Value {
    if (type === 'text') return cell;
    const isTruth = /^(true|false)$/i.test(cell);
    const value = type === 'number' ? toNumber(cell, decimal) : isTruth ? /^t/i.test(cell) : undefined;
    if (value !== undefined) return value;
    const wanted = type === 'number' ? `a plain number such as 1234${decimal}5` : 'true or false';
    const other = type === 'number' ? ' For another decimal mark, give the table "decimal".' : '';
    this.#refuse(
      `has "${cell}" for ${name}, which is not ${wanted}`,
      `Correct the cell, or list the table's "columns" with ${name}: text.${other}`,
      row,
    );
  }

  #refuse(problem: string, fix: string, row?: TableRow): never {
    throw new ExperimentError(`${this.#table.file}${row ? `, line ${row.line},` : ''} ${problem}.`, fix);
  }
}

function split(text: string, delimiter: string, to?: number): TableRow[] {
  const records = parse(text, {
    delimiter,
    record_delimiter: ['\r\n', '\n', '\r'],
    relax_column_count: true,
    skip_records_with_empty_values: true,
    trim: true,
    info: true,
    to,
  }) as unknown as { record: string[]; info: { lines: number } }[];
  return records
    .map(({ record, info }) => ({ line: info.lines, cells: record.map((cell) => cell.trim().normalize()) }))
    .filter(({ cells }) => cells.some(Boolean));
}

/** The one that makes most cells in a row of names. Rows of data would count their decimal commas too. */
function findSeparator(text: string): string {
  const scores = SEPARATORS.map((separator) => {
    try {
      const rows = split(text, separator, SAMPLE_ROWS).map(({ cells }) => cells);
      const width = rows.at(-1)?.length ?? 0;
      const header = rows.find((cells) => cells.length >= width && cells.some((cell) => NAME.test(cell)));
      return width > 1 && header ? rows.filter((cells) => cells.length === header.length).length * width : 0;
    } catch {
      return -1;
    }
  });
  return SEPARATORS[scores.indexOf(Math.max(...scores))];
}

function isNamed(cell: string, name: string): boolean {
  return cell.toLowerCase().replaceAll(/[\s-]+/g, '_') === name.toLowerCase();
}

function toNumber(cell: string, decimal: string): number | undefined {
  if (decimal === ',' && cell.includes('.')) return undefined;
  const plain = cell.replace(decimal, '.').replace('\u2212', '-');
  return NUMBER.test(plain) && Number.isFinite(Number(plain)) ? Number(plain) + 0 : undefined;
}

/** There is at least one point, and all have the same names. */
export function readTable(table: Table, bytes: Uint8Array): Values[] {
  return new SheetReader(table, bytes).points();
}
