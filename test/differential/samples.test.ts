import { join } from 'node:path';
import test from 'ava';
import { buildWithCommand } from '../../scripts/harness/build.js';
import { writeCorpus } from '../../scripts/harness/corpus.js';
import { createWorkspace } from '../../scripts/harness/workspace.js';
import { compareRuns } from './compare.js';

const workspace = createWorkspace('samples');

const smallSizes = {
  mandelbrot: ['600'],
  matmul: ['150', '4'],
  cholesky: ['8', '128'],
  heat: ['20', '700'],
  optimise: ['400'],
  site: [writeCorpus(workspace, 24)],
};

// These keep the cores busy, so they take turns.
for (const [name, args] of Object.entries(smallSizes)) {
  test.serial(name, async (t) => {
    const source = join(workspace, 'samples', name, 'main.ts');
    const folder = join(workspace, 'runs', name);
    const built = await buildWithCommand(source, join(folder, 'built'));
    await compareRuns(t, { source, built, folder, args, workerCounts: [4], overlap: 2 });
  });
}
