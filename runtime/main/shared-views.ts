// A view of a SharedArrayBuffer is like any other typed array for as long as no other thread can have it.
import { subscribe } from 'node:diagnostics_channel';
import { isMainThread, type Worker } from 'node:worker_threads';
import type { Manifest, TaskInfo } from '../manifest.js';
import { isStartingThread, ownThreads } from '../shared/start.js';
import { admitSharedViews } from '../values/codec/spans.js';

/** Its worker's copy would have a plain buffer, which it or the code that it calls could notice. */
function mayNotice({ wholeBuffers, privateBuffers, packages, locals, names }: TaskInfo): boolean {
  return wholeBuffers || privateBuffers || !!(packages ?? locals) || names.includes('Atomics');
}

/** Comes before any of the program's code runs. */
export function watchForSharing({ tasks }: Manifest): void {
  if (!isMainThread || tasks.some(mayNotice)) return;
  admitSharedViews(true);
  let isFirst = true;
  subscribe('worker_threads', (message) => {
    // Threads are numbered as they start, so the runtime's first one shows whether a preload has started any.
    const { threadId } = (message as { worker: Worker }).worker;
    const hasEarlier = isFirst && threadId > ownThreads();
    isFirst = false;
    if (hasEarlier || !isStartingThread()) admitSharedViews(false);
  });
}
