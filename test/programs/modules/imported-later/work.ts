import { pause } from '../../lib/pause.js';

/** @task */
export function work(n: number): number {
  pause(100);
  return 2 * n;
}
