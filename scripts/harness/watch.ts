import { type ChildProcessByStdio, spawn } from 'node:child_process';
import { once } from 'node:events';
import type { Readable } from 'node:stream';
import { command } from './build.js';
import type { RunOptions } from './run.js';

const IDLE = /^superscalar: .* Watching for changes\.\n/m;

/** A `superscalar run --watch`, whose output is taken piece by piece. */
export class WatchSession {
  readonly child: ChildProcessByStdio<null, Readable, Readable>;
  readonly #output = { stdout: '', stderr: '' };
  readonly #exited: Promise<unknown>;
  #wake = (): void => {};

  constructor(args: readonly string[], { cwd, env }: RunOptions) {
    this.child = spawn(process.execPath, [command, 'run', '--watch', ...args], {
      cwd,
      env: { ...process.env, FORCE_COLOR: undefined, NO_COLOR: '1', ...env },
      stdio: ['ignore', 'pipe', 'pipe'],
    });
    for (const name of ['stdout', 'stderr'] as const)
      this.child[name].setEncoding('utf8').on('data', (text: string) => {
        this.#output[name] += text;
        this.#wake();
      });
    this.#exited = once(this.child, 'close').then(() => this.#wake());
  }

  /** Gives what the stream has held up to the end of the next match. */
  async until(name: 'stdout' | 'stderr', pattern: RegExp): Promise<string> {
    for (;;) {
      const text = this.#output[name];
      const match = pattern.exec(text);
      if (match) {
        this.#output[name] = text.slice(match.index + match[0].length);
        return text.slice(0, match.index + match[0].length);
      }
      if (this.child[name].readableEnded) throw new Error(`The watcher has ended: ${this.#output.stderr}`);
      await new Promise<void>((resolve) => (this.#wake = resolve));
    }
  }

  /** Waits for the end of the next run that is not stopped, and gives stderr up to there. */
  idle(): Promise<string> {
    return this.until('stderr', IDLE);
  }

  async stop(): Promise<number | null> {
    this.child.kill('SIGTERM');
    await this.#exited;
    return this.child.exitCode;
  }
}
