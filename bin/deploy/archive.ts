// Files as one run of bytes: a line of JSON with their names and sizes, and then their contents.
import { createHash } from 'node:crypto';

export function join(files: ReadonlyMap<string, Buffer>): Buffer {
  const index = [...files].map(([name, bytes]) => [name, bytes.length]);
  return Buffer.concat([Buffer.from(`${JSON.stringify(index)}\n`), ...files.values()]);
}

export function* split(archive: Buffer): Generator<[string, Buffer]> {
  let offset = archive.indexOf('\n') + 1;
  for (const [name, size] of JSON.parse(archive.toString('utf8', 0, offset)) as [string, number][])
    yield [name, archive.subarray(offset, (offset += size))];
}

export function digestOf(content: Buffer | string): string {
  return createHash('sha256').update(content).digest('hex').slice(0, 32);
}
