// A GEL workflow as plain data. A span says where a part was read from, and is no part of its meaning.
import type { TextSpan } from '../types.js';

export interface GelName {
  readonly name: string;
  readonly span: TextSpan;
}

/** Every value is text. A number keeps its spelling. */
export type Term =
  | { readonly kind: 'string' | 'number'; readonly value: string; readonly span: TextSpan }
  | ({ readonly kind: 'variable' } & GelName);

/** The operators apply from the left: `.` appends, and `%` strips a suffix. */
export interface GelExpression {
  readonly first: Term;
  readonly rest: readonly { readonly operator: '.' | '%'; readonly term: Term }[];
  readonly span: TextSpan;
}

export interface Variable extends GelName {
  readonly value: GelExpression;
}

export const ATTRIBUTES = ['exec', 'args', 'dir', 'ipdir', 'cmdir', 'requires'] as const;

export interface Attribute {
  readonly name: (typeof ATTRIBUTES)[number];
  /** Only `args` has several. */
  readonly values: readonly GelExpression[];
  readonly span: TextSpan;
}

export interface GelJob extends GelName {
  readonly parameters: readonly GelName[];
  readonly attributes: readonly Attribute[];
}

export interface GelCall extends GelName {
  readonly kind: 'call';
  readonly args: readonly GelExpression[];
}

export type Statement = { readonly span: TextSpan } & (
  | GelCall
  | { readonly kind: 'sequence' | 'parallel'; readonly parts: readonly Statement[] }
  | { readonly kind: 'if'; readonly test: GelCall; readonly yes: Statement; readonly no?: Statement }
  | { readonly kind: 'while'; readonly test: GelCall; readonly body: Statement }
  | {
      readonly kind: 'for' | 'pfor';
      readonly variable: GelName;
      readonly from: GelExpression;
      readonly to: GelExpression;
      readonly body: Statement;
    }
  | {
      readonly kind: 'pforeach';
      readonly variable: GelName;
      readonly pattern: GelExpression;
      readonly body: Statement;
    }
);

export interface GelScript {
  readonly variables: readonly Variable[];
  readonly jobs: readonly GelJob[];
  readonly body: Statement;
}

export function termsOf({ first, rest }: GelExpression): Term[] {
  return [first, ...rest.map(({ term }) => term)];
}

export function attributeOf(job: GelJob, name: Attribute['name']): readonly GelExpression[] {
  return job.attributes.find((attribute) => attribute.name === name)?.values ?? [];
}
