// Loaded with `--import`, it reports the CPU time of each role. Only Linux keeps these files.
import { subscribe } from 'node:diagnostics_channel';
import { readdirSync, readFileSync } from 'node:fs';
import { report } from './report.js';

const threads = (): number[] => readdirSync('/proc/self/task').map(Number);
const cpuMsOf = (thread: number): number =>
  Number(readFileSync(`/proc/self/task/${thread}/schedstat`, 'utf8').split(' ')[0]) / 1e6;

// The main thread starts the coordinator and then the scout. The threads that come after those are the workers.
const started: number[][] = [];
subscribe('worker_threads', () => started.push(threads()));

function roleOf(thread: number): string {
  const [beforeScout, withScout] = started;
  if (thread === process.pid) return 'main';
  return beforeScout.includes(thread) ? 'other' : withScout.includes(thread) ? 'scout' : 'worker';
}

process.on('exit', () => {
  const totals = new Map<string, number>();
  for (const thread of threads())
    totals.set(roleOf(thread), (totals.get(roleOf(thread)) ?? 0) + cpuMsOf(thread));
  for (const [role, ms] of totals) report(role, ms);
});
