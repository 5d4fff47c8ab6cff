// What the compiler, the program's thread and the trial thread tell one another.
import type { Declared } from '../../effects/files/view.js';
import type { TaskInfo } from '../../manifest.js';

/** `this`, a parameter or an outer variable, in the order of a call's inputs. */
export interface WatchedInput {
  readonly name: string;
  readonly tag: Declared['direction'] | undefined;
  /** A tag allows a change, or there is no tag and the compiler has seen one. */
  readonly mayChange: boolean;
}

export interface WatchedLocal {
  readonly variable: number;
  /** It belongs to an enclosing function, and follows the task's captured variables. */
  readonly isCaptured: boolean;
}

export interface WatchedTask {
  readonly info: TaskInfo;
  readonly inputs: readonly WatchedInput[];
  /** The inputs that are variables which the task may assign, in the order of its outcome. */
  readonly assigned: readonly number[];
  readonly capturedCount: number;
  readonly locals: readonly WatchedLocal[];
}

export interface Watchlist {
  readonly taskModule: string;
  readonly tasks: readonly WatchedTask[];
  /** The file that takes the log, one `LogEntry` a line. */
  readonly log: string;
  readonly staging: string;
}

/** Some values, in the codec's form and with the contents of their typed arrays. */
export interface Parcel {
  readonly bytes: Uint8Array;
  readonly spans: readonly Uint8Array[];
}

export interface ExaminedCall {
  readonly task: number;
  readonly input: Parcel;
  readonly context: string | undefined;
  /** The paths that each file tag gives. */
  readonly declared: readonly (readonly Declared[])[];
  /** The program's own value of each `@local` variable, where that can travel. */
  readonly locals: readonly (Parcel | undefined)[];
}

export interface UndeclaredFile {
  readonly kind: 'undeclared-file';
  readonly path: string;
  readonly direction: Declared['direction'];
  /** How a tag could name it, as in `{file} job.source`. */
  readonly item: string;
  /** The same, for a path that does not depend on the call. */
  readonly fixedItem: string;
}

/** A way in which a call broke its tags. An aspect is a noun phrase, such as "the result". */
export type Breach =
  | UndeclaredFile
  | { readonly kind: 'changed-file' | 'read-file'; readonly tag: number; readonly path: string }
  | { readonly kind: 'changed-input' | 'read-output'; readonly input: number }
  | { readonly kind: 'partial-output'; readonly input: number; readonly missed: number; readonly of: number }
  | { readonly kind: 'local-matters'; readonly local: number; readonly aspect: string }
  | { readonly kind: 'changed-local'; readonly local: number }
  | { readonly kind: 'unstable'; readonly aspect: string };

/** The trial thread answers a call twice: after the first run, and when it is done. */
export interface TrialAnswer {
  readonly breaches: readonly Breach[];
  /** Why the call could not be checked. It completes "The task ...". */
  readonly obstacle?: string | undefined;
}

export interface TaskTally {
  calls: number;
  checked: number;
  obstacle?: string | undefined;
}

export type LogEntry = { readonly task: number; readonly breach: Breach } | { readonly tallies: TaskTally[] };
