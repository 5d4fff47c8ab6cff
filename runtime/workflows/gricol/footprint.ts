// What a run has used outside its folder, and how that is recorded.
import type { ReadRecords } from '../experiments/read-records.js';
import { recordFiles, recordReads, type Uses } from '../reads/index.js';
import type { PlainValues } from '../values.js';
import type { commandOf } from './computation.js';
import { filesOfFunction, type SeenUses } from './function-reads.js';
import type { Modules } from './modules.js';

/** As far as it is known where the run was made. */
export interface Footprint {
  readonly programs: (ReturnType<typeof commandOf> & { readonly uses?: Uses | undefined })[];
  /** What its functions were given, and what they were seen to use. */
  readonly calls: PlainValues[];
  readonly seen: SeenUses;
  /** They count in any case. */
  readonly files: readonly string[];
  readonly skeletons: readonly string[];
}

/** Gives the names of the records. */
export function recordFootprint(
  { programs, calls, seen, files, skeletons }: Footprint,
  code: Modules['code'],
  records: ReadRecords,
): string {
  const { place } = records;
  const all = code ? [...files, ...filesOfFunction(code, calls, seen, place)] : files;
  return [
    ...(all.length > 0 || programs.length === 0
      ? [records.save(recordFiles(place, all, code !== undefined), { command: [] })]
      : []),
    ...programs.map(({ uses, ...job }) =>
      records.save(recordReads({ ...place, ...job }, uses), job, skeletons),
    ),
  ].join(' ');
}
