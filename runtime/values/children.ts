import { CannotTravel, captureState, forEachChild } from './codec/index.js';
import { Kind } from './codec/state.js';
import type { Realm } from './realm.js';

/** Whether it is a package's own, and travels by name and not as a copy. */
export function isNamed(value: object, realm: Realm): boolean {
  try {
    return captureState(value, realm).kind === Kind.named;
  } catch (error) {
    if (error instanceof CannotTravel) return false;
    throw error;
  }
}

/** The objects that `value` holds. One that cannot travel seems to hold none. */
export function childrenOf(value: object, realm: Realm): object[] {
  const children: object[] = [];
  try {
    forEachChild(captureState(value, realm), (child) => children.push(child));
  } catch (error) {
    if (!(error instanceof CannotTravel)) throw error;
  }
  return children;
}
