// A pool thread is not the process. What only the main thread can do, or see, abandons the running code.

import { syncBuiltinESMExports } from 'node:module';
import process from 'node:process';
import workerThreads from 'node:worker_threads';
import { abandon, markAbandoned } from './abandon.js';
import { installAllowList } from './allow-list/install.js';
import { precede } from './allow-list/wrap.js';
import {
  changeDirectory,
  contextHasChanged,
  installContext,
  restoreContext,
  timeZoneIsStale,
} from './context.js';
import {
  abandonInTask,
  containErrors,
  startWatch,
  stopWatch,
  stopWatchAfterClosing,
  watchLeftovers,
} from './leftovers.js';
import { guardAddOns } from './native.js';
import { refuse } from './refuse.js';
import { outsideEffect } from './turn.js';

export { currentContext, enterContext, type Context } from './context.js';
export { onInterrupt } from './leftovers.js';

const ADDING_LISTENERS = ['on', 'once', 'addListener', 'prependListener', 'prependOnceListener'];
const USING_LISTENERS = [
  'off',
  'removeListener',
  'removeAllListeners',
  'listeners',
  'rawListeners',
  'eventNames',
  'getMaxListeners',
  'setMaxListeners',
];
/** Node emits these on each thread, and asks who listens. */
const THREAD_EVENTS =
  /^((un(caughtException|handledRejection)|rejectionHandled|multipleResolves|worker)\w*|(new|remove)Listener|exit)$/;
/** Old packages take constants and tests of types from these. */
const PLAIN_BINDINGS = ['buffer', 'config', 'constants', 'natives', 'util', 'uv'];
const IDENTITY_SETTERS = ['setuid', 'setgid', 'seteuid', 'setegid', 'setgroups', 'initgroups'];
const MAIN_THREAD_STATE = new Set<string | symbol>([
  'exitCode',
  'send',
  'connected',
  'channel',
  'disconnect',
  'title',
]);

const CONTEXT_KEYS = new Set<string | symbol>(['env', 'argv', 'execArgv', 'cwd']);

let isWorker = false;
let hasContext = true;

/** A call comes without the program's environment if the compiler has not seen its task reach `process`. */
export function noteContext(isSent: boolean): void {
  hasContext = isSent;
}

function guardProcess(): void {
  refuse(
    process,
    ['exit', 'reallyExit', 'abort', 'execve'].filter((name) => name in process),
    'ends the process',
  );
  refuse(process, IDENTITY_SETTERS, 'changes the user of the process');
  refuse(process, ['openStdin'], 'reads stdin');
  refuse(process, ['loadEnvFile'], 'changes process.env');
  precede(process, 'umask', (mask) => mask === undefined || abandon('changes the umask'));
  // Importing `node:process` reads every property, so only a use of the stream can count.
  const useStdin = () => abandon('reads stdin');
  const stdin = new Proxy({}, { get: useStdin, set: useStdin, has: useStdin, getPrototypeOf: useStdin });
  Object.defineProperty(process, 'stdin', { get: () => stdin, enumerable: true, configurable: true });
  precede(
    process,
    'binding',
    (name) => PLAIN_BINDINGS.includes(name as string) || abandon('uses process.binding'),
  );
  precede(process, 'kill', (pid) => {
    if (!(Number(pid) > 0) || Number(pid) === process.pid) abandon('signals its own process');
    outsideEffect('sends a signal');
  });
  Object.assign(workerThreads, {
    isMainThread: true,
    parentPort: null,
    workerData: null,
    resourceLimits: {},
  });
}

function guardWorker(): void {
  watchLeftovers();
  installContext(() => abandonInTask('changes process.env'));
  refuse(process, ['chdir'], 'changes the working directory');
  for (const name of ['emit', 'listenerCount'])
    precede(
      process,
      name,
      (event) => THREAD_EVENTS.test(String(event)) || abandonInTask('uses the listeners of the process'),
    );
  for (const name of [...ADDING_LISTENERS, ...USING_LISTENERS]) {
    precede(process, name, () => abandonInTask('listens to the process'));
  }
  // `exitCode` cannot be redefined, so a proxy stands in for the global.
  globalThis.process = new Proxy(process, {
    get(_, key) {
      if (MAIN_THREAD_STATE.has(key) || (!hasContext && CONTEXT_KEYS.has(key)))
        abandonInTask(`reads process.${String(key)}`);
      return Reflect.get(process, key) as unknown;
    },
    set(_, key, value) {
      abandonInTask(`changes process.${String(key)}`);
      return Reflect.set(process, key, value);
    },
  });
}

function guardScout(): void {
  installContext(() => {});
  process.chdir = changeDirectory;
  // The main program adds its own listeners, and they must run once.
  for (const name of ADDING_LISTENERS) Reflect.set(process, name, () => process);
  const children = process.getBuiltinModule('node:child_process');
  refuse(children.ChildProcess.prototype, ['spawn'], 'starts a program');
  refuse(children, ['spawnSync', 'execSync', 'execFileSync'], 'starts a program');
}

/** From here on, `isMainThread` is true in this thread, as it is for the code that it stands in for. */
export function installGuards(role: 'worker' | 'scout'): void {
  containErrors();
  installAllowList();
  guardAddOns();
  guardProcess();
  isWorker = role === 'worker';
  if (isWorker) guardWorker();
  else guardScout();
  syncBuiltinESMExports();
}

export function beginTask(): void {
  if (isWorker && contextHasChanged()) restoreContext();
  startWatch();
}

/** Finds the changes that no guard could see as they were made. */
function checkProcess(): void {
  if (!isWorker) return;
  if (contextHasChanged()) markAbandoned('changes process.argv');
  if (timeZoneIsStale()) markAbandoned('runs after a change of the time zone');
  if (process.exitCode !== undefined) {
    markAbandoned('changes process.exitCode');
    process.exitCode = undefined;
  }
}

/**
 * Ends a task. Says whether it has left anything that would run later, and cancels what it can of that.
 * It may mark the task abandoned, so ask `takeAbandonment` afterwards.
 */
export function leftWorkBehind(): boolean {
  const left = stopWatch();
  checkProcess();
  return left;
}

/**
 * `leftWorkBehind` for a task whose promise has settled. Streams, files and connections are still closing
 * at that moment, so they are given a few turns of the event loop, in which they must print nothing.
 */
export async function asyncTaskLeftWorkBehind(): Promise<boolean> {
  const left = await stopWatchAfterClosing();
  checkProcess();
  return left;
}
