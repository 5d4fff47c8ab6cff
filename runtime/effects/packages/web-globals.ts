// From Node 22 on, even a look at the descriptor of one of these globals loads Node's HTTP client or its web streams, which
// takes longer than starting the thread. So they are watched apart from the others, and only once they can matter.
import { WEB_STREAMS } from '../io/allow-list/catalogue.js';
import type { ShapeKey } from './shape.js';

const WEB_CLASSES = new Set<ShapeKey>(
  `FormData Headers Request Response WebSocket EventSource MessageEvent CloseEvent ErrorEvent Crypto CryptoKey SubtleCrypto
  Storage ${WEB_STREAMS}`.split(/\s+/),
);

/** Code that names one of these can reach a global without naming that. */
const WAYS_TO_ANY = 'globalThis global eval Function constructor require node:vm node:module'.split(' ');

export function isWebClass(key: ShapeKey): boolean {
  return WEB_CLASSES.has(key);
}

export function mayReachWebClass(names: ReadonlySet<string>): boolean {
  return [...WEB_CLASSES, ...WAYS_TO_ANY].some((name) => names.has(name as string));
}
