// `run --watch` on a real program: the time from an edit to the end of the next run, and to its start.
import { appendFileSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { findDifference, listFiles } from '../../scripts/harness/observe.js';
import { runNode } from '../../scripts/harness/run.js';
import { WatchSession } from '../../scripts/harness/watch.js';
import { median, rounded, writeJson } from '../measure.js';
import { atMost, type Target } from '../targets.js';
import { argumentsFor, prepare } from './suite.js';

export interface WatchOptions {
  readonly files: number;
  readonly repeats: number;
}

/** The compiler needs a few builds to warm up. */
const WARMING_EDITS = 2;

async function timed(action: () => Promise<unknown>): Promise<number> {
  const start = performance.now();
  await action();
  return performance.now() - start;
}

export async function benchWatch(name: string, { files, repeats }: WatchOptions): Promise<Target[]> {
  const workspace = prepare();
  const args = argumentsFor(workspace, name, files);
  const source = join(workspace, 'bench/real/programs', `${name}.ts`);
  const [cwd, reference] = ['watched', 'sequential'].map((folder) => join(workspace, folder));
  const inputs = readdirSync(args[0]).map((file) => join(args[0], file));
  const text = readFileSync(source, 'utf8');
  const [editsMs, startsMs]: number[][] = [[], []];
  for (const folder of [cwd, reference]) mkdirSync(folder);
  // The first module to run tells that the program has started, before its libraries load.
  writeFileSync(join(source, '../started.ts'), "console.error('started');\nexport {};\n");
  const save = (edit: number): void =>
    writeFileSync(source, `import './started.js';\n${text}// Edit ${edit}\n`);
  save(0);

  const session = new WatchSession([source, ...args], { cwd });
  try {
    await session.idle();
    for (let edit = 0; edit < repeats; edit++) {
      appendFileSync(inputs[edit % inputs.length], '\n');
      editsMs.push(await timed(() => session.idle()));
    }
    for (let edit = 1; edit <= WARMING_EDITS + repeats; edit++) {
      save(edit);
      startsMs.push(await timed(() => session.until('stderr', /^started\n/m)));
      await session.idle();
    }
  } finally {
    await session.stop();
  }

  const plain = join(workspace, 'plain/bench/real/programs', `${name}.js`);
  const sequential = await runNode([plain, ...args], { cwd: reference });
  const [expected, actual] = [reference, cwd].map((folder) => ({ ...sequential, files: listFiles(folder) }));
  const difference = findDifference(expected, actual);
  if (difference !== undefined) throw new Error(`The watched runs of ${name} went wrong: ${difference}`);

  const [editMs, startMs] = [editsMs, startsMs.slice(WARMING_EDITS)].map(median);
  console.log(
    `\n${name} on ${inputs.length} files, warm. Seconds, from medians of ${repeats}; the sequential run is made once.`,
  );
  console.table({
    'the sequential run': { s: rounded(sequential.ms / 1000) },
    'from an edit of one input to the end of the run': { s: rounded(editMs / 1000) },
    'from saving the source to the start of the program': { s: rounded(startMs / 1000) },
  });
  writeJson('watch.json', { name, files, repeats, sequentialMs: sequential.ms, editsMs, startsMs });
  return [
    atMost(
      `warm: --watch after an edit of one input in ${files}, over sequential`,
      editMs / sequential.ms,
      0.1,
    ),
    atMost('warm: --watch from saving a source to the start, in ms', startMs, 300),
  ];
}
