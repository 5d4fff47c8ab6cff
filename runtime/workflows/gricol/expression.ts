import { closest } from '../../spelling.js';
import { ExperimentError } from '../experiments/runs.js';
import { isLongInteger, isWritten, numberOf, plainOf, textOf, type Value, type Values } from '../values.js';
import { formatValue } from './format.js';

type Expression =
  | { readonly value: Value }
  | { readonly name: string }
  | { readonly operator: string; readonly operands: readonly Expression[] };

/** An expression needs a name that has no value. */
export class UnknownName extends ExperimentError {
  constructor(name: string, known: readonly string[]) {
    super(`Nothing here is called ${name}.`, adviseOnName(name, known));
  }
}

const MOST_TOKENS = 500;
const TOKEN =
  /\s*(?:((?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?(?![\w.]))|("[^"]*"|'[^']*')|([a-z_]\w*(?:\.[a-z_]\w*)?)|([<>=!]=|\S))/giy;

/** From the loosest binding to the tightest. */
const LEVELS = [['or'], ['and'], ['not'], ['==', '!=', '<', '<=', '>', '>='], ['+', '-'], ['*', '/', '%']];

const OF_ONE_NUMBER =
  'abs ceil floor trunc sign sqrt cbrt exp log log10 log2 sin cos tan asin acos atan sinh cosh tanh'.split(
    ' ',
  );

const ARITHMETIC: Readonly<Record<string, (...operands: number[]) => number>> = {
  '+': (a, b) => a + b,
  '-': (a, b) => a - b,
  '*': (a, b) => a * b,
  '/': (a, b) => a / b,
  '%': (a, b) => a % b,
  '^': Math.pow,
  negate: (a) => -a,
  ...Object.fromEntries(OF_ONE_NUMBER.map((name) => [name, Reflect.get(Math, name)])),
  atan2: Math.atan2,
  hypot: Math.hypot,
  max: Math.max,
  min: Math.min,
  degrees: (angle) => (angle * 180) / Math.PI,
  radians: (angle) => (angle * Math.PI) / 180,
  round: (value, digits = 0) => Math.round(value * 10 ** digits) / 10 ** digits,
};

/** For seeds and their like, of which a double would lose digits. */
const EXACT: Readonly<Record<string, (a: bigint, b: bigint) => bigint>> = {
  '+': (a, b) => a + b,
  '-': (a, b) => a - b,
  '*': (a, b) => a * b,
  '%': (a, b) => a % b,
};

/** The fewest and the most arguments that each takes. */
const FUNCTIONS = new Map<string, readonly number[]>([
  ...[...OF_ONE_NUMBER, 'degrees', 'radians'].map((name) => [name, [1, 1]] as const),
  ...Object.entries({
    atan2: [2, 2],
    format: [2, 2],
    hypot: [1, 99],
    max: [1, 99],
    min: [1, 99],
    round: [1, 2],
  }),
]);

/** A study may give the name another value. */
export const PI = 'pi';

const INSTEAD = new Map(Object.entries({ '=': '==', '&': 'and', '|': 'or', '!': 'not', $: 'the bare name' }));

const parsed = new Map<string, Expression>();

export function adviseOnName(name: string, known: readonly string[]): string {
  const guess = closest(name, known);
  if (guess) return `Did you mean ${guess}?`;
  const plain = known.filter((each) => !each.includes('.'));
  return plain.length > 0 ? `Choose from ${plain.join(', ')}.` : 'Define it first.';
}

function parse(text: string): Expression {
  const tokens = [...text.matchAll(TOKEN)];
  let at = 0;
  const peek = (): string | undefined => tokens[at]?.[0].trim();
  const take = (word: string): boolean => peek() === word && ++at > 0;

  function refuse(problem: string, fix: string): never {
    throw new ExperimentError(`The expression "${text.slice(0, 80)}" ${problem}.`, fix);
  }

  function unexpected(): never {
    const word = peek();
    if (word === undefined) refuse('ends too soon', 'Complete it.');
    const fix = INSTEAD.has(word)
      ? `Write ${INSTEAD.get(word)}.`
      : "Write it like energy < -3 and kind == 'wild'.";
    refuse(`has an unexpected ${word}`, fix);
  }

  function level(depth: number): Expression {
    if (depth === LEVELS.length) return unary();
    if (LEVELS[depth][0] === 'not')
      return take('not') ? { operator: 'not', operands: [level(depth)] } : level(depth + 1);
    let left = level(depth + 1);
    for (let operator; (operator = LEVELS[depth].find(take));)
      left = { operator, operands: [left, level(depth + 1)] };
    return left;
  }

  function unary(): Expression {
    if (take('-')) return { operator: 'negate', operands: [unary()] };
    const base = atom();
    return take('^') ? { operator: '^', operands: [base, unary()] } : base;
  }

  function atom(): Expression {
    if (take('(')) return closed(level(0));
    const [, number, string, name] = tokens[at] ?? unexpected();
    if (!(number ?? string ?? name) || LEVELS.flat().includes(name)) unexpected();
    at++;
    if (number && isLongInteger(number)) return { value: number };
    if (number)
      return Number.isFinite(Number(number))
        ? { value: Number(number) }
        : refuse('has too large a number', 'Use a smaller one.');
    if (string) return { value: string.slice(1, -1) };
    if (name === 'true' || name === 'false') return { value: name === 'true' };
    if (!take('(')) return { name };
    const [fewest, most] =
      FUNCTIONS.get(name) ??
      refuse(`calls ${name}, which is no function`, adviseOnName(name, [...FUNCTIONS.keys()]));
    const operands = [level(0)];
    while (take(',')) operands.push(level(0));
    if (operands.length < fewest || operands.length > most)
      refuse(
        `gives ${name} ${operands.length} arguments`,
        `Give it ${fewest === most ? '' : 'at most '}${most}.`,
      );
    if (name === 'format' && 'value' in operands[1]) formatValue(0, textOf(operands[1].value), Number);
    return closed({ operator: name, operands });
  }

  function closed(inside: Expression): Expression {
    return take(')') ? inside : unexpected();
  }

  if (tokens.length > MOST_TOKENS) refuse(`has more than ${MOST_TOKENS} parts`, 'Compute it in a function.');
  const expression = level(0);
  return at < tokens.length ? unexpected() : expression;
}

function treeOf(text: string): Expression {
  if (!parsed.has(text)) parsed.set(text, parse(text));
  return parsed.get(text)!;
}

export function namesIn(text: string): string[] {
  const collect = (node: Expression): string[] =>
    'name' in node ? [node.name] : 'operands' in node ? node.operands.flatMap(collect) : [];
  return collect(treeOf(text));
}

function mismatch(text: string, value: Value, wanted: string): never {
  const kind = typeof value === 'string' ? 'the text ' : '';
  throw new ExperimentError(
    `The expression "${text}" has ${kind}${JSON.stringify(plainOf(value))} where it needs ${wanted}.`,
    'Change the expression, or the value that it is given.',
  );
}

function asTruth(text: string, value: Value): boolean {
  const plain = plainOf(value);
  return typeof plain === 'boolean' ? plain : mismatch(text, value, 'true or false');
}

function asNumber(text: string, value: Value): number {
  return numberOf(value) ?? mismatch(text, value, 'a number');
}

function calculate(text: string, operator: string, given: readonly Value[]): Value {
  const numbers = given.map((each) => asNumber(text, each));
  const result = ARITHMETIC[operator](...numbers);
  if (!Number.isFinite(result))
    throw new ExperimentError(
      `The expression "${text}" gives ${result}, from ${numbers.join(' and ')}.`,
      'Keep such values from reaching it.',
    );
  const digits = given.map(textOf);
  if (!EXACT[operator] || !digits.some(isLongInteger) || !digits.every((each) => /^[-+]?\d+$/.test(each)))
    return result + 0;
  const exact = String(EXACT[operator](BigInt(digits[0]), BigInt(digits[1])));
  return isLongInteger(exact) ? exact : Number(exact);
}

/** Beside text, a value is the text that was typed. Beside a number, text that spells one is that number. */
function compare(text: string, operator: string, left: Value, right: Value): boolean {
  const isText = (one: Value, other: Value): boolean => typeof one === 'string' && typeof other !== 'number';
  const isTruth = (value: Value): boolean => typeof plainOf(value) === 'boolean';
  const asksEquality = operator === '==' || operator === '!=';
  const sideOf = (value: Value) => {
    if ([left, right].every((each) => isLongInteger(textOf(each)))) return BigInt(textOf(value));
    const hasText = isText(left, right) || isText(right, left);
    if (hasText && (asksEquality || !(isWritten(left) || isWritten(right)))) return textOf(value);
    if (isTruth(left) || isTruth(right)) return asTruth(text, value);
    return asksEquality ? (numberOf(value) ?? textOf(value)) : asNumber(text, value);
  };
  const [a, b] = [sideOf(left), sideOf(right)];
  return { '==': a === b, '!=': a !== b, '<': a < b, '<=': a <= b, '>': a > b, '>=': a >= b }[operator]!;
}

/** A bare name gives its value as it was written. */
export function evaluate(text: string, values: Values): Value {
  const truth = (node: Expression): boolean => asTruth(text, valueOf(node));

  function valueOf(node: Expression): Value {
    if ('value' in node) return node.value;
    if ('name' in node) {
      if (Object.hasOwn(values, node.name)) return values[node.name];
      if (node.name === PI) return Math.PI;
      throw new UnknownName(node.name, Object.keys(values));
    }
    const { operator, operands } = node;
    if (operator === 'and') return operands.every(truth);
    if (operator === 'or') return operands.some(truth);
    if (operator === 'not') return !truth(operands[0]);
    const given = operands.map(valueOf);
    if (operator === 'format') return formatValue(given[0], textOf(given[1]), (each) => asNumber(text, each));
    if (Object.hasOwn(ARITHMETIC, operator)) return calculate(text, operator, given);
    return compare(text, operator, given[0], given[1]);
  }

  return valueOf(treeOf(text));
}

export function holds(text: string, values: Values): boolean {
  return asTruth(text, evaluate(text, values));
}

export function measure(text: string, values: Values): number {
  return asNumber(text, evaluate(text, values));
}
