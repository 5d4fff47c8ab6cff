// The computation module: runs a program or a function in a staged folder, and reads its results.
import { closeSync, existsSync, fstatSync, openSync, readSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { inspect } from 'node:util';
import { ExperimentError, isValue, type Value, type Values } from '../experiments/runs.js';
import { findPrograms } from '../../effects/sandbox/processes.js';
import { type ProgramEnding, launch } from '../../effects/sandbox/launcher.js';
import { FAILED_REMOTELY, type Relocated, remoteWorker } from '../remote.js';
import { type Computation, HOME, type ResultSource, STDERR, STDOUT } from './modules.js';
import { fill } from './template.js';

export type UserFunction = (values: never, folder: string) => unknown;

/** A computation with its values filled in. The study's folder is still a mark, so that it can be moved. */
export interface ModuleInvocation {
  readonly words: readonly string[];
  readonly env: Readonly<Record<string, string>>;
}

const HOME_MARK = '\0study\0';
const MOST_RESULT_BYTES = 256 << 20;
const SHOWN_BYTES = 4096;
const SHOWN_LINES = 10;
const SEE_FOLDER = "The run's folder has its inputs and all that it wrote.";

export function invocationOf({ command = [], env = {} }: Computation, values: Values): ModuleInvocation {
  const all = { ...values, [HOME]: HOME_MARK };
  const words = command.map((word) => fill(word, all));
  // As in a shell, a name with a slash is a path. Here it starts from the study.
  if (words[0]?.includes('/') && !words[0].startsWith(HOME_MARK) && !path.isAbsolute(words[0]))
    words[0] = `${HOME_MARK}/${path.posix.normalize(words[0])}`;
  return {
    words,
    env: Object.fromEntries(Object.entries(env).map(([name, text]) => [name, fill(text, all)])),
  };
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
  /** Makes a new folder with the run's inputs. */
  stage(): string;
}

export function runProgram(
  computation: Computation,
  { words, env }: ModuleInvocation,
  place: RunPlace,
): Values {
  const { home } = place;
  const remote = remoteWorker();
  let folder = '';
  let marker = '';
  const [program, ...args] = words.map((word) => withHome(word, home));
  const { timeout, stdin, depends = [] } = computation;
  const variables = Object.entries(env).map(([name, text]) => [name, withHome(text, home)]);
  if ([program, ...args, ...variables.flat()].some((word) => word.includes('\0')))
    throw new ExperimentError('Its command would hold the character NUL.', 'Pass that value in a file.');
  const start = ({ command, env }: Pick<Relocated, 'command' | 'env'>): ProgramEnding => {
    folder = place.stage();
    marker = place.marker ?? folder;
    const inFolder = (name: string): string => path.join(folder, name);
    const streams = [stdin && inFolder(stdin), inFolder(STDOUT), inFolder(STDERR)] as const;
    return launch(command, { folder, marker, env, streams, timeoutMs: timeout && Math.ceil(timeout * 1000) });
  };
  const job = { command: { program, exec: program, args }, env: Object.fromEntries(variables) };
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
    stopDescendants(marker);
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
    const tail = endOf(path.join(folder, STDERR), SHOWN_BYTES)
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
  return readResults(
    computation,
    folder,
    once(() => parseObject(textOf(folder, STDOUT), 'What it printed')),
  );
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

export function runFunction(
  computation: Computation,
  call: UserFunction,
  values: Values,
  folder: string,
): Values {
  let returned: unknown;
  try {
    returned = call(values as never, folder);
  } catch (error) {
    // Our own frames differ from thread to thread.
    const trace = inspect(error).replace(/\n +at runFunction .*(\n +at .*?(?=( \{)?$))*/gm, '');
    writeFileSync(path.join(folder, STDERR), `${trace}\n`);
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
  return readResults(computation, folder, () => Object(returned) as Record<string, unknown>);
}

function once<T>(make: () => T): () => T {
  let value: T | undefined;
  return () => (value ??= make());
}

function endOf(file: string, mostBytes: number): string {
  const descriptor = openSync(file, 'r');
  const { size } = fstatSync(descriptor);
  const bytes = Buffer.alloc(Math.min(size, mostBytes));
  readSync(descriptor, bytes, { position: size - bytes.length });
  closeSync(descriptor);
  return new TextDecoder().decode(bytes);
}

function textOf(folder: string, name: string): string {
  const file = path.join(folder, name);
  if (!existsSync(file)) throw new ExperimentError(`It left no file ${name}.`, SEE_FOLDER);
  return endOf(file, MOST_RESULT_BYTES);
}

/** The whole text, or else its last line, since programs often print their progress first. */
function parseObject(text: string, what: string): Record<string, unknown> {
  for (const candidate of [text, text.trimEnd().split('\n').at(-1)!]) {
    try {
      return Object(JSON.parse(candidate)) as Record<string, unknown>;
    } catch {
      continue;
    }
  }
  throw new ExperimentError(
    `${what} is not JSON, and does not end with a line of JSON.`,
    'Give the results as {"name": 1.5}, or give each a "pattern" that finds it.',
  );
}

function match(name: string, { file = STDOUT, pattern }: ResultSource, text: string): Value {
  const found = [...text.matchAll(new RegExp(pattern!, 'gm'))].at(-1);
  if (!found) throw new ExperimentError(`The pattern for ${name} matches nothing in ${file}.`, SEE_FOLDER);
  const word = (found[1] ?? found[0]).trim();
  // Fortran writes the exponent of a double with D.
  return /^[-+]?(\d+\.?\d*|\.\d+)([ed][-+]?\d+)?$/i.test(word) ? Number(word.replace(/d/i, 'e')) : word;
}

function readResults(
  { results = {}, outputs = [] }: Computation,
  folder: string,
  given: () => Record<string, unknown>,
): Values {
  const missing = outputs.find((name) => !existsSync(path.join(folder, name)));
  if (missing !== undefined) throw new ExperimentError(`It left no file ${missing}.`, SEE_FOLDER);
  const valueOf = (name: string, source: ResultSource): Value => {
    const { file, pattern } = source;
    const holder =
      pattern !== undefined
        ? { [name]: match(name, source, textOf(folder, file ?? STDOUT)) }
        : file
          ? parseObject(textOf(folder, file), file)
          : given();
    const value = Object.hasOwn(holder, name) ? holder[name] : undefined;
    if (isValue(value)) return value === 0 ? 0 : value;
    throw new ExperimentError(
      value === undefined
        ? `It gave no result called ${name}.`
        : `It gave ${inspect(value).slice(0, 80)} for the result ${name}.`,
      'Each name under "results" needs a finite number, text, true or false. Put anything else in a file.',
    );
  };
  return Object.fromEntries(Object.entries(results).map(([name, source]) => [name, valueOf(name, source)]));
}
