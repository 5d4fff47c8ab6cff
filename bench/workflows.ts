// Many short external runs as a GEL workflow, against `xargs -P` on the same commands.
import { execFileSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { join } from 'node:path';
import { projectRoot } from '../scripts/harness/workspace.js';
import { measure, median, prepareWorkspace, rounded, type Variant, withUsage, writeJson } from './measure.js';
import { atMost, type Target } from './targets.js';

export interface WorkflowOptions {
  readonly runs: number;
  readonly milliseconds: number;
  readonly repeats: number;
}

/** Takes a number of rounds and the name of its result. */
export const PROGRAM = 'BEGIN { for (i = 0; i < ARGV[1] + 0; i++) sum += i % 7; print sum + 0 > ARGV[2] }';

const WORKFLOW = `
runs = 0
rounds = 0
work(i) := { exec = "awk"; args = ${JSON.stringify(PROGRAM)}, $rounds, "result" . $i }
pfor i = 1 to $runs do work($i) endpfor
`;

/** Left to itself, each thread's heap fills with garbage for longer than these runs last. */
export const SMALL_HEAPS = ['--max-semi-space-size=1', '--max-old-space-size=64'];

export function roundsPerMillisecond(workspace: string): number {
  const rounds = 2_000_000;
  const times = Array.from({ length: 5 }, () => {
    const start = performance.now();
    execFileSync('awk', [PROGRAM, String(rounds), 'calibration'], { cwd: workspace });
    return performance.now() - start;
  });
  return rounds / median(times);
}

export function xargsVariant(runs: number, rounds: number): Variant {
  const args = ['-n', '1', '-P', String(availableParallelism()), 'awk', PROGRAM, String(rounds)];
  const input = `Array.from({ length: ${runs} }, (_, i) => 'result' + (i + 1)).join(' ')`;
  const script = `child_process.execFileSync('xargs', ${JSON.stringify(args)}, { input: ${input} })`;
  return { name: 'xargs', command: ['-e', script] };
}

export async function benchWorkflows({ runs, milliseconds, repeats }: WorkflowOptions): Promise<Target[]> {
  const workspace = prepareWorkspace();
  const file = join(workspace, 'runs.gel');
  writeFileSync(file, WORKFLOW);
  const workflow = (count: number, rounds: number) => ({
    name: 'workflow',
    command: [
      ...withUsage(workspace),
      join(projectRoot, 'dist/bin/superscalar.js'),
      'run',
      file,
      '--output=.',
      `runs=${count}`,
      `rounds=${rounds}`,
    ],
    env: { SUPERSCALAR_CACHE_DIR: join(workspace, 'cache') },
  });
  const compare = (rounds: number) =>
    measure(workspace, [xargsVariant(runs, rounds), workflow(runs, rounds)], repeats);

  // Fills the compiler's cache.
  await measure(workspace, [workflow(1, 0)], 1);
  const short = await compare(Math.round(milliseconds * roundsPerMillisecond(workspace)));
  const empty = await compare(0);
  const neededMb = async (count: number) => {
    const variant = workflow(count, 0);
    const command = [...SMALL_HEAPS, ...variant.command];
    return (await measure(workspace, [{ ...variant, command }], 1)).workflow.figures.peakMb;
  };
  const cappedMb = [await neededMb(runs), await neededMb(4 * runs)];

  const row = ({ xargs: peer, workflow: ours }: typeof short) => ({
    'xargs, s': rounded(peer.medianMs / 1000),
    'workflow, s': rounded(ours.medianMs / 1000),
    ratio: rounded(ours.medianMs / peer.medianMs),
    'own CPU for each run, ms': rounded(ours.figures.cpuMs / runs),
    'peak, MB': Math.round(ours.figures.peakMb),
  });
  console.table({ [`${milliseconds} ms of work`]: row(short), 'no work': row(empty) });
  writeJson('workflows.json', { runs, milliseconds, repeats, short, empty, cappedMb });
  const ratio = short.workflow.medianMs / short.xargs.medianMs;
  const growth = cappedMb[1] / cappedMb[0];
  return [
    atMost(`${runs} external runs of ${milliseconds} ms: time over xargs -P`, ratio, 1.2),
    atMost(`${4 * runs} external runs with heaps of 64 MB: memory over that of ${runs}`, growth, 1.5),
  ];
}
