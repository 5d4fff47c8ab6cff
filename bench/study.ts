// Many short external runs as a GriCoL study, against `xargs -P` on the same commands.
import { rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { command } from '../scripts/harness/build.js';
import { measure, median, prepareWorkspace, rounded, type Timing, withUsage, writeJson } from './measure.js';
import { atMost, type Target } from './targets.js';
import {
  PROGRAM,
  roundsPerMillisecond,
  SMALL_HEAPS,
  type WorkflowOptions,
  xargsVariant,
} from './workflows.js';

const STUDY = `
constants: { runs: 1, rounds: 0 }
blocks:
  work:
    parameters:
      i: { from: 1, to: '\${runs}' }
    compute:
      command: [awk, '${PROGRAM}', '\${rounds}', 'result\${i}']
`;

export async function benchStudy({ runs, milliseconds, repeats }: WorkflowOptions): Promise<Target[]> {
  const workspace = prepareWorkspace();
  const file = join(workspace, 'runs.gricol.yaml');
  writeFileSync(file, STUDY);

  async function study(count: number, rounds: number, isFresh = true, flags: string[] = []): Promise<Timing> {
    if (isFresh) rmSync(join(workspace, 'runs.results'), { recursive: true, force: true });
    const variant = {
      name: 'study',
      command: [...flags, ...withUsage(workspace), command, 'run', file, `runs=${count}`, `rounds=${rounds}`],
      env: { SUPERSCALAR_CACHE_DIR: join(workspace, 'cache') },
    };
    return (await measure(workspace, [variant], 1)).study;
  }

  // Fills the compiler's cache.
  await study(1, 0);
  const rounds = Math.round(milliseconds * roundsPerMillisecond(workspace));
  const pairs: { xargs: Timing; study: Timing }[] = [];
  while (pairs.length < repeats) {
    const { xargs } = await measure(workspace, [xargsVariant(runs, rounds)], 1);
    pairs.push({ xargs, study: await study(runs, rounds) });
  }
  const again = await study(runs, rounds, false);
  const neededMb = async (count: number) => (await study(count, 0, true, SMALL_HEAPS)).figures.peakMb;
  const cappedMb = [await neededMb(runs), await neededMb(4 * runs)];

  const [peerMs, ownMs] = (['xargs', 'study'] as const).map((name) =>
    median(pairs.map((pair) => pair[name].medianMs)),
  );
  const { cpuMs, peakMb } = pairs[0].study.figures;
  console.table({
    'xargs, s': rounded(peerMs / 1000),
    'study, s': rounded(ownMs / 1000),
    'study again, with every run finished, s': rounded(again.medianMs / 1000),
    'own CPU for each run, ms': rounded(cpuMs / runs),
    'peak, MB': Math.round(peakMb),
  });
  writeJson('study.json', { runs, milliseconds, pairs, again, cappedMb });
  return [
    atMost(`a study of ${runs} runs of ${milliseconds} ms: time over xargs -P`, ownMs / peerMs, 1.2),
    atMost(
      `a study of ${4 * runs} runs with heaps of 64 MB: memory over that of ${runs}`,
      cappedMb[1] / cappedMb[0],
      1.5,
    ),
  ];
}
