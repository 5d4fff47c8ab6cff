import { spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import test, { type ExecutionContext } from 'ava';
import { WarmPlace } from '../../scripts/harness/warm.js';
import { ES_PACKAGE, Workspace } from '../compiler/workspace.js';

const FILES = {
  ...ES_PACKAGE,
  'node_modules/twice/index.js': 'exports.twice = (n) => 2 * n;',
  'main.ts': `import { once } from 'node:events';
    import { pid } from 'node:process';
    import { twice } from 'twice';
    /** @task */
    function work(n: number): [number, number, number, number] {
      console.log('call', n);
      return [twice(n), pid, process.ppid, process.uptime()];
    }
    for (let n = 0; n < 6; n++) {
      const [double, own, parent, age] = work(n);
      console.log(double, own === process.pid && parent === process.ppid && age < process.uptime() + 0.05);
    }
    if (process.argv[2] === 'pause') await once(process.stdin.resume(), 'end');
    for (let n = 6; n < 9; n++) console.log(work(n)[0], true);`,
};
const OUTPUT = Array.from({ length: 9 }, (_, n) => `call ${n}\n${2 * n} true\n`).join('');

async function project(t: ExecutionContext) {
  const place = new WarmPlace();
  const space = new Workspace(t, FILES);
  t.teardown(() => place.close());
  Object.assign(space.env, place.env, {
    SUPERSCALAR_WORKERS: '1',
    SUPERSCALAR_INLINE: 'never',
    SUPERSCALAR_REPORT: '1',
  });
  await space.cli('build', 'main.ts');
  const run = async (env = {}): Promise<string> => {
    const before = { ...space.env };
    Object.assign(space.env, env);
    const { stdout, stderr } = await space.node(['dist/main.js']);
    Object.assign(space.env, before);
    t.is(stdout, OUTPUT, stderr);
    return stderr;
  };
  const untilNone = async (): Promise<void> => {
    while ((await place.residents()).length > 0) await sleep(50);
  };
  return { place, space, run, untilNone };
}

test('workers stay only if asked, in a private folder, until they are stopped, idle or too large', async (t) => {
  const { place, space, run, untilNone } = await project(t);
  t.is(await run({ SUPERSCALAR_WARM: 'off' }), '');
  t.false(fs.existsSync(place.registry));
  t.regex((await space.cli('warm', 'status')).stdout, /^No workers are warm/);

  t.regex(await run(), /ran 9 calls, in their first run/);
  t.regex(await run(), /ran 9 calls, after 1 earlier run/);
  t.is(fs.statSync(place.registry).mode & 0o777, 0o700);
  t.regex((await space.cli('warm', 'status')).stdout, /^dist\/main\.js: process \d+, 1 worker, 2 runs, /);
  t.is((await space.cli('warm', 'stop')).stdout, 'Stopped the workers of dist/main.js.\n');
  t.deepEqual(fs.readdirSync(place.registry), []);

  await run({ SUPERSCALAR_WARM: '0.1s' });
  await untilNone();
  await run({ SUPERSCALAR_WARM_LIMIT: '1MB' });
  await untilNone();

  fs.chmodSync(place.registry, 0o755);
  t.regex(await run({ SUPERSCALAR_WARM_LIMIT: '' }), /cannot be kept warm: .* is not a private folder/);
  space.env.SUPERSCALAR_WARM = 'long';
  t.like(await space.node(['dist/main.js']), { status: 2, stdout: '' });
});

test('a run goes on cold if the process is busy, killed or stuck', async (t) => {
  const { place, space, run } = await project(t);
  const paused = spawn(process.execPath, ['dist/main.js', 'pause'], { cwd: space.root, env: space.env });
  const output = { stdout: '', stderr: '' };
  t.teardown(() => paused.kill('SIGKILL'));
  for (const name of ['stdout', 'stderr'] as const) paused[name].on('data', (text) => (output[name] += text));
  while (!output.stdout.includes('10 true')) await once(paused.stdout, 'data');
  t.regex(await run(), /since another run has them/, output.stderr);

  await place.stop();
  paused.stdin.end();
  await once(paused, 'close');
  t.is(output.stdout, OUTPUT);
  t.regex(output.stderr, /since their process has ended/);

  await run();
  const [{ pid }] = await place.residents();
  process.kill(pid, 'SIGSTOP');
  t.regex(await run(), /since their process does not answer/);
  t.regex(await run(), /in their first run/);
});
