// A task puts a job back at the end of the set that the main program is looping over.
import { pause } from '../lib/pause.js';

/** @task */
function attempt(job: string, round: number, pending: Set<string>): string {
  pause(30);
  if (job === 'slow' && pending.delete(job)) pending.add(job);
  return `${round} ${job}`;
}

const pending = new Set(['quick', 'slow']);
let round = 0;
for (const job of pending) if (round < 5) console.log(attempt(job, round++, pending));
