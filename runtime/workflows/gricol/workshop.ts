// Where runs are made. A run has a private folder until the main program records it and moves it into place, so
// it is safe to make ahead of its turn, and needs none of the file view's copies.
import { randomUUID } from 'node:crypto';
import { constants, copyFileSync, existsSync, mkdirSync, renameSync, rmSync } from 'node:fs';
import path from 'node:path';
import { PrivateFolder } from '../../effects/sandbox/private-folder.js';
import { type Digest, digestOf } from '../experiments/runs.js';
import { fetchFile, remoteWorker } from '../remote.js';

export interface InputFile extends Digest {
  readonly places: readonly string[];
}

function workshopIn(output: string): string {
  return path.join(output, '.unrecorded');
}

/** What a killed execution has finished stays there, to be used. */
export function openWorkshop(output: string): void {
  mkdirSync(workshopIn(output), { recursive: true });
}

/** Cancelled runs may still be writing, so it is first moved out of their reach. */
export function closeWorkshop(output: string): void {
  const rubbish = path.join(output, '.discarded');
  const remove = (): void => rmSync(rubbish, { recursive: true, force: true, maxRetries: 5, retryDelay: 20 });
  remove();
  renameSync(workshopIn(output), rubbish);
  remove();
}

/** A cancelled try at the same run may not have ended, so each has a name of its own. */
export function attemptIn(output: string): string {
  return path.join(workshopIn(output), randomUUID());
}

/** On this host's own disk. */
export function newAttempt(output: string): PrivateFolder {
  const remote = remoteWorker();
  return new PrivateFolder(remote ? path.join(remote.folder, randomUUID()) : attemptIn(output));
}

/** Where a finished run waits to be recorded. */
export function stagingOf(output: string, id: string, fingerprint: string): string {
  return path.join(workshopIn(output), `${id}-${fingerprint.slice(0, 16)}`);
}

/** Gives false if another try has got there first. */
export function putInStaging(attempt: string, staged: string): boolean {
  try {
    renameSync(attempt, staged);
    return true;
  } catch (error) {
    if (existsSync(staged)) return false;
    throw error;
  }
}

export function putInPlace(made: string, folder: string): void {
  rmSync(folder, { recursive: true, force: true });
  mkdirSync(path.dirname(folder), { recursive: true });
  renameSync(made, folder);
}

/** Copies a file from the first of its places that has it. A run may be put in place at any moment. */
export function copyFromAny({ places, sha256 }: InputFile, to: string): void {
  const isFetched = places.some((place) => fetchFile(place, to));
  const remote = remoteWorker();
  if (remote && !(isFetched && digestOf(to).sha256 === sha256))
    remote.leaveToMaster(`needs ${places.at(-1)}, which has moved or changed`);
  if (isFetched) return;
  fromAny(places, (source) => copyFileSync(source, to, constants.COPYFILE_FICLONE));
}

function fromAny<T>([first, ...others]: readonly string[], use: (file: string) => T): T {
  try {
    return use(first);
  } catch (error) {
    if (others.length === 0 || (error as NodeJS.ErrnoException).code !== 'ENOENT') throw error;
    return fromAny(others, use);
  }
}
