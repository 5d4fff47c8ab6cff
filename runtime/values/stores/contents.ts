import { bytesOf } from '../../shared/span-plan.js';
import { encodeOutcome } from '../codec/outcome.js';
import { NONE } from '../codec/state.js';
import { spanOfView } from '../codec/tree.js';
import type { Realm } from '../realm.js';

/** What a block holds of a store that calls read. The bytes are valid until the next encoding. Throws `CannotTravel`. */
export function encodeContents(
  store: object,
  realm: Realm,
  checkNew?: (objects: readonly object[]) => void,
): Uint8Array {
  if (ArrayBuffer.isView(store)) return bytesOf(spanOfView(store));
  return encodeOutcome([store], { roots: [], objects: NONE, spans: NONE, watched: NONE, checkNew }, realm);
}
