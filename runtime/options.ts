import { existsSync, readFileSync } from 'node:fs';
import path from 'node:path';
import { isatty } from 'node:tty';
import { closest } from './spelling.js';
import { usableCores } from './shared/cores.js';

export interface Options {
  /** Local ones. With 0 and no cluster, every call runs in place. */
  workers: number;
  /** Whether to list, at exit, the calls that ran on the main thread. */
  report: boolean;
  /** The folder in which calls are recorded, to be replayed by a later run. */
  checkpoint?: string | undefined;
  /** In bytes. */
  checkpointLimit?: number | undefined;
  /** For how many milliseconds the workers wait for another run. With 0 they end with this one. */
  warm?: number | undefined;
  /** In bytes, for all the user's resident processes. */
  warmLimit?: number | undefined;
  /** The file for a trace of the run. */
  trace: string | undefined;
  /** Whether to say, at exit, where workers were idle and why. */
  explain?: boolean | undefined;
  /** Whether to serve a live page. */
  monitor?: boolean | undefined;
  /** Whether to leave out the progress line and, unless it is asked for, the report. */
  quiet?: boolean | undefined;
  /** The URL of the broker through which remote workers are found. */
  cluster?: string | undefined;
  clusterCa?: string | undefined;
  clusterCert?: string | undefined;
  clusterKey?: string | undefined;
  /** In seconds. */
  clusterWait?: number | undefined;
  allowUnauthenticated?: boolean | undefined;
  withhold?: string[] | undefined;
}

/** With what only `run --watch` can give: the number of its process, with which the warm workers end. */
export interface RunOptions extends Options {
  watcher?: number | undefined;
}

interface Setting<T> {
  readonly variable: string;
  readonly expected: string;
  /** Undefined for a bad value. Takes text, or a value from JSON. */
  parse(value: unknown): T | undefined;
}

export const CONFIG_FILE = 'superscalar.config.json';
/** Overrides a cluster that the environment or the file names. */
export const NO_CLUSTER = 'off';
const MOST_WORKERS = 1024;
const UNIT_MS: Readonly<Record<string, number>> = { ms: 1, s: 1000, m: 60_000, min: 60_000, h: 3_600_000 };
const LONGEST_WARM_MS = 7 * 24 * UNIT_MS.h;
/** Only `superscalar deploy` reads it. */
export const DEPLOY_KEY = 'deploy';
/** In the configuration, these are relative to its file. */
const PATH_KEYS = ['checkpoint', 'clusterCa', 'clusterCert', 'clusterKey'] as const;

function pathOf(variable: string, what: string): Setting<string> {
  return {
    variable,
    expected: `the path of ${what}`,
    parse: (value) => (typeof value === 'string' && /^[^\0]+$/.test(value) ? value : undefined),
  };
}

function onOrOff(variable: string): Setting<boolean> {
  return {
    variable,
    expected: 'true or false (or 1 or 0)',
    parse(value) {
      const text = typeof value === 'string' ? value.trim().toLowerCase() : JSON.stringify(value);
      if (text === 'true' || text === '1') return true;
      return text === 'false' || text === '0' ? false : undefined;
    },
  };
}

function sizeOf(variable: string): Setting<number> {
  return {
    variable,
    expected: 'a size, such as 500MB or 20GB',
    parse(value) {
      const text = typeof value === 'string' ? value : JSON.stringify(value);
      const match = /^\s*(\d+(?:\.\d+)?)\s*(?:([kmgt])(i?))?b?\s*$/.exec(text.toLowerCase());
      const bytes = match && Number(match[1]) * (match[3] ? 1024 : 1000) ** ' kmgt'.indexOf(match[2] ?? ' ');
      return bytes !== null && bytes >= 1 ? Math.round(bytes) : undefined;
    },
  };
}

