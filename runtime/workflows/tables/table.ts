// Tables of points and sample sheets, as spreadsheets, R and pandas save them.
import { ExperimentError } from '../experiments/runs.js';
import { fromText, NAME, numberOf, NUMERAL, plainOf, textOf, type Value, type Values } from '../values.js';
import { readSheet, type RefuseTable, SAMPLE_ROWS, type Sheet, type SheetRow } from './sheet.js';

export type ColumnType = 'number' | 'text' | 'boolean';

export interface TableSource {
  /** For messages. */
  readonly file: string;
  readonly sheet?: string | undefined;
  /** The only columns to read. */
  readonly columns?: Readonly<Record<string, ColumnType>> | undefined;
  readonly decimal?: '.' | ',' | undefined;
}

export interface TableContents {
  readonly names: readonly string[];
  /** There is at least one, and each has all the names. Equal rows are all there. */
  readonly rows: readonly Values[];
  /** By column: a cell that looks like a slip, such as a gap among numbers. Throw it if the column is used. */
  readonly doubts: ReadonlyMap<string, ExperimentError>;
}

interface TableColumn {
  readonly name: string;
  readonly index: number;
  readonly type?: ColumnType | undefined;
}

const MOST_ROWS = 1_000_000;
/** Could be a number with decimals, or a whole one in thousands. */
const AMBIGUOUS = /^[-+]?[1-9]\d{0,2}[.,]\d{3}$/;
/** A number as it is shown, and not as it is stored: with a sign, a unit or its digits in groups. */
const DECORATED = /^(?:[-+('\s]|\p{Sc}|[A-Z]{3}\s)*\d[\d.,'’\s]*(?:[-)%\s]|\p{Sc}|(?<=\s)\S{1,4})*$/u;
/** Numbers with commas between them that cannot be groups of digits. */
const LIST = /^(?!\d{1,3}(,\d{3})+$)\d+(,\d+){2,}$/;
const MISSING = /^(|-|n\/?a|nan|null|[-+]?inf(inity)?)$/i;
const FORMULA_ERROR = /^#(N\/A|DIV\/0!|NAME\?|NULL!|NUM!|REF!|VALUE!)$/;

/** Neither a number, however it is shown, nor the lack of one. */
function isWords(cell: string): boolean {
  const narrow = cell.normalize('NFKC').replace('\u2212', '-').replace(',', '.');
  return LIST.test(cell) || ![NUMERAL, DECORATED, MISSING, FORMULA_ERROR].some((form) => form.test(narrow));
}

/** `Temperature (K)` becomes `Temperature_K`. */
function nameOf(heading: string, index: number): string {
  if (NAME.test(heading)) return heading;
  const words = heading.normalize('NFKD').replaceAll('μ', 'u').replace(/\p{M}/gu, '').match(/\w+/g);
  const name = words?.join('_').slice(0, 63) ?? `column${index + 1}`;
  return NAME.test(name) ? name : `_${name}`;
}

/** In any letter case, and with or without a unit in brackets. */
function placesOf(name: string, headings: readonly string[]): number[] {
  const spellings = [
    (heading: string, index: number) => nameOf(heading, index) === name,
    (heading: string, index: number) => nameOf(heading, index).toLowerCase() === name.toLowerCase(),
    (heading: string, index: number) =>
      nameOf(heading.replace(/[([].*/, ''), index).toLowerCase() === name.toLowerCase(),
  ];
  const found = spellings.map((fits) => headings.flatMap((cell, i) => (cell && fits(cell, i) ? [i] : [])));
  return found.find((places) => places.length > 0) ?? [];
}

class TableReader {
  readonly #table: TableSource;
  readonly #sheet: Sheet;
  readonly #doubts = new Map<string, ExperimentError>();

  constructor(table: TableSource, bytes: Uint8Array) {
    this.#table = table;
    this.#sheet = readSheet(bytes, table.sheet, this.#refuse);
  }

  read(): TableContents {
    const [found, ...rows] = this.#sheet.rows.slice(this.#findHeader());
    if (rows.length === 0)
      this.#refuse('has no rows below its header', 'Add a row for each point or sample.');
    if (rows.length > MOST_ROWS) this.#refuse(`has more than ${MOST_ROWS} rows`, 'Split it.');
    // R and pandas write the rows' labels under no heading. Mere numbers of rows are left out.
    const hasLabels = !found.cells[0] && rows.every(({ cells }) => cells[0]);
    const header = hasLabels ? { ...found, cells: found.cells.with(0, 'row') } : found;
    const isNumbered = hasLabels && rows.every(({ cells }) => /^\d+$/.test(cells[0]));
    for (const row of rows) this.#checkShape(row, header);
    const last = rows.at(-1)!;
    if (/^(grand |sub)?(totals?|sum|average):?$/i.test(last.cells.find(Boolean)!))
      this.#refuse('ends with a row of totals', 'Delete that row. If it is a point, move it up.', last);
    const columns = this.#columns(header, isNumbered);
    const numeric = columns.filter(({ type }) => type === undefined || type === 'number');
    const decimal = this.#table.decimal ?? this.#findDecimal(rows, numeric);
    const values = columns.map((column) => this.#values(column, rows, decimal));
    return {
      names: columns.map(({ name }) => name),
      rows: rows.map((_, row) => Object.fromEntries(columns.map(({ name }, i) => [name, values[i][row]]))),
      doubts: this.#doubts,
    };
  }

  /** Titles and notes may stand above it. */
  #findHeader(): number {
    const wanted = Object.keys(this.#table.columns ?? {});
    const rows = this.#sheet.rows.slice(0, SAMPLE_ROWS).map(({ cells }) => cells);
    if (rows.length === 0) this.#refuse('is empty', 'Give it a header, and a row for each point or sample.');
    const named = rows.findIndex((cells) => wanted.every((name) => placesOf(name, cells).length > 0));
    if (wanted.length > 0 && named >= 0) return named;
    const widthOf = (cells: readonly string[]): number => cells.findLastIndex(Boolean) + 1;
    const widest = Math.max(...rows.map(widthOf));
    const isHeader = (cells: readonly string[]): boolean => {
      const count = cells.filter(Boolean).length;
      const isWide = count > 1 || (widthOf(cells) === widest && widest <= 2);
      // `#CHROM` and `#SampleID` begin real headers.
      const isNote = cells[0].startsWith('#') && !(/^#\w/.test(cells[0]) && count === widest && count > 1);
      return isWide && !isNote && cells.some((cell) => /^\p{L}/u.test(cell));
    };
    return Math.max(0, rows.findIndex(isHeader));
  }

  #checkShape(row: SheetRow, header: SheetRow): void {
    if (row.cells.join().toLowerCase() === header.cells.join().toLowerCase())
      this.#refuse('repeats its header', 'Delete that row.', row);
    const stray = row.cells.find((cell, index) => cell && !header.cells[index]);
    if (stray === undefined || (this.#table.columns && row.cells.length <= header.cells.length)) return;
    const { separator } = this.#sheet;
    this.#refuse(
      `has "${stray}" in a column that has no name on line ${header.line}`,
      `Name the column${separator ? `, quote cells that hold "${separator}",` : ''} and delete any notes above the header.`,
      row,
    );
  }

  #columns(header: SheetRow, isNumbered: boolean): TableColumn[] {
    const declared = this.#table.columns;
    const { cells } = header;
    const number = cells.find((cell) => NUMERAL.test(cell));
    if (number !== undefined && !declared)
      this.#refuse(`has "${number}" for a column's name`, 'Start the table with a header of names.', header);
    const names = declared
      ? Object.keys(declared)
      : cells.flatMap((cell, index) => (cell && !(isNumbered && index === 0) ? nameOf(cell, index) : []));
    return names.map((name) => {
      const places = placesOf(name, cells);
      if (places.length > 1) this.#refuse(`has two columns called ${name}`, 'Rename one.', header);
      if (places.length === 0)
        this.#refuse(`has no column called ${name}`, `Its header has ${cells.join(', ')}.`, header);
      return { name, index: places[0], type: declared?.[name] };
    });
  }

  /** A spreadsheet that separates with commas writes decimal points. Others show it in their numbers. */
  #findDecimal(rows: readonly SheetRow[], columns: readonly TableColumn[]): string {
    const { separator = ',' } = this.#sheet;
    if (separator === ',') return '.';
    // In a column of lists such as `1,2` and `1,2,X`, a comma is no such mark.
    const numeric = columns.filter(({ index }) => !rows.some(({ cells }) => isWords(cells[index] ?? '')));
    const marked = rows
      .flatMap((row) => numeric.map(({ index }) => ({ row, cell: row.cells[index] ?? '' })))
      .filter(({ cell }) => /[.,]/.test(cell) && NUMERAL.test(cell.replace(',', '.')));
    const markOf = (cell: string): string => (cell.includes(',') ? ',' : '.');
    // Tabs are what programs write, and those use no mark for thousands.
    if (separator === '\t' && marked.every(({ cell }) => markOf(cell) === '.')) return '.';
    const clear = marked.find(({ cell }) => !AMBIGUOUS.test(cell));
    const doubtful = marked.find(({ cell }) => !clear || markOf(cell) !== markOf(clear.cell));
    if (!doubtful) return clear ? markOf(clear.cell) : '.';
    this.#refuse(
      `has ${doubtful.cell}, whose "${markOf(doubtful.cell)}" may mark decimals or thousands`,
      'Give the table decimal: "." or decimal: ",", and save numbers without a mark for thousands.',
      doubtful.row,
    );
  }

  #values({ name, index, type }: TableColumn, rows: readonly SheetRow[], decimal: string): Value[] {
    const cells = rows.map((row) => row.cells[index] ?? '');
    if (type === 'text') return cells;
    const values = cells.map((cell) => {
      // East Asian keyboards type digits at full width.
      const narrow = cell.replace(/[\uFF01-\uFF5E]/g, (wide) => wide.normalize('NFKC'));
      const plain = narrow.replace(decimal, '.').replace('\u2212', '-');
      const isGrouped = decimal === ',' && cell.includes('.');
      if (!NUMERAL.test(plain)) return fromText(cell);
      if (isGrouped) return cell;
      const value = fromText(plain);
      return type === 'number' && /^0\d/.test(plain) ? { written: plain, value: Number(plain) } : value;
    });
    const isNumber = (i: number): boolean =>
      numberOf(values[i]) !== undefined && !(decimal === ',' && cells[i].includes('.'));
    const slip = (i: number, wanted: string): ExperimentError =>
      this.#error(
        cells[i] ? `has "${cells[i]}" for ${name}, which is not ${wanted}` : `has no value for ${name}`,
        `Correct the cell, or list the table's "columns" with ${name}: text.`,
        rows[i],
      );
    const aNumber = `a plain number such as 1234${decimal}5`;
    if (type !== undefined) {
      const wrong = values.findIndex((value, i) =>
        type === 'number' ? !isNumber(i) : typeof plainOf(value) !== 'boolean',
      );
      if (wrong >= 0) throw slip(wrong, type === 'number' ? aNumber : 'true or false');
      return values;
    }
    const others = cells.flatMap((_, i) => (isNumber(i) ? [] : [i]));
    const isSlip = (i: number): boolean =>
      MISSING.test(cells[i]) || (DECORATED.test(cells[i]) && !LIST.test(cells[i]));
    const broken = others.find((i) => FORMULA_ERROR.test(cells[i]));
    if (broken !== undefined) {
      const problem = `has the spreadsheet's error ${cells[broken]} for ${name}`;
      this.#doubts.set(name, this.#error(problem, 'Mend the formula.', rows[broken]));
    } else if (others.length > 0 && others.length < cells.length && others.every(isSlip))
      this.#doubts.set(name, slip(others[0], aNumber));
    // Beside a code such as `007`, 12 is one too. Beside a word such as `1A2`, so is `1E2`.
    if (others.length === 0 && values.some((value) => typeof value === 'string'))
      return cells.every((cell) => /^\d+$/.test(cell)) ? cells : values;
    const hasWords = others.some((i) => typeof values[i] === 'string' && !isSlip(i));
    return values.map((value, i) =>
      hasWords && (typeof value !== 'number' || textOf(value) !== cells[i]) ? cells[i] : value,
    );
  }

  #error(problem: string, fix: string, row?: Pick<SheetRow, 'line'>): ExperimentError {
    return new ExperimentError(`${this.#table.file}${row ? `, line ${row.line},` : ''} ${problem}.`, fix);
  }

  readonly #refuse: RefuseTable = (problem, fix, row) => {
    throw this.#error(problem, fix, row);
  };
}

/** Throws an `ExperimentError` that names the line and the fix. */
export function readTable(table: TableSource, bytes: Uint8Array): TableContents {
  return new TableReader(table, bytes).read();
}
