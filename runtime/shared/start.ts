import { resourceLimits, Worker, type WorkerOptions } from 'node:worker_threads';
import { INHERITED_FLAGS, inheritedEnvironment, valuesOfFlag } from '../node-flags.js';

/** V8's default. */
const STACK_KB = process.arch === 'arm64' ? 864 : 984;
/** Node keeps this much of a thread's stack for itself. */
const RESERVED_STACK_KB = 192;

let flags = INHERITED_FLAGS;
let isStarting = false;

/** Whether the thread that Node is making just now is the runtime's. */
export function isStartingThread(): boolean {
  return isStarting;
}

/** The loader and the plugins are bundled apart, so the count lies where all can find it. */
const OWN_THREADS = Symbol.for('superscalar.ownThreads');

/** How many threads this one has started for superscalar. */
export function ownThreads(): number {
  return (Reflect.get(globalThis, OWN_THREADS) as number | undefined) ?? 0;
}

/** Comes before each of those. */
export function countOwnThread(): void {
  Object.defineProperty(globalThis, OWN_THREADS, { value: ownThreads() + 1, configurable: true });
}

/** As on the main thread, so that a recursion overflows where it would there. */
export function stackSizeMb(): number {
  const stackKb = Number(valuesOfFlag('--stack-size').at(-1) ?? STACK_KB);
  return resourceLimits.stackSizeMb ?? (stackKb + RESERVED_STACK_KB) / 1024;
}

/** Starts a thread on which code does what it does on this one. The program's preloads do not run there. */
export function startThread(entry: URL | string, options: WorkerOptions): Worker {
  isStarting = true;
  countOwnThread();
  try {
    return new Worker(entry, {
      execArgv: flags,
      env: inheritedEnvironment(),
      resourceLimits: { stackSizeMb: stackSizeMb() },
      // Piping them would change how the program's own streams behave.
      stdout: true,
      stderr: true,
      ...options,
    });
  } catch (error) {
    // Node lists the flags that hold for the whole process, and so for the thread already.
    const { code, message } = error as NodeJS.ErrnoException;
    const listed = code === 'ERR_WORKER_INVALID_EXEC_ARGV' ? `${message},` : '';
    const rest = flags.filter((flag) => !listed.includes(` ${flag},`));
    if (rest.length === flags.length) throw error;
    flags = rest;
    return startThread(entry, options);
  } finally {
    isStarting = false;
  }
}
