import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import test from 'ava';
import { madeCalls } from '../../../runtime/plugins/monitor/run.js';
import { readTrace } from '../../../runtime/plugins/monitor/trace/read.js';
import { Cluster } from '../../../scripts/harness/cluster.js';
import { readEvents } from '../../../scripts/harness/events.js';
import { runNode } from '../../../scripts/harness/run.js';
import { build } from '../monitor/programs.js';
import { needing } from '../monitor/tools.js';

const shared = build(
  'shared-inputs',
  `/** @task */ function look(table: Map<number, { n: number }>, key: number) { return table.get(key)!; }
  /** @task */ function walk(rows: { n: number }[], text: string, key: number) {
    return rows.reduce((sum, { n }) => sum + n, text.charCodeAt(key));
  }
  const table = new Map(Array.from({ length: 30_000 }, (_, n) => [n, { n }]));
  const rows = Array.from({ length: 17_000 }, () => ({ n: 1 }));
  const text = 'a'.repeat(2_000_000);
  table.get(2)!.n = rows[5].n = Number(process.argv[2]);
  let sum = 0;
  for (let key = 0; key < 4; key++) {
    const row = look(table, key);
    sum += row.n + Number(row === table.get(key)) + walk(rows, text, key);
  }
  console.log(sum);`,
);

async function runShared(name: string, changed: number, settings: Record<string, string>) {
  const file = join(shared.cwd, `${name}-${changed}.jsonl`);
  const env = {
    SUPERSCALAR_WORKERS: '2',
    SUPERSCALAR_INLINE: 'never',
    SUPERSCALAR_EVENTS: file,
    ...settings,
  };
  const { stdout, stderr } = await runNode([shared.main, `${changed}`], { cwd: shared.cwd, env });
  return { stdout, stderr, inPlace: readEvents(file).filter(({ where }) => where !== 'worker').length };
}

const sumWith = (changed: number) => `${4 + changed + 4 + 4 * (97 + 16_999 + changed)}\n`;

test('a checkpoint replays calls with large inputs until those change', async (t) => {
  const settings = { SUPERSCALAR_CHECKPOINT: join(shared.cwd, 'records'), SUPERSCALAR_REPORT: '1' };
  for (const [changed, replayed] of [
    [1, 0],
    [1, 8],
    [2, 0],
  ]) {
    const { stdout, stderr } = await runShared('recorded', changed, settings);
    t.is(stdout, sumWith(changed));
    t.regex(stderr, new RegExp(`${replayed} replayed, ${8 - replayed} recorded`));
  }
});

test('a trace shows that a large input is in no call of its own', async (t) => {
  const trace = join(shared.cwd, 'trace.json');
  t.like(await runShared('traced', 1, { SUPERSCALAR_TRACE: trace }), { stdout: sumWith(1), inPlace: 0 });
  t.true(madeCalls(readTrace(trace)).every(({ visit }) => visit.bytes! < 1000));
});

needing('redis-server').test('large inputs reach remote workers', async (t) => {
  const cluster = await Cluster.start();
  t.teardown(() => cluster.stop());
  await cluster.addWorker('one');
  const remote = { SUPERSCALAR_CLUSTER: cluster.url, SUPERSCALAR_WORKERS: '0' };
  t.like(await runShared('remote', 1, remote), { stdout: sumWith(1), inPlace: 0 });
});

test('a spy on node:fs that is older than the runtime may change a large input', async (t) => {
  const { cwd, main } = build(
    'early-spy',
    `import fs from 'node:fs';
    /** @task */ function probe(table: Uint8Array) { return table[0]; }
    const table = new Uint8Array(400_000);
    process.emit('table' as never, table as never);
    let seen = '';
    for (let n = 0; n < 9; n++) {
      seen += probe(table);
      if (n > 4) fs.existsSync('absent');
    }
    console.log(seen);`,
  );
  const spy = join(cwd, 'spy.cjs');
  writeFileSync(
    spy,
    `const fs = require('node:fs');
    const { existsSync } = fs;
    let table;
    process.on('table', (given) => (table = given));
    fs.existsSync = (path) => (path === 'absent' && table[0]++, existsSync(path));`,
  );
  const env = { SUPERSCALAR_WORKERS: '2', SUPERSCALAR_INLINE: 'never' };
  const { stdout } = await runNode(['--require', spy, main], { cwd, env });
  t.is(stdout, '000000123\n');
});

test('short loops over a large input run in place, if comparing it once for each costs more than they do', async (t) => {
  const { cwd, main } = build(
    'short-loops',
    `import { statSync } from 'node:fs';
    /** @task */ function visit(nodes: { edges: number[] }[], n: number) { return nodes[n].edges[0]; }
    const nodes = Array.from({ length: 20_000 }, (_, n) => ({ edges: [n] }));
    let sum = 0;
    for (let round = 0; round < 500; round++) {
      for (let n = 0; n < 8; n++) sum += visit(nodes, n);
      statSync('.');
    }
    console.log(sum);`,
  );
  const file = join(cwd, 'events.jsonl');
  const env = { SUPERSCALAR_WORKERS: '2', SUPERSCALAR_EVENTS: file };
  const { stdout } = await runNode([main], { cwd, env, timeoutMs: 120_000 });
  t.is(stdout, '14000\n');
  // How soon the policy sees it depends on the machine's load.
  t.true(readEvents(file).filter(({ where }) => where === 'worker').length < 2000);
});
