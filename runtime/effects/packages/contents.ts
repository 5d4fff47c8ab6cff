// What objects hold besides their properties.
import { types } from 'node:util';
import { Incomparable, type Inspector } from './inspector.js';
import { loadParser } from './parser.js';

type Reader = () => readonly unknown[];

const textOf = Function.prototype.call.bind(Reflect.get(Function.prototype, 'toString')) as (
  fn: object,
) => string;
const getTime = Reflect.get(Date.prototype, 'getTime');
const { Memory, Global } = (globalThis as { WebAssembly?: Record<string, Function> }).WebAssembly ?? {};

/** Classes of the engine whose instances hide nothing that can change, or nothing that a program can ask for. */
const PLAIN =
  /^(Object|Array|\w*Function|\w*Error|Exception|Module|Instance|Table|Tag|Weak(Map|Set)|FinalizationRegistry|Locale|String|Number|Boolean)$/;

const ITERATORS = new Set(
  [[].values(), ''[Symbol.iterator](), ''.matchAll(/./g), new Map().keys(), new Set().keys()].map(
    Reflect.getPrototypeOf,
  ),
);

export function sourceText(fn: object): string {
  return textOf(fn);
}

export function isNative(text: string): boolean {
  return text.endsWith('{ [native code] }');
}

export function isBound(text: string): boolean {
  return text.startsWith('function ()') && isNative(text);
}

/** Whether the text is that of a class which reads a `#private` member of a finished instance, or tests for one. */
export function hasPrivateNames(text: string): boolean {
  if (!text.startsWith('class') || !/\.#[\p{ID_Start}$_]|\W#[\w$]+\s+in\b/u.test(text)) return false;
  // Most are seen to have a field without a parse.
  return /\.#[\w$]+[^\w$(]/.test(text) || !loadParser().hasOnlyPrivateSteps(text);
}

/** A function of WebAssembly is named by its number. */
export function isCompiled(text: string): boolean {
  return /^function \d+\(\)/.test(text) && isNative(text);
}

/** A name for the strings of a tagged template, which its place in the code keeps alive. */
export function nameOfTemplate(value: unknown): string | undefined {
  const raw: unknown = Array.isArray(value) && Reflect.getOwnPropertyDescriptor(value, 'raw')?.value;
  return Array.isArray(raw) ? `template ${raw.join('${}')}` : undefined;
}

/** The memory of a typed array, a buffer or a WebAssembly memory. */
export function bytesOf(object: object): Uint8Array | undefined {
  if (Memory && object instanceof Memory) return new Uint8Array((object as { buffer: ArrayBuffer }).buffer);
  const isView = ArrayBuffer.isView(object);
  if (!isView && !types.isAnyArrayBuffer(object)) return undefined;
  // A detached buffer can have no view.
  if (object.byteLength === 0) return new Uint8Array(0);
  return isView
    ? new Uint8Array(object.buffer, object.byteOffset, object.byteLength)
    : new Uint8Array(object);
}

/** The classes of an object, from its own outwards. */
export function classesOf(prototype: object | null): Function[] {
  if (prototype === null || types.isProxy(prototype)) return [];
  const constructor: unknown = Reflect.getOwnPropertyDescriptor(prototype, 'constructor')?.value;
  const outer = classesOf(Reflect.getPrototypeOf(prototype));
  return typeof constructor === 'function' ? [constructor, ...outer] : outer;
}

/** Gives a way to read the object's internal slots, if it has any. Throws `Incomparable` if they cannot be read. */
export function slotReader(
  object: object,
  classes: readonly Function[],
  inspector: () => Inspector,
): Reader | undefined {
  if (Array.isArray(object)) return () => object as unknown[];
  if (types.isMap(object)) return () => [...Map.prototype.entries.call(object)].flat();
  if (types.isSet(object)) return () => [...Set.prototype.values.call(object)] as unknown[];
  if (types.isDate(object)) return () => [getTime.call(object)];
  if (types.isRegExp(object)) return () => [object.source, object.flags];
  if (types.isBoxedPrimitive(object)) return () => [object.valueOf()];
  if (types.isPromise(object))
    return () => inspector().slotsOf(object, ['[[PromiseState]]', '[[PromiseResult]]']);
  if (types.isGeneratorObject(object) || ITERATORS.has(Reflect.getPrototypeOf(object)))
    throw new Incomparable('holds an iterator');
  // A prototype has the slots of none of its classes.
  const engines = Object.hasOwn(object, 'constructor')
    ? undefined
    : classes.find((type) => isNative(textOf(type)));
  if (engines === undefined || PLAIN.test(engines.name) || bytesOf(object)) return undefined;
  if (engines === WeakRef) return () => [(object as WeakRef<object>).deref()];
  if (engines === Global) return () => [(object as { value: unknown }).value];
  if (Reflect.get(Intl, engines.name) !== engines) throw new Incomparable(`holds a native ${engines.name}`);
  const options = JSON.stringify((object as Intl.Collator).resolvedOptions());
  return () => [options];
}
