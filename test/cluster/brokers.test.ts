// Servers that answer, and yet cannot serve as the broker.
import { execFileSync } from 'node:child_process';
import { CLI, freePort, Service } from '../../scripts/harness/cluster.js';
import { needing } from '../runtime/monitor/tools.js';
import { startCluster } from './support.js';

const { test } = needing('redis-server');

for (const [what, settings, message] of [
  [
    'a Redis Cluster',
    async () => ['--cluster-enabled', 'yes', '--cluster-port', `${await freePort()}`],
    /is a Redis Cluster/,
  ],
  [
    'a replica',
    async () => ['--replicaof', '127.0.0.1', `${await freePort()}`],
    /is a read-only replica.*primary/,
  ],
  ['a full Redis', () => Promise.resolve(['--maxmemory', '1']), /is out of memory.*maxmemory/],
] as const) {
  test(`${what} is refused with the cause`, async (t) => {
    const given = await settings();
    const { url } = await startCluster(t, () => given);
    const worker = new Service([process.execPath, CLI, 'worker', '--cluster', url]);
    t.is(await worker.ended, 2);
    t.regex(worker.output, /^superscalar: The broker \S+ .*\n$/);
    t.regex(worker.output, message);
  });
}

test('a worker says when the broker fills up, and when it has room again', async (t) => {
  const cluster = await startCluster(t);
  const worker = await cluster.addWorker('only');
  const limit = (bytes: string) =>
    execFileSync('redis-cli', ['-p', `${cluster.port}`, 'config', 'set', 'maxmemory', bytes]);
  limit('1');
  await worker.says(/the broker is out of memory/);
  limit('0');
  await worker.says(/the broker is back/);
  t.is(worker.output.match(/out of memory/g)!.length, 1);
});
