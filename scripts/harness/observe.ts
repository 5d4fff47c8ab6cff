import { createHash } from 'node:crypto';
import { lstatSync, mkdirSync, readdirSync, readFileSync, readlinkSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { type Run, runNode, type RunOptions } from './run.js';

/** All that a user can see of a run. */
export interface Observation extends Run {
  /** A line for each entry left in the working directory. */
  readonly files: string;
}

export type Aspect = 'status' | 'stdout' | 'stderr' | 'files';
export const aspects: readonly Aspect[] = ['status', 'stdout', 'stderr', 'files'];

/** Empties the working directory, runs Node in it, and lists what is left there. */
export async function observe(args: readonly string[], options: RunOptions): Promise<Observation> {
  rmSync(options.cwd, { recursive: true, force: true });
  mkdirSync(options.cwd, { recursive: true });
  return { ...(await runNode(args, options)), files: listFiles(options.cwd) };
}

export function listFiles(folder: string): string {
  const names = readdirSync(folder, { recursive: true, encoding: 'utf8' }).sort();
  return names.map((name) => `${name} ${describeEntry(join(folder, name))}\n`).join('');
}

function describeEntry(path: string): string {
  const stats = lstatSync(path);
  if (stats.isSymbolicLink()) return `-> ${readlinkSync(path)}`;
  const mode = (stats.mode & 0o777).toString(8);
  if (stats.isDirectory()) return `${mode} directory`;
  return `${mode} ${stats.size} bytes ${createHash('sha1').update(readFileSync(path)).digest('hex')}`;
}

/** Describes the first line at which two runs differ, if they do. */
export function findDifference(
  expected: Pick<Observation, Aspect>,
  actual: Pick<Observation, Aspect>,
): string | undefined {
  const aspect = aspects.find((name) => expected[name] !== actual[name]);
  if (aspect === undefined) return undefined;
  if (aspect === 'status') {
    return `ended with ${actual.status} instead of ${expected.status}: ${actual.stderr.slice(-1000)}`;
  }
  const wanted = expected[aspect].split('\n');
  const got = actual[aspect].split('\n');
  let line = 0;
  while (wanted[line] === got[line]) line++;
  return `${aspect}, line ${line + 1}: expected ${JSON.stringify(wanted[line])}, got ${JSON.stringify(got[line])}`;
}
