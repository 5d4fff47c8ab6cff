import { EventEmitter } from 'node:events';
import { FIRST_PACKAGE_ID } from '../packages.js';
import type { PrivateFields, ProgramClass, Realm } from '../realm.js';
import { baseOf } from './intrinsics.js';
import { CannotTravel, Kind, NONE } from './state.js';

export interface ViewType {
  readonly elementSize: number;
  /** What the engine calls it, which for a `Buffer` is `Uint8Array`. */
  readonly tag: string | undefined;
  create(buffer: ArrayBufferLike, start: number, byteLength: number): object;
}

/** A prototype that every thread knows by the same id. */
export interface Lineage {
  readonly id: number;
  readonly prototype: object | null;
  /** What its constructor makes. */
  readonly kind: Kind;
  readonly view: ViewType | undefined;
  readonly programClass: ProgramClass | undefined;
  /** From the most derived class to the base. */
  readonly privates: readonly PrivateFields[];
  /** It extends `EventEmitter`, so only those parts of an instance travel that the program's classes have added. */
  readonly emits?: boolean | undefined;
  /** Set if it is or extends a package's: whether a look-up of the key goes on to that, and so may run a getter there. */
  readonly asksPackage?: ((key: string) => boolean) | undefined;
}

interface TypedArrayConstructor {
  readonly name: string;
  readonly prototype: object;
  readonly BYTES_PER_ELEMENT: number;
  new (buffer: ArrayBufferLike, start: number, length: number): object;
}

const builtIns: Lineage[] = [];

function addBuiltIn(prototype: object | null, kind: Kind, view?: ViewType): Lineage {
  const lineage = { id: builtIns.length, prototype, kind, view, programClass: undefined, privates: NONE };
  builtIns.push(lineage);
  return lineage;
}

export const PLAIN_OBJECT = addBuiltIn(Object.prototype, Kind.object);
export const PLAIN_ARRAY = addBuiltIn(Array.prototype, Kind.array);
export const BUFFER = addBuiltIn(Buffer.prototype as object, Kind.view, {
  elementSize: 1,
  tag: 'Uint8Array',
  create: (buffer, start, byteLength) => Buffer.from(buffer, start, byteLength),
});
addBuiltIn(null, Kind.object);
addBuiltIn(baseOf(Map.prototype), Kind.map);
addBuiltIn(baseOf(Set.prototype), Kind.set);
addBuiltIn(baseOf(Date.prototype), Kind.date);
addBuiltIn(baseOf(RegExp.prototype), Kind.regExp);
addBuiltIn(baseOf(URL.prototype), Kind.url);
addBuiltIn(ArrayBuffer.prototype, Kind.arrayBuffer);
addBuiltIn(DataView.prototype, Kind.view, {
  elementSize: 1,
  tag: undefined,
  create: (buffer, start, byteLength) => new DataView(buffer, start, byteLength),
});
for (const type of [Number, String, Boolean, BigInt, Symbol]) addBuiltIn(type.prototype, Kind.boxed);
for (const type of [
  Error,
  TypeError,
  RangeError,
  SyntaxError,
  ReferenceError,
  EvalError,
  URIError,
  AggregateError,
]) {
  addBuiltIn(type.prototype, Kind.error);
}

const typedArrays: TypedArrayConstructor[] = [
  Int8Array,
  Uint8Array,
  Uint8ClampedArray,
  Int16Array,
  Uint16Array,
  Int32Array,
  Uint32Array,
  Float32Array,
  Float64Array,
  BigInt64Array,
  BigUint64Array,
];
// New in Node 24. It comes last, so that the other ids are the same in every version.
const { Float16Array } = globalThis as { Float16Array?: TypedArrayConstructor };
if (Float16Array) typedArrays.push(Float16Array);
for (const TypedArray of typedArrays) {
  const elementSize = TypedArray.BYTES_PER_ELEMENT;
  addBuiltIn(TypedArray.prototype, Kind.view, {
    elementSize,
    tag: TypedArray.name,
    create: (buffer, start, byteLength) => new TypedArray(buffer, start, byteLength / elementSize),
  });
}

const FIRST_CLASS_ID = 48;
const EXTENSIBLE_KINDS: readonly Kind[] = [
  Kind.object,
  Kind.array,
  Kind.map,
  Kind.set,
  Kind.error,
  Kind.date,
];
const builtInsByPrototype = new Map(builtIns.map((lineage) => [lineage.prototype, lineage]));
const classLineages = new WeakMap<ProgramClass, Lineage>();

function lineageOfClass(programClass: ProgramClass, realm: Realm): Lineage | undefined {
  const known = classLineages.get(programClass);
  if (known) return known;
  const { id, prototype, privates } = programClass;
  const parent = Reflect.getPrototypeOf(prototype);
  const base =
    parent === EventEmitter.prototype ? { ...PLAIN_OBJECT, emits: true } : lineageOf(parent, realm);
  if (!base || !EXTENSIBLE_KINDS.includes(base.kind)) return undefined;
  const lineage = {
    id: FIRST_CLASS_ID + id,
    prototype,
    kind: base.kind,
    view: undefined,
    programClass,
    privates: privates ? [privates, ...base.privates] : base.privates,
    emits: base.emits,
    asksPackage:
      base.asksPackage && ((key: string) => !Object.hasOwn(prototype, key) && base.asksPackage!(key)),
  };
  classLineages.set(programClass, lineage);
  return lineage;
}

/** Undefined if some prototype in the chain is unknown, as its instances may have hidden state. */
export function lineageOf(prototype: object | null, realm: Realm): Lineage | undefined {
  if (prototype === PLAIN_OBJECT.prototype) return PLAIN_OBJECT;
  if (prototype === PLAIN_ARRAY.prototype) return PLAIN_ARRAY;
  const builtIn = builtInsByPrototype.get(prototype);
  if (builtIn || prototype === null) return builtIn;
  const programClass = realm.classOf(prototype);
  if (programClass) return lineageOfClass(programClass, realm);
  return realm.packageValues?.lineageOf(prototype, (own) => {
    const base = lineageOf(Reflect.getPrototypeOf(own), realm);
    return base && EXTENSIBLE_KINDS.includes(base.kind) ? base : undefined;
  });
}

export function lineageById(id: number, realm: Realm): Lineage {
  if (id < builtIns.length) return builtIns[id];
  const programClass = realm.classById(id - FIRST_CLASS_ID);
  const lineage =
    id >= FIRST_PACKAGE_ID
      ? realm.packageValues?.lineageById(id)
      : programClass && lineageOfClass(programClass, realm);
  if (!lineage) throw new CannotTravel('an instance of a class that this thread has not defined');
  return lineage;
}

export function belongsToEmitter(key: string): boolean {
  return key in EventEmitter.prototype;
}
