import { existsSync, readFileSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import path from 'node:path';
import { isatty } from 'node:tty';
import { closest } from './spelling.js';

export interface Options {
  /** With 0, every call runs in place. */
  workers: number;
  /** Whether to list, at exit, the calls that ran on the main thread. */
  report: boolean;
  /** The folder in which calls are recorded, to be replayed by a later run. */
  checkpoint?: string | undefined;
  /** In bytes. */
  checkpointLimit?: number | undefined;
  /** The file for a trace of the run. */
  trace: string | undefined;
  /** Whether to say, at exit, where workers were idle and why. */
  explain?: boolean | undefined;
  /** Whether to serve a live page. */
  monitor?: boolean | undefined;
  /** Whether to leave out the progress line and, unless it is asked for, the report. */
  quiet?: boolean | undefined;
}

interface Setting<T> {
  readonly variable: string;
  readonly expected: string;
  /** Undefined for a bad value. Takes text, or a value from JSON. */
  parse(value: unknown): T | undefined;
}

const CONFIG_FILE = 'superscalar.config.json';
const MOST_WORKERS = 1024;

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
  checkpoint: {
    variable: 'SUPERSCALAR_CHECKPOINT',
    expected: 'the path of a folder',
    parse: (value) => (typeof value === 'string' && /^[^\0]+$/.test(value) ? value : undefined),
  },
  checkpointLimit: {
    variable: 'SUPERSCALAR_CHECKPOINT_LIMIT',
    expected: 'a size, such as 500MB or 20GB',
    parse(value) {
      const text = typeof value === 'string' ? value : JSON.stringify(value);
      const match = /^\s*(\d+(?:\.\d+)?)\s*(?:([kmgt])(i?))?b?\s*$/.exec(text.toLowerCase());
      const bytes = match && Number(match[1]) * (match[3] ? 1024 : 1000) ** ' kmgt'.indexOf(match[2] ?? ' ');
      return bytes !== null && bytes >= 1 ? Math.round(bytes) : undefined;
    },
  },
  trace: {
    variable: 'SUPERSCALAR_TRACE',
    expected: 'the name of a file',
    parse: (value) => (typeof value === 'string' && value !== '' ? value : undefined),
  },
  explain: onOrOff('SUPERSCALAR_EXPLAIN'),
  monitor: onOrOff('SUPERSCALAR_MONITOR'),
  quiet: onOrOff('SUPERSCALAR_QUIET'),
};

/** The command and the runtime's bundle each have a copy of this module. */
const FLAGS = Symbol.for('superscalar.flags');

/** How `superscalar run` passes its flags without the program seeing them. */
export function setFlags(given: Partial<Options>): void {
  Reflect.defineProperty(process, FLAGS, { value: given, configurable: true });
}

/** Flags, then the environment, then the nearest configuration file. A bad value ends the process. */
export function readOptions(): Options {
  const flags = (Reflect.get(process, FLAGS) ?? {}) as Partial<Options>;
  const file = findConfig(process.cwd()) ?? findConfig(path.dirname(path.resolve(process.argv[1] ?? '.')));
  const config = file === undefined ? {} : readConfig(file);

  function choose<Key extends keyof Options>(key: Key): Options[Key] | undefined {
    const setting: Setting<Options[Key]> = SETTINGS[key];
    const parse = (value: unknown, origin: string): Options[Key] =>
      setting.parse(value) ?? refuse(`${origin} must be ${setting.expected}, not ${JSON.stringify(value)}.`);
    const configured = key in config ? parse(config[key], `${file}: "${key}"`) : undefined;
    const variable = process.env[setting.variable];
    return flags[key] ?? (variable ? parse(variable, setting.variable) : configured);
  }

  if (file && SETTINGS.checkpoint.parse(config.checkpoint))
    config.checkpoint = path.resolve(path.dirname(file), config.checkpoint as string);
  const [explain, quiet] = [choose('explain'), choose('quiet')];
  return {
    workers: choose('workers') ?? availableParallelism(),
    report: choose('report') ?? (isatty(2) && !quiet && !explain),
    checkpoint: choose('checkpoint'),
    checkpointLimit: choose('checkpointLimit'),
    trace: choose('trace'),
    explain,
    monitor: choose('monitor'),
    quiet,
  };
}

function findConfig(folder: string): string | undefined {
  const file = path.join(folder, CONFIG_FILE);
  if (existsSync(file)) return file;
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
  const keys = Object.keys(SETTINGS);
  const unknown = Object.keys(config).find((key) => key !== '$schema' && !keys.includes(key));
  if (unknown !== undefined) {
    const guess = closest(unknown, keys);
    const advice = guess ? `Did you mean "${guess}"?` : `The keys are ${keys.join(', ')}.`;
    refuse(`${file}: unknown key ${JSON.stringify(unknown)}. ${advice}`);
  }
  return { ...config };
}

function refuse(message: string): never {
  process.stderr.write(`superscalar: ${message}\n`);
  process.exit(2);
}
