// The flags that this process was started with, wherever they were given.
import { readFileSync } from 'node:fs';

const LONG_NAMES: Readonly<Record<string, string>> = {
  '-C': '--conditions',
  '-e': '--eval',
  '-p': '--print',
  '-pe': '--print',
  '-r': '--require',
  '--loader': '--experimental-loader',
};

/** These run code of the user's before the program. */
const PRELOADS = /^--(require|import|experimental-loader)=/;

/**
 * These say how the process starts, give it its environment, or make it write reports of its own. Every other flag,
 * known to us or not, may change what code does.
 */
const PROCESS_ONLY =
  /^--(eval|print|input-type|entry-url|interactive|check|run|(experimental-)?test|bench|watch|inspect|debug-port|(cpu-|heap-)?prof|heapsnapshot|env-file|experimental-(default-)?config-file|(build-)?snapshot|trace-(?!warnings|deprecation)[\w-]+)(-|=|$)/;

/** As Node splits `NODE_OPTIONS`: at spaces outside double quotes, within which a backslash escapes. */
function splitOptions(text: string): string[] {
  return (text.match(/(?:"(?:\\.|[^"\\])*"|[^ "])+/gs) ?? []).map((word) =>
    word.replace(/"((?:\\.|[^"\\])*)"/gs, (_, quoted: string) => quoted.replace(/\\(.)/gs, '$1')),
  );
}

/** Makes each flag one word, `--name` or `--name=value`. */
function normalise(words: readonly string[]): string[] {
  const flags: string[] = [];
  for (const word of words) {
    if (word.startsWith('-'))
      flags.push(word.replace(/^[^=]+/, (name) => LONG_NAMES[name] ?? name.replaceAll('_', '-')));
    else if (flags.length > 0) flags[flags.length - 1] += `=${word}`;
  }
  return flags;
}

function configuredFlags(flags: readonly string[]): string[] {
  const given = flags.findLast((flag) => /^--experimental-(default-)?config-file/.test(flag));
  if (given === undefined) return [];
  const file = /=(.*)/s.exec(given)?.[1] ?? 'node.config.json';
  const { nodeOptions = {} } = JSON.parse(readFileSync(file, 'utf8')) as { nodeOptions?: object };
  return Object.entries(nodeOptions).flatMap(([name, values]) =>
    [values as string | number | boolean]
      .flat()
      .map((value) => (typeof value === 'boolean' ? `--${value ? '' : 'no-'}${name}` : `--${name}=${value}`)),
  );
}

/** In Node's order, so that a later flag overrides an earlier one. */
export function readFlags(execArgv: readonly string[], nodeOptions = ''): string[] {
  const commandLine = normalise(execArgv);
  return [...configuredFlags(commandLine), ...normalise(splitOptions(nodeOptions)), ...commandLine];
}

/** Read at once, since a program may set both for its children. */
const FLAGS = readFlags(process.execArgv, process.env.NODE_OPTIONS);

/** For the threads and processes that we start. A preload's effects must happen only once. */
export const INHERITED_FLAGS = FLAGS.filter((flag) => !PRELOADS.test(flag) && !PROCESS_ONLY.test(flag));

export function valuesOfFlag(name: string, flags: readonly string[] = FLAGS): string[] {
  return flags.filter((flag) => flag.startsWith(`${name}=`)).map((flag) => flag.slice(name.length + 1));
}

/** For a switch, such as `addons`, that `--no-addons` turns off. Undefined if it is not given. */
export function switchOf(name: string): boolean | undefined {
  const last = FLAGS.findLast((flag) => flag === `--${name}` || flag === `--no-${name}`);
  return last === undefined ? undefined : last === `--${name}`;
}

/** The environment for those threads and processes. */
export function inheritedEnvironment(): NodeJS.ProcessEnv {
  const { NODE_OPTIONS: _, ...others } = process.env;
  return others;
}

/** The conditions for `exports` and `imports`, beside `import` or `require`. */
export function activeConditions(): string[] {
  return [
    'node',
    ...(switchOf('addons') === false ? [] : ['node-addons']),
    ...(process.features.require_module ? ['module-sync'] : []),
    ...valuesOfFlag('--conditions'),
  ];
}

export function preservesSymlinks(): boolean {
  return switchOf('preserve-symlinks') ?? process.env.NODE_PRESERVE_SYMLINKS === '1';
}
