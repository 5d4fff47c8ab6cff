import type { TaskInfo } from '../../../runtime/manifest.js';
import type { TaskAnnotation } from '../../annotations/types.js';
import type { Obstacle } from '../../types.js';
import type { ts } from '../../typescript.js';
import type { SourceCopy, Name, Pattern } from '../code.js';
import type { Reach } from '../module/part.js';
import type { ClassHome, SidePlan } from '../module/types.js';

/** How a task's inputs and outcome are laid out, on every thread. */
export interface TaskPlan {
  readonly id: number;
  readonly annotation: TaskAnnotation;
  readonly reach: Reach;
  /** What the first input is. A class cannot travel, so for a static method it only says whether `this` is that class. */
  readonly receiver: 'undefined' | 'this' | ts.ClassLikeDeclaration;
  readonly parameters: readonly ts.Symbol[];
  readonly captured: readonly ts.Symbol[];
  readonly variables: readonly ts.Symbol[];
  readonly locals: readonly ts.Symbol[];
  /** The captured variables, then the top-level ones, that it may assign. */
  readonly assigned: readonly ts.Symbol[];
  /** For an async task: the variables that other code may assign while it awaits. */
  readonly reassigned: readonly ts.Symbol[];
  readonly overwritten: readonly ts.Symbol[];
  /** The functions and tables of them whose properties it may read or change. */
  readonly exposed: readonly ts.Symbol[];
  /** The inputs whose reads a second copy of its body marks. */
  readonly marked: readonly ts.Symbol[];
  /** The functions that names in its `@requires` stand for. A function cannot travel there as a value. */
  readonly requiredFunctions: ReadonlyMap<string, ts.Node>;
  /** Why it can never run on a worker. */
  readonly mainOnly: Obstacle | undefined;
  /** All but `requires`, which is code. */
  readonly info: Omit<TaskInfo, 'requires'>;
}

/** Gives a `@local` variable its value. */
export interface LocalPlan {
  readonly kind: 'local';
  readonly symbol: ts.Symbol;
  readonly value: SourceCopy | undefined;
  /** The number under which a worker keeps it between calls, if it does. */
  readonly id: number | undefined;
}

/** How a worker starts a call. */
export interface TaskEntry {
  readonly task: TaskPlan;
  readonly body: SourceCopy;
  readonly home: ClassHome | undefined;
  /** The functions and constants of enclosing functions. */
  readonly outerDefinitions: readonly ts.Symbol[];
  readonly capturedLocals: readonly LocalPlan[];
  readonly sharedLocals: readonly LocalPlan[];
  /** Those of the checked methods that it was seen to reach. */
  readonly methods: readonly number[];
}

/** How a worker repeats a statement that sets a package, a built-in or a `@local` variable up. */
export interface SettingPlan {
  readonly id: number;
  readonly node: ts.Statement;
  /** Its own copies of the constants that it uses. */
  readonly variables: readonly ts.Symbol[];
  /** Those whose values the program sends, each with a use of it in the statement. */
  readonly values: ReadonlyMap<ts.Symbol, ts.Node>;
  readonly awaits: boolean;
  readonly steps: readonly (
    | LocalPlan
    | { readonly kind: 'assign'; readonly target: Name | Pattern; readonly value: SourceCopy | undefined }
  )[];
  /** A declaration is among the steps instead. */
  readonly statement: SourceCopy | undefined;
}

export interface WorkerSidePlan extends SidePlan {
  readonly tasks: readonly TaskPlan[];
  /** For the tasks that can run on a worker. */
  readonly entries: readonly TaskEntry[];
  /** Those that can affect a task. */
  readonly settings: readonly SettingPlan[];
  /** The top-level `@local` variables, which are roots of packages' state. */
  readonly localRoots: readonly { readonly id: number; readonly symbol: ts.Symbol }[];
  /** By number: whether a method gives up in a task that was not seen to reach it. */
  readonly checkedMethods: readonly boolean[];
  /** How many variables may hold a renamed `@out` array. */
  readonly cursors: number;
  readonly hasStores: boolean;
  readonly classes: readonly ts.ClassLikeDeclaration[];
}
