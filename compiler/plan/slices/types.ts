// What the scout runs, as data: a slice in place of each driver's body, and a stub in place of each task's.
import type { AdjacentRounds } from '../../analysis/trusted/adjacent.js';
import type { TagExpression } from '../../annotations/types.js';
import type { FunctionScope } from '../../syntax.js';
import type { ts } from '../../typescript.js';
import type { PlannedCode, SourceCopy, Name, Pattern } from '../code.js';
import type { ClassHome, SidePlan } from '../module/types.js';
import type { SettingPlan, TaskPlan } from '../tasks/types.js';

/** A statement, or the expression that is an arrow's body, before which the scout can resume the program. */
export interface ResumeSite {
  readonly id: number;
  readonly node: ts.Node;
  readonly scope: FunctionScope;
  /** In `xs.map(callback)` and its like, the scout can also resume the program before any later round. */
  readonly callback?: ts.Node | undefined;
  /** Set if its task uses packages, which need not be compared between such rounds. */
  readonly adjacent?: AdjacentRounds | undefined;
  /** Set if it is the start of this task's body, where the scout goes by itself to split a call. */
  readonly entryOf?: TaskPlan | undefined;
}

/** A `for...of` or `for...in`. An iterator cannot travel, so the program counts the rounds, and the scout skips as many. */
export interface Iteration {
  readonly loop: ts.ForOfStatement | ts.ForInStatement;
  /** The collection behind it, and the method that iterates: in `map.values()`, the map and `values`. */
  readonly source: ts.Node;
  readonly method: string | undefined;
  /** How many others are under way round it. */
  readonly depth: number;
}

/** What the main program sends from a point: `this`, the `iterations` under way, `locals` and top-level variables. */
export interface PointPlan extends ResumeSite {
  readonly sendsThis: boolean;
  readonly iterations: readonly Iteration[];
  readonly locals: readonly ts.Symbol[];
  /** How many of its resumption's `variables`, from the first. */
  readonly variableCount: number;
  /** Those that the statement itself may call. */
  readonly tasks: readonly number[];
}

/** The rest of a function or a module, from any of its points on. */
export interface ResumptionPlan {
  readonly scope: FunctionScope;
  readonly points: readonly PointPlan[];
  /** The top-level variables that it needs. An earlier point needs all that a later one does, so those come first. */
  readonly variables: readonly { readonly id: number; readonly symbol: ts.Symbol }[];
  readonly home: ClassHome | undefined;
  /** Its parameters and the variables of enclosing functions, which are unknown unless a point sends them. */
  readonly outerVariables: readonly ts.Symbol[];
  readonly outerDefinitions: readonly ts.Symbol[];
  readonly slice: Slice;
}

export interface ScoutSidePlan extends SidePlan {
  readonly resumptions: readonly ResumptionPlan[];
  /** The statements that give built-ins the helpers that it uses. */
  readonly settings: readonly SettingPlan[];
  /** The tasks that have a stub. */
  readonly issued: readonly TaskPlan[];
  /** The ids of all functions that travel as values. One without a factory gets a stand-in. */
  readonly functions: readonly string[];
}

/** A tag, and the variable that each of its names means. A global has none. */
export interface BoundTag {
  readonly tag: TagExpression;
  readonly values: readonly (Name | undefined)[];
}

/** Issues a call. */
export interface Stub {
  readonly kind: 'stub';
  readonly task: TaskPlan;
  readonly cost: BoundTag | undefined;
  readonly resources: BoundTag | undefined;
  readonly requires: BoundTag | undefined;
  /** One for each of the task's file tags. */
  readonly files: readonly BoundTag[];
}

/** The statements of a driver that decide its calls. */
export interface Slice {
  readonly kind: 'slice';
  /** Those declared with `var`. */
  readonly variables: readonly ts.Symbol[];
  readonly temporaries: readonly Temporary[];
  readonly block: SliceBlock;
}

export interface Temporary {
  readonly kind: 'temporary';
  readonly id: number;
}

/** A call that is made before the rest of its statement, which then finds the future in a temporary. */
export interface Hoisted {
  readonly temporary: Temporary;
  readonly value: PlannedCode;
}

