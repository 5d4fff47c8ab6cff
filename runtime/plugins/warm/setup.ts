// What the threads of a run share about its resident process.
import { mayActOnWorker, type TaskInfo } from '../../manifest.js';
import type { Setup } from '../../shared/board.js';
import { WordAllocator } from '../../shared/words.js';

declare module '../../shared/board.js' {
  interface Setup {
    readonly warm?: WarmSetup;
  }
}

export interface WarmSetup {
  /** The link to the socket of the resident process that fits this run. */
  readonly link: string;
  /** The file that such a process runs, and Node's flags for it. */
  readonly entry: string;
  readonly flags: readonly string[];
  readonly program: string;
  readonly cwd: string;
  readonly argv: string[];
  readonly execArgv: string[];
  readonly idleMs: number;
  readonly limitBytes: number;
  /** A process with which it ends. */
  readonly owner: number | undefined;
  readonly words: SharedArrayBuffer;
}

/** Why a run has gone on cold. */
export const COLD_CAUSES = {
  busy: 'another run has them',
  lost: 'their process has ended',
  stuck: 'their process does not answer',
  unstarted: 'their process could not be started',
} as const;

export type ColdCause = keyof typeof COLD_CAUSES;

export function warmWords(workers: number, buffer?: SharedArrayBuffer) {
  const from = new WordAllocator(buffer);
  const words = {
    /** The relay sets the place, plus 1, of a cause among those above. */
    cold: from.word(),
    /** The relay sets how many runs the resident process has served before. */
    earlierRuns: from.word(),
    /** The main program sets it if the packages there keep differing from its own. */
    differs: from.word(),
    /** Each worker adds the calls that have ended there. */
    calls: from.word(),
    /** By worker: woken when the relay has a message for it. */
    mail: Array.from({ length: workers }, () => from.futex()),
  };
  return { ...words, bytes: from.usedBytes };
}

export type WarmWords = ReturnType<typeof warmWords>;

/** The channel between one of the run's workers and its relay. */
export function channelName({ staging }: Setup, worker: number): string {
  return `${staging} ${worker}`;
}

/**
 * An outside effect or an external program must come from the program's own process. What `@local` says of earlier
 * calls need not hold for those of an earlier run, whose files were others.
 */
export function mayRunWarm(task: TaskInfo): boolean {
  return !mayActOnWorker(task) && !task.locals && !task.names.includes('node:child_process');
}
