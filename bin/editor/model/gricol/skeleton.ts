// Makes a skeleton from a real input file, in which the user has picked the values that vary.
import type { TextSpan } from '../../../../compiler/frontends/types.js';

export interface SkeletonPick extends TextSpan {
  readonly name: string;
  /** For a file of fixed columns: the value is written as wide as the picked one, with as many decimals. */
  readonly keepsForm?: boolean;
}

/** The `${...}` of a skeleton, without its `$${`. */
export function holeSpans(skeleton: string): TextSpan[] {
  return [...skeleton.matchAll(/\$\$\{|\$\{[^}\n]*\}/g)]
    .filter(([found]) => found !== '$${')
    .map(({ index, 0: found }) => ({ start: index, end: index + found.length }));
}

/** As printf has it. Undefined for what is not a number. */
function formatOf(number: string, width: number): string | undefined {
  const [, sign, decimals, exponent] = /^([-+]?)\d*(\.\d*)?([eE][-+]?\d+)?$/.exec(number) ?? [];
  if (sign === undefined) return undefined;
  const kind = exponent?.[0] ?? (decimals === undefined ? 'd' : 'f');
  return `%${sign === '+' ? '+' : ''}${width}${kind === 'd' ? '' : `.${(decimals ?? '.').length - 1}`}${kind}`;
}

/** All else comes out of the skeleton as it went in. With `isSkeleton`, the text is one already, and keeps its holes. */
export function makeSkeleton(text: string, picks: readonly SkeletonPick[], isSkeleton: boolean): string {
  const escape = (part: string): string => (isSkeleton ? part : part.replaceAll('${', () => '$${'));
  let [result, at] = ['', 0];
  for (const { start, end, name, keepsForm } of picks.toSorted((a, b) => a.start - b.start)) {
    let before = escape(text.slice(at, start));
    // A longer value may use the spaces before it, but for one.
    const spare = keepsForm ? (/(?<= ) *$/.exec(before)?.[0].length ?? 0) : 0;
    const format = keepsForm ? formatOf(text.slice(start, end), end - start + spare) : undefined;
    if (format) before = before.slice(0, before.length - spare);
    // A `$` just before the hole would make it the escape `$${`.
    result += before.replace(/\$+$/, (signs) => `\${'${signs}'}`);
    result += format ? `\${format(${name}, '${format}')}` : `\${${name}}`;
    at = end;
  }
  return result + escape(text.slice(at));
}
