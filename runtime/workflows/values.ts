// The values of workflows. Each reaches a program as it was typed, and is a number where one is needed.

export type PlainValue = string | number | boolean;

/** A number or a truth value that is not spelled as JavaScript would spell it: `3.10`, `1E2` or `TRUE`. */
export interface WrittenValue {
  readonly written: string;
  readonly value: number | boolean;
}

export type Value = PlainValue | WrittenValue;
export type Values = Readonly<Record<string, Value>>;
export type PlainValues = Readonly<Record<string, PlainValue>>;

/** Of blocks, parameters and results. A block's name is also that of a folder. */
export const NAME = /^(?!(?:__proto__|and|or|not|true|false)$)[A-Za-z_][A-Za-z0-9_]{0,63}$/;
export const NAME_RULE = 'Use up to 64 letters, digits and underscores, and do not start with a digit.';

export const NUMERAL = /^[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?$/i;

export function isWritten(value: unknown): value is WrittenValue {
  return typeof value === 'object' && value !== null && 'written' in value;
}

/** What a program is given. */
export function textOf(value: Value): string {
  return typeof value === 'object' ? value.written : String(value);
}

export function plainOf(value: Value): PlainValue {
  return typeof value === 'object' ? value.value : value;
}

export function plainValues(values: Values): PlainValues {
  return Object.fromEntries(Object.entries(values).map(([name, value]) => [name, plainOf(value)]));
}

/** Undefined unless it is a finite number, or text that spells one. */
export function numberOf(value: Value): number | undefined {
  const plain = plainOf(value);
  const number = typeof plain === 'string' && NUMERAL.test(plain) ? Number(plain) + 0 : plain;
  return Number.isFinite(number) ? (number as number) : undefined;
}

export function asWritten(written: string, value: number | boolean): Value {
  return String(value) === written ? value : { written, value };
}

/** A whole number of which a double would lose digits. */
export function isLongInteger(text: string): boolean {
  return /^[-+]?\d{16,}$/.test(text) && !Number.isSafeInteger(Number(text));
}

/** Digits with leading zeros, and whole numbers that are too long, are codes and stay text. */
export function fromText(text: string): Value {
  if (/^(true|false)$/i.test(text)) return asWritten(text, /^t/i.test(text));
  const number = /^0\d+$/.test(text) || isLongInteger(text) ? undefined : numberOf(text);
  return number === undefined ? text : asWritten(text, number);
}
