import type MagicString from 'magic-string';
import type { Advice, ReasonCode, WaitCode } from '../runtime/shared/reasons.js';
import type { SourceRange } from './annotations/types.js';
import type { ts } from './typescript.js';

export interface Diagnostic {
  readonly severity: 'error' | 'warning';
  readonly code: string;
  readonly message: string;
  readonly fix: string;
  readonly place: SourceRange;
}

/** Why something waits or stays on the main thread. */
export interface Obstacle extends Advice {
  readonly place: SourceRange;
  /** Absent where the place that found it has words of its own. */
  readonly code?: ReasonCode | WaitCode;
}

/** What only a run can show. */
export interface Doubt {
  readonly place: SourceRange;
  /** Completes "It depends on ...". */
  readonly question: string;
}

/** One line of `superscalar check`. It is parallel when it has neither an obstacle nor a doubt. */
export interface Finding {
  readonly kind: 'loop' | 'call' | 'task';
  readonly place: SourceRange;
  /** The names of the tasks concerned. */
  readonly tasks: readonly string[];
  readonly obstacle?: Obstacle;
  readonly doubt?: Doubt | undefined;
}

/** Where the build puts things, as far as emitted code must know. */
export interface BuildLayout {
  /** The options of the tsconfig that change what code does. */
  readonly semantics: ts.CompilerOptions;
  /** Whether the program's own files have the values of `const enum`s in place of their names. */
  readonly inlinesConstEnums: boolean;
  /** The conditions that have decided which files make up the program, and whether each was met. */
  readonly assumedConditions: Readonly<Record<string, boolean>>;
  /** Whether code that is not compiled with them may import the program's modules, as it may a project's. */
  readonly isLibrary: boolean;
  isCommonJs(file: ts.SourceFile): boolean;
  /** The name of the program's own file that `file` calls `specifier`, if it is not a package. */
  ownFile(file: ts.SourceFile, specifier: string): string | undefined;
  /** The specifier by which the emitted form of `file` imports the link module. */
  linkSpecifier(file: ts.SourceFile): string;
  /** The specifier by which the link module imports the runtime's entry file. */
  readonly runtimeSpecifier: string;
  /** The task module, relative to the link module. */
  readonly taskModuleSpecifier: string;
  /** The specifier by which the task module imports what `file` calls `specifier` (a package, JSON). */
  externalSpecifier(file: ts.SourceFile, specifier: string): string;
  /** The `import.meta.url` of `file` when it runs: absolute, or relative to the task module. */
  moduleUrl(file: ts.SourceFile): string;
}

/** Loads the same program again, with another text for the files that are named. */
export type Reparse = (texts: ReadonlyMap<string, string>) => ts.Program;

export interface Compilation {
  readonly diagnostics: readonly Diagnostic[];
  readonly findings: readonly Finding[];
  /** Edited TypeScript, for the files that tasks affect. */
  readonly edits: ReadonlyMap<ts.SourceFile, MagicString>;
  /** Absent if the program has no task, or has errors. */
  readonly generated?: {
    /** A JavaScript ES module (`.mjs`) that joins the edited files to the runtime. */
    readonly link: string;
    /** A TypeScript ES module (to become `.mjs`) for the scout and the workers, with origin marks. */
    readonly taskModule: string;
  };
}
