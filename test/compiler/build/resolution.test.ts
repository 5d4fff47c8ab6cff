// Modules are the ones that Node would load, in the program and in its tasks.
import fs from 'node:fs';
import test from 'ava';
import { build } from 'esbuild';
import { build as vite } from 'vite';
import { buildProgram } from '../../../compiler/build/build.js';
import superscalar from '../../../compiler/build/bundlers/plugin.js';
import { CLI, ES_PACKAGE, Workspace } from '../workspace.js';
import { runCounting } from './calls.js';

const LOOP = 'for (const n of [1, 2, 3]) console.log(work(n));';
const lines = (text: string): string => [1, 2, 3].map((n) => `${n} ${text}\n`).join('');

const CONDITIONAL = {
  'package.json': JSON.stringify({
    type: 'module',
    imports: {
      '#db': { development: './src/dev.js', default: './src/prod.js' },
      '#lib/*': './src/lib/*.js',
      '#rates': 'rates',
    },
  }),
  'node_modules/rates/package.json': JSON.stringify({
    type: 'module',
    exports: { cheap: './cheap.js', default: './dear.js' },
  }),
  'node_modules/rates/cheap.js': 'export default () => "cheap";',
  'node_modules/rates/dear.js': 'export default () => "dear";',
  'src/dev.ts': 'import { join } from "#lib/join"; export const db = (): string => join("d", "ev");',
  'src/prod.ts': 'export const db = (): string => "prod";',
  'src/lib/join.ts': 'export const join = (...parts: string[]): string => parts.join("");',
  'src/main.ts': `import rate from 'rates'; import alias from '#rates'; import { db } from '#db';
    /** @task */ function work(n: number) { return [n, db(), rate(), alias()].join(' '); }
    ${LOOP}`,
};

test('run compiles for the conditions that Node was given', async (t) => {
  const space = new Workspace(t, CONDITIONAL);
  t.like(await runCounting(space, [CLI, 'run', 'src/main.ts']), {
    stdout: lines('prod dear dear'),
    onWorkers: 3,
  });
  space.env.NODE_OPTIONS = '-C "cheap"';
  t.like(await runCounting(space, ['--conditions', 'development', CLI, 'run', 'src/main.ts']), {
    stdout: lines('dev cheap cheap'),
    onWorkers: 3,
  });
});

test('a built program follows the conditions that it is run with', async (t) => {
  const space = new Workspace(t, CONDITIONAL);
  const elsewhere = new Workspace(t, {}).path('out');
  t.like(await space.cli('build', 'src/main.ts', '--out-dir', elsewhere), { status: 0, stderr: '' });
  const run = (...flags: string[]) => runCounting(space, [...flags, `${elsewhere}/main.js`]);
  t.like(await run(), { stdout: lines('prod dear dear'), onWorkers: 3 });
  t.like(await run('-C', 'cheap'), { stdout: lines('prod cheap cheap'), onWorkers: 3 });
  t.like(await run('-C', 'development'), { stdout: lines('dev dear dear'), stderr: '', onWorkers: 0 });
});

test("a build does not replace the user's package.json to hold its conditions", async (t) => {
  const manifest = '{ "type": "module", "name": "mine" }';
  const space = new Workspace(t, { ...CONDITIONAL, 'dist/package.json': manifest });
  t.regex((await space.cli('build', 'src/main.ts')).stderr, /imports depend on conditions/);
  t.is(space.read('dist/package.json'), manifest);
});

test("a project's #imports name its outputs, under any conditions", async (t) => {
  const space = new Workspace(t, {
    ...CONDITIONAL,
    'package.json': CONDITIONAL['package.json'].replaceAll('./src/', './dist/'),
    'tsconfig.json':
      '{ "compilerOptions": { "module": "nodenext", "rootDir": "src", "outDir": "dist", "types": [] } }',
  });
  t.like(await space.cli('build', '-p', '.', '--no-check'), { status: 0, stderr: '' });
  t.like(await runCounting(space, ['dist/main.js']), { stdout: lines('prod dear dear'), onWorkers: 3 });
  t.like(await runCounting(space, ['-C', 'development', 'dist/main.js']), { stdout: lines('dev dear dear') });
});

