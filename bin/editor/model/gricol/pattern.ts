// Makes the pattern of a result from a real output, in which the user has picked its value.
import type { TextSpan } from '../../../../compiler/frontends/types.js';
import { lineAround, numbersIn } from './picks.js';

export interface ResultPattern {
  readonly pattern: string;
  /** In plain words, such as `the value after "Energy ="`. */
  readonly meaning: string;
}

/** Lines above the value that may tell it from others like it. */
const MOST_LINES_ABOVE = 200;
const MOST_WORDS = 8;
/** The start of a row of numbers. */
const ROW = '[ \\t]*[-+]?\\.?\\d';
const LINE = '[^\\n]*\\n';

function escape(text: string): string {
  return text.replace(/[$()*+.?[\\\]^{|}]/g, '\\$&');
}

/**
 * A value that stands before this character. It must match `nan` and `****` too, or a run that went wrong would be given
 * the value of an earlier line.
 */
function anyValue(next = ' '): string {
  if (/\s/.test(next)) return '\\S+';
  return /[\p{L}.+-]/u.test(next) ? '\\S+?' : `[^\\s${escape(next)}]+`;
}

/** The text, with any value where it has a number, and any spacing. */
function loosened(text: string): string {
  const words = (part: string): string => escape(part).replace(/[ \t]+/g, part.trim() ? '\\s*' : '[ \\t]+');
  let [result, at] = ['', 0];
  for (const { start, end } of numbersIn(text)) {
    result += words(text.slice(at, start)) + anyValue(text[end]);
    at = end;
  }
  return result + words(text.slice(at));
}

function hasWords(text: string): boolean {
  return /\p{L}/u.test(loosened(text).replace(/\\[sSt]/g, ''));
}

function quoted(text: string): string {
  const words = text.trim().split(/\s+/);
  return `"${words.length > MOST_WORDS ? '… ' : ''}${words.slice(-MOST_WORDS).join(' ')}"`;
}

/** What stands before a value. The spaces there come and go with its sign and its size, but it stays on its line. */
function leading(text: string): string {
  const endsInNumber = numbersIn(text).at(-1)?.end === text.trimEnd().length;
  const isApart = /\s$/.test(text) && (endsInNumber || /\w\s+$/.test(text));
  return loosened(text.trim()) + (isApart ? '[ \\t]+' : /\t\s*$/.test(text) ? '[ \\t]*' : ' *');
}

/** The group that takes the value, and what ends it. */
function capture(value: string, after: string): string {
  if (/\s/.test(value)) return `(.+?)${after.trim() ? loosened(after) : '\\s*$'}`;
  const end = /^(\p{L}+|\S)?/u.exec(after)![0];
  return `(${anyValue(after[0])})${escape(end)}${end === '.' ? '(?!\\d)' : ''}`;
}

/** Where the value that a pattern gives stands, as a run would read it: the last match counts. */
export function findResult(text: string, pattern: string): TextSpan | undefined {
  const found = [...text.matchAll(new RegExp(pattern, 'dgm'))].at(-1)?.indices;
  const [start, end] = found?.[1] ?? found?.[0] ?? [];
  return start === undefined ? undefined : { start, end: end! };
}

function* candidates(text: string, span: TextSpan, isWhole: boolean): Generator<ResultPattern> {
  const line = lineAround(text, span);
  const [before, rest] = [text.slice(line.start, span.start), text.slice(line.end)];
  const value = capture(text.slice(span.start, span.end), text.slice(span.end, line.end));
  const isRow = (each = ''): boolean => new RegExp(`^${ROW}`).test(each);
  const isLabelled = hasWords(before);
  const start =
    (!isLabelled && isRow(text.slice(line.start)) ? `(?=${ROW})` : '') +
    (/^\s+\S|^[-+.\d]/.test(before) ? '[ \\t]*' : '');
  const own = start + leading(before) + value;
  const meaning = isLabelled ? `the value after ${quoted(before)}` : `column ${numbersIn(before).length + 1}`;

  const label = before.slice(numbersIn(before).at(-1)?.end).replace(/^[\s,;|]+/, '');
  if (/\p{L}.*[=:]/u.test(label) && label.trim() !== before.trim())
    yield {
      pattern: `${/^\w/.test(label) ? '\\b' : ''}${leading(label)}${value}`,
      meaning: `the value after ${quoted(label)}`,
    };
  if (isLabelled) yield { pattern: `^${own}`, meaning };
  else if (rest.trim() === '')
    yield { pattern: `^${own}.*\\s*(?![^])`, meaning: `${meaning} of the last line` };

  const above = text.slice(0, line.start).split(/\r?\n/).slice(0, -1);
  // A table may be longer in another run.
  const isLastRow = !isLabelled && isRow(above.at(-1)) && !isRow(rest.split('\n', 2)[1]);
  const headings = above.slice(0, isLastRow ? above.findLastIndex((each) => !isRow(each)) + 1 : undefined);
  for (const [skipped, each] of headings.slice(-MOST_LINES_ABOVE).reverse().entries()) {
    const heading = each
      .trim()
      .slice(0, 60)
      .replace(/(?<=.{40})\s\S*$/, '');
    if (!hasWords(heading) || (isLabelled && new RegExp(`^${own}`).test(each))) continue;
    const between = `(?:${LINE})${skipped > 0 ? `{${skipped + 1}}` : ''}${isLastRow ? `(?:${ROW}${LINE})*` : ''}`;
    const where = isLastRow ? 'in the last row' : skipped > 0 ? `${skipped + 1} lines` : 'in the line';
    yield {
      pattern: `^[ \\t]*${loosened(heading)}${between}${own}`,
      meaning: `${meaning}, ${where} below ${quoted(heading)}`,
    };
  }
  if (isLastRow) yield { pattern: `^${own}`, meaning: `${meaning} of the last row` };
  if (!isWhole || (isLastRow && above.length - headings.length > MOST_LINES_ABOVE)) return;

  // Each line is taken whole and in one way only, so an output with too few such lines fails at once.
  const nth = [...text.slice(0, line.end).matchAll(new RegExp(`^${own}`, 'gm'))].length;
  const alike = start + leading(before) + value.replace('(', '(?:');
  const others = `(?:(?!${alike})${LINE})*`;
  const earlier = nth > 1 ? `(?:${others}(?=${alike})${LINE}){${nth - 1}}` : '';
  yield {
    pattern: `(?<![^])${earlier}${others}${own}`,
    meaning: `${meaning}, in line ${nth} of those that look so`,
  };
}

/** The simplest pattern that gives just this value. Without `isWhole`, the text is only the end of the output. */
export function patternFor(text: string, span: TextSpan, isWhole = true): ResultPattern | undefined {
  for (const candidate of candidates(text, span, isWhole)) {
    const found = findResult(text, candidate.pattern);
    if (found?.start === span.start && found.end === span.end) return candidate;
  }
  return undefined;
}
