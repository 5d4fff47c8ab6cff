// Computing modules: a program or a function, run in a staged folder.
import { writeFileSync } from 'node:fs';
import path from 'node:path';
import { inspect } from 'node:util';
import { type ComponentInvocation, invoke } from '../component.js';
import { inEnvironment, type JobEnvironment } from '../environments.js';
import { ExperimentError } from '../experiments/runs.js';
import { launchWatched, type Uses } from '../reads/index.js';
import { FAILED_REMOTELY, type Relocated, remoteWorker } from '../remote.js';
import { readDuration, threadVariables } from '../resources.js';
import type { PlainValues, Values } from '../values.js';
import { launch, type ProgramEnding } from '../../effects/sandbox/launcher.js';
import { type Computation, type ComputingModule, HOME, STDERR } from './modules.js';
import { endOf, SEE_FOLDER } from './results.js';
import { fill } from './template.js';

export type UserFunction = (values: never, folder: string) => unknown;

/** A computation with its values filled in. The study's folder is still a mark, so that it can be moved. */
export interface ModuleInvocation extends Partial<
  Pick<ComponentInvocation, 'stdin' | 'stdout' | 'stderr' | 'timeout' | 'makes'>
> {
  readonly words: readonly string[];
  readonly env: Readonly<Record<string, string>>;
}

const HOME_MARK = '\0study\0';
const SHOWN_BYTES = 4096;
const SHOWN_LINES = 10;

export function invocationOf(module: ComputingModule, values: Values, home: string): ModuleInvocation {
  const { command = [], component } = module;
  const all = { ...values, [HOME]: HOME_MARK };
  const change = (texts: Readonly<Record<string, string>> = {}, by: (text: string) => string) =>
    Object.fromEntries(Object.entries(texts).map(([name, text]) => [name, by(text)]));
  const env = change(module.env, (text) => fill(text, all));
  if (component) {
    const given = change(module.with, (text) => fill(text, all));
    const { words, stdin, stdout, stderr, timeout, makes, env: own } = invoke(component, given, home);
    const mark = (text: string): string =>
      text === home ? HOME_MARK : text.replaceAll(`${home}/`, `${HOME_MARK}/`);
    const outside = [stdout, stderr, ...makes].find(
      (name) => name && /^(\/|\0|\.\.(\/|$))/.test(path.normalize(name)),
    );
    if (outside)
      throw new ExperimentError(
        `${component.name} is to write ${withHome(outside, home)}.`,
        "Give a name inside the run's folder.",
      );
    return {
      words: words.map(mark),
      env: { ...change(own, mark), ...env },
      stdin,
      stdout,
      stderr,
      timeout,
      makes,
    };
  }
  const words = command.map((word) => fill(word, all));
  // As in a shell, a name with a slash is a path. Here it starts from the study.
  if (words[0]?.includes('/') && !words[0].startsWith(HOME_MARK) && !path.isAbsolute(words[0]))
    words[0] = `${HOME_MARK}/${path.posix.normalize(words[0])}`;
  return { words, env };
}

export function withHome(text: string, home: string): string {
  return text.replaceAll(HOME_MARK, () => home);
}

/** The paths in the study's folder that a command names. */
export function pathsNamed({ words }: ModuleInvocation): string[] {
  return words.filter((word) => word.includes(`${HOME_MARK}/`)).map((word) => word.split(`${HOME_MARK}/`)[1]);
}

/** Where a program runs. */
export interface RunPlace {
  /** The study's folder. */
  readonly home: string;
  readonly marker: string | undefined;
  /** The skeletons, filled in. */
  readonly filled: readonly Buffer[];
  readonly cores: number | undefined;
  readonly stdout: string;
  readonly environment: JobEnvironment | undefined;
  /** Gives the folder, as the module is to find it. */
  stage(): string;
}

/** The words and the variables with which a program starts on the master. */
export function commandOf({ words, env }: ModuleInvocation, home: string, cores: number | undefined) {
  const variables = Object.entries(env).map(([name, text]) => [name, withHome(text, home)] as const);
  return {
    command: words.map((word) => withHome(word, home)),
    env: { ...(cores && threadVariables(cores)), ...Object.fromEntries(variables) },
  };
}

