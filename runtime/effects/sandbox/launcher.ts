// Runs the jobs of workflows, whose streams are files. Node starts a program by forking, which costs a process of our
// size several milliseconds and stops all its threads. So a shell that lasts as long as the thread forks in its stead.
import type { ChildProcess } from 'node:child_process';
import { constants } from 'node:os';
import { codeOf, disk } from '../files/store/disk.js';
import { startOf } from './private-folder.js';
import { findPrograms, MARKER } from './processes.js';
import { quote, spawnUnheld } from './shell.js';
import { descriptorOf, makeBlocking, receive } from './sockets.js';

export interface ProgramCommand {
  readonly program: string;
  /** The name under which it runs. */
  readonly exec: string;
  readonly args: readonly string[];
}

export interface Circumstances {
  readonly folder: string;
  readonly marker: string;
  /** More variables. */
  readonly env?: Readonly<Record<string, string>>;
  /** The files to read stdin from, if any, and to append stdout and stderr to. */
  readonly streams: readonly [stdin: string | undefined, stdout: string, stderr: string];
  readonly timeoutMs?: number | undefined;
}

export interface ProgramEnding {
  readonly status: number | null;
  readonly signal: string | null;
  /** The system's code, if the program could not be started. */
  readonly error: string | undefined;
}

// A job that is itself a workflow must not keep its files in our checkpoint.
const environment: NodeJS.ProcessEnv = { ...process.env, SUPERSCALAR_CHECKPOINT: undefined };
/** The shells' own name. A complaint that begins with it shows that the job was not started. */
const LAUNCHER = `superscalar-launcher-${process.pid}`;
const [DASH, BASH] = ['/bin/dash', '/bin/bash'];
const LAST_LINE = /(^|\n)=(\d+)\n$/;

const isPlainName = (name: string): boolean => /^[A-Za-z_]\w*$/.test(name);
const hasOddNames = !Object.keys(environment).every(isPlainName);

function variablesOf({ folder, marker, env }: Circumstances): Record<string, string> {
  return { PWD: folder, [MARKER]: marker, ...env };
}

/** A timeout kills only the program itself, which is often a script. */
function stopDescendants(marker: string): void {
  for (const id of process.platform === 'linux' ? findPrograms(marker) : []) {
    try {
      process.kill(id, 'SIGKILL');
    } catch {
      // It has ended already.
    }
  }
}

function throughNode({ program, exec, args }: ProgramCommand, circumstances: Circumstances): ProgramEnding {
  const { folder, streams, timeoutMs } = circumstances;
  const { spawnSync } = process.getBuiltinModule('node:child_process');
  const stdio: (number | 'ignore')[] = [];
  try {
    for (const [fd, file] of streams.entries())
      stdio.push(file === undefined ? 'ignore' : disk.openSync(file, fd === 0 ? 'r' : 'a'));
    const env = { ...environment, ...variablesOf(circumstances) };
    const options = {
      argv0: exec,
      cwd: folder,
      env,
      stdio,
      timeout: timeoutMs,
      killSignal: 'SIGKILL',
    } as const;
    const { status, signal, error } = spawnSync(program, args, options);
    if (codeOf(error) === 'ETIMEDOUT') stopDescendants(circumstances.marker);
    return { status, signal, error: codeOf(error) };
  } catch (error) {
    if (!('syscall' in Object(error))) throw error;
    return { status: null, signal: null, error: codeOf(error) };
  } finally {
    for (const fd of stdio) if (fd !== 'ignore') disk.closeSync(fd);
  }
}

function lineFor({ program, exec, args }: ProgramCommand, circumstances: Circumstances): string {
  const [stdin = '/dev/null', stdout, stderr] = circumstances.streams;
  const { OLDPWD } = environment;
  const variables = Object.entries({
    ...(OLDPWD !== undefined && { OLDPWD }),
    ...variablesOf(circumstances),
  });
  const words = [...(exec === program ? [] : ['-a', exec]), program, ...args];
  const steps = [
    `exec 2>>${quote(stderr)}`,
    `cd -P -- ${quote(circumstances.folder)}`,
    'unset OLDPWD',
    `export ${variables.map(([name, value]) => quote(`${name}=${value}`)).join(' ')}`,
    `exec ${words.map(quote).join(' ')} <${quote(stdin)} >>${quote(stdout)}`,
  ];
  return `(${steps.join(' && ')})`;
}

class Shell {
  readonly #child: ChildProcess;

