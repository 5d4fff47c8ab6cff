import type { SpawnSyncOptions, SpawnSyncReturns } from 'node:child_process';
import { abandon } from '../io/abandon.js';
import type { Scope } from '../files/calls/scope.js';
import { writeStandardStream } from '../files/calls/standard-streams.js';
import { Launch } from './launch.js';
import type { Command, ProgramEnd } from './sandbox.js';

/** How often a program is started before the search for its undeclared files is given up. */
const MAX_ATTEMPTS = 4;
/** Later versions warn of arguments that are joined for a shell. */
const JOINS_QUIETLY = parseInt(process.versions.node) < 24;
const DEFAULT_MAX_BUFFER = 1024 * 1024;
/** Of output that the real run would not have kept in memory. */
const MAX_CAPTURED_BYTES = 64 * 1024 * 1024;

type SyncResult = SpawnSyncReturns<Buffer | string>;

export interface SyncCommand {
  texts: string[];
  options: SpawnSyncOptions;
}

/** Sorts out `(file, args?, options?)`. */
export function syncCommand([file, ...rest]: unknown[]): SyncCommand {
  const [args, options = {}] = Array.isArray(rest[0]) || rest[0] == null ? rest : [[], rest[0]];
  const texts = [
    file,
    ...((args ?? []) as unknown[]).map((arg) => (typeof arg === 'number' ? String(arg) : arg)),
  ];
  if (typeof options !== 'object' || options === null || !texts.every((text) => typeof text === 'string')) {
    abandon('starts a program with unusual arguments');
  }
  return { texts, options };
}

/** Puts the streams of a raw result as the caller asked for them. */
function deliver(
  launch: Launch,
  { pid, ...streams }: ProgramEnd,
  status: number,
  { encoding, maxBuffer = DEFAULT_MAX_BUFFER }: SpawnSyncOptions,
): SyncResult {
  let captured = 0;
  const [stdout, stderr] = [1, 2].map((index) => {
    const output = launch.restoreNames(index === 1 ? streams.stdout : streams.stderr);
    launch.checkOutput(output);
    launch.forward(index, output);
    if (launch.routes[index] !== 'pipe') return null;
    if ((captured += output.length) > maxBuffer) abandon('starts a program that prints more than maxBuffer');
    return encoding && encoding !== 'buffer' ? output.toString(encoding) : output;
  });
  return { status, signal: null, output: [null, stdout, stderr], pid, stdout, stderr } as SyncResult;
}

/** What Node would start. */
function commandOf({ texts, options: { shell, argv0, env } }: SyncCommand): Omit<Command, 'cwd'> {
  if (shell && texts.length > 1 && !JOINS_QUIETLY) abandon('gives a shell a list of arguments');
  const [file, ...args] = shell ? [shell === true ? '/bin/sh' : shell, '-c', texts.join(' ')] : texts;
  const given = env ?? process.env;
  const variables: Record<string, string> = {};
  for (const name in given) {
    const value: unknown = given[name];
    if (value !== undefined) variables[name] = `${value as string}`;
  }
  return { file, argv0: argv0 ?? file, args, env: variables };
}

export function spawnInSandbox(scope: Scope, given: SyncCommand): SyncResult {
  const { options } = given;
  const { cwd, stdio, encoding, input: data, timeout, maxBuffer = DEFAULT_MAX_BUFFER } = options;
  if (timeout != null && !(Number.isInteger(timeout) && timeout >= 0))
    abandon('starts a program with unusual arguments');
  const input =
    typeof data === 'string'
      ? Buffer.from(data, encoding === 'buffer' ? undefined : (encoding ?? undefined))
      : data && Buffer.from(data.buffer, data.byteOffset, data.byteLength);
  for (let attempt = 1; ; attempt++) {
    const launch = new Launch(scope, { ...commandOf(given), cwd, stdio, input });
    try {
      const { streams } = launch;
      const outcome = launch.sandbox.run(streams, {
        input: streams[0] === 'pipe' ? input : undefined,
        timeoutMs: timeout,
        maxBytes: Math.max(maxBuffer, MAX_CAPTURED_BYTES),
      });
      // A program that was killed may have been stopped on purpose, and must not be started again.
      if (outcome.status !== null && !launch.sandbox.wasSufficient()) {
        if (attempt < MAX_ATTEMPTS && launch.isRepeatable) continue;
        abandon('starts a program that uses undeclared files');
      }
      return deliver(launch, outcome, launch.accept(outcome.status, outcome.stderr), options);
    } finally {
      launch.dispose();
    }
  }
}

/** What `execSync` and `execFileSync` make of a result. */
export function outputOrThrow(result: SyncResult, { texts, options }: SyncCommand): Buffer | string {
  if (!options.stdio && result.stderr.length > 0) writeStandardStream(2, Buffer.from(result.stderr));
  if (result.status === 0) return result.stdout;
  const command = [options.argv0 ?? texts[0], ...texts.slice(1)].join(' ');
  const stderr = result.stderr as SyncResult['stderr'] | null;
  const details = stderr?.length ? `\n${stderr.toString()}` : '';
  throw Object.assign(new Error(`Command failed: ${command}${details}`), result);
}
