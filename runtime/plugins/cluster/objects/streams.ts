import { createHash } from 'node:crypto';
import { createReadStream } from 'node:fs';
import type { Content } from '../../../effects/files/types.js';
import type { Reference } from './reference.js';

export type Chunks = AsyncIterable<Uint8Array>;

const CHUNK_BYTES = 256 << 10;

/** Large pieces in memory are cut up too, so that they do not hold up the event loop. */
export async function* streamOf(content: Content): Chunks {
  for (const piece of content) {
    if (piece instanceof Uint8Array) {
      for (let at = 0; at < piece.length; at += CHUNK_BYTES) yield piece.subarray(at, at + CHUNK_BYTES);
    } else if (piece.size > 0) {
      yield* createReadStream(piece.file, { end: piece.size - 1, highWaterMark: CHUNK_BYTES }) as Chunks;
    }
  }
}

export async function referenceTo(content: Content): Promise<Reference> {
  const sum = createHash('sha256');
  let size = 0;
  for await (const chunk of streamOf(content)) {
    sum.update(chunk);
    size += chunk.length;
  }
  return { digest: sum.digest('hex'), size };
}

/** Passes the chunks on, and throws unless they are the object. */
export async function* checked(chunks: Chunks, { digest, size }: Reference): Chunks {
  const sum = createHash('sha256');
  let seen = 0;
  for await (const chunk of chunks) {
    if ((seen += chunk.length) > size) break;
    sum.update(chunk);
    yield chunk;
  }
  if (seen !== size || sum.digest('hex') !== digest) throw new Error('the data did not match its hash');
}
