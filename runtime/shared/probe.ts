// A busy thread hears of nothing, but the inspector can interrupt it between any two steps of its code.
import v8 from 'node:v8';
import { threadId } from 'node:worker_threads';

// Taken before the guards.
const { getHeapSpaceStatistics } = v8;

export const PROBE = 'superscalar.probe';

/**
 * V8 ends the whole process when an array outgrows about 112 million elements, on whatever thread. One of this size
 * has one more step of growth before that.
 */
export const MOST_LARGE_BYTES = 560 << 20;

/** Why the threads are asked. */
export interface ProbeCause {
  /** A call whose worker should show the main program what it has seen. */
  readonly overdue?: number;
  readonly suspectsScout?: boolean;
}

/** What this thread holds in long arrays, strings and tables. */
function largeBytes(): number {
  return getHeapSpaceStatistics()
    .filter((space) => space.space_name.endsWith('large_object_space'))
    .reduce((sum, space) => sum + space.space_used_size, 0);
}

let running: { readonly call: number; readonly show: () => void } | undefined;

/** `show` tells the main program what the call has seen so far. Without arguments, the call is over. */
export function whenOverdue(call?: number, show?: () => void): void {
  running = show && { call: call!, show };
}

/** It must come before the built-ins are first described. Only the scout has to end itself. */
export function answerProbes(endScout?: () => void): void {
  const value = ({ overdue, suspectsScout }: ProbeCause): [thread: number, largeBytes: number] => {
    const bytes = largeBytes();
    if (running && running.call === overdue) running.show();
    if (suspectsScout && bytes > MOST_LARGE_BYTES) endScout?.();
    return [threadId, bytes];
  };
  Object.defineProperty(globalThis, Symbol.for(PROBE), { value });
}
