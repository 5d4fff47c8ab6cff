// A GEL workflow as plain data. A span says where a part was read from, and is no part of its meaning.
import type { Span } from '../types.js';

export interface Name {
  readonly name: string;
  readonly span: Span;
}

/** Every value is text. A number keeps its spelling. */
export type Term =
  | { readonly kind: 'string' | 'number'; readonly value: string; readonly span: Span }
  | ({ readonly kind: 'variable' } & Name);

/** The operators apply from the left: `.` appends, and `%` strips a suffix. */
export interface Expression {
  readonly first: Term;
  readonly rest: readonly { readonly operator: '.' | '%'; readonly term: Term }[];
  readonly span: Span;
}

export interface Variable extends Name {
  readonly value: Expression;
}

export const ATTRIBUTES = ['exec', 'args', 'dir', 'ipdir', 'cmdir', 'requires'] as const;

export interface Attribute {
  readonly name: (typeof ATTRIBUTES)[number];
  /** Only `args` has several. */
  readonly values: readonly Expression[];
  readonly span: Span;
}

export interface Job extends Name {
  readonly parameters: readonly Name[];
  readonly attributes: readonly Attribute[];
}

export interface Call extends Name {
  readonly kind: 'call';
  readonly args: readonly Expression[];
}

export type Statement = { readonly span: Span } & (
  | Call
  | { readonly kind: 'sequence' | 'parallel'; readonly parts: readonly Statement[] }
  | { readonly kind: 'if'; readonly test: Call; readonly yes: Statement; readonly no?: Statement }
  | { readonly kind: 'while'; readonly test: Call; readonly body: Statement }
  | {
      readonly kind: 'for' | 'pfor';
      readonly variable: Name;
      readonly from: Expression;
      readonly to: Expression;
      readonly body: Statement;
    }
  | {
      readonly kind: 'pforeach';
      readonly variable: Name;
      readonly pattern: Expression;
      readonly body: Statement;
    }
);

export interface Script {
  readonly variables: readonly Variable[];
  readonly jobs: readonly Job[];
  readonly body: Statement;
}

export function termsOf({ first, rest }: Expression): Term[] {
  return [first, ...rest.map(({ term }) => term)];
}

export function attributeOf(job: Job, name: Attribute['name']): readonly Expression[] {
  return job.attributes.find((attribute) => attribute.name === name)?.values ?? [];
}
