// What a user may pick in a program's input or output, and what to call it.
import type { TextSpan } from '../../../../compiler/frontends/types.js';
import { nameFrom } from '../names.js';

/** Not the digits of a word or a version, such as `H2O` or `1.2.3`. Fortran writes exponents with D. */
const NUMBER = /(?:(?<![\w)\]])[-+]|(?<![\w.]))(?:\d+\.?\d*|\.\d+)(?:[ed][-+]?\d+)?(?!\.?\d)/gi;

export function numbersIn(text: string): TextSpan[] {
  return Array.from(text.matchAll(NUMBER), ({ index, 0: found }) => {
    // A full stop may end a sentence, but "300." is a Fortran number.
    const endsSentence = found.endsWith('.') && /[a-z] $/.test(text.slice(Math.max(0, index - 2), index));
    return { start: index, end: index + found.length - Number(endsSentence) };
  });
}

export function lineAround(text: string, { start, end }: TextSpan): TextSpan {
  const rest = text.slice(end).search(/[\r\n]|$/);
  return { start: start === 0 ? 0 : text.lastIndexOf('\n', start - 1) + 1, end: end + rest };
}

/** The heading of its column, in the nearest line of words above that has as many cells. */
function headingAbove(text: string, span: TextSpan): string | undefined {
  const line = lineAround(text, span);
  const cellsOf = (part: string): string[] => part.replace(/^\s*#/, '').match(/[^\s,;|]+/g) ?? [];
  const width = cellsOf(text.slice(line.start, line.end)).length;
  const column = cellsOf(text.slice(line.start, span.end)).length - 1;
  const above = text.slice(0, line.start).split('\n').map(cellsOf);
  return above.findLast(
    (cells) => cells.length === width && cells.every((cell) => /^\W*\p{L}/u.test(cell)),
  )?.[column];
}

/** From the label before it, the comment behind it, or the heading above it. */
export function nameForPick(text: string, span: TextSpan): string {
  const line = lineAround(text, span);
  const [before, after] = [text.slice(line.start, span.start).slice(-200), text.slice(span.end, line.end)];
  const label = /((?:\p{L}[\p{L}\d_-]* )?\p{L}[\p{L}\d_-]*)\s*(?:[([][^)\]]*[)\]])?[\s"':=>.(]*$/u.exec(
    before,
  )?.[1];
  const note = /^\s*(?:[#!;%]|\/\/)+\s*(\p{L}[\p{L}\d_]*)/u.exec(after)?.[1];
  const found =
    label ?? note ?? headingAbove(text, span) ?? /^\W*(\p{L}[\p{L}\d_]*)/u.exec(before)?.[1] ?? '';
  const words = found.replace(/^(the|a|an|and|at|set|param|parameter|variable) | (is|of|was|at|to)$/gi, '');
  return nameFrom(words.length > 2 ? words.toLowerCase() : words, 'value');
}
