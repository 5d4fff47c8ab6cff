// What `superscalar deploy` and its agent on a host say to each other, and what they keep there.
import type { HostAddress } from '../../../runtime/plugins/cluster/host/addresses.js';

/** Starts each line of the agent's, since a login script may print too. */
export const MARK = 'superscalar-deploy:';

/** Of a worker's folder on its host. */
export const RECORD_FORMAT = 1;

/** The files in that folder. */
export const FILES = {
  record: 'record.json',
  launch: 'launch.json',
  pulse: 'pulse.json',
  order: 'order',
  script: 'job.sh',
  log: 'log',
} as const;

export interface Templates {
  readonly kind: 'template';
  readonly submit: readonly string[];
  readonly cancel: readonly string[];
  readonly query?: readonly string[] | undefined;
  readonly jobId?: string | undefined;
}

/** What starts a worker. */
export type Starter =
  { readonly kind: 'process' } | { readonly kind: 'slurm'; readonly options: readonly string[] } | Templates;

/** The master's way through a tunnel to a worker's data. */
export interface Forward {
  readonly local: number;
  /** As `host:port`, seen from the worker's host. */
  readonly remote: string;
}

/** It holds secrets, so only its owner can read its file. */
export interface WorkerLaunch {
  readonly flags: readonly string[];
  readonly env: Readonly<Record<string, string | undefined>>;
}

export interface WorkerPlan extends WorkerLaunch {
  readonly name: string;
  readonly slots: number | undefined;
  readonly starter: Starter;
  /** Of the package to run. */
  readonly digest: string;
  /** Differs if the worker must be replaced. */
  readonly fingerprint: string;
  readonly forward: Forward | undefined;
  /** Text by name, to be put into the worker's folder. */
  readonly files: Readonly<Record<string, string>>;
  readonly node: string;
  readonly setup: string | undefined;
}

export interface WorkerRecord extends Pick<
  WorkerPlan,
  'name' | 'starter' | 'digest' | 'fingerprint' | 'forward'
> {
  readonly format: number;
  /** The name of its folder, which is new for each start. */
  readonly id: string;
  readonly job?: string;
  readonly process?: { readonly machine: string; readonly pid: number; readonly birth: string | undefined };
}

export const PULSE_MS = 10_000;

/** A worker writes this every few seconds, and last as it exits. So does a job that fails to start one. */
export interface Pulse {
  readonly machine?: string;
  readonly pid?: number;
  readonly since: number;
  readonly at: number;
  readonly exitCode?: number;
}

export type StartOrder = 'drain' | 'stop';

export interface Progress {
  readonly phase: 'queued' | 'running' | 'over';
  /** What the batch system says of it. */
  readonly remark?: string | undefined;
  /** It is over only by the word of a query that failed, and so must be cancelled before it is forgotten. */
  readonly isInDoubt?: boolean;
}

export interface Sighting extends WorkerRecord, Progress {
  readonly pulse: Pulse | undefined;
  readonly isLeaving: boolean;
  readonly log: string;
}

export interface AgentFacts {
  readonly machine: string;
  readonly platform: string;
  readonly arch: string;
  readonly cores: number;
  readonly memoryBytes: number;
  readonly folder: string;
  readonly freeBytes: number;
  readonly cacheDir: string;
  readonly cacheFreeBytes: number;
  readonly hasPackage: boolean;
}

export interface Agent {
  /** The first call. `share` names the workers, among all in the folder, that the other calls are about. */
  enter(folder: string, share: string, starter: Starter | undefined): void;
  inspect(digest: string, cacheDir: string | undefined): AgentFacts;
  /** Throws if a worker could not be started. */
  rehearse(starter: Starter, slots: number | undefined): void;
  /** Why it cannot be reached, if so. */
  probe(address: HostAddress): Promise<string | undefined>;
  freePort(): Promise<number>;
  /** Without an archive, it only notes that the package is still in use. */
  install(digest: string, archive: string | undefined): void;
  start(plan: WorkerPlan): Promise<void>;
  list(): Sighting[];
  order(ids: readonly string[], order: StartOrder): void;
  kill(ids: readonly string[]): void;
  remove(ids: readonly string[]): void;
  tail(id: string): string[];
}
