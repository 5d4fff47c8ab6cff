// What the analysis assumes of the standard library. A wrong entry costs speed, and never a result.
import fs from 'node:fs';
import { ts } from '../typescript.js';
import type { ForeignName } from './symbols.js';

function names(text: string): ReadonlySet<string> {
  return new Set(text.split(' '));
}

const MUTATORS = names(
  'push pop shift unshift splice sort reverse fill copyWithin set add delete clear next',
);

export function changesReceiver(method: string): boolean {
  return MUTATORS.has(method) || /^(set[A-Z]|write|swap\d)/.test(method);
}

/** Methods that keep their arguments without looking at them. */
export const STORES = names('push unshift set add splice fill concat reduce reduceRight');
export const GIVES_ELEMENT = names('at get find findLast pop shift');
export const GIVES_RECEIVER = names('subarray sort reverse fill copyWithin set add');
export const GIVES_SAME_ELEMENTS = names('slice filter concat toSorted toReversed values splice');
/** Methods whose callback gets an element first. */
export const VISITS_ELEMENTS = names(
  'forEach map flatMap filter find findLast findIndex findLastIndex some every',
);

/** Functions that call their callback for each element, whatever it returns. */
export const CALLS_REGARDLESS = names(
  'map forEach each from reduce reduceRight times mapValues pMap then catch finally',
);
/** The same, but they look at what it returns. */
export const INSPECTS_RETURNS = names('filter flatMap replace replaceAll');

/** What can be asked of a typed array without reading its contents. */
export const VIEW_SHAPE = names('subarray length byteLength byteOffset buffer BYTES_PER_ELEMENT');

/** Members that the language calls without their being named. */
export const IMPLICIT_MEMBERS = names('toString valueOf toJSON then next return');

export function dotted(foreign: ForeignName): string {
  return [foreign.module, ...foreign.path].filter(Boolean).join('.');
}

/** The argument that a built-in function changes. */
export const CHANGES_ARGUMENT: ReadonlyMap<string, number> = new Map([
  ['Object.assign', 0],
  ['Object.defineProperty', 0],
  ['Object.defineProperties', 0],
  ['Object.setPrototypeOf', 0],
  ['Reflect.set', 0],
  ['Reflect.defineProperty', 0],
  ['Reflect.deleteProperty', 0],
  ['crypto.randomFillSync', 0],
  ['crypto.getRandomValues', 0],
  ['fs.readSync', 1],
]);

/** Built-ins that look no deeper than the top of their arguments. */
export function isShallow(name: string): boolean {
  return /^(Object\.\w+|Array(\.\w+)?|Map|Set|Promise\.\w+)$/.test(name);
}

export function isClock(name: string): boolean {
  return /^(Date\.now|(perf_hooks\.)?performance\.(now|mark)|process\.(hrtime(\.bigint)?|uptime|cpuUsage)|console\.time\w*)$/.test(
    name,
  );
}

interface Outside {
  /** It completes "The task ...". */
  readonly what: string;
  /** The calls that are outside effects, and so make a task wait for its turn. */
  readonly effects?: RegExp;
  /** Those that the scout must not make, and must not run past: the main program may be preparing for later tasks. */
  readonly fences?: RegExp;
}

const OUTSIDE: readonly Outside[] = [
  {
    what: 'uses the network',
    effects:
      /^(fetch|WebSocket|https?\.(get|request)|(http2|net|tls)\.(connect|createConnection)|dgram\.createSocket|dns(.promises)?\.(lookup|resolve|reverse)\w*)$/,
    fences: /^(fetch$|(https?|http2|net|tls|dgram|dns)\.)/,
  },
  { what: 'uses a database', effects: /^sqlite\.(DatabaseSync|backup)$/ },
  { what: 'sends a signal', effects: /^process\.kill$/ },
  { what: 'starts a thread', effects: /^worker_threads\.Worker$/, fences: /^worker_threads\.Worker$/ },
  { what: 'starts a program', fences: /^child_process\./ },
];

export function outsideEffectOf(name: string): string | undefined {
  return OUTSIDE.find(({ effects }) => effects?.test(name))?.what;
}

/** Whether such an effect can be noted, so that a call which runs again need not repeat it. */
export function isReplayable(name: string): boolean {
  return /^(fetch$|https?\.|dns\.)/.test(name);
}

export function reachesOut(name: string): string | undefined {
  return OUTSIDE.find(({ fences }) => fences?.test(name))?.what;
}

export function fileAccess({ module, path }: ForeignName): 'read' | 'write' | undefined {
  const isWrapped = (module === 'graceful-fs' || module === 'mz') && (path.at(-1) ?? '') in fs;
  if (module !== 'fs' && module !== 'fs-extra' && !isWrapped) return undefined;
  const reads = /^(read|exists|pathExists|access|l?stat|fstat|realpath|opendir|createReadStream|glob)/;
  return reads.test(path.at(-1) ?? '') ? 'read' : 'write';
}

const VIEW = /^((Big)?(Ui|I)nt\d+(Clamped)?Array|Float\d+Array|Buffer|DataView|ArrayBuffer(View)?)$/;
const UNSURE = ts.TypeFlags.Any | ts.TypeFlags.Unknown | ts.TypeFlags.TypeParameter;

function partsOf(type: ts.Type): readonly ts.Type[] {
  return type.isUnionOrIntersection() ? type.types.flatMap(partsOf) : [type];
}

export function isView(type: ts.Type): boolean {
  return partsOf(type).some((part) => VIEW.test(part.symbol?.name ?? ''));
}

export function mayBeView(type: ts.Type): boolean {
  return (
    isView(type) || partsOf(type).some((part) => part.flags & UNSURE || part.symbol?.name === 'ArrayLike')
  );
}

export function isPrimitive(type: ts.Type): boolean {
  return partsOf(type).every(
    (part) =>
      !(part.flags & (ts.TypeFlags.Object | ts.TypeFlags.NonPrimitive | ts.TypeFlags.Instantiable | UNSURE)),
  );
}
