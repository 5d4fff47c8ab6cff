import { setImmediate } from 'node:timers/promises';
import { takeAbandonment } from '../effects/io/abandon.js';
import { asyncTaskLeftWorkBehind, beginTask } from '../effects/io/guards.js';
import { takeSparedTimers } from '../effects/io/leftovers.js';
import { onOutput, takeOutput } from '../effects/io/output.js';

/**
 * Making a call again would repeat its outside effects, and the timer that it has left is mostly a deadline which
 * nobody waits for any more. So this runs such timers early, with no permit and no files, and gives whether they
 * did nothing that could be seen. Their changes to memory are the caller's to find.
 */
export async function areSparedTimersIdle(): Promise<boolean> {
  let isIdle = true;
  beginTask();
  try {
    for (const callback of takeSparedTimers()) callback();
  } catch {
    isIdle = false;
  }
  await setImmediate();
  return (await areLeftCallbacksIdle()) && isIdle;
}

/** Lets what a call has left behind run, and gives the same answer. */
export async function areLeftCallbacksIdle(): Promise<boolean> {
  // What it prints now is no part of the call's output.
  onOutput(() => {});
  const leftWork = await asyncTaskLeftWorkBehind();
  const [output, reason] = [takeOutput(), takeAbandonment()];
  return !leftWork && output === undefined && reason === undefined;
}
