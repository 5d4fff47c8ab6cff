// Empty tasks, all sent to workers: what a call costs each thread, and how time and memory grow with their number.
import { existsSync, renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { measure, prepareProgram, prepareWorkspace, rounded, withUsage, writeJson } from './measure.js';
import { atLeast, atMost, type Target } from './targets.js';

const FEW = 100_000;
const MANY = 1_000_000;
const TASK_MICROSECONDS = 1000;
const hasThreadTimes = existsSync('/proc/thread-self/schedstat');

/** Makes each thread that starts on the task module note its role, for `programs/thread-times.ts`. */
function noteRoles(built: string): void {
  const taskModule = built.replace(/js$/, 'superscalar-tasks.mjs');
  renameSync(taskModule, join(built, '../tasks.mjs'));
  const source = `
    import { readlinkSync } from 'node:fs';
    import * as tasks from './tasks.mjs';
    export * from './tasks.mjs';
    const noting = (role) => (...args) => {
      const channel = new BroadcastChannel('roles');
      channel.postMessage([readlinkSync('/proc/thread-self').split('/').at(-1), role]);
      channel.close();
      return tasks[role](...args);
    };
    export const scout = noting('scout'), worker = noting('worker');`;
  writeFileSync(taskModule, source);
}

export async function benchCalls(repeats: number): Promise<Target[]> {
  const workspace = prepareWorkspace();
  const { plain, built } = await prepareProgram(workspace, 'graphs/main');
  const probes = withUsage(workspace);
  if (hasThreadTimes) {
    noteRoles(built);
    probes.push('--import', pathToFileURL(join(workspace, 'plain/bench/programs/thread-times.js')).href);
  }
  const env = { SUPERSCALAR_INLINE: 'never' };
  const timings = await measure(
    workspace,
    [FEW, MANY].flatMap((count) => {
      const args = ['independent', `${count}:1`];
      return [
        { name: `sequential ${count}`, group: `${count}`, command: [plain, ...args] },
        { name: `${count}`, group: `${count}`, command: [...probes, built, ...args], env },
      ];
    }),
    repeats,
  );
  const [few, many] = [timings[FEW], timings[MANY]];
  const targets = [
    atMost('1,000,000 calls: time over 100,000', many.medianMs / few.medianMs, 11),
    atMost('1,000,000 calls: peak memory over 100,000', many.figures.peakMb / few.figures.peakMb, 1.3),
    atMost('1,000,000 calls: peak memory in MB', many.figures.peakMb, 300),
  ];

  // The difference between the two runs leaves out the start and the warming up.
  const perCall = (fewMs: number, manyMs: number) => (1000 * (manyMs - fewMs)) / (MANY - FEW);
  const microseconds: Record<string, number> = { elapsed: perCall(few.medianMs, many.medianMs) };
  if (hasThreadTimes) {
    for (const role of ['scout', 'main', 'worker', 'other'])
      microseconds[role] = perCall(few.figures[role], many.figures[role]);
    const fed = TASK_MICROSECONDS / Math.max(microseconds.scout, microseconds.main);
    targets.push(atLeast('workers that the scout and the main thread can feed at 1 ms a task', fed, 128));
  } else {
    console.log('This system does not give the CPU time of a thread, so the serial cost is not measured.');
  }
  console.log(`\nMicroseconds for each call, from medians of ${repeats}: elapsed, and CPU time by thread.`);
  console.table([
    Object.fromEntries(Object.entries(microseconds).map(([key, value]) => [key, rounded(value)])),
  ]);
  writeJson('calls.json', { repeats, microsecondsPerCall: microseconds, timings });
  return targets;
}
