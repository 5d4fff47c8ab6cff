import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import test from 'ava';
import { readEvents } from '../../../scripts/harness/events.js';
import { runNode } from '../../../scripts/harness/run.js';
import { build } from '../monitor/programs.js';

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
    for (let round = 0; round < 100; round++) {
      for (let n = 0; n < 8; n++) sum += visit(nodes, n);
      statSync('.');
    }
    console.log(sum);`,
  );
  const file = join(cwd, 'events.jsonl');
  const env = { SUPERSCALAR_WORKERS: '2', SUPERSCALAR_EVENTS: file };
  const { stdout } = await runNode([main], { cwd, env, timeoutMs: 120_000 });
  t.is(stdout, '2800\n');
  t.true(readEvents(file).filter(({ where }) => where === 'worker').length < 200);
});
