// The compiler's proofs of what code may change hold only if nothing runs that it has not seen. These check that.
import { ANY_DEPTH, ANY_KEY, type Target } from '../manifest.js';
import { captureState, forEachChild, type State } from './codec/index.js';
import { BUFFER, lineageOf } from './codec/prototypes.js';
import { isObject, Kind } from './codec/state.js';
import type { ProgramClass, Realm } from './realm.js';

/** From this many bytes on, it is worth knowing that a typed array has not changed. */
export const LARGE_BYTES = 1 << 16;

const { getOwnPropertyDescriptor, getPrototypeOf, ownKeys } = Reflect;

function classesOf(object: object, realm: Realm): ProgramClass[] {
  const programClass = realm.classOf(getPrototypeOf(object)!);
  return programClass ? [programClass, ...classesOf(programClass.prototype, realm)] : [];
}

const tameClasses = new WeakMap<ProgramClass, boolean>();

/** For an object that can travel. */
export function isTame(object: object, realm: Realm): boolean {
  if (typeof object === 'function') return false;
  const { kind, programClass, emits } = lineageOf(getPrototypeOf(object), realm)!;
  if (programClass === undefined) return kind !== Kind.url;
  if (!tameClasses.has(programClass)) {
    // A member under a symbol, such as an iterator, runs without being named too.
    const isPlain = ({ isPassive, prototype }: ProgramClass): boolean =>
      isPassive === true && Object.getOwnPropertySymbols(prototype).length === 0;
    const isRecord = !emits && (kind === Kind.object || kind === Kind.error);
    tameClasses.set(programClass, isRecord && classesOf(object, realm).every(isPlain));
  }
  return tameClasses.get(programClass)!;
}

/** A search changes such an expression, and no proof counts that. */
export function hasCursor(object: object): boolean {
  return object instanceof RegExp && (object.global || object.sticky);
}

function hasGetter(object: object, key: string, realm: Realm): boolean {
  return classesOf(object, realm).some(({ prototype }) =>
    (key === ANY_KEY || key === ANY_DEPTH ? ownKeys(prototype) : [key]).some(
      (name) => getOwnPropertyDescriptor(prototype, name)?.get,
    ),
  );
}

function counts({ kind, prototypeId }: State, only: Target['only']): boolean {
  if (only === 'shared') return kind === Kind.arrayBuffer || prototypeId === BUFFER.id;
  return only === undefined || kind !== Kind.object;
}

/**
 * The objects that the targets name, with the buffers of those that are views, unless a path leads through a getter.
 * All that `inputs` reach must be tame.
 */
export function findTargets(
  targets: readonly Target[],
  inputs: readonly unknown[],
  realm: Realm,
): Set<object> | undefined {
  const found = new Set<object>();
  let isLost = false;
  const stateOf = (object: object): State => captureState(object, realm, undefined, true);
  for (const { input, keys, only } of targets) {
    let level = new Set([inputs[input]].filter(isObject));
    for (const key of keys) {
      const next = new Set<object>();
      const descend = (holder: object): void => {
        if (holder instanceof SharedArrayBuffer) return void next.add(holder);
        isLost ||= hasGetter(holder, key, realm);
        const state = stateOf(holder);
        const named = state.values[state.keys.indexOf(key)];
        if (key === ANY_KEY || key === ANY_DEPTH) forEachChild(state, (child) => next.add(child));
        else if (isObject(named)) next.add(named);
        if (key.startsWith('#'))
          for (const child of privatesNamed(holder, state, key, realm)) next.add(child);
        if (state.region) next.add(state.region.buffer);
      };
      level.forEach(descend);
      if (key === ANY_DEPTH) next.forEach(descend);
      level = next;
    }
    for (const object of level) {
      // The runtime's shared memory holds many arrays, so it is named only if a view of all of it may be made.
      const state = object instanceof SharedArrayBuffer ? undefined : stateOf(object);
      if (!(state ? counts(state, only) : only === 'shared')) continue;
      found.add(object);
      if (state?.region && !(state.region.buffer instanceof SharedArrayBuffer))
        found.add(state.region.buffer);
    }
  }
  return isLost ? undefined : found;
}

function privatesNamed(holder: object, { privates }: State, name: string, realm: Realm): object[] {
  const names = lineageOf(getPrototypeOf(holder), realm)!.privates.flatMap((fields) => fields.names);
  return privates.filter((_, index) => names[index] === name).filter(isObject);
}
