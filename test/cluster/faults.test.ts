// Hosts and brokers come and go in the middle of a run.
import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import http from 'node:http';
import type { AddressInfo } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import ava, { type ExecutionContext } from 'ava';
import { freePort } from '../../scripts/harness/cluster.js';
import { needing, needingRootAnd } from '../runtime/monitor/tools.js';
import { inPlace, leftoversOf, Scene, startCluster, until, workspace } from './support.js';

// They mostly wait for leases to run out, so they run at once.
const test = needing('redis-server').path ? ava : ava.skip;
const testAsRoot = needingRootAnd('redis-server', 'ip').isReady ? ava : ava.skip;
const STALLED = [0, 1, 2, 3].map((n) => `start ${n}\n${n * n}\n`).join('');
const FOR_EVER = 600_000;

test('a worker joins, and takes over from one that is killed in mid-task', async (t) => {
  const cluster = await startCluster(t);
  const victim = await cluster.addWorker('victim');
  const scene = new Scene(cluster, ['stall', victim.child.pid!, FOR_EVER]);
  await scene.says(/start 0/);
  await cluster.addWorker('heir');
  await victim.stop();
  await scene.gives(t, STALLED);
  t.is(scene.stderr, '');
  t.deepEqual(scene.places, { worker: 4 });
});

test('a worker that is told to stop finishes the call that it has begun, and no other', async (t) => {
  const cluster = await startCluster(t);
  const leaver = await cluster.addWorker('leaver');
  const scene = new Scene(cluster, ['stall', leaver.child.pid!, 4000], { env: { SUPERSCALAR_REPORT: '1' } });
  await scene.says(/start 0/);
  const stopped = leaver.stop('SIGTERM');
  await cluster.addWorker('heir');
  await scene.gives(t, STALLED);
  t.is(await stopped, 0);
  t.regex(scene.stderr, /leaver ran 1 call\b.*\n.*heir ran 3 calls/);
});

test('a run survives a broker that comes back with nothing', async (t) => {
  const cluster = await startCluster(t);
  await cluster.addWorker('only');
  const scene = new Scene(cluster, ['squares', 40, 50]);
  await scene.says(/^9$/m);
  await cluster.redis.stop();
  await cluster.startBroker();
  await scene.gives(t, Array.from({ length: 40 }, (_, n) => `${n * n}\n`).join(''));
  t.deepEqual(scene.places, { worker: 40 });
});

test('a worker drops the calls and the files of a master that was killed', async (t) => {
  const cluster = await startCluster(t);
  const worker = await cluster.addWorker('only');
  const scene = new Scene(cluster, ['stall', worker.child.pid!, FOR_EVER]);
  await scene.says(/start 0/);
  t.deepEqual(leftoversOf(cluster, 'only'), ['run-1']);
  await scene.stop();
  await worker.says(/the run has vanished/);
  t.deepEqual(leftoversOf(cluster, 'only'), []);
});

test('a master that was suspended until its worker gave it up goes on', async (t) => {
  const cluster = await startCluster(t);
  const worker = await cluster.addWorker('only');
  const scene = new Scene(cluster, ['squares', 2, 5000]);
  await scene.says(/^0$/m);
  // By then it has nothing left to acknowledge.
  await sleep(1100);
  scene.child.kill('SIGSTOP');
  await worker.says(/the run has vanished/);
  scene.child.kill('SIGCONT');
  await scene.gives(t, '0\n1\n');
});

