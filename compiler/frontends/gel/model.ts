// A GEL workflow as plain data. A span says where a part was read from, and is no part of its meaning.
import type { Component } from '../../../runtime/workflows/component.js';
import type { TextSpan } from '../types.js';

export interface GelName {
  readonly name: string;
  readonly span: TextSpan;
}

/** Every value is text. A number keeps its spelling. A variable with a column is a cell of a table's row. */
export type Term =
  | { readonly kind: 'string' | 'number'; readonly value: string; readonly span: TextSpan }
  | ({ readonly kind: 'variable'; readonly column?: string | undefined } & GelName);

/** The operators apply from the left: `.` appends, and `%` strips a suffix. */
export interface GelExpression {
  readonly first: Term;
  readonly rest: readonly { readonly operator: '.' | '%'; readonly term: Term }[];
  readonly span: TextSpan;
}

export interface Variable extends GelName {
  readonly value: GelExpression;
}

export const RESOURCES = ['cores', 'memory', 'time', 'licences'] as const;
export const ATTRIBUTES = [
  'exec',
  'args',
  'dir',
  'ipdir',
  'cmdir',
  'stdin',
  'stdout',
  'stderr',
  'env',
  'conda',
  'container',
  'requires',
  'timeout',
  'retries',
  ...RESOURCES,
] as const;
/** The attributes that may have several values. */
export const LISTS: readonly Attribute['name'][] = ['args', 'env', 'licences'];

export interface Attribute {
  readonly name: (typeof ATTRIBUTES)[number];
  readonly values: readonly GelExpression[];
  readonly span: TextSpan;
}

export interface GelJob extends GelName {
  readonly parameters: readonly GelName[];
  readonly attributes: readonly Attribute[];
}

/** The name is the component's own, unless `as` gives another. */
export interface GelImport extends GelName {
  readonly file: string;
  /** What `resolveImports` has read there. */
  readonly component?: Component | undefined;
  readonly workflow?: GelScript | undefined;
}

export interface GelArgument extends GelExpression {
  /** If it is given by name. */
  readonly parameter?: GelName | undefined;
}

export interface GelCall extends GelName {
  readonly kind: 'call';
  readonly args: readonly GelArgument[];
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
      readonly kind: 'foreach' | 'pforeach';
      readonly variable: GelName;
      /** The one item of `files` is a pattern, and that of `table` is its name. */
      readonly over: 'files' | 'values' | 'table';
      readonly items: readonly GelExpression[];
      readonly body: Statement;
    }
  | { readonly kind: 'into'; readonly folder: GelExpression; readonly body: Statement }
);

export interface GelScript {
  readonly imports?: readonly GelImport[] | undefined;
  readonly variables: readonly Variable[];
  readonly jobs: readonly GelJob[];
  readonly body: Statement;
}

/** The editor calls a job of such a name, which is not defined, where the language wants a step and none is chosen yet. */
export const HOLE = /^_+$/;

export function termsOf({ first, rest }: GelExpression): Term[] {
  return [first, ...rest.map(({ term }) => term)];
}

/** The value of an expression that is a single string or number. */
export function constantOf({ first, rest }: GelExpression): string | undefined {
  return first.kind === 'variable' || rest.length > 0 ? undefined : first.value;
}

export function attributeOf(job: GelJob, name: Attribute['name']): readonly GelExpression[] {
  return job.attributes.find((attribute) => attribute.name === name)?.values ?? [];
}

/** A call's arguments by the names of the parameters. Those without a name go to the first ones. */
export function valuesFor({ args }: GelCall, parameters: readonly string[]): Map<string, GelArgument> {
  return new Map(args.map((arg, i) => [arg.parameter?.name ?? parameters[i], arg]));
}

/** `tools/blast-p.component.yaml` gives `blast_p`. */
export function nameOfImport(file: string): string {
  return file
    .replace(/^.*\/|\.component\.ya?ml$/gis, '')
    .replace(/\W/g, '_')
    .replace(/^(?=\d|$)/, '_');
}
