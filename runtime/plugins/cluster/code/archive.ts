// An archive is the length of its table, the table as JSON, and then the files' bytes. It does not say where it belongs.
import { createHash } from 'node:crypto';
import fs from 'node:fs';
import { dirname, join } from 'node:path';
import type { Reference } from '../objects/reference.js';
import { ClusterProblem } from '../problem.js';
import { breathe } from './pace.js';

const LENGTH_BYTES = 4;
const CHUNK_BYTES = 1 << 20;

export type Row = readonly [name: string, size: number, isExecutable: boolean];

/** The bytes are good until the next are asked for. */
function* chunksOf(fd: number, start: number, size: number): Generator<Buffer> {
  const buffer = Buffer.allocUnsafe(Math.min(size, CHUNK_BYTES));
  for (let done = 0; done < size;) {
    const count = fs.readSync(fd, buffer, 0, Math.min(buffer.length, size - done), start + done);
    if (count === 0)
      throw new ClusterProblem("A file of the tasks' code was cut short. Run the program again.");
    yield buffer.subarray(0, count);
    done += count;
  }
}

async function withFile(file: string, flags: string, use: (fd: number) => Promise<void>): Promise<void> {
  const fd = fs.openSync(file, flags);
  try {
    await use(fd);
  } finally {
    fs.closeSync(fd);
  }
}

export async function writeArchive(folder: string, rows: readonly Row[], file: string): Promise<Reference> {
  const hash = createHash('sha256');
  let size = 0;
  await withFile(file, 'w', async (output) => {
    function add(bytes: Buffer): void {
      hash.update(bytes);
      fs.writeFileSync(output, bytes);
      size += bytes.length;
    }
    const table = Buffer.from(JSON.stringify(rows));
    const length = Buffer.alloc(LENGTH_BYTES);
    length.writeUInt32LE(table.length);
    add(Buffer.concat([length, table]));
    for (const [name, bytes] of rows) {
      await withFile(join(folder, name), 'r', async (input) => {
        for (const chunk of chunksOf(input, 0, bytes)) {
          add(chunk);
          await breathe();
        }
      });
    }
  });
  return { digest: hash.digest('hex'), size };
}

/** Where an absolute path of the master's lies under `root`. */
export function placeUnder(root: string, path: string): string {
  if (!path.startsWith('/') || path.split('/').includes('..'))
    throw new ClusterProblem(`The code that was sent has a file at ${path}, which is no plain path.`);
  return join(root, path);
}

/** Gives the files that it has made. There must be no link under `root` yet. */
export async function unpackArchive(file: string, root: string, place: string): Promise<string[]> {
  const made: string[] = [];
  await withFile(file, 'r', async (input) => {
    const read = (start: number, size: number): Buffer =>
      Buffer.concat(Array.from(chunksOf(input, start, size), (chunk) => Buffer.from(chunk)));
    const length = read(0, LENGTH_BYTES).readUInt32LE();
    let offset = LENGTH_BYTES + length;
    for (const [name, size, isExecutable] of JSON.parse(read(LENGTH_BYTES, length).toString()) as Row[]) {
      const target = placeUnder(root, `${place}/${name}`);
      if (dirname(target) !== dirname(made.at(-1) ?? '')) fs.mkdirSync(dirname(target), { recursive: true });
      await withFile(target, 'w', async (output) => {
        for (const chunk of chunksOf(input, offset, size)) {
          fs.writeFileSync(output, chunk);
          await breathe();
        }
        if (isExecutable) fs.fchmodSync(output, 0o755);
      });
      made.push(target);
      offset += size;
    }
  });
  return made;
}
