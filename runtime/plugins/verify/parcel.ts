import { decodeInput, type Decoded, type Encoded } from '../../values/codec/index.js';
import type { Realm } from '../../values/realm.js';
import { bytesOf } from '../../shared/span-plan.js';
import type { Parcel } from './protocol.js';

export function pack({ bytes, spans }: Encoded): Parcel {
  return { bytes: new Uint8Array(bytes), spans: spans.map((span) => bytesOf(span).slice()) };
}

/** Each copy is new, and numbers its objects as every other does. */
export function unpack({ bytes, spans }: Parcel, realm: Realm): Decoded {
  return decodeInput(bytes, realm, { memoryFor: (index) => spans[index].slice() });
}
