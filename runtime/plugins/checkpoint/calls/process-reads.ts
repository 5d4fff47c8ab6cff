import { syncBuiltinESMExports } from 'node:module';
import os from 'node:os';
import process from 'node:process';
import { digestOfData } from '../digest.js';
import type { OutsideReads } from '../record.js';
import type { RecordQuery } from './queries.js';

/** They only identify a login or a job, as a process id does. They count where code asks for them by name. */
const IDENTIFIERS =
  /^(_|OLDPWD|SHLVL|XAUTHORITY|STY|WINDOW(ID)?|INVOCATION_ID|JOURNAL_STREAM|SYSTEMD_EXEC_PID|TERM_SESSION_ID|(SUPERSCALAR_|SSH_|XDG_SESSION_|DBUS_|TMUX|VSCODE_|ITERM_|GNOME_TERMINAL_)\w*)$/;
/** They describe a login. In a copy of the environment they count too, except for a run that is resumed from another. */
const LOGIN = /^(COLUMNS|LINES|COLORTERM|DISPLAY|HOSTNAME|TERM|TERM_PROGRAM\w*)$/;
/** A scheduler gives a job that it starts again new ones. The index of a job in an array is an input. */
export const OF_SCHEDULER = /^(SLURMD?|SRUN|PBS|LSB)_(?!ARRAY_TASK_ID$|ARRAY_?(ID|INDEX)$|JOBINDEX$)/;

export function isSessionVariable(name: string): boolean {
  return IDENTIFIERS.test(name) || LOGIN.test(name);
}

export function describeLogin(env: Record<string, string>): string {
  const names = Object.keys(env).filter((name) => LOGIN.test(name));
  return digestOfData(names.sort().map((name) => [name, env[name]])).toString('hex');
}

/** The variables that these functions read without going through `process.env`. */
const READ_NATIVELY = { tmpdir: ['TMPDIR', 'TMP', 'TEMP'], homedir: ['HOME', 'USERPROFILE'] };

class ProcessReadSet {
  readonly variables = new Set<string>();
  hasListed = false;
  hasReadArguments = false;

  add(other: ProcessReadSet): void {
    for (const name of other.variables) this.variables.add(name);
    this.hasListed ||= other.hasListed;
    this.hasReadArguments ||= other.hasReadArguments;
  }

  queries(): RecordQuery[] {
    return [
      ...[...this.variables].sort().map((name): RecordQuery => ['variable', name]),
      ...(this.hasListed ? [['variables'] as const] : []),
      ...(this.hasReadArguments ? [['arguments'] as const] : []),
    ];
  }
}

/** For a call that ran on another machine. A listing there brings every variable, after which no read is seen. */
export function queriesFor(
  { variables, hasListed }: OutsideReads,
  env: Record<string, string>,
): RecordQuery[] {
  const reads = Object.assign(new ProcessReadSet(), { hasListed });
  const listed = hasListed ? Object.keys(env).filter((name) => !isSessionVariable(name)) : [];
  for (const name of [...variables, ...listed]) reads.variables.add(name);
  return reads.queries();
}

/** Notes what code on this worker reads of the environment and the command line. */
export class ProcessReads {
  /** What packages and `@local` variables may have kept, from their loading or from an earlier call. */
  readonly #remembered = new ProcessReadSet();
  #current = new ProcessReadSet();
  #isLoading = true;
  #keepsState = true;

  /** `isInTask` tells the reads of a task from those of the runtime round it. */
  constructor(isInTask: () => boolean) {
    const note = (name: string | symbol): void => {
      // A copy of the whole environment, as for an external program, asks for every name.
      if (typeof name === 'string' && !(this.#current.hasListed && isSessionVariable(name)))
        this.#current.variables.add(name);
    };
    const watched = new Proxy(process.env, {
      get: (env, name) => (note(name), Reflect.get(env, name) as unknown),
      has: (env, name) => (note(name), Reflect.has(env, name)),
      getOwnPropertyDescriptor: (env, name) => {
        if (!this.#current.hasListed) note(name);
        return Reflect.getOwnPropertyDescriptor(env, name);
      },
      ownKeys: (env) => ((this.#current.hasListed = true), Reflect.ownKeys(env)),
      set: (env, name, value) => Reflect.set(env, name, value),
    });
    // `inspect` looks past the traps of the outermost proxy.
    process.env = new Proxy(watched, {});

    // An import of `node:process` takes both lists, so only a look into one counts.
    const looking =
      <Rest extends unknown[], Result>(look: (list: string[], ...rest: Rest) => Result) =>
      (list: string[], ...rest: Rest): Result => {
        this.#current.hasReadArguments ||= this.#isLoading || isInTask();
        return look(list, ...rest);
      };
    for (const name of ['argv', 'execArgv'] as const) {
      const list = new Proxy(process[name], {
        get: looking((list, key: string | symbol) => Reflect.get(list, key) as unknown),
        ownKeys: looking(Reflect.ownKeys),
      });
      process[name] = new Proxy(list, {});
    }
    for (const name of ['tmpdir', 'homedir'] as const) {
      const original = os[name];
      os[name] = () => (READ_NATIVELY[name].forEach(note), original());
    }
    syncBuiltinESMExports();
    this.#current = new ProcessReadSet();
  }

  /** For a thread that loads further code between its calls. */
  beginLoading(): void {
    this.#isLoading = true;
  }

  beginCall(keepsState: boolean): void {
    if (this.#keepsState) this.#remembered.add(this.#current);
    this.#current = new ProcessReadSet();
    this.#isLoading = false;
    this.#keepsState = keepsState;
  }

  /** What the call that has just run may depend on. */
  queries(): RecordQuery[] {
    if (!this.#keepsState) return this.#current.queries();
    this.#remembered.add(this.#current);
    return this.#remembered.queries();
  }
}