  constructor(shell: string, tracer: readonly string[]) {
    // With `-p`, bash takes no functions and no start-up file from the environment.
    const [file, ...args] = [...tracer, shell, ...(shell === BASH ? ['-p', '-s'] : ['-s'])];
    const command = { file, argv0: LAUNCHER, args, cwd: '/', env: environment };
    this.#child = spawnUnheld(command, ['pipe', 'pipe', 'ignore']);
    for (const socket of [this.#child.stdin, this.#child.stdout]) makeBlocking(socket);
  }

  get id(): number | undefined {
    return this.#child.pid;
  }

  close(): void {
    for (const socket of [this.#child.stdin, this.#child.stdout]) socket?.destroy();
  }

  /** A shell speaks of a program that a signal has killed. */
  run(line: string): { status: number; hasSpoken: boolean } | 'was dead' | 'has died' {
    const [requests, replies] = [this.#child.stdin, this.#child.stdout].map(descriptorOf);
    if (requests === undefined || replies === undefined) return 'was dead';
    try {
      disk.writeFileSync(requests, `{ ${line}; } 2>&1; echo "=$?"\n`);
    } catch {
      return 'was dead';
    }
    let reply = '';
    while (!LAST_LINE.test(reply)) {
      const bytes = receive(replies);
      if (bytes?.length === 0) return 'has died';
      reply += bytes?.toString('latin1') ?? '';
    }
    return { status: Number(LAST_LINE.exec(reply)![2]), hasSpoken: !reply.startsWith('=') };
  }
}

/** The same job under its program's own name, if that makes no difference: for a script, and for one on the `PATH`. */
function withoutName(
  job: ProgramCommand,
  { PATH = environment.PATH ?? '' }: NodeJS.ProcessEnv,
): ProgramCommand | undefined {
  const { program, exec } = job;
  if (exec === program) return job;
  const holdsIt = (folder: string): boolean =>
    !folder.startsWith('/') || disk.existsSync(`${folder}/${exec}`);
  if (!exec.includes('/') && `${PATH.split(':').find(holdsIt)}/${exec}` === program)
    return { ...job, program: exec };
  try {
    return startOf(program).startsWith('#!') ? { ...job, exec: program } : undefined;
  } catch {
    return undefined; // It may be allowed to run, and not to be read.
  }
}

/** A job as the last words of another program's command, such as a tracer's. It keeps its name. */
export function asWords(job: ProgramCommand, env: NodeJS.ProcessEnv = {}): string[] {
  const plain = withoutName(job, env);
  return plain
    ? [plain.program, ...job.args]
    : [BASH, '-p', '-c', 'exec -a "$0" -- "$@"', job.exec, job.program, ...job.args];
}

function hasComplaint(file: string): boolean {
  const size = disk.existsSync(file) ? disk.statSync(file).size : Infinity;
  return size < 65_536 && disk.readFileSync(file, 'latin1').includes(LAUNCHER);
}

/** The shells of one thread, each of which is started when a job first needs it. */
export class Shells {
  readonly #shells = new Map<string, Shell | undefined>();

  /** `tracer` is the start of a command that runs a shell in its own process. */
  constructor(private readonly tracer: readonly string[] = []) {}

  get ids(): string[] {
    return [...this.#shells.values()].flatMap((shell) => (shell ? String(shell.id) : []));
  }

  /** Runs a job to its end. Undefined if no shell could take it. */
  run(job: ProgramCommand, circumstances: Circumstances): ProgramEnding | undefined {
    const { timeoutMs, env = {} } = circumstances;
    const fits =
      timeoutMs === undefined &&
      Object.keys(env).every(isPlainName) &&
      ![job.program, job.exec].some((word) => word.startsWith('-'));
    if (!fits) return undefined;
    // Dash forks faster, but cannot set a program's name, and drops the variables whose names it could not use.
    const plain = hasOddNames ? undefined : withoutName(job, env);
    const file = plain && this.#shellAt(DASH) ? DASH : BASH;
    const reply = this.#shellAt(file)?.run(lineFor(plain ?? job, circumstances));
    if (typeof reply === 'string') this.#shells.delete(file);
    if (reply === undefined || reply === 'was dead') return undefined;
    if (reply === 'has died')
      return { status: null, signal: null, error: 'the process that starts programs was killed' };
    const { status, hasSpoken } = reply;
    if (!hasSpoken || status <= 128) return { status, signal: null, error: undefined };
    const [name] = Object.entries(constants.signals).find(([, number]) => number === status - 128) ?? [];
    return { status: null, signal: name ?? `signal ${status - 128}`, error: undefined };
  }

  close(): void {
    for (const shell of this.#shells.values()) shell?.close();
    this.#shells.clear();
  }

  #shellAt(file: string): Shell | undefined {
    if (!this.#shells.has(file))
      this.#shells.set(file, disk.existsSync(file) ? new Shell(file, this.tracer) : undefined);
    return this.#shells.get(file);
  }
}

const shells = new Shells();

/** Runs a job to its end. What the shell cannot start is left to Node, which knows why. */
export function launch(job: ProgramCommand, circumstances: Circumstances): ProgramEnding {
  const [, , stderr] = circumstances.streams;
  const ending = shells.run(job, circumstances);
  if (ending && !(ending.status && hasComplaint(stderr))) return ending;
  if (ending) disk.writeFileSync(stderr, '');
  return throughNode(job, circumstances);
}
