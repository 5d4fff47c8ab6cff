// The one way in which `bench`, `verify` and `suggest` run a program again without doing harm.
import { type ChildProcess, spawn, type SpawnOptions } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { TRIAL_VARIABLE, TrialFile } from '../../../runtime/plugins/trial/network.js';
import { BuildInputs } from '../../build/inputs.js';
import { findEntry } from '../../build/load.js';
import type { CompiledProgram } from '../../build/loader/cache.js';
import { compileProgram } from '../../build/loader/compile-program.js';
import { writeOutputs } from '../../build/output.js';
import { builtFile } from '../../build/own-package.js';
import { realFolder } from '../../build/placement.js';
import { Failure } from '../../diagnostics/failure.js';
import { confinement } from './confine.js';
import { FolderCopy } from './copy.js';
import { ReplayServer } from './replay.js';

const SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;
const LONGEST_STREAM_MB = 256;
/** What the runtime has learnt of packages. Without it every trial would be a first run. */
const PACKAGE_CACHE = path.join(
  process.env.XDG_CACHE_HOME || path.join(os.homedir(), '.cache'),
  'superscalar',
);

export interface TrialSubject {
  readonly entry: string;
  readonly programArguments: readonly string[];
  /** The file that every run gets as its standard input. With 0, the first run gets ours, and the others what that got. */
  readonly input?: string | 0 | undefined;
}

export interface TrialOrder {
  readonly modules: CompiledProgram['modules'];
  /**
   * - `none`, the default: recorded requests are answered, and the run is stopped before any other outside effect.
   * - `once`: they happen, and are recorded. A write outside the copy still stops the run.
   * - `unwatched`: nothing comes between the program and the world.
   */
  readonly effects?: 'none' | 'once' | 'unwatched';
  /** Its default export is called with `data` before the program starts. */
  readonly preload?: { readonly url: string; readonly data: unknown };
  /** For a sequential run that is to show which parts of the output are times. */
  readonly skewsClock?: boolean;
  /** Receives the age of the process as the program ends, in milliseconds. */
  readonly ageFile?: string;
}

/** What start.ts is told. */
export interface StartOrder extends TrialOrder {
  readonly scratch: string;
  readonly writable: readonly string[] | undefined;
  readonly isConfined: boolean;
  readonly relaysStdin: boolean;
  readonly outsideFile: string;
  readonly unseenFile: string;
}

export interface TrialEnding {
  readonly ms: number;
  /** The exit code, or the signal that ended the process. */
  readonly status: number | string;
  /** What it was about to do when it was stopped. These complete "The program ...". */
  readonly stopped?: string | undefined;
  /** The outside effects that it had, with `once`. */
  readonly outside: readonly string[];
  /** What it did where no hook sees, without a network and unable to write outside the copy. */
  readonly confined: readonly string[];
}

/** All that a user can see of a run. */
export interface TrialOutcome extends TrialEnding {
  readonly stdout: Buffer;
  readonly stderr: Buffer;
  /** See `FolderCopy.takeChanges`. */
  readonly files: ReadonlyMap<string, string>;
  /** The recorded requests that it made, in order. */
  readonly requests: readonly string[];
}

/** Runs one program again and again, each time on the files as the user left them. */
export class TrialRunner {
  /** The program in the copy. */
  readonly entry: string;
  readonly #scratch = realFolder(fs.mkdtempSync(path.join(os.tmpdir(), 'superscalar-trial-')));
  readonly #subject: TrialSubject;
  #folderCopy: FolderCopy | undefined;
  #child: ChildProcess | undefined;
  /** The run is the user's own, so a signal is the program's to handle. */
  #relaysSignals = false;
  /** Found once a run has needed it. */
  #confinement: readonly string[] | undefined;
  #compilations = 0;

