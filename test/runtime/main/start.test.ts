import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import test from 'ava';
import { buildProgram } from '../../../compiler/build/build.js';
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
  const { stdout, stderr } = await runNode(command, { cwd: workspace, env });
  return { stdout, stderr, places: readEvents(events).map(({ where }) => where) };
}

test('a loop with a single call does not wait for a worker', async (t) => {
  const { stdout, stderr, places } = await run('lone', [main, '3']);
  t.deepEqual({ stdout, stderr, calls: places.length }, { stdout: '9\n', stderr: '', calls: 1 });
  // On a loaded machine a worker may be there first.
  for (let tries = 0; places[0] !== 'main' && tries < 10; tries++)
    places[0] = (await run(`lone-${tries}`, [main, '3'])).places[0];
  t.is(places[0], 'main');
});

test("the runtime's bytecode is loaded, and the runtime works under flags for which it is not", async (t) => {
  const stem = join(projectRoot, 'dist/runtime/threads/job');
  const probe = `const [source, cachedData] = process.argv.slice(1).map((file) => fs.readFileSync(file));
    new vm.Script(String(source), { cachedData }).cachedDataRejected`;
  const isRejected = async (...flags: string[]) =>
    (await runNode([...flags, '-p', probe, `${stem}.body.js`, `${stem}.bytecode`], { cwd: workspace }))
      .stdout;
  const isBuilder = readFileSync(`${stem}-entry.cjs`, 'utf8').includes(`${process.version} ${process.arch}`);
  if (isBuilder) t.is(await isRejected(), 'false\n');
  t.is(await isRejected('--no-flush-bytecode'), 'true\n');
  t.deepEqual(await run('flags', ['--no-flush-bytecode', main, '3', '4']), {
    stdout: '9\n16\n',
    stderr: '',
    places: ['worker', 'worker'],
  });
});