test("a bundle has the bundler's conditions, aliases and JSX options", async (t) => {
  const space = new Workspace(t, {
    ...CONDITIONAL,
    'src/tag.ts': 'export const h = (tag: string): string => tag;',
    'src/main.tsx': `import rate from 'rates'; import { db } from '#db'; import { h } from 'tag';
      /** @task */ function work(n: number) { return [n, db(), rate(), <b />].join(' '); }
      ${LOOP}`,
  });
  space.link('superscalar');
  await build({
    absWorkingDir: space.root,
    entryPoints: ['src/main.tsx'],
    outdir: 'dist',
    bundle: true,
    platform: 'node',
    format: 'esm',
    conditions: ['development', 'cheap'],
    alias: { tag: './src/tag.ts' },
    jsxFactory: 'h',
    plugins: [superscalar.esbuild()],
  });
  t.like(await runCounting(space, ['dist/main.js']), { stdout: lines('dev cheap b'), onWorkers: 3 });
});

test('workspace packages load through their code, and paths still lead to sources', async (t) => {
  const space = new Workspace(t, {
    ...ES_PACKAGE,
    'tsconfig.json': '{ "compilerOptions": { "paths": { "mapped": ["./mapped/src/index.ts"] } } }',
    'built/package.json':
      '{ "type": "module", "exports": { "types": "./src/index.ts", "default": "./dist/index.js" } }',
    'legacy/package.json': '{ "type": "module", "types": "src/index.ts", "main": "dist/index.js" }',
    'mapped/package.json': '{ "type": "module", "main": "dist/index.js" }',
    'source/package.json': '{ "type": "module", "exports": "./src/index.ts" }',
    ...Object.fromEntries(
      ['built', 'legacy', 'mapped', 'source'].flatMap((name) => [
        [`${name}/src/index.ts`, 'export default function (): string { return "src"; }'],
        [`${name}/dist/index.js`, 'export default () => "dist";'],
      ]),
    ),
    'node_modules/.keep': '',
    'main.ts': `import a from 'built'; import b from 'legacy'; import c from 'mapped'; import d from 'source';
      /** @task */ function work(n: number) { return [n, a(), b(), c(), d()].join(' '); }
      ${LOOP}`,
  });
  for (const name of ['built', 'legacy', 'mapped', 'source'])
    fs.symlinkSync(`../${name}`, space.path(`node_modules/${name}`));
  const expected = { stdout: lines('dist dist src src'), onWorkers: 3 };
  t.like(await runCounting(space, [CLI, 'run', 'main.ts']), expected);
  await space.cli('build', 'main.ts');
  t.like(await runCounting(space, ['dist/main.js']), expected);
});

test('a project may use the values of one that it references', async (t) => {
  const options = '"module": "nodenext", "types": []';
  const space = new Workspace(t, {
    ...ES_PACKAGE,
    'lib/tsconfig.json': `{ "compilerOptions": { "composite": true, ${options} } }`,
    'lib/index.ts': 'export const unit: string = "kg";',
    'app/tsconfig.json': `{ "compilerOptions": { ${options} }, "references": [{ "path": "../lib" }] }`,
    'app/main.ts': `import { unit } from '../lib/index.js';
      /** @task */ function work(n: number) { return n + ' ' + unit; }
      ${LOOP}`,
  });
  t.regex((await space.cli('build', '-p', 'app')).stderr, /has not been built/);
  for (const project of ['lib', 'app'])
    t.like(await space.cli('build', '-p', project), { status: 0, stderr: '' });
  t.like(await runCounting(space, ['app/main.js']), { stdout: lines('kg'), onWorkers: 3 });
});

test("a build does not take another program's translated module", async (t) => {
  const space = new Workspace(t, {
    ...ES_PACKAGE,
    'work.ts': '/** @task */ export function work(n: number) { return `${n} done`; }',
    ...Object.fromEntries(['a.ts', 'b.ts'].map((name) => [name, `import { work } from './work'; ${LOOP}`])),
  });
  buildProgram(space.path('a.ts'), space.path('dist'));
  buildProgram(space.path('a.ts'), space.path('dist'));
  t.throws(() => buildProgram(space.path('b.ts'), space.path('dist')), {
    message: /belongs to another program/,
  });
  t.like(await runCounting(space, ['dist/a.js']), { stdout: lines('done'), onWorkers: 3 });
});

test("a bundle by Vite has Vite's conditions and aliases", async (t) => {
  const space = new Workspace(t, {
    ...CONDITIONAL,
    'src/main.ts': `import { db } from '#db'; import { join } from 'glue';
      /** @task */ function work(n: number) { return join(String(n), ' ', db()); }
      ${LOOP}`,
  });
  space.link('superscalar');
  await vite({
    root: space.root,
    logLevel: 'silent',
    resolve: { alias: { glue: space.path('src/lib/join.ts') } },
    ssr: { resolve: { conditions: ['development'] } },
    build: { ssr: 'src/main.ts' },
    plugins: [superscalar.vite()],
  });
  t.like(await runCounting(space, ['dist/main.js']), { stdout: lines('dev'), onWorkers: 3 });
});