  constructor(subject: TrialSubject) {
    process.on('exit', () => fs.rmSync(this.#scratch, { recursive: true, force: true, maxRetries: 5 }));
    for (const signal of SIGNALS) {
      process.on(signal, () => {
        this.#child?.kill(this.#relaysSignals ? signal : 'SIGKILL');
        if (!this.#relaysSignals) process.exit(128 + os.constants.signals[signal]);
      });
    }
    this.#subject = subject;
    this.entry = this.placeOf(realFolder(subject.entry));
  }

  /** Throws a `Failure` if the working directory is too large. */
  get #copy(): FolderCopy {
    return (this.#folderCopy ??= new FolderCopy(this.#scratch, process.cwd()));
  }

  /** A private path, which outlasts the runs. */
  file(name: string): string {
    return path.join(this.#scratch, name);
  }

  /** Where a real path is in the copy. */
  placeOf(file: string): string {
    return FolderCopy.placeOf(this.#scratch, file);
  }

  /**
   * Compiles the copy, so that paths which the program derives from its own lead there too. `texts` stand in for some
   * sources, by their real paths.
   */
  compile(options: { sequential?: boolean; texts?: ReadonlyMap<string, string> } = {}): CompiledProgram {
    const { sequential = false, texts = [] } = options;
    const [cwd, folder] = [process.cwd(), this.file(`built-${this.#compilations++}`)];
    this.#copy.restore();
    // From there, diagnostics name the files as the user does.
    process.chdir(this.#copy.cwd);
    try {
      // A source outside the working directory is not copied, and its place in the copy leads back to it.
      const placed = [...texts].map(
        ([file, text]) => [findEntry(this.placeOf(file), new BuildInputs()), text] as const,
      );
      return compileProgram(this.entry, sequential, folder, writeOutputs, new BuildInputs(new Map(placed)));
    } finally {
      process.chdir(cwd);
    }
  }

  /** Later runs start from the files as they are now, whatever happens to the real ones. */
  keepFiles(): void {
    this.#copy.freeze(this.file('original'));
  }

  /** The user's own run, on the real files and this process's streams. Its requests are recorded. */
  async runForReal(order: Pick<TrialOrder, 'modules' | 'preload'>): Promise<TrialEnding> {
    const { entry, programArguments } = this.#subject;
    this.#relaysSignals = true;
    try {
      const stdio = ['inherit', 'inherit'] as const;
      return await this.#start({ ...order, effects: 'once' }, [entry, ...programArguments], stdio, {});
    } finally {
      this.#relaysSignals = false;
    }
  }

  async run(
    order: TrialOrder,
    options: { settings?: Record<string, string>; timeoutMs?: number } = {},
  ): Promise<TrialOutcome> {
    const { effects = 'none' } = order;
    const copy = this.#copy;
    const temporary = this.#emptyFolder('tmp');
    copy.restore();
    const inherited = Object.entries(process.env).filter(([name]) => !/^SUPERSCALAR_(?!SANDBOX)/.test(name));
    const env = {
      ...Object.fromEntries(inherited),
      ...Object.fromEntries(['TMPDIR', 'TMP', 'TEMP'].map((name) => [name, temporary])),
      PWD: copy.cwd,
      SUPERSCALAR_CACHE_DIR: this.file('cache'),
      SUPERSCALAR_CLUSTER: 'off',
      SUPERSCALAR_WARM: 'off',
      ...(effects === 'none' && { [TRIAL_VARIABLE]: this.#scratch }),
      ...options.settings,
    };
    const args = [this.entry, ...this.#subject.programArguments.map((argument) => copy.redirect(argument))];
    const stdio = ['stdout', 'stderr'].map((name) => fs.openSync(this.file(name), 'w'));

    let unrecorded: string | undefined;
    this.#emptyFolder(TrialFile.Replayed);
    const server = new ReplayServer(this.#scratch, (what) => {
      unrecorded ??= what;
      this.#child?.kill('SIGKILL');
    });
    if (effects === 'none') await server.start();
    const timeout = options.timeoutMs && Math.ceil(options.timeoutMs);
    const ending = await this.#start({ ...order, effects }, args, stdio, { cwd: copy.cwd, env, timeout });
    await server.close();
    for (const descriptor of stdio) fs.closeSync(descriptor);
    const files = copy.takeChanges();

    // Most programs need no confinement, which takes time and which many systems lack.
    const needsConfinement = ending.confined.length > 0 && this.#confinement === undefined;
    if (needsConfinement && (this.#confinement = confinement(this.#writable())))
      return this.run(order, options);
    return {
      ...ending,
      stopped: ending.stopped ?? unrecorded,
      stdout: this.#read('stdout'),
      stderr: this.#read('stderr'),
      files,
      requests: server.requests,
    };
  }

  async #start(
    order: TrialOrder,
    args: readonly string[],
    outputs: readonly (number | 'inherit')[],
    options: SpawnOptions,
  ): Promise<TrialEnding> {
    const isReal = this.#relaysSignals;
    const [orderFile, stoppedFile] = [this.file('order.json'), this.file(TrialFile.Stopped)];
    const stdin = this.#openStdin(isReal);
    const prefix = (order.effects === 'none' && this.#confinement) || [];
    const full: StartOrder = {
      ...order,
      scratch: this.#scratch,
      writable: isReal || order.effects === 'unwatched' ? undefined : this.#writable(),
      isConfined: prefix.length > 0,
      relaysStdin: stdin === 'pipe',
      outsideFile: this.file('outside'),
      unseenFile: this.file('unseen'),
    };
    fs.writeFileSync(orderFile, JSON.stringify(full));
    for (const file of [stoppedFile, full.outsideFile, full.unseenFile]) fs.writeFileSync(file, '');
    if (order.effects === 'once') fs.writeFileSync(this.file(TrialFile.Traffic), '');
    this.#emptyFolder(TrialFile.Own);

    const script = builtFile('compiler', 'tools', 'trials', 'start.js');
    const [file, ...words] = [...prefix, process.execPath, ...process.execArgv, script, orderFile, ...args];
    const start = performance.now();
    const child = (this.#child = spawn(file, words, {
      ...options,
      stdio: [stdin, ...outputs],
      killSignal: 'SIGKILL',
    }));
    if (child.stdin) {
      process.stdin.on('data', (chunk) => fs.appendFileSync(this.file('stdin'), chunk));
      process.stdin.pipe(child.stdin.on('error', () => {}));
    }
    await once(child, 'exit');
    const ms = performance.now() - start;
    if (child.stdin) process.stdin.destroy();
    if (typeof stdin === 'number') fs.closeSync(stdin);
    const listIn = (list: string): string[] =>
      fs
        .readFileSync(list, 'utf8')
        .split('\n')
        .slice(0, -1)
        .map((line) => JSON.parse(line) as string);
    return {
      ms,
      status: child.exitCode ?? child.signalCode!,
      stopped: fs.readFileSync(stoppedFile, 'utf8') || undefined,
      outside: listIn(full.outsideFile),
      confined: listIn(full.unseenFile),
    };
  }

  /** A copy, since a pipe can be read only once. Ours is copied as it flows, since it may never end. */
  #openStdin(isReal: boolean): number | 'pipe' | 'inherit' {
    const { input } = this.#subject;
    const copy = this.file('stdin');
    if (fs.existsSync(copy)) return fs.openSync(copy, 'r');
    const ours = input === 0 ? fs.fstatSync(0) : undefined;
    fs.writeFileSync(copy, input === undefined || ours?.isFile() === false ? '' : fs.readFileSync(input));
    if (ours?.isFIFO() || ours?.isSocket()) return 'pipe';
    return isReal && ours?.isFile() === false ? 'inherit' : fs.openSync(copy, 'r');
  }

  #writable(): string[] {
    return [this.#scratch, ...(fs.existsSync(PACKAGE_CACHE) ? [realFolder(PACKAGE_CACHE)] : [])];
  }

  #emptyFolder(name: string): string {
    fs.rmSync(this.file(name), { recursive: true, force: true, maxRetries: 3 });
    fs.mkdirSync(this.file(name));
    return this.file(name);
  }

  #read(stream: string): Buffer {
    if (fs.statSync(this.file(stream)).size <= LONGEST_STREAM_MB * 1e6)
      return fs.readFileSync(this.file(stream));
    throw new Failure(
      `The program prints over ${LONGEST_STREAM_MB} MB to ${stream}.`,
      'Give it a smaller input, or let it write a file.',
    );
  }
}
