import type { Resources } from './shared/resources.js';
import type { NodeSettings } from './effects/io/node-settings.js';
import type { TaskStores } from './stores.js';

/** Emitted code carries this number, which grows with each change to what it asks of the runtime. No other runs. */
export const INTERFACE_VERSION = 5;

/** Any one key, and any depth below. Other keys in a path are property names. */
export const ANY_KEY = '*';
export const ANY_DEPTH = '**';

/** A place that a task is expected to change: a path of keys from one of its inputs. */
export interface ExpectedWrite {
  readonly input: number;
  readonly keys: readonly string[];
  /** Tagged `@out`, and guarded so that a call can be tried without the old contents of its typed array. */
  readonly renamed?: boolean;
}

/** A package as the task module names it, and the module that imports it. Both are relative to the task module. */
export interface PackageUse {
  readonly specifier: string;
  readonly from: string;
}

/** What identifies the code that a task reaches, from one run to the next. */
export interface TaskCode {
  /** Of the program's own code. Comments, indentation and position do not count. */
  readonly digest: string;
  /** The same for each setting that can affect it, by number. */
  readonly settings: Readonly<Record<number, string>>;
  readonly packages: readonly PackageUse[];
  /** The modules whose own location it looks at, relative to the task module. */
  readonly modules: readonly string[];
  /** It has packages or `@local` variables, which may remember what they saw before the call. */
  readonly keepsState: boolean;
  /** It is seen to reach nothing but its inputs, files and variables. Only then can a record of the first release serve it. */
  readonly isSelfContained: boolean;
  readonly namesArguments: boolean;
  readonly namesTerminal: boolean;
}

export interface Requirement {
  /** As the user wrote it. */
  readonly text: string;
  /** A JavaScript expression over `host` and the list `$ss_values`. */
  readonly test: string;
}

/** What one call's `@cost`, `@resources` and `@requires` come to. */
export interface Hints {
  readonly costMs?: number | undefined;
  readonly resources?: Resources | undefined;
  /** Those parts of `@requires` that do not depend on the host. */
  readonly values?: readonly unknown[] | undefined;
}

/** Each call is awaited at once by the program's one chain: `alone`, or `together` with others by `Promise.all`. */
export type Awaited = 'alone' | 'together';

/** What is predicted of a task whose calls the scout can split into the calls that they make. */
export interface Splitting {
  readonly isRecursive: boolean;
  /**
   * It changes its inputs as a backtracking search does, and leaves them as they were: all of them, or all but its
   * stores. In the first case none is taken for a store, since the scout must follow the moves.
   */
  readonly takesBack?: 'all' | 'others' | undefined;
}

/** Each key with what is read below it, or with null if its value is used whole. */
export type ReadKeys = readonly (readonly [key: string, below: ReadKeys | null])[];

/**
 * What the compiler knows of a task. A call's inputs are, in this order: `this`, the parameters,
 * the variables captured from enclosing functions, and the top-level `variables`.
 */
export interface TaskInfo {
  readonly name: string;
  /** As `file:line`. */
  readonly place: string;
  /** For messages, in the order of the inputs. */
  readonly inputNames: readonly string[];
  readonly isAsync: boolean;
  /** For an async task. It is a prediction, and absent if any code may run beside its calls. */
  readonly awaited?: Awaited | undefined;
  /** For how many frames of a call's stack `alone` holds, unless all its callers are known. */
  readonly knownFrames?: number | undefined;
  /** It is async, and may use a package before its first `await`. */
  readonly opensWithPackage?: boolean | undefined;
  /** It is async, and reads an outer variable that is no constant. */
  readonly readsVariables?: boolean | undefined;
  /** Set if it can never run on a worker. It completes "The task ...". */
  readonly mainOnly?: string;
  readonly variables: readonly number[];
  /** The ids of the functions that its inputs may hold. */
  readonly functions?: readonly string[] | undefined;
  readonly exposed?: Exposed | undefined;
  /** The top-level variables that it may assign. Their values follow the captured ones in its outcome. */
  readonly assigns: readonly number[];
  /** Those of them whose old values it does not need. */
  readonly overwrites: readonly number[];
  readonly writes: readonly ExpectedWrite[];
  /** The inputs that it only updates, or of which it uses single elements. */
  readonly stores?: TaskStores | undefined;
  /** For each input, the only properties that the task touches, where that is certain. */
  readonly partial?: readonly (readonly string[] | undefined)[];
  /** The only properties of its result that the program reads, where that is certain. */
  readonly resultKeys?: ReadKeys | undefined;
  /** For a task that makes several rounds of a loop: the number by which the loop asks how many. */
  readonly stride?: number | undefined;
  /** It seems to go through the containers that it is given, and so to have no use for a table. */
  readonly scans?: boolean | undefined;
  /** The inputs that it only reads by index, and those of them whose reads a second copy of its body can mark. */
  readonly readOnly?: readonly number[] | undefined;
  readonly marked?: readonly number[] | undefined;
  /** The globals, properties and built-in modules that its code names. A patch to any of them counts as an input. */
  readonly names: readonly string[];
  /** The roots through which it reaches packages, and those that `@local` names. */
  readonly packages?: readonly number[] | undefined;
  readonly locals?: readonly number[] | undefined;
  /** The inputs that `@local` names. Each call has a copy of its own, and need not bring its changes back. */
  readonly scratch?: readonly number[] | undefined;
  /** It may look at `process`, files or packages. */
  readonly seesContext: boolean;
  /** It looks at the buffers behind its typed arrays. */
  readonly wholeBuffers: boolean;
  /** Its typed arrays may reach code that rejects or notices shared memory. */
  readonly privateBuffers: boolean;
  /** Every object that it is given has a tag, so no typed array is changed unless one says so. */
  readonly fullyTagged: boolean;
  /** Its `@cost`, if that is a plain number. */
  readonly costMs?: number;
  /** The parts of its `@requires` that `&&` joins. */
  readonly requires?: readonly Requirement[] | undefined;
  /** It has packages and file tags, so a known add-on that is handed one of those files may run ahead. */
  readonly mayHandOnFiles?: boolean | undefined;
  /** Code whose outside effects stay on the main thread names one of its packages too, and may have set an add-on up. */
  readonly sharesPackages?: boolean | undefined;
  /** It is `@unordered`, and its code is seen to do something that only the main thread can. */
  readonly mayNeedMain?: boolean | undefined;
  readonly limit?: number;
  readonly hasResources?: boolean | undefined;
  readonly retries?: number;
  readonly timeoutMs?: number;
  /** Its outside effects need not wait for its turn. */
  readonly unordered?: boolean;
  readonly splitting?: Splitting | undefined;
  /** Its body has resume points, so a call that runs in place sends its inner calls to the workers. */
  readonly spreadsInPlace?: boolean | undefined;
  /** It is recursive, and its body has no code of ours but its first line. */
  readonly isBare?: boolean | undefined;
  /** Absent if it can never run on a worker. */
  readonly code?: TaskCode;
}

