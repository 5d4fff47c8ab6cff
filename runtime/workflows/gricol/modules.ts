// The parts of a study that reach its program, as plain data. Text may hold `${...}`.
import type { Component } from '../component.js';
import type { EnvironmentRequest } from '../environments.js';
import type { TableSource } from '../tables/table.js';
import type { Value, Values } from '../values.js';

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

export interface Table extends TableSource {
  /** The blocks whose latest run has made the file. Without them it lies beside the study. */
  readonly from?: readonly string[] | undefined;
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
  /** By default, what a pattern finds is a number if it looks like one. */
  readonly type?: 'number' | 'text';
}

export interface CalledFunction {
  readonly file: string;
  readonly name: string;
  /** It runs on the main thread, so that the tasks which it calls go to the study's workers. */
  readonly isProgram?: boolean | undefined;
}

export interface ComputingModule {
  readonly command?: readonly string[];
  readonly component?: Component;
  /** The values of the component's parameters. */
  readonly with?: Readonly<Record<string, string>>;
  readonly environment?: EnvironmentRequest;
  readonly function?: CalledFunction;
  /** The values that the function is given, if not all. */
  readonly values?: readonly string[];
  readonly stdin?: string;
  readonly stdout?: string;
  readonly env?: Readonly<Record<string, string>>;
  readonly outputs?: readonly string[];
  readonly results?: Readonly<Record<string, ResultSource>>;
  readonly timeout?: number;
}

export interface StatedResources {
  readonly cores?: Amount;
  readonly memory?: string;
  readonly time?: Amount;
  /** How many of each a run holds. */
  readonly licences?: Readonly<Record<string, Amount>>;
}

export interface Computation {
  /** They run one after another, in one folder. */
  readonly modules: readonly ComputingModule[];
  /** By their names in the run's folder. */
  readonly inputs?: Readonly<Record<string, string>>;
  readonly depends?: readonly string[];
  readonly retries?: number;
  readonly limit?: number;
  readonly requires?: string;
  readonly resources?: StatedResources;
}

/** What the compiler has found of a block's functions. Paths start from the study's folder. */
export interface FunctionCode {
  /** Their modules with all that those import, and one hash of the text that was compiled. */
  readonly files: readonly string[];
  readonly digest: string;
  /** The strings in that code that may name a file. */
  readonly mentions: readonly string[];
}

/** All that one run of a solver block does. */
export interface Modules {
  readonly block: string;
  readonly select?: Readonly<Record<string, Selection>>;
  readonly replace?: Readonly<Record<string, Skeleton>>;
  readonly compute: Computation;
  readonly code?: FunctionCode | undefined;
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

/** A value that comes from another branch. */
export interface Message {
  readonly name: string;
  readonly from: string;
  readonly value: string;
  readonly lowest?: string;
  readonly highest?: string;
  readonly default?: Value;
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

/** The name of a run's cores, in commands and skeletons. */
export const CORES = 'cores';

/** Ends the name of the result that says whether a cycle met its `until`. */
export const CONVERGED = '.converged';

/** Every run's folder has these. */
export const RECEIPT = '.run.json';
export const STDOUT = 'stdout.txt';
export const STDERR = 'stderr.txt';

export function resultNames({ modules }: Computation): string[] {
  return [...new Set(modules.flatMap(({ results = {} }) => Object.keys(results)))];
}

/** The last module prints to `stdout.txt`, and those before it to `stdout.1.txt` and so on. */
export function stdoutOf({ modules }: Computation, index: number): string {
  return modules[index].stdout ?? (index === modules.length - 1 ? STDOUT : `stdout.${index + 1}.txt`);
}
