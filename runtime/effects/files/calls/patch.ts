import fs from 'node:fs';
import { promisify } from 'node:util';
import { abandon } from '../../io/abandon.js';
import { bypassingView, isBypassing } from '../store/disk.js';
import { pathArgument } from './arguments.js';
import { performLater, performWithCallback } from './asynchronous.js';
import { isCalledByLoader, resultUseOf } from './call-site.js';
import { baseName, classify, isOperation } from './classification.js';
import { descriptorOf, fileHandle } from './file-handle.js';
import { type Invocation, type Operation, type OperationName, OPERATIONS, perform } from './operations.js';
import { currentScope, scopeSource } from './scope.js';

type Callable = (...args: unknown[]) => unknown;

const USED_BY_LOADERS = new Set(['readFile', 'realpath', 'stat']);

/** Stands between the disk and code that was brought from another machine. */
export interface Gate {
  /** The path of a module, as the main program would spell it. */
  translate(path: string): string;
  /** The arguments with which Node's loaders must read. */
  forLoader(args: unknown[]): unknown[];
  /** Makes a read while no call is open. `callee` is the function that was called for it. */
  read(name: string, args: unknown[], callee: Callable, real: (args: unknown[]) => unknown): unknown;
}

let gate: Gate | undefined;

export function setGate(next: Gate): void {
  gate = next;
}

function onlyReads(name: string, args: unknown[]): boolean {
  if (!isOperation(name)) return classify(name) === 'reads';
  if (args[0] === 0) return false;
  if (name === 'open')
    return args[1] == null || args[1] === 'r' || args[1] === 0 || typeof args[1] === 'function';
  return (OPERATIONS[name] as Operation).onlyReads === true;
}

function runVirtually(name: OperationName, invocation: Invocation, args: unknown[]): unknown {
  if (invocation.form === 'sync') {
    const outcome = perform(name, invocation, args);
    if (outcome.error) throw outcome.error;
    return outcome.value;
  }
  if (invocation.form === 'promise') {
    if (typeof args[0] === 'number') abandon('passes node:fs/promises a number as a path');
    const result = performLater(name, invocation, [descriptorOf(args[0]) ?? args[0], ...args.slice(1)]);
    return name === 'open' ? result.then((fd) => fileHandle(invocation.scope, fd as number)) : result;
  }
  const callback = name === 'close' && args.length === 1 ? () => {} : args.pop();
  if (typeof callback !== 'function') abandon(`calls fs.${name} without a callback`);
  return performWithCallback(name, invocation, args, callback as Callable);
}

/** Modules come from the real disk, which is wrong for one that the program has just written. */
function checkModule(path: string): void {
  if (!scopeSource()?.isOverlaid(gate?.translate(path) ?? path)) return;
  currentScope()?.guarded(() => abandon(`loads ${path}, which is not on the disk yet`));
}

function wrap(original: Callable, exported: string, form: Invocation['form']): Callable {
  const name = baseName(exported);
  function patched(this: unknown, ...args: unknown[]): unknown {
    if (isBypassing()) return original.apply(this, args);
    const real = (given = args): unknown => bypassingView(() => original.apply(this, given));
    if (USED_BY_LOADERS.has(name) && scopeSource() && isCalledByLoader(patched)) {
      if (name === 'readFile') checkModule(pathArgument(args[0]));
      return real(gate?.forLoader(args));
    }
    const scope = currentScope();
    if (scope === undefined) {
      if (onlyReads(name, args)) return gate ? gate.read(name, args, patched, real) : real();
      return abandon(`calls fs.${exported} while its module loads, or after it has returned`);
    }
    if (!isOperation(name)) return scope.guarded(() => abandon(`calls fs.${exported}`));
    const isResultUsed = name === 'mkdir' && form !== 'callback' ? resultUseOf(patched) : undefined;
    return runVirtually(name, { scope, form, isResultUsed }, args);
  }
  // The name and length, and what `promisify` needs to know.
  const properties = Object.getOwnPropertyDescriptors(original);
  Reflect.deleteProperty(properties, 'prototype');
  if (exported === 'exists') {
    Reflect.set(properties, promisify.custom, {
      value: (path: unknown) => new Promise((done) => patched(path, done)),
    });
  }
  Object.defineProperties(patched, properties);
  if ('native' in original) Reflect.set(patched, 'native', wrap(original.native as Callable, exported, form));
  return patched;
}

function patchExports(module: object, formOf: (exported: string) => Invocation['form']): void {
  for (const exported of Object.keys(module)) {
    if (classify(exported) === 'harmless') continue;
    const original: unknown = Reflect.get(module, exported);
    if (typeof original === 'function')
      Reflect.set(module, exported, wrap(original as Callable, exported, formOf(exported)));
  }
}

export function patchFileSystem(): void {
  patchExports(fs, (exported) => (exported.endsWith('Sync') ? 'sync' : 'callback'));
  patchExports(fs.promises, () => 'promise');
}
