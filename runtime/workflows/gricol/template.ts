import { ExperimentError } from '../experiments/runs.js';
import { textOf, type Value, type Values } from '../values.js';
import { evaluate } from './expression.js';

/** `$${` stands for `${` itself. */
const HOLE = /\$\$\{|\$\{([^}\n]*)(\}?)/g;

export interface Hole {
  readonly expression: string;
  readonly offset: number;
  readonly isClosed: boolean;
}

export function holesIn(template: string): Hole[] {
  return [...template.matchAll(HOLE)]
    .filter((match) => match[1] !== undefined)
    .map((match) => ({ expression: match[1], offset: match.index, isClosed: match[2] !== '' }));
}

export function unclosedHole(): ExperimentError {
  return new ExperimentError(
    'A ${ is never closed.',
    'Add the }, or write $${ for the two characters themselves.',
  );
}

/** Values are put in as they are, and never read again as templates. */
export function fill(template: string, values: Values, spell: (value: Value) => string = textOf): string {
  return template.replace(HOLE, (_, expression: string | undefined, closer: string) => {
    if (expression === undefined) return '${';
    if (!closer) throw unclosedHole();
    return spell(evaluate(expression, values));
  });
}

/** As `fill`, but text that is one `${...}` and no more keeps the type of its value. */
export function resolve(given: Value, values: Values): Value {
  if (typeof given !== 'string') return given;
  const whole = /^\$\{([^}\n]*)\}$/.exec(given);
  return whole ? evaluate(whole[1], values) : fill(given, values);
}

/** Fills a file in any encoding that extends ASCII, and leaves its other bytes as they are. */
export function fillBytes(skeleton: Buffer, values: Values): Buffer {
  const spell = (value: Value): string => Buffer.from(textOf(value)).toString('latin1');
  return Buffer.from(fill(skeleton.toString('latin1'), values, spell), 'latin1');
}
