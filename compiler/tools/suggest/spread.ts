// Reads from the tally of a trial whether a task's work really ran on workers, side by side.
import type { RunTally } from '../../../runtime/plugins/suggest/tally.js';
import { wordsFor } from '../../../runtime/shared/reasons.js';
import type { Obstacle } from '../../types.js';
import { isTaskOf, type Subject } from './subjects.js';

/** Of the time that a task is expected to take. The main thread may do a fair part. */
const LEAST_ON_WORKERS = 0.3;
/** Where the main thread takes the place of a worker, and works alone while the others start. */
const LEAST_BESIDE_MAIN = 0.1;
const LEAST_OVERLAP = 1.25;

export function obstacleInTrial(subject: Subject, expectedMs: number, tally: RunTally): Obstacle | undefined {
  const { place } = subject;
  const own = tally.tasks.filter(({ name }) => isTaskOf(subject, name));
  const losses = own.flatMap((task) => Object.values(task.losses));
  const isShared = losses.some(({ reason }) => reason.code === 'ownShare');
  const leastMs = (isShared ? LEAST_BESIDE_MAIN : LEAST_ON_WORKERS) * expectedMs;
  if (own.reduce((sum, { workerMs }) => sum + workerMs, 0) < leastMs) {
    // The runtime stops trying a task that keeps failing, and those later calls must not hide the cause.
    const [loss] = losses
      .filter(({ reason }) => reason.code !== 'alone' && reason.code !== 'ownShare')
      .sort((a, b) => b.calls - a.calls);
    if (loss?.reason.code === 'tooShort')
      return {
        place,
        reason: 'in the trial there was too little of it to pay for starting the workers',
        fix: 'Try a larger input. To get the tags all the same, add --min-speed-up 0.',
      };
    if (loss)
      return {
        place,
        reason: `in the trial it ran on the main thread: it ${loss.reason.text}`,
        fix: wordsFor(loss.reason.code).fix,
      };
    return {
      place,
      reason:
        'in the trial most of its time was spent on the main thread, in updates or in calls too small to send',
      fix: 'Move the work into a function that changes nothing but its result, and store that afterwards.',
    };
  }
  // The calls of one task may well run beside those of another. The overlap leaves out the main thread's share.
  if (isShared || tally.overlap >= LEAST_OVERLAP) return undefined;
  return {
    place,
    reason: 'in the trial each call waited for the one before',
    fix: 'Tag it yourself, and superscalar run --explain says what the calls wait for.',
  };
}
