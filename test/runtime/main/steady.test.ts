import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import test from 'ava';
import { isLibraryPristine } from '../../../runtime/values/library.js';
import { readEvents } from '../../../scripts/harness/events.js';
import { runNode } from '../../../scripts/harness/run.js';
import { build } from '../monitor/programs.js';

test('the engine counts as untouched until a function is put in its library', (t) => {
  t.true(isLibraryPristine());
  const { max } = Math;
  for (const replacement of [(...values: number[]) => max(...values), max.bind(Math), new Proxy(max, {})]) {
    Math.max = replacement;
    const isPristine = isLibraryPristine();
    Math.max = max;
    t.false(isPristine);
  }
});

test('a large input that the program is proved to leave alone is compared once', async (t) => {
  const { cwd, main } = build(
    'steady',
    `/** @task @in table */ function probe(table: Float64Array, n: number) { return table[n]; }
    const table = new Float64Array(125_000).fill(2);
    let sum = 0;
    for (let n = 0; n < 50; n++) sum += probe(table, n);
    console.log(sum);`,
  );
  // A spy on `Buffer.compare` would put the library in doubt, so the engine counts the comparisons.
  const spy = join(cwd, 'spy.mjs');
  writeFileSync(
    spy,
    `import { Session } from 'node:inspector';
    import { isMainThread } from 'node:worker_threads';
    if (isMainThread) {
      const session = new Session();
      session.connect();
      session.post('Profiler.enable');
      session.post('Profiler.startPreciseCoverage', { callCount: true });
      process.on('exit', () => session.post('Profiler.takePreciseCoverage', (_, { result }) => {
        const functions = result.flatMap(({ functions }) => functions);
        console.log(functions.find(({ functionName }) => functionName === 'matches').ranges[0].count);
      }));
    }`,
  );
  const env = { SUPERSCALAR_WORKERS: '2', SUPERSCALAR_INLINE: 'never' };
  const { stdout } = await runNode(['--import', pathToFileURL(spy).href, main], { cwd, env });
  t.is(stdout, '100\n1\n');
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
    'short-stretches',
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
