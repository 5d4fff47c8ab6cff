// Programs with packages, on a worker that cannot see the master's folder and has a package of its own.
import { join } from 'node:path';
import ava, { type ExecutionContext } from 'ava';
import esbuild from 'esbuild';
import { rollup } from 'rollup';
import superscalar from '../../compiler/build/bundlers/plugin.js';
import { CLI, Cluster } from '../../scripts/harness/cluster.js';
import { compile } from '../../scripts/harness/compiler.js';
import { readEvents } from '../../scripts/harness/events.js';
import { runNode } from '../../scripts/harness/run.js';
import { createWorkspace } from '../../scripts/harness/workspace.js';
import { needing } from '../runtime/monitor/tools.js';
import { commonJs, PACKAGES, programOver, STAYING, taskOf, TRAVELLING, writeTree } from './code-project.js';

const { test } = needing('redis-server');

// Each package of the workspace is a link. The project within it has made-up ones.
const workspace = createWorkspace();
const project = join(workspace, 'my café');

writeTree(project, {
  ...PACKAGES,
  'package.json': { type: 'module', imports: { '#yaml': 'js-yaml' } },
  'layouts.ts': programOver([...TRAVELLING, ...STAYING]),
  'sizes.json': [1, 2],
  'script.cts': `import Big = require('big.js');
    const sizes = require('./sizes.json');
    /** @task */
    export function script(n: number) {
      return [Big(n).div(3).toFixed(3), sizes, __filename, require('papaparse').unparse([[n, 'a,b']])];
    }`,
  'real.ts': `import { sha256 } from '@noble/hashes/sha2.js';
    import * as yaml from '#yaml';
    import Database from 'libsql';
    import { marked } from 'marked';
    import { script } from './script.cjs';
    import sizes from './sizes.json' with { type: 'json' };
    /** @task */
    function modules(n: number) {
      return [marked.parse('# ' + n), yaml.dump(sizes), sha256(new Uint8Array(n))[0], import.meta.url];
    }
    /** @task @unordered @requires host.cores > 0 */
    function native(n: number) {
      return new Database(':memory:').prepare('select ? as n').all(n);
    }
    /** @task */
    function throws(n: number) {
      console.log(new Error().stack!.split('\\n')[1]);
      throw new Error('number ' + n);
    }
    for (let n = 0; n < 4; n++) {
      console.log(modules(n), native(n), script(n));
      try {
        throws(n);
      } catch (error) {
        console.log((error as Error).stack!.split('\\n').slice(0, 2));
      }
    }`,
  ...commonJs('node_modules/late-plug-in', 'return `late ${n}`'),
  'site.config.mjs': `import { mark } from './marks.mjs'; export default [(n) => mark + n];`,
  'marks.mjs': `export const mark = '#';`,
  'configured.ts': `import { createRequire } from 'node:module';
    /** @task */
    function early(n: number, steps: ((n: number) => string)[]) { return steps.map((step) => step(n)); }
    /** @task */
    function late(n: number, step: (n: number) => string) { return step(n); }
    const { default: steps } = await import(new URL('site.config.mjs', 'file://' + process.cwd() + '/').href);
    for (let n = 0; n < 5; n++) console.log(early(n, steps));
    const { run } = createRequire(import.meta.url)(['late', 'plug', 'in'].join('-'));
    for (let n = 0; n < 5; n++) console.log(late(n, run));`,
  'bundled.ts': programOver(['mapped', 'stored']),
});

let started: Promise<Cluster> | undefined;

async function startCluster(): Promise<Cluster> {
  const cluster = await Cluster.start();
  writeTree(cluster.folder, commonJs('node_modules/only-on-worker', 'return "the worker\'s own"'));
  await cluster.addWorker('one', {
    hidden: workspace,
    env: { NODE_PATH: join(cluster.folder, 'node_modules') },
  });
  return cluster;
}

ava.after.always(async () => (await started)?.stop());

/**
 * Compares a run on the cluster with one on no workers, and gives the places where each task ran. A call that loads a
 * module changes the program's state, so the first two of a task, which do all its loading, may run in place.
 */
async function placesOf(t: ExecutionContext, ...args: string[]): Promise<Record<string, string>> {
  const { url } = await (started ??= startCluster());
  const events = join(workspace, `${t.title}.jsonl`);
  async function run(settings: Record<string, string>) {
    const env = { SUPERSCALAR_CACHE_DIR: join(workspace, 'cache'), SUPERSCALAR_INLINE: 'never', ...settings };
    const { status, stdout, stderr } = await runNode(args, { cwd: project, env, timeoutMs: 120_000 });
    return { status, stdout, stderr };
  }
  const expected = await run({ SUPERSCALAR_WORKERS: '0' });
  t.is(expected.status, 0, expected.stderr);
  t.deepEqual(await run({ SUPERSCALAR_CLUSTER: url, SUPERSCALAR_EVENTS: events }), expected);
  const places: Record<string, string> = {};
  const counts = new Map<string, number>();
  for (const { task, where } of readEvents(events)) {
    counts.set(task, (counts.get(task) ?? 0) + 1);
    if (counts.get(task)! <= 2 && where === 'main') continue;
    places[task] = (places[task] ?? where) === where ? where : 'both';
  }
  return places;
}

const all = (names: readonly string[], place: string) =>
  Object.fromEntries(names.map((name) => [taskOf(name), place]));

test('packages travel however they are laid out, and those that cannot keep only their own tasks home', async (t) => {
  compile({ entry: join(project, 'layouts.ts'), outDir: join(project, 'built') });
  t.deepEqual(await placesOf(t, 'built/layouts.js'), {
    ...all(TRAVELLING, 'worker'),
    ...all(STAYING, 'main'),
  });
});

test('real packages, JSON, CommonJS and stacks under superscalar run', async (t) => {
  t.deepEqual(
    await placesOf(t, CLI, 'run', 'real.ts'),
    all(['modules', 'native', 'script', 'throws'], 'worker'),
  );
});

test('plug-ins from computed paths travel, also one that is loaded after the first calls', async (t) => {
  compile({ entry: join(project, 'configured.ts'), outDir: join(project, 'configured') });
  t.deepEqual(await placesOf(t, 'configured/configured.js'), { early: 'worker', late: 'worker' });
});

test('a bundle made by esbuild', async (t) => {
  await esbuild.build({
    entryPoints: [join(project, 'bundled.ts')],
    outdir: join(project, 'esbuild'),
    bundle: true,
    minify: true,
    keepNames: true,
    external: ['stored'],
    platform: 'node',
    format: 'esm',
    plugins: [superscalar.esbuild()],
  });
  t.deepEqual(await placesOf(t, 'esbuild/bundled.js'), all(['mapped', 'stored'], 'worker'));
});

test('a bundle made by Rollup', async (t) => {
  const bundle = await rollup({
    input: join(project, 'bundled.ts'),
    external: ['mapped', 'stored'],
    plugins: [superscalar.rollup()],
  });
  await bundle.write({ dir: join(project, 'rollup'), sourcemap: true });
  t.deepEqual(await placesOf(t, 'rollup/bundled.js'), all(['mapped', 'stored'], 'worker'));
});
