import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { text } from 'node:stream/consumers';

export interface RunOptions {
  readonly cwd: string;
  readonly env?: Readonly<Record<string, string>>;
  /** A run that takes longer is taken to hang, and is killed. */
  readonly timeoutMs?: number;
}

export interface Run {
  /** The exit code, or the signal that ended the process. */
  readonly status: number | string;
  readonly stdout: string;
  readonly stderr: string;
  readonly ms: number;
}

const TICK_MS = 250;

/** Runs Node with an empty standard input. */
export async function runNode(args: readonly string[], { cwd, env, timeoutMs }: RunOptions): Promise<Run> {
  const start = performance.now();
  const child = spawn(process.execPath, args, {
    cwd,
    env: { ...process.env, FORCE_COLOR: undefined, NO_COLOR: '1', ...env },
    stdio: ['ignore', 'pipe', 'pipe'],
  });
  // Counted in ticks: while this process is busy compiling, the child waits for its output to be read.
  let leftMs = timeoutMs ?? Infinity;
  const ticker = setInterval(() => (leftMs -= TICK_MS) <= 0 && child.kill('SIGKILL'), TICK_MS).unref();
  const [stdout, stderr] = await Promise.all([text(child.stdout), text(child.stderr), once(child, 'close')]);
  clearInterval(ticker);
  return {
    status: child.exitCode ?? String(child.signalCode),
    stdout,
    stderr,
    ms: performance.now() - start,
  };
}
