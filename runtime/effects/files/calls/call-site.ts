import { fileURLToPath } from 'node:url';
import { loadParser } from '../../packages/parser.js';
import { disk } from '../store/disk.js';

type CalledFunction = (...args: never[]) => unknown;

export function callersOf(callee: CalledFunction, count: number): NodeJS.CallSite[] {
  const saved = {
    prepareStackTrace: Reflect.get(Error, 'prepareStackTrace') as unknown,
    stackTraceLimit: Error.stackTraceLimit,
  };
  const holder: { stack?: NodeJS.CallSite[] } = {};
  Object.assign(Error, {
    prepareStackTrace: (_: Error, sites: NodeJS.CallSite[]) => sites,
    stackTraceLimit: count,
  });
  try {
    Error.captureStackTrace(holder, callee);
    return holder.stack ?? [];
  } finally {
    Object.assign(Error, saved);
  }
}

/** Node's loaders read modules and source maps through the same exports as the program does. */
export function isCalledByLoader(callee: CalledFunction): boolean {
  return /^node:internal\/(modules|source_map)\//.test(callersOf(callee, 1).at(0)?.getFileName() ?? '');
}

/** Parsing more would cost more than a call that is made twice. */
const MOST_PARSED_BYTES = 1 << 20;

/** By the hash of each script. */
const statements = new Map<string, readonly (readonly [start: number, end: number])[]>();

function callStatementsOf(file: string, hash: string): [number, number][] {
  try {
    const source = disk.readFileSync(file.startsWith('file:') ? fileURLToPath(file) : file, 'utf8');
    const isSame =
      source.length <= MOST_PARSED_BYTES &&
      process.getBuiltinModule('node:crypto').hash('sha256', source) === hash;
    return isSame ? loadParser().findCallStatements(source) : [];
  } catch {
    return []; // The code has no file.
  }
}

/**
 * Gives a test of whether the caller of `callee` may use its result. A recursive `mkdir` returns what it had to make,
 * so a task that looked at the result would depend on whether an earlier task got there first.
 */
export function resultUseOf(callee: CalledFunction): () => boolean {
  const site = callersOf(callee, 1).at(0);
  return () => {
    const file = site?.getFileName();
    if (!site || !file) return true;
    const [hash, position] = [site.getScriptHash(), site.getPosition()];
    if (!statements.has(hash)) statements.set(hash, callStatementsOf(file, hash));
    return !statements.get(hash)!.some(([start, end]) => position >= start && position < end);
  };
}
