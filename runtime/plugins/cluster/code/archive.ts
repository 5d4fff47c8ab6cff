// An archive is a tar of one package's files. It does not say where it belongs.
import { createHash } from 'node:crypto';
import fs from 'node:fs';
import { join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { extract, Pack } from 'tar';
import type { Reference } from '../objects/reference.js';
import { ClusterProblem } from '../problem.js';

/** Makes tar store each name of a file in full, so that an archive does not depend on how it was installed. */
class NoLinks extends Map<`${number}:${number}`, string> {
  override set(): this {
    return this;
  }
}

/** Equal files give equal bytes, since neither times nor owners are stored. */
export async function writeArchive(
  folder: string,
  names: readonly string[],
  file: string,
): Promise<Reference> {
  const pack = new Pack({
    cwd: folder,
    portable: true,
    noMtime: true,
    follow: true,
    strict: true,
    linkCache: new NoLinks(),
  });
  for (const name of names) pack.add(name);
  const hash = createHash('sha256');
  let size = 0;
  await pipeline(
    pack.end(),
    async function* (chunks: AsyncIterable<Buffer>) {
      for await (const chunk of chunks) {
        hash.update(chunk);
        size += chunk.length;
        yield chunk;
      }
    },
    fs.createWriteStream(file),
  );
  return { digest: hash.digest('hex'), size };
}

/** Where an absolute path of the master's lies under `root`. */
export function placeUnder(root: string, path: string): string {
  if (!path.startsWith('/') || path.split('/').includes('..'))
    throw new ClusterProblem(`The code that was sent has a file at ${path}, which is no plain path.`);
  return join(root, path);
}

/** Gives the files that it has made. It makes no links. */
export function unpackArchive(file: string, root: string, place: string): string[] {
  const cwd = placeUnder(root, place);
  const made: string[] = [];
  fs.mkdirSync(cwd, { recursive: true });
  extract({
    file,
    cwd,
    sync: true,
    strict: true,
    preserveOwner: false,
    filter: (name, entry) =>
      'type' in entry && entry.type === 'File' && made.push(placeUnder(root, `${place}/${name}`)) > 0,
  });
  return made;
}
