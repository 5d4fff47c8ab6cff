// Lists the built-in objects of a thread. A root is `globalThis`, a global's name, or a module as in `node:fs`.
import fs from 'node:fs';
import { isBuiltin } from 'node:module';
import { types } from 'node:util';
import { isObject, type KeyTest, Shape } from './shape.js';
import { isWebClass } from './web-globals.js';

export const GLOBAL = 'globalThis';
/** The same object, with only the classes that `GLOBAL` leaves out. */
export const WEB_GLOBAL = 'global';

/** Accessors that keep what is assigned to them, so their descriptors show nothing. */
const REPLACEABLE = ['Buffer', 'process', 'performance'];
const UNNAMED_ROOTS: Record<string, () => unknown> = {
  '%TypedArray%': () => Reflect.getPrototypeOf(Uint8Array),
  '%ArrayIterator%': () => Reflect.getPrototypeOf([].values()),
};
const UNWATCHED = new RegExp(
  `^(${[
    String.raw`node:(_\w+|cluster|console|inspector.*|module|process|sys|worker_threads)`,
    String.raw`node:module\._\w+`,
    String.raw`node:https\.globalAgent\.totalSocketCount`,
    String.raw`globalThis\.(global|globalThis|Symbol\(undici.*)`,
    String.raw`Error\.(stackTraceLimit|prepareStackTrace)`,
    String.raw`node:(crypto\.)?constants\.default\w+`,
    String.raw`(console|crypto|performance|process)\.(_[a-z]\w*|Symbol.*)`,
    String.raw`process\.(set\w+|std\w+|abort|argv|chdir|cwd|debugPort|domain|emit|env|execArgv|execve|exit|exitCode)`,
    String.raw`process\.(channel|connected|disconnect|send|initgroups|loadEnvFile|mainModule|reallyExit|title|umask)`,
  ].join('|')})$`,
);

// Node makes these on first use. A package that copies `fs`, as graceful-fs does, must find the same on every thread.
for (const key of ['Dir', 'opendir', 'opendirSync']) Reflect.get(fs, key);

/** The others differ between threads, or are compared in another way. Stack traces may differ. */
export function isWatched(path: string): boolean {
  return !UNWATCHED.test(path);
}

/** Looking into the proxy that guards an object would count as a use of it. */
function isOpen(value: unknown): value is object {
  return typeof value === 'function' || (isObject(value) && !types.isProxy(value));
}

export function loadedModules(): string[] {
  const { moduleLoadList } = process as unknown as { moduleLoadList: string[] };
  // `fs.promises` loads only the inner part of `node:fs/promises`, which is the same object.
  const names = moduleLoadList.flatMap(
    (entry) => /^NativeModule (?:internal\/(?=fs\/promises$))?(?!internal\/)(.*)/.exec(entry)?.[1] ?? [],
  );
  return [...new Set(names)].map((name) => `node:${name}`).filter(isBuiltin);
}

/** The language's own, which any code can reach without naming them, and two of Node's that are as common. */
export function standardRoots(): string[] {
  const isEngines = (name: string): boolean => {
    const { value, enumerable } = Reflect.getOwnPropertyDescriptor(globalThis, name)!;
    return (
      !enumerable && isObject(value) && name !== GLOBAL && (typeof value !== 'function' || isNative(value))
    );
  };
  const globals = Object.getOwnPropertyNames(globalThis).filter(
    (name) => !isWebClass(name) && isEngines(name),
  );
  return [...globals, 'Buffer', 'process', ...Object.keys(UNNAMED_ROOTS)];
}

function isNative(fn: Function): boolean {
  return Function.prototype.toString.call(fn).startsWith(`function ${fn.name}() { [native code]`);
}

export function shapeOf(object: object, isLeftOut?: KeyTest): Shape {
  return new Shape(object, object === globalThis ? REPLACEABLE : undefined, isLeftOut);
}

function valueOfRoot(root: string): unknown {
  // On a worker the global is a proxy.
  if (root === 'process') return process.getBuiltinModule('node:process');
  if (root.startsWith('node:')) return process.getBuiltinModule(root);
  return Object.hasOwn(UNNAMED_ROOTS, root) ? UNNAMED_ROOTS[root]() : Reflect.get(globalThis, root);
}

/** By path: a root, its members that have members of their own, and the prototypes of these. */
export function shapesOf(root: string): [path: string, shape: Shape][] {
  if (root === GLOBAL) return [[root, shapeOf(globalThis, isWebClass)]];
  if (root === WEB_GLOBAL) return [[root, shapeOf(globalThis, (key) => !isWebClass(key))]];
  const value = valueOfRoot(root);
  if (!isOpen(value)) return [];
  const shape = shapeOf(value);
  const shapes: [string, Shape][] = [[root, shape]];
  const { keys, descriptors } = shape;
  const hasMembers = root.startsWith('node:') || typeof value !== 'function';
  for (let index = 0; index < keys.length; index++) {
    const [key, member] = [keys[index], descriptors[index]?.value as unknown];
    const isWanted = root === 'process' ? key === 'hrtime' : hasMembers || key === 'prototype';
    if (!isWanted || typeof key === 'symbol' || !isOpen(member) || member === value) continue;
    const isFunction = typeof member === 'function';
    const prototype: unknown = isFunction ? member.prototype : undefined;
    const path = `${root}.${key}`;
    if (key === 'prototype' || ((!isFunction || Object.keys(member).length > 0) && isWatched(path)))
      shapes.push([path, shapeOf(member)]);
    if (isObject(prototype) && Reflect.ownKeys(prototype).length > 1)
      shapes.push([`${path}.prototype`, shapeOf(prototype)]);
  }
  return shapes;
}
