// Each sample without a checkpoint, recording into an empty one, and replaying from that.
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { listSegments, UNUSABLE } from '../runtime/plugins/checkpoint/store/segment.js';
import { buildWithCommand } from '../scripts/harness/build.js';
import { measure, median, prepareWorkspace, rounded, writeJson } from './measure.js';
import { samples } from './samples.js';
import { atMost, type Target } from './targets.js';

const MOST_COST_PERCENT = 5;

async function measureSample(workspace: string, name: string, repeats: number) {
  const source = join(workspace, 'samples', name, 'main.ts');
  const command = [
    await buildWithCommand(source, join(workspace, 'built', name)),
    ...samples[name].args(workspace),
  ];
  const folder = join(workspace, 'checkpoint');
  const env = { SUPERSCALAR_CHECKPOINT: folder };
  const variants = [
    { name: 'plain', command },
    { name: 'recording', command, env },
    { name: 'replaying', command, env },
  ];
  const runsMs = variants.map((): number[] => []);
  for (let round = 0; round < repeats; round++) {
    rmSync(folder, { recursive: true, force: true });
    const timings = await measure(workspace, variants, 1);
    variants.forEach((variant, index) => runsMs[index].push(timings[variant.name].medianMs));
  }
  const [plainMs, recordingMs, replayingMs] = runsMs.map(median);
  const records = listSegments(folder)
    .flatMap((segment) => segment.records)
    .filter(({ run, use }) => run === 1 && use !== UNUSABLE);
  return {
    'plain s': rounded(plainMs / 1000),
    'cost %': rounded(100 * (recordingMs / plainMs - 1), 1),
    'replay / plain': rounded(replayingMs / plainMs),
    'calls recorded': records.length,
    MB: rounded(records.reduce((sum, { size }) => sum + size, 0) / 1e6, 1),
  };
}

export async function benchCheckpoint(names: readonly string[], repeats: number): Promise<Target[]> {
  const workspace = prepareWorkspace();
  const table: Record<string, Awaited<ReturnType<typeof measureSample>>> = {};
  for (const name of names) {
    console.log(`Measuring ${name}`);
    table[name] = await measureSample(workspace, name, repeats);
  }
  console.log(
    `\nAgainst the same built program without a checkpoint, from medians of ${repeats}. All outputs are equal.`,
  );
  console.table(table);
  writeJson('checkpoint.json', { repeats, samples: table });
  return names.map((name) =>
    atMost(`${name}: cost of a checkpoint, %`, table[name]['cost %'], MOST_COST_PERCENT),
  );
}