/** Stands in front of a worker's cache, and holds back the first request for each object. */
async function gateBefore(t: ExecutionContext, port: number) {
  const held = new Map<string, () => void>();
  const repeated: string[] = [];
  const server = http.createServer((request, response) => {
    const { method, url = '', headers } = request;
    const pass = () => {
      const onward = http.request({ host: '127.0.0.1', port, method, path: url, headers }, (answer) => {
        answer.pipe(response.writeHead(answer.statusCode!));
      });
      request.pipe(onward.on('error', () => response.destroy()));
    };
    if (method !== 'GET' || url === '/') return pass();
    if (!held.has(url)) return void held.set(url, pass);
    repeated.push(url);
    pass();
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  t.teardown(() => server.close().closeAllConnections());
  const flags = [
    '--listen',
    `127.0.0.1:${port}`,
    '--advertise',
    `127.0.0.1:${(server.address() as AddressInfo).port}`,
  ];
  return { held, repeated, flags, cut: () => server.close().closeAllConnections() };
}

test('a successor gets a file and an array from their maker, before the master has them', async (t) => {
  const cluster = await startCluster(t);
  const gate = await gateBefore(t, await freePort());
  // The code is sent to the user first, so that all it asks the maker for is data.
  await cluster.addWorker('user', { flags: ['--tags', 'user'], hidden: workspace });
  await new Scene(cluster, ['squares', 2, 0]).ended;
  await cluster.addWorker('maker', { flags: ['--tags', 'maker', ...gate.flags], hidden: workspace });
  const scene = new Scene(cluster, ['pipeline', 1], { env: { SUPERSCALAR_REPORT: '1' } });
  await until(() => gate.repeated.length === 2);
  t.is(scene.stdout, '');
  for (const pass of gate.held.values()) pass();
  await scene.gives(t, await inPlace('pipeline', 1));
  t.regex(scene.stderr, /user ran 1 call; got .* and 360\.0 kB from other workers/);
});

test('what only a lost worker held is made again', async (t) => {
  const cluster = await startCluster(t);
  const gate = await gateBefore(t, await freePort());
  const maker = await cluster.addWorker('maker', { flags: ['--tags', 'maker', ...gate.flags] });
  const scene = new Scene(cluster, ['pipeline', 1], { env: { SUPERSCALAR_REPORT: '1' } });
  await until(() => gate.held.size === 2);
  await maker.stop();
  gate.cut();
  await cluster.addWorker('heir', { flags: ['--tags', 'maker,user'] });
  await scene.gives(t, await inPlace('pipeline', 1));
  t.deepEqual(scene.places, { worker: 2 });
  t.regex(scene.stderr, /maker ran 1 call\b.*\n.*heir ran 2 calls/);
});

testAsRoot('a worker that is cut off is replaced, and its late result changes nothing', async (t) => {
  const [near, far] = ['near', 'far'].map((side) => `superscalar-${side}-${process.pid}`);
  const ip = (words: string) => execFileSync('ip', words.split(' '));
  for (const space of [near, far]) {
    ip(`netns add ${space}`);
    t.teardown(() => void ip(`netns delete ${space}`));
  }
  ip(`-n ${near} link add wire type veth peer name wire netns ${far}`);
  for (const [index, space] of [near, far].entries())
    for (const words of [`address add 10.9.0.${index + 1}/24 dev wire`, 'link set wire up', 'link set lo up'])
      ip(`-n ${space} ${words}`);
  const within = (space: string) => ['ip', 'netns', 'exec', space];
  const cluster = await startCluster(t, () => ['--bind', '10.9.0.1', '--protected-mode', 'no'], within(near));
  cluster.url = `redis://10.9.0.1:${cluster.port}`;

  const wary = new Scene(cluster, ['squares', 1, 0], { under: within(near) });
  t.is(await wary.ended, 2);
  t.regex(
    wary.stderr,
    /^superscalar: The broker redis:\/\/10\.9\.0\.1:\d+ asks for no password.*--allow-unauthenticated\.\n$/,
  );

  const env = { SUPERSCALAR_ALLOW_UNAUTHENTICATED: '1' };
  const distant = await cluster.addWorker('distant', { env, under: within(far) });
  const scene = new Scene(cluster, ['stall', distant.child.pid!, 5000], {
    env: { ...env, SUPERSCALAR_REPORT: '1', SUPERSCALAR_CLUSTER_WAIT: '600' },
    under: within(near),
  });
  await scene.says(/start 0/);
  ip(`-n ${far} link set wire down`);
  await scene.says(/waits up to/);
  await cluster.addWorker('close', { env, under: within(near) });
  await scene.says(/^0$/m);
  ip(`-n ${far} link set wire up`);
  await scene.gives(t, STALLED);
  t.regex(scene.stderr, /^superscalar: stall .* waits up to .*\nsuperscalar: close ran 4 calls.*\n$/);

  await distant.says(/after \d calls?\n/);
  await cluster.workers[1].stop('SIGTERM');
  const later = new Scene(cluster, ['squares', 2, 0], { env, under: within(near) });
  await later.gives(t, '0\n1\n');
  t.deepEqual(later.places, { worker: 2 });
});
