import type { Entry } from '../types.js';

export const ABSENT: Entry = { kind: 'absent' };

/** Whether an entry says all that there is to say about its path, whatever stood there before. */
export function replacesOlder(entry: Entry): boolean {
  if (entry.kind === 'file') return !entry.appends;
  return entry.kind !== 'dir';
}

/** The one entry that has the effect of `older` and then `newer`. */
export function compose(older: Entry | undefined, newer: Entry): Entry {
  if (older === undefined) return newer;
  if (newer.kind === 'dir') {
    if (!newer.keeps) return newer;
    return older.kind === 'dir' ? older : { ...newer, keeps: false };
  }
  if (newer.kind !== 'file') return newer;
  if (older.kind !== 'file') return { ...newer, appends: false, keeps: false };
  const { mode, keeps } = newer.keeps ? older : newer;
  if (!newer.appends) return { ...newer, mode, keeps };
  return { ...older, content: older.content.concat(newer.content), mode, keeps };
}
