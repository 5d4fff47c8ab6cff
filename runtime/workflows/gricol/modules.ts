// The parts of a study that reach its program, as plain data. Text may hold `${...}`.
import type { Value, Values } from '../experiments/runs.js';

type Amount = number | string;

/** Steps from `from` to `to`, `count` values spread between them, or so many `random` ones. */
export interface Range {
  readonly from: Amount;
  readonly to: Amount;
  readonly step?: Amount;
  readonly count?: Amount;
  readonly random?: Amount;
  readonly seed?: Amount;
  readonly scale?: 'linear' | 'log';
  readonly whole?: boolean;
}

export type Source = Value | readonly Value[] | Range;

export type ColumnType = 'number' | 'text' | 'boolean';

export interface Table {
  readonly file: string;
  readonly columns?: Readonly<Record<string, ColumnType>>;
  readonly decimal?: '.' | ',';
}

/** The points of a sweep are the cross product of the table's rows, each zip and each parameter. */
export interface Parameterisation {
  readonly table?: Table;
  readonly zip?: readonly Readonly<Record<string, Source>>[];
  readonly parameters?: Readonly<Record<string, Source>>;
  readonly where?: string;
}

/** Chooses runs by `from` or `stored`, and takes one of `value`, `file`, `files` and `table` from them. */
export interface Selection {
  readonly from?: readonly string[];
  readonly stored?: string;
  readonly same?: readonly string[];
  readonly where?: string;
  readonly value?: string;
  readonly file?: string;
  readonly files?: string;
  readonly table?: readonly string[];
}

/** A skeleton is a file beside the study, or one that a selection supplies. */
export type Skeleton = string | { readonly select: string };

/** Without a pattern, the text is JSON. Without a file, it is what the program printed. */
export interface ResultSource {
  readonly file?: string;
  readonly pattern?: string;
}

export interface Computation {
  readonly command?: readonly string[];
  readonly function?: { readonly file: string; readonly name: string };
  /** The values that the function is given, if not all. */
  readonly values?: readonly string[];
  readonly stdin?: string;
  readonly env?: Readonly<Record<string, string>>;
  /** By their names in the run's folder. */
  readonly inputs?: Readonly<Record<string, string>>;
  readonly depends?: readonly string[];
  readonly outputs?: readonly string[];
  readonly results?: Readonly<Record<string, ResultSource>>;
  readonly timeout?: number;
  readonly retries?: number;
  readonly limit?: number;
  readonly requires?: string;
}

/** All that one run of a solver block does. */
export interface Modules {
  readonly block: string;
  readonly select?: Readonly<Record<string, Selection>>;
  readonly replace?: Readonly<Record<string, Skeleton>>;
  readonly compute: Computation;
  /** The blocks that later selections take from, and the files that they take. */
  readonly keep?: Readonly<Record<string, readonly string[]>>;
}

/** What a barrier does with the points that it has held. */
export interface Gathering {
  readonly group?: readonly string[];
  readonly lowest?: string;
  readonly highest?: string;
  readonly keep?: number;
  /** Inside a cycle, the names that the round began with. Groups never mix or lose them. */
  readonly within?: readonly string[];
}

export interface Repetition {
  readonly counter: string;
  readonly rounds: Amount;
  readonly start?: Values;
  readonly next?: Values;
  readonly until?: string;
}

export const MOST_RUNS = 1_000_000;
export const MOST_ROUNDS = 10_000;

/** The name of the study's folder, in commands. */
export const HOME = 'study';

/** Every run's folder has these. */
export const RECEIPT = '.run.json';
export const STDOUT = 'stdout.txt';
export const STDERR = 'stderr.txt';
