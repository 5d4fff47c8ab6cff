import type { ExecutionContext } from 'ava';
import { once } from 'node:events';
import { Worker } from 'node:worker_threads';
import type { Report, Setup } from './thread.js';

const DEFAULTS: Setup = {
  role: 'worker',
  terminal: { stdout: undefined, stderr: undefined },
  context: {
    argv: ['node', 'main.js', 'x'],
    execArgv: [],
    cwd: '/made/up',
    env: { HOME: '/h', TMPDIR: '/t' },
  },
};

/** Gives a function that runs code as a task in one thread, which ends with the test. */
export function startThread(
  t: ExecutionContext,
  setup: Partial<Setup> = {},
): (code: string, isPermitted?: boolean) => Promise<Report> {
  const [entry, parent] = [new URL('thread.ts', import.meta.url).href, import.meta.url].map((url) =>
    JSON.stringify(url),
  );
  const worker = new Worker(`import('tsx/esm/api').then(({ tsImport }) => tsImport(${entry}, ${parent}))`, {
    eval: true,
    execArgv: [],
    env: {},
    workerData: { ...DEFAULTS, ...setup },
  });
  t.teardown(async () => {
    await worker.terminate();
  });
  return async (code, isPermitted = false) => {
    worker.postMessage([code, isPermitted]);
    return ((await once(worker, 'message')) as [Report])[0];
  };
}
