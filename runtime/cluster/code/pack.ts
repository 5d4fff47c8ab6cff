import { hash } from 'node:crypto';
import { readFile } from 'node:fs/promises';
import { fileURLToPath } from 'node:url';
import type { Manifest } from '../../manifest.js';
import type { PackedCode } from './types.js';

/** On the master. `folder` is private to the run, and goes with it. */
export async function packCode({ taskModule, tasks }: Manifest, _folder: string): Promise<PackedCode> {
  const file = fileURLToPath(taskModule);
  const bytes = await readFile(file);
  const parcel = { digest: hash('sha256', bytes), size: bytes.length };
  return {
    code: { taskModule, parcels: [parcel], addOns: tasks.map(() => undefined) },
    files: new Map([[parcel.digest, file]]),
  };
}
