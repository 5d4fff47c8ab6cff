import test from 'ava';
import { compile, Failure } from '../../../compiler/index.js';
import { ES_PACKAGE, Workspace } from '../workspace.js';
import { PROGRAMS } from './programs.js';

const TASK =
  '/** @task */\nfunction square(n: number): number { return n * n; }\nconsole.log([2, 3].map((n) => square(n)));';

function build(space: Workspace, entry: string, outDir = 'dist', emit?: 'ts') {
  return compile({ entry: space.path(entry), outDir: space.path(outDir), emit });
}

for (const [kind, { entry, files }] of Object.entries(PROGRAMS)) {
  test(`a build behaves as under tsx, even far from its packages: ${kind}`, async (t) => {
    const space = new Workspace(t, files);
    const far = new Workspace(t, { 'package.json': kind === 'ES modules' ? '{}' : '{ "type": "module" }' });
    t.deepEqual(compile({ entry: space.path(entry), outDir: far.path('out') }).diagnostics, []);
    const expected = await space.tsx(entry, 'first');
    t.is(expected.stderr, '');
    t.deepEqual(await space.node([far.path('out/main.js'), 'first']), expected);
  });
}

test('a program without tasks gets no runtime', (t) => {
  const space = new Workspace(t, { ...ES_PACKAGE, 'main.ts': 'console.log(1 as number);' });
  build(space, 'main.ts');
  t.deepEqual(space.list('dist'), ['main.js', 'main.js.map']);
  t.is(space.read('dist/main.js'), 'console.log(1);\n//# sourceMappingURL=main.js.map\n');
});

test('with the package installed, the output holds no absolute path', (t) => {
  const space = new Workspace(t, { ...ES_PACKAGE, 'main.ts': TASK });
  space.link('superscalar');
  const { files } = build(space, 'main.ts');
  t.true(files.some(({ text }) => text.includes('superscalar/runtime')));
  t.false(files.some(({ text }) => text.includes('file://') || text.includes(space.root)));
});

test('top-level await makes a package without a type an ES module', async (t) => {
  const space = new Workspace(t, {
    'package.json': '{}',
    'main.ts': 'console.log(await import("./a"));',
    'a.ts': 'export const a = 1;',
  });
  build(space, 'main.ts');
  t.like(await space.node(['dist/main.js']), { stdout: '[Module: null prototype] { a: 1 }\n', stderr: '' });
});

test('source maps lead back through the edits', async (t) => {
  const source = 'type A = 1;\n\n/** @task */\nfunction fail(): void { throw new Error("no"); }\n\nfail();';
  const space = new Workspace(t, { ...ES_PACKAGE, 'main.ts': source });
  build(space, 'main.ts');
  space.env.SUPERSCALAR_WORKERS = '0';
  const { stderr } = await space.node(['--enable-source-maps', 'dist/main.js']);
  t.true(stderr.includes(`${space.path('main.ts')}:4:31`), stderr);
  t.true(stderr.includes(`${space.path('main.ts')}:6:1`), stderr);
});

test('the transformed TypeScript keeps its types, and runs', async (t) => {
  const space = new Workspace(t, { ...ES_PACKAGE, 'src/main.ts': 'import "../lib";', 'lib.ts': TASK });
  build(space, 'src/main.ts', 'dist', 'ts');
  t.true(space.read('dist/_parent/lib.ts').includes('(n: number): number'));
  t.like(await space.tsx('dist/main.ts'), { stdout: '[ 4, 9 ]\n', stderr: '' });
});

for (const [problem, files, expected] of [
  ['a syntax error', { 'main.ts': 'let a = 1;\nlet b = (;' }, { code: 'syntax', line: 2, column: 10 }],
  ['a missing import', { 'main.ts': 'import "./gone.js";' }, { code: 'missing-module', line: 1, column: 8 }],
  ['a bad tag', { 'main.ts': '/** @task @in x */ function f() {}' }, { code: 'unknown-name', column: 15 }],
  [
    'a broken tsconfig',
    { 'main.ts': '', 'tsconfig.json': '{ "a": 1 "b": 2 }' },
    { code: 'tsconfig', column: 10 },
  ],
] as const) {
  test(`${problem} has a position, and nothing is written`, (t) => {
    const space = new Workspace(t, files);
    t.like(build(space, 'main.ts'), { ok: false, diagnostics: [expected] });
    t.false(space.has('dist'));
  });
}

test('a build never overwrites a source or a package.json', (t) => {
  const space = new Workspace(t, { ...ES_PACKAGE, 'main.js': 'console.log(1)', 'other/package.json': '{}' });
  t.throws(() => build(space, 'main.js', '.'), { instanceOf: Failure, message: /overwrite/ });
  t.throws(() => build(space, 'main.js', 'other'), { instanceOf: Failure, message: /"type": "module"/ });
  t.deepEqual(space.list('.'), ['main.js', 'other/package.json', 'package.json']);
});
