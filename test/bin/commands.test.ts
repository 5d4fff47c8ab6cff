import { spawn } from 'node:child_process';
import { createInterface } from 'node:readline';
import test from 'ava';
import { VERSION } from '../../compiler/build/own-package.js';
import { CLI, ES_PACKAGE, Workspace } from '../compiler/workspace.js';

test('--help and --version succeed', async (t) => {
  const space = new Workspace(t, {});
  t.deepEqual(await space.cli('--version'), { status: 0, stdout: `${VERSION}\n`, stderr: '' });
  const { status, stdout } = await space.cli('--help');
  t.is(status, 0);
  t.regex(stdout, /run [^]*build [^]*check /);
});

test('a wrong command line exits with 2', async (t) => {
  const space = new Workspace(t, {});
  const lines = [
    '',
    'biuld',
    'run',
    'run --workers many a.ts',
    'build',
    'build a.ts -p .',
    'check --jsno a.ts',
  ];
  for (const line of lines) {
    const { status, stderr } = await space.cli(...line.split(' ').filter(Boolean));
    t.is(status, 2, line);
    t.regex(stderr, /error: |Usage: /);
  }
});

test('errors in the program exit with 1, and show a fix and no stack', async (t) => {
  const space = new Workspace(t, { 'bad.ts': '/** @task @in fiel */\nfunction f(file: string) {}' });
  t.deepEqual(await space.cli('build', 'bad'), {
    status: 1,
    stdout: '',
    stderr: 'superscalar: error: bad does not exist.\n  fix: Did you mean bad.ts?\n',
  });
  const { status, stderr } = await space.cli('run', 'bad.ts');
  t.is(status, 1);
  t.regex(stderr, /^bad\.ts:1:15: error: .*\n {2}1 \| .*\n +\| +\^{4}\n {2}fix: Did you mean file\?\n$/);
});

test('check --strict fails for a serial loop, and --json says why', async (t) => {
  const space = new Workspace(t, {
    ...ES_PACKAGE,
    'main.ts': `/** @task */
      function attempt(n: number): boolean { return n > 3; }
      for (let n = 0; ; n++) if (attempt(n)) break;`,
  });
  const [plain, strict] = await Promise.all([
    space.cli('check', 'main.ts'),
    space.cli('check', '--strict', '--json', 'main.ts'),
  ]);
  t.is(plain.status, 0);
  t.regex(plain.stdout, /main\.ts:3:7: loop over attempt: waits/);
  t.is(strict.status, 1);
  const { findings } = JSON.parse(strict.stdout) as { findings: { kind: string }[] };
  t.like(
    findings.find(({ kind }) => kind === 'loop'),
    { line: 3, parallel: false, obstacle: { file: space.path('main.ts') } },
  );
});

test('build --watch follows edits, errors and new files', async (t) => {
  const compilerOptions = { outDir: 'dist', lib: ['ES5'] };
  const space = new Workspace(t, {
    'tsconfig.json': JSON.stringify({ compilerOptions, include: ['src'] }),
    'src/a.ts': 'export const a = 1;',
  });
  const child = spawn(process.execPath, [CLI, 'build', '-p', '.', '--watch'], {
    cwd: space.root,
    env: space.env,
  });
  t.teardown(() => void child.kill());
  const lines = createInterface(child.stdout)[Symbol.asyncIterator]();
  const buildUntil = async (done: (line: string) => boolean): Promise<void> => {
    for (let line = await lines.next(); !line.done; line = await lines.next()) if (done(line.value)) return;
    t.fail('The watcher ended.');
  };

  await buildUntil(() => space.has('dist/a.js'));
  space.write({ 'src/a.ts': 'export const a: string = 2;' });
  await buildUntil((line) => line.includes('failed'));
  space.write({ 'src/a.ts': 'export const a = 3;' });
  await buildUntil(() => space.read('dist/a.js').includes('3'));
  space.write({ 'src/new/b.ts': 'export const b = 4;' });
  await buildUntil(() => space.has('dist/new/b.js'));
  t.deepEqual(space.list('dist'), ['a.js', 'new/b.js']);
});
