// Spells new values on one line.
import { entriesOf, isCollection, typedScalar, type YamlScalar, type YamlValue } from './data.js';

// oxlint-disable-next-line no-control-regex -- They are what it looks for.
const UNPRINTABLE = /[\0-\x1f\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff\p{Cs}]/gu;
const NEEDS_QUOTES =
  /^$|^[\s,[\]{}#&*!|>'"%@`?:]|^-(\s|$)|^(---|\.\.\.)|:(\s|$)|\s#|\s$|\\|^(~|<<|null|[-+]?\.inf|\.nan)$/i;

/** `quote` is the kind that the value had before. */
export function printScalar(value: YamlScalar, isInFlow: boolean, quote?: '"' | "'"): string {
  if (typeof value !== 'string') return String(value);
  if (quote === '"' || value.search(UNPRINTABLE) >= 0)
    return JSON.stringify(value).replace(
      UNPRINTABLE,
      (mark) => `\\u${mark.charCodeAt(0).toString(16).padStart(4, '0')}`,
    );
  const isPlain =
    !quote &&
    !NEEDS_QUOTES.test(value) &&
    typedScalar(value) === value &&
    !(isInFlow && /[,[\]{}]/.test(value));
  return isPlain ? value : `'${value.replaceAll("'", "''")}'`;
}

export function printFlow(value: YamlValue): string {
  if (!isCollection(value)) return printScalar(value, true);
  if (Array.isArray(value)) return `[${value.map(printFlow).join(', ')}]`;
  const entries = entriesOf(value).map(([key, each]) => `${printScalar(key, true)}: ${printFlow(each)}`);
  return entries.length > 0 ? `{ ${entries.join(', ')} }` : '{}';
}
