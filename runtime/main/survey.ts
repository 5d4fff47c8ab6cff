import type { Target } from '../manifest.js';
import { CannotTravel, captureState, forEachChild } from '../values/codec/index.js';
import { isObject } from '../values/codec/state.js';
import type { Realm } from '../values/realm.js';
import { findTargets, hasCursor, isTame } from '../values/tame.js';

export interface Findings {
  /** The objects that a stretch can reach at its start. */
  readonly reached: Set<object>;
  /** Those of them, and of their buffers, that it may change. */
  readonly changed: Set<object>;
  /** The buffers that nothing changes but its tasks. */
  readonly guarded: Set<object>;
}

export const noFindings = (): Findings => ({ reached: new Set(), changed: new Set(), guarded: new Set() });

/** Node's own threads may be filling any buffer, as for `fs.read`. */
function isIoPending(): boolean {
  return process.getActiveResourcesInfo().some((name) => name.startsWith('FSReq'));
}

/** There are none if it could meet code that the compiler has not seen, or more than `most` objects. */
export function survey(
  inputs: readonly unknown[],
  targets: readonly Target[],
  realm: Realm,
  most: number,
): Findings {
  const reached = new Set(inputs.filter(isObject));
  const buffers = new Set<object>();
  const cursors: object[] = [];
  try {
    for (const object of reached) {
      const state = captureState(object, realm, undefined, true);
      forEachChild(state, (child) => reached.add(child));
      if (!isTame(object, realm) || reached.size > most) return noFindings();
      if (hasCursor(object)) cursors.push(object);
      if (state.region) buffers.add(state.region.buffer);
    }
    const changed = findTargets(targets, inputs, realm);
    if (changed === undefined) return noFindings();
    for (const cursor of cursors) changed.add(cursor);
    if (buffers.size > 0 && isIoPending()) {
      for (const buffer of buffers) changed.add(buffer);
      buffers.clear();
    }
    const own = targets.filter(({ inTask }) => !inTask);
    if (buffers.size > 0) for (const object of findTargets(own, inputs, realm)!) buffers.delete(object);
    return { reached, changed, guarded: buffers };
  } catch (error) {
    // A set has room for only so many.
    if (error instanceof CannotTravel || error instanceof RangeError) return noFindings();
    throw error;
  }
}
