import fs from 'node:fs';
import test from 'ava';
import { ES_PACKAGE, Workspace } from '../workspace.js';

const FILES = {
  ...ES_PACKAGE,
  'tsconfig.json': JSON.stringify({
    compilerOptions: { module: 'NodeNext', outDir: 'out' },
    files: ['main.ts'],
  }),
  'main.ts': `import { threadId } from 'node:worker_threads';
    /** @task */
    function place(n: number): string { return threadId === 0 ? 'main' : 'worker ' + n; }
    for (const n of [1, 2]) console.log(place(n));`,
};

for (const args of [
  ['main.ts', '--out-dir', 'out'],
  ['-p', '.', '--no-check'],
]) {
  test(`build ${args.join(' ')} --with-runtime runs on workers wherever it is put`, async (t) => {
    const space = new Workspace(t, FILES);
    t.like(await space.cli('build', ...args, '--with-runtime'), { status: 0, stderr: '' });
    const server = new Workspace(t, ES_PACKAGE);
    fs.renameSync(space.path('out'), server.path('app'));
    t.regex(
      server.read(`app/${server.list('app').find((name) => name.endsWith('.superscalar.mjs'))}`),
      /"superscalar\/runtime"/,
    );
    Object.assign(server.env, { SUPERSCALAR_WORKERS: '2', SUPERSCALAR_INLINE: 'never' });
    t.deepEqual(await server.node(['app/main.js']), {
      status: 0,
      stdout: 'worker 1\nworker 2\n',
      stderr: '',
    });
  });
}

test('--with-runtime leaves an installed superscalar alone', async (t) => {
  const space = new Workspace(t, { ...FILES, 'node_modules/superscalar/package.json': '{}' });
  const { status, stderr } = await space.cli('build', 'main.ts', '--out-dir', '.', '--with-runtime');
  t.is(status, 1);
  t.regex(stderr, /would overwrite node_modules.superscalar/);
  t.is(space.read('node_modules/superscalar/package.json'), '{}');
});
