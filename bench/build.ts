// `superscalar build -p` against `tsc -p`, on generated projects.
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { command } from '../scripts/harness/build.js';
import { writeProject } from '../scripts/harness/project.js';
import { createWorkspace } from '../scripts/harness/workspace.js';
import { measure, rounded, writeJson } from './measure.js';
import { atMost, type Target } from './targets.js';

export async function benchBuild(files: number, repeats: number): Promise<Target[]> {
  const workspace = createWorkspace();
  const tsc = createRequire(import.meta.url).resolve('typescript/bin/tsc');
  const tenth = Math.ceil(files / 10);
  const [large, small] = [files, tenth].map((count) =>
    writeProject(join(workspace, `project-${count}`), count),
  );
  const output = (name: string) => join(workspace, 'out', name);
  const timings = await measure(
    workspace,
    [
      { name: 'tsc', command: [tsc, '-p', large, '--outDir', output('tsc')] },
      { name: 'superscalar', command: [command, 'build', '-p', large, '--out-dir', output('large')] },
      { name: 'a tenth', command: [command, 'build', '-p', small, '--out-dir', output('small')] },
    ].map((variant) => ({ ...variant, group: variant.name })),
    repeats,
  );
  // Stops the benchmark unless the two builds give programs that print the same.
  await measure(
    workspace,
    ['tsc', 'large'].map((name) => ({ name, command: [join(output(name), 'main.js')] })),
    1,
  );

  console.log(`\nSeconds to build ${files} files, and ${tenth}, from medians of ${repeats}.`);
  console.table(
    Object.fromEntries(
      Object.entries(timings).map(([name, { medianMs }]) => [name, { s: rounded(medianMs / 1000) }]),
    ),
  );
  writeJson('build.json', { repeats, files, timings });
  const { medianMs } = timings.superscalar;
  return [
    atMost(`build of ${files} files: time over tsc`, medianMs / timings.tsc.medianMs, 1.5),
    atMost(`build of ${files} files: time over ${tenth} files`, medianMs / timings['a tenth'].medianMs, 12),
  ];
}
