import { copyFileSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { needing } from '../runtime/monitor/tools.js';
import { inPlace, newFolder, Scene, startCluster } from './support.js';

const { test } = needing('redis-server');

test('a task sees the machine of the master, or runs there', async (t) => {
  const cluster = await startCluster(t);
  // The worker has a Node of its own, and one core.
  const node = join(newFolder(), 'node');
  copyFileSync(process.execPath, node);
  const core = /Cpus_allowed_list:\s*(\d+)/.exec(readFileSync('/proc/self/status', 'utf8'))![1];
  await cluster.addWorker('other', {
    under: ['taskset', '-c', core, 'sh', '-c', 'shift; exec "$0" "$@"', node],
  });
  const scene = new Scene(cluster, ['machine']);
  await scene.gives(t, await inPlace('machine'));
  t.deepEqual(scene.places, { worker: 2, 'main: reads process.execPath, which differs on its worker': 2 });
});

test('a remote call that has read the date is not replayed in another run', async (t) => {
  const cluster = await startCluster(t);
  await cluster.addWorker('only');
  const options = { cwd: newFolder(), env: { SUPERSCALAR_CHECKPOINT: 'checkpoint' } };
  const run = async () => {
    const scene = new Scene(cluster, ['drawn'], options);
    t.is(await scene.ended, 0, scene.stderr);
    return scene.stdout.split('\n');
  };
  const [first, second] = [await run(), await run()];
  t.is(second[0], first[0]);
  t.not(second[1], first[1]);
});
