// What it costs to watch a run: each sample plain, and with a trace, the explanation and a page that follows it.
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { buildWithCommand } from '../scripts/harness/build.js';
import { measure, prepareWorkspace, rounded, writeJson } from './measure.js';
import { samples } from './samples.js';
import { atMost, type Target } from './targets.js';

const GOAL = 1.03;

export async function benchMonitor(names: readonly string[], repeats: number): Promise<Target[]> {
  const workspace = prepareWorkspace();
  const follower = pathToFileURL(join(workspace, 'plain/bench/programs/follower.js')).href;
  const env = {
    SUPERSCALAR_TRACE: join(workspace, 'trace.json'),
    SUPERSCALAR_EXPLAIN: '1',
    SUPERSCALAR_MONITOR: '1',
  };
  const results = [];
  for (const name of names) {
    console.log(`Measuring ${name}`);
    const entry = join(workspace, 'samples', name, 'main.ts');
    const built = await buildWithCommand(entry, join(workspace, 'built', name));
    const command = ['--import', follower, built, ...samples[name].args(workspace)];
    const variants = [
      { name: 'plain', command },
      { name: 'watched', command, env },
    ];
    const timings = await measure(workspace, variants, repeats);
    results.push({ name, timings, ratio: timings.watched.medianMs / timings.plain.medianMs });
  }
  console.table(
    Object.fromEntries(
      results.map(({ name, timings: { plain, watched }, ratio }) => [
        name,
        {
          'plain s': rounded(plain.medianMs / 1000),
          'watched s': rounded(watched.medianMs / 1000),
          ratio: rounded(ratio, 3),
        },
      ]),
    ),
  );
  writeJson('monitor.json', { repeats, samples: results });
  return results.map(({ name, ratio }) => atMost(`${name}: time when watched, over plain`, ratio, GOAL));
}
