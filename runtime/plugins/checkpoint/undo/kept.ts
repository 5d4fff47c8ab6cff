import fs from 'node:fs';
import { dirname, join, parse } from 'node:path';
import { chunksOf } from '../../../effects/files/store/content.js';
import { lstatIfPresent } from '../../../effects/files/store/disk.js';
import { digestOfBytes } from '../digest.js';

/** Copies of the user's files, each at its own path beneath a new folder of the checkpoint. */
export class KeptCopies {
  /** Undefined while there is no copy. */
  folder: string | undefined;
  readonly #checkpoint: string;

  constructor(checkpoint: string) {
    this.#checkpoint = checkpoint;
  }

  add(path: string, from = path): void {
    const time = new Date().toISOString().replace(/\D/g, '').slice(0, 14);
    this.folder ??= fs.mkdtempSync(join(this.#checkpoint, `kept-${time}-`));
    const copy = join(this.folder, path.slice(parse(path).root.length));
    fs.mkdirSync(dirname(copy), { recursive: true, mode: 0o700 });
    fs.copyFileSync(from, copy, fs.constants.COPYFILE_FICLONE);
  }
}

function startsWith(file: string, start: string): boolean {
  const [stats, { size }] = [lstatIfPresent(file), fs.statSync(start)];
  const digestOf = (path: string): Buffer => digestOfBytes(chunksOf([{ file: path, size }]));
  return stats?.isFile() === true && stats.size >= size && digestOf(file).equals(digestOf(start));
}

/** Removes the copies whose bytes are all back in their files. */
export function dropRewritten(copy: string, path = parse(copy).root): void {
  const stats = lstatIfPresent(copy);
  if (stats?.isDirectory()) {
    for (const name of fs.readdirSync(copy)) dropRewritten(join(copy, name), join(path, name));
    if (fs.readdirSync(copy).length === 0) fs.rmdirSync(copy);
  } else if (stats && startsWith(path, copy)) fs.rmSync(copy);
}
