// A program that turns the workbook on its stdin into JSON.
import { readFileSync } from 'node:fs';
import readSheets from 'read-excel-file/node';

function withPlainDates(this: Record<string, unknown>, key: string, value: unknown): unknown {
  return this[key] instanceof Date ? String(value).replace(/(T00:00:00)?\.000Z$/, '') : value;
}

process.stdout.write(JSON.stringify(await readSheets(readFileSync(0)), withPlainDates));
