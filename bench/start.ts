// From start to exit, for a program with one short task, and from an edit to the start of a program with a package.
import { appendFileSync, readFileSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { command } from '../scripts/harness/build.js';
import { measure, prepareProgram, prepareWorkspace, rounded, writeJson } from './measure.js';
import { timeCommands } from './processor-time.js';
import { atMost, type Target } from './targets.js';

/** The `site` sample, which ends at its first statement. */
function timeStarts(workspace: string, repeats: number) {
  const source = join(workspace, 'samples/site/main.ts');
  writeFileSync(join(source, '../started.ts'), 'process.exit(0);\nexport {};\n');
  writeFileSync(source, `import './started.js';\n${readFileSync(source, 'utf8')}`);
  const before = (): void => appendFileSync(source, '// An edit\n');
  const [run, loader] = [
    [command, 'run', source],
    ['--import', 'superscalar/register', source],
  ];
  timeCommands({ first: { args: run } }, workspace, 1);
  return timeCommands(
    {
      'run, after an edit': { args: run, before },
      'run, unchanged': { args: run },
      'the loader, after an edit': { args: loader, before },
      'the loader, unchanged': { args: loader },
    },
    workspace,
    repeats,
  );
}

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
  const starts = timeStarts(workspace, repeats);
  console.log('Until the first statement of the site sample, with marked loaded.');
  console.table(starts);
  writeJson('start.json', { repeats, timings, starts });
  return [
    ...(['run, after an edit', 'the loader, after an edit'] as const).map((name) =>
      atMost(`${name}: seconds of processor time before the start`, starts[name].cpuMs / 1000, 1),
    ),
    atMost('start to exit, built: time over piscina', timings.built.medianMs / timings.piscina.medianMs, 1),
    atMost('start to exit, cached run: time over tsx', timings.run.medianMs / timings.tsx.medianMs, 1),
  ];
}
