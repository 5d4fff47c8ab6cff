// The built-in methods as they were at start-up, called so that nothing of the object's own can intercept.

import { CannotTravel } from './state.js';

type Method<Result> = (target: object, ...parameters: unknown[]) => Result;

/** A preload may have put a subclass in the place of a built-in, as fake clocks do. */
export function baseOf(prototype: object): object {
  const parent = Reflect.getPrototypeOf(prototype);
  return parent === null || parent === Object.prototype ? prototype : baseOf(parent);
}

function uncurry<Result>(prototype: object, key: PropertyKey, part: 'value' | 'get' | 'set'): Method<Result> {
  const method: unknown = Reflect.get(Reflect.getOwnPropertyDescriptor(baseOf(prototype), key) ?? {}, part);
  if (typeof method === 'function') return Function.prototype.call.bind(method) as Method<Result>;
  return () => {
    throw new CannotTravel('an instance of a built-in class that has been replaced');
  };
}

const method = <Result = void>(prototype: object, key: string) => uncurry<Result>(prototype, key, 'value');
const getter = <Result>(prototype: object, key: PropertyKey) => uncurry<Result>(prototype, key, 'get');

const regionGetters = (prototype: object) => ({
  buffer: getter<ArrayBufferLike>(prototype, 'buffer'),
  byteOffset: getter<number>(prototype, 'byteOffset'),
  byteLength: getter<number>(prototype, 'byteLength'),
});

const typedArrayPrototype = baseOf(Uint8Array.prototype);
export const typedArray = regionGetters(typedArrayPrototype);
export const typedArrayTag = getter<string | undefined>(typedArrayPrototype, Symbol.toStringTag);
export const dataView = regionGetters(DataView.prototype);
export const bufferLength = getter<number>(ArrayBuffer.prototype, 'byteLength');
export const bufferIsResizable = getter<boolean>(ArrayBuffer.prototype, 'resizable');
export const sharedLength = getter<number>(SharedArrayBuffer.prototype, 'byteLength');
export const sharedIsGrowable = getter<boolean>(SharedArrayBuffer.prototype, 'growable');

export const arraySlice = method<unknown[]>(Array.prototype, 'slice');
export const arrayIncludes = method<boolean>(Array.prototype, 'includes');
export const arrayPush = method(Array.prototype, 'push');
export const mapForEach = method(Map.prototype, 'forEach');
export const mapSize = getter<number>(Map.prototype, 'size');
export const mapHas = method<boolean>(Map.prototype, 'has');
export const mapGet = method<unknown>(Map.prototype, 'get');
export const mapSet = method(Map.prototype, 'set');
export const mapDelete = method(Map.prototype, 'delete');
export const setForEach = method(Set.prototype, 'forEach');
export const setSize = getter<number>(Set.prototype, 'size');
export const setHas = method<boolean>(Set.prototype, 'has');
export const setAdd = method(Set.prototype, 'add');
export const setDelete = method(Set.prototype, 'delete');
export const dateGetTime = method<number>(Date.prototype, 'getTime');
export const dateSetTime = method(Date.prototype, 'setTime');
export const urlGetHref = getter<string>(URL.prototype, 'href');
export const urlSetHref = uncurry<void>(URL.prototype, 'href', 'set');
export const regExpSource = getter<string>(RegExp.prototype, 'source');

const regExpFlagGetters = Object.entries({
  d: 'hasIndices',
  g: 'global',
  i: 'ignoreCase',
  m: 'multiline',
  s: 'dotAll',
  u: 'unicode',
  v: 'unicodeSets',
  y: 'sticky',
}).map(([letter, name]) => ({ letter, isSet: getter<boolean>(RegExp.prototype, name) }));

export function regExpFlags(regExp: object): string {
  return regExpFlagGetters.reduce((flags, { letter, isSet }) => (isSet(regExp) ? flags + letter : flags), '');
}

/** By the prototype of the box. */
export const unboxers = new Map<object | null, Method<unknown>>(
  [Number, String, Boolean, BigInt, Symbol].map(({ prototype }) => [prototype, method(prototype, 'valueOf')]),
);

/** From Node 22 on, an error's `stack` is an accessor with this getter. */
export const stackGetter: unknown = Reflect.get(
  Reflect.getOwnPropertyDescriptor(new Error(), 'stack') ?? {},
  'get',
);
