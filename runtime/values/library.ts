// The compiler's proofs take the standard library to do what it is documented to do. These check that nothing else
// stands in it, whenever that was put there.
import fs from 'node:fs';
import path from 'node:path';
import process from 'node:process';
import { isObject } from './codec/state.js';

const { getOwnPropertyDescriptor, getPrototypeOf, ownKeys } = Reflect;

/** The engine's guard of `callee`, which also guards `Function.prototype.caller` up to Node 22. */
function throwTypeError(): object {
  return Reflect.get(getOwnPropertyDescriptor(arguments, 'callee')!, 'get') as object;
}

/** It starts with the engine's only functions without a name. */
const standard = new WeakSet<object>([getPrototypeOf(throwTypeError)!, throwTypeError()]);

/** The modules of Node that define what is checked here. */
const NODE_MODULES =
  /^(fs|path|buffer|net|tty|stream|events|internal\/(buffer|util|errors|event_target|tty|structured_clone|worker\/js_transferable|(fs\/|perf\/|process\/|stream|bootstrap\/switches\/).*))$/;

let nodeSources: string[] | undefined;

/** Where Node does not show them, none of its functions is trusted. */
function readNodeSources(): string[] {
  const { noDeprecation } = process;
  if (!noDeprecation) process.noDeprecation = true;
  try {
    const sources = (process as unknown as { binding(name: string): object }).binding('natives');
    return Object.keys(sources)
      .filter((id) => NODE_MODULES.test(id))
      .map((id) => Reflect.get(sources, id) as string);
  } catch {
    return [];
  } finally {
    if (noDeprecation === undefined) delete process.noDeprecation;
    else if (!noDeprecation) process.noDeprecation = false;
  }
}

function isNodeSource(text: string): boolean {
  const sources = (nodeSources ??= readNodeSources());
  const index = sources.findIndex((source) => source.includes(text));
  // The next function is likely to come from the same module.
  if (index > 0) sources.unshift(...sources.splice(index, 1));
  return index >= 0;
}

function textOf(fn: unknown): string {
  return Function.prototype.toString.call(fn);
}

/** Whether it is data, or a function of the engine or of Node. A bound function and a proxy show no name. */
export function isStandard(value: unknown): boolean {
  if (typeof value !== 'function' || standard.has(value)) return true;
  const text = textOf(value);
  if (!/^function [^(]+\(\) \{ \[native code\] \}$/.test(text) && !isNodeSource(text)) return false;
  standard.add(value);
  return true;
}

function holdsOnlyStandard(holder: unknown): boolean {
  return (
    isObject(holder) &&
    isStandard(holder) &&
    ownKeys(holder).every((key) => Object.values(getOwnPropertyDescriptor(holder, key)!).every(isStandard))
  );
}

const GLOBALS =
  `Object Function Array Map Set Date RegExp String Number BigInt Boolean Symbol ArrayBuffer DataView Math JSON
  parseInt parseFloat isNaN isFinite Int8Array Uint8Array Uint8ClampedArray Int16Array Uint16Array Int32Array Uint32Array
  Float32Array Float64Array BigInt64Array BigUint64Array Error RangeError TypeError SyntaxError Buffer
  structuredClone`.split(/\s+/);
const ITERATORS = [[], new Map(), new Set(), ''].map((source) => getPrototypeOf(source[Symbol.iterator]())!);
const PATH_FUNCTIONS = ['join', 'resolve', 'basename', 'dirname', 'extname', 'relative', 'normalize'];

/** The part of the library that is the same on every thread. */
export function isLibraryPristine(): boolean {
  const globals = GLOBALS.map((name) => Reflect.get(globalThis, name) as unknown);
  const holders = [...globals, getPrototypeOf(Uint8Array)].flatMap((holder) =>
    isObject(holder) && 'prototype' in holder ? [holder, holder.prototype] : [holder],
  );
  return (
    [...holders, ...ITERATORS].every(holdsOnlyStandard) &&
    PATH_FUNCTIONS.every((name) => isStandard(Reflect.get(path, name)))
  );
}

/** The functions for files and clocks, which pool threads replace with their own. */
export function isSystemPristine(): boolean {
  const cwd: unknown = Reflect.get(process, 'cwd');
  return [fs, performance, getPrototypeOf(performance), process.hrtime, cwd].every(holdsOnlyStandard);
}

function isStreamPristine(stream: NodeJS.WriteStream): boolean {
  for (let holder: object | null = stream; holder; holder = getPrototypeOf(holder))
    if (!holdsOnlyStandard(holder)) return false;
  // The console adds and removes a listener for each line.
  return stream.listenerCount('newListener') + stream.listenerCount('removeListener') === 0;
}

/** Whether printing runs only Node's own code. */
export function isOutputPristine(): boolean {
  const streams = [process.stdout, process.stderr];
  return (
    ['log', 'error', 'warn', 'info'].every((name) =>
      textOf(Reflect.get(console, name)).endsWith('{ [native code] }'),
    ) &&
    ['_stdout', '_stderr'].every((name, index) => Reflect.get(console, name) === streams[index]) &&
    isStandard(Reflect.get(process, 'nextTick')) &&
    streams.every(isStreamPristine)
  );
}
