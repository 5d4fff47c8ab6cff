// One large input that many calls read.
import { availableParallelism } from 'node:os';
import { measure, prepareProgram, prepareWorkspace, rounded, withUsage, writeJson } from './measure.js';
import { atMost, type Target } from './targets.js';

const MEGABYTES = 100;
const CALLS = 1000;

export async function benchInput(repeats: number): Promise<Target[]> {
  const workspace = prepareWorkspace();
  const { plain, built } = await prepareProgram(workspace, 'programs/large-input');
  const targets: Target[] = [];
  const results: Record<string, object> = {};
  const table: Record<string, object> = {};

  for (const [kind, mostCopies] of [
    ['typed', 1],
    ['plain', availableParallelism()],
  ] as const) {
    const run = (file: string, megabytes: number) => [
      ...withUsage(workspace),
      file,
      kind,
      `${megabytes}`,
      `${CALLS}`,
    ];
    const { sequential, superscalar, small, bare } = (results[kind] = await measure(
      workspace,
      [
        { name: 'sequential', command: run(plain, MEGABYTES) },
        { name: 'superscalar', command: run(built, MEGABYTES), patienceMs: 12_000 },
        // These show the memory that Node and the pool need in any case.
        { name: 'bare', command: run(plain, 0.008), group: 'small' },
        { name: 'small', command: run(built, 0.008), group: 'small' },
      ],
      repeats,
    ));
    const { peakMb = NaN, cpuMs = NaN } = superscalar.figures;
    const ownMb = sequential.figures.peakMb - bare.figures.peakMb;
    const copies = Math.round((peakMb - small.figures.peakMb - ownMb) / MEGABYTES);
    table[`${kind} array`] = {
      'speed-up': rounded(sequential.medianMs / superscalar.medianMs),
      'the same with 8 kB': rounded(sequential.figures.callsMs / small.figures.callsMs),
      'peak MB': rounded(peakMb, 0),
      'added CPU ms a call': rounded((cpuMs - sequential.figures.cpuMs) / CALLS),
    };
    const name = `a ${MEGABYTES} MB ${kind} array to ${CALLS} calls`;
    targets.push(
      atMost(`${name}: copies in memory`, copies, mostCopies),
      // Copying into the same block again and again would show only here.
      atMost(`${name}: time over sequential`, superscalar.medianMs / sequential.medianMs, 1),
    );
  }
  console.log(`\nA read-only input of ${MEGABYTES} MB, from medians of ${repeats}. All outputs are equal.`);
  console.table(table);
  writeJson('input.json', { repeats, megabytes: MEGABYTES, calls: CALLS, results });
  return targets;
}
