import path from 'node:path';
import test from 'ava';
import type { BenchReport } from '../../bin/bench/bench.js';
import { ES_PACKAGE, Workspace } from '../compiler/workspace.js';

const QUICK = ['bench', '--workers', '2', '--repeats', '1'];

test('every run starts from the same files, and leaves the real ones alone', async (t) => {
  const space = new Workspace(t, {
    ...ES_PACKAGE,
    'count.txt': '1',
    'stdin.txt': 'six',
    'victim.txt': '',
    'superscalar.config.json': '{ "trace": "unwanted.json" }',
    'main.ts': `import fs from 'node:fs';
      /** @task */
      function next(n: number): number { return n + 1; }
      if (fs.readFileSync('count.txt', 'utf8') !== '1' || fs.readFileSync(0, 'utf8') !== 'six') process.exit(3);
      let n = 0;
      for (let i = 0; i < 6; i++) n = next(n);
      fs.writeFileSync(new URL('count.txt', import.meta.url), String(n));
      fs.unlinkSync(process.argv[2]);
      fs.mkdirSync('made');
      console.log(n);
      console.log(process.hrtime.bigint());`,
  });
  const before = space.list('.');
  const outputs = ['--json', 'b.json', '--svg', 'b.svg', '--input', 'stdin.txt'];
  const { status, stdout, stderr } = await space.cli(
    ...QUICK,
    ...outputs,
    'main.ts',
    space.path('victim.txt'),
    '<&>',
  );
  t.is(stderr, '');
  t.is(status, 0);
  t.regex(stdout, /sequential .*\n2 workers .*x .*%\n\nThe outputs agree[^]*Predicted .*not measured/);
  t.deepEqual(space.list('.'), ['b.json', 'b.svg', ...before]);
  t.is(space.read('count.txt'), '1');

  const { version, differences, unsteady, prediction } = JSON.parse(space.read('b.json')) as BenchReport;
  t.deepEqual(
    { version, differences, unsteady },
    { version: 1, differences: [], unsteady: ['stdout, line 2'] },
  );
  t.is(prediction!.calls, 6);
  t.is(prediction!.criticalPathMs, prediction!.workMs);
  t.regex(space.read('b.svg'), /^<svg [^]*>predicted<[^]*<\/svg>\n$/);
  t.false(space.read('b.svg').includes('<&>'));
});

test('a program that would write outside the copy is stopped first, even if it catches errors', async (t) => {
  const outside = new Workspace(t, { 'kept.txt': 'kept' });
  const space = new Workspace(t, {
    ...ES_PACKAGE,
    'main.ts': `import fs from 'node:fs';
      fs.readFileSync(process.argv[2]);
      try { await fs.promises.appendFile(process.argv[2], '!'); } catch {}`,
  });
  const { status, stderr } = await space.cli(
    ...QUICK,
    'main.ts',
    path.relative(space.root, outside.path('kept.txt')),
  );
  t.is(status, 1);
  t.true(stderr.includes(`stopped in time: it writes to ${outside.path('kept.txt')},`), stderr);
  t.is(outside.read('kept.txt'), 'kept');
});

test('so is one that would reach such a file by a hard link', async (t) => {
  const outside = new Workspace(t, { 'kept.txt': 'kept' });
  const space = new Workspace(t, {
    ...ES_PACKAGE,
    'main.ts': `import fs from 'node:fs';
      fs.linkSync(process.argv[2], 'draft.txt');
      fs.appendFileSync('draft.txt', '!');`,
  });
  t.is((await space.cli(...QUICK, 'main.ts', outside.path('kept.txt'))).status, 1);
  t.is(outside.read('kept.txt'), 'kept');
});

test('a wrong command line is refused before any run', async (t) => {
  const space = new Workspace(t, { 'main.ts': '', 'other.ts': 'kept' });
  for (const line of ['--workers 0 main.ts', '--workers 1,x main.ts', '--repeats 0 main.ts'])
    t.is((await space.cli('bench', ...line.split(' '))).status, 2, line);
  t.regex((await space.cli('bench', '--json', 'other.ts', 'main.ts')).stderr, /does not end in \.json/);
  t.regex((await space.cli('bench', 'mian.ts')).stderr, /mian\.ts does not exist/);
  t.is(space.read('other.ts'), 'kept');
});
