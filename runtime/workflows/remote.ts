import type { ProgramEnding, ProgramCommand } from '../effects/sandbox/launcher.js';

/** What a job needs of the master's disk, apart from the files in its own folder. */
export interface Needs {
  /** The workflow's folder. */
  readonly home: string;
  readonly command: ProgramCommand;
  readonly env?: Readonly<Record<string, string>>;
  /** Files and folders that it reads where they lie. */
  readonly paths: readonly string[];
  /** Text that it is given in files. The paths in it cannot be changed. */
  readonly texts?: readonly string[];
}

/** A job as it is to be started on this worker. */
export interface Relocated {
  readonly command: ProgramCommand;
  readonly env: Readonly<Record<string, string>>;
  readonly paths: readonly string[];
}

/** A remote worker, as the support of workflows sees it. All of it is for use outside the view. */
export interface Remote {
  /** A private folder that lasts as long as the thread. */
  readonly folder: string;
  /** Whether the master has something at this path now. The call does not depend on the answer. */
  has(path: string): boolean;
  /** Copies a file of the master's whose contents the caller knows, so the call does not depend on its path. */
  fetch(path: string, to: string): boolean;
  /** Moves a private file or folder to a new path on the master, and gives that path without links. */
  deliver(from: string, path: string): string;
  /** Starts the job, and starts it afresh while it reaches for files of the master's that were not here. */
  run(needs: Needs, start: (job: Relocated) => ProgramEnding): ProgramEnding;
  /** Leaves the job to the master if a file or a link that it has made names this worker's copies. */
  inspect(file: string): void;
  /** `reason` completes "The task ...". */
  leaveToMaster(reason: string): never;
}

export const FAILED_REMOTELY = 'starts a program that fails on a worker';

/** Undefined on the master. */
export function remoteWorker(): Remote | undefined {
  return Reflect.get(globalThis, Symbol.for('superscalar.remoteWorker')) as Remote | undefined;
}

/**
 * Copies a file that the real disk does not have: any on a remote worker, and on the master one that a remote job
 * has made and that has not retired. Gives false for others.
 */
export function fetchFile(path: string, to: string): boolean {
  const remote = remoteWorker();
  if (remote) return remote.fetch(path, to);
  const copyVersion = Reflect.get(globalThis, Symbol.for('superscalar.copyVersion')) as
    Remote['fetch'] | undefined;
  return copyVersion?.(path, to) ?? false;
}
