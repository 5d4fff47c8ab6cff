import { compileFunction } from 'node:vm';
import { isIndex, type Key } from './state.js';

/**
 * Makes a plain object with an object literal. The engine then gives it the layout of the program's own
 * literals, with every field inline and numbers unboxed, which adding properties one by one does not.
 */
export type Literal = (values: readonly unknown[]) => object;

/** Objects with more keys, and keys that keep changing, are dictionaries and not worth compiling. */
const MOST_KEYS = 100;
const MOST_LITERALS = 512;

const literals = new Map<string, Literal>();

const isFieldName = (key: Key) => typeof key === 'string' && key !== '__proto__' && !isIndex(key);

export function literalFor(keys: readonly Key[]): Literal | undefined {
  if (keys.length > MOST_KEYS || !keys.every(isFieldName)) return undefined;
  let signature = '';
  for (const key of keys as string[]) signature += `${key.length}:${key}`;
  let literal = literals.get(signature);
  if (literal === undefined && literals.size < MOST_LITERALS) {
    const fields = keys.map((key, i) => `${JSON.stringify(key)}: values[${i}]`);
    literal = compileFunction(`return { ${fields.join(', ')} };`, ['values']) as Literal;
    literals.set(signature, literal);
  }
  return literal;
}
