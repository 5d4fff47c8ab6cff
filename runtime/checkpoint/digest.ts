import { createHash, hash } from 'node:crypto';

export const DIGEST_BYTES = 16;

export function digestOfData(data: unknown): Buffer {
  return hash('sha256', JSON.stringify(data), 'buffer').subarray(0, DIGEST_BYTES);
}

export function digestOfBytes(chunks: Iterable<Uint8Array>): Buffer {
  const sum = createHash('sha256');
  for (const chunk of chunks) sum.update(chunk);
  return sum.digest().subarray(0, DIGEST_BYTES);
}
