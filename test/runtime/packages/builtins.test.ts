import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import test from 'ava';
import { buildWithCommand } from '../../../scripts/harness/build.js';
import { observe } from '../../../scripts/harness/observe.js';
import { onWorkers } from '../../../scripts/harness/settings.js';
import { createWorkspace } from '../../../scripts/harness/workspace.js';

const built = (name: string): string =>
  new URL(`../../../dist/runtime/effects/packages/${name}.js`, import.meta.url).href;

/** The patches that a main thread finds in itself, when code names everything. */
async function patchesAfter(prelude: string): Promise<string[]> {
  const coordinator = `import { parentPort } from 'node:worker_threads';
    (await import('${built('pristine')}')).answerQuestions(parentPort);`;
  const main = `import { Worker } from 'node:worker_threads';
    import { builtinModules } from 'node:module';
    import { Builtins } from '${built('builtins')}';
    import { asOnCoordinator } from '${built('pristine')}';
    const modules = builtinModules.filter((name) => /^[a-z][\\w/]+$/.test(name) && !/^(sys|punycode|wasi|domain|trace_events|repl)$/.test(name));
    for (const name of modules) await import('node:' + name);
    new Response('').headers;
    ${prelude}
    const thread = new Worker(new URL('data:text/javascript,' + encodeURIComponent(${JSON.stringify(coordinator)})), { execArgv: [] });
    const names = new Set([...Object.getOwnPropertyNames(globalThis), ...modules.map((name) => 'node:' + name)]);
    const holders = new Builtins(asOnCoordinator(() => thread)).holdersFor(names);
    console.log(JSON.stringify(holders.flatMap(({ patches }) => patches.map(({ path, name }) => path + '.' + name))));
    await thread.terminate();`;
  const workspace = createWorkspace();
  writeFileSync(join(workspace, 'main.js'), main);
  const { stdout, stderr } = await observe([join(workspace, 'main.js')], { cwd: join(workspace, 'work') });
  return stdout ? (JSON.parse(stdout) as string[]) : [stderr];
}

test('a main thread that nobody has patched equals a new thread', async (t) => {
  t.deepEqual(await patchesAfter(''), []);
});

test('replaced, added and deleted members are found', async (t) => {
  const patches = await patchesAfter(`
    Math.floor = Math.ceil;
    delete Array.prototype.findLast;
    globalThis.DEBUG = true;
    globalThis.WritableStream = class {};
    globalThis.fetch = async () => new Response('');
    performance.now = () => 0;
    (await import('node:fs/promises')).default.readFile = async () => '';`);
  t.deepEqual(patches.sort(), [
    'Array.prototype.findLast',
    'Math.floor',
    'globalThis.DEBUG',
    'globalThis.WritableStream',
    'globalThis.fetch',
    'node:fs/promises.readFile',
    'node:perf_hooks.performance.now',
    'performance.now',
  ]);
});

test("no thread loads Node's HTTP client for a program that has no use for it", async (t) => {
  const workspace = createWorkspace();
  writeFileSync(
    join(workspace, 'main.ts'),
    `/** @task */ const square = (n: number) => n * n;
    for (const n of [1, 2, 3]) console.log(square(n));`,
  );
  const main = await buildWithCommand(join(workspace, 'main.ts'), join(workspace, 'built'));
  // Node then names each of its own modules as any thread compiles it.
  const env = { ...onWorkers(1).env, NODE_DEBUG_NATIVE: 'CODE_CACHE' };
  const { stdout, stderr } = await observe([main], { cwd: join(workspace, 'work'), env });
  t.is(stdout, '1\n4\n9\n');
  t.regex(stderr, /internal\/main\/worker_thread/);
  t.notRegex(stderr, /undici|readablestream/);
});
