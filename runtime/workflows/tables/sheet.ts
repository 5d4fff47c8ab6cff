// From the bytes of a CSV, TSV or xlsx file to rows of text.
import { isUtf8 } from 'node:buffer';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { parse } from 'csv-parse/sync';

export interface SheetRow {
  readonly line: number;
  readonly cells: readonly string[];
}

export interface Sheet {
  /** Without the empty ones. */
  readonly rows: readonly SheetRow[];
  /** Undefined for a workbook. */
  readonly separator?: string;
}

/** `problem` completes a sentence that begins with the file's name. */
export type RefuseTable = (problem: string, fix: string, row?: Pick<SheetRow, 'line'>) => never;

const MOST_BYTES = 32 << 20;
const SEPARATORS = [',', ';', '\t', '|'];
/** Lines that are looked at to find the separator and the header. */
export const SAMPLE_ROWS = 50;

/** By the first bytes, read as Latin-1. */
const OTHER_FORMATS: readonly (readonly [start: string, name: string])[] = [
  ['\xff\xfe\0\0', 'UTF-32 text'],
  ['\0\0\xfe\xff', 'UTF-32 text'],
  ['\xff\xfe', 'UTF-16 text'],
  ['\xfe\xff', 'UTF-16 text'],
  ['\xd0\xcf\x11\xe0', 'an .xls workbook, or one with a password'],
  ['\x1f\x8b', 'compressed with gzip'],
];

function tidy(rows: readonly SheetRow[]): SheetRow[] {
  return rows
    .map(({ line, cells }) => ({ line, cells: cells.map((cell) => cell.trim().normalize()) }))
    .filter(({ cells }) => cells.some(Boolean));
}

// The library is asynchronous and its callers are not. A process of its own also bounds what a file can unpack to.
function readWorkbook(bytes: Buffer, wanted: string | undefined, refuse: RefuseTable): Sheet {
  const manifest = createRequire(import.meta.url).resolve('superscalar/package.json');
  const reader = join(manifest, '../dist/runtime/workflows/tables/read-workbook.js');
  const { status, stdout } = process
    .getBuiltinModule('node:child_process')
    .spawnSync(process.execPath, ['--max-old-space-size=1024', reader], {
      input: bytes,
      env: { ...process.env, NODE_OPTIONS: '' },
      maxBuffer: 2 * MOST_BYTES,
    });
  if (status !== 0)
    refuse('is not an .xlsx workbook that can be read, or holds more than 64 MB', 'Save it as "CSV UTF-8".');
  const all = JSON.parse(stdout.toString()) as {
    sheet: string;
    data: (string | number | boolean | null)[][];
  }[];
  const filled = all.filter(({ data }) => data.length > 0);
  const chosen = filled.filter(({ sheet }) => (wanted ?? sheet).toLowerCase() === sheet.toLowerCase());
  if (wanted !== undefined && chosen.length === 0)
    refuse(`has no sheet called ${wanted}`, `Choose from ${filled.map(({ sheet }) => sheet).join(', ')}.`);
  // A spreadsheet shows 15 digits, and keeps the error of its sums in the rest.
  const shown = (cell: string | number | boolean | null): string =>
    String(typeof cell === 'number' && !Number.isInteger(cell) ? Number(cell.toPrecision(15)) : (cell ?? ''));
  return { rows: tidy((chosen[0]?.data ?? []).map((row, i) => ({ line: i + 1, cells: row.map(shown) }))) };
}

function split(text: string, delimiter: string, to?: number): SheetRow[] {
  const records = parse(text, {
    delimiter,
    record_delimiter: ['\r\n', '\n', '\r'],
    relax_column_count: true,
    skip_records_with_empty_values: true,
    trim: true,
    info: true,
    to,
  }) as unknown as { record: string[]; info: { lines: number } }[];
  return tidy(records.map(({ record, info }) => ({ line: info.lines, cells: record })));
}

/** The one that makes most cells in a row of names. Rows of data would count their decimal commas too. */
function findSeparator(text: string): string {
  const scores = SEPARATORS.map((separator) => {
    try {
      const rows = split(text, separator, SAMPLE_ROWS).map(({ cells }) => cells);
      const [first, second = 0, last = 0] = [0, 1, -1].map((i) => rows.at(i)?.length);
      // The last row may end after its first cell, and then the first two speak for the table.
      const width = last === 1 && first === second ? second : last;
      const header = rows.find(
        (cells) => cells.length >= width && cells.some((cell) => /^[\p{L}_]/u.test(cell)),
      );
      return width > 1 && header ? rows.filter((cells) => cells.length === header.length).length * width : 0;
    } catch {
      return -1;
    }
  });
  return SEPARATORS[scores.indexOf(Math.max(...scores))];
}

/** `sheet` names one of a workbook's. The default is the first that is not empty. */
export function readSheet(given: Uint8Array, sheet: string | undefined, refuse: RefuseTable): Sheet {
  if (given.length > MOST_BYTES) refuse('is larger than 32 MB', 'Split it.');
  const bytes = Buffer.from(given.buffer, given.byteOffset, given.length);
  const start = bytes.toString('latin1', 0, 4);
  if (start === 'PK\x03\x04') return readWorkbook(bytes, sheet, refuse);
  const fix = 'Save it as "CSV UTF-8", or as .xlsx.';
  const format = OTHER_FORMATS.find(([mark]) => start.startsWith(mark))?.[1];
  if (format || bytes.includes(0)) refuse(`is ${format ?? 'UTF-16 text or binary'}, and not UTF-8 text`, fix);
  if (!isUtf8(bytes)) {
    const lines = bytes.toString('latin1').split(/\r\n?|\n/);
    const line = lines.findIndex((each) => !isUtf8(Buffer.from(each, 'latin1'))) + 1;
    refuse('is not UTF-8 text, but in an older encoding such as Windows-1252 (Latin-1)', fix, { line });
  }
  const text = new TextDecoder().decode(bytes);
  const stated = /^"?sep=(.)"?(?=[\r\n])/i.exec(text);
  const body = text.slice(stated?.[0].length);
  const separator = stated?.[1] ?? findSeparator(body);
  try {
    return { rows: split(body, separator), separator };
  } catch (error) {
    refuse(`is not well-formed CSV: ${(error as Error).message}`, 'Put "" for a quote inside a quoted cell.');
  }
}
