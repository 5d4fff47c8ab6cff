import { mkdirSync, readFileSync, realpathSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import test from 'ava';
import { PLATFORM } from '../../../runtime/bytecode.js';
import { buildProgram } from '../../../scripts/harness/compiler.js';
import { readEvents } from '../../../scripts/harness/events.js';
import { runNode } from '../../../scripts/harness/run.js';
import { createWorkspace, projectRoot } from '../../../scripts/harness/workspace.js';

const workspace = createWorkspace();
writeFileSync(
  join(workspace, 'main.ts'),
  `/** @task */ function square(n: number) { return n * n; }
  for (const n of process.argv.slice(2).map(Number)) console.log(square(n));`,
);
const { main } = buildProgram(join(workspace, 'main.ts'), join(workspace, 'built'));

async function run(name: string, command: string[]) {
  const events = join(workspace, `${name}.jsonl`);
  const env = { SUPERSCALAR_WORKERS: '1', SUPERSCALAR_EVENTS: events, SUPERSCALAR_REPORT: '1' };
  const { stdout, stderr } = await runNode(command, { cwd: workspace, env, timeoutMs: 120_000 });
  return { stdout, stderr, places: readEvents(events).map(({ where }) => where) };
}

test('a loop with a single call does not wait for a worker', async (t) => {
  // No worker ever starts, and the main thread's clock stands still, so that it cannot run out of patience.
  const wrapper = join(workspace, 'no-workers.mjs');
  writeFileSync(
    wrapper,
    `import { syncBuiltinESMExports } from 'node:module';
    import threads from 'node:worker_threads';
    const { Worker, isMainThread } = threads;
    if (isMainThread) performance.now = () => 0;
    threads.Worker = class extends Worker {
      constructor(entry, options) {
        super(String(entry).includes('coordinator') ? new URL('data:text/javascript,') : entry, options);
      }
    };
    syncBuiltinESMExports();
    await import(${JSON.stringify(pathToFileURL(main))});`,
  );
  t.deepEqual(await run('lone', [wrapper, '3']), { stdout: '9\n', stderr: '', places: ['main'] });
});

test("the runtime's bytecode is loaded, and the runtime works under flags for which it is not", async (t) => {
  const stem = join(projectRoot, 'dist/runtime/entries/job');
  const probe = `const [source, cachedData] = process.argv.slice(1).map((file) => fs.readFileSync(file));
    new vm.Script(String(source), { cachedData }).cachedDataRejected`;
  const isRejected = async (...flags: string[]) =>
    (await runNode([...flags, '-p', probe, `${stem}.body.js`, `${stem}.bytecode`], { cwd: workspace }))
      .stdout;
  const isBuilder = readFileSync(join(projectRoot, 'dist/runtime/platform.txt'), 'utf8') === PLATFORM;
  if (isBuilder) t.is(await isRejected(), 'false\n');
  t.is(await isRejected('--no-flush-bytecode'), 'true\n');
  t.deepEqual(await run('flags', ['--no-flush-bytecode', main, '3', '4']), {
    stdout: '9\n16\n',
    stderr: '',
    places: ['worker', 'worker'],
  });
});

test('links are still followed after the runtime has looked at the pipes of its output', async (t) => {
  mkdirSync(join(workspace, 'store'));
  writeFileSync(join(workspace, 'store/where.cjs'), 'module.exports = __filename;');
  symlinkSync('store', join(workspace, 'link'));
  writeFileSync(
    join(workspace, 'linked.cts'),
    `/** @task */ function square(n: number) { return n * n; }
    for (const n of [1, 2]) console.log(square(n));
    console.log(require(process.argv[2]));`,
  );
  const built = buildProgram(join(workspace, 'linked.cts'), join(workspace, 'linked'));
  const env = { SUPERSCALAR_WORKERS: '1', SUPERSCALAR_INLINE: 'never' };
  const real = realpathSync(workspace);
  const { stdout } = await runNode([built.main, join(real, 'link/where.cjs')], { cwd: workspace, env });
  t.is(stdout, `1\n4\n${join(real, 'store/where.cjs')}\n`);
});
