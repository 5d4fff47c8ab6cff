// The main thread's side of warm workers: which resident process fits the run, and whether its packages still do.
import { hash } from 'node:crypto';
import { writeSync } from 'node:fs';
import { availableParallelism, totalmem } from 'node:os';
import { join, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { disk } from '../../effects/files/store/disk.js';
import { describeTerminal } from '../../effects/io/terminal.js';
import { MARKER } from '../../effects/sandbox/processes.js';
import type { Plugin } from '../../main/events.js';
import type { Pool } from '../../main/pool.js';
import type { ActualCall } from '../../main/program.js';
import { INHERITED_FLAGS } from '../../node-flags.js';
import type { RunOptions } from '../../options.js';
import type { Board, Setup } from '../../shared/board.js';
import type { Reason } from '../../shared/reasons.js';
import { plural } from '../monitor/words.js';
import { linkTarget, openRegistry, residentAt, withdraw } from './registry.js';
import { COLD_CAUSES, type WarmSetup, warmWords, type WarmWords } from './setup.js';

/** Node, its libraries or our runtime read these as a process starts. */
const STARTING_VARIABLES =
  /^(TZ|TZDIR|LANG|LANGUAGE|HOME|TMPDIR|XDG_CACHE_HOME|SUPERSCALAR_INLINE|(LC|NODE|OPENSSL|SSL|UV|ICU|LD|DYLD)_\w+)$/;
/** These are for packages, or are passed on as flags. */
const OTHER_VARIABLES = new Set(['NODE_ENV', 'NODE_OPTIONS']);
/** In a cold run too, a few calls differ while the tables of a package fill. */
const MOST_DIFFERENCES = 4;
const MOST_DEFAULT_BYTES = 4e9;

const ENTRY = fileURLToPath(new URL('resident/process.js', import.meta.url));

function stampOf(file: string): unknown[] {
  const stats = disk.statSync(file, { throwIfNoEntry: false });
  return [file, stats?.ino, stats?.size, stats?.ctimeMs];
}

/** All that a process takes from its start, and so must have in common with the run. */
function describeKind(workers: number, hasCheckpoint: boolean): unknown {
  const { stdout, stderr } = describeTerminal();
  const names = Object.keys(process.env).filter(
    (name) => STARTING_VARIABLES.test(name) && !OTHER_VARIABLES.has(name),
  );
  return [
    [ENTRY, process.execPath, '/etc/localtime'].map(stampOf),
    ['mnt', 'net', 'pid', 'user', 'uts'].map((name) => linkTarget(`/proc/self/ns/${name}`)),
    [process.version, INHERITED_FLAGS, process.getegid!(), process.getgroups!(), availableParallelism()],
    names.sort().map((name) => [name, process.env[name]]),
    [process.cwd(), stdout, stderr, workers, hasCheckpoint],
  ];
}

const nameOf = (value: unknown): string => hash('sha256', JSON.stringify(value)).slice(0, 12);

function say(text: string): void {
  writeSync(2, `superscalar: ${text}\n`);
}

export class WarmWorkers implements Plugin {
  readonly hasWarmWorkers = true;
  readonly #setup: WarmSetup;
  readonly #words: WarmWords;
  #board: Board | undefined;
  /** The calls in a row whose packages were in another state there. */
  #differences = 0;

  /** Gives nothing where there can be none. */
  static open(options: RunOptions, workers: number, hasCheckpoint: boolean): WarmWorkers | undefined {
    // A program that a task has started must leave no process behind.
    if (process.platform === 'win32' || process.permission || process.env[MARKER]) return undefined;
    try {
      return new WarmWorkers(options, workers, hasCheckpoint, openRegistry());
    } catch (error) {
      if (!options.quiet) say(`the workers cannot be kept warm: ${(error as Error).message}.`);
      return undefined;
    }
  }

  private constructor(options: RunOptions, workers: number, hasCheckpoint: boolean, folder: string) {
    const program = resolve(process.argv[1] ?? '.');
    const { watcher: owner } = options;
    const memory = Math.min(totalmem(), process.constrainedMemory() || Infinity);
    this.#setup = {
      link: join(folder, `${nameOf([program, owner])}-${nameOf(describeKind(workers, hasCheckpoint))}`),
      entry: ENTRY,
      flags: INHERITED_FLAGS,
      program,
      cwd: process.cwd(),
      argv: [...process.argv],
      execArgv: [...process.execArgv],
      idleMs: options.warm!,
      limitBytes: options.warmLimit ?? Math.min(memory / 4, MOST_DEFAULT_BYTES),
      owner,
      words: new SharedArrayBuffer(warmWords(workers).bytes),
    };
    this.#words = warmWords(workers, this.#setup.words);
    process.on('exit', () => this.#end(options.report));
  }

  share(): Partial<Setup> {
    return { warm: this.#setup };
  }

  poolStarted({ board }: Pool): void {
    this.#board = board;
  }

  retired(): void {
    this.#differences = 0;
  }

  memberTaken(_: ActualCall, __: unknown, hasRetired: boolean): void {
    if (hasRetired) this.#differences = 0;
  }

  runsInPlace({ id }: ActualCall, { code }: Reason): void {
    if ((code !== 'otherState' && code !== 'incomparable') || this.#words.earlierRuns.get() === 0) return;
    if (++this.#differences < MOST_DIFFERENCES) return;
    this.#words.differs.set(1);
    this.#board!.turns.noteAgreement(id);
  }

  #end(report: boolean): void {
    const { cold, calls, earlierRuns } = this.#words;
    const cause = Object.values(COLD_CAUSES)[cold.get() - 1];
    // The run was too short for the relay to replace it.
    const unfit = this.#differences > 0 && earlierRuns.get() > 0 && !cause && residentAt(this.#setup.link);
    if (unfit) withdraw(unfit);
    if (!report || this.#board === undefined) return;
    const age =
      earlierRuns.get() > 0 ? `after ${plural(earlierRuns.get(), 'earlier run')}` : 'in their first run';
    if (calls.get() > 0) say(`the resident workers ran ${plural(calls.get(), 'call')}, ${age}.`);
    if (cause) say(`the run went on without the resident workers, since ${cause}.`);
  }
}
