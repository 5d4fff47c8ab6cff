// Node's flags, preloads and limits mean to a built program what they mean to its source.
import { spawnSync } from 'node:child_process';
import test, { type ExecutionContext } from 'ava';
import { buildProgram } from '../../../scripts/harness/compiler.js';
import { readFlags } from '../../../runtime/node-flags.js';
import { runCounting } from '../../compiler/build/calls.js';
import { CLI, ES_PACKAGE, Workspace } from '../../compiler/workspace.js';

const PERMISSION = process.allowedNodeEnvironmentFlags.has('--permission')
  ? '--permission'
  : '--experimental-permission';

/** A built program whose task gives `value` three times. */
function built(t: ExecutionContext, value: string, files: Record<string, string> = {}): Workspace {
  const space = new Workspace(t, {
    ...ES_PACKAGE,
    'node_modules/which/package.json': JSON.stringify({
      exports: { 'node-addons': './a.js', default: './b.js' },
    }),
    'node_modules/which/a.js': 'module.exports = () => "native";',
    'node_modules/which/b.js': 'module.exports = () => "plain";',
    ...files,
    'main.ts': `import which from 'which';
      const depth = (n: number): number => (n === 0 ? 0 : 1 + depth(n - 1));
      function fits(n: number): boolean { try { return depth(n) === n; } catch { return false; } }
      /** @task */ function work(n: number): unknown { return ${value}; }
      for (const n of [1, 2, 3]) console.log(work(n));`,
  });
  buildProgram(space.path('main.ts'), space.path('dist'));
  return space;
}

const thrice = (line: string): string => `${line}\n`.repeat(3);

test('flags are read in all their spellings', (t) => {
  t.deepEqual(
    readFlags(
      ['-C', 'b', '--stack_size=9', '-p', '1 + 1', '--no-addons'],
      '-r "my \\"dir\\"/a.js"  --conditions=a',
    ),
    [
      '--require=my "dir"/a.js',
      '--conditions=a',
      '--conditions=b',
      '--stack-size=9',
      '--print=1 + 1',
      '--no-addons',
    ],
  );
});

test("a thread's flags reach tasks, beside those of the whole process", async (t) => {
  const space = built(t, '[which(), process.env.PLACE].join()', { '.env': 'PLACE=here' });
  space.env.NODE_OPTIONS = '--no-addons --max-old-space-size=500';
  const flags = [
    '--expose-gc',
    '--title',
    'a, b',
    '--env-file=.env',
    '--disallow-code-generation-from-strings',
  ];
  t.deepEqual(await runCounting(space, [...flags, '--disable-proto=throw', 'dist/main.js']), {
    status: 0,
    stdout: thrice('plain,here'),
    stderr: '',
    onWorkers: 3,
  });
});

test('a recursion overflows or fits as --stack-size says', async (t) => {
  const space = built(t, '[fits(4000), fits(30_000), fits(1e6)].join()');
  for (const [size, stdout] of [
    [150, 'false,false,false'],
    [984, 'true,false,false'],
    [5000, 'true,true,false'],
  ] as const)
    t.like(await runCounting(space, [`--stack-size=${size}`, 'dist/main.js']), {
      stdout: thrice(stdout),
      onWorkers: 3,
    });
});

test('each preload runs once, however it is given', async (t) => {
  const note = (name: string): string =>
    `process.getBuiltinModule('fs').appendFileSync('loads', '${name} ');`;
  const space = built(t, '0 * n', { 'a.cjs': note('a'), 'b.mjs': note('b'), 'c.cjs': note('c') });
  space.env.NODE_OPTIONS = '--require ./a.cjs --import=./b.mjs';
  for (const args of [['dist/main.js'], [CLI, 'run', '--trace', 'trace.json', 'main.ts']]) {
    space.write({ loads: '' });
    t.like(await runCounting(space, ['-r', './c.cjs', ...args]), { stdout: thrice('0'), onWorkers: 3 });
    t.is(space.read('loads'), 'a c b ');
  }
});

