import { join } from 'node:path';
import { Cluster } from '../../scripts/harness/cluster.js';
import { compile } from '../../scripts/harness/compiler.js';
import { readEvents } from '../../scripts/harness/events.js';
import { runNode } from '../../scripts/harness/run.js';
import { createWorkspace } from '../../scripts/harness/workspace.js';
import { needing } from '../runtime/monitor/tools.js';
import { writeTree } from './code-project.js';

const { test } = needing('redis-server');

test("remote tasks run under the master's flags", async (t) => {
  const workspace = createWorkspace();
  const project = join(workspace, 'project');
  writeTree(project, {
    'package.json': { type: 'module', imports: { '#rates': 'rates' } },
    'node_modules/rates/package.json': { exports: { cheap: './cheap.js', default: './dear.js' } },
    'node_modules/rates/cheap.js': 'module.exports = () => "cheap";',
    'node_modules/rates/dear.js': 'module.exports = () => "dear";',
    'main.ts': `import rate from 'rates'; import alias from '#rates';
      /** @task */ function work(n: number) { return [n, rate(), alias()].join(' '); }
      for (const n of [1, 2]) console.log(work(n));`,
  });
  compile({ entry: join(project, 'main.ts'), outDir: join(project, 'built') });
  const cluster = await Cluster.start();
  t.teardown(() => cluster.stop());
  await cluster.addWorker('one', { hidden: workspace });

  for (const rate of ['cheap', 'dear']) {
    const events = join(workspace, `${rate}.jsonl`);
    const env = { SUPERSCALAR_CLUSTER: cluster.url, SUPERSCALAR_EVENTS: events, SUPERSCALAR_INLINE: 'never' };
    t.like(await runNode(['-C', rate, 'built/main.js'], { cwd: project, env, timeoutMs: 120_000 }), {
      stdout: `1 ${rate} ${rate}\n2 ${rate} ${rate}\n`,
      stderr: '',
    });
    t.deepEqual(
      readEvents(events).map(({ where, reason }) => reason ?? where),
      ['worker', 'worker'],
    );
  }
});
