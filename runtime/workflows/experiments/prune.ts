import { rmSync } from 'node:fs';
import path from 'node:path';
import { ReadRecords } from './read-records.js';
import { assertDatabase } from './results.js';
import { ExperimentError, runFolder } from './runs.js';
import { Store } from './store.js';

/** Removes the superseded runs in a folder of results, with their files. */
export function pruneRuns(folder: string): { removed: number; bytes: number; kept: number } {
  assertDatabase(folder);
  const store = new Store(folder);
  try {
    store.lock();
    const runs = [...store.runs({ all: true })];
    const superseded = runs.filter(({ status }) => status === 'superseded');
    const studies = store.studies();
    const unfinished = studies.find(({ isComplete }) => !isComplete);
    if (unfinished && superseded.length > 0)
      throw new ExperimentError(
        `The last execution of ${path.basename(unfinished.study)} was cut short, and may still reuse superseded runs.`,
        'Run it to its end first, with --keep-going if some runs fail.',
      );
    for (const { block, id } of superseded) {
      rmSync(runFolder(folder, block, id), { recursive: true, force: true });
      store.remove(id);
    }
    if (!unfinished) new ReadRecords(folder, '').removeAllBut(studies.flatMap(({ reads }) => reads));
    const bytes = superseded.flatMap(({ files }) => files).reduce((sum, { size }) => sum + size, 0);
    return { removed: superseded.length, bytes, kept: runs.length - superseded.length };
  } finally {
    store.close();
  }
}
