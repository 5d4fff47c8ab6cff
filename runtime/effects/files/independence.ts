import { dirname } from 'node:path';
import type { FileRecord, Observation, Question } from './types.js';

/** A folder gives the same answers to these, whatever is written inside it. */
const ABOUT_FOLDER_ALONE =
  /^(kind|link|folder|mode|newMode|device|writable|replaceable|mayBeDirectory|access:\d+)$/;

/** A write asks only these. */
export const OF_WRITES = /^(link|writable|replaceable|mayBeDirectory|newMode|device|access:)/;

/** Whether it is no more than a write must know, and so stays the same when others write too. */
export function isOfWrite({ question, answer }: Observation): boolean {
  return OF_WRITES.test(question) || (question === 'kind' && answer === 'dir');
}

function foldersAbove(path: string): string[] {
  return dirname(path) === path ? [] : [dirname(path), ...foldersAbove(dirname(path))];
}

function changedPaths({ changes }: FileRecord): string[] {
  return changes.flatMap((change) => (change.action === 'rename' ? [change.path, change.to] : change.path));
}

/** Whether none of these calls changes what another changes or looks at, so that their steps may come in any order. */
export function areIndependent(records: readonly FileRecord[]): boolean {
  if (records.some(({ programs }) => programs?.length)) return false;
  const changers = new Map<string, Set<FileRecord>>();
  const changersBelow = new Map<string, Set<FileRecord>>();
  const note = (map: typeof changers, path: string, record: FileRecord): void =>
    void map.set(path, (map.get(path) ?? new Set<FileRecord>()).add(record));
  for (const record of records) {
    for (const path of changedPaths(record)) {
      note(changers, path, record);
      for (const folder of foldersAbove(path)) note(changersBelow, folder, record);
    }
  }
  return records.every((record) => {
    const hasOther = (found: Set<FileRecord> | undefined): boolean =>
      found !== undefined && found.size > Number(found.has(record));
    const isUntouched = (path: string, question?: Question | 'content'): boolean =>
      ![path, ...foldersAbove(path)].some((each) => hasOther(changers.get(each))) &&
      (ABOUT_FOLDER_ALONE.test(question ?? '') || !hasOther(changersBelow.get(path)));
    return (
      changedPaths(record).every((path) => isUntouched(path)) &&
      record.observations.every(({ path, question }) => isUntouched(path, question))
    );
  });
}
