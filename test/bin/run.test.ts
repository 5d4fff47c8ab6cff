import { spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import test from 'ava';
import { runCounting } from '../compiler/build/calls.js';
import { PROGRAMS } from '../compiler/build/programs.js';
import { CLI, ES_PACKAGE, Workspace } from '../compiler/workspace.js';

for (const [kind, { entry, files }] of Object.entries(PROGRAMS)) {
  test(`run behaves as tsx: ${kind}`, async (t) => {
    const space = new Workspace(t, files);
    const args = [entry, '--workers', '--', '--version'];
    t.deepEqual(await space.cli('run', '--workers', '2', ...args), await space.tsx(...args));
  });
}

test("the process is the program's own: place, arguments, environment, input, errors and signals", async (t) => {
  const space = new Workspace(t, {
    ...ES_PACKAGE,
    'main.ts': `import { readFileSync } from 'node:fs';
      type Erased = 1;
      const settings = Object.keys(process.env).filter((name) => name.startsWith('SUPERSCALAR'));
      console.log(import.meta.url, process.argv, settings, readFileSync(0, 'utf8'));
      if (process.argv[2] === 'hang') await new Promise(() => {});
      if (process.argv[2] === 'wait') await new Promise(() => setInterval(() => {}, 1000));
      throw new Error('uncaught');`,
  });
  const expected = await space.node(['--import', import.meta.resolve('tsx'), 'main.ts'], 'input');
  const actual = await space.node([CLI, 'run', '--workers', '1', '--report', 'main.ts'], 'input');
  t.like(actual, { status: 1, stdout: expected.stdout });
  t.true(actual.stderr.includes(`${space.path('main.ts')}:7:13`), actual.stderr);
  t.like(await space.cli('run', 'main.ts', 'hang'), { status: 13 });

  const child = spawn(process.execPath, [CLI, 'run', 'main.ts', 'wait'], { cwd: space.root, env: space.env });
  child.stdin.end();
  await once(child.stdout, 'data');
  child.kill('SIGTERM');
  t.deepEqual(await once(child, 'exit'), [null, 'SIGTERM']);
});

test('--workers and --report reach the runtime', async (t) => {
  const space = new Workspace(t, {
    ...ES_PACKAGE,
    'main.ts': `/** @task */ function make(n: number): unknown { return () => n; }
      for (const n of [1, 2]) make(n);`,
  });
  t.regex((await space.cli('run', '--report', 'main.ts')).stderr, /2 calls of make ran on the main thread/);
  t.is((await space.cli('run', '--report', '--workers', '0', 'main.ts')).stderr, '');
});

test('a build replaces damaged bytecode in the cache, and needs no cache at all', async (t) => {
  const space = new Workspace(t, { ...ES_PACKAGE, 'main.ts': 'console.log(6 as number);' });
  space.env.SUPERSCALAR_CACHE_DIR = space.path('.cache');
  const built = { status: 0, stdout: '', stderr: '' };
  t.deepEqual(await space.cli('build', 'main.ts'), built);
  const files = space.list('.cache').map((name) => space.path(`.cache/${name}`));
  const stamps = () => files.map((file) => fs.statSync(file).ctimeMs);
  const first = stamps();
  t.true(files.length >= 2, 'Those of TypeScript and of the compiler');
  t.deepEqual(await space.cli('build', 'main.ts'), built);
  t.deepEqual(stamps(), first, 'V8 has refused some bytecode');
  const damaged = files.map((file) => fs.readFileSync(file).fill(0xff, 4096, 200_000));
  for (const [index, file] of files.entries()) fs.writeFileSync(file, damaged[index]);
  t.deepEqual(await space.cli('build', 'main.ts'), built);
  t.false(files.some((file, index) => fs.readFileSync(file).equals(damaged[index])));

  space.env.SUPERSCALAR_CACHE_DIR = space.path('main.ts/cache');
  t.deepEqual(await space.cli('build', 'main.ts'), built);
  t.is((await space.node(['dist/main.js'])).stdout, '6\n');
});

test('the cache serves concurrent runs, and notices edits and shadowing files', async (t) => {
  const space = new Workspace(t, {
    ...ES_PACKAGE,
    'main.ts': 'import { name } from "./lib";\n/** @task */\nconst get = () => name;\nconsole.log(get());',
    'lib/index.ts': 'export const name = "one";',
  });
  space.env.SUPERSCALAR_CACHE_DIR = space.path('.cache');
  const run = async (): Promise<string> => (await space.cli('run', 'main.ts')).stdout;
  t.deepEqual(await Promise.all([run(), run()]), ['one\n', 'one\n']);
  const compilations = fs.readdirSync(space.path('.cache'));
  t.is(await run(), 'one\n');
  t.deepEqual(fs.readdirSync(space.path('.cache')), compilations);

  space.write({ 'lib/index.ts': 'export const name = "two";' });
  t.is(await run(), 'two\n');
  space.write({ 'lib.ts': 'export const name = "shadow";' });
  t.is(await run(), 'shadow\n');
});

test('a computed import shares modules with the program', async (t) => {
  const space = new Workspace(t, {
    ...ES_PACKAGE,
    'work.ts': 'console.log("loaded");\n/** @task */\nexport function work(n: number) { return -n; }',
    'plugin.ts': 'import { work } from "./work.js";\nexport const result = [work(2)];',
    'main.ts':
      'import { work } from "./work.js";\nconsole.log(work(1), (await import(`./${process.argv[2]}.js`)).result);',
  });
  t.deepEqual(await space.cli('run', 'main.ts', 'plugin'), {
    status: 0,
    stdout: 'loaded\n-1 [ -2 ]\n',
    stderr: '',
  });
});

const TESTED = '/** @task */\nexport function square(n: number): number { return n * n; }';

test('superscalar/register serves node --test', async (t) => {
  const space = new Workspace(t, {
    'square.ts': TESTED,
    'a.test.ts': `import assert from 'node:assert'; import test from 'node:test'; import { square } from './square';
      test('squares', () => assert.deepEqual([2, 3].map((n) => square(n)), [4, 9]));`,
  });
  space.link('superscalar');
  const { status, stdout } = await space.node(['--import', 'superscalar/register', '--test', 'a.test.ts']);
  t.is(status, 0, stdout);
  t.regex(stdout, /squares/);
});

test('superscalar/register serves ava', async (t) => {
  const ava = {
    extensions: { ts: 'module' },
    nodeArguments: ['--import=superscalar/register'],
    workerThreads: false,
  };
  const space = new Workspace(t, {
    'package.json': JSON.stringify({ type: 'module', ava }),
    'square.ts': TESTED,
    'a.test.ts': `import test from 'ava'; import { square } from './square.js';
      test('squares', (t) => t.deepEqual([2, 3].map((n) => square(n)), [4, 9]));`,
  });
  space.link('superscalar', 'ava');
  const { status, stdout } = await space.node(['node_modules/ava/entrypoints/cli.mjs', '--timeout=2m']);
  t.is(status, 0, stdout);
  t.regex(stdout, /1 test passed/);
});

test("tasks see what a computed import changes in the program's tables", async (t) => {
  const space = new Workspace(t, {
    ...ES_PACKAGE,
    'rates.ts': 'export const RATES = { tax: 1 };',
    'plugin.ts': 'import { RATES } from "./rates.js"; RATES.tax = 2;',
    'main.ts': `import { RATES } from './rates.js';
      /** @task */ function work(n: number) { return n * RATES.tax; }
      await import(\`./\${process.argv[2]}.js\`);
      for (const n of [1, 2, 3]) console.log(work(n));`,
  });
  t.like(await runCounting(space, [CLI, 'run', 'main.ts', 'plugin']), { stdout: '2\n4\n6\n', onWorkers: 3 });
});