export type SliceValue =
  | Temporary
  | { readonly kind: 'unknown' }
  /** The scout can go no further. */
  | { readonly kind: 'stop' }
  | { readonly kind: 'sequence'; readonly calls: readonly Hoisted[]; readonly value: PlannedCode }
  /** A future for a pure expression, which keeps the present values of its operands. */
  | { readonly kind: 'derived'; readonly operands: readonly PlannedCode[]; readonly value: SourceCopy }
  /** A pure value that the scout waits for. */
  | { readonly kind: 'settled'; readonly value: SourceCopy }
  /** A test with effects, which is made at once. */
  | { readonly kind: 'forced'; readonly value: SourceCopy }
  /** A test that gives `undefined` while its operands are pending. `tasks` are those that depend on it. */
  | { readonly kind: 'decided'; readonly value: SourceCopy; readonly tasks?: readonly number[] }
  | { readonly kind: 'assumed'; readonly test: PlannedCode; readonly otherwise: boolean }
  /** It does nothing for the rounds that the program had made when it sent the scout to `point`. */
  | { readonly kind: 'resumed-callback'; readonly point: number; readonly callback: SourceCopy }
  /** The test of a work list's loop, made once `entries` is truthy or no round is left to end. */
  | {
      readonly kind: 'refilled';
      readonly entries: SourceCopy;
      readonly isLength: boolean;
      readonly test: PlannedCode | undefined;
    }
  /** It tells `find` or the like to go on, unless its result is already known to end the search. */
  | { readonly kind: 'searching'; readonly callback: PlannedCode; readonly goesOnWith: boolean }
  /** A callback that is left in a queue, and that the scout calls at once. */
  | { readonly kind: 'queued'; readonly callback: SourceCopy }
  | {
      readonly kind: 'call';
      readonly node: ts.CallExpression | ts.NewExpression;
      readonly callee: SourceCopy;
      readonly arguments: readonly PlannedCode[];
      /** The main program may end it earlier, so what follows is not known. */
      readonly isSearch: boolean;
      /** Its callee looks at the futures that a callback returns. */
      readonly isResultUnknown: boolean;
    }
  /** `a ? b : c`, `a && b` and their like, with calls after the condition. */
  | {
      readonly kind: 'choice';
      readonly node: ts.ConditionalExpression | ts.BinaryExpression;
      readonly condition: Temporary;
      readonly ways: readonly PlannedCode[];
      readonly decision: Temporary;
      /** Absent if the scout must wait for the condition. */
      readonly tasks: readonly number[] | undefined;
    };

/** Something that becomes unknown, because the code that writes it was not run. */
export type Invalidation =
  | { readonly kind: 'this'; readonly keys: readonly string[] }
  | { readonly kind: 'variable' | 'class'; readonly name: Name; readonly keys: readonly string[] }
  | { readonly kind: 'file'; readonly path: SourceCopy };

/** What a block declares. Variables and classes start unknown, so a declaration that is dropped or fails needs no more. */
export interface BlockScope {
  readonly variables: readonly ts.Symbol[];
  readonly classes: readonly ts.ClassDeclaration[];
  readonly definitions: readonly ts.Symbol[];
}

export interface SliceBlock {
  readonly kind: 'block';
  readonly steps: readonly SliceStep[];
  readonly scope: BlockScope;
}

/** A statement that is kept. While the slice seeks a point, the steps and tests before that point are passed over. */
export interface SliceStep {
  readonly isBarrier: boolean;
  /** The point that stands before it. */
  readonly point: number | undefined;
  /** In a slice that can seek: the last point in it, or 0. */
  readonly lastPoint: number | undefined;
  /** Set before a run of calls, since a large input may have changed: whether the statement itself changes no object. */
  readonly recheck: boolean | undefined;
  readonly statement: SliceStatement;
}

export interface SimpleStatement {
  readonly kind: 'simple';
  readonly calls: readonly Hoisted[];
  readonly rest: SliceStatement;
}

