// The one way in which the runtime and its tools come between a program and `node:fs` or `node:child_process`.
import fs from 'node:fs';
import { syncBuiltinESMExports } from 'node:module';
import { promisify } from 'node:util';

/** Under this key, a function that the runtime has put in the place of a built-in holds that built-in. */
export const ORIGINAL = Symbol.for('superscalar.original');

export type Callable = (this: unknown, ...args: unknown[]) => unknown;
export type Form = 'sync' | 'callback' | 'promise';

export interface HookedCall {
  /** Without `Sync`. */
  readonly name: string;
  readonly exported: string;
  readonly form: Form;
  readonly receiver: unknown;
  readonly args: unknown[];
  /** What the program has called. Its caller's frame comes next on the stack. */
  readonly callee: Callable;
}

/** Gives the call's result. `proceed` makes the real call. */
export type Listener = (call: HookedCall, proceed: (args?: unknown[]) => unknown) => unknown;

export function baseName(exported: string): string {
  return exported.replace(/Sync$/, '');
}

let observer: ((call: HookedCall) => void) | undefined;

/** Shows `watch` every hooked call that `action` makes, also through functions that code has taken hold of before. */
export function observingCalls<Result>(watch: (call: HookedCall) => void, action: () => Result): Result {
  observer = watch;
  try {
    return action();
  } finally {
    observer = undefined;
  }
}

function wrap(original: Callable, exported: string, form: Form, listener: Listener): Callable {
  const name = baseName(exported);
  function callee(this: unknown, ...args: unknown[]): unknown {
    const proceed = (given = args): unknown => Reflect.apply(original, this, given);
    const call = { name, exported, form, receiver: this, args, callee };
    observer?.(call);
    return listener(call, proceed);
  }
  // The name and length, and what `promisify` needs to know.
  const properties: PropertyDescriptorMap = {
    ...Object.getOwnPropertyDescriptors(original),
    [ORIGINAL]: { value: (Reflect.get(original, ORIGINAL) as unknown) ?? original },
  };
  Reflect.deleteProperty(properties, 'prototype');
  if (exported === 'exists')
    properties[promisify.custom] = { value: (path: unknown) => new Promise((done) => callee(path, done)) };
  if (properties.native)
    properties.native.value = wrap(properties.native.value as Callable, exported, form, listener);
  return Object.defineProperties(callee, properties);
}

/** For one function or method. A later listener stands in front of an earlier one. */
export function listenTo(owner: object, exported: string, form: Form, listener: Listener): void {
  const original: unknown = Reflect.get(owner, exported);
  if (typeof original !== 'function') return;
  const value = wrap(original as Callable, exported, form, listener);
  Object.defineProperty(owner, exported, { value, writable: true, configurable: true });
}

/** For all forms of the functions whose names are wanted. */
export function listenToFiles(isWanted: (name: string) => boolean, listener: Listener): void {
  const wanted = (owner: object): string[] => Object.keys(owner).filter((key) => isWanted(baseName(key)));
  for (const key of wanted(fs))
    listenTo(
      fs,
      key,
      key.endsWith('Sync') ? 'sync' : key === 'openAsBlob' ? 'promise' : 'callback',
      listener,
    );
  for (const key of wanted(fs.promises)) listenTo(fs.promises, key, 'promise', listener);
  syncBuiltinESMExports();
}

/** Every asynchronous form ends in the method `spawn` of a new child, which is given one object of options. */
export function listenToPrograms(listener: Listener): void {
  const children = process.getBuiltinModule('node:child_process');
  for (const key of ['spawnSync', 'execSync', 'execFileSync']) listenTo(children, key, 'sync', listener);
  listenTo(children.ChildProcess.prototype, 'spawn', 'callback', listener);
  syncBuiltinESMExports();
}
