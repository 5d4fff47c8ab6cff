import { fork, type ChildProcess } from 'node:child_process';
import { isDeepStrictEqual } from 'node:util';
import { INHERITED_FLAGS } from '../../../node-flags.js';
import { clusterFile, ownTimeZone } from '../identity.js';
import type { RemoteRun } from '../messages.js';

/** Node reads these as it starts, so a run's process must have the master's or none. */
const LOCALE = /^(TZ|LANG|LANGUAGE|LC_\w+)$/;
const OUR_OWN = /^(NODE_PATH|NODE_OPTIONS|SUPERSCALAR_\w+)$/;

/** How much memory and which certificates a host has is its own affair. The other flags are the master's. */
const HOST_FLAGS = INHERITED_FLAGS.filter((flag) => /^--(max-\w+-space-size|use-\w+-ca)/.test(flag));

function environmentFor({
  basics,
  timeZone,
}: {
  basics: NodeJS.ProcessEnv;
  timeZone: string;
}): NodeJS.ProcessEnv {
  const own = Object.entries(process.env).filter(([name]) => !LOCALE.test(name) && !OUR_OWN.test(name));
  const locale = Object.entries(basics).filter(([name]) => LOCALE.test(name));
  const isOtherZone = 'TZ' in process.env || timeZone !== ownTimeZone();
  return { ...Object.fromEntries(own), ...(isOtherZone && { TZ: timeZone }), ...Object.fromEntries(locale) };
}

/** Starts the process of each run. One is kept ready between runs, for a master like the last. */
export class Processes {
  #environment = environmentFor({ basics: process.env, timeZone: ownTimeZone() });
  #flags: readonly string[] = [];
  #spare: ChildProcess | undefined;

  prepare(): void {
    this.#spare ??= this.#start();
  }

  take(run: RemoteRun): ChildProcess {
    const [spare, environment] = [this.#spare, environmentFor(run)];
    const fits =
      spare?.connected && isDeepStrictEqual([environment, run.flags], [this.#environment, this.#flags]);
    this.#spare = undefined;
    this.#environment = environment;
    this.#flags = run.flags;
    if (fits) return spare;
    spare?.kill('SIGKILL');
    return this.#start();
  }

  #start(): ChildProcess {
    // Its own process group keeps a Ctrl-C for the daemon, which drains, from the calls.
    return fork(clusterFile('host/session-process.js'), {
      cwd: '/',
      env: this.#environment,
      execArgv: [...this.#flags, ...HOST_FLAGS],
      detached: true,
      serialization: 'advanced',
      stdio: ['ignore', 'ignore', 'inherit', 'ipc'],
    }).on('error', () => {});
  }
}
