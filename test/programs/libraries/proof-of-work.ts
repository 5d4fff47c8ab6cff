// @noble/hashes: an endless search that returns at the first hit, over ranges from a generator.
// overlap: 2
import { sha256 } from '@noble/hashes/sha2.js';
import { bytesToHex, utf8ToBytes } from '@noble/hashes/utils.js';

interface Proof {
  nonce: number;
  hash: Uint8Array;
}

function* ranges(length: number): Generator<[number, number]> {
  for (let from = 0; ; from += length) yield [from, from + length];
}

/** @task */
function search(header: Uint8Array, from: number, to: number): Proof | undefined {
  const message = new Uint8Array(header.length + 4);
  const view = new DataView(message.buffer);
  message.set(header);
  for (let nonce = from; nonce < to; nonce++) {
    view.setUint32(header.length, nonce);
    const hash = sha256(message);
    if (hash[0] === 0 && hash[1] === 0 && hash[2] < 32) return { nonce, hash };
  }
  return undefined;
}

function mine(header: Uint8Array): Proof {
  // @speculate
  for (const [from, to] of ranges(20_000)) {
    const proof = search(header, from, to);
    if (proof) return proof;
    console.log(`nothing below ${to}`);
  }
  throw new Error('The ranges never end.');
}

const { nonce, hash } = mine(utf8ToBytes('block 1'));
console.log(nonce, bytesToHex(hash));