export const SETTINGS: { readonly [Key in keyof Required<Options>]: Setting<Options[Key]> } = {
  workers: {
    variable: 'SUPERSCALAR_WORKERS',
    expected: `a whole number from 0 to ${MOST_WORKERS}`,
    parse(value) {
      const count = typeof value === 'string' && /^\s*\d+\s*$/.test(value) ? Number(value) : value;
      const isValid =
        typeof count === 'number' && Number.isInteger(count) && count >= 0 && count <= MOST_WORKERS;
      return isValid ? count : undefined;
    },
  },
  report: onOrOff('SUPERSCALAR_REPORT'),
  checkpoint: pathOf('SUPERSCALAR_CHECKPOINT', 'a folder'),
  checkpointLimit: sizeOf('SUPERSCALAR_CHECKPOINT_LIMIT'),
  warm: {
    variable: 'SUPERSCALAR_WARM',
    expected: 'a time with its unit, such as 90s, 10m or 2h, of up to 168h; or off',
    parse(value) {
      const text = typeof value === 'string' ? value.trim().toLowerCase() : JSON.stringify(value);
      if (['off', 'false', '0'].includes(text)) return 0;
      const match = /^(\d+(?:\.\d+)?) ?(ms|s|m|min|h)$/.exec(text);
      const ms = match ? Number(match[1]) * UNIT_MS[match[2]] : Infinity;
      return ms <= LONGEST_WARM_MS ? ms : undefined;
    },
  },
  warmLimit: sizeOf('SUPERSCALAR_WARM_LIMIT'),
  trace: {
    variable: 'SUPERSCALAR_TRACE',
    expected: 'the name of a file',
    parse: (value) => (typeof value === 'string' && value !== '' ? value : undefined),
  },
  explain: onOrOff('SUPERSCALAR_EXPLAIN'),
  monitor: onOrOff('SUPERSCALAR_MONITOR'),
  quiet: onOrOff('SUPERSCALAR_QUIET'),
  cluster: {
    variable: 'SUPERSCALAR_CLUSTER',
    expected:
      'the URL of a Redis or Valkey server, such as redis://127.0.0.1:6379, or rediss:// for TLS, or off',
    parse(value) {
      if (value === NO_CLUSTER) return value;
      const text = typeof value === 'string' ? value.trim().replace(/^valkey/i, 'redis') : '';
      const url = URL.canParse(text) ? new URL(text) : undefined;
      const isValid = url && /^rediss?:$/.test(url.protocol) && url.hostname && /^\/?\d*$/.test(url.pathname);
      return isValid && !url.search && !url.hash ? url.href : undefined;
    },
  },
  clusterCa: pathOf('SUPERSCALAR_CLUSTER_CA', 'a certificate'),
  clusterCert: pathOf('SUPERSCALAR_CLUSTER_CERT', 'a certificate'),
  clusterKey: pathOf('SUPERSCALAR_CLUSTER_KEY', 'a private key'),
  clusterWait: {
    variable: 'SUPERSCALAR_CLUSTER_WAIT',
    expected: 'a number of seconds',
    parse(value) {
      const seconds =
        typeof value === 'string' && /^\s*\d+(\.\d+)?\s*s?\s*$/.test(value) ? parseFloat(value) : value;
      return typeof seconds === 'number' && seconds >= 0 ? seconds : undefined;
    },
  },
  allowUnauthenticated: onOrOff('SUPERSCALAR_ALLOW_UNAUTHENTICATED'),
  withhold: {
    variable: 'SUPERSCALAR_WITHHOLD',
    expected: 'names of environment variables, such as GITHUB_TOKEN,AWS_*',
    parse(value) {
      const names: unknown = typeof value === 'string' ? value.split(/[\s,;]+/).filter(Boolean) : value;
      const isName = (name: unknown): name is string => typeof name === 'string' && /^[\w*.-]+$/.test(name);
      return Array.isArray(names) && names.every(isName) ? names : undefined;
    },
  },
};

/** The command and the runtime's bundle each have a copy of this module. */
const FLAGS = Symbol.for('superscalar.flags');

