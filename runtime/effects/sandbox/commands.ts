// Reads the arguments of `node:child_process`, and shapes its results.
import type { SpawnSyncOptions, SpawnSyncReturns } from 'node:child_process';
import type { HookedCall } from '../files/hook.js';
import { digestOf } from '../files/store/content.js';
import type { Command } from './sandbox.js';

export type SyncResult = SpawnSyncReturns<Buffer | string>;

export interface SyncCommand {
  texts: string[];
  options: SpawnSyncOptions;
}

/** What `spawn`, `exec`, `execFile` and `fork` all hand to `ChildProcess.prototype.spawn`. */
export interface SpawnOptions {
  file: string;
  args: string[];
  cwd?: unknown;
  envPairs: string[];
  stdio?: unknown;
}

/** A command as a task gives it. */
export interface GivenCommand extends Omit<Command, 'cwd'> {
  readonly cwd: unknown;
  readonly stdio: unknown;
  readonly input?: Buffer | undefined;
}

/** Sorts out `(file, args?, options?)`. Gives undefined for unusual arguments. */
export function syncCommand({ exported, args: [file, ...rest] }: HookedCall): SyncCommand | undefined {
  if (exported === 'execSync') {
    const options = rest[0] as SpawnSyncOptions | undefined;
    rest = [{ ...options, shell: typeof options?.shell === 'string' ? options.shell : true }];
  }
  const [args, options = {}] = Array.isArray(rest[0]) || rest[0] == null ? rest : [[], rest[0]];
  const texts = [
    file,
    ...((args ?? []) as unknown[]).map((arg) => (typeof arg === 'number' ? String(arg) : arg)),
  ];
  const isUsual =
    typeof options === 'object' && options !== null && texts.every((text) => typeof text === 'string');
  return isUsual ? { texts, options } : undefined;
}

/** What Node would start. */
export function commandOfSync({ texts, options }: SyncCommand): GivenCommand {
  const { shell, argv0, cwd, stdio, encoding, input: data } = options;
  const [file, ...args] = shell ? [shell === true ? '/bin/sh' : shell, '-c', texts.join(' ')] : texts;
  const given = options.env ?? process.env;
  const env: Record<string, string> = {};
  for (const name in given) {
    const value: unknown = given[name];
    if (value !== undefined) env[name] = `${value as string}`;
  }
  const input =
    typeof data === 'string'
      ? Buffer.from(data, encoding === 'buffer' ? undefined : (encoding ?? undefined))
      : data && Buffer.from(data.buffer, data.byteOffset, data.byteLength);
  return { file, argv0: argv0 ?? file, args, env, cwd, stdio, input };
}

export function commandOfSpawn({ file, args, envPairs, cwd, stdio }: SpawnOptions): GivenCommand {
  const env = Object.fromEntries(envPairs.map((pair) => pair.split(/=(.*)/s, 2) as [string, string]));
  return { file, argv0: args[0], args: args.slice(1), env, cwd, stdio };
}

/** The same on every thread. */
export function keyOf({ file, argv0, args, env, cwd, input }: GivenCommand): string {
  const variables = Object.entries(env).map(([name, value]) => `${name}=${value}`);
  const text = JSON.stringify([file, argv0, args, variables.sort(), cwd]);
  return digestOf([Buffer.from(text), input ?? Buffer.alloc(0)]);
}

/** What `execSync` and `execFileSync` make of a result. `print` writes to stderr. */
export function outputOrThrow(
  result: SyncResult,
  { texts, options }: SyncCommand,
  print: (data: Buffer) => void,
): Buffer | string {
  if (!options.stdio && result.stderr.length > 0) print(Buffer.from(result.stderr));
  if (result.status === 0) return result.stdout;
  const command = [options.argv0 ?? texts[0], ...texts.slice(1)].join(' ');
  const stderr = result.stderr as SyncResult['stderr'] | null;
  const details = stderr?.length ? `\n${stderr.toString()}` : '';
  throw Object.assign(new Error(`Command failed: ${command}${details}`), result);
}