/** What a task handles as a value, of the program's own code. */
export interface Exposed {
  /** The variables of top-level functions and tables of them. A function has its name and length, as in `step/2`. */
  readonly constants: readonly (readonly [id: number, signature?: string | null])[];
  /** With the names of their static members. */
  readonly classes: readonly (readonly [id: number, statics: readonly string[]])[];
}

/** A statement before which the main program can send the scout ahead. */
export interface ResumePoint {
  /** The top-level variables that the scout needs from here on. */
  readonly variables: readonly number[];
  /** The tasks that the statement itself may call. */
  readonly tasks: readonly number[];
}

export interface Manifest {
  readonly isWorkflow?: boolean | undefined;
  readonly version: number;
  readonly taskModule: string;
  readonly tasks: readonly TaskInfo[];
  readonly points: readonly ResumePoint[];
  /** Even starting the threads would change what the program sees. */
  readonly isSequential?: boolean | undefined;
  /** The scout repeats some of the main program's file operations. */
  readonly scoutUsesFiles: boolean;
  readonly scoutIsAsync: boolean;
  /** The roots of the packages whose instances the scout may be sent. */
  readonly instanceRoots?: readonly number[] | undefined;
}

/** How far the program had set its packages up when it sent the scout ahead. */
export interface SetUp {
  /** The statements that workers repeat, in order. */
  readonly settings: readonly number[];
  /** By place in that list: the variables that the statement has used, encoded as an input is, in base 64. */
  readonly values?: Readonly<Record<number, string>> | undefined;
  /** By task: the state that a worker must have before a call may have outside effects. */
  readonly states?: readonly (string | null | undefined)[] | undefined;
}

/** All that a task can see of the process, apart from files. It travels as JSON text. */
export interface ProcessContext {
  readonly argv: string[];
  readonly execArgv: string[];
  readonly cwd: string;
  readonly env: Record<string, string>;
  readonly node?: NodeSettings | undefined;
  readonly setUp: SetUp;
}

/** One order of keys on every thread, because the texts are compared. */
export function contextText({ argv, execArgv, cwd, env, node, setUp }: ProcessContext): string {
  return JSON.stringify({ argv, execArgv, cwd, env, node, setUp });
}

/** Stands for the value of an `@out` variable that a call has not assigned. */
export const UNASSIGNED = Symbol.for('superscalar.unassigned');

/** Whether other code could change what an async call reads from memory, while it awaits. */
export function sharesMemory(
  task: TaskInfo,
  input: {
    objects: ArrayLike<object>;
    spans: ArrayLike<object>;
    block?: { objects: ArrayLike<object> } | undefined;
  },
): boolean {
  const { objects, spans, block } = input;
  return task.readsVariables === true || objects.length + spans.length + (block?.objects.length ?? 0) > 0;
}

/** Only a worker can be stopped, or have its effects discarded. */
export function needsWorker(task: TaskInfo): boolean {
  return task.mainOnly === undefined && (task.timeoutMs !== undefined || (task.retries ?? 0) > 0);
}

/** Whether a worker may make its outside effects: at any time, or in the call's turn. */
export function mayActOnWorker(task: TaskInfo): boolean {
  const isBoundToWorker = needsWorker(task) || task.requires !== undefined;
  return task.mainOnly === undefined && (task.unordered === true || isBoundToWorker);
}

/** Whether its tags are all that speak of the add-ons in its packages. */
export function vouchesForAddOns(task: TaskInfo): boolean {
  return mayActOnWorker(task) && !task.sharesPackages;
}
