// How a workflow describes a run to the monitor, in its own terms. Only the main program does so.
// What is known before the run comes from the front end's `describe`.
import { WORKFLOW_WATCHER } from '../plugins/monitor/run.js';

type Values = Readonly<Record<string, string | number | boolean>>;

/** What has become of a job or a run. */
export interface StepNote {
  /** Without one, the call counts as it ended. `skipped` is a call that had nothing to do, and is not counted. */
  readonly state?: 'reused' | 'failed' | 'skipped' | undefined;
  /** The line of the workflow that called for it, if not the step's own. */
  readonly line?: number | undefined;
  readonly results?: Values | undefined;
  readonly command?: string | undefined;
  readonly folder?: string | undefined;
  /** Its first line says what went wrong. */
  readonly error?: string | undefined;
  readonly fix?: string | undefined;
  /** The end of what it printed, unless the call has printed that. */
  readonly output?: string | undefined;
  /** With these, the edges are those that the workflow names. `parents` are the ids of earlier notes. */
  readonly id?: string | undefined;
  readonly parents?: readonly string[] | undefined;
}

export type WorkflowEvent =
  /** So many more calls of this block or job are to come. An estimate includes those that will be skipped, and an exact count takes them back. */
  | {
      readonly type: 'expected';
      readonly step: string;
      readonly count: number;
      readonly isEstimate?: boolean;
    }
  /** Of the latest call of a task that has returned or thrown. */
  | { readonly type: 'noted'; readonly note: StepNote };

/** Undefined unless the run is watched, so that `watcher()?.(event)` then costs nothing. */
export function watcher(): ((event: WorkflowEvent) => void) | undefined {
  return Reflect.get(globalThis, WORKFLOW_WATCHER) as ReturnType<typeof watcher>;
}
