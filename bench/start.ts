// From start to exit, for a program with one short task.
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { command } from '../scripts/harness/build.js';
import { measure, prepareProgram, prepareWorkspace, rounded, writeJson } from './measure.js';
import { atMost, type Target } from './targets.js';

export async function benchStart(repeats: number): Promise<Target[]> {
  const workspace = prepareWorkspace();
  const { plain, built } = await prepareProgram(workspace, 'programs/one-task');
  const source = join(workspace, 'bench/programs/one-task.ts');
  const variants = [
    { name: 'sequential', command: [plain] },
    { name: 'built', command: [built] },
    { name: 'piscina', command: [join(workspace, 'plain/bench/peers/one-task.js')] },
    {
      name: 'run',
      command: [command, 'run', source],
      env: { SUPERSCALAR_CACHE_DIR: join(workspace, 'cache') },
    },
    { name: 'tsx', command: [createRequire(import.meta.url).resolve('tsx/cli'), source] },
  ];
  // Fills the caches of both.
  await measure(workspace, variants, 1);
  const timings = await measure(workspace, variants, repeats);

  console.log(`\nMilliseconds from start to exit, medians of ${repeats}.`);
  console.table(
    Object.fromEntries(variants.map(({ name }) => [name, { ms: rounded(timings[name].medianMs, 0) }])),
  );
  writeJson('start.json', { repeats, timings });
  return [
    atMost('start to exit, built: time over piscina', timings.built.medianMs / timings.piscina.medianMs, 1),
    atMost('start to exit, cached run: time over tsx', timings.run.medianMs / timings.tsx.medianMs, 1),
  ];
}
