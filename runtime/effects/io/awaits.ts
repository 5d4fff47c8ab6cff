// What a worker tells the main thread about the awaits of an async call.
import type { Observation } from '../files/types.js';
import type { StateClaim } from '../packages/state.js';
import type { Output } from './transcript.js';

/**
 * An async call up to the point where it first waits for the event loop. In the sequential run that part has a
 * fixed place among the program's own steps. What follows I/O has none, so it may happen all at once, at the end.
 */
export interface Opening {
  readonly state?: StateClaim | undefined;
  /** What it printed before its first `await`, unless that is held until its end. */
  readonly output?: Output | undefined;
  /** Set if it ended without the event loop, in this round of microtasks. */
  readonly rounds?: number | undefined;
  /** It has ended, and did nothing after its first `await` but settle. */
  readonly isWhole?: boolean | undefined;
  /** The rest of the program could tell that it ran apart, unless that stands still. It completes "The task ...". */
  readonly obstacle?: string | undefined;
  /**
   * Set if its one obstacle is that it uses files synchronously, and that can be put in its true place: it reads only
   * before its first `await`, prints nothing there, and writes only after its last. These are what its writes rely on.
   */
  readonly writeConditions?: readonly Observation[] | undefined;
  /** It has returned, and only the time at which it did so depends on its timers. `Promise.all` hides that. */
  readonly isSilent?: boolean | undefined;
  /** It cannot run in place instead: its tags need a worker, or it may have had an outside effect. */
  readonly staysOnWorker?: boolean | undefined;
}

export const CHANGES_EARLY =
  'makes changes before a long wait, while a timer of the program can look at them';

/** The rest of such a call. */
export interface Waits {
  /** For how long it left its thread idle. */
  readonly idleMs: number;
  /** As in `Opening`. */
  readonly obstacle?: string | undefined;
  /** It may have changed files or memory before a long wait, in which a timer could look at them. */
  readonly changesEarly: boolean;
}
