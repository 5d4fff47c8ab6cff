// Packages that may load more as they run, and short calls between long ones.
import { join } from 'node:path';
import test from 'ava';
import { buildProgram } from '../../../scripts/harness/compiler.js';
import { readEvents } from '../../../scripts/harness/events.js';
import { observe } from '../../../scripts/harness/observe.js';
import { delegatingWorkers } from '../../../scripts/harness/settings.js';
import { createWorkspace } from '../../../scripts/harness/workspace.js';
import { writeTree } from '../../cluster/code-project.js';

const workspace = createWorkspace();
let projects = 0;

async function run(files, main, env = {}) {
  const folder = join(workspace, `${projects++}`);
  const inPackage = { 'package.json': { type: 'module', main: 'index.js' }, ...files };
  const entries = Object.entries(inPackage).map(([name, text]) => [`node_modules/p/${name}`, text]);
  writeTree(folder, { ...Object.fromEntries(entries), 'main.ts': `import * as p from 'p';\n${main}` });
  const events = join(folder, 'events.jsonl');
  const { stdout, stderr } = await observe(
    [buildProgram(join(folder, 'main.ts'), join(folder, 'built')).main],
    {
      cwd: join(folder, 'work'),
      env: { SUPERSCALAR_WORKERS: delegatingWorkers(4), SUPERSCALAR_EVENTS: events, ...env },
    },
  );
  return { output: stdout + stderr, places: readEvents(events).map(({ where, code }) => code ?? where) };
}

test('an async call stays on its worker unless its package really imports another', async (t) => {
  const files = {
    'index.js': `export const next = async (loads) => (loads ? (await import('./counter.js')).next() : 0);`,
    'counter.js': 'let n = 0; export const next = () => ++n;',
  };
  const main = `/** @task */
    async function step(n: number) { return n + ' ' + (await p.next(n >= 3)); }
    for (let n = 0; n < 7; n++) console.log(await step(n));`;
  const { output, places } = await run(files, main, { SUPERSCALAR_INLINE: 'never' });
  t.is(output, '0 0\n1 0\n2 0\n3 1\n4 2\n5 3\n6 4\n');
  t.deepEqual(places.slice(0, 3), Array(3).fill('worker'));
  t.false(places.slice(3).includes('worker'));
});

test('a short call that adds to a total does not send the long calls of its loop back', async (t) => {
  const main = `/** @task */
    function slow(n: number) { Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 100); return n; }
    /** @task */
    function add(total: number, n: number) { return p.add(total, n); }
    let total = 0;
    for (let n = 0; n < 12; n++) total = add(total, slow(n));
    console.log(total);`;
  const { output, places } = await run({ 'index.js': 'export const add = (a, b) => a + b;' }, main);
  t.is(output, '66\n');
  t.false(places.includes('keepsDiffering'), places.join());
});

test('concurrent calls that take less time than the check of their package leave the workers', async (t) => {
  const files = {
    'index.js': `export const rows = Array.from({ length: 3000 }, (_, n) => ({ n }));
      export const bytes = new Uint8Array(30_000_000);`,
  };
  const main = `import { readFile } from 'node:fs/promises';
    /** @task */
    async function look(n: number) { await readFile(process.argv[1]); return p.rows[n].n; }
    const all = await Promise.all(Array.from({ length: 300 }, (_, n) => n).map((n) => look(n)));
    console.log(all.reduce((sum, n) => sum + n));`;
  const { output, places } = await run(files, main);
  t.is(output, '44850\n');
  t.true(places.includes('keepsDiffering'), places.join());
});
