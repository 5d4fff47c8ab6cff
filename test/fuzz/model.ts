import type { Random } from './random.js';

export const featureNames = ['boxes', 'accounts', 'arrays', 'files', 'outer', 'throws', 'async'] as const;

/** Each program uses only some of the language, so that what it does use collides often. */
export type Features = Readonly<Record<(typeof featureNames)[number], boolean>>;

export type ParameterKind =
  'number' | 'box' | 'account' | 'view' | 'outView' | 'file' | 'folder' | 'callback';
export type ResultKind = 'number' | 'void' | 'record' | 'box' | 'list';

export interface Task {
  readonly name: string;
  /** Those after the first, which is always a number. */
  readonly parameters: readonly ParameterKind[];
  readonly result: ResultKind;
  readonly isMethod: boolean;
  readonly isAsync: boolean;
  /** It maps one number to another and does nothing else. */
  readonly isPure: boolean;
  readonly source: string;
}

/** A statement of a task's body, on its number `v`. */
export interface Step {
  readonly code: string;
  readonly tag?: string;
  readonly tags?: readonly string[];
  /** It starts a program whose files are not declared, so its task may declare no file. */
  readonly hidesFiles?: boolean;
}

/** Something beyond the program's own memory and files, and the code that uses it. */
export interface Topic {
  /** Further files, by their paths from the program's module. */
  readonly files?: Readonly<Record<string, string>>;
  readonly declarations: readonly string[];
  /** Statements of the main program: before its work, as its work, and after it. */
  readonly opening?: readonly string[];
  readonly parts?: readonly string[];
  readonly closing?: readonly string[];
  step?(task: { readonly isAsync: boolean; readonly declaresFiles: boolean }): Step;
  /** `value` is a whole number, and has no effect. */
  statement?(value: string, scope: Scope): string;
}

/** What is known of the program that is being generated. */
export interface Program {
  readonly random: Random;
  readonly features: Features;
  /** Holds all of the program's files. */
  readonly folder: string;
  readonly tasks: Task[];
  readonly topics: Topic[];
  /** Functions from a number to a number, which may call tasks. */
  readonly helpers: string[];
  freshName(prefix: string): string;
}

/** What a statement may use, at its place in the program. */
export interface Scope {
  /** Variables that hold whole numbers, none negative, so that any of them can make an index. */
  readonly numbers: readonly string[];
  /** Roughly how often the place is reached. Loops stop nesting as it grows. */
  readonly repeats: number;
  readonly depth: number;
  readonly canAwait: boolean;
  /** The statements that may leave the place early. */
  readonly exits: readonly string[];
}

export const fileCount = 3;
export const arrayLength = 12;

export function withNumber(scope: Scope, name: string): Scope {
  return { ...scope, numbers: [...scope.numbers, name] };
}

export function absorb(value: string): string {
  return `v = mix(v, ${value});`;
}

export function block(statements: readonly string[]): string {
  return `{\n${statements.join('\n').replace(/^/gm, '  ')}\n}`;
}