export interface SliceIf {
  readonly kind: 'if';
  readonly test: PlannedCode;
  /** Whether there is a point in it, and the last one in its first branch. */
  readonly seeks: boolean;
  readonly lastPointOfFirst: number;
  readonly first: SliceBlock;
  readonly second: SliceBlock;
  /** What the scout does instead of either branch, if the test is undecided. */
  readonly skip?: {
    readonly decision: Temporary;
    readonly skipsCalls: boolean;
    readonly invalidations: readonly Invalidation[];
    readonly jump: SliceStatement | undefined;
  };
}

export interface SliceSwitch {
  readonly kind: 'switch';
  readonly subject: PlannedCode;
  readonly seeks: boolean;
  readonly clauses: readonly {
    readonly lastPoint: number;
    readonly label: SourceCopy | undefined;
    /** Those that are not kept have none. */
    readonly steps: readonly (SliceStep | undefined)[];
  }[];
  readonly scope: BlockScope;
}

export interface SliceTry {
  readonly kind: 'try';
  /** Marks the calls that a `catch` of the program's would cancel. */
  readonly bit: number | undefined;
  readonly block: SliceBlock;
  readonly handler?: {
    readonly points: readonly number[];
    readonly variables: readonly ts.Identifier[];
    /** An error that only the scout meets must not send workers after the calls of a handler. */
    readonly stops: boolean;
    readonly block: SliceBlock;
  };
  readonly finalizer: SliceBlock;
  /** It is inside a statement that succeeds or fails as a whole. */
  readonly isPlain: boolean;
}

interface LoopBase {
  readonly labels: readonly ts.Identifier[];
  /** Whether there is a point in its body. */
  readonly seeks: boolean;
  readonly body: SliceBlock;
}

export interface SliceWhile extends LoopBase {
  readonly kind: 'while' | 'do';
  readonly test: PlannedCode;
}

export interface SliceFor extends LoopBase {
  readonly kind: 'for';
  readonly scope: BlockScope;
  readonly start: readonly SimpleStatement[];
  readonly test: PlannedCode | undefined;
  readonly next: PlannedCode | undefined;
}

export interface SliceForEach extends LoopBase {
  readonly kind: 'each';
  readonly iteration: Iteration;
  readonly source: PlannedCode;
  /** Set if the collection is a work list. */
  readonly list?: SourceCopy;
  readonly variables: readonly ts.Symbol[];
  readonly target: Name | Pattern | SourceCopy;
}

/** A loop whose list grows from the results. */
export interface SliceWorkList {
  readonly kind: 'work-list';
  readonly isStack: boolean;
  readonly loop: SliceWhile | SliceFor | SliceForEach;
}

/** The end of a round of such a loop. It runs once the round's results are there, with the present values of `kept`. */
export interface SlicePostponed {
  readonly kind: 'postponed';
  readonly kept: readonly PlannedCode[];
  readonly steps: readonly SliceStep[];
}

export type SliceStatement =
  | SliceWorkList
  | SlicePostponed
  | SliceBlock
  | SimpleStatement
  | SliceIf
  | SliceSwitch
  | SliceTry
  | SliceWhile
  | SliceFor
  | SliceForEach
  | { readonly kind: 'nothing' | 'throw' | 'stop' }
  | { readonly kind: 'list'; readonly statements: readonly SliceStatement[] }
  | { readonly kind: 'labelled'; readonly labels: readonly ts.Identifier[]; readonly body: SliceBlock }
  /** The main program must run this statement before the scout goes on. */
  | { readonly kind: 'yield'; readonly invalidations: readonly Invalidation[] }
  | { readonly kind: 'jump'; readonly node: ts.BreakOrContinueStatement }
  | { readonly kind: 'return'; readonly value: PlannedCode | undefined }
  | { readonly kind: 'assign'; readonly target: Name | Pattern | SourceCopy; readonly value: PlannedCode }
  | { readonly kind: 'evaluate' | 'super'; readonly value: PlannedCode }
  /** It does no more than assign these variables, so it runs now or when its operands are there. */
  | {
      readonly kind: 'deferred';
      readonly statement: SliceStatement;
      readonly assigned: readonly Name[];
      readonly operands: readonly PlannedCode[];
    }
  /** It runs if its values are there. If not, what it writes or `returns` becomes unknown. */
  | {
      readonly kind: 'attempt';
      readonly statement: SliceStatement;
      readonly invalidations: readonly Invalidation[];
      readonly returns: boolean;
    };
