import type { Target } from '../manifest.js';
import { CannotTravel, captureState, forEachChild } from '../memory/codec/index.js';
import { isObject } from '../memory/codec/state.js';
import type { Realm } from '../memory/realm.js';
import { findTargets, hasCursor, isTame } from '../memory/tame.js';

/**
 * The objects and buffers that a stretch can reach from these inputs, and is sure not to change. There are none if it
 * could meet code that the compiler has not seen, or more than `most` objects.
 */
export function findSteady(
  inputs: readonly unknown[],
  targets: readonly Target[],
  realm: Realm,
  most: number,
): Set<object> {
  const reached = new Set(inputs.filter(isObject));
  const buffers = new Set<object>();
  try {
    for (const object of reached) {
      const state = captureState(object, realm, undefined, true);
      forEachChild(state, (child) => reached.add(child));
      if (!isTame(object, realm) || reached.size > most) return new Set();
      if (state.region) buffers.add(state.region.buffer);
    }
    for (const object of reached) if (hasCursor(object)) reached.delete(object);
    for (const buffer of buffers) reached.add(buffer);
    for (const object of findTargets(targets, inputs, realm)) reached.delete(object);
    return reached;
  } catch (error) {
    // A set has room for only so many.
    if (error instanceof CannotTravel || error instanceof RangeError) return new Set();
    throw error;
  }
}
