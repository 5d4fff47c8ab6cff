import { createHash, hash } from 'node:crypto';
import { closeSync, openSync, readSync, writeSync } from 'node:fs';
import path from 'node:path';
import { isWritten, type PlainValue, type PlainValues, type Values } from '../values.js';

export interface Digest {
  readonly size: number;
  readonly sha256: string;
}

export interface RunFile extends Digest {
  /** Relative to the run's folder. */
  readonly name: string;
  readonly role: 'input' | 'output';
}

/** What the database holds of one run. */
export interface RunRecord {
  readonly id: string;
  readonly block: string;
  /** A run is superseded once its study would no longer make it as it is. */
  readonly status: 'finished' | 'failed' | 'superseded';
  readonly error?: string;
  readonly parameters: Values;
  readonly results: PlainValues;
  readonly files: readonly RunFile[];
  /** The ids of the runs that led straight to this one. */
  readonly parents: readonly string[];
  readonly command?: readonly string[];
  /** A hash of all that the run was given. */
  readonly fingerprint?: string;
  /** Names the record of what it read outside its folder. */
  readonly reads?: string | undefined;
  readonly host: string;
  /** In ISO 8601. */
  readonly started: string;
  readonly seconds?: number;
}

/** A mistake of the user's, with what to do about it. It is printed without a stack. */
export class ExperimentError extends Error {
  override readonly name = 'ExperimentError';

  constructor(
    message: string,
    readonly fix: string,
  ) {
    super(message);
  }
}

function formatError({ message, fix }: ExperimentError): string {
  return `superscalar: error: ${message}\n  fix: ${fix}\n`;
}

/** Throws again what is neither the user's mistake nor a failure of the disk. */
export function describeError(error: unknown): string {
  if (error instanceof ExperimentError) return formatError(error);
  if (!(error instanceof Error) || !('syscall' in error || error.name === 'SqliteError')) throw error;
  const fix = 'Check that the folder of results is there, can be written to and has room. Then run again.';
  return formatError(new ExperimentError(`${error.message}.`, fix));
}

export function exitOnError<T>(code: number, action: () => T): T {
  try {
    return action();
  } catch (error) {
    writeSync(2, describeError(error));
    return process.exit(code);
  }
}

const chunk = Buffer.allocUnsafeSlow(1 << 18);

export function isValue(value: unknown): value is PlainValue {
  return typeof value === 'string' || typeof value === 'boolean' || Number.isFinite(value);
}

/** Ends the name of the parameter that tells the equal rows of a block apart. */
export const REPLICATE = '.replicate';

/** The same for the same values, in whatever order. A first replicate is the run that there was before it had others. */
export function keyOf(values: Values): string {
  const entries = Object.entries(values)
    .filter(([name, value]) => value !== 1 || !name.endsWith(REPLICATE))
    .map(([name, value]) => [name, isWritten(value) ? value.written : value]);
  return JSON.stringify(entries.sort(([a], [b]) => (a < b ? -1 : 1)));
}

export function runId(block: string, parameters: Values): string {
  return hash('sha256', block + keyOf(parameters)).slice(0, 16);
}

export function runFolder(output: string, block: string, id: string): string {
  return path.join(output, 'runs', block, id);
}

export function digestOf(file: string): Digest {
  const sum = createHash('sha256');
  const descriptor = openSync(file, 'r');
  let size = 0;
  try {
    for (let count; (count = readSync(descriptor, chunk)) > 0; size += count)
      sum.update(chunk.subarray(0, count));
  } finally {
    closeSync(descriptor);
  }
  return { size, sha256: sum.digest('hex') };
}
