// Running a workflow, and looking at the files that it has made.
import type { Completeness } from '../../../runtime/plugins/monitor/completeness.js';
import type { DryRunVerdict } from '../../../runtime/workflows/verdict.js';

export interface RunSettings {
  readonly place: 'local' | 'cluster';
  /** On this computer. The default is one for each core. */
  readonly workers?: number | undefined;
  readonly keepsGoing: boolean;
  /** For GEL, from the workflow's folder. The input may be empty, for none. */
  readonly input: string;
  readonly output: string;
}

/** One run of a job or a block. */
export interface CallSummary {
  readonly id: number;
  readonly step: string;
  readonly state: 'running' | 'done' | 'reused' | 'failed' | 'interrupted';
  /** A line of `name=value` for each. */
  readonly parameters: string;
  readonly results: string | undefined;
  readonly ms: number;
  readonly host: string | undefined;
  readonly line: number;
  readonly command: string | undefined;
  readonly folder: string | undefined;
  readonly error: string | undefined;
  readonly fix: string | undefined;
  /** The end of what it printed. */
  readonly output: string | undefined;
}

export interface StepProgress extends Completeness {
  readonly step: string;
  readonly running: number;
  /** Of those that are done. */
  readonly reused: number;
  /** GEL may call a job in several places. The line of a call is known once that has ended. */
  readonly byLine: Readonly<Record<number, Readonly<Record<'done' | 'failed', number>>>>;
}

export interface RunProgress {
  readonly steps: readonly StepProgress[];
  /** The first that have failed and those that are running, or all those of a trial. */
  readonly calls: readonly CallSummary[];
}

/** A run of the whole workflow, or a trial. It is `interrupted` if it was ended from elsewhere. */
export interface LaunchStatus extends RunProgress {
  readonly state: 'running' | 'stopping' | 'finished' | 'failed' | 'stopped' | 'interrupted';
  /** Milliseconds since 1970. */
  readonly started: number;
  readonly wallMs: number;
  /** What does the same in a terminal, in the workflow's folder. */
  readonly command: string;
  /** The job or block of a trial. */
  readonly tried: string | undefined;
  readonly monitor: string | undefined;
  /** The end of all that it has printed. */
  readonly log: string;
}

export interface RunState {
  readonly settings: RunSettings;
  /** The broker's address, if one is set. */
  readonly cluster: string | undefined;
  readonly cores: number;
  readonly run: LaunchStatus | undefined;
  readonly trial: LaunchStatus | undefined;
}

export interface StepForecast extends Readonly<Record<'due' | 'possible' | 'current', number>> {
  readonly step: string;
  /** A job has a forecast for each line that calls it. */
  readonly line: number;
  /** The commonest first. */
  readonly reasons: readonly { readonly why: string; readonly count: number }[];
  /** The first few of each state. */
  readonly verdicts: readonly DryRunVerdict[];
}

/** What a dry run says. */
export interface RunForecast {
  readonly steps: readonly StepForecast[];
  readonly unknown: readonly DryRunVerdict[];
  /** What kept it from its end. */
  readonly problem: string | undefined;
}

/** Without a label or values, the first is taken. */
export interface TrialChoice {
  readonly step: string;
  readonly label?: string | undefined;
  readonly values?: Readonly<Record<string, string>> | undefined;
}

export interface OutputEntry {
  readonly name: string;
  readonly isFolder: boolean;
  readonly bytes: number;
}

export interface RunRoutes {
  'runs.state': (input: object) => RunState;
  'runs.configure': (input: Partial<RunSettings>) => RunState;
  /** `force` names a job or a block to be made again although it is current. */
  'runs.start': (input: { force?: string }) => RunState;
  'runs.try': (input: TrialChoice) => RunState;
  'runs.stop': (input: object) => RunState;
  /** Of the file as it is saved. It is null while something runs. */
  'runs.forecast': (input: object) => RunForecast | null;
  /** The first entries whose names hold `search`, folders first. A folder that is not there is empty. */
  'outputs.list': (input: { folder: string; search?: string }) => {
    folder: string;
    entries: OutputEntry[];
    count: number;
  };
  /** In base64. A negative offset counts from the end. */
  'outputs.read': (input: { path: string; offset: number; length: number }) => {
    data: string;
    bytes: number;
  };
}

export interface LaunchEvents {
  'runs.changed': RunState;
}

export function isUnderWay(status: LaunchStatus | undefined): boolean {
  return status?.state === 'running' || status?.state === 'stopping';
}
