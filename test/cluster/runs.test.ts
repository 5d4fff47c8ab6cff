// What a run can count on in a cluster where nothing fails.
import { execFileSync } from 'node:child_process';
import {
  chmodSync,
  cpSync,
  mkdirSync,
  readFileSync,
  statSync,
  symlinkSync,
  unlinkSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import anyTest from 'ava';
import { CLI, Cluster, freePort, type Service } from '../../scripts/harness/cluster.js';
import { needing } from '../runtime/monitor/tools.js';
import { inPlace, leftoversOf, newFolder, Scene, until, workspace } from './support.js';

const { test, path } = needing('redis-server');
const REPORT = { SUPERSCALAR_REPORT: '1' };
const data = newFolder();
let cluster: Cluster;
let [left, right]: Service[] = [];

function writeData(name: string, bytes: number): string {
  writeFileSync(join(data, name), Buffer.alloc(bytes, name));
  return join(data, name);
}

anyTest.before(async () => {
  if (!path) return;
  cluster = await Cluster.start();
  const [replica, tools] = ['replica', 'tools'].map((name) => join(cluster.folder, name));
  for (const name of ['same', 'stale']) writeData(name, 300_000);
  cpSync(data, replica, { recursive: true });
  writeFileSync(join(replica, 'stale'), Buffer.alloc(300_000, 'older'));
  mkdirSync(tools);
  writeFileSync(join(tools, 'only-on-worker'), '#!/bin/sh\nprintf "tool $1"\n');
  chmodSync(join(tools, 'only-on-worker'), 0o755);
  const common = ['--shared', `${data}=${replica}`, '--cache-limit', '1MB'];
  const options = (tags: string) => ({
    flags: ['--tags', tags, ...common],
    env: { PATH: `${process.env.PATH}:${tools}`, WORKERS_OWN: 'leaked', TZ: 'Asia/Kathmandu' },
    hidden: workspace,
  });
  [left, right] = await Promise.all([
    cluster.addWorker('left', options('maker')),
    cluster.addWorker('right', options('user,blast')),
  ]);
});
anyTest.after.always(() => cluster?.stop());

/** What all workers together got from the master, in kB, beyond the code that they had already. */
function sentOut({ stderr }: Scene): number {
  const sizes = [...stderr.matchAll(/got ([\d.]+) (k?)B from here/g)];
  return sizes.reduce((sum, [, size, kilo]) => sum + Number(size) / (kilo ? 1 : 1000), 0);
}

test('@requires chooses the host, even for a small call', async (t) => {
  const scene = new Scene(cluster, ['tags', 'blast', 'maker', 'blast'], { env: { SUPERSCALAR_INLINE: '' } });
  await scene.gives(t, [right, left, right].map(({ child }) => `${child.pid}\n`).join(''));
});

test('a requirement that no host meets is named, after the calls before it', async (t) => {
  const scene = new Scene(cluster, ['tags', 'blast', 'gpu'], { env: { SUPERSCALAR_CLUSTER_WAIT: '0.2' } });
  t.is(await scene.ended, 2);
  t.is(scene.stdout, `${right.child.pid}\n`);
  t.regex(
    scene.stderr,
    /^superscalar: the call of workerOf \(main\.ts:\d+\) at .* has no host to run on: each of left, right fails host\.tags\.includes\(tag\); this machine fails host\.tags\.includes\(tag\)\. Start/,
  );
});

test('results are home at the end, and workers and broker keep nothing of the run', async (t) => {
  const cwd = newFolder();
  // Twelve rounds make more than the caches hold.
  const scene = new Scene(cluster, ['pipeline', 12], { cwd });
  await scene.gives(t, await inPlace('pipeline', 12));
  t.deepEqual(scene.places, { worker: 24 });
  t.true(readFileSync(join(cwd, 'made.txt')).equals(Buffer.alloc(200_000, 'seed 11')));
  await until(() => ['left', 'right'].every((name) => leftoversOf(cluster, name).length === 0));
  await until(
    () => !execFileSync('redis-cli', ['-p', `${cluster.port}`, 'keys', '*run*'], { encoding: 'utf8' }).trim(),
  );
});

test("an undeclared file is the master's, and a replica serves only if it is the same", async (t) => {
  const [same, stale] = [join(data, 'same'), join(data, 'stale')];
  const shared = new Scene(cluster, ['digests', same, same], { env: REPORT });
  await shared.gives(t, await inPlace('digests', same, same));
  t.deepEqual(shared.places, { worker: 2 });
  t.true(sentOut(shared) < 100, shared.stderr);

  const copied = new Scene(cluster, ['digests', stale, stale], { env: REPORT });
  await copied.gives(t, await inPlace('digests', stale, stale));
  t.true(sentOut(copied) >= statSync(stale).size / 1000, copied.stderr);
});

test('a file that no cache can hold is read on the master', async (t) => {
  const large = writeData('large', 2e6);
  const scene = new Scene(cluster, ['digests', large, large]);
  await scene.gives(t, await inPlace('digests', large, large));
  t.regex(Object.keys(scene.places).join(), /^main: .*larger than the worker's cache/);
});

test("a task sees the master's variables and not the worker's, but finds the worker's tools", async (t) => {
  await new Scene(cluster, ['variables', 'MASTERS', 'WORKERS_OWN'], { env: { MASTERS: 'é' } }).gives(
    t,
    'é\nundefined\n',
  );
  // Nothing can be mounted over the folder of this link, but the worker has the same one.
  const link = join(tmpdir(), `superscalar-link-${process.pid}`);
  symlinkSync(data, link);
  t.teardown(() => unlinkSync(link));
  await new Scene(cluster, ['tool'], { env: { DATA: link } }).gives(t, 'tool 0\ntool 1\n');
});

test("a call that connects to localhost runs on the master's", async (t) => {
  const scene = new Scene(cluster, ['knock', await freePort()]);
  await scene.gives(t, 'closed\nclosed\n');
  t.false('worker' in scene.places);
});

test('speculative end and @timeout stop calls that would hold every slot for ever', async (t) => {
  const scene = new Scene(cluster, ['search']);
  await scene.gives(t, 'TimeoutError\n0\n1\n4\n9\n');
  t.deepEqual(scene.places, { worker: 6 });
});

test('an endless later call gives way to one that it overtook while that was fetching its file', async (t) => {
  const scene = new Scene(cluster, ['overtaken', writeData('slow', 900_000), writeData('quick', 1)]);
  await scene.gives(t, 'found\n');
  t.deepEqual(scene.places, { worker: 1 });
});

test('async calls that only wait are not held to one for each slot', async (t) => {
  const scene = new Scene(cluster, ['linger']);
  await scene.gives(t, '30\n');
  t.true(
    scene.places['main: mostly waits, while every worker is held by such a call'] > 10,
    JSON.stringify(scene.places),
  );
});

test('a task follows a change of the umask', async (t) => {
  const scene = new Scene(cluster, ['umask']);
  await scene.gives(t, '100600 63\n100600 63\n');
  t.deepEqual(scene.places, { worker: 2, 'main: reads the umask': 2 });
});

test("tasks and their programs have the master's time zone, though no variable names it", async (t) => {
  const env = { TZ: undefined };
  const [expected, scene] = [undefined, cluster].map((where) => new Scene(where, ['dates'], { env }));
  await expected.ended;
  await scene.gives(t, expected.stdout);
  t.deepEqual(scene.places, { worker: 2 });
});

test('workers start from the environment that the program has made before its first call', async (t) => {
  const scene = new Scene(cluster, ['zone']);
  await scene.gives(t, '9 Asia/Tokyo 09\n'.repeat(2));
  t.deepEqual(scene.places, { worker: 2 });
});

test('a call that no remote worker can run goes to a local one', async (t) => {
  const env = { SUPERSCALAR_WORKERS: '1', SUPERSCALAR_WITHHOLD: 'TOKEN', TOKEN: 'x' };
  const scene = new Scene(cluster, ['variables', ...Array<string>(20).fill('TOKEN')], { env });
  await scene.gives(t, 'x\n'.repeat(20));
  t.deepEqual(scene.places, { worker: 20 });
});

test("a path in a program's environment is the master's, and so is a process id", async (t) => {
  const scene = new Scene(cluster, ['settings', process.pid]);
  await scene.gives(t, 'set 0 true\nset 1 true\n');
  t.deepEqual(scene.places, { worker: 2, 'main: sends a signal': 2 });
});

test('an array is that of the second try, when a call has read a file too early', async (t) => {
  const scene = new Scene(cluster, ['early'], { env: { SUPERSCALAR_WORKERS: '1', ...REPORT } });
  await scene.gives(t, '2 2\n');
  t.notRegex(scene.stderr, /firstOf ran on the main thread/);
});

test('two runs share the workers, and local workers join in', async (t) => {
  const squares = Array.from({ length: 30 }, (_, n) => `${n * n}\n`).join('');
  const scenes = ['0', '1'].map(
    (workers) =>
      new Scene(cluster, ['squares', 30, 150], { env: { ...REPORT, SUPERSCALAR_WORKERS: workers } }),
  );
  for (const scene of scenes) {
    await scene.gives(t, squares);
    t.deepEqual(scene.places, { worker: 30 });
  }
  t.notRegex(scenes[0].stderr, /this machine/);
  t.regex(scenes[1].stderr, /this machine ran/);
});

test('a checkpoint of remote calls is replayed, with a cluster or without', async (t) => {
  const cwd = newFolder();
  const env = { ...REPORT, SUPERSCALAR_CHECKPOINT: join(newFolder(), 'checkpoint') };
  const expected = await inPlace('pipeline', 3);
  const reports: string[] = [];
  for (const [where, rounds] of [
    [cluster, 2],
    [cluster, 3],
    [undefined, 3],
  ] as const) {
    const scene = new Scene(where, ['pipeline', rounds], { cwd, env });
    await scene.gives(t, expected.split(/(?<=\n)/, rounds).join(''));
    reports.push(scene.stderr.match(/\d+ (calls? )?(replayed|recorded)/g)!.join(', '));
  }
  t.deepEqual(reports, ['0 replayed, 4 recorded', '4 replayed, 2 recorded', '6 replayed, 0 recorded']);
});

test('a trace has a lane for each remote slot', async (t) => {
  const trace = join(newFolder(), 'run.trace');
  await new Scene(cluster, ['tags', 'blast', 'maker'], { env: { SUPERSCALAR_TRACE: trace } }).ended;
  t.regex(execFileSync(process.execPath, [CLI, 'report', trace], { encoding: 'utf8' }), /of 2 workers/);
});

test('a run without workers says so, and then runs here', async (t) => {
  await Promise.all([left, right].map((worker) => worker.stop('SIGTERM')));
  const scene = new Scene(cluster, ['squares', 3, 0], { env: { SUPERSCALAR_CLUSTER_WAIT: '3' } });
  await scene.gives(t, '0\n1\n4\n');
  t.regex(
    scene.stderr,
    /^superscalar: square \(main\.ts:\d+\) waits up to 3 s for a worker: no worker is at redis:.*\nsuperscalar: square .* runs on this machine: no worker.*\n$/,
  );
});
