// The `format` function of expressions, which spells one value as C's printf does.
import { ExperimentError } from '../experiments/runs.js';
import { isLongInteger, textOf, type Value } from '../values.js';

const FORMAT = /^%([-+0]*)([1-9]\d?)?(?:\.(\d\d?))?([dfeEs])$/;

function digitsOf(size: number, kind: string, precision: number): string {
  if (kind === 'd') return String(BigInt(size));
  // `toFixed` gives an exponent from here on.
  if (kind === 'f')
    return size < 1e21 ? size.toFixed(precision) : BigInt(size) + (0).toFixed(precision).slice(1);
  return size
    .toExponential(precision)
    .replace(/e([-+])(\d+)/, (_, sign, power: string) => kind + sign + power.padStart(2, '0'));
}

export function formatValue(value: Value, format: string, asNumber: (value: Value) => number): string {
  const [, flags, width = '0', precision, kind] = FORMAT.exec(format) ?? [];
  if (kind === undefined)
    throw new ExperimentError(
      `"${format}" is not a format.`,
      "Write it like '%.1f', '%8.3f', '%.2e', '%04d' or '%-10s'.",
    );
  const pad = (text: string): string => (flags.includes('-') ? text.padEnd(+width) : text.padStart(+width));
  const text = textOf(value);
  if (kind === 's') return pad(text.slice(0, Number(precision ?? Infinity)));
  const number = asNumber(value);
  if (kind === 'd' && !Number.isInteger(number))
    throw new ExperimentError(
      `The format ${format} needs a whole number, and is given ${text}.`,
      'Round it first.',
    );
  const isExact = kind === 'd' && isLongInteger(text);
  const digits = isExact
    ? text.replace(/^[-+]/, '')
    : digitsOf(Math.abs(number), kind, Number(precision ?? 6));
  const sign = number < 0 ? '-' : flags.includes('+') ? '+' : '';
  const hasZeros = flags.includes('0') && !flags.includes('-');
  return pad(sign + (hasZeros ? digits.padStart(+width - sign.length, '0') : digits));
}
