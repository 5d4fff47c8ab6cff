import { statSync } from 'node:fs';
import { stat } from 'node:fs/promises';
import { isAbsolute, resolve } from 'node:path';
import { isWithin } from '../../files/store/disk.js';
import type { Sought } from '../messages.js';
import { referenceTo } from '../objects/streams.js';
import { ClusterProblem } from '../problem.js';

const MOST_KNOWN_FILES = 100_000;

async function stampOf(file: string): Promise<string> {
  const { ino, size, mtimeNs, ctimeNs } = await stat(file, { bigint: true });
  return [file, ino, size, mtimeNs, ctimeNs].join();
}

/** Shared disks and replicas. A file there is used only if it has the digest of the master's. */
export class Shares {
  readonly #folders: { there: string; here: string }[];
  /** By stamp, so that each file is read for this once. */
  readonly #digests = new Map<string, Promise<string>>();

  /** Each is `FOLDER` or `FOLDER=HERE`. */
  constructor(declared: readonly string[]) {
    this.#folders = declared.map((text) => {
      const [there, here = there] = text.split(/=(.*)/s);
      if (!isAbsolute(there))
        throw new ClusterProblem(`--shared ${text}: give the folder's absolute path on the master.`);
      if (!statSync(here, { throwIfNoEntry: false })?.isDirectory())
        throw new ClusterProblem(
          `--shared ${text}: ${here} is no folder on this host. Mount it, or write ${there}=FOLDER.`,
        );
      return { there: resolve(there), here: resolve(here) };
    });
  }

  get folders(): string[] {
    return this.#folders.map(({ there }) => there);
  }

  async find({ path, digest, size }: Sought): Promise<string | undefined> {
    for (const { there, here } of this.#folders) {
      if (path === undefined || !isWithin(resolve(path), there)) continue;
      const file = `${here}/${resolve(path).slice(there.length)}`;
      if ((await this.#digestOf(file, size).catch(() => undefined)) === digest) return file;
    }
    return undefined;
  }

  async #digestOf(file: string, size: number): Promise<string | undefined> {
    if ((await stat(file)).size !== size) return undefined;
    const stamp = await stampOf(file);
    if (this.#digests.size === MOST_KNOWN_FILES) this.#digests.clear();
    if (!this.#digests.has(stamp))
      this.#digests.set(
        stamp,
        referenceTo([{ file, size }]).then(({ digest }) => digest),
      );
    const digest = await this.#digests.get(stamp);
    return (await stampOf(file)) === stamp ? digest : undefined;
  }
}
