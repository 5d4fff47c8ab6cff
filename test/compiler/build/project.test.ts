import path from 'node:path';
import test from 'ava';
import { compile } from '../../../compiler/index.js';
import { ROOT, Workspace } from '../workspace.js';

const SOURCES = {
  'src/lib/work.ts': `import data from './data.json' with { type: 'json' };

/** @task */
export function work(n: number): number {
  if (n < 0) throw new RangeError('negative');
  return n * data.factor;
}
export const all = (list: number[]): number[] => list.map((n) => work(n));`,
  'src/lib/data.json': '{ "factor": 10 }',
  'src/plain.js': '/** @param {number} n */\nexport function half(n) { return n / 2; }',
  'src/main.ts': `import { all } from './lib/work.js';\nimport { half } from './plain.js';\nconsole.log(all([1, half(4)]));`,
};

function tsconfig(options: object): string {
  const compilerOptions = {
    target: 'ES2022',
    lib: ['ES2022'],
    skipLibCheck: true,
    outDir: 'dist',
    ...options,
  };
  return JSON.stringify({ compilerOptions, include: ['src'] });
}

for (const type of ['module', 'commonjs']) {
  test(`a project comes out as tsc writes it, but for its tasks: ${type}`, async (t) => {
    const space = new Workspace(t, {
      ...SOURCES,
      ...(type === 'commonjs' && { 'src/lib/work.ts': SOURCES['src/lib/work.ts'].replace(/ with .*/, ';') }),
      'package.json': JSON.stringify({ type }),
      'src/console.d.ts': 'declare const console: { log(value: unknown): void };',
      'tsconfig.json': '{ /* comments are fine */ "extends": "./base.json" }',
      'base.json': tsconfig({
        module: 'NodeNext',
        rootDir: 'src',
        checkJs: true,
        declaration: true,
        sourceMap: true,
      }),
      'user.mjs': `import { work } from './dist/lib/work.js';
        try { work(-1); } catch (error) { console.log(work(3), error instanceof RangeError, error.stack); }`,
    });
    space.link('superscalar');
    t.like(await space.node([path.join(ROOT, 'node_modules/typescript/bin/tsc'), '--outDir', 'tsc']), {
      stdout: '',
    });
    t.deepEqual(compile({ project: space.root }).diagnostics, []);

    const differing = space
      .list('tsc')
      .filter((name) => space.read(`tsc/${name}`) !== space.read(`dist/${name}`));
    t.true(differing.includes('lib/work.js'));
    t.deepEqual(
      differing.filter((name) => !/^(lib\/work|main)\.js/.test(name)),
      [],
    );
    t.like(await space.node(['dist/main.js']), { stdout: '[ 10, 20 ]\n', stderr: '' });
    t.regex(
      (await space.node(['--enable-source-maps', 'user.mjs'])).stdout,
      /^30 true RangeError[^]*work\.ts:5:20/,
    );
  });
}

test('type errors fail a project unless it is not checked', (t) => {
  const space = new Workspace(t, {
    'tsconfig.json': tsconfig({}),
    'src/a.ts': 'export const a: string = 1;',
  });
  t.like(compile({ project: space.root }), {
    ok: false,
    diagnostics: [{ code: 'TS2322', line: 1, column: 14 }],
  });
  t.false(space.has('dist'));
  t.true(compile({ project: space.root, check: false }).ok);
  t.deepEqual(space.list('dist'), ['a.js']);
});

test('a project on TypeScript 5 keeps the defaults of that version', (t) => {
  const space = new Workspace(t, {
    'node_modules/typescript/package.json': '{ "version": "5.4.5" }',
    'node_modules/@types/ambient/index.d.ts': 'declare const ambient: number;',
    'tsconfig.json': tsconfig({ module: 'CommonJS', moduleResolution: 'node', baseUrl: '.' }),
    'src/a.ts': 'export function loose(untyped) { return untyped + ambient; }',
  });
  t.deepEqual(compile({ project: space.root }).diagnostics, []);
  t.regex(space.read('dist/a.js'), /exports\.loose = loose/);
});

test('a wrong option is reported at its place in the tsconfig', (t) => {
  const space = new Workspace(t, {
    'tsconfig.json': '{ "compilerOptions": {\n"strickt": true } }',
    'a.ts': '',
  });
  t.like(compile({ project: space.root, check: false }), {
    ok: false,
    diagnostics: [{ code: 'tsconfig', line: 2 }],
  });
});

test('a strict project is analysed with its own checker, in the order in which it loads', async (t) => {
  const space = new Workspace(t, {
    'package.json': '{ "type": "module" }',
    'tsconfig.json': tsconfig({ module: 'NodeNext', types: ['node'], declaration: true }),
    'src/a.ts': `import { Job } from './b.js';
      export const base = 10;
      export const sizeOf = (job: Job) => job.size;`,
    'src/b.ts': `import { base } from './a.js';
      export interface Job { size: number }
      const factor = 2 * base;
      /** @task */
      function work({ size }: Job) { return size * factor; }
      for (const size of [1, 2]) console.log(work({ size }));`,
  });
  space.link('superscalar', '@types/node');
  t.deepEqual(compile({ project: space.root }).diagnostics, []);
  Object.assign(space.env, {
    SUPERSCALAR_REPORT: '1',
    SUPERSCALAR_INLINE: 'never',
    SUPERSCALAR_WORKERS: '1',
  });
  t.like(await space.node(['dist/b.js']), { stdout: '20\n40\n', stderr: '' });
  t.deepEqual(space.list('dist').slice(0, 4), ['a.d.ts', 'a.js', 'b.d.ts', 'b.js']);
});

test('an error that only a declaration has fails the build', (t) => {
  const space = new Workspace(t, {
    'tsconfig.json': tsconfig({ declaration: true }),
    'src/a.ts': 'export const made = new (class { private hidden = 1; })();',
  });
  t.like(compile({ project: space.root }), { ok: false, diagnostics: [{ code: 'TS4094' }] });
});
