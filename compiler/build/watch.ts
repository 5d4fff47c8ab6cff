import { type FSWatcher, watch } from 'node:fs';
import path from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { type BuildObservation, stillHold } from './inputs.js';

/** Editors save in several steps. */
const SETTLE_MS = 25;
/** No event tells of a change on a network disk, behind a link, or in a folder that has been made anew. */
const POLL_MS = 500;

/** Tells when it is worth looking at some paths again. */
export class PathWatcher {
  /** By folder: the names that count, where `/` stands for all. */
  readonly #names = new Map<string, Set<string>>();
  readonly #watchers: FSWatcher[] = [];
  #alarm = new AbortController();

  add(file: string, isListed: boolean): void {
    this.#watch(path.dirname(file), path.basename(file));
    if (isListed) this.#watch(file, '/');
  }

  wake(): void {
    this.#alarm.abort();
  }

  async next(): Promise<void> {
    await setTimeout(POLL_MS, undefined, { signal: this.#alarm.signal }).catch(() => setTimeout(SETTLE_MS));
    this.#alarm = new AbortController();
  }

  close(): void {
    for (const watcher of this.#watchers) watcher.close();
  }

  #watch(folder: string, name: string): void {
    if (this.#names.get(folder)?.add(name)) return;
    const names = new Set([name]);
    this.#names.set(folder, names);
    try {
      const hear = (_: string, changed: string | null): void => {
        if (changed === null || names.has('/') || names.has(changed)) this.wake();
      };
      this.#watchers.push(watch(folder, hear).on('error', () => this.wake()));
    } catch {
      // The folder is missing, or the system has no watches left. Polling remains.
    }
  }
}

/** Gives the observations that `watcher` now follows. Installed packages are left out. */
export function watchBuild(
  watcher: PathWatcher,
  observations: readonly BuildObservation[],
): BuildObservation[] {
  const watched = observations.filter(([, file]) => !/[\\/]node_modules([\\/]|$)/.test(file));
  for (const [question, file] of watched) watcher.add(path.resolve(file), question === 'listing');
  return watched;
}

/** Settles once something that a build saw is different. */
export async function nextChange(observations: readonly BuildObservation[]): Promise<void> {
  const watcher = new PathWatcher();
  const watched = watchBuild(watcher, observations);
  while (stillHold(watched)) await watcher.next();
  watcher.close();
}
