// No tracer sees a program read a variable. But to read one it must have its name, so a variable counts if the name
// stands in the command or in any file that the job has read, its programs and their libraries included.
import { disk } from '../../effects/files/store/disk.js';
import { isSessionVariable, OF_SCHEDULER } from '../../plugins/checkpoint/calls/process-reads.js';
import { digestOfText, scriptText, statsOf } from './facts.js';

/** They are set for each job or by each shell, or differ between our own threads. */
const NEVER = /^(_|PWD|OLDPWD|SHLVL|TMPDIR|NODE_OPTIONS|SUPERSCALAR_\w+)$/;
/** The loader and the C library read these, and no trace shows the loader being opened. */
const ALWAYS = /^(LD_\w+|GLIBC_TUNABLES|MALLOC_\w+)$/;
/** Code in which no name can be found. */
const PACKED = /\.(jar|zip|whl|egg|pyz|rdb)$/;
const MOST_SEARCHED_BYTES = 256 << 20;
const MOST_DATA_BYTES = 4 << 20;

const searches = new Map<string, boolean>();
const patterns = new Map<string, RegExp>();

export type VariableDigests = Readonly<Record<string, string>>;

export function digestVariables(variables: NodeJS.ProcessEnv): VariableDigests {
  const names = Object.keys(variables).filter((name) => !NEVER.test(name) && variables[name] !== undefined);
  return Object.fromEntries(
    names.sort().map((name) => [name, digestOfText(`${name}=${variables[name]}`).slice(0, 16)]),
  );
}

/** It tells logins or batch jobs apart, so it counts only where the user's own text names it. */
export function isIncidental(name: string): boolean {
  return isSessionVariable(name) || OF_SCHEDULER.test(name);
}

/** Finds the name, and for one that a program may put together, any start of it that ends in `_`. */
export function patternFor(name: string): RegExp {
  if (!patterns.has(name)) patterns.set(name, makePattern(name));
  return patterns.get(name)!;
}

function makePattern(name: string): RegExp {
  const escaped = name.replace(/\W/g, String.raw`\$&`);
  if (name === 'PATH' || isIncidental(name)) return new RegExp(String.raw`(?<!\w)${escaped}(?!\w)`);
  const starts = Array.from(escaped.matchAll(/(?<=\w)_/g), ({ index }) => escaped.slice(0, index + 1));
  // A linker lets one text be the end of another, so anything may come before.
  return new RegExp(`(?:${[escaped, ...starts].join('|')})(?![A-Za-z0-9_])`);
}

/** `version` tells one state of the file from another. */
export function isNamedIn(name: string, file: string, version: string, isUsers: boolean): boolean {
  const key = `${name} ${version} ${file}`;
  if (!searches.has(key)) searches.set(key, search(name, file, isUsers));
  return searches.get(key)!;
}

function search(name: string, file: string, isUsers: boolean): boolean {
  if (name === 'PATH' || isIncidental(name)) return isUsers && patternFor(name).test(scriptText(file) ?? '');
  const stats = statsOf(file);
  if (!stats?.isFile()) return false;
  if (ALWAYS.test(name) || PACKED.test(file)) return true;
  const isCode = (stats.mode & 0o111) !== 0 || /\.so\b/.test(file);
  if (stats.size > (isCode ? MOST_SEARCHED_BYTES : MOST_DATA_BYTES)) return isCode;
  try {
    return patternFor(name).test(disk.readFileSync(file, 'latin1'));
  } catch {
    return true;
  }
}
