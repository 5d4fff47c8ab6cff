import { type ChildProcess, spawn } from 'node:child_process';
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import type { Writable } from 'node:stream';
import { builtFile } from '../../compiler/build/own-package.js';
import type { RunOrder } from './child.js';

const STOP_PATIENCE_MS = 5000;

let runs = 0;

/** The process of one run. It starts before it is needed, since Node takes long to. */
export class WatchedRun {
  readonly log: string;
  /** Gives the exit code, or the signal. */
  readonly ended: Promise<number | string>;
  readonly #child: ChildProcess;

  constructor(folder: string) {
    this.log = join(folder, `accesses-${++runs}`);
    const args = [...process.execArgv, builtFile('bin', 'watch', 'child.js'), this.log, folder];
    this.#child = spawn(process.execPath, args, { stdio: ['inherit', 'inherit', 'inherit', 'pipe'] });
    this.#child.stdio[3]?.on('error', () => {});
    this.ended = new Promise((resolve) => {
      this.#child.on('exit', (code, signal) => resolve(code ?? signal!));
      this.#child.on('error', (error) => resolve(error.message));
    });
  }

  get isAlive(): boolean {
    return this.#child.exitCode === null && this.#child.signalCode === null;
  }

  start(order: RunOrder): void {
    (this.#child.stdio[3] as Writable | null)?.end(JSON.stringify(order));
  }

  /** Without a signal, it has had one already. */
  async stop(signal: NodeJS.Signals | undefined): Promise<void> {
    if (signal) this.#child.kill(signal);
    const timer = setTimeout(() => this.#child.kill('SIGKILL'), STOP_PATIENCE_MS);
    await this.ended;
    clearTimeout(timer);
    rmSync(this.log, { force: true });
  }
}
