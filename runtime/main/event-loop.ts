import { clearTimeout, setTimeout } from 'node:timers';
import { isSettled } from './microtasks.js';

/** The standard streams, messages between threads and handles that are closing. None of them has a time to keep. */
const UNTIMED = new Set(['PipeWrap', 'TTYWrap', 'MessagePort', 'CloseReq']);
const LONGEST_DELAY_MS = 2 ** 31 - 1;

/**
 * Node lists no timer that leaves the process free to end, such as that of `AbortSignal.timeout`. But the latest
 * of all timers is first in its queue only if there is no other. A Node that does not show this seems to have some.
 */
export function hasTimers(): boolean {
  const probe = setTimeout(() => {}, LONGEST_DELAY_MS);
  const { _idlePrev: list } = probe as { _idlePrev?: { priorityQueuePosition?: number } };
  const position = list?.priorityQueuePosition;
  clearTimeout(probe);
  return position !== 1;
}

/** Node goes on listing a request of `node:fs/promises` while the code that has awaited it runs. */
function finishedRequests(): number {
  const requests =
    (process as { _getActiveRequests?(): { promise?: Promise<unknown> }[] })._getActiveRequests?.() ?? [];
  return requests.filter(({ promise }) => promise && isSettled(promise)).length;
}

/** Whether the event loop holds a timer, a request or a handle, so that the program's code may run while it awaits. */
export function hasPendingWork(ownImmediates: number): boolean {
  const active = process.getActiveResourcesInfo().filter((type) => !UNTIMED.has(type));
  const count = active.length - (active.includes('FSReqPromise') ? finishedRequests() : 0);
  return count > ownImmediates || hasTimers();
}
