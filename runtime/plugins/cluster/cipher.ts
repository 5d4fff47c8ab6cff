// The broker relays what a master and a worker say, and must be unable to read or alter it. The two agree on keys by
// X25519 and HKDF, and seal each message with AES-GCM. A private key never leaves the process that made it.
import {
  createCipheriv,
  createDecipheriv,
  createPublicKey,
  diffieHellman,
  generateKeyPairSync,
  hkdfSync,
  randomBytes,
} from 'node:crypto';

const ALGORITHM = 'aes-256-gcm';
const KEY_BYTES = 32;
const NONCE_BYTES = 12;
const TAG_BYTES = 16;

/** A worker has one for as long as it runs, and a master one for each channel. */
export class KeyPair {
  readonly #keys = generateKeyPairSync('x25519');
  readonly publicKey = this.#keys.publicKey.export({ type: 'spki', format: 'der' }).toString('base64url');

  /** Throws if `theirs` is no public key. */
  cipherWith(theirs: string): Cipher {
    const publicKey = createPublicKey({ key: Buffer.from(theirs, 'base64url'), type: 'spki', format: 'der' });
    const secret = diffieHellman({ privateKey: this.#keys.privateKey, publicKey });
    const keyFor = (from: string, to: string): Buffer =>
      Buffer.from(hkdfSync('sha256', secret, '', `superscalar channel ${from} ${to}`, KEY_BYTES));
    return new Cipher(keyFor(this.publicKey, theirs), keyFor(theirs, this.publicKey));
  }
}

/** One end of a channel. A `label` says where in the channel a text belongs, so that it opens nowhere else. */
export class Cipher {
  readonly #outgoing: Buffer;
  readonly #incoming: Buffer;

  constructor(outgoing: Buffer, incoming: Buffer) {
    this.#outgoing = outgoing;
    this.#incoming = incoming;
  }

  seal(bytes: Uint8Array, label: string): string {
    // Not a counter, since a message that comes very late makes a worker derive the same keys again.
    const nonce = randomBytes(NONCE_BYTES);
    const cipher = createCipheriv(ALGORITHM, this.#outgoing, nonce).setAAD(Buffer.from(label));
    return Buffer.concat([nonce, cipher.update(bytes), cipher.final(), cipher.getAuthTag()]).toString(
      'base64',
    );
  }

  /** Undefined unless the other end has sealed just this text, with this label. */
  open(text: string, label: string): Buffer | undefined {
    try {
      const sealed = Buffer.from(text, 'base64');
      const decipher = createDecipheriv(ALGORITHM, this.#incoming, sealed.subarray(0, NONCE_BYTES), {
        authTagLength: TAG_BYTES,
      });
      decipher.setAAD(Buffer.from(label)).setAuthTag(sealed.subarray(-TAG_BYTES));
      return Buffer.concat([decipher.update(sealed.subarray(NONCE_BYTES, -TAG_BYTES)), decipher.final()]);
    } catch {
      return undefined;
    }
  }
}
