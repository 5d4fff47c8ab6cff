import { createHash, hash } from 'node:crypto';
import { INLINE_BYTES, sizeOf } from '../../effects/files/store/content.js';

export const DIGEST_BYTES = 16;

export function digestOfData(data: unknown): Buffer {
  return hash('sha256', JSON.stringify(data), 'buffer').subarray(0, DIGEST_BYTES);
}

export function digestOfBytes(chunks: Iterable<Uint8Array>): Buffer {
  // A hash object costs more than a copy of a few bytes.
  if (Array.isArray(chunks) && sizeOf(chunks) <= INLINE_BYTES)
    return hash('sha256', Buffer.concat(chunks), 'buffer').subarray(0, DIGEST_BYTES);
  const sum = createHash('sha256');
  for (const chunk of chunks) sum.update(chunk);
  return sum.digest().subarray(0, DIGEST_BYTES);
}
