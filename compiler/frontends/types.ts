import type { StepOutline, WorkflowOutline } from '../../runtime/plugins/monitor/run.js';
import type { GeneratedSource } from './code.js';
import type { DrawingLevel, WorkflowDrawing } from './drawing.js';

/** Offsets in a workflow's text. */
export interface TextSpan {
  readonly start: number;
  readonly end: number;
}

export interface Problem {
  readonly code: string;
  readonly span: TextSpan;
  readonly message: string;
  readonly fix: string;
}

/** A workflow's file, and all that its front end may learn from the disk. */
export interface WorkflowSource {
  /** The real path. */
  readonly file: string;
  /** Without a byte order mark. */
  readonly text: string;
  error(problem: Problem): void;
  warn(problem: Problem): void;
  /** Counts from 1. */
  lineOf(offset: number): number;
  /** Another file, relative to the workflow. A change to it makes `run` compile again. */
  readFile(name: string): Buffer | undefined;
}

/** What the monitor shows of a workflow. A step's task is the one whose generated line has the step's span as its origin. */
export interface WorkflowDescription extends Omit<WorkflowOutline, 'steps'> {
  readonly steps: readonly (Omit<StepOutline, 'file' | 'line' | 'task'> & { readonly span: TextSpan })[];
}

/**
 * A workflow language. Its model is plain data that holds no text of the file, so that an editor can make one.
 * The generated module imports `runtime/NAME/index.ts` as `superscalar/NAME`, and the user's modules by paths
 * that are relative to the workflow.
 */
export interface FrontEnd<Model = unknown> {
  /** The model is not used once an error has been reported. */
  read(source: WorkflowSource): Model | undefined;
  /** An annotated ES module. `home` is the URL of the workflow's folder, relative to its `import.meta.url`. */
  generate(model: Model, source: WorkflowSource, home: string): GeneratedSource;
  draw(model: Model, level?: DrawingLevel): WorkflowDrawing;
  describe(model: Model): WorkflowDescription;
  /** Whether its modules can be analysed without Node's types, which take a third of a compilation to load. */
  readonly needsNoTypes?: boolean;
}
