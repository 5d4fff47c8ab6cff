// What `superscalar suggest` tells a profiled program, and what it gets back.

/** `this` or a parameter. Of a loop, a variable that a tag could name as a path. */
export interface ProbedInput {
  readonly name: string;
  readonly isChanged: boolean;
  /** The only properties that would be sent. */
  readonly keys: readonly string[] | undefined;
}

/** A function or a loop. */
export interface ProbedCode {
  /** `async` and `generator` code leaves and comes back. Only the former is timed while away. */
  readonly kind: 'plain' | 'async' | 'generator';
  readonly isLoop: boolean;
  readonly inputs: readonly ProbedInput[];
}

/** One function or loop, as reached through one chain of others. A recursive call is part of the outermost. */
export interface ProbeContext {
  readonly id: number;
  /** Of a loop, its rounds. */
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
  /** The calls that it made of itself, at any depth. */
  innerCalls: number;
  /** The calls whose dependences were followed, and the longest chain among them. */
  followed: number;
  chain: number;
  /** Of a loop: the time of the calls in it that needed something from an earlier round. */
  carriedMs: number;
  /** What a call or a round last took from an earlier one. */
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
  readonly observed: readonly Observed[];
  readonly hasAddOn: boolean;
  /** A generous estimate of what the probes have added to the run. */
  readonly overheadMs: number;
}
