import fs from 'node:fs';
import { join } from 'node:path';
import { Failure } from '../compiler/diagnostics/failure.js';
import { formatFailure } from '../compiler/diagnostics/format.js';
import { formatSize } from '../runtime/plugins/checkpoint/sizes.js';
import { Folder } from '../runtime/plugins/checkpoint/store/folder.js';
import { describeRival, takeLock } from '../runtime/plugins/checkpoint/store/lock.js';
import { codeOf } from '../runtime/effects/files/store/disk.js';

function describe(records: number, bytes: number): string {
  return `${records} ${records === 1 ? 'call' : 'calls'} (${formatSize(bytes)})`;
}

function pruneFolder(path: string, all: boolean): void {
  if (!fs.statSync(path, { throwIfNoEntry: false })?.isDirectory())
    throw new Failure(`${path} is not a folder.`, 'Name the folder that was given to --checkpoint.');
  const lock = takeLock(path);
  if (typeof lock !== 'function')
    throw new Failure(`The checkpoint ${path} is in use by ${describeRival(lock)}.`, 'Prune it afterwards.');
  try {
    const folder = new Folder(path);
    const [records, bytes] = [folder.usable().length, folder.bytes];
    folder.prune(all);
    const kept = folder.usable().length;
    console.log(
      `Removed ${describe(records - kept, bytes - folder.bytes)}, and kept ${describe(kept, folder.bytes)}.`,
    );
  } finally {
    lock();
  }
}

async function pruneStudy(path: string, all: boolean): Promise<void> {
  if (all)
    throw new Failure(
      '--all is only for a checkpoint.',
      "To remove all of a study's runs, delete its folder of results.",
    );
  const { findOutput } = await import('../compiler/frontends/gricol/output.js');
  const { pruneRuns } = await import('../runtime/workflows/experiments/prune.js');
  const { exitOnError } = await import('../runtime/workflows/experiments/runs.js');
  const { removed, bytes, kept } = exitOnError(1, () => pruneRuns(findOutput(path)));
  console.log(
    `Removed ${removed} superseded ${removed === 1 ? 'run' : 'runs'} (${formatSize(bytes)}), and kept ${kept}.`,
  );
}

export async function prune(path: string, { all = false }: { all?: boolean }): Promise<void> {
  try {
    if (/\.gricol\.ya?ml$/i.test(path) || fs.existsSync(join(path, 'experiments.db')))
      await pruneStudy(path, all);
    else pruneFolder(path, all);
  } catch (error) {
    if (!(error instanceof Failure) && codeOf(error) === undefined) throw error;
    const failure =
      error instanceof Failure
        ? error
        : new Failure(
            `Cannot prune ${path} (${(error as Error).message}).`,
            'It must be writable, with some room left.',
          );
    process.stderr.write(formatFailure(failure));
    process.exitCode = 1;
  }
}
