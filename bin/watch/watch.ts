// `superscalar run --watch`.
import { realpathSync } from 'node:fs';
import { constants, tmpdir } from 'node:os';
import { join, relative, resolve } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { isatty } from 'node:tty';
import picomatch from 'picomatch';
import { type BuildObservation, stillHold } from '../../compiler/build/inputs.js';
import { PathWatcher, watchBuild } from '../../compiler/build/watch.js';
import { ensureRoot, removeFolder } from '../../runtime/effects/files/store/staging.js';
import { type Options, readOptions, type RunOptions, setFlags } from '../../runtime/options.js';
import { listResidents, stopResident } from '../../runtime/plugins/warm/registry.js';
import { WarmCompiler } from './compiler.js';
import { RunInputs } from './inputs.js';
import { WatchedRun } from './run.js';

export interface WatchFlags {
  readonly include?: readonly string[] | undefined;
  readonly exclude?: readonly string[] | undefined;
  readonly clearScreen?: boolean | undefined;
}

/** Looking for changes may take this share of the time. */
const LOOKING_SHARE = 0.1;
/** Unless the user has asked for more, the workers end with the watcher, or after so long without a run. */
const WARM_MS = 3_600_000;

class Watcher {
  readonly #entry: string;
  readonly #args: readonly string[];
  readonly #flags: Partial<RunOptions>;
  readonly #watchFlags: WatchFlags;
  readonly #isQuiet: boolean;
  readonly #isExcluded: (path: string) => boolean;
  readonly #folder = join(realpathSync(tmpdir()), `superscalar-${process.pid}-${Date.now().toString(36)}`);
  #running: WatchedRun | undefined;
  #spare: WatchedRun;
  #suspects = new Set<string>();
  #isEnding = false;

  constructor(entry: string, args: readonly string[], flags: Partial<Options>, watchFlags: WatchFlags) {
    const matches = picomatch((watchFlags.exclude ?? []).flatMap(withAllBeneath), { dot: true });
    setFlags(flags);
    const { quiet = false, warm } = readOptions();
    this.#isQuiet = quiet;
    this.#entry = entry;
    this.#args = args;
    this.#flags = warm === undefined ? { ...flags, warm: WARM_MS, watcher: process.pid } : flags;
    this.#watchFlags = watchFlags;
    this.#isExcluded = (path) => matches(path) || matches(relative('.', path) || '.');
    ensureRoot(this.#folder);
    this.#spare = new WatchedRun(this.#folder);
    process.on('exit', () => removeFolder(this.#folder));
    for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP'] as const)
      process.on(signal, () => void this.#end(signal));
  }

  async watch(): Promise<never> {
    const compiler = new WarmCompiler(this.#entry, this.#folder);
    for (let cause: string | undefined; ;) {
      const stopped = this.#running?.stop('SIGTERM');
      const { modules, observations, messages } = compiler.compile();
      await stopped;
      if (this.#isEnding) return new Promise(() => {});
      if (cause !== undefined) {
        if (this.#watchFlags.clearScreen && isatty(1)) process.stdout.write('\x1Bc');
        this.#say(`${cause} Running again.`);
      }
      process.stderr.write(messages);
      const watcher = new PathWatcher();
      const sources = watchBuild(watcher, observations).filter(([, file]) => !this.#isExcluded(file));
      if (!this.#spare.isAlive) this.#spare = new WatchedRun(this.#folder);
      const run = (this.#running = modules && this.#spare);
      const inputs = run && new RunInputs(run.log, watcher, this.#isExcluded, this.#suspects);
      const include = (this.#watchFlags.include ?? []).map((path) => resolve(path));
      run?.start({ entry: this.#entry, args: this.#args, flags: this.#flags, modules: modules!, include });
      cause = await this.#nextCause(watcher, sources, run, inputs);
      watcher.close();
      if (this.#spare === run) this.#spare = new WatchedRun(this.#folder);
    }
  }

  /** Follows a run to its end and beyond, until there is a reason for another. */
  async #nextCause(
    watcher: PathWatcher,
    sources: readonly BuildObservation[],
    run: WatchedRun | undefined,
    inputs: RunInputs | undefined,
  ): Promise<string> {
    let [isOver, isAsked, isLeft] = [false, false, false];
    const ask = (): void => {
      isAsked = true;
      watcher.wake();
    };
    const idle = (outcome: string): void => {
      isOver = true;
      this.#say(`${outcome} Watching for changes.`);
      if (isatty(0)) process.stdin.on('data', ask).resume();
    };
    if (run === undefined) idle('The program cannot be compiled.');
    void run?.ended.then((status) => {
      this.#suspects = new Set(inputs!.end());
      if (isLeft || this.#isEnding) return;
      this.#spare = new WatchedRun(this.#folder);
      idle(
        status === 0 ? 'Finished.' : `Ended with ${typeof status === 'number' ? 'exit code ' : ''}${status}.`,
      );
      watcher.wake();
    });
    for (;;) {
      await watcher.next();
      const start = performance.now();
      const source = sources.find((observation) => !stillHold([observation]));
      const changes = source ? [source[1]] : (inputs?.changes() ?? []);
      if (changes.length > 0 || isAsked) {
        isLeft = true;
        if (isatty(0) && isOver) process.stdin.off('data', ask).pause();
        return isAsked ? 'Return was pressed.' : `${relative('.', changes[0]) || '.'} has changed.`;
      }
      await setTimeout((performance.now() - start) / LOOKING_SHARE);
    }
  }

  async #end(signal: NodeJS.Signals): Promise<void> {
    // A terminal sends its Ctrl-C to the program too.
    const passed = this.#isEnding ? 'SIGKILL' : signal === 'SIGINT' && isatty(0) ? undefined : signal;
    this.#isEnding = true;
    await Promise.all([
      this.#running?.stop(passed),
      this.#spare !== this.#running && this.#spare.stop('SIGKILL'),
    ]);
    for (const info of await listResidents().catch(() => []))
      if (info.owner === process.pid) await stopResident(info);
    process.exit(128 + constants.signals[signal]);
  }

  #say(text: string): void {
    if (!this.#isQuiet) process.stderr.write(`superscalar: ${text.replace(/\p{Cc}/gu, ' ')}\n`);
  }
}

function withAllBeneath(pattern: string): string[] {
  return [pattern, `${pattern.replace(/\/$/, '')}/**`];
}

export function watch(
  entry: string,
  args: readonly string[],
  flags: Partial<Options>,
  watchFlags: WatchFlags,
): Promise<never> {
  return new Watcher(entry, args, flags, watchFlags).watch();
}
