import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { compileCached, type CompiledProgram } from '../../compiler/build/loader/cache.js';
import { builtFile } from '../../compiler/build/own-package.js';
import { realFolder } from '../../compiler/build/placement.js';
import { Failure } from '../../compiler/diagnostics/failure.js';
import { FolderCopy } from './mirror.js';
import type { BenchOrder } from './start.js';

const SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;
const LONGEST_STREAM_MB = 256;

/** All that a user can see of a run. */
export interface BenchOutcome {
  readonly ms: number;
  /** The exit code, or the signal that ended the process. */
  readonly status: number | string;
  readonly stdout: Buffer;
  readonly stderr: Buffer;
  /** See `Mirror.takeChanges`. */
  readonly files: ReadonlyMap<string, string>;
}

export interface BenchSubject {
  readonly entry: string;
  readonly programArguments: readonly string[];
  /** The file that every run gets as its standard input. */
  readonly input?: string | undefined;
}

/** Runs one program again and again, each time on the files as the user left them. */
export class BenchRunner {
  readonly #scratch = realFolder(fs.mkdtempSync(path.join(os.tmpdir(), 'superscalar-bench-')));
  readonly #subject: BenchSubject;
  readonly #copy: FolderCopy;
  readonly #entry: string;
  #child: ChildProcess | undefined;

  constructor(subject: BenchSubject) {
    process.on('exit', () => fs.rmSync(this.#scratch, { recursive: true, force: true, maxRetries: 5 }));
    for (const signal of SIGNALS) {
      process.on(signal, () => {
        this.#child?.kill('SIGKILL');
        process.exit(128 + os.constants.signals[signal]);
      });
    }
    this.#subject = subject;
    this.#copy = new FolderCopy(this.#scratch, process.cwd());
    this.#entry = this.#copy.placeOf(realFolder(subject.entry));
  }

  /** A private path, which outlasts the runs. */
  file(name: string): string {
    return path.join(this.#scratch, name);
  }

  /** Compiles the copy, so that paths which the program derives from its own lead there too. */
  compile(sequential: boolean): CompiledProgram {
    const cwd = process.cwd();
    this.#copy.restore();
    // From there, diagnostics name the files as the user does.
    process.chdir(this.#copy.cwd);
    process.env.SUPERSCALAR_CACHE_DIR = this.file('cache');
    try {
      return compileCached(this.#entry, sequential);
    } finally {
      process.chdir(cwd);
    }
  }

  /** As `run`, but it stops a program that is about to write to the user's own files. */
  async runGuarded(modules: BenchOrder['modules']): Promise<BenchOutcome> {
    const note = this.file('stopped');
    const outcome = await this.run({ modules, guard: { folder: this.#scratch, note } });
    if (!fs.existsSync(note)) return outcome;
    throw new Failure(
      `The program was stopped before it wrote to ${fs.readFileSync(note, 'utf8')}. Only the working directory is copied for each run.`,
      'Run from a folder that holds all that it writes, and let it reach those files by relative paths or through its arguments.',
    );
  }

  async run(
    order: BenchOrder,
    settings: Record<string, string> = {},
    timeoutMs?: number,
  ): Promise<BenchOutcome> {
    const { input, programArguments } = this.#subject;
    const copy = this.#copy;
    const [orderFile, temporary] = [this.file('order.json'), this.file('tmp')];
    copy.restore();
    fs.rmSync(temporary, { recursive: true, force: true, maxRetries: 3 });
    fs.mkdirSync(temporary);
    fs.writeFileSync(orderFile, JSON.stringify(order));
    // A copy, since /dev/stdin can be read only once.
    if (!fs.existsSync(this.file('stdin')))
      fs.writeFileSync(this.file('stdin'), input === undefined ? '' : fs.readFileSync(input));

    const inherited = Object.entries(process.env).filter(([name]) => !name.startsWith('SUPERSCALAR_'));
    const env = {
      ...Object.fromEntries(inherited),
      ...Object.fromEntries(['TMPDIR', 'TMP', 'TEMP'].map((name) => [name, temporary])),
      PWD: copy.cwd,
      SUPERSCALAR_CACHE_DIR: this.file('cache'),
      SUPERSCALAR_CLUSTER: 'off',
      ...settings,
    };
    const args = [orderFile, this.#entry, ...programArguments.map((argument) => copy.redirect(argument))];
    const stdio = ['stdin', 'stdout', 'stderr'].map((name, index) =>
      fs.openSync(this.file(name), index === 0 ? 'r' : 'w'),
    );
    const start = performance.now();
    const child = (this.#child = spawn(
      process.execPath,
      [...process.execArgv, builtFile('bin', 'bench', 'start.js'), ...args],
      {
        cwd: copy.cwd,
        env,
        stdio,
        timeout: timeoutMs && Math.ceil(timeoutMs),
        killSignal: 'SIGKILL',
      },
    ));
    await once(child, 'exit');
    const ms = performance.now() - start;
    for (const descriptor of stdio) fs.closeSync(descriptor);
    return {
      ms,
      status: child.exitCode ?? child.signalCode!,
      stdout: this.#read('stdout'),
      stderr: this.#read('stderr'),
      files: copy.takeChanges(),
    };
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