test('a preload may stop time, and replace built-in classes', async (t) => {
  const space = built(t, 'new Date(0 * n).getTime()', {
    'fake.cjs': `
      for (const name of ['Date', 'Map', 'Set', 'RegExp', 'Uint8Array', 'DataView', 'ArrayBuffer', 'Number', 'URL'])
        globalThis[name] = class extends globalThis[name] {};
      globalThis.Number = Object.getPrototypeOf(Number);
      Date.now = performance.now = process.uptime = process.hrtime.bigint = () => 0;
      globalThis.performance = { now: () => 0 };
      for (const name of ['setTimeout', 'setInterval', 'setImmediate'])
        globalThis[name] = require('timers')[name] = () => ({ unref() {} });`,
  });
  for (const args of [['dist/main.js'], [CLI, 'run', 'main.ts']])
    t.like(await runCounting(space, ['-r', './fake.cjs', ...args]), {
      status: 0,
      stdout: thrice('0'),
      stderr: '',
    });
});

test('a program runs with frozen intrinsics, and with no permission but to read', async (t) => {
  const space = built(t, 'Reflect.set(Array.prototype, "mark", n)');
  const expected = (line: string) => ({ status: 0, stdout: thrice(line), stderr: '' });
  t.deepEqual(await space.node(['--no-warnings', '--frozen-intrinsics', 'dist/main.js']), expected('false'));
  const reading = ['--no-warnings', PERMISSION, '--allow-fs-read=*'];
  t.deepEqual(await space.node([...reading, 'dist/main.js']), expected('true'));
  // Node 20 has its hooks on a thread.
  t.deepEqual(await space.node([...reading, '--allow-worker', CLI, 'run', 'main.ts']), expected('true'));
});

const onLinux = process.platform === 'linux' ? test : test.skip;

onLinux('a program keeps what its limits give it', (t) => {
  const space = new Workspace(t, {
    ...ES_PACKAGE,
    'main.ts': `import { openSync } from 'node:fs';
      /** @task */ function work(n: number): number { return n * n; }
      for (const n of [1, 2, 3]) console.log(work(n));
      for (let i = 0; i < 200; i++) openSync('main.ts', 'r');
      console.log(new ArrayBuffer(2 ** 30).byteLength);`,
  });
  buildProgram(space.path('main.ts'), space.path('dist'));
  for (const limit of ['-v 4000000', '-d 3000000', '-n 235']) {
    const { status, stdout, stderr } = spawnSync(
      'bash',
      ['-c', `ulimit ${limit}; "$0" dist/main.js`, process.execPath],
      {
        cwd: space.root,
        env: { ...space.env, SUPERSCALAR_WORKERS: '8', SUPERSCALAR_REPORT: '1' },
        encoding: 'utf8',
      },
    );
    t.deepEqual({ status, stdout }, { status: 0, stdout: `1\n4\n9\n${2 ** 30}\n` });
    t.true(stderr.includes(`(ulimit ${limit.slice(0, 2)})`), stderr);
  }
});

test('a build of another version is told to rebuild', async (t) => {
  const space = built(t, 'n');
  const link = space.read('dist/main.superscalar.mjs');
  for (const version of [3, 1000]) {
    space.write({ 'dist/main.superscalar.mjs': link.replace(/"version":\d+/, `"version":${version}`) });
    const { status, stdout, stderr } = await space.node(['dist/main.js']);
    t.deepEqual([status, stdout], [2, '']);
    t.regex(stderr, /another version of superscalar\. Build it again/);
  }
});

test('under run and the loader, the entry is the main module', async (t) => {
  const space = new Workspace(t, {
    'package.json': '{}',
    'lib.mts': 'export const isMain = import.meta.main;',
    'main.mts': `import { isMain } from './lib.mjs';
      console.log(import.meta.main, isMain, process.argv[1] === import.meta.filename);`,
    'awaits.ts': 'await 0; console.log(import.meta.main, import.meta.main && false, true);',
    'plain.mjs': 'console.log(import.meta.main, import.meta.main && false, true);',
    'main.cts': 'console.log(require.main === module, process.argv[1] === __filename);',
  });
  space.link('superscalar');
  const expected = await space.node(['plain.mjs']);
  for (const start of [
    [CLI, 'run'],
    ['--import', 'superscalar/register'],
  ]) {
    for (const entry of ['main.mts', 'awaits.ts']) t.deepEqual(await space.node([...start, entry]), expected);
    t.like(await space.node([...start, 'main.cts']), { stdout: 'true true\n' });
  }
});
