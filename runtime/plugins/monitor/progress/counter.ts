import type { Plugin } from '../../../main/events.js';
import type { Screen } from './screen.js';

declare module '../../../shared/board.js' {
  interface Setup {
    /** Set if a progress line is shown. */
    readonly screen?: SharedArrayBuffer;
  }
}

/** Counts the calls that are over, for the thread that draws the line. */
export function countCallsOn({ buffer, done }: Screen): Plugin {
  const count = (): number => done[0]++;
  return {
    share: () => ({ screen: buffer }),
    retired: count,
    runsInPlace: count,
    memberTaken: (_site, _members, hasRetired) => hasRetired && count(),
  };
}
