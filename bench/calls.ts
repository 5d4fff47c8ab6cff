// Empty tasks, all sent to workers: what a call costs each thread, and how time and memory grow with their number.
import { measure, prepareProgram, prepareWorkspace, rounded, withUsage, writeJson } from './measure.js';
import { atLeast, atMost, type Target } from './targets.js';
import { hasThreadTimes, withThreadTimes } from './threads.js';

const FEW = 100_000;
const MANY = 1_000_000;
const TASK_MICROSECONDS = 1000;

export async function benchCalls(repeats: number): Promise<Target[]> {
  const workspace = prepareWorkspace();
  const { plain, built } = await prepareProgram(workspace, 'programs/empty');
  const probes = [...withUsage(workspace), ...withThreadTimes(workspace)];
  const env = { SUPERSCALAR_INLINE: 'never' };
  const targets: Target[] = [];
  const microseconds: Record<string, Record<string, number>> = {};
  const results: Record<string, object> = {};

  for (const way of ['alone', 'in batches', 'in batches, with two objects']) {
    const timings = (results[way] = await measure(
      workspace,
      [FEW, MANY].flatMap((count) => [
        { name: `sequential ${count}`, group: `${count}`, command: [plain, `${count}`, way] },
        { name: `${count}`, group: `${count}`, command: [...probes, built, `${count}`, way], env },
      ]),
      repeats,
    ));
    const [few, many] = [timings[FEW], timings[MANY]];
    const name = `1,000,000 calls ${way}`;
    targets.push(
      atMost(`${name}: time over 100,000`, many.medianMs / few.medianMs, 11),
      atMost(`${name}: peak memory over 100,000`, many.figures.peakMb / few.figures.peakMb, 1.3),
      atMost(`${name}: peak memory in MB`, many.figures.peakMb, 300),
    );
    // The difference between the two runs leaves out the start and the warming up.
    const perCall = (fewMs: number, manyMs: number) => rounded((1000 * (manyMs - fewMs)) / (MANY - FEW));
    microseconds[way] = { elapsed: perCall(few.medianMs, many.medianMs) };
    for (const role of hasThreadTimes ? ['scout', 'main', 'worker', 'other'] : [])
      microseconds[way][role] = perCall(few.figures[role], many.figures[role]);
  }

  if (hasThreadTimes) {
    const fed = TASK_MICROSECONDS / Math.max(microseconds.alone.scout, microseconds.alone.main);
    targets.push(atLeast('workers that the scout and the main thread can feed at 1 ms a task', fed, 128));
  } else {
    console.log('This system does not give the CPU time of a thread, so the serial cost is not measured.');
  }
  console.log(`\nMicroseconds for each call, from medians of ${repeats}: elapsed, and CPU time by thread.`);
  console.table(microseconds);
  writeJson('calls.json', { repeats, microsecondsPerCall: microseconds, results });
  return targets;
}
