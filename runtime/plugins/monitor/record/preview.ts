// Short descriptions of the program's values. Unlike `inspect`, they run no getter and no other code of its own.
import { types } from 'node:util';
import type { Outline, Visit } from '../run.js';
import { shorten, shortenStart } from '../words.js';

const LONGEST_PREVIEW = 160;
const LONGEST_STRING = 80;
const MOST_PARTS = 4;
const DEEPEST = 2;
const LONGEST_ARGUMENTS = 240;
const LONGEST_PARAMETER = 400;
const LONGEST_ERROR = 6000;
const MOST_CAUSES = 5;
const MOST_FRAMES = 30;

/** Stands for a result that is still being made. */
export const PENDING = Symbol('pending');

/** Gives the value that a stand-in of the scout's is for, or `PENDING`. */
type Reveal = (value: unknown) => unknown;

const TYPED_ARRAY = Object.getPrototypeOf(Uint8Array.prototype) as object;

/** The value of a data property, own or inherited. */
function dataOf(object: object, key: string | number): unknown {
  for (let holder: object | null = object; holder && !types.isProxy(holder);) {
    const property = Object.getOwnPropertyDescriptor(holder, key);
    if (property) return property.value;
    holder = Object.getPrototypeOf(holder) as object | null;
  }
  return undefined;
}

function textOf(object: unknown, key: string): string {
  const value = Object(object) === object ? dataOf(object as object, key) : undefined;
  return typeof value === 'string' ? value : '';
}

function classOf(object: object): string {
  return textOf(dataOf(object, 'constructor'), 'name');
}

function describe(given: unknown, depth: number, reveal?: Reveal): string {
  const value = reveal ? reveal(given) : given;
  if (value === PENDING) return '…';
  if (typeof value === 'string') return JSON.stringify(shorten(value, LONGEST_STRING));
  if (typeof value === 'bigint') return BigInt.asIntN(256, value) === value ? `${value}n` : 'a long bigint';
  if (typeof value === 'function') return `function ${textOf(value, 'name')}`.trim();
  if (typeof value !== 'object' || value === null) return String(value);
  if (types.isProxy(value)) return 'Proxy';
  const name = classOf(value);
  if (types.isTypedArray(value)) return `${name}(${Reflect.get(TYPED_ARRAY, 'length', value) as number})`;
  if (types.isMap(value)) return `${name}(${Reflect.get(Map.prototype, 'size', value)})`;
  if (types.isSet(value)) return `${name}(${Reflect.get(Set.prototype, 'size', value)})`;
  if (types.isNativeError(value)) return [name, textOf(value, 'message')].filter(Boolean).join(': ');
  const list = (parts: string[], count: number): string =>
    [...parts, ...(count > parts.length ? [`… ${count - parts.length} more`] : [])].join(', ');
  if (Array.isArray(value)) {
    if (depth === DEEPEST) return `Array(${value.length})`;
    const length = Math.min(value.length, MOST_PARTS);
    const items = Array.from({ length }, (_, index) => describe(dataOf(value, index), depth + 1, reveal));
    return `[${list(items, value.length)}]`;
  }
  if (depth === DEEPEST || types.isModuleNamespaceObject(value)) return name || 'Object';
  const keys = Object.keys(value);
  const fields = keys
    .slice(0, MOST_PARTS)
    .map((key) => `${key}: ${describe(dataOf(value, key), depth + 1, reveal)}`);
  return `${name === 'Object' ? '' : name} {${keys.length > 0 ? ` ${list(fields, keys.length)} ` : ''}}`.trim();
}

export function preview(value: unknown, reveal?: Reveal): string {
  return shorten(describe(value, 0, reveal), LONGEST_PREVIEW);
}

function isOpenObject(value: unknown): value is object {
  return typeof value === 'object' && value !== null && !types.isProxy(value);
}

/** A line of `name=value` for each. A list takes its names from `names`. */
export function describeValues(values: unknown, names: readonly string[] = []): string {
  if (!isOpenObject(values)) return '';
  const line = (key: string, index: number): string => {
    const value = dataOf(values, key);
    // A value of a table may carry the text that it was written as.
    const shown = textOf(value, 'written') || value;
    const text = typeof shown === 'string' && /^[\w.:+/@%-]+$/.test(shown) ? shown : undefined;
    const full = text ?? (typeof shown === 'string' ? JSON.stringify(shown) : describe(shown, 0));
    return `${names[index] ?? key}=${shorten(full, LONGEST_PARAMETER)}`;
  };
  return Object.keys(values).map(line).join('\n');
}

/** `inputs` begin with `this`. */
export function describeArguments(
  { tasks, workflow }: Outline,
  task: number,
  inputs: readonly unknown[],
  reveal?: Reveal,
): string {
  const { inputs: names, arity = inputs.length - 1, variables } = tasks[task];
  if (workflow) {
    const [parameter, ...keys] = workflow.parameters;
    const look = (value: unknown): unknown => (reveal ? reveal(value) : value);
    let values = look(inputs[names.indexOf(parameter)]);
    for (const key of keys) values = isOpenObject(values) ? look(dataOf(values, key)) : undefined;
    return describeValues(values, workflow.steps.find((step) => step.task === task)?.parameters);
  }
  if (variables) {
    // A variable that the call only assigns is not sent.
    const known = variables.filter((index) => index < inputs.length && typeof inputs[index] !== 'symbol');
    const parts = known.map((index) => `${names[index]}=${preview(inputs[index], reveal)}`);
    return shorten(parts.join(', '), LONGEST_ARGUMENTS);
  }
  let text = '';
  for (let i = 1; i <= arity; i++) text += (i > 1 ? ', ' : '') + preview(inputs[i], reveal);
  return shorten(text, LONGEST_ARGUMENTS);
}

/** Keeps both ends, since a long message often ends with a program's last words. */
export function shortenError(text: string): string {
  const half = LONGEST_ERROR / 2;
  return text.length > LONGEST_ERROR ? text.slice(0, half) + shortenStart(text, half) : text;
}

export function describeError(error: unknown): Pick<Visit, 'error' | 'causes'> {
  const chain = new Set([error]);
  for (const link of chain) {
    if (!isOpenObject(link)) continue;
    const errors = types.isNativeError(link) && dataOf(link, 'errors');
    const others =
      isOpenObject(errors) && Array.isArray(errors) ? [0, 1, 2].map((i) => dataOf(errors, i)) : [];
    for (const cause of [dataOf(link, 'cause'), ...others])
      if (cause !== undefined && chain.size <= MOST_CAUSES) chain.add(cause);
  }
  const [text, ...causes] = [...chain].map((link) => shortenError(describe(link, 0)));
  return { error: text, causes: causes.length > 0 ? causes : undefined };
}

/** The frames alone. */
export function stackOf(error: unknown): string | undefined {
  try {
    const stack: unknown = types.isNativeError(error) && error.stack;
    return typeof stack === 'string'
      ? stack
          .match(/^ +at .*$/gm)
          ?.slice(0, MOST_FRAMES)
          .join('\n')
      : undefined;
  } catch {
    // The program's own `prepareStackTrace` has failed.
    return undefined;
  }
}
