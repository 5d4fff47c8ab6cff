// A large file goes from the master to one worker, a changed copy from there to another, and that copy home.
import { createHash } from 'node:crypto';
import { closeSync, openSync, readSync, rmSync, writeSync } from 'node:fs';

const CHUNK_BYTES = 1e6;

function forEachChunk(path: string, use: (chunk: Buffer) => void): void {
  const [fd, chunk] = [openSync(path, 'r'), Buffer.alloc(CHUNK_BYTES)];
  for (let length; (length = readSync(fd, chunk)) > 0;) use(chunk.subarray(0, length));
  closeSync(fd);
}

function hashOf(path: string): string {
  const sum = createHash('sha1');
  forEachChunk(path, (chunk) => sum.update(chunk));
  return sum.digest('hex');
}

/** @task @in from @out to @requires host.name === 'w0' */
function reverseChunks(from: string, to: string): void {
  const fd = openSync(to, 'w');
  forEachChunk(from, (chunk) => writeSync(fd, chunk.reverse()));
  closeSync(fd);
}

/** @task @in path @requires host.name === 'w1' */
function hashThere(path: string): string {
  return hashOf(path);
}

function passRound(from: string, to: string): void {
  reverseChunks(from, to);
  console.log(hashThere(to));
}

const fd = openSync('given', 'w');
for (let i = 0; i < Number(process.argv[2]); i++) writeSync(fd, Buffer.alloc(CHUNK_BYTES, `chunk ${i}`));
closeSync(fd);
passRound('given', 'made');
console.log(hashOf('made'));
for (const path of ['given', 'made']) rmSync(path);
