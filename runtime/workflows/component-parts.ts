// A component's parameters, words and settings. The editor's page uses them too, so this needs nothing of Node.
import { NUMERAL } from './values.js';

export const PARAMETER_TYPES = [
  'text',
  'integer',
  'number',
  'boolean',
  'choice',
  'file',
  'folder',
  'output',
] as const;

export interface ComponentParameter {
  readonly type: (typeof PARAMETER_TYPES)[number];
  readonly description?: string | undefined;
  readonly default?: string | undefined;
  /** It may be left without a value, and the words that hold it are then left out. */
  readonly optional?: boolean | undefined;
  readonly choices?: readonly string[] | undefined;
  readonly min?: string | undefined;
  readonly max?: string | undefined;
}

/** The words of `then` are there if the parameter has a value other than false. */
export type ComponentWord = string | { readonly if: string; readonly then: readonly string[] };

/** Each may hold `${name}`. */
export const COMPONENT_SETTINGS = [
  'stdin',
  'stdout',
  'stderr',
  'conda',
  'container',
  'cores',
  'memory',
  'time',
  'timeout',
  'retries',
] as const;

export type ComponentSettings = {
  readonly [Name in (typeof COMPONENT_SETTINGS)[number]]?: string | undefined;
};

/** `$${` stands for `${` itself. */
export const COMPONENT_HOLE = /\$\$\{|\$\{([^}]*)\}?/g;
/** The name in a hole that stands for the component's folder. */
export const OWN_FOLDER = 'component';

/** What the parameter takes, if this value is none of that. */
export function wantedInstead(
  { type, choices = [], min, max }: ComponentParameter,
  value: string,
): string | undefined {
  if (type === 'text') return undefined;
  if (type === 'boolean') return /^(true|false)$/i.test(value) ? undefined : 'true or false';
  if (type === 'choice') return choices.includes(value) ? undefined : `one of ${choices.join(', ')}`;
  if (type !== 'integer' && type !== 'number') return value === '' ? 'a name' : undefined;
  const fits = (type === 'integer' ? /^[-+]?\d+$/ : NUMERAL).test(value);
  if (fits && !(Number(value) < Number(min)) && !(Number(value) > Number(max))) return undefined;
  return `a ${type === 'integer' ? 'whole ' : ''}number${min ? ` from ${min}` : ''}${max ? ` up to ${max}` : ''}`;
}
