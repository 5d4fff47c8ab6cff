import { CannotTravel, captureState, forEachChild } from './codec/index.js';
import type { Realm } from './realm.js';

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
