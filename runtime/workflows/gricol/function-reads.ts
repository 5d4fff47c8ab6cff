// What a study's function reads. No tracer sees it, since it runs in our own process.
import path from 'node:path';
import { fileURLToPath } from 'node:url';
import {
  type HookedCall,
  listenToFiles,
  listenToPrograms,
  observingCalls,
} from '../../effects/files/hook.js';
import { isWithin } from '../../effects/files/store/disk.js';
import { assumeUses } from '../reads/assume.js';
import { statsOf } from '../reads/facts.js';
import type { WorkflowPlace } from '../reads/index.js';
import type { PlainValues } from '../values.js';
import type { FunctionCode } from './modules.js';

const READS = /^(readFile|open|exists|stat|lstat|access|realpath|readlink|readdir|opendir|copyFile|cp)$/;
const STARTS = /^(spawn|exec|execFile)$/;
const WRITES = /^(writeFile|appendFile|mkdir|rm|unlink)$/;

export interface SeenUses {
  readonly read: Set<string>;
  readonly written: Set<string>;
  /** The words of the programs that it has started. */
  readonly commands: string[];
}

function note({ name, args }: HookedCall, seen: SeenUses): void {
  const [given, flags] = args;
  const file = given instanceof URL && given.protocol === 'file:' ? fileURLToPath(given) : given;
  if (STARTS.test(name)) seen.commands.push(...args.flat().filter((word) => typeof word === 'string'));
  else if (typeof file !== 'string') return;
  else if (WRITES.test(name) || (name === 'open' && /^[wa]/.test(String(flags))))
    seen.written.add(path.resolve(file));
  else if (READS.test(name)) seen.read.add(path.resolve(file));
}

/** A worker has the runtime's hooks, which this module is loaded apart from. The main thread gets ours. */
function hookMainThread(): typeof observingCalls {
  listenToFiles(
    (name) => READS.test(name) || WRITES.test(name),
    (_, proceed) => proceed(),
  );
  listenToPrograms((_, proceed) => proceed());
  return observingCalls;
}

const observing =
  (Reflect.get(globalThis, Symbol.for('superscalar.observingCalls')) as typeof observingCalls | undefined) ??
  hookMainThread();

export function watchingUses<Result>(seen: SeenUses, action: () => Result): Result {
  return observing((call) => note(call, seen), action);
}

/**
 * Its code, what it was seen to use, and the files that its code or its values name. Those may have been read as its
 * module was loaded, or by its tasks on other threads.
 */
export function filesOfFunction(
  { files, mentions }: FunctionCode,
  given: readonly PlainValues[],
  { read, written, commands }: SeenUses,
  place: WorkflowPlace,
): string[] {
  const { home, ours } = place;
  const words = given.flatMap(Object.values).filter((value) => typeof value === 'string');
  const named = [...mentions, ...words]
    .flatMap((word) => (word.includes('\0') ? [] : [path.resolve(home, word), path.resolve(word)]))
    .filter((file) => (isWithin(file, home) ? statsOf(file) : statsOf(file)?.isFile()));
  const started = assumeUses(commands, process.env, place).map((use) => use.path);
  const isInput = (file: string): boolean =>
    !written.has(file) &&
    !isWithin(home, file) &&
    !/^\/(proc|sys|dev)\/|\/node_modules\//.test(file) &&
    !ours.some((own) => isWithin(file, own)) &&
    ![...written].some((made) => isWithin(made, file) || isWithin(file, made));
  const used = [...read, ...named, ...started].filter(isInput);
  return [...new Set([...files.map((file) => path.resolve(home, file)), ...used])];
}
