import { statSync, type BigIntStats } from 'node:fs';
import { stat } from 'node:fs/promises';
import { isAbsolute, resolve } from 'node:path';
import { isWithin } from '../../../effects/files/store/disk.js';
import type { Sought } from '../messages.js';
import { referenceTo } from '../objects/streams.js';
import { ClusterProblem } from '../problem.js';

const MOST_KNOWN_FILES = 100_000;

/** A file on a shared disk, as it was when it was hashed. */
export interface SharedFile {
  readonly file: string;
  readonly stamp: string;
}

function stampOf({ ino, size, mtimeNs, ctimeNs }: BigIntStats): string {
  return [ino, size, mtimeNs, ctimeNs].join();
}

export function isUnchanged({ file, stamp }: SharedFile): boolean {
  return stampOf(statSync(file, { bigint: true })) === stamp;
}

/** Shared disks and replicas. A file there is used only if it has the digest of the master's. */
export class Shares {
  readonly #folders: { there: string; here: string }[];
  /** By stamp, so that each file is read for this once. */
  readonly #digests = new Map<string, Promise<string | undefined>>();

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

  async find({ path, digest, size }: Sought): Promise<SharedFile | undefined> {
    for (const { there, here } of this.#folders) {
      if (path === undefined || !isWithin(resolve(path), there)) continue;
      const file = `${here}/${resolve(path).slice(there.length)}`;
      const stats = await stat(file, { bigint: true }).catch(() => undefined);
      const shared = stats?.size === BigInt(size) ? { file, stamp: stampOf(stats) } : undefined;
      if (shared && (await this.#digestOf(shared, size)) === digest) return shared;
    }
    return undefined;
  }

  #digestOf({ file, stamp }: SharedFile, size: number): Promise<string | undefined> {
    const key = `${stamp} ${file}`;
    if (this.#digests.size === MOST_KNOWN_FILES) this.#digests.clear();
    if (!this.#digests.has(key))
      this.#digests.set(
        key,
        referenceTo([{ file, size }]).then(
          ({ digest }) => digest,
          () => undefined,
        ),
      );
    return this.#digests.get(key)!;
  }
}
