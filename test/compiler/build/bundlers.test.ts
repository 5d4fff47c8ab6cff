import test from 'ava';
import esbuild from 'esbuild';
import { rolldown } from 'rolldown';
import { rollup } from 'rollup';
import * as vite from 'vite';
import { delegatingWorkers } from '../../../scripts/harness/settings.js';
import superscalar from '../../../compiler/build/bundlers/plugin.js';
import { ES_PACKAGE, Workspace } from '../workspace.js';

// A thread's id is one of the few things that may differ on a worker, and so shows where a call ran.
const FILES = {
  ...ES_PACKAGE,
  'node_modules/greeting/package.json': '{ "type": "module", "exports": "./index.js" }',
  'node_modules/greeting/index.js': 'export const word = "hello";',
  'src/lib/work.ts': `import { threadId } from 'node:worker_threads';
    import { word } from 'greeting';
    /** @task */
    export function work(n: number): { text: string; thread: number } {
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 300);
      return { text: [word, n, import.meta.url.split('/').at(-1)].join(' '), thread: threadId };
    }`,
  'src/main.ts': `import { work } from './lib/work.js';
    import { threadId } from 'node:worker_threads';
    const results = [1, 2, 3, 4].map((n) => work(n));
    const threads: number[] = [];
    // @task
    for (const ms of [100, 100, 100, 100]) {
      const thread = (Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, await ms), threadId);
      threads.push(thread);
    }
    console.log(results.map(({ text }) => text).join(), results.some(({ thread }) => thread > 0) && threads.some(Boolean));`,
};

const BUNDLERS: Record<string, (space: Workspace) => Promise<unknown>> = {
  esbuild: (space) =>
    esbuild.build({
      entryPoints: [space.path('src/main.ts')],
      outdir: space.path('out'),
      bundle: true,
      minify: true,
      logLevel: 'silent',
      platform: 'node',
      format: 'esm',
      plugins: [superscalar.esbuild()],
    }),
  async Rollup(space) {
    const bundle = await rollup({
      input: space.path('src/main.ts'),
      external: [/^node:/, 'greeting'],
      plugins: [superscalar.rollup()],
    });
    await bundle.write({ dir: space.path('out'), sourcemap: true });
  },
  async Rolldown(space) {
    const bundle = await rolldown({
      input: space.path('src/main.ts'),
      platform: 'node',
      external: ['greeting'],
      plugins: [superscalar.rolldown()],
    });
    await bundle.write({ dir: space.path('out'), sourcemap: true });
  },
  Vite: (space) =>
    vite.build({
      root: space.root,
      logLevel: 'silent',
      build: { ssr: 'src/main.ts', outDir: 'out' },
      ssr: { noExternal: true },
      plugins: [superscalar.vite()],
    }),
};

for (const [name, bundle] of Object.entries(BUNDLERS)) {
  test(`a bundle made by ${name} runs its tasks on workers`, async (t) => {
    const space = new Workspace(t, FILES);
    space.link('superscalar');
    await bundle(space);
    space.env.SUPERSCALAR_WORKERS = delegatingWorkers(3);
    const texts = [1, 2, 3, 4].map((n) => `hello ${n} main.js`).join();
    t.deepEqual(await space.node(['out/main.js']), { status: 0, stdout: `${texts} true\n`, stderr: '' });
  });

  test(`a bad tag fails a build by ${name}`, async (t) => {
    const space = new Workspace(t, { 'src/main.ts': '/** @task */ const n = 1;' });
    await t.throwsAsync(bundle(space), { message: /main\.ts:1:5: error: @task attaches to nothing/ });
  });
}

for (const minify of [false, true]) {
  test(`a bundled package runs on workers although its variables are ${minify ? 'minified' : 'renamed'}`, async (t) => {
    const space = new Workspace(t, {
      ...ES_PACKAGE,
      'node_modules/scales/package.json': '{ "type": "module", "exports": "./index.js" }',
      'node_modules/scales/index.js': `const state = { factor: 2 };
        export function scale(n) { const results = { n, state }; return results.n * state.factor; }
        export function setFactor(factor) { state.factor = factor; }`,
      'main.ts': `import { threadId } from 'node:worker_threads';
        import { scale, setFactor } from 'scales';
        /** @task */ function work(n: number) { return [scale(n), threadId > 0]; }
        const results = [1, 2, 3].map((n) => work(n));
        setFactor(process.argv.length + 8);
        console.log(results.join(), [1, 2].map((n) => work(n)[0]).join());`,
    });
    space.link('superscalar');
    await esbuild.build({
      entryPoints: [space.path('main.ts')],
      outdir: space.path('out'),
      bundle: true,
      minify,
      keepNames: minify,
      platform: 'node',
      format: 'esm',
      plugins: [superscalar.esbuild()],
    });
    Object.assign(space.env, { SUPERSCALAR_WORKERS: '2', SUPERSCALAR_INLINE: 'never' });
    const stdout = '2,true,4,true,6,true 10,20\n';
    t.deepEqual(await space.node(['out/main.js']), { status: 0, stdout, stderr: '' });
  });
}

test('the plugins of other bundlers refuse, and do not build a serial program', (t) => {
  const compiler = { options: {} };
  for (const name of ['webpack', 'rsbuild', 'farm', 'unloader']) {
    t.throws(() => superscalar[name]().apply(compiler), {
      message: new RegExp(`no plugin for ${name}\\. Use esbuild`),
    });
  }
});
