import fs from 'node:fs';
import test from 'ava';
import { PRECOMPILED_BUNDLES } from '../../../runtime/bytecode.js';
import { ES_PACKAGE, Workspace } from '../../compiler/workspace.js';

/** Poses as another version of Node, and tells whether V8 has taken the bytecode for the main thread. */
const PRELOAD = `const vm = require('node:vm');
Object.defineProperty(process, 'version', { value: process.version + '-other' });
const { Script } = vm;
vm.Script = class extends Script {
  constructor(source, options) {
    super(source, options);
    if (options?.filename?.endsWith('index.body.js') && 'cachedData' in options)
      console.error('taken:', this.cachedDataRejected === false);
  }
};`;

test("on another version of Node, a build leaves the runtime's bytecode in the cache, and a program only reads it", async (t) => {
  const space = new Workspace(t, {
    ...ES_PACKAGE,
    'other.cjs': PRELOAD,
    'main.ts': '/** @task */ function twice(n: number) { return 2 * n; }\nconsole.log(twice(3));',
  });
  const withCache = (name: string) => (space.env.SUPERSCALAR_CACHE_DIR = space.path(name));
  const run = () => space.node(['--require', './other.cjs', 'dist/main.js']);
  space.env.NODE_OPTIONS = '--require ./other.cjs';
  withCache('filled');
  t.like(await space.cli('build', 'main.ts'), { status: 0, stderr: '' });
  space.env.NODE_OPTIONS = '';
  t.true(space.list('filled').length > PRECOMPILED_BUNDLES.length);
  t.deepEqual(await run(), { status: 0, stdout: '6\n', stderr: 'taken: true\n' });

  for (const name of space.list('filled').map((each) => space.path(`filled/${each}`)))
    fs.writeFileSync(name, fs.readFileSync(name).fill(0xff, 4096, 100_000));
  t.deepEqual(await run(), { status: 0, stdout: '6\n', stderr: 'taken: false\n' });
  withCache('absent');
  t.deepEqual(await run(), { status: 0, stdout: '6\n', stderr: 'taken: false\n' });
  t.false(space.has('absent'));
});
