// The environment is an input of a run, as far as the run can have read it. A proxy in place of `process.env` would
// break programs that clone it, so a variable counts if the run's code names it.

import fs from 'node:fs';
import { isSessionVariable } from '../calls/process-reads.js';
import { digestOfData } from '../digest.js';
import { hasStartedProgram } from './inputs.js';
import { packageModulesOf } from './sources.js';

/** A scheduler gives a job that it starts again new ones. The index of a job in an array is an input. */
const OF_SCHEDULER = /^(SLURMD?|SRUN|PBS|LSB)_(?!ARRAY_TASK_ID$|ARRAY_?(ID|INDEX)$|JOBINDEX$)/;
/** A use of the environment that is not a read of one variable by its name. */
const WHOLESALE = /\bprocess\s*\.\s*env\b(?!\s*\??\.\s*\w|\s*\[\s*['"]\w+['"]\s*\])/;

/** For each variable, a digest of its value. `salt` keeps a secret from being looked up. */
export type EnvironmentDigests = Readonly<Record<string, string>>;

export function describeEnvironment(salt: string): EnvironmentDigests {
  const digestOf = (value: unknown): string => digestOfData([salt, value]).toString('hex', 0, 8);
  const counted = Object.entries(process.env).filter(([name]) => !isSessionVariable(name));
  return Object.fromEntries(counted.map(([name, value]) => [name, digestOf(value)]));
}

function textOf(file: string): string {
  try {
    return fs.readFileSync(file, 'latin1');
  } catch {
    return '';
  }
}

/** A variable that differs between the two, and that the run in `folder` may have read. */
export function findChangedVariable(
  folder: string,
  modules: readonly string[],
  [before, now]: readonly [EnvironmentDigests, EnvironmentDigests],
): string | undefined {
  const changed = Object.keys({ ...before, ...now }).filter((name) => before[name] !== now[name]);
  if (changed.length === 0) return undefined;
  const sources = modules.map(textOf);
  const named = new Set(sources.flatMap((source) => source.match(/\w+/g) ?? []));
  // A package has many other words.
  for (const file of packageModulesOf(modules))
    for (const [, name] of textOf(file).matchAll(/env(?:\??\.|\[['"])(\w+)/gi)) named.add(name);
  const readsAll = hasStartedProgram(folder) || sources.some((source) => WHOLESALE.test(source));
  return changed.find((name) => named.has(name) || (readsAll && !OF_SCHEDULER.test(name)));
}
