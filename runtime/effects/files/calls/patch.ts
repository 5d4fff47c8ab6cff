import { abandon } from '../../io/abandon.js';
import { type Callable, type HookedCall, listenToFiles } from '../hook.js';
import { isChange, operandsOf, usesFiles } from '../operands.js';
import { bypassingView, isBypassing } from '../store/disk.js';
import { pathArgument } from './arguments.js';
import { performLater, performWithCallback } from './asynchronous.js';
import { isCalledByLoader, resultUseOf } from './call-site.js';
import { isHarmless, isOperation } from './classification.js';
import { descriptorOf, fileHandle } from './file-handle.js';
import { type Invocation, type OperationName, perform } from './operations.js';
import { currentScope, scopeSource } from './scope.js';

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
  return usesFiles(name) && args[0] !== 0 && !operandsOf(name, args).some(isChange);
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

function serve(
  { name, exported, form, args, callee }: HookedCall,
  proceed: (args?: unknown[]) => unknown,
): unknown {
  if (isBypassing()) return proceed();
  const real = (given?: unknown[]): unknown => bypassingView(() => proceed(given));
  if (USED_BY_LOADERS.has(name) && scopeSource() && isCalledByLoader(callee)) {
    if (name === 'readFile') checkModule(pathArgument(args[0]));
    return real(gate?.forLoader(args));
  }
  const scope = currentScope();
  if (scope === undefined) {
    if (onlyReads(name, args)) return gate ? gate.read(name, args, callee, real) : real();
    return abandon(`calls fs.${exported} while its module loads, or after it has returned`);
  }
  if (!isOperation(name)) return scope.guarded(() => abandon(`calls fs.${exported}`));
  const isResultUsed = name === 'mkdir' && form !== 'callback' ? resultUseOf(callee) : undefined;
  return runVirtually(name, { scope, form, isResultUsed }, args);
}

export function patchFileSystem(): void {
  listenToFiles((name) => !isHarmless(name), serve);
}