/** Gives what it has used, if that could be watched. */
export function runProgram(
  computation: Computation,
  module: ComputingModule,
  invocation: ModuleInvocation,
  place: RunPlace,
): Uses | undefined {
  const { home } = place;
  const { words, stderr = STDERR } = invocation;
  const { stdin = invocation.stdin, timeout = readDuration(invocation.timeout ?? '') } = module;
  const { depends = [] } = computation;
  const remote = remoteWorker();
  if (place.environment) remote?.leaveToMaster('runs in a conda environment or a container');
  let folder = '';
  let uses: Uses | undefined;
  const {
    command: [program, ...args],
    env: variables,
  } = commandOf(invocation, home, place.cores);
  if ([program, ...args, ...Object.values(variables)].some((word) => word.includes('\0')))
    throw new ExperimentError('Its command would hold the character NUL.', 'Pass that value in a file.');
  const start = ({ command, env }: Pick<Relocated, 'command' | 'env'>): ProgramEnding => {
    folder = place.stage();
    const marker = place.marker ?? folder;
    const inFolder = (name: string): string => path.resolve(folder, withHome(name, home));
    const streams = [stdin && inFolder(stdin), inFolder(place.stdout), inFolder(stderr)] as const;
    const circumstances = { folder, marker, env, streams, timeoutMs: timeout && Math.ceil(timeout * 1000) };
    if (remote) return launch(command, circumstances);
    const ending = launchWatched(
      inEnvironment(place.environment, command, { folder, home, env }),
      circumstances,
    );
    uses = ending.uses;
    return ending;
  };
  const job = { command: { program, exec: program, args }, env: variables };
  const paths = depends.map((given) => path.resolve(home, given));
  const {
    status,
    signal,
    error: code,
  } = remote ? remote.run({ ...job, home, paths, texts: place.filled.map(String) }, start) : start(job);
  // The worker may lack something that the master has.
  if (status !== 0 && code !== 'ETIMEDOUT' && computation.requires === undefined)
    remote?.leaveToMaster(FAILED_REMOTELY);
  if (code === 'ETIMEDOUT') {
    throw new ExperimentError(
      `It was stopped after ${timeout} s.`,
      'Raise the "timeout", if it needs longer.',
    );
  }
  if (code !== undefined) {
    throw new ExperimentError(
      `The program ${words[0].replace(`${HOME_MARK}/`, './')} cannot be started (${code}).`,
      'Name an executable on the PATH, or beside the study as ./NAME. A script needs a #! line, and LF line ends.',
    );
  }
  if (status !== 0) {
    const tail = endOf(path.join(folder, stderr), SHOWN_BYTES)
      .trimEnd()
      .split('\n')
      .slice(-SHOWN_LINES)
      .filter(Boolean);
    const ending = signal ? `It was killed by ${signal}.` : `It exited with status ${status}.`;
    throw new ExperimentError(
      [ending, ...tail.map((line) => `  | ${line.slice(0, 300)}`)].join('\n'),
      SEE_FOLDER,
    );
  }
  return uses;
}

export function runFunction(call: UserFunction, values: PlainValues, folder: string): object {
  let returned: unknown;
  try {
    returned = call(values as never, folder);
  } catch (error) {
    // Our own frames differ from thread to thread.
    const trace = inspect(error).replace(/\n +at runFunction .*(\n +at .*?(?=( \{)?$))*/gm, '');
    writeFileSync(path.join(folder, STDERR), `${trace}\n`, { flag: 'a' });
    throw new ExperimentError(
      `It threw ${error instanceof Error ? String(error) : inspect(error)}`,
      `${STDERR} in the run's folder has the stack.`,
    );
  }
  if (returned instanceof Promise) {
    returned.catch(() => {});
    throw new ExperimentError(
      'It returned a promise.',
      'Make the function synchronous, or run it as a command.',
    );
  }
  return Object(returned) as object;
}
