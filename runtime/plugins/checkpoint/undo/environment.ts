// The environment is an input of a run, as far as the run can have read it. A proxy in place of `process.env` would
// break programs that clone it. So every variable counts, unless all the run's code only reads others by their names.

import fs from 'node:fs';
import { valuesOfFlag } from '../../../node-flags.js';
import { isSessionVariable, OF_SCHEDULER } from '../calls/process-reads.js';
import { digestOfData } from '../digest.js';
import { hasStartedProgram } from './inputs.js';
import { packageModulesOf } from './sources.js';

/** Node reads these by itself. */
const OF_NODE =
  /^(TZ|LANG|LANGUAGE|TMPDIR|TMP|TEMP|HOME|USERPROFILE|(NO|FORCE)_COLOR|(LC|NODE|SSL|OPENSSL|ICU)_\w+|\w+_proxy)$/i;
const BY_NAME = /(?<![\w$])env\s*(?:\??\.\s*(\w+)\b(?!\s*\()|(?:\?\.)?\[\s*['"](\w+)['"]\s*\])/g;
/** What is left of the word once the reads by name are gone, or code that cannot be found from this text. */
const UNFORESEEABLE =
  /(?<![\w$'"])env\b|[[(,]\s*['"`]env['"`]\s*[\])]|(?<![\w$.])(require|import)\s*\(\s*[^'"\s)]|\.node['"]|\b(dlopen|eval)\s*\(/;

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

/** `superscalar/register` is the runtime's own. */
function hasPreloads(): boolean {
  return ['--require', '--import']
    .flatMap((flag) => valuesOfFlag(flag))
    .some((file) => !/\bregister(\.js)?$/.test(file) || !/superscalar|loader/.test(file));
}

/** A variable that differs between the two, and that the run in `folder` may have read. */
export function findChangedVariable(
  folder: string,
  modules: readonly string[],
  [before, now]: readonly [EnvironmentDigests, EnvironmentDigests],
): string | undefined {
  const changed = Object.keys({ ...before, ...now }).filter((name) => before[name] !== now[name]);
  if (changed.length === 0) return undefined;
  const sources = [...modules, ...packageModulesOf(modules)].map(textOf);
  const named = new Set(
    sources.flatMap((source) => Array.from(source.matchAll(BY_NAME), ([, a, b]) => a ?? b)),
  );
  const readsAll =
    hasStartedProgram(folder) ||
    hasPreloads() ||
    sources.some((source) => UNFORESEEABLE.test(source.replace(BY_NAME, '')));
  return changed.find(
    (name) => named.has(name) || OF_NODE.test(name) || (readsAll && !OF_SCHEDULER.test(name)),
  );
}
