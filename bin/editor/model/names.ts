// Makes up names for new blocks, parameters and results.
import { Failure } from '../../../compiler/diagnostics/failure.js';
import { NAME, NAME_RULE } from '../../../runtime/workflows/values.js';

/** `--gap-open` becomes `gap_open`. */
export function nameFrom(text: string, fallback: string): string {
  const name = text
    .normalize('NFKD')
    .replace(/\p{M}/gu, '')
    .match(/[A-Za-z\d]+/g)
    ?.join('_')
    .slice(0, 56);
  if (NAME.test(text)) return text;
  return name === undefined ? fallback : NAME.test(name) ? name : `${fallback}_${name}`;
}

/** `solve`, or else `solve2` and so on. Letter case does not count, as some names are those of folders. */
export function freeName(wanted: string, taken: Iterable<string>, separator: '' | '_' = ''): string {
  const used = new Set(Array.from(taken, (name) => name.toLowerCase()));
  const stem = wanted.replace(new RegExp(String.raw`(?<=\D)${separator}\d+$`), '').slice(0, 60);
  let name = wanted;
  for (let n = 2; used.has(name.toLowerCase()); n++) name = stem + separator + n;
  return name;
}

export function requireFreeName(name: string, taken: readonly string[]): void {
  if (!NAME.test(name)) throw new Failure(`"${name}" cannot be a name.`, NAME_RULE);
  if (taken.includes(name)) throw new Failure(`The name ${name} is taken.`, 'Choose another.');
}

/** For a field's `validate`. */
export function checkName(name: string): string | undefined {
  return NAME.test(name) ? undefined : NAME_RULE;
}
