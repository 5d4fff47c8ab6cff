import { existsSync, watch } from 'node:fs';
import path from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { type BuildObservation, stillHold } from './inputs.js';

/** Editors save in several steps. */
const SETTLE_MS = 50;

/** Settles once something that a build saw is different. Installed packages are not watched. */
export async function nextChange(observations: readonly BuildObservation[]): Promise<void> {
  const watched = observations.filter(([, file]) => !/[\\/]node_modules([\\/]|$)/.test(file));
  const files = new Set(watched.map(([, file]) => path.resolve(file)));
  const listed = new Set(
    watched.filter(([question]) => question === 'listing').map(([, file]) => path.resolve(file)),
  );
  const folders = new Set([...listed, ...[...files].map((file) => path.dirname(file))]);

  let wake = (): void => {};
  const watchers = [...folders].filter(existsSync).map((folder) =>
    watch(folder, (_, name) => {
      if (name === null || listed.has(folder) || files.has(path.join(folder, name))) wake();
    }).on('error', () => wake()),
  );
  while (stillHold(watched)) {
    await new Promise<void>((resolve) => (wake = resolve));
    await setTimeout(SETTLE_MS);
  }
  for (const watcher of watchers) watcher.close();
}
