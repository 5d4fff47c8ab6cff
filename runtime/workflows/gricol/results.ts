// Reads the results of a computing module from what it has printed, written or returned.
import { closeSync, existsSync, fstatSync, openSync, readSync } from 'node:fs';
import path from 'node:path';
import { inspect } from 'node:util';
import { ExperimentError, isValue } from '../experiments/runs.js';
import { isLongInteger, numberOf, type PlainValue, type PlainValues } from '../values.js';
import type { ComputingModule, ResultSource } from './modules.js';

export const SEE_FOLDER = "The run's folder has its inputs and all that it wrote.";
const MOST_RESULT_BYTES = 256 << 20;
/** As C, Python, Windows, R and Fortran print what is no finite number. */
const NOT_FINITE = /^[-+]?(nan(\(\w*\))?|[qs]nan|nan[qs]|inf(inity)?|1\.#(ind|inf|qnan)\d*|\*{3,})$/i;
/** The start of a word in JSON that is no JSON, or that would lose digits. */
const SPECIAL_WORD = /"[^"\\]*(?:\\.[^"\\]*)*"|(?<![\w.+-])-?(?:nan|inf(?:inity)?|\d{16,})(?![\w.])/gi;

export function endOf(file: string, mostBytes: number): string {
  const descriptor = openSync(file, 'r');
  const { size } = fstatSync(descriptor);
  const bytes = Buffer.alloc(Math.min(size, mostBytes));
  readSync(descriptor, bytes, { position: size - bytes.length });
  closeSync(descriptor);
  return new TextDecoder().decode(bytes);
}

function textIn(folder: string, name: string): string {
  const file = path.join(folder, name);
  if (!existsSync(file)) throw new ExperimentError(`It left no file ${name}.`, SEE_FOLDER);
  return endOf(file, MOST_RESULT_BYTES);
}

/** The whole text, or else its last line, since programs often print their progress first. */
function parseObject(text: string, what: string): object {
  const quote = (word: string): string => (NOT_FINITE.test(word) || isLongInteger(word) ? `"${word}"` : word);
  for (const candidate of [text, text.trimEnd().split('\n').at(-1)!]) {
    try {
      return Object(JSON.parse(candidate.replace(SPECIAL_WORD, quote))) as object;
    } catch {
      continue;
    }
  }
  throw new ExperimentError(
    `${what} is not JSON, and does not end with a line of JSON.`,
    'Give the results as {"name": 1.5}, or give each a "pattern" that finds it.',
  );
}

function match(name: string, { pattern, type }: ResultSource, file: string, text: string): PlainValue {
  const found = [...text.matchAll(new RegExp(pattern!, 'gm'))].at(-1);
  if (!found) throw new ExperimentError(`The pattern for ${name} matches nothing in ${file}.`, SEE_FOLDER);
  const word = (found[1] ?? found[0]).trim();
  // Fortran writes the exponent of a double with D.
  const isNumber = /^[-+]?(\d+\.?\d*|\.\d+)([ed][-+]?\d+)?$/i.test(word);
  return isNumber && type !== 'text' && !isLongInteger(word) ? Number(word.replace(/d/i, 'e')) : word;
}

function check(name: string, value: unknown, { type }: ResultSource): PlainValue {
  const isText = typeof value === 'string';
  if (
    isText ? type !== 'text' && NOT_FINITE.test(value) : typeof value === 'number' && !Number.isFinite(value)
  )
    throw new ExperimentError(
      `It gave ${String(value)} for the result ${name}, which is not a finite number.`,
      `See in the run's folder why, or leave these values out with "where".${isText ? ' If it is a word, give the result "type: text".' : ''}`,
    );
  if (!isValue(value) || (type === 'number' && numberOf(value) === undefined))
    throw new ExperimentError(
      value === undefined
        ? `It gave no result called ${name}.`
        : `It gave ${inspect(value).slice(0, 80)} for the result ${name}.`,
      type === 'number'
        ? SEE_FOLDER
        : 'Each name under "results" needs a finite number, text, true or false. Put anything else in a file.',
    );
  if (type === 'text') return String(value);
  return type === 'number' && !isLongInteger(String(value)) ? numberOf(value)! : value === 0 ? 0 : value;
}

/** `returned` is what a function gave, and `stdout` the file to which a program printed. */
export function readResults(
  { results = {}, outputs = [] }: ComputingModule,
  folder: string,
  stdout: string,
  returned?: object,
): PlainValues {
  const missing = outputs.find((name) => !existsSync(path.join(folder, name)));
  if (missing !== undefined) throw new ExperimentError(`It left no file ${missing}.`, SEE_FOLDER);
  let given = returned;
  const valueOf = (name: string, source: ResultSource): unknown => {
    const { file, pattern } = source;
    if (pattern !== undefined) return match(name, source, file ?? stdout, textIn(folder, file ?? stdout));
    const holder = file
      ? parseObject(textIn(folder, file), file)
      : (given ??= parseObject(textIn(folder, stdout), 'What it printed'));
    return Object.hasOwn(holder, name) ? Reflect.get(holder, name) : undefined;
  };
  return Object.fromEntries(
    Object.entries(results).map(([name, source]) => [name, check(name, valueOf(name, source), source)]),
  );
}
