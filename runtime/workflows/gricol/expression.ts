import { ExperimentError, type Value, type Values } from '../experiments/runs.js';
import { closest } from '../../spelling.js';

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

const ARITHMETIC: Readonly<Record<string, (...operands: number[]) => number>> = {
  '+': (a, b) => a + b,
  '-': (a, b) => a - b,
  '*': (a, b) => a * b,
  '/': (a, b) => a / b,
  '%': (a, b) => a % b,
  '^': Math.pow,
  negate: (a) => -a,
  abs: Math.abs,
  ceil: Math.ceil,
  exp: Math.exp,
  floor: Math.floor,
  log: Math.log,
  max: Math.max,
  min: Math.min,
  round: (value, digits = 0) => Math.round(value * 10 ** digits) / 10 ** digits,
  sqrt: Math.sqrt,
};

/** The most arguments that each takes. */
const FUNCTIONS = new Map(
  Object.entries({ abs: 1, ceil: 1, exp: 1, floor: 1, log: 1, max: 99, min: 99, round: 2, sqrt: 1 }),
);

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
    if (number)
      return Number.isFinite(Number(number))
        ? { value: Number(number) }
        : refuse('has too large a number', 'Use a smaller one.');
    if (string) return { value: string.slice(1, -1) };
    if (name === 'true' || name === 'false') return { value: name === 'true' };
    if (!take('(')) return { name };
    const most =
      FUNCTIONS.get(name) ??
      refuse(`calls ${name}, which is no function`, adviseOnName(name, [...FUNCTIONS.keys()]));
    const operands = [level(0)];
    while (take(',')) operands.push(level(0));
    if (operands.length > most)
      refuse(`gives ${name} ${operands.length} arguments`, `Give it at most ${most}.`);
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
    `The expression "${text}" has ${kind}${JSON.stringify(value)} where it needs ${wanted}.`,
    'Change the expression, or the value that it is given.',
  );
}

export function evaluate(text: string, values: Values): Value {
  const truth = (node: Expression): boolean => {
    const value = valueOf(node);
    return typeof value === 'boolean' ? value : mismatch(text, value, 'true or false');
  };

  function valueOf(node: Expression): Value {
    if ('value' in node) return node.value;
    if ('name' in node) {
      if (!Object.hasOwn(values, node.name)) throw new UnknownName(node.name, Object.keys(values));
      return values[node.name];
    }
    const { operator, operands } = node;
    if (operator === 'and') return operands.every(truth);
    if (operator === 'or') return operands.some(truth);
    if (operator === 'not') return !truth(operands[0]);
    const given = operands.map(valueOf);
    if (Object.hasOwn(ARITHMETIC, operator)) {
      const numbers = given.map((each) =>
        typeof each === 'number' ? each : mismatch(text, each, 'a number'),
      );
      const result = ARITHMETIC[operator](...numbers);
      if (Number.isFinite(result)) return result + 0;
      throw new ExperimentError(
        `The expression "${text}" gives ${result}, from ${numbers.join(' and ')}.`,
        'Keep such values from reaching it.',
      );
    }
    const [a, b] = given;
    if (typeof a !== typeof b) mismatch(text, b, `a ${typeof a} to compare with ${JSON.stringify(a)}`);
    return { '==': a === b, '!=': a !== b, '<': a < b, '<=': a <= b, '>': a > b, '>=': a >= b }[operator]!;
  }

  return valueOf(treeOf(text));
}

export function holds(text: string, values: Values): boolean {
  const value = evaluate(text, values);
  return typeof value === 'boolean' ? value : mismatch(text, value, 'true or false');
}

export function measure(text: string, values: Values): number {
  const value = evaluate(text, values);
  return typeof value === 'number' ? value : mismatch(text, value, 'a number');
}
