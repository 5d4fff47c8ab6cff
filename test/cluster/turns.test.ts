// A task that chooses its host has its outside effects there, in its turn.
import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { Cluster } from '../../scripts/harness/cluster.js';
import { buildProgram } from '../../scripts/harness/compiler.js';
import { readEvents } from '../../scripts/harness/events.js';
import { observe } from '../../scripts/harness/observe.js';
import { createWorkspace } from '../../scripts/harness/workspace.js';
import { needing } from '../runtime/monitor/tools.js';

const { test } = needing('redis-server');

const PROGRAM = `import Database from 'libsql';
/** @task @requires host.tags.includes('database') */
function insert(file: string, n: number) {
  Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, n % 2 ? 1 : 100);
  if (n === 4) throw new Error('bad row');
  const db = new Database(file);
  db.exec('create table if not exists r (n); insert into r values (' + n + ')');
  db.close();
}
const file = process.argv[2];
try {
  for (let n = 0; n < 8; n++) insert(file, n);
} catch {}
console.log(new Database(file).prepare('select n from r').pluck().all().join());`;

test('rows are inserted once and in order on the chosen host, and none after an error', async (t) => {
  const folder = join(createWorkspace(), 'rows');
  mkdirSync(folder);
  writeFileSync(join(folder, 'main.ts'), PROGRAM);
  const { main } = buildProgram(join(folder, 'main.ts'), join(folder, 'built'));
  const cluster = await Cluster.start();
  t.teardown(() => cluster.stop());
  await cluster.addWorker('one', { flags: ['--tags', 'database'] });
  const events = join(folder, 'events.jsonl');
  const { stdout, stderr } = await observe([main, join(folder, 'rows.db')], {
    cwd: join(folder, 'work'),
    timeoutMs: 120_000,
    env: { SUPERSCALAR_CLUSTER: cluster.url, SUPERSCALAR_WORKERS: '0', SUPERSCALAR_EVENTS: events },
  });
  t.deepEqual({ stdout, stderr }, { stdout: '0,1,2,3\n', stderr: '' });
  t.deepEqual(new Set(readEvents(events).map(({ where }) => where)), new Set(['worker']));
});

test('a call whose worker is lost after its effect is not made again', async (t) => {
  const folder = join(createWorkspace(), 'lost');
  mkdirSync(folder);
  writeFileSync(
    join(folder, 'main.ts'),
    `import Database from 'libsql';
    /** @task @requires host.tags.includes('database') */
    function insert(file: string) {
      new Database(file).exec('create table if not exists r (n); insert into r values (1)');
      new Database(file + '.inserted').exec('create table if not exists r (n)');
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 60_000);
    }
    try { insert(process.argv[2]); } catch (error) { console.log((error as Error).message); }
    console.log(new Database(process.argv[2]).prepare('select n from r').pluck().all().join());`,
  );
  const { main } = buildProgram(join(folder, 'main.ts'), join(folder, 'built'));
  const cluster = await Cluster.start();
  t.teardown(() => cluster.stop());
  const victim = await cluster.addWorker('victim', { flags: ['--tags', 'database'] });
  const run = observe([main, join(folder, 'rows.db')], {
    cwd: join(folder, 'work'),
    timeoutMs: 120_000,
    env: { SUPERSCALAR_CLUSTER: cluster.url, SUPERSCALAR_WORKERS: '0' },
  });
  while (!existsSync(join(folder, 'rows.db.inserted'))) await sleep(50);
  await cluster.addWorker('heir', { flags: ['--tags', 'database'] });
  await victim.stop();
  t.regex((await run).stdout, /may have had an outside effect on a worker, and then lost its worker.*\n1\n$/);
});