/** How `superscalar run` passes its flags without the program seeing them. */
export function setFlags(given: Partial<RunOptions>): void {
  Reflect.defineProperty(process, FLAGS, { value: given, configurable: true });
}

/** Flags, then the environment, then the nearest configuration file. A bad value ends the process. */
export function readOptions(): RunOptions & { readonly reportsUnasked?: true } {
  const flags = (Reflect.get(process, FLAGS) ?? {}) as Partial<RunOptions>;
  const { file, config } = nearestConfig();

  function choose<Key extends keyof Options>(key: Key): Options[Key] | undefined {
    const setting: Setting<Options[Key]> = SETTINGS[key];
    const parse = (value: unknown, origin: string): Options[Key] =>
      setting.parse(value) ??
      refuse(
        `${origin} must be ${setting.expected}, not ${JSON.stringify(value).replace(/(\/\/|^").*@/, '$1...@')}.`,
      );
    const configured = key in config ? parse(config[key], `${file}: "${key}"`) : undefined;
    const variable = process.env[setting.variable];
    return flags[key] ?? (variable ? parse(variable, setting.variable) : configured);
  }

  for (const key of PATH_KEYS)
    if (file && SETTINGS[key].parse(config[key]))
      config[key] = path.resolve(path.dirname(file), config[key] as string);
  const [explain, quiet, url] = [choose('explain'), choose('quiet'), choose('cluster')];
  const cluster = url === NO_CLUSTER ? undefined : url;
  return {
    workers: choose('workers') ?? (cluster ? 0 : usableCores()),
    report: choose('report') ?? (isatty(2) && !quiet && !explain),
    ...(choose('report') === undefined && isatty(2) && { reportsUnasked: true }),
    checkpoint: choose('checkpoint'),
    checkpointLimit: choose('checkpointLimit'),
    warm: choose('warm'),
    warmLimit: choose('warmLimit'),
    watcher: flags.watcher,
    trace: choose('trace'),
    explain,
    monitor: choose('monitor'),
    quiet,
    cluster,
    clusterCa: choose('clusterCa'),
    clusterCert: choose('clusterCert'),
    clusterKey: choose('clusterKey'),
    clusterWait: choose('clusterWait'),
    allowUnauthenticated: choose('allowUnauthenticated'),
    withhold: choose('withhold'),
  };
}

/** The one above the working directory, or else above the program. Its keys are known ones. */
export function nearestConfig(): { file: string | undefined; config: Record<string, unknown> } {
  const file = findConfig(process.cwd()) ?? findConfig(path.dirname(path.resolve(process.argv[1] ?? '.')));
  return { file, config: file === undefined ? {} : readConfig(file) };
}

export function findConfig(folder: string): string | undefined {
  const file = path.join(folder, CONFIG_FILE);
  if (process.permission?.has('fs.read', file) !== false && existsSync(file)) return file;
  return path.dirname(folder) === folder ? undefined : findConfig(path.dirname(folder));
}

function readConfig(file: string): Record<string, unknown> {
  let config: unknown;
  try {
    config = JSON.parse(new TextDecoder().decode(readFileSync(file)));
  } catch (error) {
    refuse(`${file} cannot be read as JSON: ${String(error).replace(/\s+/g, ' ')}`);
  }
  if (typeof config !== 'object' || config === null || Array.isArray(config)) {
    refuse(`${file} must hold an object, such as { "workers": 4 }.`);
  }
  const keys = [...Object.keys(SETTINGS), DEPLOY_KEY];
  const unknown = Object.keys(config).find((key) => key !== '$schema' && !keys.includes(key));
  if (unknown !== undefined) {
    const guess = closest(unknown, keys);
    const advice = guess ? `Did you mean "${guess}"?` : `The keys are ${keys.join(', ')}.`;
    refuse(`${file}: unknown key ${JSON.stringify(unknown)}. ${advice}`);
  }
  return { ...config };
}

export function refuse(message: string): never {
  process.stderr.write(`superscalar: ${message}\n`);
  process.exit(2);
}
