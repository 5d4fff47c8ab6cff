import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Cluster } from '../../scripts/harness/cluster.js';
import { buildProgram } from '../../scripts/harness/compiler.js';
import { observe } from '../../scripts/harness/observe.js';
import { createWorkspace } from '../../scripts/harness/workspace.js';
import { PREAMBLE, PROGRAMS } from '../runtime/main/runaway-programs.js';
import { needing } from '../runtime/monitor/tools.js';

const { test } = needing('redis-server');

test('a remote call that stale arrays or files keep in a loop is stopped', async (t) => {
  const workspace = createWorkspace();
  const cluster = await Cluster.start();
  t.teardown(() => cluster.stop());
  await Promise.all([cluster.addWorker('one'), cluster.addWorker('two')]);
  for (const [index, source] of Object.values(PROGRAMS).slice(2).entries()) {
    const entry = join(workspace, `program-${index}.ts`);
    writeFileSync(entry, PREAMBLE + source);
    const { main } = buildProgram(entry, join(workspace, `built-${index}`));
    const env = { SUPERSCALAR_CLUSTER: cluster.url };
    const outcome = await observe([main], { cwd: join(workspace, `work-${index}`), timeoutMs: 90_000, env });
    t.like(outcome, { stdout: '5\n5\n', stderr: '' });
  }
});
