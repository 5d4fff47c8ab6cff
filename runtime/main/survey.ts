import type { Target } from '../manifest.js';
import { CannotTravel, captureState, forEachChild } from '../memory/codec/index.js';
import { isObject } from '../memory/codec/state.js';
import type { Realm } from '../memory/realm.js';
import { findTargets, hasCursor, isTame } from '../memory/tame.js';

/** What a stretch can reach, and is sure not to change. */
export interface Findings {
  /** Objects and buffers. */
  readonly steady: Set<object>;
  /** The buffers that nothing changes but its tasks. */
  readonly guarded: Set<object>;
}

export const noFindings = (): Findings => ({ steady: new Set(), guarded: new Set() });

/** There are none if it could meet code that the compiler has not seen, or more than `most` objects. */
export function survey(
  inputs: readonly unknown[],
  targets: readonly Target[],
  realm: Realm,
  most: number,
): Findings {
  const reached = new Set(inputs.filter(isObject));
  const buffers = new Set<object>();
  try {
    for (const object of reached) {
      const state = captureState(object, realm, undefined, true);
      forEachChild(state, (child) => reached.add(child));
      if (!isTame(object, realm) || reached.size > most) return noFindings();
      if (state.region) buffers.add(state.region.buffer);
    }
    for (const object of reached) if (hasCursor(object)) reached.delete(object);
    for (const buffer of buffers) reached.add(buffer);
    for (const object of findTargets(targets, inputs, realm)) reached.delete(object);
    const own = targets.filter(({ inTask }) => !inTask);
    if (buffers.size > 0) for (const object of findTargets(own, inputs, realm)) buffers.delete(object);
    return { steady: reached, guarded: buffers };
  } catch (error) {
    // A set has room for only so many.
    if (error instanceof CannotTravel || error instanceof RangeError) return noFindings();
    throw error;
  }
}
