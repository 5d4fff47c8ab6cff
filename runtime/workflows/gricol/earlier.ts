// Whether a run has been made before, and is still current.
import path from 'node:path';
import { runFolder, type RunRecord } from '../experiments/runs.js';
import { remoteWorker } from '../remote.js';
import type { RunDefinition } from './definition.js';
import {
  differenceOf,
  filesMentioned,
  lostOutput,
  readReceipt,
  type Receipt,
  writtenSince,
} from './receipt.js';
import type { StudyReport } from './run.js';
import { stagingOf } from './workshop.js';

/** The run as it has been made before, or else why it must be made. */
export function findEarlier(definition: RunDefinition, wanted: RunRecord): StudyReport | string {
  const { output, began, forced } = definition.setting;
  const staged = stagingOf(output, wanted.id, wanted.fingerprint!);
  let why = 'it has not finished before';
  for (const folder of [staged, runFolder(output, wanted.block, wanted.id)]) {
    const receipt = readReceipt(folder);
    if (!receipt) continue;
    const isNew = folder === staged && receipt.run.started >= began;
    const flaw =
      !isNew && forced.includes(wanted.block)
        ? 'it is forced'
        : whyStale(definition, receipt, wanted, folder);
    why = flaw ?? why;
    if (flaw !== undefined) continue;
    const run = { ...receipt.run, parameters: wanted.parameters, parents: wanted.parents };
    const isOld = receipt.version === 1;
    const footprint = isOld && {
      ...definition.footprint(),
      files: [...definition.selected.sources, ...assumedFiles(definition)],
    };
    return {
      state: isNew ? 'ran' : 'reused',
      run,
      made: folder === staged ? staged : undefined,
      ...(footprint && { unrecorded: { footprint, code: definition.modules.code } }),
    };
  }
  return why;
}

function whyStale(
  definition: RunDefinition,
  { version, run, code }: Receipt,
  wanted: RunRecord,
  folder: string,
): string | undefined {
  const { home, stale } = definition.setting;
  const ofReads = (): string | undefined =>
    remoteWorker()
      ? run.reads
          ?.split(' ')
          .map((name) => stale[name])
          .find(Boolean)
      : run.reads && definition.records.whyStale(run.reads);
  if (run.fingerprint !== wanted.fingerprint)
    return differenceOf(run, wanted) ?? ofReads() ?? 'its values, definition or environment have changed';
  const lost = lostOutput(run, folder);
  if (lost) return `its output ${lost.name} has changed or is gone`;
  if (version === 1) {
    const file = writtenSince(run, folder, assumedFiles(definition));
    return file && `${path.relative(home, file)} has changed`;
  }
  if (run.reads === undefined) return 'it was never recorded';
  return ofReads() ?? (code === definition.modules.code?.digest ? undefined : 'its code has changed');
}

/** What a run of version 1 is taken to have read. */
function assumedFiles({ named, modules, setting, records }: RunDefinition): string[] {
  const files = [...named, ...(modules.code?.files ?? [])];
  return filesMentioned(
    files.map((file) => path.resolve(setting.home, file)),
    records.place,
  );
}
