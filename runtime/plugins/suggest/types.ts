// What `superscalar suggest` tells a profiled program, and what it gets back.

/** `this` or a parameter. */
export interface ProbedInput {
  readonly name: string;
  readonly isChanged: boolean;
  /** The only properties that would be sent. */
  readonly keys: readonly string[] | undefined;
}

export interface ProbedFunction {
  /** `async` and `generator` functions leave and come back. Only the former are timed while away. */
  readonly kind: 'plain' | 'async' | 'generator';
  readonly inputs: readonly ProbedInput[];
}

/** One function, as called from one chain of callers. A recursive call is part of the outermost. */
export interface ProbeContext {
  readonly id: number;
  calls: number;
  /** The time during which at least one of the calls was under way. */
  ms: number;
  readonly children: ProbeContext[];
}

export interface Size {
  /** Of strings and typed arrays. */
  bytes: number;
  /** Objects, properties and elements. */
  items: number;
}

/** `update` reads and then writes. `list` reads a directory. */
export type ObservedAccess = 'read' | 'write' | 'update' | 'append' | 'list';

export interface FileSample {
  /** The strings, numbers and lists of strings in the inputs, by an expression for each. */
  readonly values: Record<string, string | number | string[]>;
  /** By absolute path. */
  readonly accesses: Record<string, ObservedAccess>;
  readonly directory: string;
}

export interface Observed {
  longestMs: number;
  /** The calls whose dependences were followed, and the longest chain among them. */
  followed: number;
  chain: number;
  /** What a call last took from an earlier one. */
  link?: string;
  /** The inputs and the result of some calls. */
  readonly sizes: Size[];
  /** An input that held something which cannot go to a worker. */
  stuck?: { readonly name: string; readonly what: string };
  readonly files: FileSample[];
}

export interface Profile {
  /** Stands for the whole run. */
  readonly root: ProbeContext;
  readonly functions: readonly Observed[];
}
