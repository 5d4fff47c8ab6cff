import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import test from 'ava';
import { Staging } from '../../../runtime/effects/files/store/staging.js';
import { buildProgram } from '../../../scripts/harness/compiler.js';
import { runNode } from '../../../scripts/harness/run.js';
import { createWorkspace } from '../../../scripts/harness/workspace.js';

const workspace = createWorkspace();
fs.writeFileSync(
  join(workspace, 'main.ts'),
  `import fs from 'node:fs';
  /** @task @out file */
  function make(round: number, bytes: number, stalls: boolean, file: string) {
    if (stalls) Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 200_000);
    fs.writeFileSync(file, Buffer.alloc(bytes, round));
  }
  /** @task @in file */
  function last(file: string) { return fs.readFileSync(file).at(-1)!; }
  const [rounds, bytes, stall] = process.argv.slice(2).map(Number);
  let sum = 0;
  for (let round = 0; round < rounds; round++) {
    try {
      make(round, bytes, round === stall, 'data');
    } catch (error) {
      console.log((error as Error).message);
    }
    if (stall !== 0) sum += last('data');
  }
  console.log(sum);`,
);
const { main } = buildProgram(join(workspace, 'main.ts'), join(workspace, 'built'));

function place(name: string) {
  const [cwd, temporary] = ['work', 'tmp'].map((folder) => join(workspace, name, folder));
  for (const folder of [cwd, temporary]) fs.mkdirSync(folder, { recursive: true });
  return { cwd, env: { TMPDIR: temporary, SUPERSCALAR_WORKERS: '2', SUPERSCALAR_INLINE: 'never' } };
}

function preload(code: string): string[] {
  return ['--import', `data:text/javascript,${encodeURIComponent(`import fs from 'node:fs'; ${code}`)}`];
}

function countVersions(temporary: string): number {
  const roots = fs.readdirSync(temporary);
  return roots.flatMap((root) => fs.readdirSync(join(temporary, root))).filter((name) => /^\d+$/.test(name))
    .length;
}

test.serial(
  'behind a stalled call the versions stop growing, and SIGKILL leaves nothing of ours',
  async (t) => {
    const { cwd, env } = place('stalled');
    const child = spawn(process.execPath, [main, '1000', '20e6', '0'], {
      cwd,
      env: { ...process.env, ...env },
    });
    t.teardown(() => void child.kill('SIGKILL'));
    for (let before = 0, count; (count = countVersions(env.TMPDIR)) < 26 || count > before; before = count)
      await setTimeout(500);
    t.true(countVersions(env.TMPDIR) * 20e6 < 700e6, `${countVersions(env.TMPDIR)} versions`);
    t.is(fs.statSync(join(env.TMPDIR, fs.readdirSync(env.TMPDIR)[0])).mode & 0o777, 0o700);

    child.kill('SIGKILL');
    await once(child, 'exit');
    t.deepEqual(fs.readdirSync(cwd), []);
    while (fs.readdirSync(env.TMPDIR).length > 0) await setTimeout(50);
  },
);

test.serial('versions and descriptors are let go as the rounds retire', async (t) => {
  const options = place('rounds');
  const atExit = preload(`process.on('exit', () => console.log(
    fs.readdirSync('/proc/self/fd').length, fs.readdirSync(process.env.TMPDIR + '/' + fs.readdirSync(process.env.TMPDIR)[0]).length));`);
  const { stdout } = await runNode([...atExit, main, '250', '1100000'], options);
  const [sum, descriptors, staged] = stdout.split(/\s/).map(Number);
  t.is(sum, (250 * 249) / 2);
  t.true(descriptors < 100 && staged < 100, stdout);
  while (fs.readdirSync(options.env.TMPDIR).length > 0) await setTimeout(50);
});

test.serial('versions of middling size need no staging', async (t) => {
  const options = place('middling');
  const atExit = preload(`process.on('exit', () => console.log(fs.readdirSync(process.env.TMPDIR)));`);
  const { stdout } = await runNode([...atExit, main, '50', '300000'], options);
  t.is(stdout, `${(50 * 49) / 2}\n[]\n`);
});

test.serial('a read-only file fails as it does sequentially, also where nothing can be staged', async (t) => {
  const options = place('read-only');
  fs.writeFileSync(join(options.cwd, 'data'), '\x07', { mode: 0o444 });
  fs.chmodSync(workspace, 0o755);
  fs.chmodSync(options.env.TMPDIR, 0o555);
  // Root may write anywhere.
  const asUser = preload('if (process.getuid() === 0) process.setuid(65534);');
  const { stdout } = await runNode([...asUser, main, '2', '1100000'], options);
  t.is(stdout, `${"EACCES: permission denied, open 'data'\n".repeat(2)}14\n`);
});

test('the staging of a process that died with its janitor is removed by the next run', (t) => {
  const { TMPDIR } = place('stale').env;
  const dead = spawnSync('true').pid;
  const names = [
    `superscalar-${dead}-a`,
    `superscalar-${dead}-b`,
    `superscalar-${process.ppid}-c`,
    'superscalar-notes',
  ];
  for (const name of names) fs.mkdirSync(join(TMPDIR, name, '0'), { recursive: true, mode: 0o700 });
  fs.symlinkSync('pid:[1]', join(TMPDIR, names[1], 'namespace'));
  const own = `superscalar-${process.pid}-d`;
  new Staging(join(TMPDIR, own, '0')).newPath();
  t.deepEqual(fs.readdirSync(TMPDIR).sort(), [...names.slice(1), own].sort());
});

test.serial(
  "an error that nothing foretold reaches the task's own catch, with the files as they were",
  (t) => {
    const source = join(workspace, 'limited.ts');
    fs.writeFileSync(
      source,
      `import fs from 'node:fs';
    /** @task */
    function save(round: number, totals: { saved: number }) {
      const count = Number(fs.readFileSync('count', 'utf8')) + 1;
      fs.writeFileSync('count', String(count));
      fs.appendFileSync('log', round + ' ');
      fs.mkdirSync('round-' + round);
      fs.renameSync('name-' + round, 'name-' + (round + 1));
      try {
        fs.writeFileSync('round-' + round + '/data', Buffer.alloc(round * 30_000), { flag: 'wx' });
        totals.saved++;
        fs.writeFileSync('last', String(round));
      } catch (error) {
        return (error as NodeJS.ErrnoException).code;
      }
    }
    fs.writeFileSync('count', '0');
    fs.writeFileSync('name-0', '');
    const totals = { saved: 0 };
    for (let round = 0; round < 4; round++) console.log(save(round, totals));
    console.log(totals.saved, ...['count', 'log', 'last'].map((name) => fs.readFileSync(name, 'utf8')));`,
    );
    const program = buildProgram(source, join(workspace, 'limited')).main;
    const { cwd, env } = place('quota');
    // As a quota would, this limits files to 51,200 bytes.
    const args = ['-c', 'ulimit -f 100; exec "$@"', 'sh', process.execPath, program];
    const { stdout } = spawnSync('sh', args, { cwd, env: { ...process.env, ...env }, encoding: 'utf8' });
    t.is(stdout, 'undefined\nundefined\nEFBIG\nEFBIG\n2 4 0 1 2 3  1\n');
  },
);
