// A depot's key is known to those who can read the broker. It signs each request, and is the shared secret of TLS.
import { createHmac } from 'node:crypto';

/** A suite that works without a shared key would let a stranger in. */
export const TLS = { ciphers: 'ECDHE-PSK-CHACHA20-POLY1305', maxVersion: 'TLSv1.2' } as const;

/** Good for this one method on this one object. */
export function signature(key: string, method: string, path: string): string {
  return createHmac('sha256', key).update(`${method} ${path}`).digest('hex');
}

export function sharedSecret(key: string): Buffer {
  return createHmac('sha256', key).update('tls').digest();
}
