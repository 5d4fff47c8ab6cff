// What the main thread gives the task of a job, and what it hears back.
import type { ProgramCommand } from '../../effects/sandbox/launcher.js';
import type { JobEnvironment } from '../environments.js';
import type { WorkflowPlace } from '../reads/index.js';
import type { Resources } from '../resources.js';
import type { ContentStore } from './contents.js';
import type { Layer, LayerEntry } from './directory.js';
import type { JobOutcome, JobRecord } from './records.js';

/** Names in the job's directory. */
export interface Redirections {
  readonly stdin?: string | undefined;
  readonly stdout?: string | undefined;
  readonly stderr?: string | undefined;
}

/** One run of a job. */
export interface Call extends ProgramCommand, Redirections, WorkflowPlace {
  /** As the workflow calls it, such as `search("a.fa")`. */
  readonly label: string;
  /** The values of its parameters, for the monitor. */
  readonly given: readonly string[];
  /** Names its record. The same call has the same key in the next run, whatever else has been added. */
  readonly key: string;
  readonly isOnPath: boolean;
  /** Whether it has `requires`, so that the master may be unable to run it. */
  readonly isChoosy: boolean;
  readonly env: Readonly<Record<string, string>>;
  readonly environment: JobEnvironment | undefined;
  /** What `ipdir` adds, what `cmdir` lends, and where that lies. */
  readonly added: Layer | undefined;
  readonly shared: Layer | undefined;
  readonly sharedFolder: string | undefined;
  /** The files that must be there before it, and after it. */
  readonly needs: readonly string[];
  readonly makes: readonly string[];
  readonly resources: Resources;
  readonly timeoutSeconds: number | undefined;
  readonly retries: number;
  readonly keepsGoing: boolean;
  readonly isForced: boolean;
  readonly isTest: boolean;
  /** For a test whose round is already planned: whether it must print for that round to run. */
  readonly guards: boolean | undefined;
  /** The number of parallel branches that it lies within. */
  readonly depth: number;
  readonly store: ContentStore;
  /** The folders in which remote jobs leave files. Declaring them shows it those that have not retired. */
  readonly inherits: string[];
  /** For a remote worker, which cannot see the store: its record, if all that lies outside its directory is current. */
  readonly earlier?: JobRecord | undefined;
}

export interface JobFailure {
  /** Completes "Job NAME ...". */
  readonly how: string;
  /** The directory as the job has left it. */
  readonly files: Layer;
  readonly stderr: LayerEntry;
  /** The last lines of that. */
  readonly tail: string;
}

export type JobReport =
  | { readonly state: 'reused' | 'skipped' }
  /** A remote worker leaves it to the master to record the outcome. */
  | { readonly state: 'ran'; readonly unrecorded?: JobOutcome | undefined }
  | { readonly state: 'failed'; readonly failure: JobFailure };

/** For a person to read, and to paste into a shell. */
export function quoteForShell(word: string): string {
  return /^[\w./=:,@%+-]+$/.test(word) ? word : `'${word.replaceAll("'", String.raw`'\''`)}'`;
}

export function commandOf({ exec, args, stdin, stdout, stderr }: Call): string {
  const redirections = Object.entries({ '<': stdin, '>': stdout, '2>': stderr });
  return [
    ...[exec, ...args].map(quoteForShell),
    ...redirections.flatMap(([sign, name]) => (name === undefined ? [] : `${sign} ${quoteForShell(name)}`)),
  ].join(' ');
}
