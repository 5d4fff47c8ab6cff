import type { ts } from '../typescript.js';
import type { Tag } from './comments.js';

export type Direction = 'in' | 'out' | 'inout';

export type TaskFunction =
  ts.FunctionDeclaration | ts.FunctionExpression | ts.ArrowFunction | ts.MethodDeclaration;

/** A range of a source file, for diagnostics. */
export interface SourceRange {
  readonly file: ts.SourceFile;
  readonly start: number;
  readonly end: number;
}

/** A parameter, `this` or an outer variable that a tag names as memory (or, with `{value}`, as text). */
export interface MemoryTag {
  readonly direction: Direction | 'local';
  readonly name: string;
  /** Import aliases are resolved. Absent for `this`. */
  readonly symbol: ts.Symbol | undefined;
  readonly place: SourceRange;
}

/** An expression in a tag, valid at the start of the task's body. */
export interface TagExpression {
  readonly text: string;
  /** The parameters and outer variables that it mentions, import aliases not resolved. */
  readonly symbols: readonly ts.Symbol[];
  readonly place: SourceRange;
}

/** The expression gives a path, a list of paths, or nothing. `path` is a file or a directory. */
export interface FileTag extends TagExpression {
  readonly direction: Direction;
  readonly kind: 'file' | 'dir' | 'path';
}

export interface TaskAnnotation {
  /** Always has a body: a tag on an overload belongs to the implementation. */
  readonly node: TaskFunction;
  readonly name: string;
  readonly place: SourceRange;
  readonly tags: readonly Tag[];
  readonly memory: readonly MemoryTag[];
  readonly files: readonly FileTag[];
  readonly retries?: number;
  readonly timeoutMs?: number;
  readonly limit?: number;
  readonly cost?: TagExpression;
  readonly resources?: TagExpression;
  readonly requires?: TagExpression;
  readonly unordered?: boolean;
  /** Set if outlining has made it, as an arrow that is called, or called and awaited, where it stands. */
  readonly piece?: 'called' | 'awaited';
  /** For a piece that makes several rounds of its loop: the number by which the loop asks how many. */
  readonly stride?: number | undefined;
}

/** A loop, block or statement that is marked `@task`. Its tags are read once it has been outlined. */
export interface StatementTask {
  readonly node: ts.Statement;
  readonly name: string;
  readonly place: SourceRange;
  readonly tags: readonly Tag[];
}

export interface Annotations {
  readonly tasks: readonly TaskAnnotation[];
  readonly statements?: readonly StatementTask[];
  /** The bodies of tasks that outlining has cut into pieces. What is left of them in the program is updates. */
  readonly cutBodies?: readonly SourceRange[];
  /** Loops, and statements with a call of `find` or the like. */
  readonly speculated: ReadonlySet<ts.Statement>;
  readonly barriers: ReadonlySet<ts.Statement>;
}
