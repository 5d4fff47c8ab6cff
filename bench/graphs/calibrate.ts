import { work } from './kernel.js';

/** The rounds of `work` that take a microsecond here, by user CPU time. */
export function roundsPerMicrosecond(): number {
  const rounds = 20_000_000;
  const costs = [1, 2, 3, 4, 5].map((seed) => {
    const before = process.cpuUsage();
    work(seed, 0, rounds);
    return process.cpuUsage(before).user;
  });
  return rounds / Math.min(...costs);
}
