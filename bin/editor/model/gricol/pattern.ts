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
/** It must match `nan` and `****` too, or a run that went wrong would be given the value of an earlier line. */
const ANY_VALUE = '\\S+';
const A_NUMBER = '[-+.\\d]\\S*';

function escape(text: string): string {
  return text.replace(/[$()*+.?[\\\]^{|}]/g, '\\$&');
}

/** The text, with any value where it has a number, and any spacing. */
function loosened(text: string, number = ANY_VALUE): string {
  const words = (part: string): string => escape(part).replace(/[ \t]+/g, part.trim() ? '\\s*' : '\\s+');
  let [result, at] = ['', 0];
  for (const { start, end } of numbersIn(text)) {
    result += words(text.slice(at, start)) + number;
    at = end;
  }
  return result + words(text.slice(at));
}

/** Where the value that a pattern gives stands, as a run would read it: the last match counts. */
export function findResult(text: string, pattern: string): TextSpan | undefined {
  const found = [...text.matchAll(new RegExp(pattern, 'dgm'))].at(-1)?.indices;
  const [start, end] = found?.[1] ?? found?.[0] ?? [];
  return start === undefined ? undefined : { start, end: end! };
}

function* candidates(text: string, span: TextSpan, isWhole: boolean): Generator<ResultPattern> {
  const line = lineAround(text, span);
  const [before, after] = [text.slice(line.start, span.start), text.slice(span.end, line.end)];
  const quoted = (part: string): string => `"${part.trim().replace(/\s+/g, ' ').slice(-40)}"`;
  const end = /^(\p{L}+|\S)/u.exec(after)?.[0];
  let value = end === undefined ? `(${ANY_VALUE})` : `(${ANY_VALUE}?)${escape(end)}`;
  if (end === '.') value += '(?!\\d)';
  if (/\s/.test(text.slice(span.start, span.end))) value = `(.+?)${after.trim() ? loosened(after) : '\\s*$'}`;

  // The spaces before a number come and go with its sign and its size, but it stays on its line.
  const leading = (part: string, number?: string): string => {
    const words = loosened(part.trim(), number);
    const isApart =
      /\w\s+$/.test(part) || (/\s$/.test(part) && numbersIn(part).at(-1)?.end === part.trimEnd().length);
    return words + (isApart ? '[ \\t]+' : ' *' + (/\t\s*$/.test(part) ? '\\t[ \\t]*' : ''));
  };
  const label = before.slice(numbersIn(before).at(-1)?.end).replace(/^[\s,;|]+/, '');
  const hasWords = /\p{L}/u.test(loosened(before, '0').replace(/\\s/g, ''));
  const whole = `^${/^\s+\S|^[-+.\d]/.test(before) ? '[ \\t]*' : ''}${leading(before, hasWords ? ANY_VALUE : A_NUMBER)}${value}`;
  const meaning = hasWords ? `the value after ${quoted(before)}` : `column ${numbersIn(before).length + 1}`;
  if (/\p{L}/u.test(label) && label.trim() !== before.trim())
    yield {
      pattern: `${/^\w/.test(label) ? '\\b' : ''}${leading(label)}${value}`,
      meaning: `the value after ${quoted(label)}`,
    };
  if (hasWords) yield { pattern: whole, meaning };

  const above = text.slice(0, line.start).split(/\r?\n/).slice(0, -1);
  const isRow = (each: string | undefined): boolean => /^[ \t]*[-+]?\.?\d/.test(each ?? '');
  const isLastOfMany = !hasWords && isRow(above.at(-1)) && !isRow(text.slice(line.end).split('\n')[1]);
  const rows = isLastOfMany ? above.length - 1 - above.findLastIndex((each) => !isRow(each)) : 0;
  if (!hasWords && text.slice(line.end).trim() === '')
    yield { pattern: `${whole}.*\\s*(?![^])`, meaning: `${meaning} of the last line` };
  for (let skipped = 0; skipped < Math.min(above.length - rows, MOST_LINES_ABOVE); skipped++) {
    const heading = above
      .at(-1 - rows - skipped)!
      .trim()
      .slice(0, 60)
      .replace(/(?<=.{40})\s\S*$/, '');
    if (!/\p{L}{2}/u.test(heading)) continue;
    const between = `(?:.*\\r?\\n)${skipped > 0 ? `{${skipped + 1}}` : ''}`;
    // The table may be longer in another run.
    const table = isLastOfMany ? '(?:[ \\t]*[-+]?\\.?\\d.*\\r?\\n)*' : '';
    const where = isLastOfMany ? 'in the last row' : skipped > 0 ? `${skipped + 1} lines` : 'in the line';
    yield {
      pattern: `^[ \\t]*${loosened(heading)}${between}${table}${whole.slice(1)}`,
      meaning: `${meaning}, ${where} below ${quoted(heading)}`,
    };
  }
  if (!isWhole) return;
  const nth = [...text.slice(0, line.end).matchAll(new RegExp(whole, 'gm'))].length;
  yield {
    pattern: `(?<![^])(?:[^]*?${whole}){${nth}}`,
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
